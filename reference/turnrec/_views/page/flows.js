// How the turns reach the context: directly, or through summaries.

import { counted, fitting, label, shortened, svg } from "./dom.js";
import { address, items, rows, turns, withoutProvider } from "./record.js";
import { fateBar } from "./strip.js";

const NODE = 40;

/** A summary or a briefing has a named block of its own. This is its width, against the other's. */
const weight = (item) => (item.depth > 0 ? 1 : item.briefing ? 0.5 : 0);

/** Where each item stands in the context's bar. It is on the strip's scale as far as it can be. */
export function placeItems(nodes, { left, width, edge }) {
  const weights = items.reduce((sum, item) => sum + weight(item), 0);
  const others = items.filter((item) => !weight(item)).length;
  const wide = Math.min(130, (width * (others ? 0.4 : 1)) / Math.max(1, weights));
  const scaled = (others * width) / Math.max(1, turns.length);
  const least = Math.min(others * 24, width * 0.3);
  const rest = Math.min(Math.max(scaled, least), width - wide * weights);
  const total = rest + wide * weights;
  const size = (item) => wide * weight(item) || rest / others;

  // The bar stands under what it comes from, so that ribbons are short and seldom cross.
  const origins = new Map(turns.map((turn, index) => [turn.id, edge(index + 0.5)]));
  for (const { row, spans } of nodes) {
    if (spans.length > 0) origins.set(row.id, (spans[0][0] + spans.at(-1)[1]) / 2);
  }
  const traced = items.filter((item) => origins.has(item.id) && !item.briefing);
  const sum = (value) => traced.reduce((all, item) => all + size(item) * value(item), 0);
  const middle = sum((item) => origins.get(item.id)) / sum(() => 1) || left + width / 2;
  const start = Math.max(left, Math.min(middle - total / 2, left + width - total));
  const places = new Map();
  let x = start;
  for (const item of items) {
    const end = x + size(item);
    places.set(item.id, [x, end]);
    x = end;
  }
  return { places, start, total };
}

function runNames(run) {
  if (run[0].depth > 0) return ["summary"];
  if (run[0].briefing) return ["briefing"];
  if (run.every((item) => item.pinned)) return ["pinned", "pin"];
  if (run.every((item) => item.kind === "gap")) return ["gap"];
  return [counted(run.filter((item) => item.kind !== "gap").length, "turn")];
}

export function contextBar(places, top, height) {
  const runs = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last && !weight(item) && !weight(last[0])) last.push(item);
    else runs.push([item]);
  }
  return runs.flatMap((run) => {
    const [from] = places.get(run[0].id);
    const width = Math.max(4, places.get(run.at(-1).id)[1] - from);
    const link = { href: address(run[0].id, "context"), tabindex: -1 };
    return [
      svg("a", link, fateBar(run, from, width, top, height)),
      label(from + width / 2, top + height + 15, fitting(width, ...runNames(run)), "soft middle"),
    ];
  });
}

/** The summaries that lead to the context, each with the stretch of the strip that it read. */
export function readSummaries(edge) {
  const spans = new Map();
  turns.forEach((turn, index) => {
    if (turn.fate !== "summary") return;
    const [all, from, to] = [spans.get(turn.into) ?? [], edge(index), edge(index + 1)];
    if (all.length > 0 && from - all.at(-1)[1] < 3) all.at(-1)[1] = to;
    else all.push([from, to]);
    spans.set(turn.into, all);
  });
  return [...rows.values()]
    .filter((row) => row.kind === "summary" && (row.standing || row.into))
    .map((row) => ({ row, spans: spans.get(row.id) ?? [] }));
}

/** Puts each summary between what it read and where it goes, then pushes them apart. */
function placeNodes(nodes, places, left, width) {
  const read = nodes.flatMap(({ spans }) => spans.at(-1)?.[1] ?? []);
  const room = nodes.length > 3 ? Math.max(width * 0.6, Math.max(...read) - left) : width;
  const step = Math.min(nodes.length > 1 ? 200 : 170, width * 0.4, room / nodes.length);
  const gap = nodes.length > 1 ? Math.min(step / 3, 22) : 0;
  let least = left;
  for (const node of nodes) {
    const { id, into = id, summaries } = node.row;
    const span = node.spans.length > 0 ? [node.spans[0][0], node.spans.at(-1)[1]] : [];
    const ends = [...span, ...(summaries ? [] : places.get(into))];
    const middle = ends.reduce((sum, x) => sum + x, 0) / (ends.length || 1);
    node.width = step - gap;
    node.x = Math.max(least, middle - node.width / 2);
    least = node.x + step;
  }
  let most = left + room;
  for (const node of nodes.toReversed()) {
    node.x = Math.min(node.x, most - node.width);
    most = node.x + node.width - step;
  }
}

function ribbon(style, [a, b], top, [c, d], bottom) {
  const y = (top + bottom) / 2;
  const down = `M${a} ${top}C${a} ${y} ${c} ${y} ${c} ${bottom}`;
  return svg("path", {
    class: `ribbon ${style}`,
    d: `${down}H${d}C${d} ${y} ${b} ${y} ${b} ${top}z`,
  });
}

function keptRibbons(edge, places, top, bottom) {
  const runs = [];
  turns.forEach((turn, index) => {
    const to = places.get(turn.fate === "edited" ? turn.into : turn.id);
    // A briefing is written last and read first. Its ribbon would cross all the others.
    if (!to || turn.briefing) return;
    const last = runs.at(-1);
    if (last && edge(index) - last.from[1] < 3 && Math.abs(to[0] - last.to[1]) < 3) {
      [last.from[1], last.to[1]] = [edge(index + 1), to[1]];
    } else runs.push({ from: [edge(index), edge(index + 1)], to: [...to] });
  });
  return runs.map(({ from, to }) => ribbon("kept", from, top, to, bottom));
}

function nodeShape({ row, x, width }, y) {
  const opaque = row.standing && !row.pieces.some((piece) => piece.kind === "text");
  const flaw = { redacted: "Redacted", edited: "Edited" }[row.fate] ?? (opaque && "Opaque");
  const what = flaw ? `${flaw} summary` : "Summary";
  const author = withoutProvider(row.author);
  const name = fitting(width - 8, `${what} ${row.id}`, what, row.id);
  const by = width > 70 && shortened(width - 8, `by ${author}`);
  return svg(
    "a",
    { href: address(row.id), tabindex: -1 },
    svg("title", {}, `${what} ${row.id}, by ${row.author}`),
    svg("rect", { class: "node", x, y, width, height: NODE, rx: Math.min(7, width / 4) }),
    label(x + width / 2, y + (by ? 17 : 24), name, "strong middle"),
    label(x + width / 2, y + 32, by, "soft middle"),
  );
}

/** An arrow from a summary to the later one that read it. */
function arrow(from, to, adjacent, y) {
  const [a, b] = [from.x + from.width / 2, to.x + to.width / 2];
  const d = adjacent
    ? `M${from.x + from.width} ${y + NODE / 2}H${to.x}`
    : `M${a} ${y + NODE}C${a} ${y + NODE + 26} ${b} ${y + NODE + 26} ${b} ${y + NODE}`;
  const head = to.x - from.x - from.width > 9 ? { "marker-end": "url(#arrowhead)" } : {};
  return svg("path", { class: "arrow", d, ...head });
}

export function flows(nodes, places, { left, width, edge }, top, bottom) {
  placeNodes(nodes, places, left, width);
  const y = (top + bottom - NODE) / 2;
  const order = new Map(nodes.map((node, index) => [node.row.id, index]));
  const shapes = keptRibbons(edge, places, top, bottom);
  for (const [index, node] of nodes.entries()) {
    const inset = Math.min(7, node.width / 4);
    const mouth = [node.x + inset, node.x + node.width - inset];
    const whole = node.spans.reduce((sum, [from, to]) => sum + to - from, 0);
    let x = mouth[0];
    for (const span of node.spans) {
      const end = x + ((span[1] - span[0]) / whole) * (mouth[1] - mouth[0]);
      shapes.push(ribbon("read", span, top, [x, end], y));
      x = end;
    }
    const { id, into = id } = node.row;
    const next = order.get(into);
    if (node.row.summaries > 0) shapes.push(arrow(node, nodes[next], next === index + 1, y));
    else shapes.push(ribbon("read", mouth, y + NODE, places.get(into), bottom));
  }
  return [...shapes, ...nodes.map((node) => nodeShape(node, y))];
}

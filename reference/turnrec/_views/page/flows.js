// The middle of the picture: ribbons from the turns to the context, directly or through summaries.
// A node is a summary's box, and a range or span is a pair of x coordinates.

import { counted, firstThatFits, svg, svgText, truncated } from "./dom.js";
import { fragmentFor, items, rows, turns, withoutProvider } from "./record.js";
import { fateBar } from "./strip.js";

const NODE_HEIGHT = 40;

/** The relative width of a summary's or briefing's labelled block. Other items have no block. */
const blockWeight = (item) => (item.depth > 0 ? 1 : item.briefing ? 0.5 : 0);

/** Each item's range in the context's bar. If space allows, an item is as wide as a turn above. */
export function layOutItems(nodes, { left, width, xOfTurn }) {
  const totalWeight = items.reduce((weightedSum, item) => weightedSum + blockWeight(item), 0);
  const plainCount = items.filter((item) => !blockWeight(item)).length;
  const blockWidth = Math.min(130, (width * (plainCount ? 0.4 : 1)) / Math.max(1, totalWeight));
  const widthToScale = (plainCount * width) / Math.max(1, turns.length);
  const minWidth = Math.min(plainCount * 24, width * 0.3);
  const plainWidth = Math.min(Math.max(widthToScale, minWidth), width - blockWidth * totalWeight);
  const total = plainWidth + blockWidth * totalWeight;
  const itemWidth = (item) => blockWidth * blockWeight(item) || plainWidth / plainCount;

  // The bar is centred under its items' sources, so that ribbons are short and seldom cross.
  const sourceX = new Map(turns.map((turn, index) => [turn.id, xOfTurn(index + 0.5)]));
  for (const { row, spans } of nodes) {
    if (spans.length > 0) sourceX.set(row.id, (spans[0][0] + spans.at(-1)[1]) / 2);
  }
  const withSource = items.filter((item) => sourceX.has(item.id) && !item.briefing);
  const weightedSum = (value) =>
    withSource.reduce((sum, item) => sum + itemWidth(item) * value(item), 0);
  const middle =
    weightedSum((item) => sourceX.get(item.id)) / weightedSum(() => 1) || left + width / 2;
  const start = Math.max(left, Math.min(middle - total / 2, left + width - total));
  const itemRanges = new Map();
  let x = start;
  for (const item of items) {
    const end = x + itemWidth(item);
    itemRanges.set(item.id, [x, end]);
    x = end;
  }
  return { itemRanges, start, total };
}

/** Possible captions for a run of items, longest first. */
function runCaptions(run) {
  if (run[0].depth > 0) return ["summary"];
  if (run[0].briefing) return ["briefing"];
  if (run.every((item) => item.pinned)) return ["pinned", "pin"];
  if (run.every((item) => item.kind === "gap")) return ["gap"];
  return [counted(run.filter((item) => item.kind !== "gap").length, "turn")];
}

/** The shapes and captions of the bar that shows the context's items. */
export function contextBar(itemRanges, top, height) {
  const runs = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last && !blockWeight(item) && !blockWeight(last[0])) last.push(item);
    else runs.push([item]);
  }
  return runs.flatMap((run) => {
    const [from] = itemRanges.get(run[0].id);
    const width = Math.max(4, itemRanges.get(run.at(-1).id)[1] - from);
    const link = { href: fragmentFor(run[0].id, "context"), tabindex: -1 };
    return [
      svg("a", link, fateBar(run, from, width, top, height)),
      svgText(
        from + width / 2,
        top + height + 15,
        firstThatFits(width, ...runCaptions(run)),
        "soft middle",
      ),
    ];
  });
}

/** A node for each summary that reaches the context, with the spans of the turns that it read. */
export function summaryNodes(xOfTurn) {
  const spans = new Map();
  turns.forEach((turn, index) => {
    if (turn.fate !== "summary") return;
    const [ranges, from, to] = [spans.get(turn.into) ?? [], xOfTurn(index), xOfTurn(index + 1)];
    if (ranges.length > 0 && from - ranges.at(-1)[1] < 3) ranges.at(-1)[1] = to;
    else ranges.push([from, to]);
    spans.set(turn.into, ranges);
  });
  return [...rows.values()]
    .filter((row) => row.kind === "summary" && (row.standing || row.into))
    .map((row) => ({ row, spans: spans.get(row.id) ?? [] }));
}

/** Sets each node's `x` and `width`: between its sources and its item, and clear of other nodes. */
function layOutNodes(nodes, itemRanges, left, width) {
  const sourceEnds = nodes.flatMap(({ spans }) => spans.at(-1)?.[1] ?? []);
  const usableWidth =
    nodes.length > 3 ? Math.max(width * 0.6, Math.max(...sourceEnds) - left) : width;
  const step = Math.min(nodes.length > 1 ? 200 : 170, width * 0.4, usableWidth / nodes.length);
  const gap = nodes.length > 1 ? Math.min(step / 3, 22) : 0;
  let minX = left;
  for (const node of nodes) {
    const { id, into = id, summaries } = node.row;
    const span = node.spans.length > 0 ? [node.spans[0][0], node.spans.at(-1)[1]] : [];
    const ends = [...span, ...(summaries ? [] : itemRanges.get(into))];
    const middle = ends.reduce((sum, x) => sum + x, 0) / (ends.length || 1);
    node.width = step - gap;
    node.x = Math.max(minX, middle - node.width / 2);
    minX = node.x + step;
  }
  let maxX = left + usableWidth;
  for (const node of nodes.toReversed()) {
    node.x = Math.min(node.x, maxX - node.width);
    maxX = node.x + node.width - step;
  }
}

/** A curved band from the range [a, b] at `top` to the range [c, d] at `bottom`. */
function ribbon(className, [a, b], top, [c, d], bottom) {
  const y = (top + bottom) / 2;
  const down = `M${a} ${top}C${a} ${y} ${c} ${y} ${c} ${bottom}`;
  return svg("path", {
    class: `ribbon ${className}`,
    d: `${down}H${d}C${d} ${y} ${b} ${y} ${b} ${top}z`,
  });
}

/** A ribbon for each run of turns that the context holds, whole or edited. */
function keptRibbons(xOfTurn, itemRanges, top, bottom) {
  const runs = [];
  turns.forEach((turn, index) => {
    const to = itemRanges.get(turn.fate === "edited" ? turn.into : turn.id);
    // A briefing is written last and read first. Its ribbon would cross all the others.
    if (!to || turn.briefing) return;
    const last = runs.at(-1);
    if (last && xOfTurn(index) - last.from[1] < 3 && Math.abs(to[0] - last.to[1]) < 3) {
      [last.from[1], last.to[1]] = [xOfTurn(index + 1), to[1]];
    } else runs.push({ from: [xOfTurn(index), xOfTurn(index + 1)], to: [...to] });
  });
  return runs.map(({ from, to }) => ribbon("kept", from, top, to, bottom));
}

function nodeShape({ row, x, width }, y) {
  const opaque = row.standing && !row.parts.some((part) => part.kind === "text");
  const qualifier = { redacted: "Redacted", edited: "Edited" }[row.fate] ?? (opaque && "Opaque");
  const kind = qualifier ? `${qualifier} summary` : "Summary";
  const author = withoutProvider(row.author);
  const name = firstThatFits(width - 8, `${kind} ${row.id}`, kind, row.id);
  const byline = width > 70 && truncated(width - 8, `by ${author}`);
  return svg(
    "a",
    { href: fragmentFor(row.id), tabindex: -1 },
    svg("title", {}, `${kind} ${row.id}, by ${row.author}`),
    svg("rect", { class: "node", x, y, width, height: NODE_HEIGHT, rx: Math.min(7, width / 4) }),
    svgText(x + width / 2, y + (byline ? 17 : 24), name, "strong middle"),
    svgText(x + width / 2, y + 32, byline, "soft middle"),
  );
}

/** An arrow from a summary to the later one that read it. */
function arrow(from, to, adjacent, y) {
  const [a, b] = [from.x + from.width / 2, to.x + to.width / 2];
  const d = adjacent
    ? `M${from.x + from.width} ${y + NODE_HEIGHT / 2}H${to.x}`
    : `M${a} ${y + NODE_HEIGHT}C${a} ${y + NODE_HEIGHT + 26} ${b} ${y + NODE_HEIGHT + 26} ${b} ${y + NODE_HEIGHT}`;
  const head = to.x - from.x - from.width > 9 ? { "marker-end": "url(#arrowhead)" } : {};
  return svg("path", { class: "arrow", d, ...head });
}

/** All ribbons, arrows and nodes between the bar of turns and the context's bar. */
export function flows(nodes, itemRanges, { left, width, xOfTurn }, top, bottom) {
  layOutNodes(nodes, itemRanges, left, width);
  const y = (top + bottom - NODE_HEIGHT) / 2;
  const indexById = new Map(nodes.map((node, index) => [node.row.id, index]));
  const shapes = keptRibbons(xOfTurn, itemRanges, top, bottom);
  for (const [index, node] of nodes.entries()) {
    const inset = Math.min(7, node.width / 4);
    const inlet = [node.x + inset, node.x + node.width - inset];
    const sourceWidth = node.spans.reduce((sum, [from, to]) => sum + to - from, 0);
    let x = inlet[0];
    for (const span of node.spans) {
      const end = x + ((span[1] - span[0]) / sourceWidth) * (inlet[1] - inlet[0]);
      shapes.push(ribbon("read", span, top, [x, end], y));
      x = end;
    }
    const { id, into = id } = node.row;
    const next = indexById.get(into);
    if (node.row.summaries > 0) shapes.push(arrow(node, nodes[next], next === index + 1, y));
    else shapes.push(ribbon("read", inlet, y + NODE_HEIGHT, itemRanges.get(into), bottom));
  }
  return [...shapes, ...nodes.map((node) => nodeShape(node, y))];
}

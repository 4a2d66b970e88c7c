// The middle of the picture: ribbons from the turns to the context, directly or through summaries.
// Each summary is drawn as a box. A range or span is a pair of x coordinates.

import { counted, firstThatFits, svg, svgText, truncated } from "./dom.js";
import { fragmentFor, items, rows, turns, withoutProvider } from "./record.js";
import { fateBar } from "./strip.js";

const BOX_HEIGHT = 40;

/** The relative width of a summary's or briefing's labelled block. Other items have no block. */
const blockWeight = (item) => (item.depth > 0 ? 1 : item.briefing ? 0.5 : 0);

/** Each item's range in the context's bar. If space allows, an item is as wide as a turn above. */
export function layOutItems(boxes, { left, width, xOfTurn }) {
  const totalWeight = items.reduce((sum, item) => sum + blockWeight(item), 0);
  const plainCount = items.filter((item) => !blockWeight(item)).length;
  const blockWidth = Math.min(130, (width * (plainCount ? 0.4 : 1)) / Math.max(1, totalWeight));
  const widthToScale = (plainCount * width) / Math.max(1, turns.length);
  const minWidth = Math.min(plainCount * 24, width * 0.3);
  const plainWidth = Math.min(Math.max(widthToScale, minWidth), width - blockWidth * totalWeight);
  const total = plainWidth + blockWidth * totalWeight;
  const itemWidth = (item) => blockWidth * blockWeight(item) || plainWidth / plainCount;

  // The bar is centred under its items' sources, so that ribbons are short and seldom cross.
  const sourceX = new Map(turns.map((turn, index) => [turn.id, xOfTurn(index + 0.5)]));
  for (const { row, spans } of boxes) {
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

/** A box for each summary that reaches the context, with the spans of the turns that it read. */
export function summaryBoxes(xOfTurn) {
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

/** Sets each box's `x` and `width`: between its sources and its item, and clear of other boxes. */
function layOutBoxes(boxes, itemRanges, left, width) {
  const sourceEnds = boxes.flatMap(({ spans }) => spans.at(-1)?.[1] ?? []);
  const usableWidth =
    boxes.length > 3 ? Math.max(width * 0.6, Math.max(...sourceEnds) - left) : width;
  const step = Math.min(boxes.length > 1 ? 200 : 170, width * 0.4, usableWidth / boxes.length);
  const gap = boxes.length > 1 ? Math.min(step / 3, 22) : 0;
  let minX = left;
  for (const box of boxes) {
    const { id, into = id, summaries } = box.row;
    const span = box.spans.length > 0 ? [box.spans[0][0], box.spans.at(-1)[1]] : [];
    const ends = [...span, ...(summaries ? [] : itemRanges.get(into))];
    const middle = ends.reduce((sum, x) => sum + x, 0) / (ends.length || 1);
    box.width = step - gap;
    box.x = Math.max(minX, middle - box.width / 2);
    minX = box.x + step;
  }
  let maxX = left + usableWidth;
  for (const box of boxes.toReversed()) {
    box.x = Math.min(box.x, maxX - box.width);
    maxX = box.x + box.width - step;
  }
}

/** A curved band from the range [a, b] at `top` to the range [c, d] at `bottom`. */
export function ribbon(className, [a, b], top, [c, d], bottom) {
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

function boxShape({ row, x, width }, y) {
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
    svg("rect", { class: "node", x, y, width, height: BOX_HEIGHT, rx: Math.min(7, width / 4) }),
    svgText(x + width / 2, y + (byline ? 17 : 24), name, "strong middle"),
    svgText(x + width / 2, y + 32, byline, "soft middle"),
  );
}

/** An arrow from a summary to the later one that read it. */
function arrow(from, to, adjacent, y) {
  const [a, b] = [from.x + from.width / 2, to.x + to.width / 2];
  const d = adjacent
    ? `M${from.x + from.width} ${y + BOX_HEIGHT / 2}H${to.x}`
    : `M${a} ${y + BOX_HEIGHT}C${a} ${y + BOX_HEIGHT + 26} ${b} ${y + BOX_HEIGHT + 26} ${b} ${y + BOX_HEIGHT}`;
  const head = to.x - from.x - from.width > 9 ? { "marker-end": "url(#arrowhead)" } : {};
  return svg("path", { class: "arrow", d, ...head });
}

/** All ribbons, arrows and boxes between the bar of turns and the context's bar. */
export function flows(boxes, itemRanges, { left, width, xOfTurn }, top, bottom) {
  layOutBoxes(boxes, itemRanges, left, width);
  const y = (top + bottom - BOX_HEIGHT) / 2;
  const indexById = new Map(boxes.map((box, index) => [box.row.id, index]));
  const shapes = keptRibbons(xOfTurn, itemRanges, top, bottom);
  for (const [index, box] of boxes.entries()) {
    const inset = Math.min(7, box.width / 4);
    const inlet = [box.x + inset, box.x + box.width - inset];
    const sourceWidth = box.spans.reduce((sum, [from, to]) => sum + to - from, 0);
    let x = inlet[0];
    for (const span of box.spans) {
      const end = x + ((span[1] - span[0]) / sourceWidth) * (inlet[1] - inlet[0]);
      shapes.push(ribbon("read", span, top, [x, end], y));
      x = end;
    }
    const { id, into = id } = box.row;
    const next = indexById.get(into);
    if (box.row.summaries > 0) shapes.push(arrow(box, boxes[next], next === index + 1, y));
    else shapes.push(ribbon("read", inlet, y + BOX_HEIGHT, itemRanges.get(into), bottom));
  }
  return [...shapes, ...boxes.map((box) => boxShape(box, y))];
}

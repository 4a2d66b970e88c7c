// The top of the picture: the turns from left to right, in a lane per author and a bar of fates.

import { firstThatFits, formatNumber, rectPath, svg, svgText, truncated } from "./dom.js";
import { authorClass, countBy, fateClass, models, turns, withoutProvider } from "./record.js";

/** The classes that `fateClass` gives. `distant` is a summary of a summary. */
const FATES_BOTTOM_UP = [
  "verbatim",
  "edited",
  "redacted",
  "gap",
  "summary",
  "distant",
  "cleared",
  "dropped",
];

/** Divides the rows among cells at least 4 pixels wide. A cell may hold several rows. */
function cells(rows, left, width) {
  const count = Math.min(rows.length, Math.floor(width / 4));
  const gap = width / count >= 9 ? 2 : 0;
  const xOfCell = (cell) => Math.round(left + (cell * width) / count);
  const firstRowOf = (cell) => Math.floor((cell * rows.length) / count);
  return Array.from({ length: count }, (_, cell) => ({
    x: xOfCell(cell) + gap / 2,
    width: xOfCell(cell + 1) - xOfCell(cell) - gap,
    cellRows: rows.slice(firstRowOf(cell), firstRowOf(cell + 1)),
  }));
}

/** SVG paths for the rows' fates. A cell stacks its fates, each at least 4 pixels high. */
export function fateBar(rows, left, width, top, height) {
  const rectsByFate = new Map(FATES_BOTTOM_UP.map((fate) => [fate, []]));
  // With narrow cells, outlines of dropped turns would hide the kept ones, so one outline has all.
  const crowded = width / rows.length < 9;
  if (crowded && rows.some(({ fate }) => fate === "dropped"))
    rectsByFate.get("dropped").push([left, top, width, height]);
  for (const cell of cells(rows, left, width)) {
    const counts = countBy(cell.cellRows.map(fateClass));
    let y = top + height;
    for (const fate of FATES_BOTTOM_UP.filter((each) => counts.has(each))) {
      const sliceHeight =
        4 + ((height - 4 * counts.size) * counts.get(fate)) / cell.cellRows.length;
      y -= sliceHeight;
      if (fate === "dropped" && crowded) continue;
      const last = rectsByFate.get(fate).at(-1);
      if (last && last[0] + last[2] === cell.x && last[1] === y && last[3] === sliceHeight) {
        last[2] += cell.width;
      } else rectsByFate.get(fate).push([cell.x, y, cell.width, sliceHeight]);
    }
  }
  return [...rectsByFate]
    .reverse()
    .filter(([, rects]) => rects.length > 0)
    .map(([fate, rects]) =>
      svg("path", { class: `fate ${fate}`, d: rects.map((each) => rectPath(...each)).join("") }),
    );
}

/** A label for each long run of dropped turns, which would otherwise be an empty space. */
export function droppedLabels({ xOfTurn, width }, y) {
  if (width / turns.length >= 9) return [];
  const labels = [];
  let from = 0;
  for (let to = 0; to <= turns.length; to++) {
    if (turns[to]?.fate === "dropped") continue;
    const maxWidth = xOfTurn(to) - xOfTurn(from) - 12;
    const name = maxWidth > 40 && firstThatFits(maxWidth, `${formatNumber(to - from)} dropped`);
    if (name) labels.push(svgText((xOfTurn(from) + xOfTurn(to)) / 2, y, name, "soft middle halo"));
    from = to + 1;
  }
  return labels;
}

function laneOf({ author, by_model, by_user }) {
  if (author === "unknown") return author;
  if (by_user || author === "human") return "user";
  if (by_model) return models.includes(author) ? author : "other models";
  return "tool or harness";
}

/**
 * The lanes' shapes, names and total height, and `laneAt`, which gives a test for the turns of the
 * lane at a y. With no left margin, a name goes above its lane.
 */
export function authorLanes(left, width, top) {
  const order = ["user", ...models, "other models", "unknown", "tool or harness"];
  const turnByLane = new Map(turns.map((turn) => [laneOf(turn), turn]));
  const lanes = order
    .filter((name) => turnByLane.has(name))
    .map((name) => [
      name,
      name === "user" ? "by-human" : authorClass(turnByLane.get(name)),
      (turn) => laneOf(turn) === name,
    ]);
  if (turns.some((turn) => turn.redacted)) {
    lanes.push(["redacted in this file", "redacted", (turn) => turn.redacted]);
  }
  if (turns.some((turn) => turn.quoted_in)) {
    lanes.push(["quoted in the briefing", "quoted", (turn) => turn.quoted_in]);
  }
  const [laneHeight, maxWidth] = [left ? 17 : 26, (left || width) - 10];
  const stripCells = cells(turns, left, width);
  const [shapes, names] = [[], []];
  for (const [lane, [name, className, isInLane]] of lanes.entries()) {
    const y = top + (lane + 1) * laneHeight - 10;
    const filledCells = stripCells.filter(({ cellRows }) => cellRows.some(isInLane));
    // The user's few turns among an agent's many would be too thin to see or to hit.
    const [minWidth, height] = name === "user" ? [8, 12] : [0, 8];
    const mark = (cell) => {
      const markWidth = Math.max(minWidth, cell.width);
      const x = Math.min(cell.x, left + width - markWidth);
      return rectPath(x, y + 4 - height / 2, markWidth, height);
    };
    const d = filledCells.map(mark).join("");
    shapes.push(svg("path", { class: "track", d: rectPath(left, y, width, 8) }));
    shapes.push(svg("path", { class: `lane ${className}`, d }));
    const caption = firstThatFits(maxWidth, name) || truncated(maxWidth, withoutProvider(name));
    names.push(svgText(0, left ? y + 8 : y - 4, caption, "soft halo"));
  }
  const laneAt = (y) => lanes[Math.max(0, Math.floor((y - top - 2) / laneHeight))]?.[2];
  return { shapes, names, laneAt, height: lanes.length * laneHeight };
}

// The turns along a strip: a lane for each author, and a bar of their fates.

import { box, fitting, label, number, shortened, svg } from "./dom.js";
import { authorClass, fateClass, models, tally, turns, withoutProvider } from "./record.js";

const STACKED = [
  "verbatim",
  "edited",
  "redacted",
  "gap",
  "summary",
  "distant",
  "cleared",
  "dropped",
];

/** Cuts rows into cells that are wide enough to see. In a long record, a cell holds several. */
function cells(list, left, width) {
  const count = Math.min(list.length, Math.floor(width / 4));
  const gap = width / count >= 9 ? 2 : 0;
  const edge = (cell) => Math.round(left + (cell * width) / count);
  const start = (cell) => Math.floor((cell * list.length) / count);
  return Array.from({ length: count }, (_, cell) => ({
    x: edge(cell) + gap / 2,
    width: edge(cell + 1) - edge(cell) - gap,
    held: list.slice(start(cell), start(cell + 1)),
  }));
}

/** A cell of mixed fates is split by their shares, and the least of them stays visible. */
export function fateBar(list, left, width, top, height) {
  const boxes = new Map(STACKED.map((fate) => [fate, []]));
  // Among narrow cells, an outline for each stretch of dropped turns would hide what is kept.
  const crowded = width / list.length < 9;
  if (crowded && list.some(({ fate }) => fate === "dropped"))
    boxes.get("dropped").push([left, top, width, height]);
  for (const cell of cells(list, left, width)) {
    const counts = tally(cell.held.map(fateClass));
    let y = top + height;
    for (const fate of STACKED.filter((each) => counts.has(each))) {
      const share = 4 + ((height - 4 * counts.size) * counts.get(fate)) / cell.held.length;
      y -= share;
      if (fate === "dropped" && crowded) continue;
      const last = boxes.get(fate).at(-1);
      if (last && last[0] + last[2] === cell.x && last[1] === y && last[3] === share) {
        last[2] += cell.width;
      } else boxes.get(fate).push([cell.x, y, cell.width, share]);
    }
  }
  return [...boxes]
    .reverse()
    .filter(([, all]) => all.length > 0)
    .map(([fate, all]) =>
      svg("path", { class: `fate ${fate}`, d: all.map((each) => box(...each)).join("") }),
    );
}

/** Names each long stretch of dropped turns, which would otherwise be an empty space. */
export function droppedLabels({ edge, width }, y) {
  if (width / turns.length >= 9) return [];
  const labels = [];
  let from = 0;
  for (let to = 0; to <= turns.length; to++) {
    if (turns[to]?.fate === "dropped") continue;
    const room = edge(to) - edge(from) - 12;
    const name = room > 40 && fitting(room, `${number(to - from)} dropped`);
    if (name) labels.push(label((edge(from) + edge(to)) / 2, y, name, "soft middle halo"));
    from = to + 1;
  }
  return labels;
}

function laneOf({ author, by_model }) {
  if (by_model) return models.includes(author) ? author : "other models";
  return author === "human" || author === "unknown" ? author : "tool or harness";
}

/** The lanes, their names and their height. With no room beside a lane, its name stands above it. */
export function lanes(left, width, top) {
  const order = ["human", ...models, "other models", "unknown", "tool or harness"];
  const samples = new Map(turns.map((turn) => [laneOf(turn), turn]));
  const all = order
    .filter((name) => samples.has(name))
    .map((name) => [name, authorClass(samples.get(name)), (turn) => laneOf(turn) === name]);
  if (turns.some((turn) => turn.redacted)) {
    all.push(["redacted in this file", "redacted", (turn) => turn.redacted]);
  }
  if (turns.some((turn) => turn.listed)) {
    all.push(["quoted in the briefing", "listed", (turn) => turn.listed]);
  }
  const [step, room] = [left ? 17 : 26, (left || width) - 10];
  const strip = cells(turns, left, width);
  const [shapes, names] = [[], []];
  for (const [lane, [name, style, has]] of all.entries()) {
    const y = top + (lane + 1) * step - 10;
    const own = strip.filter(({ held }) => held.some(has));
    const d = own.map((cell) => box(cell.x, y, cell.width, 8)).join("");
    shapes.push(svg("path", { class: "track", d: box(left, y, width, 8) }));
    shapes.push(svg("path", { class: `lane ${style}`, d }));
    const short = fitting(room, name) || shortened(room, withoutProvider(name));
    names.push(label(0, left ? y + 8 : y - 4, short, "soft halo"));
  }
  return { shapes, names, height: all.length * step };
}

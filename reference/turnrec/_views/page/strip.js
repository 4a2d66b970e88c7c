// The turns along a strip: a lane for each author, and a bar of their fates.

import { box, label, shortened, svg } from "./dom.js";
import { authorClass, fateClass, models, tally, turns } from "./record.js";

const STACKED = ["verbatim", "edited", "redacted", "gap", "summary", "distant", "dropped"];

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
  for (const cell of cells(list, left, width)) {
    const counts = tally(cell.held.map(fateClass));
    let y = top + height;
    for (const fate of STACKED.filter((each) => counts.has(each))) {
      const share = 4 + ((height - 4 * counts.size) * counts.get(fate)) / cell.held.length;
      y -= share;
      const last = boxes.get(fate).at(-1);
      if (last && last[0] + last[2] === cell.x && last[1] === y && last[3] === share) {
        last[2] += cell.width;
      } else boxes.get(fate).push([cell.x, y, cell.width, share]);
    }
  }
  return [...boxes]
    .filter(([, all]) => all.length > 0)
    .map(([fate, all]) =>
      svg("path", { class: `fate ${fate}`, d: all.map((each) => box(...each)).join("") }),
    );
}

function laneOf({ author, by_model }) {
  if (by_model) return models.includes(author) ? author : "other models";
  return author === "human" || author === "unknown" ? author : "tool or harness";
}

/** The lanes, and their height. With no room beside a lane, its name stands above it. */
export function lanes(left, width, top) {
  const order = ["human", ...models, "other models", "unknown", "tool or harness"];
  const samples = new Map(turns.map((turn) => [laneOf(turn), turn]));
  const names = order.filter((name) => samples.has(name));
  const step = left ? 17 : 26;
  const all = cells(turns, left, width);
  const shapes = names.flatMap((name, lane) => {
    const y = top + (lane + 1) * step - 10;
    const own = all.filter(({ held }) => held.some((turn) => laneOf(turn) === name));
    return [
      label(0, left ? y + 8 : y - 4, shortened((left || width) - 10, name), "soft"),
      svg("path", { class: "track", d: box(left, y, width, 8) }),
      svg("path", {
        class: `lane ${authorClass(samples.get(name))}`,
        d: own.map((cell) => box(cell.x, y, cell.width, 8)).join(""),
      }),
    ];
  });
  return { shapes, height: names.length * step };
}

// The overview: what the next model knows, in a sentence, in figures and in a picture.

import { box, byId, counted, fitting, html, label, number, svg, widthOf } from "./dom.js";
import { contextBar, flows, placeItems, readSummaries } from "./flows.js";
import {
  address,
  distance,
  fateWords,
  items,
  preview,
  rows,
  successor,
  tally,
  turns,
  view,
} from "./record.js";
import { droppedLabels, fateBar, lanes } from "./strip.js";

const BAR = 30;
const FATES = [
  ["verbatim", "verbatim", "read word for word"],
  ["edited", "edited", "read cut or altered"],
  ["redacted", "redacted", "read with parts missing"],
  ["summary", "in a summary", "known only second-hand"],
  ["cleared", "cleared", "only a note is read"],
  ["dropped", "dropped", "not read in any form"],
];
const HINT = "Pick a turn on the strip: click, or use arrows and Enter.";

export function describe() {
  const fateOf = (turn) => (turn.cleared ? "cleared" : turn.fate);
  const counts = tally(turns.map(fateOf));
  const [whole, all] = [counts.get("verbatim") ?? 0, counted(turns.length, "turn")];
  const share = whole === turns.length && whole > 1 ? `all ${all}` : `${number(whole)} of ${all}`;
  const reads = turns.length > 0 ? `${share} word for word` : "no turn";
  byId("headline").append(html("b", {}, successor), ` reads ${reads}`);
  byId("facts").append(...[all, ...view.facts].map((fact) => html("li", {}, fact)));
  byId("caveats").append(view.caveats.join(" "));
  const distant = turns.filter((turn) => turn.summaries > 1).length;
  for (const [fate, name, meaning] of FATES) {
    const first = turns.find((turn) => fateOf(turn) === fate);
    if (!first && ["edited", "redacted", "cleared"].includes(fate)) continue;
    const listed = turns.filter((turn) => turn.listed && fateOf(turn) === fate).length;
    let words = listed ? `${number(listed)} quoted in the briefing` : meaning;
    if (fate === "dropped" && first && view.unsourced_lists) words = "the briefing may quote some";
    const deep = fate === "summary" && distant > 0;
    const tile = html(
      first ? "a" : "span",
      first ? { href: address(first.id) } : { class: "none" },
      html("i", { class: `swatch ${fate}` }),
      html("span", {}, html("b", {}, number(counts.get(fate) ?? 0)), ` ${name}`),
      html(
        "small",
        {},
        deep && html("i", { class: "swatch distant" }),
        deep ? `${number(distant)} in a summary’s summary` : words,
      ),
    );
    byId("fates").append(html("li", {}, tile));
  }
}

/** The patterns of the style sheet's swatches, for shapes. */
function definitions() {
  const pattern = (id, size, angle, ink) =>
    svg(
      "pattern",
      {
        id,
        width: size,
        height: size,
        patternUnits: "userSpaceOnUse",
        patternTransform: `rotate(${angle})`,
      },
      svg("path", { class: "ground", d: box(0, 0, size, size) }),
      svg("path", { class: "ink", d: ink }),
    );
  return svg(
    "defs",
    {},
    pattern("summary-fill", 6, 45, box(0, 0, 3, 6)),
    pattern("distant-fill", 6, 45, box(0, 0, 1, 6)),
    pattern("edited-fill", 5, 0, box(0, 0, 5, 2.5)),
    pattern("redacted-fill", 5, 45, box(0, 0, 5, 1.5) + box(0, 0, 1.5, 5)),
    pattern("cleared-fill", 6, 0, box(2, 0, 1, 6)),
    pattern("reserved-fill", 5, 0, box(1.5, 1.5, 2, 2)),
    svg(
      "marker",
      { id: "arrowhead", markerWidth: 4, markerHeight: 4, refX: 4, refY: 2, orient: "auto" },
      svg("path", { d: "M0 0L4 2L0 4z" }),
    ),
  );
}

/** A line across the strip for each handoff and compaction. Handoffs get their names first. */
function events({ left, edge }, top, bottom) {
  const marks = [];
  let passed = 0;
  for (const id of view.history) {
    const row = rows.get(id);
    if (id === view.turns[passed]) passed++;
    else if (["handoff", "summary", "trim", "gap"].includes(row?.kind)) {
      const x = Math.round(edge(passed));
      if (marks.at(-1)?.x !== x) marks.push({ x, row });
      else if (marks.at(-1).row.kind !== "handoff" || row.kind === "handoff")
        marks.at(-1).row = row;
    }
  }
  const taken = [];
  const rank = (mark) => (mark.row.kind === "handoff" ? 0 : 1);
  marks.sort((a, b) => rank(a) - rank(b) || b.x - a.x);
  return marks.map(({ x, row }) => {
    const before = taken.filter(([from]) => from < x).map(([, to]) => to);
    const room = x - Math.max(left - 8, ...before) - 12;
    const name = fitting(
      room,
      row.kind === "handoff" ? row.event : `${row.kind} ${row.id}`,
      row.kind,
    );
    // A line that meets another's name stops below it.
    const start = room < -12 ? top + 16 : top;
    taken.push([name ? x - 5 - widthOf(name) : x, x]);
    return svg(
      "a",
      { href: address(row.id), tabindex: -1, class: `event ${row.kind}` },
      svg("title", {}, row.event ?? `${row.kind} ${row.id}`),
      svg("path", { d: `M${x} ${start}V${bottom}` }),
      label(x - 5, top + 10, name, row.kind === "handoff" ? "strong end" : "soft end"),
    );
  });
}

function windowBar({ left, width }, top, context) {
  const { window: size, used, reserve } = view.window.budget;
  const shares = [
    ["used", used],
    ["reserved", reserve],
    ["free", size - used - reserve],
  ];
  const scaled = (tokens) => (tokens * width) / (size || 1);
  const shapes = [];
  if (view.window.current) {
    const [y, end] = [context.bottom, left + scaled(used)];
    const [a, b, bend] = [context.start, context.start + context.total, (y + top) / 2];
    const d = `M${a} ${y}C${a} ${bend} ${left} ${bend} ${left} ${top}H${end}C${end} ${bend} ${b} ${bend} ${b} ${y}z`;
    shapes.push(svg("path", { class: "ribbon fits", d }));
  }
  const names = shares.map(([name, tokens]) => {
    const percent = left ? ` (${Math.round((100 * tokens) / (size || 1))}%)` : "";
    return `${number(tokens)} ${name}${percent}`;
  });
  const needed = (from) => names.slice(from).reduce((sum, each) => sum + widthOf(each) + 24, -10);
  const stacked = needed(0) > width;
  let [x, least, y] = [left, left, top + 23];
  for (const [index, [name, tokens]] of shares.entries()) {
    // A name stands under its share, unless the others need the room.
    const at = stacked ? left : Math.max(least, Math.min(x, left + width - needed(index)));
    if (stacked && index > 0) y += 16;
    const d = (tokens ? box(x, top, scaled(tokens), 16) : "") + box(at, y, 10, 10);
    shapes.push(svg("path", { class: `share ${name}`, d }), label(at + 14, y + 9, names[index]));
    least = at + widthOf(names[index]) + 24;
    x += scaled(tokens);
  }
  return { shapes, bottom: y + 15 };
}

/** Lets a pointer or the arrow keys pick a turn of the strip. */
function scrubber({ left, width, edge }, top, bottom) {
  const cursor = svg("rect", { class: "cursor", y: top, height: bottom - top });
  const area = svg("rect", {
    class: "scrubber",
    ...{ x: left, y: top, width, height: bottom - top, tabindex: 0, role: "slider" },
    ...{
      "aria-label": "Turn",
      "aria-valuemin": 1,
      "aria-valuemax": turns.length,
      "aria-valuenow": 1,
    },
  });
  let at = 0;
  const pick = (index) => {
    at = Math.max(0, Math.min(turns.length - 1, index));
    const turn = turns[at];
    const fate = [fateWords(turn), turn.into, distance(turn)].filter(Boolean).join(" ");
    const words = `${turn.id} · ${turn.author} · ${fate}`;
    cursor.setAttribute("x", edge(at));
    cursor.setAttribute("width", Math.max(2, edge(at + 1) - edge(at)));
    area.setAttribute("aria-valuenow", at + 1);
    area.setAttribute("aria-valuetext", words);
    byId("readout").replaceChildren(html("b", {}, words), ` ${preview(turn)}`);
  };
  const point = (event) =>
    pick(Math.floor(((event.clientX - area.getBoundingClientRect().x) / width) * turns.length));
  const open = () => {
    location.hash = address(turns[at].id);
  };
  const leave = () => {
    cursor.setAttribute("width", 0);
    byId("readout").replaceChildren(HINT);
  };
  area.addEventListener("pointermove", point);
  area.addEventListener("pointerleave", leave);
  area.addEventListener("focus", () => pick(at));
  area.addEventListener("blur", leave);
  area.addEventListener("click", (event) => {
    point(event);
    open();
  });
  area.addEventListener("keydown", (event) => {
    const [page, all] = [Math.ceil(turns.length / 20), turns.length];
    const steps = {
      ArrowRight: 1,
      ArrowLeft: -1,
      PageDown: page,
      PageUp: -page,
      End: all,
      Home: -all,
    };
    if (event.key === "Enter") open();
    else if (event.key in steps) pick(at + steps[event.key]);
    else return;
    event.preventDefault();
  });
  leave();
  return [cursor, area];
}

export function draw() {
  if (turns.length + items.length === 0) return;
  const full = byId("picture").clientWidth;
  const left = full < 640 ? 0 : 200;
  const width = full - left - 2;
  const scale = { left, width, edge: (index) => left + (index * width) / (turns.length || 1) };
  const caption = (y, name, detail) =>
    left
      ? [label(0, y + 12, name, "strong"), label(0, y + 27, detail, "soft")]
      : [label(0, y - 6, `${name}: ${detail}`, "strong halo")];

  const authors = lanes(left, width, 18);
  const strip = 18 + authors.height + (left ? 10 : 24);
  const nodes = readSummaries(scale.edge);
  const { places, start, total } = placeItems(nodes, scale);
  const context = strip + BAR + (nodes.length > 0 ? 136 : 64);
  const meter = context + BAR + 46;
  const { budget, handoff, current } = view.window ?? {};
  const gauge = budget && windowBar(scale, meter, { start, total, bottom: context + BAR });
  const height = gauge?.bottom ?? context + BAR + 20;
  const shapes = [
    definitions(),
    authors.shapes,
    flows(nodes, places, scale, strip + BAR, context),
    fateBar(turns, left, width, strip, BAR),
    events(scale, 0, strip + BAR),
    authors.names,
    droppedLabels(scale, strip + BAR / 2 + 4),
    caption(strip, "What happened", counted(turns.length, "turn")),
    gauge?.shapes,
    budget &&
      caption(
        meter,
        current ? "Its window" : `Window at ${handoff}`,
        counted(budget.window, "token"),
      ),
    left > 0 &&
      nodes.length > 1 &&
      caption(strip + BAR + 52, "On the way", counted(nodes.length, "summary", "summaries")),
    contextBar(places, context, BAR),
    caption(context, "What it reads", counted(items.length, "item")),
  ];
  // The picture repeats what the figures and the transcript say, so only its slider is announced.
  const drawn = svg("g", { "aria-hidden": true }, shapes.flat());
  const slider = turns.length > 0 && scrubber(scale, 18, strip + BAR);
  byId("picture").replaceChildren(svg("svg", { width: full, height }, drawn, slider));
}

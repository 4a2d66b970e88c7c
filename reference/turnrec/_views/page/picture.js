// The overview: what the next model knows, in a sentence, in figures and in a picture.

import {
  byId,
  counted,
  firstThatFits,
  formatNumber,
  html,
  rectPath,
  svg,
  svgText,
  textWidth,
} from "./dom.js";
import { contextBar, flows, layOutItems, ribbon, summaryBoxes } from "./flows.js";
import {
  countBy,
  fateLabel,
  fragmentFor,
  items,
  routeLabel,
  rowPreview,
  rows,
  successor,
  turns,
  view,
} from "./record.js";
import { authorLanes, droppedLabels, fateBar } from "./strip.js";

const BAR_HEIGHT = 30;
/** In pixels: how far from a mark in a lane the pointer still picks its turn. */
const REACH = 22;
const FATES = [
  ["verbatim", "verbatim", "read word for word"],
  ["edited", "edited", "read cut or altered"],
  ["redacted", "redacted", "read with parts missing"],
  ["summary", "in a summary", "known only second-hand"],
  ["cleared", "cleared", "only a note is read"],
  ["dropped", "dropped", "not read in any form"],
];
const HINT = "Pick a turn: click, or use the arrow keys and Enter.";

/** Fills in the headline, the record's facts and caveats, and a count for each fate. */
export function renderOverview() {
  const fateOf = (turn) => (turn.cleared ? "cleared" : turn.fate);
  const counts = countBy(turns.map(fateOf));
  const [verbatim, turnCount] = [counts.get("verbatim") ?? 0, counted(turns.length, "turn")];
  const share =
    verbatim === turns.length && verbatim > 1
      ? `all ${turnCount}`
      : `${formatNumber(verbatim)} of ${turnCount}`;
  const reads = turns.length > 0 ? `${share} word for word` : "no turn";
  byId("headline").append(html("b", {}, successor), ` reads ${reads}`);
  byId("facts").append(...[turnCount, ...view.facts].map((fact) => html("li", {}, fact)));
  byId("caveats").append(view.caveats.join(" "));
  const deepCount = turns.filter((turn) => turn.summaries > 1).length;
  for (const [fate, name, meaning] of FATES) {
    const first = turns.find((turn) => fateOf(turn) === fate);
    if (!first && ["edited", "redacted", "cleared"].includes(fate)) continue;
    const quotedCount = turns.filter((turn) => turn.quoted_in && fateOf(turn) === fate).length;
    let detail = quotedCount ? `${formatNumber(quotedCount)} quoted in the briefing` : meaning;
    if (fate === "dropped" && first && view.unsourced_briefing)
      detail = "the briefing may quote some";
    const deep = fate === "summary" && deepCount > 0;
    const tile = html(
      first ? "a" : "span",
      first ? { href: fragmentFor(first.id) } : { class: "none" },
      html("i", { class: `swatch ${fate}` }),
      html("span", {}, html("b", {}, formatNumber(counts.get(fate) ?? 0)), ` ${name}`),
      html(
        "small",
        {},
        deep && html("i", { class: "swatch distant" }),
        deep ? `${formatNumber(deepCount)} in a summary’s summary` : detail,
      ),
    );
    byId("fates").append(html("li", {}, tile));
  }
}

/** SVG fill patterns that match the style sheet's swatches, and an arrowhead. */
function svgDefinitions() {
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
      svg("path", { class: "ground", d: rectPath(0, 0, size, size) }),
      svg("path", { class: "ink", d: ink }),
    );
  return svg(
    "defs",
    {},
    pattern("summary-fill", 6, 45, rectPath(0, 0, 3, 6)),
    pattern("distant-fill", 6, 45, rectPath(0, 0, 1, 6)),
    pattern("edited-fill", 5, 0, rectPath(0, 0, 5, 2.5)),
    pattern("redacted-fill", 5, 45, rectPath(0, 0, 5, 1.5) + rectPath(0, 0, 1.5, 5)),
    pattern("cleared-fill", 6, 0, rectPath(2, 0, 1, 6)),
    pattern("reserved-fill", 5, 0, rectPath(1.5, 1.5, 2, 2)),
    svg(
      "marker",
      { id: "arrowhead", markerWidth: 4, markerHeight: 4, refX: 4, refY: 2, orient: "auto" },
      svg("path", { d: "M0 0L4 2L0 4z" }),
    ),
  );
}

/** A vertical line for each handoff and compaction. Handoffs get space for their labels first. */
function eventLines({ left, xOfTurn }, top, bottom) {
  const marks = [];
  let turnsPassed = 0;
  for (const id of view.history) {
    const row = rows.get(id);
    if (id === view.turns[turnsPassed]) turnsPassed++;
    else if (["handoff", "summary", "trim", "gap"].includes(row?.kind)) {
      const x = Math.round(xOfTurn(turnsPassed));
      if (marks.at(-1)?.x !== x) marks.push({ x, row });
      else if (marks.at(-1).row.kind !== "handoff" || row.kind === "handoff")
        marks.at(-1).row = row;
    }
  }
  const labelRanges = [];
  const rank = (mark) => (mark.row.kind === "handoff" ? 0 : 1);
  marks.sort((a, b) => rank(a) - rank(b) || b.x - a.x);
  return marks.map(({ x, row }) => {
    const before = labelRanges.filter(([from]) => from < x).map(([, to]) => to);
    const maxWidth = x - Math.max(left - 8, ...before) - 12;
    const name = firstThatFits(
      maxWidth,
      row.kind === "handoff" ? row.event : `${row.kind} ${row.id}`,
      row.kind,
    );
    // A line that would cross another line's label starts below that label.
    const start = maxWidth < -12 ? top + 16 : top;
    labelRanges.push([name ? x - 5 - textWidth(name) : x, x]);
    return svg(
      "a",
      { href: fragmentFor(row.id), tabindex: -1, class: `event ${row.kind}` },
      svg("title", {}, row.event ?? `${row.kind} ${row.id}`),
      svg("path", { d: `M${x} ${start}V${bottom}` }),
      svgText(x - 5, top + 10, name, row.kind === "handoff" ? "strong end" : "soft end"),
    );
  });
}

/** The bar of the window's used, reserved and free tokens, with a ribbon from the context's bar. */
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
    const from = [context.start, context.start + context.total];
    shapes.push(ribbon("fits", from, context.bottom, [left, left + scaled(used)], top));
  }
  const names = shares.map(([name, tokens]) => {
    const percent = left ? ` (${Math.round((100 * tokens) / (size || 1))}%)` : "";
    return `${formatNumber(tokens)} ${name}${percent}`;
  });
  const widthFrom = (from) =>
    names.slice(from).reduce((sum, each) => sum + textWidth(each) + 24, -10);
  const stacked = widthFrom(0) > width;
  let [x, minX, y] = [left, left, top + 23];
  for (const [index, [name, tokens]] of shares.entries()) {
    // A label goes under its share of the bar, unless the other labels need that space.
    const labelX = stacked ? left : Math.max(minX, Math.min(x, left + width - widthFrom(index)));
    if (stacked && index > 0) y += 16;
    const d = (tokens ? rectPath(x, top, scaled(tokens), 16) : "") + rectPath(labelX, y, 10, 10);
    shapes.push(
      svg("path", { class: `share ${name}`, d }),
      svgText(labelX + 14, y + 9, names[index]),
    );
    minX = labelX + textWidth(names[index]) + 24;
    x += scaled(tokens);
  }
  return { shapes, bottom: y + 15 };
}

/** A cursor and an invisible slider, with which the pointer or the arrow keys select a turn. */
function turnSlider({ left, width, xOfTurn }, laneAt, top, bottom) {
  const cursor = svg("rect", { class: "cursor", y: top, height: bottom - top });
  const area = svg("rect", {
    class: "slider",
    ...{ x: left, y: top, width, height: bottom - top, tabindex: 0, role: "slider" },
    ...{
      "aria-label": "Turn",
      "aria-valuemin": 1,
      "aria-valuemax": turns.length,
      "aria-valuenow": 1,
    },
  });
  let selected = 0;
  const select = (index) => {
    selected = Math.max(0, Math.min(turns.length - 1, index));
    const turn = turns[selected];
    const fate = [fateLabel(turn), turn.into, routeLabel(turn)].filter(Boolean).join(" ");
    const description = `${turn.id} · ${turn.author} · ${fate}`;
    cursor.setAttribute("x", xOfTurn(selected));
    cursor.setAttribute("width", Math.max(2, xOfTurn(selected + 1) - xOfTurn(selected)));
    area.setAttribute("aria-valuenow", selected + 1);
    area.setAttribute("aria-valuetext", description);
    byId("readout").replaceChildren(html("b", {}, description), ` ${rowPreview(turn)}`);
  };
  const selectAtPointer = ({ clientX, clientY }) => {
    const { x, y } = area.getBoundingClientRect();
    const at = Math.floor(((clientX - x) / width) * turns.length);
    const isInLane = laneAt(clientY - y + top);
    for (let distance = 0; isInLane && distance <= (REACH / width) * turns.length; distance++) {
      const near = [at - distance, at + distance].find((i) => turns[i] && isInLane(turns[i]));
      if (near !== undefined) return select(near);
    }
    select(at);
  };
  /** The distance to the user's next (1) or previous (-1) message, or 0 if there is none. */
  const toMessage = (direction) => {
    let index = selected + direction;
    while (turns[index] && !turns[index].by_user) index += direction;
    return turns[index] ? index - selected : 0;
  };
  const openSelected = () => {
    location.hash = fragmentFor(turns[selected].id);
  };
  const clearSelection = () => {
    cursor.setAttribute("width", 0);
    byId("readout").replaceChildren(HINT);
  };
  area.addEventListener("pointermove", selectAtPointer);
  area.addEventListener("pointerleave", clearSelection);
  area.addEventListener("focus", () => select(selected));
  area.addEventListener("blur", clearSelection);
  area.addEventListener("click", (event) => {
    selectAtPointer(event);
    openSelected();
  });
  area.addEventListener("keydown", (event) => {
    const [page, count] = [Math.ceil(turns.length / 20), turns.length];
    const steps = {
      ArrowRight: 1,
      ArrowLeft: -1,
      ArrowDown: toMessage(1),
      ArrowUp: toMessage(-1),
      PageDown: page,
      PageUp: -page,
      End: count,
      Home: -count,
    };
    if (event.key === "Enter") openSelected();
    else if (event.key in steps) select(selected + steps[event.key]);
    else return;
    event.preventDefault();
  });
  clearSelection();
  return [cursor, area];
}

/** Draws the picture at the page's current width. */
export function drawPicture() {
  if (turns.length + items.length === 0) return;
  const fullWidth = byId("picture").clientWidth;
  const left = fullWidth < 640 ? 0 : 200;
  const width = fullWidth - left - 2;
  const scale = { left, width, xOfTurn: (index) => left + (index * width) / (turns.length || 1) };
  const caption = (y, name, detail) =>
    left
      ? [svgText(0, y + 12, name, "strong"), svgText(0, y + 27, detail, "soft")]
      : [svgText(0, y - 6, `${name}: ${detail}`, "strong halo")];

  const authors = authorLanes(left, width, 18);
  const stripTop = 18 + authors.height + (left ? 10 : 24);
  const boxes = summaryBoxes(scale.xOfTurn);
  const { itemRanges, start, total } = layOutItems(boxes, scale);
  const contextTop = stripTop + BAR_HEIGHT + (boxes.length > 0 ? 136 : 64);
  const windowTop = contextTop + BAR_HEIGHT + 46;
  const { budget, handoff, current } = view.window ?? {};
  const windowPart =
    budget && windowBar(scale, windowTop, { start, total, bottom: contextTop + BAR_HEIGHT });
  const height = windowPart?.bottom ?? contextTop + BAR_HEIGHT + 20;
  const shapes = [
    svgDefinitions(),
    authors.shapes,
    flows(boxes, itemRanges, scale, stripTop + BAR_HEIGHT, contextTop),
    fateBar(turns, left, width, stripTop, BAR_HEIGHT),
    eventLines(scale, 0, stripTop + BAR_HEIGHT),
    authors.names,
    droppedLabels(scale, stripTop + BAR_HEIGHT / 2 + 4),
    caption(stripTop, "What happened", counted(turns.length, "turn")),
    windowPart?.shapes,
    budget &&
      caption(
        windowTop,
        current ? "Its window" : `Window at ${handoff}`,
        counted(budget.window, "token"),
      ),
    left > 0 &&
      boxes.length > 1 &&
      caption(
        stripTop + BAR_HEIGHT + 52,
        "On the way",
        counted(boxes.length, "summary", "summaries"),
      ),
    contextBar(itemRanges, contextTop, BAR_HEIGHT),
    caption(contextTop, "What it reads", counted(items.length, "item")),
  ];
  // The picture repeats what the figures and the transcript say, so only its slider is announced.
  const drawn = svg("g", { "aria-hidden": true }, shapes.flat());
  const slider = turns.length > 0 && turnSlider(scale, authors.laneAt, 18, stripTop + BAR_HEIGHT);
  byId("picture").replaceChildren(svg("svg", { width: fullWidth, height }, drawn, slider));
}

// The transcript's rows.

import { counted, html } from "./dom.js";
import { authorClass, distance, fateClass, fateWords, linkTo, preview, rows } from "./record.js";

export const STANDINGS = {
  own: "its own words",
  inherited: "other words in its seat",
  testimony: "a report of what was said",
  given: "from a person, a tool or the harness",
};

/** Shown as open from the start, while "Unfold all" is on. */
export const folding = { open: false };

/** Something folded. Its content is made when it is first opened, or when `fill` is called. */
export function fold(style, heading, content) {
  const element = html("details", { class: style }, html("summary", {}, heading));
  let filled = false;
  const fill = () => {
    if (!filled) element.append(content());
    filled = true;
  };
  element.addEventListener("toggle", fill);
  return { element, fill };
}

const line = ({ label, gist }) => [
  html("span", { class: "label" }, label),
  " ",
  gist && html("span", { class: "gist" }, gist),
];

const pictures = ({ pictures: all = [] }) =>
  all.map((src) => html("img", { src, alt: "A picture in the record", loading: "lazy" }));

/** Long text is cut short by the style, so that searching the page still finds all of it. */
function prose(text, quiet) {
  const element = html("div", { class: "text" }, text);
  const [lines, length] = quiet ? [6, 600] : [16, 1600];
  if (text.length < length && text.split("\n", lines).length < lines) return element;
  const heading = html("summary", {}, `All ${counted(text.length, "character")}`);
  const more = html("details", { class: "more" }, heading);
  more.open = folding.open;
  return html("div", { class: quiet ? "long quiet" : "long" }, element, more);
}

function piece(each, row) {
  const by = each.by && html("div", { class: "by" }, `this part: ${each.by}`);
  let element;
  if (each.kind === "text") {
    element = prose(each.text, row.author === "harness" || each.by?.startsWith("harness"));
  } else if (each.kind === "folded") {
    const style = each.failed ? "piece failed" : "piece";
    const content = [html("pre", {}, each.text), ...pictures(each)];
    element = html("details", { class: style }, html("summary", {}, line(each)), content);
    element.open = folding.open;
  } else element = html("div", { class: `piece ${each.kind}` }, line(each), pictures(each));
  return by ? html("div", { class: "override" }, by, element) : element;
}

function sources({ sources: ids }) {
  if (ids.length === 0) return html("p", { class: "facts" }, "no sources listed");
  const listed = (id) => {
    const source = rows.get(id);
    return html("li", {}, linkTo(id), ` ${source.seat} `, html("span", {}, preview(source)));
  };
  const heading = `Made from ${counted(ids.length, "source")}`;
  return fold("sources", heading, () => html("ol", {}, ids.map(listed))).element;
}

function facts({ links = [], facts: plain = [] }) {
  const all = [...links.map(([words, id]) => [`${words} `, linkTo(id)]), ...plain];
  const listed = all.map((each) => html("span", {}, each));
  return all.length > 0 && html("p", { class: "facts" }, listed);
}

function status(row) {
  const { standing, into } = row;
  return html(
    "div",
    { class: "status" },
    html("span", { class: "fate" }, fateWords(row), into && [" ", linkTo(into)]),
    standing
      ? html("span", { class: `standing ${standing}`, title: STANDINGS[standing] }, standing)
      : html("span", {}, distance(row)),
    row.pinned && html("span", { class: "pinned" }, "pinned"),
  );
}

export function rowElement(row) {
  const id = linkTo(row.id);
  const pieces = (row.pieces ?? []).map((each) => piece(each, row));
  const time = row.time && html("time", {}, row.time.slice(0, 16).replace("T", " "));
  if (time) time.title = row.time;
  const attributes = { "data-id": row.id, tabindex: -1 };
  if (row.event) {
    const body = html("div", { class: "body" }, html("b", {}, row.event), facts(row), pieces);
    const style = `row event is-${row.kind}`;
    return html(
      "article",
      { class: style, ...attributes },
      html("div", { class: "who" }, id, time),
      body,
    );
  }
  const said = row.pieces.some((each) => each.kind === "text");
  const who = html(
    "div",
    { class: "who" },
    id,
    html("b", {}, row.seat),
    row.author !== row.seat && html("span", { class: `author ${authorClass(row)}` }, row.author),
    said && time,
  );
  const content = pieces.length > 0 ? pieces : html("div", { class: "piece mark" }, "empty");
  const body = html("div", { class: "body" }, content, row.sources && sources(row), facts(row));
  const style = `row is-${row.seat} ${row.standing ? "read" : "unread"}`;
  const rail = html("i", { class: `rail ${fateClass(row)}` });
  return html("article", { class: style, ...attributes }, rail, who, body, status(row));
}

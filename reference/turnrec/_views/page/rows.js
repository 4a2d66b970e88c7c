// The transcript's rows.

import { findingsOn, signature, signatures } from "./audit.js";
import { difference, patch } from "./diff.js";
import { counted, html } from "./dom.js";
import {
  authorClass,
  distance,
  fateClass,
  fateWords,
  linkTo,
  preview,
  rows,
  textOf,
} from "./record.js";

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

const line = ({ label, file, gist }) => [
  html("span", { class: "label" }, label),
  " ",
  file && html("span", { class: "file" }, file),
  file && " ",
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

function argument({ name, text, old, patch: isPatch }) {
  if (old === undefined && !isPatch && !text.includes("\n"))
    return html("pre", {}, name && html("b", {}, `${name}: `), text);
  let value;
  if (old !== undefined) value = difference(old, text);
  else value = isPatch ? patch(text) : html("pre", {}, text);
  return html("div", {}, name && html("pre", {}, html("b", {}, `${name}:`)), value);
}

function piece(each, row) {
  const by = each.by && html("div", { class: "by" }, `this part: ${each.by}`);
  let element;
  if (each.kind === "text") {
    element = prose(each.text, row.author === "harness" || each.by?.startsWith("harness"));
  } else if (each.kind === "folded") {
    const style = each.failed ? "piece failed" : "piece";
    const body = each.fields
      ? html("div", { class: "fields" }, each.fields.map(argument))
      : html("pre", {}, each.text);
    const content = [body, ...pictures(each)];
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

/** How a replacement differs from what it replaces, on the row of either. */
function changes(row) {
  const [old, later] = row.replaces ? [rows.get(row.replaces), row] : [row, rows.get(row.into)];
  if (!row.replaces && row.fate !== "edited") return undefined;
  const lines = (each) => {
    const olds = (each.fields ?? []).flatMap(({ old }) => old?.replace(/^/, "old text: ") ?? []);
    return [each.kind === "text" ? [] : `[${each.label}]`, olds, textOf(each)].flat();
  };
  const content = () => {
    const [before, after] = [old, later].map(({ pieces }) => pieces.flatMap(lines).join("\n"));
    return before === after ? html("p", {}, "The text is the same.") : difference(before, after, 2);
  };
  return fold("changes", `Changes from ${old.id} to ${later.id}`, content).element;
}

/** To the minute, in the zone that the record gives. */
function timeElement(time) {
  const offset = time.match(/(Z|[+-]\d\d:\d\d)$/)?.[0].replace(/Z|.00:00/, "");
  const zone = offset === undefined ? "(zone unknown)" : `UTC${offset}`;
  const words = `${time.slice(0, 16).replace("T", " ")} ${zone}`;
  return html("time", { datetime: time, title: time }, words);
}

/** A finding names only the first entry after a seal, but each of them is marked. */
function alarms({ id, changes: since = {} }) {
  const found = findingsOn.get(id) ?? [];
  const untold = found.some(({ code }) => code === "redacted") ? undefined : since.redacted;
  const others = found.filter(({ code }) => code !== "unsealed" || !since.unsealed);
  return [since.unsealed, untold, ...others.map(({ message }) => message)].map(
    (words) => words && html("p", { class: "finding" }, words),
  );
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
    row.listed && html("span", {}, "quoted in ", linkTo(row.listed)),
    row.pinned && html("span", { class: "pinned" }, "pinned"),
  );
}

export function rowElement(row, where) {
  const id = linkTo(row.id, where);
  id.title = "A link to this entry";
  const pieces = (row.pieces ?? []).map((each) => piece(each, row));
  const time = row.time && timeElement(row.time);
  const attributes = { "data-id": row.id, tabindex: -1 };
  if (row.event) {
    const title = html("b", {}, row.event);
    const signed = signatures.has(row.id) && [" ", ...signature(signatures.get(row.id))];
    const body = html("div", { class: "body" }, title, signed, facts(row), alarms(row), pieces);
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
  const notes = [row.sources && sources(row), changes(row), facts(row)];
  const body = html("div", { class: "body" }, alarms(row), content, notes);
  const style = `row is-${row.seat} ${row.standing ? "read" : "unread"}`;
  const rail = html("i", { class: `rail ${fateClass(row)}` });
  return html("article", { class: style, ...attributes }, rail, who, body, status(row));
}

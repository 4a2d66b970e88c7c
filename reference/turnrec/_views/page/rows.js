// Makes the element for one row of the transcript (`ViewRow` in rows.py).

import { findingsByEntry, signedSeals, signerLabel } from "./audit.js";
import { diffElement, patchElement } from "./diff.js";
import { counted, html } from "./dom.js";
import {
  authorClass,
  fateClass,
  fateLabel,
  linkTo,
  partText,
  routeLabel,
  rowPreview,
  rows,
} from "./record.js";

export const STANDING_MEANINGS = {
  own: "its own words",
  inherited: "other words in its seat",
  testimony: "a report of what was said",
  given: "from a person, a tool or the harness",
};

/** Whether "Unfold all" is on, so that new <details> elements start open. */
export const foldState = { open: false };

/** A <details> element. `content` is called when it is first opened, or when `fill` is called. */
export function lazyDetails(className, heading, content) {
  const element = html("details", { class: className }, html("summary", {}, heading));
  let filled = false;
  const fill = () => {
    if (!filled) element.append(content());
    filled = true;
  };
  element.addEventListener("toggle", fill);
  return { element, fill };
}

const foldedLine = ({ label, file, preview }) => [
  html("span", { class: "label" }, label),
  " ",
  file && html("span", { class: "file" }, file),
  file && " ",
  preview && html("span", { class: "preview" }, preview),
];

const images = ({ images: sources = [] }) =>
  sources.map((src) => html("img", { src, alt: "A picture in the record", loading: "lazy" }));

/** Long text is clipped by CSS and not cut, so that the browser's search still finds all of it. */
function textElement(text, isFromHarness) {
  const element = html("div", { class: "text" }, text);
  const [lines, length] = isFromHarness ? [6, 600] : [16, 1600];
  if (text.length < length && text.split("\n", lines).length < lines) return element;
  const heading = html("summary", {}, `All ${counted(text.length, "character")}`);
  const more = html("details", { class: "more" }, heading);
  more.open = foldState.open;
  return html("div", { class: isFromHarness ? "long harness" : "long" }, element, more);
}

function argumentElement({ name, text, old, patch: isPatch }) {
  if (old === undefined && !isPatch && !text.includes("\n"))
    return html("pre", {}, name && html("b", {}, `${name}: `), text);
  let value;
  if (old !== undefined) value = diffElement(old, text);
  else value = isPatch ? patchElement(text) : html("pre", {}, text);
  return html("div", {}, name && html("pre", {}, html("b", {}, `${name}:`)), value);
}

function partElement(part, row) {
  const by = part.by && html("div", { class: "by" }, `this part: ${part.by}`);
  let element;
  if (part.kind === "text") {
    element = textElement(part.text, row.author === "harness" || part.by?.startsWith("harness"));
  } else if (part.kind === "folded") {
    const className = part.failed ? "part failed" : "part";
    const body = part.arguments
      ? html("div", { class: "arguments" }, part.arguments.map(argumentElement))
      : html("pre", {}, part.text);
    const content = [body, ...images(part)];
    element = html("details", { class: className }, html("summary", {}, foldedLine(part)), content);
    element.open = foldState.open;
  } else element = html("div", { class: `part ${part.kind}` }, foldedLine(part), images(part));
  return by ? html("div", { class: "override" }, by, element) : element;
}

/** A folded list of a summary's sources. */
function sourceList({ sources: ids }) {
  if (ids.length === 0) return html("p", { class: "facts" }, "no sources listed");
  const listItem = (id) => {
    const source = rows.get(id);
    return html("li", {}, linkTo(id), ` ${source.role} `, html("span", {}, rowPreview(source)));
  };
  const heading = `Made from ${counted(ids.length, "source")}`;
  return lazyDetails("sources", heading, () => html("ol", {}, ids.map(listItem))).element;
}

/** A folded diff between a replacement and the turn that it replaces, for the row of either. */
function replacementDiff(row) {
  const [old, later] = row.replaces ? [rows.get(row.replaces), row] : [row, rows.get(row.into)];
  if (!row.replaces && row.fate !== "edited") return undefined;
  const lines = (each) => {
    const olds = (each.arguments ?? []).flatMap(({ old }) => old?.replace(/^/, "old text: ") ?? []);
    return [each.kind === "text" ? [] : `[${each.label}]`, olds, partText(each)].flat();
  };
  const content = () => {
    const [before, after] = [old, later].map(({ parts }) => parts.flatMap(lines).join("\n"));
    return before === after
      ? html("p", {}, "The text is the same.")
      : diffElement(before, after, 2);
  };
  return lazyDetails("changes", `Changes from ${old.id} to ${later.id}`, content).element;
}

/** The time to the minute, in the zone that the record gives. */
function timeElement(time) {
  const offset = time.match(/(Z|[+-]\d\d:\d\d)$/)?.[0].replace(/Z|.00:00/, "");
  const zone = offset === undefined ? "(zone unknown)" : `UTC${offset}`;
  const text = `${time.slice(0, 16).replace("T", " ")} ${zone}`;
  return html("time", { datetime: time, title: time }, text);
}

/** The row's findings. The audit names only the first entry after a seal, but all are marked. */
function warnings({ id, changes: sealChanges = {} }) {
  const findings = findingsByEntry.get(id) ?? [];
  const redactionNote = findings.some(({ code }) => code === "redacted")
    ? undefined
    : sealChanges.redacted;
  const others = findings.filter(({ code }) => code !== "unsealed" || !sealChanges.unsealed);
  return [sealChanges.unsealed, redactionNote, ...others.map(({ message }) => message)].map(
    (text) => text && html("p", { class: "finding" }, text),
  );
}

function factList({ links = [], facts: plain = [] }) {
  const all = [...links.map(([label, id]) => [`${label} `, linkTo(id)]), ...plain];
  const spans = all.map((each) => html("span", {}, each));
  return all.length > 0 && html("p", { class: "facts" }, spans);
}

/** The row's fate and standing. */
function statusElement(row) {
  const { standing, into } = row;
  return html(
    "div",
    { class: "status" },
    html("span", { class: "fate" }, fateLabel(row), into && [" ", linkTo(into)]),
    standing
      ? html(
          "span",
          { class: `standing ${standing}`, title: STANDING_MEANINGS[standing] },
          standing,
        )
      : html("span", {}, routeLabel(row)),
    row.quoted_in && html("span", {}, "quoted in ", linkTo(row.quoted_in)),
    row.pinned && html("span", { class: "pinned" }, "pinned"),
  );
}

/** `viewName` is "history" or "context". */
export function rowElement(row, viewName) {
  const id = linkTo(row.id, viewName);
  id.title = "A link to this entry";
  const parts = (row.parts ?? []).map((each) => partElement(each, row));
  const time = row.time && timeElement(row.time);
  const attributes = { "data-id": row.id, tabindex: -1 };
  if (row.event) {
    const title = html("b", {}, row.event);
    const signed = signedSeals.has(row.id) && [" ", ...signerLabel(signedSeals.get(row.id))];
    const body = html("div", { class: "body" }, title, signed, factList(row), warnings(row), parts);
    const className = `row event is-${row.kind}`;
    return html(
      "article",
      { class: className, ...attributes },
      html("div", { class: "who" }, id, time),
      body,
    );
  }
  const hasText = row.parts.some((each) => each.kind === "text");
  const who = html(
    "div",
    { class: "who" },
    id,
    html("b", {}, row.role),
    row.author !== row.role && html("span", { class: `author ${authorClass(row)}` }, row.author),
    hasText && time,
  );
  const content = parts.length > 0 ? parts : html("div", { class: "part mark" }, "empty");
  const notes = [row.sources && sourceList(row), replacementDiff(row), factList(row)];
  const body = html("div", { class: "body" }, warnings(row), content, notes);
  const className = `row is-${row.role} ${row.standing ? "read" : "unread"}`;
  const rail = html("i", { class: `rail ${fateClass(row)}` });
  return html("article", { class: className, ...attributes }, rail, who, body, statusElement(row));
}

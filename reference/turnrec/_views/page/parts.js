// Makes the elements for a row's parts (`PartView` in parts.py).

import { quotationSpans } from "./audit.js";
import { diffElement, patchElement } from "./diff.js";
import { counted, html } from "./dom.js";
import { fragmentFor, linkTo, viewWith } from "./record.js";
import { boldSpans, idSpans, markedText } from "./text.js";

/** Whether "Unfold all" is on, so that new <details> elements start open. */
export const foldState = { open: false };

/** A line of labelled links and plain facts. A link stays in the named view if it can. */
export function factList({ links = [], facts: plain = [] }, viewName) {
  const link = ([label, id]) =>
    html(
      "span",
      label === "replaces" ? { class: "replaces" } : {},
      `${label} `,
      linkTo(id, viewWith(id, viewName)),
    );
  const all = [...links.map(link), ...plain.map((fact) => html("span", {}, fact))];
  return all.length > 0 && html("p", { class: "facts" }, all);
}

const foldedLine = ({ label, outcome, altered, file }, preview) => [
  html("span", { class: "label" }, label),
  " ",
  ...[outcome, altered].flatMap((tag) => (tag ? [html("span", { class: "tag" }, tag), " "] : [])),
  file && html("span", { class: "file" }, file),
  file && " ",
  preview && html("span", { class: "preview" }, preview),
];

const images = ({ images: sources = [] }) =>
  sources.map((src) => html("img", { src, alt: "A picture in the record", loading: "lazy" }));

/** Long text is clipped by CSS and not cut, so that the browser's search still finds all of it. */
function textElement(text, spans, isFromHarness) {
  const element = html("div", { class: "text" }, markedText(text, spans));
  const [lines, length] = isFromHarness ? [6, 600] : [16, 1600];
  if (text.length < length && text.split("\n", lines).length < lines) return element;
  const heading = html("summary", {}, `All ${counted(text.length, "character")}`);
  const more = html("details", { class: "more" }, heading);
  more.open = foldState.open;
  return html("div", { class: isFromHarness ? "long harness" : "long" }, element, more);
}

/** Opens whatever folds or clips an element of a part. */
export function unfoldAround(element) {
  const folded = element.closest(".long")?.querySelector(".more") ?? element.closest(".part");
  if (folded?.matches("details")) folded.open = true;
}

function argumentElement({ name, text, old, old_name, patch: isPatch }) {
  if (old === undefined && !isPatch && !text.includes("\n"))
    return html("pre", {}, name && html("b", {}, `${name}: `), text);
  let value;
  if (old !== undefined) value = diffElement(old, text);
  else value = isPatch ? patchElement(text) : html("pre", {}, text);
  const heading = old_name ? `${old_name} → ${name}` : name;
  return html("div", {}, heading && html("pre", {}, html("b", {}, `${heading}:`)), value);
}

function foldedElement(part, isByModel) {
  const isProse = isByModel && part.label === "reasoning";
  const nodes = (text) => (isProse ? markedText(text, boldSpans(text)) : text);
  const body = part.arguments
    ? html("div", { class: "arguments" }, part.arguments.map(argumentElement))
    : html("pre", {}, nodes(part.text));
  const heading = html("summary", {}, foldedLine(part, nodes(part.preview)));
  const className = part.failed ? "part failed" : "part";
  const element = html("details", { class: className }, heading, body, images(part));
  element.open = foldState.open;
  return element;
}

function partElement(row, index, viewName) {
  const part = row.parts[index];
  const isByModel = row.by_model && !part.by;
  if (part.kind === "folded") return foldedElement(part, isByModel);
  if (part.kind !== "text")
    return html(
      "div",
      { class: `part ${part.kind}` },
      foldedLine(part, part.preview),
      images(part),
    );
  const spans = [
    ...(isByModel || row.depth > 0 ? boldSpans(part.text) : []),
    ...(row.briefing ? idSpans(part.text, (id) => fragmentFor(id, viewWith(id, viewName))) : []),
    ...quotationSpans(row.id, index),
  ];
  return textElement(part.text, spans, row.author === "harness" || part.by?.startsWith("harness"));
}

export function partElements(row, viewName) {
  return row.parts.flatMap((part, index) => {
    const elements = [partElement(row, index, viewName), factList(part, viewName)];
    const by = part.by && html("div", { class: "by" }, `this part: ${part.by}`);
    return by ? html("div", { class: "override" }, by, elements) : elements;
  });
}

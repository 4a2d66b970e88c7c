// The record's data, which Python embeds in the page (`Outline` in outline.py), and labels for it.

import { byId, counted, html } from "./dom.js";

export const view = JSON.parse(byId("record").textContent);
export const rows = new Map(view.rows.map((row) => [row.id, row]));
export const turns = view.turns.map((id) => rows.get(id));
export const items = view.context.map((id) => rows.get(id));
export const successor = view.successor ?? "The next model";

/** The blocks of each view. A block is an id, a branch with `ids`, or a marker of omitted turns. */
export const blocksByView = {
  history: view.history,
  messages: view.messages,
  context: view.context_with_holes,
};
export const idsOf = (blocks) =>
  blocks.flatMap((block) => (typeof block === "string" ? block : (block.ids ?? [])));
const idsByView = { messages: new Set(idsOf(view.messages)), context: new Set(view.context) };

/** The named view if it has the entry, or else "history". */
export const viewWith = (id, viewName) => (idsByView[viewName]?.has(id) ? viewName : "history");

/** The row of the first version of a row's message. */
export function firstVersion(row) {
  let first = row;
  while (first.replaces) first = rows.get(first.replaces);
  return first;
}

/** A Map from each value to the number of times that it occurs. */
export function countBy(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

// The five models with the most rows get a colour and a lane each, in order of first appearance.
const rowsByModel = countBy(view.rows.filter((row) => row.by_model).map((row) => row.author));
const topModels = [...rowsByModel.keys()]
  .sort((a, b) => rowsByModel.get(b) - rowsByModel.get(a))
  .slice(0, 5);
export const models = [...rowsByModel.keys()].filter((name) => topModels.includes(name));

export function authorClass({ author, by_model }) {
  if (!by_model) return author === "human" ? "by-human" : "by-other";
  return models.includes(author) ? `by-${models.indexOf(author)}` : "by-other";
}

export const withoutProvider = (author) => author.slice(author.indexOf("/") + 1);

/** The CSS class for a row's fate. `distant` is for a summary of a summary. */
export function fateClass(row) {
  if (row.cleared) return "cleared";
  const summaries = row.standing ? row.depth : row.summaries;
  return row.fate === "summary" && summaries > 1 ? "distant" : row.fate;
}

/** What the next model gets of an item. The caller appends the id in `row.into`, if there is one. */
export function fateLabel(row) {
  if (row.cleared) return row.standing ? "only a note" : "cleared by";
  if (row.standing) return row.depth > 1 ? `${row.fate}, depth ${row.depth}` : row.fate;
  if (row.fate === "summary") return "in summary";
  if (row.fate === "edited") return "edited as";
  return row.fate === "off-path" ? "off the path" : "dropped";
}

/** Says how many summaries lie between a row and the context, if there are several. */
export const routeLabel = (row) =>
  row.summaries > 1 ? `through ${counted(row.summaries, "summary", "summaries")}` : "";

/** A call's arguments by name, the same whether or not they are shown as a diff. */
function argumentsText(all) {
  const line = (name, text) => (name ? `${name}: ${text}` : text);
  const lines = ({ name, text, old_name, old }) =>
    old_name ? [line(old_name, old), line(name, text)] : line(name, text);
  return all.flatMap(lines).sort().join("\n");
}

/** A part's full text, or a call's arguments, or else the part's one-line preview. */
export const partText = (part) =>
  part.arguments ? argumentsText(part.arguments) : (part.text ?? part.preview ?? "");

/** The start of a row's content, on one line. */
export function rowPreview({ parts = [] }) {
  const previewOf = (part) =>
    part.kind === "text"
      ? part.text.slice(0, 200)
      : [part.label, part.outcome, part.file, part.preview].join(" ");
  return parts.slice(0, 4).map(previewOf).join(" ").replace(/\s+/g, " ").slice(0, 200);
}

// An id needs no escaping in a URL's fragment. The prefix keeps it from matching an element's id.
export const fragmentFor = (id, viewName = "history") => `#${viewName}/${id}`;
export const linkTo = (id, viewName) =>
  html("a", { href: fragmentFor(id, viewName), class: "id" }, id);

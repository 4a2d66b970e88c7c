// The record's outline, as outline.py wrote it into the page.

import { byId, counted, html } from "./dom.js";

export const view = JSON.parse(byId("record").textContent);
export const rows = new Map(view.rows.map((row) => [row.id, row]));
export const turns = view.turns.map((id) => rows.get(id));
export const items = view.context.map((id) => rows.get(id));
export const successor = view.successor ?? "The next model";

export function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

// The models that wrote most get a colour and a lane each, in the order in which they came in.
const written = tally(view.rows.filter((row) => row.by_model).map((row) => row.author));
const most = [...written.keys()].sort((a, b) => written.get(b) - written.get(a)).slice(0, 5);
export const models = [...written.keys()].filter((name) => most.includes(name));

export function authorClass({ author, by_model }) {
  if (!by_model) return author === "human" ? "by-human" : "by-other";
  return models.includes(author) ? `by-${models.indexOf(author)}` : "by-other";
}

export const withoutProvider = (author) => author.slice(author.indexOf("/") + 1);

/** The pattern of a row's fate. A summary of a summary has a fainter one. */
export function fateClass(row) {
  if (row.cleared) return "cleared";
  const summaries = row.standing ? row.depth : row.summaries;
  return row.fate === "summary" && summaries > 1 ? "distant" : row.fate;
}

/** What the next model gets of an item, in words. They end on `row.into`, if there is one. */
export function fateWords(row) {
  if (row.cleared) return row.standing ? "only a note" : "cleared by";
  if (row.standing) return row.depth > 1 ? `${row.fate}, depth ${row.depth}` : row.fate;
  if (row.fate === "summary") return "in summary";
  if (row.fate === "edited") return "edited as";
  return row.fate === "aside" ? "off the path" : "dropped";
}

export const distance = (row) =>
  row.summaries > 1 ? `through ${counted(row.summaries, "summary", "summaries")}` : "";

const fieldText = ({ name, text }) => (name ? `${name}: ${text}` : text);

/** All that a piece says. */
export const textOf = ({ text, fields, gist = "" }) =>
  text ?? fields?.map(fieldText).join("\n") ?? gist;

export function preview({ pieces = [] }) {
  const words = (piece) =>
    piece.kind === "text"
      ? piece.text.slice(0, 200)
      : [piece.label, piece.file, piece.gist].join(" ");
  return pieces.slice(0, 4).map(words).join(" ").replace(/\s+/g, " ").slice(0, 200);
}

// An id has only characters that mean nothing in a fragment, and never names an element.
export const address = (id, where = "history") => `#${where}/${id}`;
export const linkTo = (id, where) => html("a", { href: address(id, where), class: "id" }, id);

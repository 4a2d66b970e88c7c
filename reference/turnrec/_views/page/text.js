// A part's text with marks on it. Every character stays in the page, as text (`text-is-text`).

import { html } from "./dom.js";
import { rows } from "./record.js";

// A span is `[start, end, wrap]`, where `wrap` puts an element around a piece of the text.

/** The nodes for a text. Spans may overlap. */
export function markedText(text, spans) {
  const edges = [...new Set([0, text.length, ...spans.flatMap((span) => span.slice(0, 2))])];
  const starting = Map.groupBy(spans, ([start]) => start);
  let open = [];
  return edges
    .sort((a, b) => a - b)
    .slice(0, -1)
    .map((start, index) => {
      open = [...open, ...(starting.get(start) ?? [])].filter(([, end]) => end > start);
      return open.reduce((node, [, , wrap]) => wrap(node), text.slice(start, edges[index + 1]));
    });
}

// Code comes first, so that asterisks in it are passed over.
const CODE_OR_BOLD =
  /```[\s\S]*?(?:```|$)|`[^`\n]*`|(?<![^\s("'[])\*\*([^\s*/][^*\n]*?)(?<![\s(])\*\*(?![\w/*])/g;
const bold = (node) => html("strong", {}, node);
const asterisks = (node) => html("span", { class: "asterisks" }, node);

/** Spans for the words that a model put between two pairs of asterisks. */
export function boldSpans(text) {
  if (!text.includes("**")) return [];
  return [...text.matchAll(CODE_OR_BOLD)].flatMap(({ 0: all, 1: words, index }) => {
    if (!words) return [];
    const end = index + all.length;
    return [
      [index, index + 2, asterisks],
      [index + 2, end - 2, bold],
      [end - 2, end, asterisks],
    ];
  });
}

// The rest of a list's line is a tool's data, in which nothing is an id.
const NOTE_OR_LINE_START = /\[Harness note: [^\]]*\]|^[\w.:-]+(?= )/gm;

/** Spans for the ids in a briefing. An id that could be a mere word or number is passed over. */
export function idSpans(text, fragmentOf) {
  return [...text.matchAll(NOTE_OR_LINE_START)].flatMap((place) =>
    [...place[0].matchAll(/\w(?:[\w.:-]*\w)?/g)]
      .filter(([id]) => rows.has(id) && /\d/.test(id) && /\D/.test(id))
      .map(({ 0: id, index }) => [
        place.index + index,
        place.index + index + id.length,
        (node) => html("a", { href: fragmentOf(id) }, node),
      ]),
  );
}

// Compares texts by their words alone. This is a port of `_audit/words.py`, which gives the reasons.

import { fromBase64 } from "../hex.js";

/** @import { Part } from "../types.js" */

// White space as Python knows it.
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python splits text at these too.
const SPACES = /[\p{White_Space}\x1c-\x1f]+/u;

/** The letters of scripts that have no spaces, as a character class. */
export const UNSPACED = String.raw`[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u{20000}-\u{3ffff}]`;
const UNSPACED_LETTER = new RegExp(UNSPACED, "gu");
const APOSTROPHE = /[`\u02bc\u2018\u2019\p{Cf}]/gu;
const PUNCTUATION =
  /[^\p{L}\p{M}\p{N}'$\u00a2-\u00a5\u20a0-\u20cf]|[\ufe00-\ufe0f]|[\u{e0100}-\u{e01ef}]/gu;
const CONJUNCTION = /(?<![^ ])[\u0641\u0648\u05d5\u05e9]/g;
const ACCENT = /[\u0300-\u036f]|[\u0591-\u05c7]|\u0640|[\u064b-\u065f]|\u0670/g;
const LINE_NUMBER = /(?<=\n) *[0-9]+(?:[\t→]|[|:] )/g;
// A terminal's escape sequences and characters without a width, as in `_edit/escapes.py`.
const ESC = String.raw`(?:\x1b|(?<!\\)\\+(?:x1[bB]|033|e)|\^\[|\u241b)`;
const TERMINAL = new RegExp(
  String.raw`(?:${ESC}\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)` +
    String.raw`|\x1b[ -/]*[0-~]|${ESC}\(B|[\x0e\x0f\xad\u200b-\u200d\u2060\ufeff]`,
  "g",
);
const CURRENCY = /[$\u00a2-\u00a5\u20a0-\u20cf]/g;
const ENTITIES = new Map([
  ...Object.entries({ quot: '"', "#34": '"', apos: "'", "#39": "'", "#x27": "'" }),
  ...Object.entries({ amp: "&", lt: "<", gt: ">", nbsp: " " }),
]);
const ESCAPE = /\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]/g;
const MAX_ESCAPE_LEVELS = 6;

/** @param {string} text */
export const oneLine = (text) => text.split(SPACES).filter(Boolean).join(" ");

/**
 * The last characters of a text, counted as Python counts them.
 * @param {string} text
 * @param {number} length
 */
export const lastCharacters = (text, length) =>
  [...text.slice(-2 * length)].slice(-length).join("");

/**
 * The text in lower case, with a space for all punctuation but apostrophes.
 * @param {string} text
 */
const normalised = (text) =>
  text
    .replaceAll("\u00b4", "'")
    .replaceAll("\\'", "'")
    .normalize("NFKC")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("i\u0307", "i")
    .replaceAll("\u03c2", "\u03c3")
    .replace(APOSTROPHE, "'")
    .replace(PUNCTUATION, " ")
    .replace(CURRENCY, " $& ")
    .replace(UNSPACED_LETTER, " $& ");

/** @param {string} text */
export const withoutEntities = (text) =>
  text.replace(/&([#a-z0-9]+);/g, (whole, name) => ENTITIES.get(name) ?? whole);

/** The text without escapes, colour codes, line numbers and HTML entities. @param {string} text */
function decoded(text) {
  let plain = text.replace(/[\u200b-\u200d]/g, "'");
  for (let level = 0; level <= MAX_ESCAPE_LEVELS; level++) {
    const shown = plain.replace(TERMINAL, "");
    plain = shown.replace(ESCAPE, (each) => JSON.parse(`"${each}"`));
    if (plain === shown) break;
  }
  return withoutEntities(plain.replace(LINE_NUMBER, ""));
}

/**
 * The words in lower case and without apostrophes, with one space between them.
 * @param {string} text
 */
export const wordsOf = (text) => oneLine(normalised(text).replaceAll("'", ""));

/**
 * The words after escapes are decoded, with joined words such as "l'eau" taken apart.
 * @param {string} text
 */
export function splitWordsOf(text) {
  const words = normalised(decoded(text)).replace(/n't(?![^ '])/g, "nt");
  return oneLine(words.replace(CONJUNCTION, "$& ").replaceAll("'", " "));
}

/**
 * The words without accents and currency signs. A long word may swap or double letters.
 * @param {string} text
 */
export const fuzzyWordsOf = (text) =>
  wordsOf(decoded(text).replace(CURRENCY, " "))
    .normalize("NFD")
    .replace(ACCENT, "")
    .replace(
      /(?<![^ ])([a-z])([a-z]{3,})([a-z])(?![^ ])/g,
      (_, first, inner, last) => `${first}-${[...new Set(inner)].sort().join("")}-${last}`,
    );

/** Where a script has no spaces, two characters count as a word. @param {string} text */
export function countWords(text) {
  const words = wordsOf(text);
  return words.split(" ").filter(Boolean).length - (words.match(UNSPACED_LETTER) ?? []).length / 2;
}

/**
 * Each text in a part, and null for each file that is not text.
 * @param {Part} part
 * @returns {(string | null)[]}
 */
export function textsIn(part) {
  if ("redacted" in part) return [];
  if (part.type === "text" || part.type === "reasoning") return [part.text ?? ""];
  if (part.type === "tool_call") return [part.name ?? "", part.arguments ?? ""];
  if (part.type === "tool_result")
    return (part.content ?? [])
      .filter(({ type }) => type === "text" || type === "file")
      .flatMap(textsIn);
  if (part.type !== "file") return [];
  const { name = "", data, media_type } = part;
  const isText = data !== undefined && media_type?.startsWith("text/");
  return [name, isText ? new TextDecoder().decode(fromBase64(data)) : null];
}

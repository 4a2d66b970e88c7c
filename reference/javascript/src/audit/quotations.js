// Finds the quotations in a summary. This is a port of `_audit/quotations.py`, which gives the
// reasons.

import { credit, leadIns } from "./lead-ins.js";
import {
  countWords,
  lastCharacters,
  oneLine,
  UNSPACED,
  withoutEntities,
  wordsOf,
} from "./words.js";

/** @typedef {{mark: string, start: number, end: number}} Mark */
/** @typedef {{start: number, end: number, inner: [number, number], doubt: string}} Span */
/** @typedef {{text: string, before: string, doubt: string, credited: boolean}} Quotation */

const FEWEST_WORDS = 3;
export const ELLIPSIS = /\.{3,}|\. \. \.|[…⋯]/;

const SHORT = "it is short enough to be a name or a label";
const SET_APART = "it may be a title or a remark";
const UNCLOSED = "no mark shows for certain where it ends";
export const UNOPENED = "no mark shows where it starts";
const CODE = "it is code";
const STRING = "it stands in code";

// Each is an opening mark, followed by the marks that close it.
const SINGLE = `'' ‘’ ’’‘ ‚‘’' ‛’ ＇＇`;
const DOUBLE = `"" “” ””“ „“”" ‟” ⹂“”‟ ＂＂ ״״ «» »«» ‹› ›‹› ❝❞ ❛❜ ❮❯ ″″`;
const CORNERS = "「」 『』 ｢｣ ﹁﹂ ﹃﹄ 〝〞〟";
const BRACKETS = "《》 〈〉 【】 〔〕 〖〗";
const PAIRS = [
  ...`${SINGLE} ${DOUBLE} ${CORNERS} ${BRACKETS}`.split(" ").map((marks) => [...marks]),
  ...[
    ["``", "''"],
    ["<<", ">>"],
    ["<q>", "</q>"],
    ["<blockquote>", "</blockquote>"],
  ],
];
const MARKS = [...new Set(PAIRS.flat())].sort((a, b) => b.length - a.length).join("|");
/** @param {string} mark */
const openersOf = (mark) => PAIRS.filter((pair) => pair.includes(mark, 1)).map(([first]) => first);

const { raw } = String;
// With the flag m, ^ would also take CR and U+2028 for a line's end.
const LINE_START = raw`(?<![^\n])`;
const TICK = "`";
const CODE_MASK = "\ufffc";
const LETTER = raw`(?:(?!${UNSPACED})[\p{L}\p{N}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])`;
const MARK = new RegExp(
  raw`(?<=${LETTER}|[${CODE_MASK})])\\?['‘’](?=${LETTER})` +
    raw`|['‘’](?=(?:[0-9]0s|[nst]|em|til|tis)(?:[ ,.\n\-]|$))` +
    `|(?<=[א-ת])["״](?=[א-ת](?![א-ת]))` +
    raw`|\\?(?<mark>${MARKS})`,
  "gu",
);
const ENDS_IN_LETTER = new RegExp(`(?:${LETTER}|${CODE_MASK})$`, "u");
const WORD_START = /(?:[ \t\n][*_]*|[([{])$/;
const WORD_END = /^[.,;:!?)\]}*_]{0,9}(?:[ \t\n\u00a0\u202f]|$)/;
const CODE_SPAN = new RegExp(
  raw`${LINE_START}[ \t]*(${TICK}{3}|~~~)[^${TICK}\n]*\n(?<block>.*?)(?:${LINE_START}[ \t]*\1[^\n]*|$)` +
    '|``[^\\n]+?``|`[^`\\n]+`|(?<=[A-Za-z]=)"[A-Za-z0-9][^"\\n]*"',
  "gsd",
);
const QUOTED_LINE = raw`>[ >]*[^ >\n][^\n]*`;
const BLOCK_QUOTE = new RegExp(
  raw`${LINE_START}[ \t]*(?:(?:[-*+]|[0-9]+[.)])[ \t]+)?` +
    raw`(${QUOTED_LINE}(?:\n[ \t]*${QUOTED_LINE})*|[—―][^\n]+)`,
  "g",
);

/**
 * @param {string} mark
 * @param {string} before
 * @param {boolean} startsWord
 * @param {boolean} endsWord
 */
function canOpen(mark, before, startsWord, endsWord) {
  if ("'’".includes(mark) && ENDS_IN_LETTER.test(before)) return false;
  if ("'’”»›″".includes(mark)) return !endsWord;
  if (mark === '"') return startsWord || !endsWord;
  return PAIRS.some(([opener]) => opener === mark);
}

/**
 * Judges an unpaired closing mark. `lastMark` is the previous mark on its line.
 * @param {string} mark
 * @param {string} before
 * @param {string | undefined} after
 * @param {string} lastMark
 */
function isApostropheOrInches(mark, before, after, lastMark) {
  if (!"'’".includes(mark)) return /[0-9]$/.test(before);
  const possessive = before.endsWith("s") && after === " ";
  return !/[.,!?]$/.test(before) && (mark !== lastMark || possessive);
}

/**
 * @param {string} text
 * @param {Mark} opener
 * @param {{start: number, end: number}} closer
 * @returns {Span}
 */
function pairedSpan(text, opener, closer) {
  /** @type {Span["inner"]} */
  const inner = [opener.end, closer.start];
  let doubt = "";
  if (BRACKETS.includes(opener.mark) || opener.mark === "<<") doubt = SET_APART;
  else if (SINGLE.includes(opener.mark) && text.slice(...inner).includes("\n")) doubt = UNCLOSED;
  return { start: opener.start, end: closer.end, inner, doubt };
}

/**
 * A span for each unclosed mark, up to the next line that opens with that mark.
 * @param {string} text
 * @param {Mark[]} openers
 * @returns {Generator<Span>}
 */
function* unclosedSpans(text, openers) {
  let stop = 0;
  for (const { mark, start, end } of openers) {
    if (start < stop) continue;
    const again = new RegExp(raw`\n[-* \t>]*${mark}`, "g");
    again.lastIndex = end;
    stop = again.exec(text)?.index ?? text.length;
    yield { start, end: stop, inner: [end, stop], doubt: UNCLOSED };
  }
}

/**
 * The text between each pair of marks, and beside each mark that has no partner.
 * @param {string} text
 * @returns {Generator<Span>}
 */
function* markedSpans(text) {
  /** @type {Map<string | undefined, Mark[]>} */
  const unclosed = new Map(PAIRS.map(([opener]) => [opener, []]));
  let [lastEnd, lastMark, openerEnd] = [0, "", 0];
  for (const { 0: whole, index: start, groups } of text.matchAll(MARK)) {
    let mark = groups?.mark;
    if (!mark) continue;
    const end = start + whole.length;
    const before = `\n${text.slice(Math.max(0, start - 4), start)}`;
    const startsWord = start === openerEnd || WORD_START.test(before);
    const endsWord = WORD_END.test(text.slice(end));
    const opens = canOpen(mark, before, startsWord, endsWord);
    const lineStart = text.slice(lastEnd, start).lastIndexOf("\n") + 1;
    if (lineStart > 0) [lastEnd, lastMark] = [lastEnd + lineStart, ""];
    const openers = openersOf(mark).flatMap((each) => unclosed.get(each)?.at(-1) ?? []);
    const [opener] = openers.sort((a, b) => b.start - a.start);
    if (opener && !(opens && startsWord && !endsWord)) {
      unclosed.get(opener.mark)?.pop();
      yield pairedSpan(text, opener, { start, end });
    } else if (opens) {
      unclosed.get(mark)?.push({ mark, start, end });
      openerEnd = end;
    } else if (isApostropheOrInches(mark, before, text[end], lastMark)) mark = "";
    else yield { start: lastEnd, end, inner: [lastEnd, start], doubt: UNOPENED };
    [lastEnd, lastMark] = [end, mark];
  }
  for (const openers of unclosed.values()) yield* unclosedSpans(text, openers);
}

/**
 * Every possible quotation. A span's `doubt` says why it may be none, or is "".
 * @param {string} text
 * @returns {Generator<Span>}
 */
function* spansIn(text) {
  for (const { 0: code, index, indices, groups } of text.matchAll(CODE_SPAN)) {
    const inner = (groups?.block && indices?.groups?.block) || [index, index + code.length];
    yield { start: index, end: index + code.length, inner, doubt: CODE };
    for (const span of markedSpans(code)) {
      if (span.doubt) continue;
      const [start, end] = [span.start + index, span.end + index];
      yield { start, end, inner: [span.inner[0] + index, span.inner[1] + index], doubt: STRING };
    }
  }
  const prose = text.replace(CODE_SPAN, (code) => CODE_MASK.repeat(code.length));
  for (const { 0: whole, 1: block = "", index } of prose.matchAll(BLOCK_QUOTE)) {
    const [start, end] = [index + whole.length - block.length, index + whole.length];
    yield { start, end, inner: [start, end], doubt: SET_APART };
  }
  yield* markedSpans(prose);
}

/**
 * The spans in order, without any that lies within a certain span or one of equal doubt.
 * @param {Iterable<Span>} spans
 */
function outermost(spans) {
  const ends = new Map();
  return [...spans]
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end, doubt }) => {
      const kept = start >= (ends.get("") ?? 0) && end > (ends.get(doubt) ?? 0);
      if (kept) ends.set(doubt, end);
      return kept;
    });
}

/** @param {string} text @returns {Generator<Quotation>} */
function* allQuotations(text) {
  const spans = outermost(spansIn(text));
  let gapStart = 0;
  const gaps = spans.map(({ start, end, doubt }) => {
    const gap = text.slice(gapStart, start);
    gapStart = doubt ? start : end;
    return gap;
  });
  const leads = leadIns(gaps);
  for (const [index, span] of spans.entries()) {
    let [inner, doubt] = [text.slice(...span.inner), span.doubt];
    const credited = credit(leads[index] ?? "", text, span.end);
    const short = countWords(inner) < (credited === "said" ? 0.5 : FEWEST_WORDS);
    if ((doubt === CODE && credited !== "said") || (doubt === STRING && short)) continue;
    if (doubt === SET_APART) {
      inner = inner.replace(/(?<![^\n])[ \t]*>/g, "");
      const holdsAnother = (spans[index + 1]?.start ?? span.end) < span.end;
      if (credited && !holdsAnother) doubt = "";
    }
    if (short && !doubt) doubt = SHORT;
    if (!oneLine(inner)) continue;
    const before = wordsOf(lastCharacters(text.slice(0, span.start), 30));
    yield { text: oneLine(inner), before, doubt, credited: credited !== "" && !doubt };
  }
}

/**
 * The summary's quotations. Of several with equal words, the one checked most strictly.
 * @param {string} summary
 * @returns {Quotation[]}
 */
export function quotationsIn(summary) {
  const found = new Map();
  /** @param {Quotation} quotation */
  const strictness = ({ doubt, credited }) => Number(!doubt) + Number(credited);
  for (const each of allQuotations(withoutEntities(summary.replaceAll("\r\n", "\n")))) {
    const key = each.text.split(ELLIPSIS).map(wordsOf).join("|") || each.text;
    if (!found.has(key) || strictness(each) > strictness(found.get(key))) found.set(key, each);
  }
  return [...found.values()];
}

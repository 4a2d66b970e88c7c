// Who wrote the words that a summary quotes. This is a port of `_audit/summaries.py`, which gives
// the reasons. A quotation is `credited` if the summary says that the user wrote it. Its `doubt`
// says why it may be no quotation at all.

import { ELLIPSIS, quotationsIn, UNOPENED } from "./quotations.js";
import { fuzzyWordsOf, oneLine, splitWordsOf, textsIn, wordsOf } from "./words.js";

/** @import { Linked } from "../links.js" */
/** @import { Author, Part } from "../types.js" */
/** @import { Quotation } from "./quotations.js" */

/** @typedef {(text: string) => string} Normalise */
/** @typedef {"found" | "unchecked" | "flagged"} Verdict */

/**
 * @typedef {{
 *   item: Linked, author: Author, byUser: boolean, parts: Part[], words: Map<Normalise, string>,
 * }} Source
 */

/**
 * @typedef {object} CheckedQuotation
 * @property {string} summary The id of the summary that has the quotation.
 * @property {string} text Its start, without what looks like a secret.
 * @property {Verdict} verdict
 * @property {string} message
 * @property {string | null} source The id of the entry that has the words.
 * @property {Author | null} author
 * @property {boolean} byUser
 */

const EXCERPT_LENGTH = 70;
/** @type {{[kind: string]: string}} */
const AUTHORS = { human: "the user", model: "a model", tool: "a tool", harness: "the harness" };
const ELLIPSIS_OR_BRACKETS = new RegExp(String.raw`${ELLIPSIS.source}|\[[^[\]]*\][a-z]*`);
const REDACTED = "[redacted]";
const SECRET =
  /[a-z0-9]{20}|(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{10}|(?=[^0-9]*[0-9])[\w+/=.-]{28}|:.*@|=./i;
const LABELLED = /(?<![a-z])(pass(?:word|phrase)|secret|token|key|pin)(?: ?[:=]| is:? ) ?\S+/gi;

/** @param {Linked} summary */
export const summaryText = ({ parts }) =>
  parts.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n");

/** @param {Author | null} author */
export const authorPhrase = (author) => AUTHORS[author?.kind ?? ""] ?? "an unknown author";

/** @param {Author} author */
const authorKey = (author) => JSON.stringify(author, Object.keys(author).sort());
const sourcesByItem = new WeakMap();

/**
 * The item's parts, grouped by author. Each group is a source in which quotations are looked up.
 * @param {Linked} item
 * @returns {Source[]}
 */
function sourcesIn(item) {
  if (sourcesByItem.has(item)) return sourcesByItem.get(item);
  /** @type {Source[]} */
  const sources = [];
  for (const part of item.parts) {
    const author = part.author ?? item.entry.author ?? { kind: "unknown" };
    const last = sources.at(-1);
    if (last && authorKey(last.author) === authorKey(author)) last.parts.push(part);
    else {
      const unnamed = author.kind === "unknown" && item.entry.role === "user" && !item.depth;
      const byUser = author.kind === "human" || unnamed;
      sources.push({ item, author, byUser, parts: [part], words: new Map() });
    }
  }
  sourcesByItem.set(item, sources);
  return sources;
}

/**
 * Whether a source's normalised text has all the phrases, in order.
 * @param {Source} source
 * @param {string[]} phrases
 * @param {Normalise} normalise
 */
function contains({ parts, words }, phrases, normalise) {
  const text =
    words.get(normalise) ?? ` ${normalise(parts.flatMap(textsIn).filter(Boolean).join(" "))} `;
  words.set(normalise, text);
  let index = 0;
  for (const phrase of phrases) {
    index = text.indexOf(phrase, index);
    if (index < 0) return false;
    index += phrase.length;
  }
  return true;
}

/** @param {Source} source */
function whoWrote({ item, author, byUser }) {
  const entry = item.depth ? `the summary ${item.entry.id}` : item.entry.id;
  if (byUser && author.kind === "unknown")
    return `it stands in the user's turn ${entry}, whose author is unknown`;
  return `${authorPhrase(author)} wrote it, in ${entry}`;
}

/**
 * The first source that has the quotation's words, and whether it has them exactly.
 * @param {Quotation} quotation
 * @param {Source[]} sources
 */
function find({ text }, sources) {
  for (const normalise of [wordsOf, splitWordsOf, fuzzyWordsOf]) {
    const exact = normalise !== fuzzyWordsOf;
    const runs = text.split(exact ? ELLIPSIS : ELLIPSIS_OR_BRACKETS).map(normalise);
    runs[runs.length - 1] &&= `${runs.at(-1)} `;
    const phrases = runs.filter(Boolean).map((run) => ` ${run}`);
    const source = phrases.length > 0 && sources.find((each) => contains(each, phrases, normalise));
    if (source) return { source, exact };
  }
}

/**
 * The sources in the turn in which the user asked for a summary. A log may have that afterwards.
 * @param {Linked} summary
 * @param {Linked[]} links
 */
function requestFor(summary, links) {
  let last = summary;
  for (const each of summary.entry.inferred ? links : []) {
    if (each.parent !== last || each.kind !== "turn" || each.seat !== "user") continue;
    last = each;
    const request = sourcesIn(each).filter(({ byUser }) => byUser);
    if (request.length > 0) return request;
  }
  return [];
}

/**
 * The sources that a summary may quote: every entry that a route leads to from it (`lineage`).
 * @param {Linked} summary
 * @param {Linked[]} links
 */
function sourcesOf(summary, links) {
  const reached = new Set([summary]);
  for (const { sources, replaces } of reached)
    for (const each of [...sources, replaces]) if (each) reached.add(each);
  /** @param {Linked} item */
  const isMissing = ({ kind, sources }) => kind === "gap" || (kind === "summary" && !sources[0]);
  const sources = [...reached]
    .slice(1)
    .sort((a, b) => Math.sign(a.depth) - Math.sign(b.depth) || a.line - b.line)
    .flatMap(sourcesIn);
  return {
    missing: [...reached].some(isMissing),
    userSources: sources.filter(({ byUser }) => byUser),
    otherSources: sources.filter(({ byUser }) => !byUser),
    request: requestFor(summary, links),
  };
}

/** @param {string} text */
function withoutSecrets(text) {
  const line = oneLine([...text].slice(0, 400).join("")).replace(LABELLED, `$1 ${REDACTED}`);
  return line.replace(/[!-~]+/g, (word) => (SECRET.test(word) ? REDACTED : word));
}

/**
 * The start of a quotation, without any word that looks like a secret.
 * @param {Quotation} quotation
 */
function excerpt({ text, before }) {
  /** @param {string} word */
  const isLabel = (word) => withoutSecrets(`${word}: x`).endsWith(REDACTED);
  if (!text.includes(" ") && before.split(" ").some(isLabel)) return REDACTED;
  const safe = [...withoutSecrets(text)];
  return (
    safe.length <= EXCERPT_LENGTH ? safe : [...safe.slice(0, EXCERPT_LENGTH - 3), "..."]
  ).join("");
}

/**
 * Why a quotation that was not found cannot be judged, or "" if it should be flagged.
 * @param {Quotation} quotation
 * @param {ReturnType<typeof sourcesOf>} sources
 */
function whyUnchecked(quotation, { missing, userSources, otherSources, request }) {
  const parts = (quotation.credited ? userSources : [...userSources, ...otherSources]).flatMap(
    (each) => each.parts,
  );
  if (missing) return "sources are missing";
  if (parts.some((part) => "redacted" in part)) return "sources are redacted";
  if (find(quotation, request))
    return "the user's words follow the summary, whose sources are inferred";
  if (quotation.doubt) return `no source has it, but ${quotation.doubt}`;
  if (!quotation.credited && parts.flatMap(textsIn).includes(null))
    return "no text has it, but it may be from an image or another file";
  return "";
}

/**
 * "found", "unchecked" or "flagged", and a message. `match` is what `find` gave.
 * @param {Quotation} quotation
 * @param {ReturnType<typeof find>} match
 * @param {ReturnType<typeof sourcesOf>} sources
 * @returns {[Verdict, string]}
 */
function verdictOn(quotation, match, sources) {
  if (match && (match.source.byUser || !quotation.credited)) {
    const who = whoWrote(match.source);
    if (!match.exact)
      return ["unchecked", `${who}, but with other spelling, signs or words in brackets`];
    return quotation.doubt === UNOPENED ? ["unchecked", `${who}, but ${UNOPENED}`] : ["found", who];
  }
  const cause = whyUnchecked(quotation, sources);
  if (cause) return ["unchecked", cause];
  if (!quotation.credited) return ["flagged", "stands in no source"];
  const but = match ? whoWrote(match.source) : "no user wrote it in any source";
  return ["flagged", `is credited to the user, but ${but}`];
}

/**
 * The quotations of each summary, and each edit of one.
 * @param {Linked[]} links
 * @returns {Generator<CheckedQuotation>}
 */
export function* checkedQuotations(links) {
  const [seen, firstVersions] = [new Set(), new Map()];
  for (const summary of links.filter(({ depth }) => depth > 0)) {
    const { id } = summary.entry;
    firstVersions.set(summary, firstVersions.get(summary.replaces) ?? id);
    let sources;
    for (const each of quotationsIn(summaryText(summary))) {
      const key = JSON.stringify([
        firstVersions.get(summary),
        each.text,
        each.doubt,
        each.credited,
      ]);
      if (seen.has(key)) continue;
      seen.add(key);
      sources ??= sourcesOf(summary, links);
      const match = find(each, sources.userSources) ?? find(each, sources.otherSources);
      const [verdict, message] = verdictOn(each, match, sources);
      const { item, author = null, byUser = false } = match?.source ?? {};
      const source = item?.entry.id ?? null;
      yield { summary: id, text: excerpt(each), verdict, message, source, author, byUser };
    }
  }
}

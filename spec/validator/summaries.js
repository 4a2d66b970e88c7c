// Who wrote the words that a summary quotes. This is a port of `_audit/summaries.py`, which gives
// the reasons.

import { ELLIPSIS, quotationsIn, UNOPENED } from "./quotations.js";
import { oneLine, roughWordsOf, splitWordsOf, textsIn, wordsOf } from "./words.js";

const SHOWN = 70;
const WRITERS = { human: "the user", model: "a model", tool: "a tool", harness: "the harness" };
const ELLIPSIS_OR_BRACKETS = new RegExp(String.raw`${ELLIPSIS.source}|\[[^[\]]*\][a-z]*`);
const REDACTED = "[redacted]";
const SECRET =
  /[a-z0-9]{20}|(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{10}|(?=[^0-9]*[0-9])[\w+/=.-]{28}|:.*@|=./i;
const LABELLED = /(?<![a-z])(pass(?:word|phrase)|secret|token|key|pin)(?: ?[:=]| is:? ) ?\S+/gi;

export const saidIn = ({ parts }) =>
  parts.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n");

export const writer = ({ kind }) => WRITERS[kind] ?? "an unknown author";

const sorted = (author) => JSON.stringify(author, Object.keys(author).sort());
const sourcesByItem = new WeakMap();

/** What each author wrote in one entry. */
function sourcesIn(item) {
  if (sourcesByItem.has(item)) return sourcesByItem.get(item);
  const sources = [];
  for (const part of item.parts) {
    const author = part.author ?? item.entry.author;
    if (sources.length === 0 || sorted(sources.at(-1).author) !== sorted(author)) {
      const unnamed = author.kind === "unknown" && item.entry.role === "user" && !item.depth;
      const byUser = author.kind === "human" || unnamed;
      sources.push({ item, author, byUser, parts: [], words: new Map() });
    }
    sources.at(-1).parts.push(part);
  }
  sourcesByItem.set(item, sources);
  return sources;
}

function holds({ parts, words }, pieces, form) {
  if (!words.has(form))
    words.set(form, ` ${form(parts.flatMap(textsIn).filter(Boolean).join(" "))} `);
  let index = 0;
  for (const piece of pieces) {
    index = words.get(form).indexOf(piece, index);
    if (index < 0) return false;
    index += piece.length;
  }
  return true;
}

function whoWrote({ item, author, byUser }) {
  const entry = item.depth ? `the summary ${item.entry.id}` : item.entry.id;
  if (byUser && author.kind === "unknown")
    return `it stands in the user's turn ${entry}, whose author is unknown`;
  return `${writer(author)} wrote it, in ${entry}`;
}

function find({ text }, sources) {
  for (const form of [wordsOf, splitWordsOf, roughWordsOf]) {
    const exact = form !== roughWordsOf;
    const runs = text.split(exact ? ELLIPSIS : ELLIPSIS_OR_BRACKETS).map(form);
    runs[runs.length - 1] &&= `${runs.at(-1)} `;
    const pieces = runs.filter(Boolean).map((run) => ` ${run}`);
    const source = pieces.length > 0 && sources.find((each) => holds(each, pieces, form));
    if (source) return { source, exact };
  }
}

/** What a person wrote in asking for an imported summary. A log may put that after it. */
function requestFor(summary, all) {
  let last = summary;
  for (const each of summary.entry.inferred ? all : []) {
    if (each.parent !== last || each.kind !== "turn" || each.seat !== "user") continue;
    last = each;
    const request = sourcesIn(each).filter(({ byUser }) => byUser);
    if (request.length > 0) return request;
  }
  return [];
}

/** All that one summary may quote: whatever a route leads to from it (`lineage`). */
function sourcesOf(summary, all) {
  const reached = new Set([summary]);
  for (const { sources, replaces } of reached)
    for (const each of [...sources, replaces]) if (each) reached.add(each);
  const isMissing = ({ kind, sources }) => kind === "gap" || (kind === "summary" && !sources[0]);
  const sources = [...reached]
    .slice(1)
    .sort((a, b) => (a.depth > 0) - (b.depth > 0) || a.line - b.line)
    .flatMap(sourcesIn);
  return {
    missing: [...reached].some(isMissing),
    users: sources.filter(({ byUser }) => byUser),
    others: sources.filter(({ byUser }) => !byUser),
    request: requestFor(summary, all),
  };
}

function withoutSecrets(text) {
  const line = oneLine([...text].slice(0, 400).join("")).replace(LABELLED, `$1 ${REDACTED}`);
  return line.replace(/[!-~]+/g, (word) => (SECRET.test(word) ? REDACTED : word));
}

/** The start of a quotation, without any word that looks like a secret. */
function shown({ text, before }) {
  const isLabel = (word) => withoutSecrets(`${word}: x`).endsWith(REDACTED);
  if (!text.includes(" ") && before.split(" ").some(isLabel)) return REDACTED;
  const safe = [...withoutSecrets(text)];
  return (safe.length <= SHOWN ? safe : [...safe.slice(0, SHOWN - 3), "..."]).join("");
}

/** Why a quotation that is not found is no finding. It is empty if the quotation is one. */
function whyUnchecked(quotation, { missing, users, others, request }) {
  const parts = (quotation.credited ? users : [...users, ...others]).flatMap((each) => each.parts);
  if (missing) return "sources are missing";
  if (parts.some((part) => "redacted" in part)) return "sources are redacted";
  if (find(quotation, request))
    return "the person's words follow the summary, whose sources are inferred";
  if (quotation.doubt) return `no source has it, but ${quotation.doubt}`;
  if (!quotation.credited && parts.flatMap(textsIn).includes(null))
    return "no text has it, but it may be from an image or another file";
  return "";
}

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
  const but = match ? whoWrote(match.source) : "no person wrote it in any source";
  return ["flagged", `is credited to the user, but ${but}`];
}

/** The quotations of each summary, and each edit of one. */
export function* checkedQuotations(all) {
  const [seen, firsts] = [new Set(), new Map()];
  for (const summary of all.filter(({ depth }) => depth > 0)) {
    const { id } = summary.entry;
    firsts.set(summary, firsts.get(summary.replaces) ?? id);
    let sources;
    for (const each of quotationsIn(saidIn(summary))) {
      const key = JSON.stringify([firsts.get(summary), each.text, each.doubt, each.credited]);
      if (seen.has(key)) continue;
      seen.add(key);
      sources ??= sourcesOf(summary, all);
      const match = find(each, sources.users) ?? find(each, sources.others);
      const [verdict, message] = verdictOn(each, match, sources);
      const { item, author = null, byUser = false } = match?.source ?? {};
      const source = item?.entry.id ?? null;
      yield { summary: id, text: shown(each), verdict, message, source, author, byUser };
    }
  }
}

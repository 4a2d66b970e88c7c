// Whether what a summary quotes stands in its sources, as `_audit/summaries.py` decides it.

import { quotationsIn, standsIn } from "./quotations.js";
import { oneLine, respelt, wordsIn } from "./words.js";

const SHOWN = 70;
const WRITERS = { model: "a model", tool: "a tool", harness: "the harness" };
const REDACTED = "[redacted]";
const SECRET =
  /[a-z0-9]{20}|(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{10}|(?=[^0-9]*[0-9])[\w+/=.-]{28}|:.*@|=./i;
const LABELLED = /(?<![a-z])(pass(?:word|phrase)|secret|token|key|pin)(?: ?[:=]| is:? ) ?\S+/gi;

export const saidIn = ({ parts }) =>
  parts.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n");

const kindOf = (part, { entry }) => (part?.author ?? entry.author).kind;

/** With `persons`, only what a person wrote. An edited summary is a turn, and no person's for that. */
function partsOf(item, persons) {
  const unnamed = item.entry.role === "user" && !item.depth ? "unknown" : "human";
  return item.parts.filter((part) => !persons || ["human", unnamed].includes(kindOf(part, item)));
}

/** Remembers what `read` gives for each item, with and without `persons`. */
function cached(read) {
  const known = [new WeakMap(), new WeakMap()];
  return (item, persons) => {
    const words = known[Number(persons)];
    if (!words.has(item)) words.set(item, read(item, persons));
    return words.get(item);
  };
}
const exact = cached((item, persons) => wordsIn(partsOf(item, persons)));
const mended = cached((item, persons) => respelt(exact(item, persons)));
const mend = ({ pieces }) => ({ pieces: pieces.map(respelt) });

function holder(quotation, items, persons) {
  const find = (form, words) => items.find((item) => standsIn(form, words(item, persons)));
  return find(quotation, exact) ?? find(mend(quotation), mended);
}

/** The turn where a person asked for an imported summary. A log may put that after it. */
function requestFor(summary, all) {
  let last = summary;
  for (const each of summary.entry.inferred ? all : []) {
    if (each.parent !== last || each.kind !== "turn" || each.seat !== "user") continue;
    last = each;
    if (each.parts.some((part) => ["human", "unknown"].includes(kindOf(part, each)))) return [each];
  }
  return [];
}

/** The summary, and all that a route leads to from it (`lineage`), the nearest first. */
function reachedFrom(summary) {
  const reached = new Set([summary]);
  for (const { sources, replaces } of reached)
    for (const each of [...sources, replaces]) if (each) reached.add(each);
  return [...reached];
}

/** The start of a quotation, without any word that looks like a secret. */
function shown({ text }) {
  const line = oneLine([...text].slice(0, 400).join("")).replace(LABELLED, `$1 ${REDACTED}`);
  const safe = [...line.replace(/[!-~]+/g, (word) => (SECRET.test(word) ? REDACTED : word))];
  return `"${(safe.length <= SHOWN ? safe : [...safe.slice(0, SHOWN - 3), "..."]).join("")}"`;
}

function writer(quotation, item) {
  const part = item.parts.find((each) => standsIn(mend(quotation), respelt(wordsIn([each]))));
  const who = WRITERS[kindOf(part, item)];
  if (item.depth) return `stands only in the summary ${item.entry.id}`;
  return who ? `${who} wrote it, in ${item.entry.id}` : `stands only in ${item.entry.id}`;
}

function check(quotation, reached, all) {
  const [{ credited }, sources] = [quotation, reached.slice(1)];
  if (holder(quotation, sources, credited)) return ["found"];
  if (reached.some(({ kind, sources }) => kind === "gap" || (kind === "summary" && !sources[0])))
    return ["unchecked", "sources are missing"];
  if (sources.some((item) => partsOf(item, credited).some((part) => "redacted" in part)))
    return ["unchecked", "sources are redacted"];
  if (holder(quotation, requestFor(reached[0], all), true))
    return ["unchecked", "the person's words follow the summary, whose sources are inferred"];
  if (!credited) return ["flagged", `${shown(quotation)} stands in no source`];
  const turnsFirst = sources.toSorted((a, b) => (a.depth > 0) - (b.depth > 0));
  const item = holder(quotation, turnsFirst, false);
  const but = item ? writer(quotation, item) : "no person wrote it in any source";
  return ["flagged", `${shown(quotation)} is credited to the user, but ${but}`];
}

/** Those of each summary, and each edit of one. */
export function* checkedQuotations(all) {
  const [seen, firsts] = [new Set(), new Map()];
  for (const summary of all.filter(({ depth }) => depth > 0)) {
    const { id } = summary.entry;
    firsts.set(summary, firsts.get(summary.replaces) ?? id);
    let reached;
    for (const quotation of quotationsIn(saidIn(summary))) {
      const key = JSON.stringify([firsts.get(summary), quotation.pieces, quotation.credited]);
      if (seen.has(key)) continue;
      seen.add(key);
      reached ??= reachedFrom(summary);
      const [verdict, message] = check(quotation, reached, all);
      yield { id, verdict, message };
    }
  }
}

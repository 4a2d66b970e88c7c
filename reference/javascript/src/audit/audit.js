// A port of `turnrec audit`, without the scan for secrets and the counts of kept messages. A test
// compares this with `_audit/audit.py`, word for word.

import { Context, redactionsOf } from "../context.js";
import { link } from "../links.js";
import { Trust } from "../trust.js";
import { groupBy } from "../values.js";
import { authorPhrase, checkedQuotations, summaryText } from "./summaries.js";
import { oneLine } from "./words.js";

/** @import { Linked } from "../links.js" */
/** @import { ValidRecord } from "../record.js" */
/** @import { CheckedQuotation } from "./summaries.js" */

/** @typedef {{code: string, entry: string, message: string}} Finding */

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/**
 * The entries' distinct ids, as in "t1, t2 and 3 more".
 * @param {{id: string}[]} entries
 * @param {number} limit
 */
function listOfIds(entries, limit) {
  const ids = [...new Set(entries.map(({ id }) => id))];
  const more = ids.length > limit ? ` and ${(ids.length - limit).toLocaleString("en")} more` : "";
  return ids.slice(0, limit).join(", ") + more;
}

/** @param {Linked[]} links */
const entriesOf = (links) => links.map(({ entry }) => entry);
/** @param {Linked} seal */
const itemsAt = (seal) => new Context().moveTo(seal.tip).items;
/** @param {Linked} item */
const isRedacted = (item) => redactionsOf(item).length > 0;

/**
 * The entries with their ids resolved. Each one's `line` is its position.
 * @param {ValidRecord} record
 * @returns {Linked[]}
 */
function linksOf(record) {
  const byId = new Map();
  let tip;
  for (const [index, entry] of record.entries.entries()) {
    byId.set(entry.id, link(entry, index, tip, byId.get.bind(byId)));
    tip = byId.get(entry.id).tip;
  }
  return [...byId.values()];
}

/**
 * Each key's last seal, in order, and the record's last seal if that is not signed.
 * @param {Linked[]} links
 */
function lastSeals(links) {
  const seals = links.filter(({ kind }) => kind === "seal");
  const last = new Map(seals.map((seal) => [seal.entry.key, seal]));
  return seals.filter(
    (seal) => seal === (seal.entry.key ? last.get(seal.entry.key) : seals.at(-1)),
  );
}

/** @param {Linked[]} links @param {Trust | undefined} trust */
async function sealFindings(links, trust) {
  const seals = lastSeals(links);
  /** @type {Finding[]} */
  const findings = [];
  /** @type {(code: string, linked: Linked, message: string) => unknown} */
  const add = (code, { entry }, message) => findings.push({ code, entry: entry.id, message });
  for (const seal of seals) {
    const { id, key = "", redactions } = seal.entry;
    if (trust && !trust.keys.has(key)) {
      const how = key
        ? `is signed by ${await trust.untrustedSigner(key)}`
        : "is the last, and is not signed";
      add("untrusted", seal, `this seal ${how}`);
    }
    const declared = new Set(redactions);
    for (const item of key ? itemsAt(seal) : []) {
      if (redactionsOf(item).some((each) => !declared.has(each)))
        add("redacted", item, `a part was redacted after ${id} was signed`);
    }
  }
  const last = seals.at(-1);
  const after = links.slice(last ? last.line + 1 : -1);
  if (!after[0]) return findings;
  if (!last) add("unsealed", after[0], "the record has no seal, so it may be cut short");
  else {
    const follow = counted(after.length, "entry follows", "entries follow");
    const ids = listOfIds(entriesOf(after), 4);
    add("unsealed", after[0], `${follow} the last seal, ${last.entry.id}: ${ids}`);
  }
  return findings;
}

/**
 * Why the user must check a quotation by hand, or "" if there is no need.
 * @param {CheckedQuotation} quotation
 */
function causeOf({ verdict, message, author, byUser }) {
  if (verdict === "unchecked") return message;
  if (verdict === "flagged" || byUser) return "";
  return `${authorPhrase(author)} wrote the words, so check that the user is not credited`;
}

/**
 * A phrase for each thing that the audit could not check.
 * @param {Linked[]} links
 * @param {Trust | undefined} trust
 * @param {CheckedQuotation[]} checked
 */
function* unchecked(links, trust, checked) {
  if (!trust) yield "who sealed it: no key to trust was given";
  for (const [cause, group] of groupBy(checked, causeOf)) {
    const summaries = group.map(({ summary }) => ({ id: summary }));
    if (cause)
      yield `${counted(group.length, "quotation")} in ${listOfIds(summaries, 3)}: ${cause}`;
  }
  const unreadable = links.filter(
    (e) => e.kind === "summary" && (isRedacted(e) || !oneLine(summaryText(e))),
  );
  if (unreadable.length > 0)
    yield `the text of ${listOfIds(entriesOf(unreadable), 3)}: it is redacted or cannot be read`;
  // A seal declares redactions only in its context (`seal-redactions`).
  const signed = lastSeals(links).filter(({ entry }) => entry.key);
  const known = new Set(signed.flatMap(itemsAt));
  const covered = links.slice(0, signed.at(-1)?.line ?? 0);
  const unknown = entriesOf(covered.filter((item) => isRedacted(item) && !known.has(item)));
  if (unknown.length > 0)
    yield `whether the history was redacted before it was signed: ${listOfIds(unknown, 3)}`;
  yield "secrets: only the command turnrec audit can scan for them";
}

/** Without `trust`, no signer is judged. @param {ValidRecord} record @param {Trust} [trust] */
export async function audit(record, trust) {
  const [links, keys] = [linksOf(record), trust ?? new Trust()];
  const checked = [...checkedQuotations(links)];
  const seals = record.seals.map(async (seal) => ({
    ...seal,
    signer: seal.key && (await keys.signer(seal.key)),
    trusted: keys.keys.has(seal.key ?? ""),
  }));
  const flagged = checked
    .filter(({ verdict }) => verdict === "flagged")
    .map(({ summary, text, message }) => ({
      code: "quotation",
      entry: summary,
      message: `"${text}" ${message}`,
    }));
  return {
    seals: await Promise.all(seals),
    findings: [...(await sealFindings(links, trust)), ...flagged],
    unchecked: [...unchecked(links, trust, checked)],
    quotations: checked,
  };
}

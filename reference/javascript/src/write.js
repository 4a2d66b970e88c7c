// Writes a record: plain, or chained, sealed and signed.

import { Context, redactionsOf } from "./context.js";
import { entryDigest } from "./digests.js";
import { toHex } from "./hex.js";
import { MAX_DEPTH, TOO_DEEP } from "./json.js";
import { makeSigner } from "./signatures.js";
import { checkStructure, report, validate } from "./validate.js";
import { fault, isObject, step } from "./values.js";

/** @import { Linked } from "./links.js" */
/** @import { Signer } from "./signatures.js" */
/** @import { Fault, Problem, StoredForm } from "./types.js" */

/** @typedef {{text: string | null, problems: Problem[]}} Written There is text only if it is valid. */

/** Stand-ins of the right length, so that a record can be validated before it is hashed. */
const [DIGEST, SIGNATURE] = ["0".repeat(64), "0".repeat(128)];

/**
 * Finds what JSON.stringify would drop or alter without a word. A member that is undefined is
 * taken to be absent. `limit-depth` bounds the recursion, in a cycle too.
 * @param {unknown} value
 * @param {number} level
 * @returns {Fault | undefined}
 */
export function checkJson(value, level) {
  if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
  if (typeof value === "number") {
    return Number.isFinite(value) ? undefined : fault("number-range", "", `${value} is not JSON`);
  }
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag !== "Object" && tag !== "Array") {
    return fault("json-syntax", "", `a value of type ${tag} is not JSON`);
  }
  if (level > MAX_DEPTH) return fault("limit-depth", "", TOO_DEEP);
  const isArray = Array.isArray(value);
  for (const [key, each] of isArray ? value.entries() : Object.entries(Object(value))) {
    const found = each === undefined && !isArray ? undefined : checkJson(each, level + 1);
    if (found) return { ...found, pointer: step(key) + found.pointer };
  }
  return undefined;
}

/** @param {unknown} unit */
function salted(unit) {
  if (!isObject(unit) || unit.salt !== undefined || unit.redacted !== undefined) return unit;
  return { ...unit, salt: toHex(crypto.getRandomValues(new Uint8Array(16))) };
}

/**
 * Gives a copy with salts and stand-ins. What has the wrong shape is left for the validator.
 * @param {unknown} entry
 * @param {string | undefined} key
 */
export function draft(entry, key) {
  // An entry that is chained already stays as it is, so that its seals keep their signers.
  if (!isObject(entry) || entry.digest !== undefined) return entry;
  const copy = { ...entry };
  if (Array.isArray(entry.parts)) copy.parts = entry.parts.map(salted);
  if (entry.meta !== undefined) copy.meta = salted(entry.meta);
  if (entry.type === "seal") {
    delete copy.redactions;
    if (key) Object.assign(copy, { key, signature: SIGNATURE });
  }
  return { ...copy, digest: DIGEST };
}

/**
 * Fills in a draft's redactions, digest and signature.
 * @param {Linked} linked
 * @param {string} previous The digest before it.
 * @param {Context | undefined} context Needed once a part of the record is redacted.
 * @param {Signer | undefined} signer
 */
export async function chainEntry({ entry, kind, tip }, previous, context, signer) {
  if (kind === "seal" && context) {
    const redactions = new Set([...context.moveTo(tip).redacted].flatMap(redactionsOf));
    if (redactions.size > 0) entry.redactions = [...redactions].sort();
  }
  entry.digest = await entryDigest(entry, previous);
  if (kind === "seal" && signer) entry.signature = await signer.sign(entry.digest);
}

/** @param {Linked[]} all @param {Signer | undefined} signer */
async function finish(all, signer) {
  /** @type {Context | undefined} */
  let context;
  let previous = "";
  for (const linked of all) {
    if (redactionsOf(linked).length > 0) context ??= new Context();
    if (linked.entry.digest === DIGEST) await chainEntry(linked, previous, context, signer);
    previous = linked.entry.digest ?? "";
  }
  return all.map(({ entry }) => entry);
}

/** @param {string} text @param {Problem[]} problems @returns {Written} */
const written = (text, problems) => ({ text: problems.length > 0 ? null : text, problems });

/**
 * A problem's line is its entry's place, since the caller gets no text to look a line up in.
 * @param {StoredForm} form
 * @param {string} text
 */
function* readBack(form, text) {
  let line = 0;
  for (const parsed of form.parse(text)) yield { ...parsed, line: ++line };
}

/**
 * For entries whose digests and signatures are known to hold.
 * @param {StoredForm} form
 * @param {unknown[]} entries
 */
export function toText(form, entries) {
  const text = form.format(entries);
  return written(text, report(checkStructure(readBack(form, text)).problems));
}

/**
 * @typedef {object} WriteOptions
 * @property {boolean} [chain] Give each entry without a digest its salts and its digest, and a
 *   seal its `redactions`.
 * @property {string} [privateKey] The text of an Ed25519 key: OpenSSH, PEM or hex. Signs the seals
 *   among those entries; needs `chain`.
 */

/**
 * @param {StoredForm} form
 * @param {Iterable<object>} entries
 * @param {WriteOptions} options
 * @returns {Promise<Written>}
 */
export async function writeForm(form, entries, { chain = false, privateKey } = {}) {
  if (privateKey !== undefined && !chain) throw new TypeError("privateKey needs chain: true");
  const signer = privateKey === undefined ? undefined : await makeSigner(privateKey);
  let values = /** @type {unknown[]} */ ([...entries]);
  for (const [index, value] of values.entries()) {
    const found = checkJson(value, 1);
    if (found) return written("", [{ line: index + 1, ...found }]);
  }
  if (chain) {
    const drafted = form.format(values.map((each) => draft(each, signer?.key)));
    const drafts = checkStructure(readBack(form, drafted));
    if (drafts.problems.length > 0) return written("", report(drafts.problems));
    values = await finish(drafts.all, signer);
  }
  // A writer must not write what a verifier rejects, so a verifier has the last word.
  const text = form.format(values);
  return written(text, (await validate(readBack(form, text))).problems);
}

// Units, redacted forms and digests (section 8).

import { toHex } from "./hex.js";

/** @import { Entry, JsonObject, Part, Unit } from "./types.js" */

const encoder = new TextEncoder();
const ESCAPED = /[^ !#-[\]-\uffff]/;

/** Most strings are short and need no escape, and JSON.stringify is slow to start. @param {string} text */
const quote = (text) => (ESCAPED.test(text) ? JSON.stringify(text) : `"${text}"`);

/**
 * RFC 8785. Its strings and numbers are ECMAScript's, and its key order is that of `sort`.
 * A member that is undefined is absent. `limit-depth` bounds the recursion.
 * @param {unknown} value
 * @returns {string}
 */
function canonical(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  // `+=` links strings, where `join` would copy a long text again at each level.
  let text = "";
  if (Array.isArray(value)) {
    for (const each of value) text += (text && ",") + canonical(each);
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const member = /** @type {JsonObject} */ (value)[key];
    if (member !== undefined) text += `${text && ","}${quote(key)}:${canonical(member)}`;
  }
  return `{${text}}`;
}

/**
 * Node's own hash, from Node 20.16. A call to WebCrypto there costs many times what the hashing does.
 * @type {((algorithm: string, text: string) => string) | undefined}
 */
const nodeHash = Object(globalThis).process?.getBuiltinModule?.("node:crypto")?.hash;

/** @param {string} text */
const webHash = async (text) => toHex(await crypto.subtle.digest("SHA-256", encoder.encode(text)));

/** The SHA-256 of each text. @param {string[]} texts */
async function hashAll(texts) {
  if (nodeHash) return texts.map((text) => nodeHash("sha256", text));
  const digests = [];
  for (const batch of batches(texts)) digests.push(...(await Promise.all(batch.map(webHash))));
  return digests;
}

/**
 * WebCrypto is slow when each call is awaited alone, and all at once take much memory.
 * @template T
 * @param {readonly T[]} values
 */
export function* batches(values) {
  for (let start = 0; start < values.length; start += 128) yield values.slice(start, start + 128);
}

/** @param {Entry} entry @returns {{unit: Unit, pointer: string}[]} */
export const unitsOf = ({ parts = [], meta }) => [
  ...parts.map((unit, index) => ({ unit, pointer: `/parts/${index}` })),
  ...(meta ? [{ unit: meta, pointer: "/meta" }] : []),
];

/** @param {Part} part @param {string} redacted @returns {Part} */
function redactedPart({ type, author, origin, call }, redacted) {
  const kept = { ...(author && { author }), ...(origin && { origin }), ...(call && { call }) };
  return { type, ...kept, redacted };
}

/**
 * Gives copies of the entries with the chosen units in redacted form.
 * @param {readonly Entry[]} entries
 * @param {(unit: Unit) => boolean} chosen
 */
export async function redactUnits(entries, chosen) {
  /** @param {Unit} unit */
  const due = (unit) => unit.redacted === undefined && chosen(unit);
  const texts = [];
  for (const { parts = [], meta } of entries) {
    for (const unit of meta ? [...parts, meta] : parts) {
      if (due(unit)) texts.push(`turnrec/1 unit\n${canonical(unit)}`);
    }
  }
  const digests = (await hashAll(texts)).values();
  const next = () => /** @type {string} */ (digests.next().value);
  return entries.map((entry) => {
    const copy = { ...entry };
    const { parts, meta } = entry;
    if (parts) copy.parts = parts.map((part) => (due(part) ? redactedPart(part, next()) : part));
    if (meta && due(meta)) copy.meta = { redacted: next() };
    return copy;
  });
}

/** @typedef {{entry: Entry, previous: string}} Link `previous` is the digest before the entry, or empty. */

/** @param {readonly Link[]} links */
export async function entryDigests(links) {
  const skeletons = await redactUnits(
    links.map(({ entry }) => entry),
    () => true,
  );
  const texts = skeletons.map((entry, index) => {
    const previous = links[index]?.previous;
    entry.digest = undefined;
    if (entry.type === "seal") entry.signature = undefined;
    return `turnrec/1 entry\n${previous}${canonical(entry)}`;
  });
  return hashAll(texts);
}

/** @param {Entry} entry @param {string} previous */
export const entryDigest = async (entry, previous) =>
  /** @type {string} */ ((await entryDigests([{ entry, previous }]))[0]);

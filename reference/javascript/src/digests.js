// Units, redacted forms and digests (section 8).

import { toHex } from "./hex.js";
import { isObject } from "./values.js";

/** @import { Entry, Part, Unit } from "./types.js" */

const encoder = new TextEncoder();

/**
 * RFC 8785. Its strings and numbers are ECMAScript's, and its key order is that of `sort`.
 * `limit-depth` bounds the recursion.
 * @param {unknown} value
 * @returns {string}
 */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

/** @param {string} text */
const sha256 = async (text) => toHex(await crypto.subtle.digest("SHA-256", encoder.encode(text)));

/**
 * Like `Promise.all` over `map`, in batches: WebCrypto is slow when each call is awaited alone,
 * and takes much memory when all are started at once.
 * @template T, U
 * @param {readonly T[]} values
 * @param {(value: T) => Promise<U>} work
 */
export async function mapInBatches(values, work) {
  /** @type {U[]} */
  const results = [];
  for (let start = 0; start < values.length; start += 128) {
    results.push(...(await Promise.all(values.slice(start, start + 128).map(work))));
  }
  return results;
}

/** @param {Entry} entry @returns {{unit: Unit, pointer: string}[]} */
export const unitsOf = ({ parts = [], meta }) => [
  ...parts.map((unit, index) => ({ unit, pointer: `/parts/${index}` })),
  ...(meta ? [{ unit: meta, pointer: "/meta" }] : []),
];

/** @param {Unit} unit */
const unitDigest = async (unit) => unit.redacted ?? sha256(`turnrec/1 unit\n${canonical(unit)}`);

/** @param {Part} part @returns {Promise<Part>} */
async function redactPart(part) {
  const { type, author, origin, call } = part;
  const kept = { ...(author && { author }), ...(origin && { origin }), ...(call && { call }) };
  return { type, ...kept, redacted: await unitDigest(part) };
}

/**
 * Gives a copy of the entry with the chosen units in redacted form.
 * @param {Entry} entry
 * @param {(unit: Unit) => boolean} chosen
 */
export async function redactUnits(entry, chosen) {
  const copy = { ...entry };
  const { parts, meta } = entry;
  if (parts) copy.parts = await mapInBatches(parts, async (p) => (chosen(p) ? redactPart(p) : p));
  if (meta && chosen(meta)) copy.meta = { redacted: await unitDigest(meta) };
  return copy;
}

/** @param {Entry} entry @param {string} previous The digest before it; empty for the header. */
export async function entryDigest(entry, previous) {
  const skeleton = await redactUnits(entry, () => true);
  delete skeleton.digest;
  if (entry.type === "seal") delete skeleton.signature;
  return sha256(`turnrec/1 entry\n${previous}${canonical(skeleton)}`);
}

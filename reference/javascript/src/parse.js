// Parses one entry. JSON.parse is twice as fast as json.js, and most entries can be shown afterwards
// to keep the rules of section 2. The others go to json.js, which alone rejects.

import { MAX_DEPTH, MAX_VALUES, parseStrictly } from "./json.js";
import { isObject } from "./values.js";

/** @import { Parsed } from "./types.js" */

/** Text that was UTF-8 can hold half a surrogate pair only through such an escape. */
const SURROGATE_ESCAPE = /\\u[dD]/;

/**
 * The colons that follow an unescaped quote. Each key has one, and a string may hold others.
 * @param {string} text
 */
function countColons(text) {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) {
    let quote = at - 1;
    while (text.charCodeAt(quote) <= 0x20) quote--;
    if (text[quote] !== '"') continue;
    let backslashes = 0;
    while (text[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) count++;
  }
  return count;
}

/**
 * The keys at all levels, or NaN if the value breaks `number-range` or `limit-depth`.
 * @param {unknown} value
 * @param {number} level
 */
function countKeys(value, level) {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER ? Number.NaN : 0;
  if (typeof value !== "object" || value === null) return 0;
  if (level > MAX_DEPTH) return Number.NaN;
  const members = Object.values(value);
  let count = Array.isArray(value) ? 0 : members.length;
  for (const member of members) count += countKeys(member, level + 1);
  return count;
}

/** The entry, if it is sure to keep the rules. @param {string} text */
function parseQuickly(text) {
  // Each value takes a character at least.
  if (text.length > MAX_VALUES || SURROGATE_ESCAPE.test(text)) return undefined;
  /** @type {unknown} */
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  // A key that is there twice leaves more colons than keys.
  return isObject(value) && countKeys(value, 1) === countColons(text) ? value : undefined;
}

/** @param {string} text @returns {Parsed} */
export function parseEntry(text) {
  const value = parseQuickly(text);
  return value ? { value } : parseStrictly(text);
}

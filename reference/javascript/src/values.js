// Small helpers for JSON values, and for naming them in messages.

/** @import { Fault, JsonObject } from "./types.js" */

/** With the `u` flag, this matches only half a pair. */
export const LONE_SURROGATE = /\p{Surrogate}/u;

/** @type {(value: unknown) => value is JsonObject} */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(code: string, pointer: string, message: string) => Fault} */
export const fault = (code, pointer, message) => ({ code, pointer, message });

/** One step of a JSON Pointer (RFC 6901). @param {string | number} key */
export const step = (key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

/**
 * Names a value in a message: briefly, and with nothing that a terminal obeys (`text-is-text`).
 * @param {unknown} value
 */
export function show(value) {
  if (Array.isArray(value)) return "an array";
  if (isObject(value)) return "an object";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 70 ? `${value.slice(0, 67)}...` : value).replace(
    /[\p{C}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/**
 * `Map.groupBy`, which Node 20 lacks.
 * @template T, K
 * @param {Iterable<T>} values
 * @param {(value: T) => K} keyOf
 */
export function groupBy(values, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}

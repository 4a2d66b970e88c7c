// The building blocks from which shape.js is put together.

import { fault, isObject, show, step } from "./values.js";

/** @import { Fault, JsonObject } from "./types.js" */

/**
 * @typedef {object} Findings
 * @property {boolean} later Whether a version above 1.0 is in force.
 * @property {Fault[]} faults
 * @property {string[]} unknown Pointers to what `later-minor` lets pass.
 */

/** @typedef {(value: unknown, pointer: string, found: Findings) => void} Check */
/** @typedef {{[member: string]: Check}} Members */

/** One long list that is wrong throughout says no more than its start does. */
const MAX_FAULTS = 10;

/** @param {Findings} found @param {string} pointer @param {string} message */
export function reject(found, pointer, message) {
  if (found.faults.length < MAX_FAULTS) found.faults.push(fault("shape", pointer, message));
}

/** @type {(wanted: string, test: (value: unknown) => boolean) => Check} */
export const is = (wanted, test) => (value, pointer, found) => {
  if (!test(value)) reject(found, pointer, `expected ${wanted}, found ${show(value)}`);
};

/** @param {string} wanted @param {RegExp} pattern */
export const matching = (wanted, pattern) =>
  is(wanted, (value) => typeof value === "string" && pattern.test(value));

/** @param {unknown[]} words */
export const oneOf = (...words) =>
  is(`one of ${words.map(show).join(", ")}`, (value) => words.includes(value));

const anyObject = is("an object", isObject);
const anyArray = is("an array", Array.isArray);

/** @type {(element: Check, options?: {unique?: boolean, filled?: boolean}) => Check} */
export const array =
  (element, { unique, filled } = {}) =>
  (value, pointer, found) => {
    if (!Array.isArray(value)) return anyArray(value, pointer, found);
    if (filled && value.length === 0) reject(found, pointer, "the array must not be empty");
    const seen = unique ? new Set() : undefined;
    value.forEach((each, index) => {
      element(each, `${pointer}/${index}`, found);
      if (seen?.has(each)) reject(found, `${pointer}/${index}`, `${show(each)} is listed twice`);
      seen?.add(each);
    });
  };

/**
 * @typedef {object} Form
 * @property {Members} [required]
 * @property {Members} [optional]
 * @property {Members} [reserved] Unknown here, but of a fixed shape under a later 1.x.
 * @property {"always" | "never"} [open] When other members may stand here, if not as usual.
 * @property {(value: JsonObject, later: boolean) => string | false} [also] A further complaint.
 */

/** @param {string} name What messages call it. @param {Form} form @returns {Check} */
export function object(name, { required = {}, optional, reserved = {}, open, also }) {
  const members = new Map(Object.entries({ ...optional, ...required }));
  const needed = Object.keys(required);
  return (value, pointer, found) => {
    if (!isObject(value)) return anyObject(value, pointer, found);
    for (const key of needed) {
      if (!Object.hasOwn(value, key)) reject(found, pointer, `${name} needs "${key}"`);
    }
    for (const key of Object.keys(value)) {
      const check = members.get(key);
      if (check) check(value[key], `${pointer}/${key}`, found);
      else if (open === "always") continue;
      else if (found.later && open !== "never") {
        found.unknown.push(pointer + step(key));
        if (Object.hasOwn(reserved, key)) reserved[key]?.(value[key], `${pointer}/${key}`, found);
      } else reject(found, pointer + step(key), `${name} has no member ${show(key)}`);
    }
    const complaint = also?.(value, found.later);
    if (complaint) reject(found, pointer, complaint);
  };
}

/**
 * An object whose form depends on one of its members.
 * @param {string} name
 * @param {string} member
 * @param {Members} forms
 * @param {Check} [laterForm] For the values that a later 1.x may add.
 * @returns {Check}
 */
export function union(name, member, forms, laterForm) {
  const known = new Map(/** @type {[unknown, Check][]} */ (Object.entries(forms)));
  const tag = object(name, { required: { [member]: oneOf(...known.keys()) }, open: "always" });
  return (value, pointer, found) => {
    const form = isObject(value) && known.get(value[member]);
    if (form) form(value, pointer, found);
    else if (found.later && laterForm) {
      // What is inside an unknown thing is not listed again.
      laterForm(value, pointer, { ...found, unknown: [] });
      found.unknown.push(pointer);
    } else tag(value, pointer, found);
  };
}

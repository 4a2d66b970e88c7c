// The JSON Lines form (section 3): steps 1 to 3 of the order of checks.

import { parseEntry } from "./parse.js";
import { fault, LONE_SURROGATE } from "./values.js";

/** @import { Fault, Parsed, Source, StoredForm } from "./types.js" */

const MAX_BYTES = 67_108_864;
export const [LF, CR] = [0x0a, 0x0d];
const NOT_BLANK = /[^ \t\r]/;
// Left to itself, the decoder would drop a byte order mark from every line.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

/** @param {Source} source */
function encode(source) {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (typeof source !== "string") {
    throw new TypeError("a record is read from a Uint8Array, an ArrayBuffer or a string");
  }
  if (!LONE_SURROGATE.test(source)) return encoder.encode(source);
  // The encoder would repair half a pair. Leave a byte that breaks `utf8` in its place.
  const bytes = new Uint8Array(source.length * 3);
  let length = 0;
  for (const piece of source.split(LONE_SURROGATE)) {
    length += encoder.encodeInto(piece, bytes.subarray(length)).written;
    bytes[length++] = 0xff;
  }
  return bytes.subarray(0, length - 1);
}

/** The file's bytes, after its byte order mark. @param {Source} source */
export function toBytes(source) {
  const bytes = encode(source);
  return bytes.subarray(bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0);
}

/**
 * Steps 1 and 2, in either form.
 * @param {Uint8Array} bytes
 * @param {number} size As `limit-size` counts it.
 * @param {"line" | "document"} name
 * @returns {string | Fault}
 */
export function decode(bytes, size, name) {
  if (size > MAX_BYTES) {
    const message = `the ${name} has ${size} bytes; the limit is ${MAX_BYTES} (64 MiB)`;
    return fault("limit-size", "", message);
  }
  try {
    return decoder.decode(bytes);
  } catch {
    return fault("utf8", "", `the ${name} is not well-formed UTF-8`);
  }
}

/** @param {Uint8Array} bytes @returns {Parsed | undefined} Nothing for a blank line. */
function parseLine(bytes) {
  const text = decode(bytes, bytes.length, "line");
  if (typeof text !== "string") return { fault: text };
  return NOT_BLANK.test(text) ? parseEntry(text) : undefined;
}

/** @type {StoredForm} */
export const JSON_LINES = {
  *parse(source) {
    const bytes = toBytes(source);
    for (let start = 0, line = 1; start < bytes.length; line++) {
      const found = bytes.indexOf(LF, start);
      const end = found < 0 ? bytes.length : found;
      if (end > start) {
        const parsed = parseLine(bytes.subarray(start, bytes[end - 1] === CR ? end - 1 : end));
        if (parsed) yield { line, ...parsed };
      }
      start = end + 1;
    }
  },
  format: (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""),
};

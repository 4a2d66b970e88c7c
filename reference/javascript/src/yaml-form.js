// The YAML form (section 3). The file is split into documents before any is parsed, since
// `first-problem` wants each entry judged before a fault in a later one is seen.

import { dump } from "js-yaml";
import { CR, decode, LF, toBytes } from "./lines.js";
import { parseDocument } from "./yaml-document.js";

/** @import { StoredForm } from "./types.js" */

const [DASH, DOT] = [0x2d, 0x2e];
const AFTER_MARKER = [0x20, 0x09, LF, CR, undefined];

/** Whether the line starts with three of `sign`, on their own. @type {(bytes: Uint8Array, at: number, sign: number) => boolean} */
const isMarker = (bytes, at, sign) =>
  bytes[at] === sign &&
  bytes[at + 1] === sign &&
  bytes[at + 2] === sign &&
  AFTER_MARKER.includes(bytes[at + 3]);

/** Each document, with its first line and its size by `limit-size`. @param {Uint8Array} bytes */
function* documents(bytes) {
  let [start, first, size] = [0, 1, 0];
  for (let at = 0, line = 1; at < bytes.length; ) {
    let end = at;
    while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
    size += end - at + 1;
    const closes = isMarker(bytes, at, DOT);
    at = end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
    line++;
    if (closes || at >= bytes.length || isMarker(bytes, at, DASH)) {
      yield { stored: bytes.subarray(start, at), line: first, size };
      [start, first, size] = [at, line, 0];
    }
  }
}

/** @type {StoredForm} */
export const YAML = {
  *parse(source) {
    for (const { stored, line, size } of documents(toBytes(source))) {
      const text = decode(stored, size, "document");
      const parsed = typeof text === "string" ? parseDocument(text) : { fault: text, line: 0 };
      if (parsed) yield { ...parsed, line: line + parsed.line };
    }
  },
  // js-yaml's schema for writing quotes what YAML 1.1 or 1.2 could misread (`yaml-quoting`).
  format: (entries) =>
    entries
      .map((entry) => dump(JSON.parse(JSON.stringify(entry)), { lineWidth: -1 }))
      .join("---\n"),
};

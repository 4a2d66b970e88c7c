// The entry point `turnrec`: reads, writes and appends to JSON Lines. It needs no other package.

import { JSON_LINES } from "./lines.js";
import { readForm } from "./record.js";
import { writeForm } from "./write.js";

export { InvalidRecord } from "./growing.js";
export { createWriter } from "./writer.js";

/** @import { Read } from "./record.js" */
/** @import { Source } from "./types.js" */
/** @import { WriteOptions } from "./write.js" */

/**
 * Validates JSON Lines, digests and signatures included. There is a record only if it is valid.
 * @param {Source} source
 * @returns {Promise<Read>}
 */
export const read = (source) => readForm(JSON_LINES, source);

/**
 * Writes entries as JSON Lines, one a line, and leaves the given ones unchanged.
 * @param {Iterable<Entry>} entries
 * @param {WriteOptions} [options]
 */
export const write = (entries, options) => writeForm(JSON_LINES, entries, options);

/** @typedef {import("./entries.js").Entry} Entry */
/** @typedef {import("./types.js").Problem} Problem */
/** @typedef {import("./writer.js").NewEntry} NewEntry */
/** @typedef {import("./writer.js").Writer} Writer */
/** @typedef {import("./record.js").ValidRecord} ValidRecord */

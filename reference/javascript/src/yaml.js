// The entry point `turnrec/yaml`: `read` and `write` for the YAML form. It needs js-yaml.

import { readForm } from "./record.js";
import { writeForm } from "./write.js";
import { YAML } from "./yaml-form.js";

/** @import { Entry } from "./entries.js" */
/** @import { Read } from "./record.js" */
/** @import { Source } from "./types.js" */
/** @import { WriteOptions } from "./write.js" */

/**
 * Validates YAML, digests and signatures included. There is a record only if it is valid.
 * @param {Source} source
 * @returns {Promise<Read>}
 */
export const read = (source) => readForm(YAML, source);

/**
 * Writes entries as YAML, one a document, and leaves the given ones unchanged.
 * @param {Iterable<Entry>} entries
 * @param {WriteOptions} [options]
 */
export const write = (entries, options) => writeForm(YAML, entries, options);

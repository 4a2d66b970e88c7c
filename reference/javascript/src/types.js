// The types that several modules share. An entry has these types once it has passed `shape`.

/** @typedef {{[key: string]: unknown}} JsonObject */

/**
 * @typedef {object} Problem
 * @property {string} code The id of the rule that is broken.
 * @property {number} line Counted from 1.
 * @property {string} pointer A JSON Pointer into the entry; empty for the entry as a whole.
 * @property {string} message
 */

/** @typedef {Omit<Problem, "line">} Fault A problem, before its line is known. */

/** @typedef {Uint8Array | ArrayBuffer | string} Source */
/** @typedef {{value: JsonObject, fault?: undefined} | {value?: undefined, fault: Fault}} Parsed */
/** @typedef {Iterable<Parsed & {line: number}>} Stored Each entry of a file, or its fault. */

/**
 * @typedef {object} StoredForm One of the two forms of section 3.
 * @property {(source: Source) => Stored} parse
 * @property {(entries: readonly unknown[]) => string} format
 */

/**
 * @typedef {object} Author
 * @property {"human" | "model" | "tool" | "harness" | "unknown"} kind
 * @property {string} [provider]
 * @property {string} [model]
 * @property {"response" | "request" | "setting"} [named_by]
 */

/** @typedef {"generated" | "supplied" | "unknown"} Origin */
/** @typedef {"system" | "developer" | "user" | "assistant" | "tool"} Seat */
/** @typedef {JsonObject & {salt?: string, redacted?: string}} Unit */

/**
 * @typedef {Unit & {
 *   type: string, author?: Author, origin?: Origin, call?: string, text?: string,
 *   name?: string, arguments?: string, data?: string, media_type?: string, uri?: string,
 *   content?: (JsonObject & {type: string, text?: string, data?: string})[],
 * }} Part
 */

/**
 * Under a later 1.x, a member has its type here only on the entries where 1.0 defines it.
 * @typedef {JsonObject & {
 *   type: string, id: string, time?: string, meta?: Unit, digest?: string,
 *   parent?: string | null, thread?: string, role?: Seat, author?: Author, origin?: Origin,
 *   parts?: Part[], replaces?: string, spawned_by?: string, context_complete?: boolean,
 *   method?: "summary" | "trim" | "gap", context?: string[], sources?: string[],
 *   quoted?: string[], pins?: string[], budget?: {window: number, used: number, reserve: number},
 *   to?: {provider?: string, model?: string}, about?: string, key?: string, signature?: string, redactions?: string[],
 * }} Entry
 */

export {};

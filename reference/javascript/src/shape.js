// The rule `shape`. This restates the two JSON Schemas, so that the library needs no schema
// engine and can word its messages well. test/shape.test.js holds it to them.

import { array, is, matching, object, oneOf, union } from "./checks.js";
import { isObject } from "./values.js";

/** @import { Check, Findings, Form, Members } from "./checks.js" */
/** @import { JsonObject } from "./types.js" */

export const VERSION = /^(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})$/;
const TIME =
  /^(\d{4})-(\d\d)-(\d\d)T([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)?$/;

/** @param {unknown} value */
function isTime(value) {
  const match = typeof value === "string" && TIME.exec(value);
  if (!match) return false;
  const [year = 0, month = 0, day = 0] = match.slice(1, 4).map(Number);
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = [31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1] ?? 0;
  return day >= 1 && day <= days;
}

/** @param {number} digits */
const hex = (digits) =>
  matching(`${digits} lowercase hex digits`, new RegExp(`^[0-9a-f]{${digits}}$`));

/** @type {(one: string, other: string) => (value: JsonObject) => string | false} */
const together = (one, other) => (value) =>
  one in value !== other in value && `"${one}" and "${other}" go together: give both or neither`;

const string = is("a string", (value) => typeof value === "string");
const label = is("a string that is not empty", (value) => typeof value === "string" && !!value);
const boolean = is("true or false", (value) => typeof value === "boolean");
const count = is("a whole number from 0", (value) => Number.isInteger(value) && Number(value) >= 0);
const id = matching("an id (1 to 64 of A-Z a-z 0-9 _ . : -)", /^[A-Za-z0-9_.:-]{1,64}$/);
const ids = array(id, { unique: true });
const digest = hex(64);
const salt = hex(32);
const origin = oneOf("generated", "supplied", "unknown");
const vendor = object('"vendor"', { required: { format: label, data: string } });
const opaque = object('"opaque"', { required: { issuer: label, data: string } });

/** @type {Check} */
const parent = (value, pointer, found) => {
  if (value !== null) id(value, pointer, found);
};

const otherAuthor = object("an author that is not a model", { required: { kind: string } });
const author = union("an author", "kind", {
  human: otherAuthor,
  model: object("a model author", {
    required: { kind: string },
    optional: { provider: label, model: label, named_by: oneOf("response", "request", "setting") },
    also: together("model", "named_by"),
  }),
  tool: otherAuthor,
  harness: otherAuthor,
  unknown: otherAuthor,
});

/** @type {Form} */
const file = {
  required: { type: id },
  optional: {
    media_type: label,
    name: label,
    data: matching("standard base64", /^[A-Za-z0-9+/]*={0,2}$/),
    uri: label,
    sha256: digest,
  },
  also: (value) =>
    "data" in value
      ? "uri" in value && 'a file has "data" or "uri", never both'
      : !("uri" in value || "name" in value) && 'a file needs "data", "uri" or "name"',
};

const resultItem = union(
  "a result item",
  "type",
  {
    text: object("a text item", { required: { type: id, text: string } }),
    file: object("a file item", file),
  },
  object("a result item", { required: { type: id } }),
);

const tool = object("a tool", {
  required: { name: string },
  optional: { description: string, schema: string, vendor },
});

/** @param {string} name @param {Form} [form] */
const partForm = (name, form = {}) =>
  object(name, {
    ...form,
    required: { type: id, ...form.required },
    optional: { author, origin, vendor, opaque, salt, ...form.optional },
    reserved: { call: id },
  });

/** @type {Members} */
const partForms = {
  text: partForm("a text part", { required: { text: string } }),
  reasoning: partForm("a reasoning part", { optional: { text: string } }),
  tool_call: partForm("a tool call", { required: { call: id, name: string, arguments: string } }),
  tool_result: partForm("a tool result", {
    required: { content: array(resultItem) },
    optional: { call: id, error: boolean },
  }),
  file: partForm("a file part", file),
  tools: partForm("a tools part", { required: { tools: array(tool) } }),
  other: partForm('a part of type "other"'),
};

const redactedForm = object("a part in redacted form", {
  required: { type: id, redacted: digest },
  optional: { author, origin, call: id },
  open: "never",
  also: ({ type, call }, later) =>
    call === undefined
      ? type === "tool_call" && 'a tool call keeps "call" when it is redacted'
      : !later && type !== "tool_call" && type !== "tool_result" && 'this part has no "call"',
});
const redactedForms = Object.fromEntries(
  Object.keys(partForms).map((type) => [type, redactedForm]),
);

/** @type {(whole: Check, redacted: Check) => Check} */
const unit = (whole, redacted) => (value, pointer, found) =>
  (isObject(value) && "redacted" in value ? redacted : whole)(value, pointer, found);

const part = unit(
  union("a part", "type", partForms, partForm("a part")),
  union("a part", "type", redactedForms, redactedForm),
);
const meta = unit(
  object('"meta"', { optional: { salt }, open: "always" }),
  object('"meta" in redacted form', { required: { redacted: digest }, open: "never" }),
);
const usage = object('"usage"', {
  optional: {
    input: count,
    output: count,
    cache_read: count,
    cache_write: count,
    reasoning: count,
  },
});
const budget = object('"budget"', {
  required: { window: count, used: count, reserve: count },
  optional: { counter: label, format: label },
});
const turnrec = matching('a version in a string, such as "1.0"', VERSION);
const time = is('a time such as "2026-01-09T13:50:58Z"', isTime);

/** @param {string} name @param {Form} [form] */
const entryForm = (name, form = {}) =>
  object(name, {
    ...form,
    required: { type: id, id, ...form.required },
    optional: { time, meta, turnrec, requires: array(string), digest, ...form.optional },
    reserved: { parts: array(part) },
  });

const compaction = { parent, method: string, context: ids, author };
const cut = { required: compaction, optional: { inferred: boolean, thread: id } };
const role = oneOf("system", "developer", "user", "assistant", "tool");

/** @type {Members} */
const entryForms = {
  header: entryForm("a header", { required: { turnrec } }),
  turn: entryForm("a turn", {
    required: { parent, role, author, origin, parts: array(part) },
    optional: {
      replaces: id,
      usage,
      stop: label,
      context_complete: boolean,
      thread: id,
      spawned_by: id,
    },
  }),
  compaction: union("a compaction", "method", {
    summary: entryForm("a summary", {
      required: { ...compaction, parts: array(part, { filled: true }), sources: ids },
      optional: { ...cut.optional, usage },
    }),
    trim: entryForm("a trim", cut),
    gap: entryForm("a gap", cut),
  }),
  handoff: entryForm("a handoff", {
    required: {
      parent,
      to: object('"to"', { optional: { provider: label, model: label } }),
      context: ids,
    },
    optional: { quoted: ids, pins: ids, budget, thread: id },
  }),
  rewind: entryForm("a rewind", { required: { parent } }),
  note: entryForm("a note", { required: { kind: label }, optional: { about: id } }),
  seal: entryForm("a seal", {
    optional: { key: hex(64), signature: hex(128), redactions: array(digest, { unique: true }) },
    also: together("key", "signature"),
  }),
};
export const ENTRY_TYPES = new Set(Object.keys(entryForms));
const entry = union("an entry", "type", entryForms, entryForm("an entry"));

/** @param {JsonObject} value @param {boolean} later @returns {Findings} */
export function checkShape(value, later) {
  const found = { later, faults: [], unknown: [] };
  entry(value, "", found);
  return found;
}

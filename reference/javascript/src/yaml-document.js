// Parses one YAML document. Its events are respelt as JSON, so that one parser applies the rules
// of section 2 to both forms.

import { EVENT_ID, getScalarValue, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";
import { MAX_DEPTH, Rejected, TOO_DEEP } from "./json.js";
import { parseEntry } from "./parse.js";
import { fault, show, step } from "./values.js";

/** @import { Event, ScalarEvent } from "js-yaml" */
/** @import { Parsed } from "./types.js" */

// The core schema (`yaml-scalars`). js-yaml's own takes a number that overflows for a string.
const NULL = /^(?:~|null|Null|NULL|)$/;
const BOOLEAN = /^(?:true|True|TRUE|false|False|FALSE)$/;
const NUMBER = /^(?:0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
/** The start of the first line that holds more than a marker or a comment. */
const CONTENT = /(?<![^\n])(?!(?:---|\.\.\.)?(?:[ \t]*(?:\n|$)|[ \t]+#)|#)/;
/** YAML has no place for these. js-yaml lets them pass in a comment. */
const CONTROL = /[^\t\n\x20-\uffff]/;
/** And for these, only in quotes. */
const QUOTED_ONLY = /[\x7f-\x84\x86-\x9f\ufffe\uffff]/g;
/** Many parsers let this pass, so its author may not know it for a fault. */
const INDENT =
  "a bracket or quote is left open, or a line within one (the closing line too) is not indented with spaces past its key";

/**
 * In double quotes, each empty line after an escaped line break is an LF. js-yaml drops them.
 * @param {string} text @param {ScalarEvent} scalar
 */
function scalarValue(text, scalar) {
  if (scalar.style !== SCALAR_STYLE.DOUBLE_QUOTED) return getScalarValue(text, scalar);
  const quoted = text
    .slice(scalar.valueStart, scalar.valueEnd)
    .replace(/\\\\|\\\n([ \t\n]*)/g, (all, space) =>
      space?.includes("\n") ? space.replace(/[ \t]/g, "").replaceAll("\n", "\\n") : all,
    );
  return getScalarValue(quoted, { ...scalar, valueStart: 0, valueEnd: quoted.length });
}

/** @param {string} text @param {ScalarEvent} scalar */
function scalarAsJson(text, scalar) {
  const value = scalarValue(text, scalar);
  if (scalar.style === SCALAR_STYLE.PLAIN) {
    if (NULL.test(value)) return "null";
    if (BOOLEAN.test(value)) return value.toLowerCase();
    if (NUMBER.test(value) || NOT_FINITE.test(value)) {
      return Number.isFinite(Number(value)) ? String(Number(value)) : "1e999";
    }
  }
  return JSON.stringify(value);
}

/** @param {string} text @param {Event[]} events Those of the document's one node. */
function asJson(text, events) {
  let json = "";
  /** @type {{closer: string, count: number, key: string | number | null}[]} */
  const open = [];
  /** @param {string} what */
  const outside = (what) => {
    const pointer = open.map(({ key }) => (key === null ? "" : step(key))).join("");
    return new Rejected(fault("yaml-subset", pointer, `a record's YAML may not have ${what}`));
  };
  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) {
      throw new Rejected(fault("yaml-syntax", "", 'a byte order mark stands before a "---"'));
    }
    if (event.type === EVENT_ID.POP) {
      json += open.pop()?.closer ?? "";
      continue;
    }
    const top = open.at(-1);
    const isKey = top?.closer === "}" && top.count % 2 === 0;
    if (top) {
      const inArray = top.closer === "]";
      if (top.count > 0) json += isKey || inArray ? "," : ":";
      if (isKey || inArray) top.key = inArray ? top.count : null;
      top.count++;
    }
    if (event.type === EVENT_ID.ALIAS) throw outside("an alias (*name)");
    if (event.anchorStart >= 0) throw outside("an anchor (&name)");
    if (event.tagStart >= 0) throw outside("a tag (!name)");
    if (event.type === EVENT_ID.SCALAR) {
      const spelt = scalarAsJson(text, event);
      if (isKey) {
        if (spelt[0] !== '"') throw outside("a key that is not a string; put it in quotes");
        if (spelt === '"<<"' && event.style === SCALAR_STYLE.PLAIN) throw outside("the key <<");
        top.key = JSON.parse(spelt);
      }
      json += spelt;
    } else {
      if (isKey) throw outside("a key that is not a string");
      json += event.type === EVENT_ID.MAPPING ? "{" : "[";
      open.push({ closer: event.type === EVENT_ID.MAPPING ? "}" : "]", count: 0, key: null });
    }
  }
  return json;
}

/** The first of QUOTED_ONLY that is in a comment, or -1. @param {string} text @param {Event[]} events */
function inComment(text, events) {
  const scalars = events.filter((event) => event.type === EVENT_ID.SCALAR);
  let next = 0;
  for (const { index } of text.matchAll(QUOTED_ONLY)) {
    while ((scalars[next]?.valueEnd ?? Infinity) <= index) next++;
    if ((scalars[next]?.valueStart ?? Infinity) > index) return index;
  }
  return -1;
}

/**
 * @param {string} stored
 * @returns {Parsed & {line: number} | undefined} Nothing for an empty document. `line` counts from 0.
 */
export function parseDocument(stored) {
  const text = (stored.endsWith("\n") ? stored : `${stored}\n`).replace(/\r\n?/g, "\n");
  /** @param {number} at */
  const lineAt = (at) => text.slice(0, Math.min(at, text.length - 1)).split("\n").length - 1;
  /** @param {number} at @param {string} message */
  const malformed = (at, message) => ({
    line: lineAt(at),
    fault: fault("yaml-syntax", "", message),
  });
  const control = CONTROL.exec(text);
  if (control) return malformed(control.index, `the control ${show(control[0])} needs an escape`);
  const start = Math.max(text.search(CONTENT), 0);
  const line = lineAt(start);
  if (text[start] === "%") {
    return {
      line,
      fault: fault("yaml-subset", "", "a record's YAML may not have a directive (%)"),
    };
  }
  try {
    // The parser recurses, at most twice for a level.
    const events = parseEvents(text, { maxDepth: 3 * MAX_DEPTH }).slice(1);
    const stray = inComment(text, events);
    if (stray >= 0) return malformed(stray, `a comment holds the control ${show(text[stray])}`);
    const json = asJson(text, events);
    const [root] = events;
    if (!root || (root.type === EVENT_ID.SCALAR && json === "null" && root.valueStart < 0)) {
      return undefined;
    }
    return { line, ...parseEntry(json) };
  } catch (error) {
    if (error instanceof Rejected) return { line, fault: error.reason };
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes("maxDepth"))
      return { line, fault: fault("limit-depth", "", TOO_DEEP) };
    const advice = error.reason === "deficient indentation" ? `: ${INDENT}` : "";
    const message = `the YAML parser says ${show(error.reason)}${advice}`;
    return malformed(error.mark?.position ?? start, message);
  }
}

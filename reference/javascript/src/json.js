// Parses one entry by the rules of section 2. JSON.parse would hide duplicate keys, build a
// value of any size before a limit could be checked, and word its errors differently by engine.

import { fault, isObject, LONE_SURROGATE, show, step } from "./values.js";

/** @import { Fault, JsonObject, Parsed } from "./types.js" */

export const MAX_DEPTH = 128;
export const TOO_DEEP = `the entry nests more than ${MAX_DEPTH} deep`;
export const MAX_VALUES = 1_000_000;
const SPACE = /[ \t\r]*/y;
const SCALAR = /true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/y;
const HEX4 = /^[0-9a-fA-F]{4}$/;

export class Rejected extends Error {
  /** @param {Fault} reason */
  constructor(reason) {
    super(reason.message);
    this.reason = reason;
  }
}

class Parser {
  at = 0;
  /**
   * The objects and arrays that are open, each with the key whose value is being read.
   * @type {{holder: JsonObject | unknown[], key: string | number | null}[]}
   */
  open = [];

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** @param {string} code @param {string} message */
  reject(code, message) {
    const pointer = this.open.map(({ key }) => (key === null ? "" : step(key))).join("");
    return new Rejected(fault(code, pointer, message));
  }

  /** @param {string} wanted */
  expected(wanted) {
    const rest = this.text.slice(this.at, this.at + 12);
    const found = rest ? show(rest) : "the end of the line (an entry must be whole, on one line)";
    return this.reject(
      "json-syntax",
      `expected ${wanted} at column ${this.at + 1}, found ${found}`,
    );
  }

  /** Skips white space, and gives the next character. */
  peek() {
    if (this.text.charCodeAt(this.at) <= 0x20) {
      SPACE.lastIndex = this.at;
      SPACE.test(this.text);
      this.at = SPACE.lastIndex;
    }
    return this.text[this.at];
  }

  /** @param {string} character */
  take(character) {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  string() {
    const { text } = this;
    const start = this.at;
    let escaped = false;
    let at = start + 1;
    for (let code = text.charCodeAt(at); code !== 0x22; code = text.charCodeAt(++at)) {
      if (code === 0x5c) {
        escaped = true;
        const letter = text[++at] ?? "end";
        if (letter === "u" ? HEX4.test(text.slice(at + 1, at + 5)) : '"\\/bfnrt'.includes(letter)) {
          continue;
        }
        this.at = at - 1;
        throw this.expected("a JSON escape");
      }
      if (code < 0x20 || at >= text.length) {
        this.at = at;
        throw this.expected(at < text.length ? "an escape for this control" : "a closing quote");
      }
    }
    this.at = at + 1;
    if (!escaped) return text.slice(start + 1, at);
    const value = /** @type {string} */ (JSON.parse(text.slice(start, this.at)));
    if (LONE_SURROGATE.test(value)) {
      throw this.reject("lone-surrogate", `${show(value)} holds half of a surrogate pair`);
    }
    return value;
  }

  scalar() {
    if (this.peek() === '"') return this.string();
    SCALAR.lastIndex = this.at;
    const token = SCALAR.exec(this.text)?.[0];
    if (token === undefined) throw this.expected("a value");
    this.at += token.length;
    const value = /** @type {number | boolean | null} */ (JSON.parse(token));
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw this.reject("number-range", "the number is beyond 2^53 - 1; store it as a string");
    }
    return value;
  }

  /** Reads up to the holder's next value, and gives that value's key. @param {object} holder */
  key(holder) {
    if (Array.isArray(holder)) return holder.length;
    if (this.peek() !== '"') throw this.expected("a key in double quotes");
    const key = this.string();
    if (Object.hasOwn(holder, key)) {
      throw this.reject("duplicate-key", `the object has the key ${show(key)} twice`);
    }
    if (!this.take(":")) throw this.expected('":"');
    return key;
  }

  /** @returns {unknown} */
  parse() {
    for (let count = 1; count <= MAX_VALUES; count++) {
      /** @type {unknown} */
      let value;
      const holder = this.take("{") ? {} : this.take("[") ? [] : undefined;
      if (holder === undefined) value = this.scalar();
      else if (this.open.length === MAX_DEPTH) {
        throw this.reject("limit-depth", TOO_DEEP);
      } else if (this.take(closer(holder))) value = holder;
      else {
        this.open.push({ holder, key: this.key(holder) });
        continue;
      }
      // A value is whole. Store it, and so on outwards for each holder that it is the last of.
      for (let top = this.open.at(-1); top; top = this.open.at(-1)) {
        store(top.holder, top.key, value);
        top.key = null;
        if (this.take(",")) {
          top.key = this.key(top.holder);
          break;
        }
        if (!this.take(closer(top.holder))) throw this.expected(`"," or "${closer(top.holder)}"`);
        value = top.holder;
        this.open.pop();
      }
      if (this.open.length === 0) {
        if (this.peek() !== undefined) throw this.expected("the end of the line");
        return value;
      }
    }
    throw this.reject("limit-values", "the entry has more than 1,000,000 values");
  }
}

/** @param {object} holder */
const closer = (holder) => (Array.isArray(holder) ? "]" : "}");

/** @param {JsonObject | unknown[]} holder @param {unknown} key @param {unknown} value */
function store(holder, key, value) {
  if (Array.isArray(holder)) holder.push(value);
  else if (key !== "__proto__") holder[String(key)] = value;
  else {
    // Assignment would set the prototype.
    const member = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(holder, key, member);
  }
}

/** @param {string} text @returns {Parsed} */
export function parseStrictly(text) {
  try {
    const value = new Parser(text).parse();
    if (isObject(value)) return { value };
    return { fault: fault("entry-object", "", `an entry must be an object, not ${show(value)}`) };
  } catch (error) {
    if (error instanceof Rejected) return { fault: error.reason };
    throw error;
  }
}

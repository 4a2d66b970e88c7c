// A valid record that grows. Each entry is checked once, whoever wrote it, so appending takes
// the same time in a record of any length.

import { Context } from "./context.js";
import { JSON_LINES, LF } from "./lines.js";
import { checkIntegrity, checkStructure, report } from "./validate.js";
import { Validator } from "./validator.js";
import { show } from "./values.js";
import { chainEntry, checkJson, draft } from "./write.js";

/** @import { Linked } from "./links.js" */
/** @import { Signer } from "./signatures.js" */
/** @import { JsonObject, Problem, Stored } from "./types.js" */

/** A record breaks the specification, or would if an entry were added. */
export class InvalidRecord extends Error {
  name = "InvalidRecord";

  /** @param {string} what @param {Problem[]} problems @param {string} [advice] */
  constructor(what, problems, advice = "") {
    const { line, pointer, message, code } = /** @type {Problem} */ (problems[0]);
    const place = pointer ? `line ${line}, at ${show(pointer)}` : `line ${line}`;
    super(`${what}: ${place}: ${message} [${code}]${advice}`);
    this.problems = problems;
  }
}

/** After a problem, its state is not to be relied on. */
export class GrowingRecord {
  /** @type {Linked[]} */
  all = [];
  #calls = new Set();
  #validator = new Validator();
  #context = new Context();
  #lineEnds = 0;
  #anyRedacted = false;
  /** The latest node of each thread. @type {Map<string, Linked>} */
  #threads = new Map();

  get unknown() {
    return this.#validator.unknown;
  }

  /** The node that the next one follows. @param {string} [thread] */
  tip(thread) {
    return thread === undefined ? this.all.at(-1)?.tip : this.#threads.get(thread);
  }

  /** The context at the tip. */
  get items() {
    return this.#context.moveTo(this.tip()).items;
  }

  /** @param {string} id */
  find(id) {
    const linked = this.#validator.byId.get(id);
    if (!linked) throw new RangeError(`no entry has the id ${show(id)}`);
    return linked;
  }

  /**
   * An unused id for the next entry, such as t7 for a turn in seventh place.
   * @param {string} type
   */
  nextId(type) {
    let place = this.all.length + 1;
    while (this.#validator.byId.has(`${type[0]}${place}`)) place++;
    return `${type[0]}${place}`;
  }

  /** Draws an unused `call`. */
  nextCall() {
    let number = this.#calls.size + 1;
    while (this.#calls.has(`k${number}`)) number++;
    this.#calls.add(`k${number}`);
    return `k${number}`;
  }

  /**
   * Takes in whole lines that are stored already, and gives their problems.
   * @param {Uint8Array} bytes
   */
  async load(bytes) {
    const { problems, claims } = this.#check(JSON_LINES.parse(bytes));
    for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) this.#lineEnds++;
    return report([...problems, ...(await checkIntegrity(claims))]);
  }

  /** Counts the LF that a last line lacked. */
  endLine() {
    this.#lineEnds++;
  }

  /**
   * Adds an entry, chained if the record is, and gives it as it is to be stored.
   * @param {JsonObject} value
   * @param {Signer} [signer]
   */
  async add(value, signer) {
    const last = this.all.at(-1)?.entry;
    const chained = !last || last.digest !== undefined;
    const fault = checkJson(value, 1);
    const text = fault ? "" : JSON.stringify(chained ? draft(value, signer?.key) : value);
    const problems = fault
      ? [{ line: this.#lineEnds + 1, ...fault }]
      : this.#check(JSON_LINES.parse(text)).problems;
    if (problems.length > 0) throw new InvalidRecord("the entry cannot be added", problems);
    const linked = /** @type {Linked} */ (this.all.at(-1));
    const context = this.#anyRedacted ? this.#context : undefined;
    if (chained) await chainEntry(linked, last?.digest ?? "", context, signer);
    this.endLine();
    return linked.entry;
  }

  /** @param {Stored} stored */
  #check(stored) {
    const checked = checkStructure(shifted(stored, this.#lineEnds), this.#validator);
    for (const linked of checked.all) {
      this.all.push(linked);
      if (linked.thread !== undefined) this.#threads.set(linked.thread, linked);
      for (const { type, call, redacted } of linked.parts) {
        if (type === "tool_call") this.#calls.add(call);
        if (redacted) this.#anyRedacted = true;
      }
    }
    return checked;
  }
}

/** @param {Stored} stored @param {number} lines */
function* shifted(stored, lines) {
  for (const parsed of stored) yield { ...parsed, line: parsed.line + lines };
}

// Steps 4 to 10 of the order of checks, one entry at a time. An entry with a problem is still
// remembered as far as it can be read, so that one mistake gives one problem.

import { unitsOf } from "./digests.js";
import { link } from "./links.js";
import { checkRules, checkTarget } from "./rules.js";
import { checkShape, VERSION } from "./shape.js";
import { fault, show } from "./values.js";

/** @import { Linked } from "./links.js" */
/** @import { Entry, Fault, JsonObject } from "./types.js" */

export class Validator {
  /** Every id so far. It has no value if its entry cannot be relied on. @type {Map<string, Linked | undefined>} */
  byId = new Map();
  /** The latest entry that passed `shape`. @type {Linked | undefined} */
  last;
  /** What a later 1.x added. @type {{line: number, pointer: string}[]} */
  unknown = [];
  /** Whether a rule has said to read no further. */
  stopped = false;

  #count = 0;
  /** @type {number | undefined} Undefined until an entry states a version. */
  #minor;
  /** @type {boolean | undefined} */
  #chained;
  #chainBroken = false;
  /** @type {Set<string>} */
  #calls = new Set();
  /** Entries whose id could not be read, and that no reference has been put down to yet. */
  #lostIds = 0;
  #lostCalls = false;
  /** Ids that are missing, and accounted for. */
  #missing = new Set();

  /** Takes note of a line that is no entry. */
  skip() {
    this.#count++;
    this.#lostIds++;
    this.#lostCalls = true;
  }

  /**
   * @param {JsonObject} value
   * @param {number} line
   * @returns {Fault[]} The faults of the first step that fails.
   */
  add(value, line) {
    const early = this.#header(value) ?? this.#version(value);
    this.#count++;
    // If the header's version is lost, the looser schema blames no entry wrongly.
    const { faults, unknown } = checkShape(value, this.#minor !== 0);
    if (early || faults.length > 0) {
      this.#salvage(value);
      return early ? [early] : faults;
    }
    for (const pointer of unknown) this.unknown.push({ line, pointer });
    const entry = /** @type {Entry} */ (value);
    if (this.byId.has(entry.id)) {
      const first = this.byId.get(entry.id);
      this.#salvage(value);
      const holder = first ? `line ${first.line}` : "an earlier entry";
      return [fault("id-unique", "/id", `${holder} has the id "${entry.id}" too`)];
    }
    const broken = this.#link(entry, line);
    const chain = this.#chain(entry);
    return broken.length > 0 ? broken : chain;
  }

  /** @param {JsonObject} value */
  #header({ type }) {
    if ((type === "header") === (this.#count === 0)) return undefined;
    // The lines before a header may be junk, which has been reported.
    if (type === "header" && this.#count === this.#lostIds) return undefined;
    const message =
      type === "header"
        ? "only the first entry may be a header"
        : `the first entry must be a header, but its type is ${show(type ?? "missing")}`;
    return fault("header-first", type === undefined ? "" : "/type", message);
  }

  /** @param {JsonObject} value */
  #version({ turnrec, requires }) {
    const version = typeof turnrec === "string" ? VERSION.exec(turnrec) : null;
    const minor = version ? Number(version[2]) : this.#minor;
    if (version && version[1] !== "1") {
      this.stopped = true;
      return fault("version-major", "/turnrec", `this library reads version 1.x, not ${turnrec}`);
    }
    if (Array.isArray(requires) && requires[0] !== undefined) {
      if (requires.every((feature) => typeof feature === "string")) {
        this.stopped = true;
        const message = `the record needs the feature ${show(requires[0])}, which 1.0 lacks`;
        return fault("feature-known", "/requires/0", message);
      }
    }
    if ((minor ?? 0) < (this.#minor ?? 0)) {
      const message = `version 1.${this.#minor} is in force, and cannot go back to ${turnrec}`;
      return fault("version-order", "/turnrec", message);
    }
    this.#minor = minor;
    return undefined;
  }

  /** @param {JsonObject} value */
  #salvage({ id, parts }) {
    if (typeof id === "string") this.byId.set(id, undefined);
    else this.#lostIds++;
    if (parts !== undefined) this.#lostCalls = true;
  }

  /** Steps 8 and 9. @param {Entry} entry @param {number} line */
  #link(entry, line) {
    /** @type {Fault[]} */
    const absent = [];
    /** @type {Fault[]} */
    const unfit = [];
    const linked = link(entry, line, this.last?.tip, (id, member, pointer) => {
      const target = this.byId.get(id);
      const wrong = target && checkTarget(member, pointer, target);
      if (wrong) unfit.push(wrong);
      if (!this.byId.has(id) && !this.#missing.has(id)) {
        this.#missing.add(id);
        if (this.#lostIds > 0) this.#lostIds--;
        else
          absent.push(fault("reference-earlier", pointer, `no earlier entry has the id "${id}"`));
        // The entry may have been cut out, and its calls with it.
        this.#lostCalls = true;
      }
      return wrong ? undefined : target;
    });
    const calls = { seen: this.#calls, excused: () => this.#lostCalls };
    const faults = absent.length > 0 ? absent : [...unfit, ...checkRules(linked, calls)];
    for (const { type, call } of linked.parts) {
      if (type === "tool_call" && call !== undefined) this.#calls.add(call);
    }
    this.byId.set(entry.id, faults.length > 0 ? undefined : linked);
    this.last = linked;
    return faults;
  }

  /** Step 10. @param {Entry} entry @returns {Fault[]} */
  #chain(entry) {
    const chained = entry.digest !== undefined;
    this.#chained ??= chained;
    const reported = this.#chainBroken;
    this.#chainBroken = chained !== this.#chained;
    if (this.#chainBroken) {
      // A run of such entries is one mistake.
      if (reported) return [];
      return chained
        ? [fault("chain-whole", "/digest", 'the header has no "digest", so no entry may have one')]
        : [fault("chain-whole", "", 'the header has a "digest", so every entry needs one')];
    }
    const plain = 'needs a chained record, but the header has no "digest"';
    if (!chained && entry.type === "seal") return [fault("chain-needed", "", `a seal ${plain}`)];
    return unitsOf(entry).flatMap(({ unit, pointer }) => {
      const member = ["salt", "redacted"].find((key) => key in unit);
      if (chained === (member !== undefined)) return [];
      return chained
        ? fault("unit-salt", pointer, 'in a chained record, every part and "meta" needs a "salt"')
        : fault("chain-needed", `${pointer}/${member}`, `"${member}" ${plain}`);
    });
  }
}

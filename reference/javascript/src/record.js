// Reads a record, and answers questions about it.

import { audit } from "./audit/audit.js";
import { describeContext, traceLineage } from "./context.js";
import { redactUnits } from "./digests.js";
import { isNode } from "./links.js";
import { trustIn } from "./trust.js";
import { validate } from "./validate.js";
import { show } from "./values.js";
import { checkAnchor } from "./verify.js";
import { toText } from "./write.js";

/** @import { Recipient } from "./context.js" */
/** @import { Entry } from "./entries.js" */
/** @import { Linked } from "./links.js" */
/** @import { Problem, Source, StoredForm, Unit } from "./types.js" */
/** @import { VerifyOptions } from "./verify.js" */

/** A valid record. Its entries are not to be changed. */
export class ValidRecord {
  #all;
  /** @type {Map<string, Linked> | undefined} */
  #byId;
  #form;

  /** @param {Linked[]} all @param {{line: number, pointer: string}[]} unknown @param {StoredForm} form */
  constructor(all, unknown, form) {
    this.#form = form;
    this.#all = all;
    /** Under a later 1.x, an entry may have a type or a member that `Entry` lacks. */
    this.entries = /** @type {Entry[]} */ (all.map(({ entry }) => entry));
    /** One for each entry of a chained record, all checked; none in a plain record. */
    this.digests = this.entries.flatMap(({ digest }) => digest ?? []);
    /** Each `key` has signed its seal. Whether it is to be trusted is for `verify` to say. */
    this.seals = all
      .filter(({ kind }) => kind === "seal")
      .map(({ entry: { id, digest = "", key = null }, line }) => ({ id, line, digest, key }));
    /** The members and types that a later 1.x added. They must not reach a model. */
    this.unknown = unknown;
  }

  /** @param {string} id */
  #find(id) {
    this.#byId ??= new Map(this.#all.map((linked) => [linked.entry.id, linked]));
    const linked = this.#byId.get(id);
    if (!linked) throw new RangeError(`no entry has the id ${show(id)}`);
    return linked;
  }

  /** @param {string | undefined} at */
  #tip(at) {
    if (at === undefined) return this.#all.at(-1)?.tip;
    const linked = this.#find(at);
    return isNode(linked) ? linked : linked.tip;
  }

  /** The entry with this id, and its line. @param {string} id */
  find(id) {
    const { entry, line } = this.#find(id);
    return { entry: /** @type {Entry} */ (entry), line };
  }

  /** The tip, and what the recipient reads. @param {{at?: string, recipient?: Recipient}} options */
  context({ at, recipient } = {}) {
    const tip = this.#tip(at);
    return { tip: tip?.entry.id ?? null, items: describeContext(this.#all, tip, recipient) };
  }

  /** What became of each turn on the path. @param {{at?: string}} options */
  lineage({ at } = {}) {
    return { turns: traceLineage(this.#all, this.#tip(at)) };
  }

  /** The record verifies if there are no problems. @param {VerifyOptions} options */
  verify(options = {}) {
    return { problems: checkAnchor(this.#all, options) };
  }

  /**
   * Judges the seals, and looks up each summary's quotations in its sources.
   * @param {Pick<VerifyOptions, "keys">} options Without keys, no signer is judged.
   */
  async audit({ keys } = {}) {
    return audit(this, keys && trustIn(keys));
  }

  /**
   * Writes the record, in the form that it was read from, with these units in redacted form.
   * @param {Iterable<{id: string, part?: number}>} units Without `part`, the entry's `meta`.
   */
  async redact(units) {
    /** @type {Set<Unit>} */
    const chosen = new Set();
    for (const { id, part } of units) {
      const { entry } = this.#find(id);
      const unit = part === undefined ? entry.meta : Number.isInteger(part) && entry.parts?.[part];
      if (!unit) {
        throw new RangeError(
          `"${id}" has no ${part === undefined ? "meta" : `part ${show(part)}`}`,
        );
      }
      chosen.add(unit);
    }
    const written = toText(this.#form, await redactUnits(this.entries, (unit) => chosen.has(unit)));
    for (const problem of written.problems) problem.line = this.#all[problem.line - 1]?.line ?? 1;
    return written;
  }
}

/** @typedef {{record: ValidRecord | null, problems: Problem[], truncated: boolean}} Read */

/**
 * @param {StoredForm} form
 * @param {Source} source
 * @returns {Promise<Read>}
 */
export async function readForm(form, source) {
  const { problems, truncated, all, unknown } = await validate(form.parse(source));
  return {
    record: problems.length > 0 ? null : new ValidRecord(all, unknown, form),
    problems,
    truncated,
  };
}

// Validates a whole file, in the order of `first-problem`.

import { batches, entryDigest, entryDigests } from "./digests.js";
import { signatureHolds } from "./signatures.js";
import { Validator } from "./validator.js";
import { fault } from "./values.js";

/** @import { Link } from "./digests.js" */
/** @import { Linked } from "./links.js" */
/** @import { Problem, Stored } from "./types.js" */

/** A file that is no record at all would give a problem for each of its lines. */
const MAX_PROBLEMS = 100;

/** @typedef {Link & {line: number}} Claim An entry, and the digest stored before it. */

/**
 * Steps 1 to 10.
 * @param {Stored} stored
 * @param {Validator} validator One that has accepted the entries before these.
 */
export function checkStructure(stored, validator = new Validator()) {
  /** @type {Problem[]} */
  const problems = [];
  /** @type {Linked[]} */
  const all = [];
  /** @type {Claim[]} */
  const claims = [];
  /** @type {unknown} */
  let previous = validator.last?.entry.digest ?? "";
  for (const { line, value, fault: unreadable } of stored) {
    if (!value) validator.skip();
    const faults = value ? validator.add(value, line) : [unreadable];
    for (const each of faults) problems.push({ line, ...each });
    const linked = validator.last;
    if (linked && faults.length === 0) {
      all.push(linked);
      // After an entry with a problem, there is no telling which digest the next one follows.
      const { entry } = linked;
      if (entry.digest && typeof previous === "string") claims.push({ entry, line, previous });
    }
    previous = faults.length === 0 ? value?.digest : undefined;
    if (validator.stopped || problems.length > MAX_PROBLEMS) break;
  }
  if (!validator.last && problems.length === 0) {
    problems.push({ line: 1, ...fault("header-first", "", "the file has no entries") });
  }
  return { problems, all, claims, unknown: validator.unknown };
}

/** Steps 11 and 12. @param {Claim[]} claims */
export async function checkIntegrity(claims) {
  /** @type {string[]} */
  const digests = [];
  for (const batch of batches(claims)) digests.push(...(await entryDigests(batch)));
  /** @type {Problem[]} */
  const problems = [];
  for (const [index, { entry, line }] of claims.entries()) {
    const { type, key, signature = "", digest = "" } = entry;
    const computed = digests[index];
    const signed = type === "seal" && key !== undefined && computed === digest;
    if (signed && !(await signatureHolds(key, signature, digest))) {
      const message = "this is not a signature of the seal's digest by its key";
      problems.push({ line, ...fault("seal-signature", "/signature", message) });
    } else if (computed !== digest) {
      // If only the digest before was altered, this entry still follows from the true one.
      const before = digests[index - 1];
      if (before && (await entryDigest(entry, before)) === digest) continue;
      const cause = "the entry was changed, or one before it was added, moved or taken out";
      const message = `the digest should be ${computed}: ${cause}`;
      problems.push({ line, ...fault("entry-digest", "/digest", message) });
    }
    if (problems.length > MAX_PROBLEMS) break;
  }
  return problems;
}

/** Puts problems in line order, and cuts a long list short. @param {Problem[]} problems */
export function report(problems) {
  const kept = problems.toSorted((one, other) => one.line - other.line).slice(0, MAX_PROBLEMS);
  const last = problems.length > MAX_PROBLEMS && kept.at(-1);
  if (last) last.message += ` (only the first ${MAX_PROBLEMS} problems are listed)`;
  return kept;
}

/** @param {Stored} stored */
export async function validate(stored) {
  const { problems, all, claims, unknown } = checkStructure(stored);
  problems.push(...(await checkIntegrity(claims)));
  return { problems: report(problems), truncated: problems.length > MAX_PROBLEMS, all, unknown };
}

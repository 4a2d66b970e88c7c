// Whether a valid record is the one that the caller was meant to get (section 9).

import { Context, redactionsOf } from "./context.js";
import { trustIn } from "./trust.js";
import { show } from "./values.js";

/** @import { Linked } from "./links.js" */
/** @import { Problem } from "./types.js" */

/**
 * @typedef {object} VerifyOptions
 * @property {readonly string[]} [keys] Trusted public keys: each is in hex, or is the text of a file
 *   of keys in OpenSSH, PEM or hex form. An empty list trusts none.
 * @property {readonly string[]} [digests] Expected digests of the seal, in hex.
 * @property {string} [at] The id of the seal. The default is the last entry.
 * @property {boolean} [allowRedacted] Accept parts that were redacted after the seal was made.
 */

/** @type {(list: readonly string[], hex: string | undefined) => boolean} */
const lists = (list, hex) => list.some((each) => each.toLowerCase() === hex);

/** @param {Linked[]} all @param {VerifyOptions} options @returns {Problem[]} */
export function checkAnchor(all, { keys, digests, at, allowRedacted }) {
  for (const list of [keys, digests]) {
    if (list !== undefined && !Array.isArray(list)) {
      throw new TypeError("keys and digests are arrays of strings");
    }
  }
  const seal = at === undefined ? all.at(-1) : all.find(({ entry }) => entry.id === at);
  /** @type {(code: string, pointer: string, message: string, where?: Linked) => Problem[]} */
  const fail = (code, pointer, message, where = seal ?? all.at(-1)) => [
    { code, line: where?.line ?? 1, pointer, message },
  ];
  if (!seal) return fail("anchor-seal", "", `no entry has the id ${show(at)}`);
  const { id, key, digest, redactions } = seal.entry;
  if (seal.kind !== "seal") return fail("anchor-seal", "", `the entry "${id}" is not a seal`);
  if (!keys && !digests) {
    return fail("anchor-seal", "", "anyone can make a valid record: give trusted keys or digests");
  }
  if (keys && !trustIn(keys).keys.has(key ?? "")) {
    return key === undefined
      ? fail("anchor-key", "", "the seal is not signed")
      : fail("anchor-key", "/key", `the seal is signed by ${key}, which is not a trusted key`);
  }
  if (digests && !lists(digests, digest)) {
    return fail("anchor-digest", "/digest", `the seal's digest, ${digest}, is not an expected one`);
  }
  if (allowRedacted === true) return [];
  const sealed = new Set(redactions);
  for (const item of new Context().moveTo(seal.tip).items) {
    const late = redactionsOf(item).find((value) => !sealed.has(value));
    if (late === undefined) continue;
    const pointer = `/parts/${item.parts.findIndex(({ redacted }) => redacted === late)}`;
    const message = `a part of "${item.entry.id}" is redacted, and the seal "${id}" does not list it`;
    return fail("anchor-redactions", pointer, message, item);
  }
  return [];
}

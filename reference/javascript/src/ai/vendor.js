// What a part keeps for the AI SDK alone: its `vendor` data, and its provider's `opaque` state.

import { isObject } from "../values.js";

/** @import { Opaque, Vendor } from "../entries.js" */
/** @import { JsonObject } from "../types.js" */

export const FORMAT = "ai-sdk";

/**
 * @typedef {object} Loss Something that was left out or changed.
 * @property {string} kind
 * @property {string} entry The id of the entry that it concerns.
 * @property {string} message
 */

/** @typedef {(kind: string, message: string) => void} Report */
/** @typedef {{type: string, text?: string, vendor?: Vendor, opaque?: Opaque}} WithVendor */

/** The member of `providerOptions` that has each issuer's state. @param {WithVendor} part */
const stateMembers = ({ text }) =>
  new Map([
    ["anthropic", text === undefined ? "redactedData" : "signature"],
    ["google", "thoughtSignature"],
    ["openai", "reasoningEncryptedContent"],
  ]);

/** The value of a JSON text, or undefined if it is none. @param {string} text @returns {unknown} */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {unknown} value @returns {JsonObject} */
export const objectOf = (value) => (isObject(value) ? value : {});

/**
 * A part's vendor data. It is a record's content, so it may be anything.
 * @param {WithVendor} part
 */
export const vendorData = ({ vendor }) =>
  objectOf(vendor?.format === FORMAT && parsed(vendor.data));

/**
 * Gives the part the SDK's members that it has no place for.
 * @template {WithVendor} T
 * @param {T} part
 * @param {JsonObject} members
 * @returns {T}
 */
export function withVendor(part, members) {
  const options = { ...objectOf(members.providerOptions) };
  let opaque;
  // The SDK copies a call's state to its result, which no provider signed.
  for (const [issuer, member] of part.type === "tool_result" ? [] : stateMembers(part)) {
    const { [member]: data, ...rest } = objectOf(options[issuer]);
    if (typeof data !== "string" || opaque) continue;
    opaque = { issuer, data };
    options[issuer] = rest;
  }
  const data = JSON.stringify({ ...members, providerOptions: members.providerOptions && options });
  return { ...part, vendor: data === "{}" ? undefined : { format: FORMAT, data }, opaque };
}

/**
 * The part's `providerOptions`, with its opaque state if the SDK can send that.
 * @param {WithVendor} part
 */
export function providerOptionsOf(part) {
  const options = { ...objectOf(vendorData(part).providerOptions) };
  const { issuer = "", data } = part.opaque ?? {};
  // State that came in another format may be tied to things that the SDK would not send with it.
  const member = part.vendor?.format === FORMAT ? stateMembers(part).get(issuer) : undefined;
  if (member) options[issuer] = { ...objectOf(options[issuer]), [member]: data };
  return { options, hasState: member !== undefined };
}

/** A call's id in messages to a provider that did not issue it. @param {string} call */
export function portableId(call) {
  // FNV-1a. Nine letters and digits are the one form that every provider takes.
  let hash = 0xcbf29ce484222325n;
  for (const each of call) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(each.charCodeAt(0))) * 0x100000001b3n);
  }
  return hash.toString(36).padStart(9, "0").slice(-9);
}

/**
 * The provider and model in the registry's terms, from those of the SDK. There a provider is
 * "openai.responses", and a model of the gateway "openai/gpt-5.2".
 * @param {string | {provider: string, modelId: string}} named
 * @returns {{provider?: string, model: string}}
 */
export function modelOf(named) {
  const { provider, modelId } =
    typeof named === "string" ? { provider: "gateway", modelId: named } : named;
  if (provider !== "gateway") return { provider: provider.split(".")[0], model: modelId };
  const [, maker, model = modelId] = /^([^/]+)\/(.+)$/.exec(modelId) ?? [];
  return { provider: maker, model };
}

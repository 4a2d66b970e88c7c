// A record's parts as the content of the AI SDK's messages. Vendor data is a record's content too,
// so only known members are taken from it.

import { isObject } from "../values.js";
import { fileNote, note } from "./notes.js";
import { FORMAT, objectOf, parsed, providerOptionsOf, vendorData } from "./vendor.js";

/** @import { FileItem, OtherPart, ToolCallPart, ToolResultPart } from "../entries.js" */
/** @import { JsonObject } from "../types.js" */
/** @import { Report, WithVendor } from "./vendor.js" */

/**
 * @typedef {object} Sending How the parts of one item are sent.
 * @property {Report} report
 * @property {boolean} replay Whether the provider's own state may go back to it.
 * @property {boolean} urls
 */

/** @param {string} text */
export const textPart = (text) => ({ type: "text", text });

/** @param {WithVendor} part @param {Sending} sending @returns {{providerOptions?: JsonObject}} */
export function optionsOf(part, { replay, report }) {
  const { options, hasState } = providerOptionsOf(part);
  const any = Object.keys(options).length > 0;
  if ((any && !replay) || (part.opaque && !hasState)) {
    report("opaque", "a provider's state or options are left out");
  }
  const { format = FORMAT, data } = part.vendor ?? {};
  if (format !== FORMAT && data !== "{}") report("vendor", "another format's data is left out");
  return any && replay ? { providerOptions: options } : {};
}

/**
 * The SDK downloads a URL that it is given, which must not happen unasked (`text-is-text`).
 * @param {FileItem} file
 * @param {Sending} sending
 */
function fileData(file, { urls }) {
  const { reference } = vendorData(file);
  if (file.data !== undefined) return { type: "data", data: file.data };
  if (isObject(reference)) return { type: "reference", reference };
  const url = urls && file.uri !== undefined && URL.canParse(file.uri) && new URL(file.uri);
  return url && { type: "url", url };
}

/** @param {FileItem} file @param {Sending} sending */
export function filePart(file, sending) {
  const data = fileData(file, sending);
  if (data && file.media_type) {
    const named = file.name !== undefined && { filename: file.name };
    return {
      type: "file",
      data,
      mediaType: file.media_type,
      ...named,
      ...optionsOf(file, sending),
    };
  }
  const why = data ? "has no media type" : file.uri ? "is only a link" : "has no content";
  sending.report("file", `a file ${why}, so it is only named`);
  return textPart(fileNote(file));
}

/** @param {ToolCallPart} call @param {Sending} sending */
export function inputOf(call, { report }) {
  const input = parsed(call.arguments);
  if (isObject(input)) return input;
  report("arguments", 'arguments that are not a JSON object are sent as {"input": ...}');
  return { input: input ?? call.arguments };
}

/** @param {ToolResultPart} result @param {Sending} sending */
export function outputOf(result, sending) {
  const { output: kind, outputOptions } = vendorData(result);
  const options = sending.replay && isObject(outputOptions) && { providerOptions: outputOptions };
  const items = result.content.filter(({ type }) => type === "text" || type === "file");
  if (items.length < result.content.length) {
    sending.report("later-version", "content of a later version is left out");
  }
  const texts = items.flatMap((item) => (item.type === "text" ? item.text : []));
  if (texts.length < items.length || kind === "content") {
    const value = items.map((item) =>
      item.type === "text" ? textPart(item.text) : filePart(item, sending),
    );
    if (!result.error) return { type: "content", value };
    sending.report("error", "a failed result has files, so a note says that it failed");
    return { type: "content", value: [textPart(note("this call failed.")), ...value] };
  }
  const text = texts.join("\n");
  if (kind === "execution-denied") return { type: kind, ...(text && { reason: text }), ...options };
  // A result that was cut may no longer be JSON.
  const json = kind === "json" || kind === "error-json" ? parsed(text) : undefined;
  const type = `${result.error ? "error-" : ""}${json === undefined ? "text" : "json"}`;
  return { type, value: json === undefined ? text : json, ...options };
}

/** The types of `other` part that each role may hold. @type {Map<unknown, string>} */
const OTHERS = new Map([
  ["custom", "assistant"],
  ["reasoning-file", "assistant"],
  ["tool-approval-request", "assistant"],
  ["tool-approval-response", "tool"],
]);

/**
 * The SDK's own part, if it can be sent.
 * @param {OtherPart} part
 * @param {string} role
 * @param {Sending} sending
 */
export function otherPart(part, role, sending) {
  const { providerOptions, ...members } = vendorData(part);
  const isLink = "data" in members && !/^[A-Za-z0-9+/=]*$/.test(String(members.data));
  if (sending.replay && OTHERS.get(members.type) === role && (sending.urls || !isLink)) {
    return objectOf({ ...members, ...optionsOf(part, sending) });
  }
  sending.report("other", "a part that this recipient cannot read is left out");
  return undefined;
}

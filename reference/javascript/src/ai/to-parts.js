// The content of the AI SDK's messages as a record's parts.

import { toBase64 } from "../hex.js";
import { isObject, show } from "../values.js";
import { withVendor } from "./vendor.js";

/** @import { FilePart, ModelMessage, ToolResultPart } from "ai" */
/** @import { FileItem, Part, ResultItem } from "../entries.js" */
/** @import { Report } from "./vendor.js" */

/**
 * @typedef {object} Calls
 * @property {(toolCallId: string) => string} made Gives a new call its id in the record.
 * @property {(toolCallId: string) => string | undefined} find
 */

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*)*;base64,(.*)$/s;
const BASE64 = /^[A-Za-z0-9+/]*$/;

/**
 * @param {FilePart["data"]} data
 * @returns {Omit<FileItem, "type"> & {reference?: object}}
 */
function fileContent(data) {
  if (data instanceof URL) return fileContent(data.href);
  if (data instanceof Uint8Array) return { data: toBase64(data) };
  if (data instanceof ArrayBuffer) return fileContent(new Uint8Array(data));
  if (typeof data === "string") {
    const [, media_type, inline] = DATA_URL.exec(data) ?? [];
    if (inline !== undefined) return { ...(media_type && { media_type }), ...fileContent(inline) };
    if (URL.canParse(data)) return { uri: data };
    const digits = data.replace(/[\s=]/g, "").replaceAll("-", "+").replaceAll("_", "/");
    if (!BASE64.test(digits)) throw new TypeError("a file's data is neither base64 nor a URL");
    return { data: digits.padEnd(4 * Math.ceil(digits.length / 4), "=") };
  }
  if (data.type === "data") return fileContent(data.data);
  if (data.type === "url") return fileContent(data.url);
  if (data.type === "text") return fileContent(new TextEncoder().encode(data.text));
  return {
    reference: data.type === "reference" && isObject(data.reference) ? data.reference : data,
  };
}

/** @param {FilePart["data"]} data @param {string} [media_type] @param {string} [name] */
function fileOf(data, media_type, name) {
  const { reference, ...content } = fileContent(data);
  /** @type {FileItem} */
  const file = { type: "file", media_type, name, ...content };
  // A file needs a name at least, and a provider's id for it is one.
  if (reference) file.name ??= Object.values(reference).join(" ");
  return { file, reference };
}

/** @param {ToolResultPart["output"]} output @param {Report} report @returns {ResultItem[]} */
function resultContent(output, report) {
  if (output.type === "execution-denied") {
    return output.reason === undefined ? [] : [{ type: "text", text: output.reason }];
  }
  if (output.type !== "content") {
    const isText = output.type === "text" || output.type === "error-text";
    return [{ type: "text", text: isText ? output.value : JSON.stringify(output.value ?? null) }];
  }
  return output.value.flatMap((item) => {
    if (item.providerOptions) report("options", "the providerOptions within a result are not kept");
    if (item.type === "text") return /** @type {ResultItem} */ ({ type: "text", text: item.text });
    const data = "data" in item ? item.data : "url" in item ? item.url : undefined;
    const { mediaType, filename } = /** @type {Partial<FilePart>} */ (item);
    const { file, reference } = data === undefined ? {} : fileOf(data, mediaType, filename);
    if (!file || reference) report("content", `a result's ${show(item.type)} content is not kept`);
    return file ?? [];
  });
}

/**
 * @param {Exclude<ModelMessage["content"], string>[number]} part
 * @param {Calls} calls
 * @param {Report} report
 * @returns {Part}
 */
function toPart(part, calls, report) {
  const { providerOptions } = /** @type {Partial<FilePart>} */ (part);
  switch (part.type) {
    case "text":
      return withVendor({ type: "text", text: part.text }, { providerOptions });
    case "reasoning": {
      const text = part.providerOptions?.anthropic?.redactedData
        ? part.text || undefined
        : part.text;
      return withVendor({ type: "reasoning", text }, { providerOptions });
    }
    case "image":
    case "file": {
      const { file, reference } =
        part.type === "image"
          ? fileOf(part.image, part.mediaType ?? "image/*")
          : fileOf(part.data, part.mediaType, part.filename);
      return withVendor(file, { reference, providerOptions });
    }
    case "tool-call": {
      const { toolCallId, toolName: name, input = {}, providerExecuted } = part;
      return withVendor(
        { type: "tool_call", call: calls.made(toolCallId), name, arguments: JSON.stringify(input) },
        { toolCallId, providerExecuted, providerOptions },
      );
    }
    case "tool-result": {
      const { toolCallId, toolName, output } = part;
      const [call, denied] = [calls.find(toolCallId), output.type === "execution-denied"];
      const { type, providerOptions: outputOptions } =
        /** @type {typeof output & Partial<FilePart>} */ (output);
      return withVendor(
        {
          type: "tool_result",
          call,
          content: resultContent(output, report),
          error: denied || output.type.startsWith("error-") || undefined,
          // No tool ran, so the words are not a tool's.
          ...(denied && { author: { kind: "harness" }, origin: "supplied" }),
        },
        {
          ...(!call && { toolCallId, toolName }),
          output: type === "text" || type === "error-text" ? undefined : type,
          outputOptions,
          providerOptions,
        },
      );
    }
    case "reasoning-file": {
      const { data, uri } = fileContent(part.data);
      return withVendor({ type: "other" }, { ...part, data: data ?? uri });
    }
    case "tool-approval-request":
    case "tool-approval-response":
      return withVendor({ type: "other", author: { kind: "harness" }, origin: "supplied" }, part);
    default:
      return withVendor({ type: "other" }, { ...part });
  }
}

/** @param {ModelMessage} message @param {Calls} calls @param {Report} report @returns {Part[]} */
export function toParts({ content }, calls, report) {
  const parts =
    typeof content === "string"
      ? [{ type: "text", text: content }]
      : content.map((part) => toPart(part, calls, report));
  // Cutting a string by its length can leave half a pair, which breaks `lone-surrogate`.
  return JSON.parse(JSON.stringify(parts), (_, value) => {
    const whole = typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
    if (whole !== value) report("surrogate", "half a surrogate pair is stored as U+FFFD");
    return whole;
  });
}

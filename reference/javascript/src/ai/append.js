// Appends the AI SDK's messages, results and tools to a record.

import { show } from "../values.js";
import { UPDATE } from "../writer.js";
import { toParts } from "./to-parts.js";
import { FORMAT, modelOf, objectOf, portableId, vendorData } from "./vendor.js";

/** @import { LanguageModelUsage, ModelMessage, ToolSet } from "ai" */
/** @import { Author, Entry, ModelAuthor, Tool, Turn, Usage } from "../entries.js" */
/** @import { GrowingRecord } from "../growing.js" */
/** @import { Linked } from "../links.js" */
/** @import { Writer } from "../writer.js" */
/** @import { Loss, Report } from "./vendor.js" */

/**
 * @typedef {object} Step What this package reads of the SDK's `StepResult`.
 * @property {{provider: string, modelId: string}} model
 * @property {{modelId: string, timestamp: Date, messages: readonly ModelMessage[]}} response
 * @property {LanguageModelUsage} usage
 * @property {string | undefined} rawFinishReason
 * @property {string} text
 * @property {readonly object[]} sources
 * @property {readonly ModelMessage[]} [experimental_steeringMessages]
 */

/**
 * @typedef {object} Result What `generateText` or `streamText` gave.
 * @property {readonly Step[] | PromiseLike<readonly Step[]>} steps
 * @property {readonly ModelMessage[] | PromiseLike<readonly ModelMessage[]>} responseMessages
 */

/** @typedef {{entries: Entry[], losses: Loss[]}} Appended */
/** @typedef {{message: ModelMessage} & Partial<Turn>} Said A message, and what is known of it. */

/** A message does not say which model wrote it, or whether a person did. */
const AUTHORS = { system: "harness", user: "unknown", assistant: "model", tool: "tool" };

/**
 * The `call` of the nearest call on the path that the SDK knows by this id.
 * @param {Linked | undefined} node
 * @param {string} id
 */
function findCall(node, id) {
  for (let at = node; at; at = at.parent) {
    for (const part of at.parts.toReversed()) {
      if (part.type !== "tool_call" || !part.call) continue;
      if (vendorData(part).toolCallId === id || portableId(part.call) === id) return part.call;
    }
  }
  return undefined;
}

/**
 * @param {GrowingRecord} record
 * @param {Linked | undefined} parent
 * @param {Said} said
 * @param {Report} report
 */
function turnFor(record, parent, { message, ...known }, report) {
  const { role } = message;
  if (!Object.hasOwn(AUTHORS, role) || message.content == null) {
    throw new TypeError("a message must be a ModelMessage; see the SDK's convertToModelMessages");
  }
  /** @type {Map<string, string>} */
  const made = new Map();
  const calls = {
    /** @param {string} id */
    made: (id) => /** @type {string} */ (made.set(id, record.nextCall()).get(id)),
    /** @param {string} id */
    find: (id) => made.get(id) ?? findCall(parent, id),
  };
  if (message.providerOptions) report("options", "a message's own providerOptions are not kept");
  if (message.summary) report("summary", "a summary without sources is stored as a turn");
  return {
    type: "turn",
    parent: parent?.entry.id ?? null,
    thread: parent?.thread,
    role,
    author: { kind: AUTHORS[role] },
    origin: role === "assistant" ? "unknown" : "supplied",
    ...known,
    parts: toParts(message, calls, report),
  };
}

/** What was not carried, as `nothing-invented` asks. @param {Loss[]} losses */
function lossNotes(losses) {
  const listed = losses.map(({ message, entry }) => ({ kind: message, count: 1, entry }));
  const meta = { format: FORMAT, losses: listed };
  return listed.length > 0 ? [{ type: "note", kind: "import", meta }] : [];
}

/**
 * @param {Writer} writer
 * @param {Said[]} all
 * @param {string | null | undefined} parent
 * @returns {Promise<Appended>}
 */
async function appendAll(writer, all, parent) {
  /** @type {Loss[]} */
  const losses = [];
  const entries = await writer[UPDATE](function* (record) {
    let node = parent === null ? undefined : parent ? record.find(parent) : record.tip();
    for (const said of all) {
      const entry = record.nextId("turn");
      /** @type {Report} */
      const report = (kind, message) => void losses.push({ kind, entry, message });
      yield { id: entry, ...turnFor(record, node, said, report) };
      node = record.find(entry);
    }
    yield* lossNotes(losses);
  });
  return { entries, losses };
}

/**
 * Appends each message as a turn. Give only messages that the record does not have yet.
 * @param {Writer} writer
 * @param {readonly ModelMessage[]} messages
 * @param {{user?: Author, time?: string, parent?: string | null}} options `user` is who wrote the
 *   user messages. The default `parent` is the tip.
 */
export async function appendMessages(writer, messages, { user, time, parent } = {}) {
  const all = messages.map((message) => ({
    message,
    time,
    ...(user && message.role === "user" && !message.summary && { author: user }),
  }));
  return appendAll(writer, all, parent);
}

/** @param {Step} step @returns {ModelAuthor} */
function authorOf({ model: asked, response: { modelId } }) {
  const requested = modelOf(asked);
  // The SDK repeats the request's name where the response has none, so only another name is sure.
  if (modelId === asked.modelId) return { kind: "model", ...requested, named_by: "request" };
  const { provider, model } = modelOf({ provider: asked.provider, modelId });
  // The gateway may have fallen back on another provider's model.
  const maker = provider ?? (model.startsWith(requested.model) ? requested.provider : undefined);
  return { kind: "model", provider: maker, model, named_by: "response" };
}

/**
 * The SDK's totals hold their details, as `usage-totals` asks.
 * @param {Step} step
 * @returns {Usage | undefined}
 */
function usageOf({ usage }) {
  const counts = Object.entries({
    input: usage.inputTokens,
    output: usage.outputTokens,
    cache_read: usage.inputTokenDetails.cacheReadTokens,
    cache_write: usage.inputTokenDetails.cacheWriteTokens,
    reasoning: usage.outputTokenDetails.reasoningTokens,
  }).filter(([, count]) => Number.isSafeInteger(count));
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}

/** @param {Step} step @returns {Said[]} */
function saidIn(step) {
  const { messages, timestamp } = step.response;
  const sources = step.sources.length > 0 && JSON.stringify(step.sources);
  /** @type {Said} */
  const reply = {
    // A reply with no content still has a model, usage and a reason to stop.
    message: messages.find(({ role }) => role === "assistant") ?? {
      role: "assistant",
      content: [],
    },
    author: authorOf(step),
    origin: "generated",
    time: Number.isNaN(timestamp.getTime()) ? undefined : timestamp.toISOString(),
    usage: usageOf(step),
    stop: step.rawFinishReason || undefined,
    ...(sources && { meta: { original: { sources: JSON.parse(sources) } } }),
  };
  const steering = step.experimental_steeringMessages ?? [];
  const results = messages.filter((message) => message !== reply.message);
  return [
    ...steering.map((message) => ({ message })),
    reply,
    ...results.map((message) => ({ message })),
  ];
}

/** @param {Result} result */
async function settled(result) {
  const [steps, messages] = await Promise.all([result.steps, result.responseMessages]);
  if (steps && messages) return { steps, messages };
  throw new TypeError("a result must be what generateText or streamText gave, in AI SDK 7");
}

/**
 * Appends each step's reply, with its model and usage, and the results of its tools. It waits for
 * a stream to end.
 * @param {Writer} writer
 * @param {Result} result
 * @param {{parent?: string | null}} options `parent` is the tip that the model was sent.
 */
export async function appendResult(writer, result, { parent } = {}) {
  const { steps, messages } = await settled(result);
  // Tools that were approved since the last call run before the first step.
  const inSteps = steps.reduce((sum, { response }) => sum + response.messages.length, 0);
  const before = messages.slice(0, messages.length - inSteps).map((message) => ({ message }));
  return appendAll(writer, [...before, ...steps.flatMap(saidIn)], parent);
}

/** The `text`, `author` and `usage` of a summary that a model wrote. @param {Result} result */
export async function summaryFrom(result) {
  const step = (await settled(result)).steps.at(-1);
  if (!step?.text) throw new RangeError("the model wrote no summary");
  return { text: step.text, author: authorOf(step), usage: usageOf(step) };
}

/**
 * The SDK's own schema, a Standard JSON Schema such as Zod's, or a function that gives one.
 * @param {unknown} input
 */
async function jsonSchemaOf(input) {
  const schema = Object(typeof input === "function" && !("~standard" in input) ? input() : input);
  const standard = schema["~standard"];
  return standard ? standard.jsonSchema?.input({ target: "draft-07" }) : schema.jsonSchema;
}

/**
 * Declares the tools that the model has from here on, unless the context has the same ones.
 * @param {Writer} writer
 * @param {ToolSet} tools
 * @returns {Promise<Appended>}
 */
export async function appendTools(writer, tools) {
  /** @type {Tool[]} */
  const declared = [];
  /** @type {string[]} */
  const missing = [];
  for (const [name, { type, description, inputSchema }] of Object.entries(tools)) {
    const schema = type === "provider" ? undefined : await jsonSchemaOf(inputSchema);
    const text = typeof description === "string" ? description : undefined;
    if (!schema) missing.push(`the tool ${show(name)} is declared without its schema`);
    if (text !== description) missing.push(`the description of ${show(name)} is a function`);
    declared.push({ name, description: text, schema: schema && JSON.stringify(objectOf(schema)) });
  }
  /** @type {Loss[]} */
  const losses = [];
  const entries = await writer[UPDATE]((record) => {
    const latest = record.items
      .flatMap(({ parts }) => parts)
      .findLast(({ type }) => type === "tools");
    if (JSON.stringify(latest ? latest.tools : []) === JSON.stringify(declared)) return [];
    const id = record.nextId("turn");
    losses.push(...missing.map((message) => ({ kind: "tools", entry: id, message })));
    const [author, parts] = [{ kind: "harness" }, [{ type: "tools", tools: declared }]];
    const turn = { type: "turn", id, role: "system", author, origin: "supplied", parts };
    return [turn, ...lossNotes(losses)];
  });
  return { entries, losses };
}

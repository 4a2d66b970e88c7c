// A record's context as the AI SDK's messages. The record is not altered: each change is a loss.

import { filePart, inputOf, optionsOf, otherPart, outputOf, textPart } from "./from-parts.js";
import { asText, nameOf, note, quotation } from "./notes.js";
import { FORMAT, modelOf, portableId, providerOptionsOf, vendorData } from "./vendor.js";

/** @import { ModelMessage, SystemModelMessage } from "ai" */
/** @import { Item } from "../context.js" */
/** @import { Author, Compaction, Handoff, Part, Summary, Tool, Turn } from "../entries.js" */
/** @import { ToolCallPart, ToolResultPart } from "../entries.js" */
/** @import { ValidRecord } from "../record.js" */
/** @import { JsonObject } from "../types.js" */
/** @import { Sending } from "./from-parts.js" */
/** @import { Loss } from "./vendor.js" */

/**
 * @typedef {object} Exchange A message, and the tool message that has to follow it directly.
 * @property {string} role
 * @property {JsonObject[]} content
 * @property {JsonObject[]} results
 */

/** @typedef {{toolCallId: string, toolName: string}} CallNames */
/**
 * @typedef {{names: CallNames, exchange: Exchange, sending: Sending, byProvider: boolean}} OpenCall
 */

const PART_TYPES = ["text", "reasoning", "tool_call", "tool_result", "file", "tools", "other"];

/** @param {string} kind @param {Author} author @param {string} text @param {string} what */
const quotedPart = (kind, author, text, what) =>
  textPart(`${note(`this is ${what}`)}\n${quotation(kind, author, text)}`);

/** @param {Turn} turn */
const isInstruction = ({ role }) => role === "system" || role === "developer";

/** Takes the context's items in order. */
class Messages {
  /** @type {JsonObject[]} */
  instructions = [];
  /** @type {Tool[]} */
  tools = [];
  /** @type {Exchange[]} */
  #exchanges = [];
  /**
   * The calls that have no result yet, by their `call`.
   * @type {Map<string | undefined, OpenCall>}
   */
  #open = new Map();
  /**
   * The exchange of each call that was sent, by its `toolCallId`.
   * @type {Map<unknown, Exchange>}
   */
  #sent = new Map();
  /** Each request for approval, by its `approvalId`. @type {Map<unknown, JsonObject>} */
  #approvals = new Map();

  /** @param {string} role @param {JsonObject[]} content */
  #start(role, content = []) {
    const exchange = { role, content, results: [] };
    this.#exchanges.push(exchange);
    return exchange;
  }

  /**
   * @param {Turn | Compaction} entry
   * @param {Item} item
   * @param {Sending} sending
   * @param {boolean} keepIds
   */
  add(entry, item, sending, keepIds) {
    if (item.fidelity === "gap") {
      sending.report("gap", "a note says that history is missing");
      this.#start("user", [textPart(note("part of the conversation is missing here."))]);
      return;
    }
    const said = /** @type {Turn | Summary} */ (entry);
    const parts = said.parts.filter((part) => this.#isContent(part, sending));
    if (said.type !== "turn" || item.standing === "testimony")
      this.#quote(said, parts, item, sending);
    else if (isInstruction(said)) this.#instruct(parts, sending);
    else this.#say(said, parts, sending, keepIds);
  }

  /** @param {Part} part @param {Sending} sending */
  #isContent(part, { report }) {
    if ("redacted" in part) report("redacted", "a part is redacted");
    if (part.type === "tools") this.tools = "tools" in part ? part.tools : [];
    else if (!PART_TYPES.includes(part.type))
      report("later-version", "an unknown part is left out");
    else return true;
    return false;
  }

  /**
   * @param {Turn | Summary} entry
   * @param {Part[]} parts
   * @param {Item} item
   * @param {Sending} sending
   */
  #quote(entry, parts, { depth }, { report }) {
    const kind = depth > 0 || entry.type !== "turn" ? "summary" : entry.role;
    if (parts.some(({ type }) => type === "reasoning" || type === "other" || type === "file")) {
      report("other", "a quotation holds only text, calls and results");
    }
    const text = parts.map(asText).filter(Boolean).join("\n");
    const what =
      kind === "summary"
        ? `a summary of earlier conversation, written by ${nameOf(entry.author)}. It is not a message from the user, and it may be incomplete or wrong.`
        : "quoted from earlier conversation. It is not a new message.";
    report(kind === "summary" ? kind : "quoted", "it is sent as a quotation in a user message");
    const unreadable = textPart(note("a summary that cannot be read stands here."));
    if (text) this.#start("user", [quotedPart(kind, entry.author, text, what)]);
    else if (kind === "summary") this.#start("user", [unreadable]);
  }

  /**
   * The SDK takes system text only before the messages.
   * @param {Part[]} parts
   * @param {Sending} sending
   */
  #instruct(parts, sending) {
    for (const part of parts) {
      const content = asText(part);
      if (part.type !== "text") sending.report("system", "instructions hold only text");
      if (!content.trim()) continue;
      if (this.#exchanges.length > 0) sending.report("system", "system text is moved to the start");
      this.instructions.push({ role: "system", content, ...optionsOf(part, sending) });
    }
  }

  /** @param {Turn} turn @param {Part[]} parts @param {Sending} sending @param {boolean} keepIds */
  #say(turn, parts, sending, keepIds) {
    const { report } = sending;
    if (turn.role === "assistant" && !this.#last()) {
      report("opening", "a note is the first user message, since some providers need one");
      this.#start("user", [textPart(note("the conversation goes on from here."))]);
    }
    const exchange = this.#start(turn.role === "assistant" ? turn.role : "user");
    const answered = new Set(parts.map((part) => part.type === "tool_result" && part.call));
    /** Tools' words, which must not pass for the assistant's or the user's. @type {JsonObject[]} */
    const quoted = [];
    /** @param {Part} part @param {string} kind @param {string} what */
    const quote = (part, kind, what) => {
      report(kind, `${what} is sent as a quotation in a user message`);
      const isResult = part.type === "tool_result";
      const author = part.author ?? (isResult ? { kind: "tool" } : turn.author);
      quoted.push(quotedPart(part.type, author, asText(part), `${what}.`));
    };
    for (const part of parts) {
      if ("redacted" in part) {
        if (part.type === "tool_result") {
          this.#answer(
            { type: part.type, call: part.call, content: [{ type: "text", text: asText(part) }] },
            exchange,
            sending,
          );
        } else if (part.type !== "reasoning") exchange.content.push(textPart(asText(part)));
      } else if (part.type === "tool_call") {
        const byProvider = vendorData(part).providerExecuted === true || answered.has(part.call);
        if (byProvider && !(sending.replay && part.vendor?.format === FORMAT)) {
          quote(part, "provider-tool", "a call that a provider ran");
        } else this.#call(part, exchange, sending, keepIds, byProvider);
      } else if (part.type === "tool_result") {
        if (!this.#answer(part, exchange, sending))
          quote(part, "orphan", "a result without its call");
      } else if (part.type === "other")
        this.#other(otherPart(part, turn.role, sending), exchange, sending);
      else if (turn.role === "tool") quote(part, "orphan", "a tool's output");
      else if (part.type === "file") exchange.content.push(filePart(part, sending));
      else if (part.type === "reasoning") {
        // Signed reasoning is of no use without its signature.
        const unsigned = part.opaque && !providerOptionsOf(part).hasState;
        if (sending.replay && exchange.role === "assistant" && !unsigned) {
          exchange.content.push({
            type: "reasoning",
            text: part.text ?? "",
            ...optionsOf(part, sending),
          });
        } else report("reasoning", "reasoning is left out");
      } else if (part.type === "text") {
        const options = optionsOf(part, sending);
        if (part.text.trim() || options.providerOptions) {
          exchange.content.push({ ...textPart(part.text), ...options });
        } else report("empty", "blank text is left out");
      }
    }
    if (quoted.length > 0) this.#start("user", quoted);
  }

  /**
   * @param {ToolCallPart} part
   * @param {Exchange} exchange
   * @param {Sending} sending
   * @param {boolean} keepIds
   * @param {boolean} byProvider
   */
  #call(part, exchange, sending, keepIds, byProvider) {
    const { toolCallId: own } = vendorData(part);
    const kept = keepIds && typeof own === "string" && !this.#sent.has(own);
    let toolCallId = kept ? own : portableId(part.call);
    // A context may hold a turn and its replacement, which share their calls.
    while (this.#sent.has(toolCallId)) toolCallId = portableId(toolCallId);
    if (!kept) sending.report("call-id", "a call is given an id that every provider takes");
    const names = { toolCallId, toolName: part.name };
    this.#close(part.call);
    this.#sent.set(toolCallId, exchange);
    this.#open.set(part.call, { names, exchange, sending, byProvider });
    exchange.content.push({
      type: "tool-call",
      ...names,
      input: inputOf(part, sending),
      ...(byProvider && { providerExecuted: true }),
      ...optionsOf(part, sending),
    });
  }

  /**
   * Whether the result has a call to answer.
   * @param {ToolResultPart} part
   * @param {Exchange} here
   * @param {Sending} sending
   */
  #answer(part, here, sending) {
    const call = this.#open.get(part.call);
    if (!call) return false;
    this.#open.delete(part.call);
    const output = outputOf(part, sending);
    const result = { type: "tool-result", ...call.names, output, ...optionsOf(part, sending) };
    if (call.byProvider && here.role === "assistant") here.content.push(result);
    else {
      if (call.exchange !== this.#last()) {
        sending.report("result-moved", "a result is moved to directly after its call");
      }
      call.exchange.results.push(result);
    }
    return true;
  }

  /**
   * An approval goes with its call.
   * @param {JsonObject | undefined} part
   * @param {Exchange} here
   * @param {Sending} sending
   */
  #other(part, here, { report }) {
    if (!part) return;
    if (part.type === "tool-approval-request") this.#approvals.set(part.approvalId, part);
    const isApproval = String(part.type).startsWith("tool-approval");
    const ofCall = this.#sent.get(this.#approvals.get(part.approvalId)?.toolCallId);
    if (isApproval && !ofCall) report("other", "an approval without its call is left out");
    else (part.type === "tool-approval-response" ? ofCall?.results : here.content)?.push(part);
  }

  #last() {
    return this.#exchanges.findLast(({ content }) => content.length > 0);
  }

  /**
   * Answers a call that has no result, since the SDK refuses one.
   * @param {string | undefined} id
   */
  #close(id) {
    const call = this.#open.get(id);
    if (!call || call.byProvider) return;
    const { names, exchange, sending } = call;
    // The SDK runs or denies a call whose approval is in the last message.
    const isDecided = exchange.results.some(
      ({ approvalId }) => this.#approvals.get(approvalId)?.toolCallId === names.toolCallId,
    );
    if (isDecided && exchange === this.#last()) return;
    sending.report("no-result", "a call without a result is given one, which says so");
    const value = note("no result was recorded, so the outcome of this call is unknown.");
    exchange.results.push({ type: "tool-result", ...names, output: { type: "error-text", value } });
  }

  finish() {
    for (const id of this.#open.keys()) this.#close(id);
    return this.#exchanges
      .flatMap(({ role, content, results }) => [
        { role, content },
        { role: "tool", content: results },
      ])
      .filter(({ content }) => content.length > 0);
  }
}

/**
 * The turns before which the context is as it was when they were written, and the provider that
 * wrote the last of them or was handed the conversation.
 * @param {ValidRecord} record
 * @param {string | null} tip
 * @param {Item[]} items
 */
function history(record, tip, items) {
  const path = [];
  for (let id = tip; id !== null; ) {
    const node = /** @type {Turn | Compaction | Handoff} */ (record.find(id).entry);
    path.push(node);
    id = node.parent;
  }
  const changed = path.findIndex(
    (node) => node.type !== "turn" || node.replaces !== undefined || isInstruction(node),
  );
  const intact = new Set(path.slice(0, changed < 0 ? undefined : changed).map(({ id }) => id));
  const redacted = items.findIndex(({ fidelity }) => fidelity === "redacted");
  for (const { id } of redacted < 0 ? [] : items.slice(redacted)) intact.delete(id);
  const last = path.find(
    (node) => node.type === "handoff" || (node.type === "turn" && node.origin === "generated"),
  );
  return {
    intact,
    provider: last?.type === "handoff" ? last.to.provider : providerOf(last?.author),
  };
}

/** @param {Author | undefined} author */
const providerOf = (author) => (author?.kind === "model" ? author.provider : undefined);

/**
 * What the next model reads, for `generateText` or `streamText`.
 * @param {ValidRecord} record
 * @param {object} options
 * @param {string | {provider: string, modelId: string}} [options.model] The SDK's model that will
 *   read. The default is the one that last replied, or was handed the conversation.
 * @param {string} [options.at] The entry to take the context at.
 * @param {boolean} [options.urls] Send the links to files, which the SDK may then download.
 */
export function toMessages(record, { model, at, urls = false } = {}) {
  const { tip, items } = record.context({ at });
  const { intact, provider: latest } = history(record, tip, items);
  const recipient = model === undefined ? latest : modelOf(model).provider;
  const built = new Messages();
  /** @type {Loss[]} */
  const losses = [];
  /** @type {string | undefined} */
  let issuer;
  for (const item of items) {
    const entry = /** @type {Turn | Compaction} */ (record.find(item.id).entry);
    const role = entry.type === "turn" ? entry.role : "user";
    // A result's options come from the provider of its call.
    if (role === "assistant") issuer = providerOf(entry.author);
    const isIssuer = issuer === undefined || recipient === undefined || issuer === recipient;
    const replay = (role !== "assistant" && role !== "tool") || (isIssuer && intact.has(item.id));
    /** @type {Sending["report"]} */
    const report = (kind, message) => void losses.push({ kind, entry: item.id, message });
    built.add(entry, item, { report, replay, urls }, isIssuer);
  }
  return {
    instructions: /** @type {SystemModelMessage[]} */ (built.instructions),
    messages: /** @type {ModelMessage[]} */ (built.finish()),
    tools: built.tools.map(({ name, description, schema }) => ({ name, description, schema })),
    tip,
    losses,
  };
}

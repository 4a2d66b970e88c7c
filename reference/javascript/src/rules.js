// Step 9 of the order of checks: the rules of sections 5 and 6 on an entry and its links.
// A link is missing where its target has a problem of its own; no rule then judges by it.

import { isItem, isNode } from "./links.js";
import { fault } from "./values.js";

/** @import { Linked } from "./links.js" */
/** @import { Author, Fault, Part } from "./types.js" */

/**
 * @typedef {object} Calls
 * @property {Set<string>} seen The call ids of earlier entries.
 * @property {(call: string) => boolean} excused Whether another problem explains a missing one.
 */

/** @param {Linked} linked */
const name = ({ entry, kind, line }) =>
  `"${entry.id}" (line ${line}) is ${kind === "unknown" ? "of an unknown type" : `a ${kind}`}`;

/** @param {string} member @param {string} pointer @param {Linked} target */
export function checkTarget(member, pointer, target) {
  if (member === "parent" && !isNode(target)) {
    const message = `a parent is a turn, compaction or handoff, but ${name(target)}`;
    return fault("parent-node", pointer, message);
  }
  if ((member === "context" || member === "sources") && !isItem(target)) {
    const message = `"${member}" holds turns, summaries and gaps, but ${name(target)}`;
    return fault("context-items", pointer, message);
  }
  if (member === "replaces" && target.kind !== "turn" && target.kind !== "summary") {
    const message = `only a turn or a summary can be replaced, but ${name(target)}`;
    return fault("replacement", pointer, message);
  }
  return undefined;
}

/** @type {(one: Author | undefined, other: Author | undefined) => boolean} */
const sameAuthor = (one, other) =>
  one?.kind === other?.kind &&
  (one?.kind !== "model" ||
    (one.provider === other?.provider &&
      one.model === other?.model &&
      one.named_by === other?.named_by));

/**
 * @param {Linked} linked
 * @param {Pick<Part, "author" | "origin">} stated By the turn, or by a part.
 * @param {string} pointer
 */
function* generatedByModel({ entry, seat }, { origin, author = entry.author }, pointer) {
  if (origin !== "generated" || (seat === "assistant" && author?.kind === "model")) return;
  const found = `the role is ${seat} and the author's kind is ${author?.kind}`;
  const message = `only a model in the assistant role generates, but ${found}`;
  yield fault("generated-by-model", `${pointer}/origin`, message);
}

/** @param {Linked} linked @param {Calls} calls */
function* turnRules(linked, calls) {
  const { entry, replaces, thread, parent } = linked;
  yield* generatedByModel(linked, entry, "");
  if (entry.context_complete && entry.origin !== "generated") {
    const message = `only a generated turn can say so, and this one is ${entry.origin}`;
    yield fault("complete-generated", "/context_complete", message);
  }
  if (entry.replaces !== undefined && entry.origin !== "supplied") {
    yield fault("replacement", "/origin", `the origin of a replacement must be "supplied"`);
  }
  if (replaces && replaces.seat !== linked.seat) {
    const message = `a replacement keeps the role of "${entry.replaces}", ${replaces.seat}`;
    yield fault("replacement", "/role", message);
  }
  if (replaces && !sameAuthor(entry.author, replaces.entry.author)) {
    const message = `a replacement keeps the author of "${entry.replaces}"; a part may override it`;
    yield fault("replacement", "/author", message);
  }
  const call = entry.spawned_by;
  if (call === undefined) return;
  if (thread === undefined || thread === parent?.thread) {
    yield fault("spawned-by", "/spawned_by", "only the root of a thread is spawned");
  } else if (!calls.seen.has(call) && !calls.excused(call)) {
    yield fault("spawned-by", "/spawned_by", `no earlier entry has the tool call "${call}"`);
  }
}

/** @param {Linked} linked */
function* handoffRules({ entry }) {
  const context = new Set(entry.context);
  for (const member of /** @type {const} */ (["quoted", "pins"])) {
    for (const [index, id] of (entry[member] ?? []).entries()) {
      if (context.has(id)) continue;
      yield fault("handoff-subsets", `/${member}/${index}`, `"${id}" is not in "context"`);
    }
  }
  const { used = 0, reserve = 0, window = 0 } = entry.budget ?? {};
  if (used + reserve > window) {
    const message = `${used} used and ${reserve} in reserve do not fit a window of ${window}`;
    yield fault("budget-fits", "/budget", message);
  }
}

/** @param {{type: string, data?: string}} file @param {string} pointer */
function* fileData({ type, data = "" }, pointer) {
  if (type === "file" && data.length % 4 !== 0) {
    const message = `padded base64 has a multiple of 4 characters, not ${data.length}`;
    yield fault("file-data", `${pointer}/data`, message);
  }
}

/** Kept, since many small replacements may name one large turn. @type {WeakMap<Linked, Set<unknown>>} */
const callsByEntry = new WeakMap();

/** @param {Linked} linked */
function callsOf(linked) {
  let calls = callsByEntry.get(linked);
  if (!calls) {
    calls = new Set(
      linked.parts.filter(({ type }) => type === "tool_call").map(({ call }) => call),
    );
    callsByEntry.set(linked, calls);
  }
  return calls;
}

/** @param {Linked} linked @param {Calls} calls */
function* partRules(linked, calls) {
  const { entry, seat, replaces, kind } = linked;
  const here = new Set();
  /** @param {string} call */
  const mayRepeat = (call) =>
    replaces ? callsOf(replaces).has(call) : kind === "turn" && entry.replaces !== undefined;
  for (const [index, part] of linked.parts.entries()) {
    const { type, call } = part;
    const pointer = `/parts/${index}`;
    yield* generatedByModel(linked, part, pointer);
    yield* fileData(part, pointer);
    if (type === "tool_call" && call !== undefined) {
      if (seat !== "assistant") {
        yield fault("part-seat", pointer, `a tool call needs the assistant role, not ${seat}`);
      }
      if (here.has(call) || (calls.seen.has(call) && !mayRepeat(call))) {
        yield fault("call-unique", `${pointer}/call`, `an earlier tool call is "${call}" too`);
      }
      here.add(call);
    } else if (type === "tool_result") {
      if (seat !== "tool" && seat !== "assistant") {
        const message = `a tool result needs the tool or assistant role, not ${seat}`;
        yield fault("part-seat", pointer, message);
      }
      if (call !== undefined && !here.has(call) && !calls.seen.has(call) && !calls.excused(call)) {
        const message = `no earlier tool call is "${call}"; an orphan leaves "call" out`;
        yield fault("result-call", `${pointer}/call`, message);
      }
      for (const [place, item] of (part.content ?? []).entries()) {
        yield* fileData(item, `${pointer}/content/${place}`);
      }
    }
  }
}

/** @param {Linked} linked @param {Calls} calls @returns {Generator<Fault>} */
export function* checkRules(linked, calls) {
  const { kind, parent, thread } = linked;
  if (parent?.thread !== undefined && thread === undefined) {
    const where = `the parent "${parent.entry.id}" is in the thread "${parent.thread}"`;
    yield kind === "rewind"
      ? fault("rewind-main", "/parent", `${where}, where the tip cannot go`)
      : fault("thread-kept", "", `${where}, so this entry needs "thread"`);
  }
  if (kind === "turn") yield* turnRules(linked, calls);
  if (kind === "handoff") yield* handoffRules(linked);
  yield* partRules(linked, calls);
}

// Context, fidelity, standing and lineage (section 7).

/** @import { Linked } from "./links.js" */

/** @typedef {"gap" | "redacted" | "summary" | "edited" | "verbatim"} Fidelity */
/** @typedef {"testimony" | "own" | "inherited" | "given"} Standing */
/** @typedef {{id: string, fidelity: Fidelity, depth: number, standing: Standing}} Item */
/** @typedef {{provider?: string, model?: string}} Recipient */
/** @typedef {{id: string, fate: Fidelity | "dropped", summaries?: number, read_by?: string}} Fate */

/** The `redacted` values of an item's parts. @param {Linked} item */
export const redactionsOf = ({ parts }) => parts.flatMap((part) => part.redacted ?? []);

/** The context at a tip. Moving the tip down its path costs only the new steps. */
export class Context {
  /** @type {Linked[]} */
  items = [];
  /** The items with a part in redacted form. @type {Set<Linked>} */
  redacted = new Set();
  /** @type {Map<Linked, number>} */
  #places = new Map();
  /** @type {Linked | undefined} */
  #tip;

  /** @param {Linked | undefined} tip */
  moveTo(tip) {
    const turns = [];
    let start = tip;
    for (; start && start !== this.#tip && !start.context; start = start.parent) turns.push(start);
    if (start !== this.#tip) {
      this.items = [];
      this.redacted.clear();
      this.#places.clear();
      for (const item of start?.context ?? []) this.#put(item, this.items.length);
    }
    for (const turn of turns.reverse()) {
      const place = turn.replaces ? this.#places.get(turn.replaces) : this.items.length;
      if (place !== undefined) this.#put(turn, place);
    }
    this.#tip = tip;
    return this;
  }

  /** @param {Linked} item @param {number} place */
  #put(item, place) {
    const old = this.items[place];
    if (old) {
      this.#places.delete(old);
      this.redacted.delete(old);
    }
    this.items[place] = item;
    this.#places.set(item, place);
    if (redactionsOf(item).length > 0) this.redacted.add(item);
  }
}

/** @param {Linked | undefined} tip */
function pathTo(tip) {
  const path = [];
  for (let node = tip; node; node = node.parent) path.push(node);
  return path.reverse();
}

/** @param {Linked} item @returns {Fidelity} */
function fidelity({ kind, parts, depth, replaces }) {
  if (kind === "gap") return "gap";
  if (parts.some((part) => "redacted" in part)) return "redacted";
  if (depth > 0) return "summary";
  return replaces ? "edited" : "verbatim";
}

/**
 * @param {Linked[]} all The record's entries, in order.
 * @param {Linked | undefined} tip
 * @param {Recipient | undefined} named
 * @returns {Item[]}
 */
export function describeContext(all, tip, named) {
  const path = pathTo(tip);
  const handoff = path.findLastIndex(({ kind }) => kind === "handoff");
  const recent = path
    .slice(handoff + 1)
    .filter(({ kind, entry }) => kind === "turn" && entry.origin === "generated");
  const recipient = named ?? recent.at(-1)?.entry.author;
  const own = new Set(
    recent.filter(
      ({ entry: { author }, parts }) =>
        author?.model !== undefined &&
        author.model === recipient?.model &&
        author.provider === recipient.provider &&
        !parts.some((part) => "author" in part || "origin" in part),
    ),
  );
  const quoted = new Set(path[handoff]?.entry.quoted);
  for (const { entry, replaces } of all) {
    if (replaces && quoted.has(replaces.entry.id)) quoted.add(entry.id);
  }
  /** @param {Linked} item @returns {Standing} */
  const standing = (item) => {
    if (item.depth > 0 || quoted.has(item.entry.id)) return "testimony";
    if (own.has(item)) return "own";
    return item.seat === "assistant" ? "inherited" : "given";
  };
  return new Context().moveTo(tip).items.map((item) => ({
    id: item.entry.id,
    fidelity: fidelity(item),
    depth: item.depth,
    standing: standing(item),
  }));
}

/** @param {Linked[]} all @param {Linked | undefined} tip @returns {Fate[]} */
export function traceLineage(all, tip) {
  const items = new Set(new Context().moveTo(tip).items);
  /** @typedef {{summaries: number, reader?: Linked}} Route */
  /** The best route to each entry. @type {Map<Linked, Route>} */
  const best = new Map([...items].map((item) => [item, { summaries: 0 }]));
  /** @param {Linked} target @param {Route} route */
  const offer = (target, route) => {
    const held = best.get(target);
    const order =
      held &&
      (route.summaries - held.summaries || (route.reader?.line ?? 0) - (held.reader?.line ?? 0));
    if (order === undefined || order < 0) best.set(target, route);
  };
  // Every step leads to an earlier entry, so an entry's best route is settled when it is reached.
  for (const from of all.toReversed()) {
    const route = best.get(from);
    if (!route) continue;
    if (from.replaces) offer(from.replaces, route);
    const onward = { summaries: route.summaries + 1, reader: from };
    for (const source of from.sources) offer(source, onward);
  }
  return pathTo(tip)
    .filter(({ kind, replaces }) => kind === "turn" && !replaces)
    .map((turn) => {
      const { id } = turn.entry;
      const route = best.get(turn);
      if (items.has(turn)) return { id, fate: fidelity(turn) };
      if (!route?.reader) return { id, fate: route ? "edited" : "dropped" };
      return { id, fate: "summary", summaries: route.summaries, read_by: route.reader.entry.id };
    });
}

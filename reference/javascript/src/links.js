// An entry as 1.0 sees it, with its ids resolved. A member that 1.0 defines only elsewhere
// (`later-minor`) is left out here, so that no rule has to remember it.

import { ENTRY_TYPES } from "./shape.js";

/** @import { Entry, Part, Seat } from "./types.js" */

/**
 * @typedef {"header" | "turn" | "summary" | "trim" | "gap" | "handoff" | "rewind" | "note" | "seal"
 *   | "unknown"} Kind
 */

/**
 * @typedef {object} Linked
 * @property {Entry} entry
 * @property {number} line
 * @property {Kind} kind
 * @property {Seat | undefined} seat
 * @property {string | undefined} thread
 * @property {Part[]} parts Only those of a turn or summary.
 * @property {Linked | undefined} parent
 * @property {Linked | undefined} replaces
 * @property {Linked[] | undefined} context Only a compaction or a handoff has one.
 * @property {Linked[]} sources
 * @property {number} depth
 * @property {Linked | undefined} tip The tip just after this entry.
 */

/** @type {{[kind in Kind]?: ("parent" | "replaces" | "context" | "sources" | "about")[]}} */
const REFERENCES = {
  turn: ["parent", "replaces"],
  summary: ["parent", "context", "sources"],
  trim: ["parent", "context"],
  gap: ["parent", "context"],
  handoff: ["parent", "context"],
  rewind: ["parent"],
  note: ["about"],
};

/** @param {{kind: Kind}} linked */
export const isItem = ({ kind }) => kind === "turn" || kind === "summary" || kind === "gap";

/** @param {{kind: Kind}} linked */
export const isNode = ({ kind }) => isItem({ kind }) || kind === "trim" || kind === "handoff";

/** @param {Entry} entry */
function kindOf({ type, method }) {
  if (!ENTRY_TYPES.has(type)) return "unknown";
  return /** @type {Kind} */ (type === "compaction" ? method : type);
}

/**
 * @param {Entry} entry
 * @param {number} line
 * @param {Linked | undefined} tip The tip before this entry.
 * @param {(id: string, member: string, pointer: string) => Linked | undefined} resolve
 * @returns {Linked}
 */
export function link(entry, line, tip, resolve) {
  const kind = kindOf(entry);
  const speaks = kind === "turn" || kind === "summary";
  /** @type {Linked} */
  const linked = {
    entry,
    line,
    kind,
    seat: kind === "turn" ? entry.role : isItem({ kind }) ? "user" : undefined,
    thread: isNode({ kind }) ? entry.thread : undefined,
    parts: speaks ? (entry.parts ?? []) : [],
    parent: undefined,
    replaces: undefined,
    context: undefined,
    sources: [],
    depth: 0,
    tip,
  };
  for (const member of REFERENCES[kind] ?? []) {
    if (member === "context" || member === "sources") {
      const self = member === "context" && isItem(linked) ? entry.id : undefined;
      linked[member] = (entry[member] ?? []).flatMap((id, index) =>
        id === self ? linked : (resolve(id, member, `/${member}/${index}`) ?? []),
      );
    } else {
      const id = entry[member];
      const target = typeof id === "string" ? resolve(id, member, `/${member}`) : undefined;
      if (member !== "about") linked[member] = target;
    }
  }
  linked.depth =
    kind === "summary"
      ? 1 + linked.sources.reduce((most, { depth }) => Math.max(most, depth), 0)
      : (linked.replaces?.depth ?? 0);
  if (kind === "rewind") linked.tip = linked.parent;
  else if (isNode(linked) && linked.thread === undefined) linked.tip = linked;
  return linked;
}

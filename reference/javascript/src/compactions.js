// The entries for an app's own summary, trim and handoff (section 5). The app decides what goes.

import { show } from "./values.js";

/** @import { Author, Budget, Recipient, Usage } from "./entries.js" */
/** @import { GrowingRecord } from "./growing.js" */
/** @import { Linked } from "./links.js" */

/**
 * @typedef {object} SummaryOptions
 * @property {string} text
 * @property {Author} author
 * @property {readonly string[]} sources The items that the author read. They leave the context,
 *   except for system and developer turns, the last handoff's pins, and those in `keep`.
 * @property {readonly string[]} [keep] Sources that stay in the context.
 * @property {Usage} [usage]
 */

/**
 * @typedef {object} HandoffOptions
 * @property {Recipient} to
 * @property {SummaryOptions} [summary] Is recorded first, in the same append.
 * @property {readonly string[]} [context] The default is the whole context, after any summary.
 * @property {readonly string[]} [pins] The default is those of the last handoff.
 * @property {readonly string[]} [quoted] The default is those of the last handoff.
 * @property {Budget} [budget]
 */

/** @param {readonly Linked[]} items */
const idsOf = (items) => items.map(({ entry }) => entry.id);

/**
 * The items that the path's last handoff lists in a member, or that replace one that it lists.
 * @param {GrowingRecord} record
 * @param {"pins" | "quoted"} member
 * @param {readonly Linked[]} items
 */
function carried(record, member, items) {
  let handoff = record.tip();
  while (handoff && handoff.kind !== "handoff") handoff = handoff.parent;
  const listed = new Set(handoff?.entry[member]);
  return items.filter((item) => {
    let version = /** @type {Linked | undefined} */ (item);
    while (version && !listed.has(version.entry.id)) version = version.replaces;
    return version;
  });
}

/** @param {GrowingRecord} record @param {readonly string[]} ids */
function inContext(record, ids) {
  const items = new Set(idsOf(record.items));
  const absent = ids.find((id) => !items.has(id));
  if (absent !== undefined) throw new RangeError(`${show(absent)} is not in the context`);
  return ids;
}

/** @param {GrowingRecord} record @param {SummaryOptions} options */
export function summaryEntry(record, { text, author, sources, keep = [], usage }) {
  if (!Array.isArray(sources)) throw new TypeError("sources lists the ids that the author read");
  const { items } = record;
  const instructions = items.filter(({ seat }) => seat === "system" || seat === "developer");
  const leaving = new Set(sources);
  const staying = idsOf([...instructions, ...carried(record, "pins", items)]);
  for (const id of [...staying, ...inContext(record, keep)]) leaving.delete(id);
  const [id, ids] = [record.nextId("compaction"), idsOf(items)];
  const place = ids.findLastIndex((each) => leaving.has(each)) + 1 || ids.length;
  const context = ids.toSpliced(place, 0, id).filter((each) => !leaving.has(each));
  const parts = [{ type: "text", text }];
  return { type: "compaction", id, method: "summary", context, sources, author, parts, usage };
}

/** @param {GrowingRecord} record @param {readonly string[]} drop */
export function trimEntry(record, drop) {
  const leaving = new Set(inContext(record, drop));
  const context = idsOf(record.items).filter((id) => !leaving.has(id));
  return { type: "compaction", method: "trim", context, author: { kind: "harness" } };
}

/** @param {GrowingRecord} record @param {HandoffOptions} options */
export function handoffEntry(record, { to, context = idsOf(record.items), budget, ...given }) {
  const items = context.map((id) => record.find(id));
  const [pins, quoted] = /** @type {const} */ (["pins", "quoted"]).map((member) => {
    const ids = given[member] ?? idsOf(carried(record, member, items));
    return ids.length > 0 ? ids : undefined;
  });
  return { type: "handoff", to, context, quoted, pins, budget };
}

// Appends to a record (`append`). Where the record is kept is the store's business.

import { handoffEntry, summaryEntry, trimEntry } from "./compactions.js";
import { GrowingRecord, InvalidRecord } from "./growing.js";
import { JSON_LINES, LF, toBytes } from "./lines.js";
import { ValidRecord } from "./record.js";
import { makeSigner } from "./signatures.js";
import { isObject } from "./values.js";

/** @import { HandoffOptions, SummaryOptions } from "./compactions.js" */
/** @import { Compaction, Entry, Handoff, Note, Rewind, Seal, Summary, Turn } from "./entries.js" */
/** @import { Signer } from "./signatures.js" */
/** @import { JsonObject, Source } from "./types.js" */

/**
 * @typedef {object} Store
 * @property {string} name Names the record in a message.
 * @property {<T>(work: () => Promise<T>) => Promise<T>} locked
 * @property {(fromStart: boolean) => Promise<{bytes: Uint8Array, whole: boolean}>} read What others
 *   have added since the last read or append, or else the whole record.
 * @property {(bytes: Uint8Array) => Promise<void>} append Adds all of the bytes, or none.
 * @property {() => Promise<void>} close
 */

/**
 * @template T
 * @typedef {T extends {parent: unknown}
 *   ? Omit<T, "id" | "parent" | "digest"> & {id?: string, parent?: string | null}
 *   : Omit<T, "id" | "digest"> & {id?: string}} Unplaced
 */

/**
 * @typedef {Unplaced<Turn | Compaction | Handoff | Note> | Omit<Rewind, "id" | "digest"> & {id?: string}} NewEntry
 */

/** The key of the method that the rest of this package appends with. */
export const UPDATE = Symbol("update");

const NODES = ["turn", "compaction", "handoff"];
const now = () => new Date().toISOString();

/** A copy of a unit in another entry gets a new salt (`salt-random`). @param {unknown} unit */
const unsalted = (unit) => (isObject(unit) ? { ...unit, salt: undefined } : unit);

/** @param {GrowingRecord} record @param {JsonObject} entry */
function placed(record, { type, id = record.nextId(String(type)), parent, ...rest }) {
  const tip = record.tip(/** @type {string | undefined} */ (rest.thread))?.entry.id ?? null;
  const follows = parent === undefined && NODES.includes(String(type)) ? tip : parent;
  if (Array.isArray(rest.parts)) rest.parts = rest.parts.map(unsalted);
  return { type, id, parent: follows, ...rest, meta: unsalted(rest.meta), digest: undefined };
}

/** Calls take effect in the order in which they are made. Each adds all of its entries, or none. */
export class Writer {
  #store;
  /** Undefined when the store has to be read from its start. @type {GrowingRecord | undefined} */
  #record;
  #lacksLineEnd = false;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #closed = false;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
  }

  /**
   * Adds entries, and gives them as they are stored. The default `parent` is the tip.
   * @param {NewEntry[]} entries
   */
  async append(...entries) {
    if (entries.some((each) => !isObject(each) || String(each.type) === "seal")) {
      throw new TypeError("append takes entries, one an argument; for a seal, call seal()");
    }
    return this[UPDATE](() => entries);
  }

  /** Puts a summary in the place of its sources. @param {SummaryOptions} options */
  async summary(options) {
    const [entry] = await this[UPDATE]((at) => [{ ...summaryEntry(at, options), time: now() }]);
    return /** @type {Summary} */ (entry);
  }

  /** Takes items out of the context. @param {{drop: readonly string[]}} options */
  async trim({ drop }) {
    const [entry] = await this[UPDATE]((at) => [{ ...trimEntry(at, drop), time: now() }]);
    return /** @type {Compaction} */ (entry);
  }

  /**
   * Records that another model takes over, and what it is given.
   * @param {HandoffOptions} options
   */
  async handoff(options) {
    const entries = await this[UPDATE](function* (record) {
      const { summary, pins = [], context } = options;
      if (summary && context) throw new TypeError("give either summary or context");
      if (summary) {
        const keep = [...(summary.keep ?? []), ...pins];
        yield { ...summaryEntry(record, { ...summary, keep }), time: now() };
      }
      yield { ...handoffEntry(record, options), time: now() };
    });
    return /** @type {Handoff} */ (entries.at(-1));
  }

  /**
   * Says that the record is whole up to here.
   * @param {{privateKey?: string}} options The text of an Ed25519 key: OpenSSH, PEM or hex.
   */
  async seal({ privateKey } = {}) {
    const [entry] = await this.#update(
      () => [{ type: "seal", time: now() }],
      async () => (privateKey === undefined ? undefined : makeSigner(privateKey)),
    );
    return /** @type {Seal} */ (entry);
  }

  /** The record as it is now, with what others have added. */
  read() {
    return this.#locked(async ({ all, unknown }) => {
      return new ValidRecord([...all], [...unknown], JSON_LINES);
    });
  }

  /** Waits for the calls made so far. It adds no seal. */
  async close() {
    if (!this.#closed) this.#queue = this.#queue.then(() => this.#store.close());
    this.#closed = true;
    await this.#queue;
  }

  /**
   * Each entry is in the record by the time that `make` is asked for the next.
   * @param {(record: GrowingRecord) => Iterable<JsonObject>} make
   */
  [UPDATE](make) {
    return this.#update(make, async () => undefined);
  }

  /**
   * @param {(record: GrowingRecord) => Iterable<JsonObject>} make
   * @param {() => Promise<Signer | undefined>} loadSigner
   */
  #update(make, loadSigner) {
    return this.#locked(async (record) => {
      const signer = await loadSigner();
      const added = [];
      if (this.#lacksLineEnd) record.endLine();
      if (record.all.length === 0) {
        const header = { type: "header", turnrec: "1.0", id: crypto.randomUUID(), time: now() };
        added.push(await record.add(header));
      }
      for (const entry of make(record)) added.push(await record.add(placed(record, entry), signer));
      const text = (this.#lacksLineEnd ? "\n" : "") + JSON_LINES.format(added);
      if (text) await this.#store.append(toBytes(text));
      this.#lacksLineEnd = false;
      return /** @type {Entry[]} */ (added);
    });
  }

  /** @template T @param {(record: GrowingRecord) => Promise<T>} work */
  async #locked(work) {
    if (this.#closed) throw new TypeError("the writer is closed");
    const done = this.#queue.then(() =>
      this.#store.locked(async () => {
        const known = this.#record;
        // If anything fails, the record may hold entries that the store does not.
        this.#record = undefined;
        const record = await this.#caughtUp(known);
        const result = await work(record);
        this.#record = record;
        return result;
      }),
    );
    this.#queue = done.catch(() => {});
    return done;
  }

  /** @param {GrowingRecord | undefined} known */
  async #caughtUp(known) {
    const { bytes, whole } = await this.#store.read(!known);
    const record = known && !whole ? known : new GrowingRecord();
    if (whole || bytes.length > 0) this.#lacksLineEnd = (bytes.at(-1) ?? LF) !== LF;
    const problems = bytes.length > 0 ? await record.load(bytes) : [];
    if (problems.length === 0) return record;
    const advice = ". If it is a damaged record, `turnrec recover` saves what it can.";
    throw new InvalidRecord(`${this.#store.name} is not a valid record`, problems, advice);
  }
}

/** Checks what the store holds, or gives it a header if it is empty. @param {Store} store */
export async function startWriter(store) {
  const writer = new Writer(store);
  try {
    await writer.append();
  } catch (error) {
    await writer.close();
    throw error;
  }
  return writer;
}

/**
 * A writer that keeps its record in memory, for an app that stores the entries itself.
 * @param {Source} [source] The JSON Lines of a record to continue.
 */
export async function createWriter(source = "") {
  const chunks = [toBytes(source).slice()];
  return startWriter({
    name: "the source",
    locked: (work) => work(),
    read: async (whole) => {
      const bytes = new Uint8Array(await new Blob(whole ? chunks : []).arrayBuffer());
      return { bytes, whole };
    },
    append: async (bytes) => void chunks.push(bytes.slice()),
    close: async () => {},
  });
}

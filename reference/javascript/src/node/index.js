// The entry point `turnrec/node`: a writer whose record is a file. It needs koffi, for the lock.

import { constants } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { LF } from "../lines.js";
import { startWriter } from "../writer.js";
import { withLock } from "./lock.js";

/** @import { FileHandle } from "node:fs/promises" */
/** @import { Store, Writer } from "../writer.js" */

/** How many of the last known bytes are compared, to notice a file that was rewritten. */
const TAIL = 256;
const BYTE_ORDER_MARK = 0xef;

/** @implements {Store} */
class FileStore {
  #file;
  #fsync;
  /** The size of what has been read or written, and its last bytes. */
  #size = 0;
  #tail = Buffer.alloc(0);

  /** @param {string} path @param {FileHandle} file @param {boolean} fsync */
  constructor(path, file, fsync) {
    this.name = path;
    this.#file = file;
    this.#fsync = fsync;
  }

  /** @template T @param {() => Promise<T>} work @returns {Promise<T>} */
  async locked(work) {
    for (;;) {
      const done = await withLock(this.#file.fd, async () => {
        const [held, named] = await Promise.all([
          this.#file.stat({ bigint: true }),
          stat(this.name, { bigint: true }),
        ]);
        if (!held.isFile()) throw new TypeError(`${this.name} is not a regular file`);
        return held.ino === named.ino && held.dev === named.dev && { result: await work() };
      });
      if (done) return done.result;
      // Another file has taken the name, as it does when a record is redacted in place.
      const replaced = this.#file;
      this.#file = await open(this.name, "r+");
      this.#size = 0;
      await replaced.close();
    }
  }

  /** @param {boolean} fromStart */
  async read(fromStart) {
    const { size } = await this.#file.stat();
    if (!fromStart && this.#size > 0) {
      const found = await this.#range(this.#size - this.#tail.length, size);
      const bytes = found.subarray(this.#tail.length);
      // Only whole lines can be checked apart, and a byte order mark may only start the file.
      const apart =
        bytes.length === 0 || (this.#tail.at(-1) === LF && bytes[0] !== BYTE_ORDER_MARK);
      if (apart && this.#tail.equals(found.subarray(0, this.#tail.length))) {
        return { bytes: this.#advance(bytes), whole: false };
      }
    }
    [this.#size, this.#tail] = [0, Buffer.alloc(0)];
    return { bytes: this.#advance(await this.#range(0, size)), whole: true };
  }

  /** @param {Uint8Array} bytes */
  async append(bytes) {
    try {
      for (let at = 0; at < bytes.length; ) {
        at += (await this.#file.write(bytes, at, bytes.length - at, this.#size + at)).bytesWritten;
      }
      if (this.#fsync) await this.#file.sync();
      if (this.#fsync && this.#size === 0) await syncFolderOf(this.name);
    } catch (error) {
      // A full disk would otherwise leave a torn line.
      await this.#file.truncate(this.#size);
      throw error;
    }
    this.#advance(bytes);
  }

  close() {
    return this.#file.close();
  }

  /** @param {Uint8Array} bytes */
  #advance(bytes) {
    this.#size += bytes.length;
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(-TAIL)]).subarray(-TAIL);
    return bytes;
  }

  /** @param {number} start @param {number} end */
  async #range(start, end) {
    const bytes = Buffer.alloc(Math.max(0, end - start));
    let at = 0;
    while (at < bytes.length) {
      const { bytesRead } = await this.#file.read(bytes, at, bytes.length - at, start + at);
      if (bytesRead === 0) break;
      at += bytesRead;
    }
    return bytes.subarray(0, at);
  }
}

/** Makes a new file's name durable. Windows cannot sync a folder. @param {string} path */
async function syncFolderOf(path) {
  if (process.platform === "win32") return;
  const folder = await open(dirname(await realpath(path)));
  await folder.sync().finally(() => folder.close());
}

/**
 * Opens a JSON Lines record to append to, or starts a chained one that only its owner can read.
 * @param {string} path
 * @param {{fsync?: boolean}} options With `fsync: false`, an entry survives a crash of the program,
 *   but may not survive one of the machine.
 * @returns {Promise<Writer>}
 */
export async function openWriter(path, { fsync = true } = {}) {
  if (/\.(ya?ml|gz)$/i.test(path)) {
    throw new TypeError(`${path}: only unpacked JSON Lines can be appended to`);
  }
  const name = resolve(path);
  const file = await open(name, constants.O_RDWR | constants.O_CREAT, 0o600);
  return startWriter(new FileStore(name, file, fsync));
}

// The lock of `append`. Node has no call for it, so koffi calls the operating system. A lock file
// or fcntl's locks would not do: other writers take flock's, and do not see those.

import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import koffi from "koffi";

/** @typedef {{tryLock: (fd: number) => boolean, unlock: (fd: number) => unknown}} Calls */

const LONGEST_PAUSE_MS = 16;

/** @returns {Calls} */
function posix() {
  const [EXCLUSIVE, NONBLOCKING, UNLOCK] = [2, 4, 8];
  const flock = koffi.load(null).func("int flock(int, int)");
  return {
    tryLock(fd) {
      if (flock(fd, EXCLUSIVE | NONBLOCKING) === 0) return true;
      if (koffi.errno() === constants.errno.EWOULDBLOCK) return false;
      throw new Error(`the file cannot be locked: flock failed with errno ${koffi.errno()}`);
    },
    unlock: (fd) => flock(fd, UNLOCK),
  };
}

/** @returns {Calls} */
function windows() {
  const [FAIL_IMMEDIATELY, EXCLUSIVE, LOCK_VIOLATION] = [1, 2, 33];
  const handleOf = koffi.load(null).func("intptr_t uv_get_osfhandle(int)");
  const kernel = koffi.load("kernel32.dll");
  const range = "uint32_t, uint32_t, uint32_t, void *";
  const lock = kernel.func(`int __stdcall LockFileEx(intptr_t, uint32_t, ${range})`);
  const unlock = kernel.func(`int __stdcall UnlockFileEx(intptr_t, ${range})`);
  const lastError = kernel.func("uint32_t __stdcall GetLastError()");
  // The last argument is an OVERLAPPED, whose zeros start the range at the first byte.
  const firstByte = () => [0, 1, 0, Buffer.alloc(32)];
  return {
    tryLock(fd) {
      if (lock(handleOf(fd), EXCLUSIVE | FAIL_IMMEDIATELY, ...firstByte())) return true;
      const error = lastError();
      if (error === LOCK_VIOLATION) return false;
      throw new Error(`the file cannot be locked: LockFileEx failed with error ${error}`);
    },
    unlock: (fd) => unlock(handleOf(fd), ...firstByte()),
  };
}

const calls = process.platform === "win32" ? windows() : posix();

/**
 * Runs `work` under the file's lock. This polls, since a few calls that block would take all the
 * threads of Node's pool, and the lock's holder may need one to finish.
 * @template T
 * @param {number} fd
 * @param {() => Promise<T>} work
 */
export async function withLock(fd, work) {
  for (let pause = 1; !calls.tryLock(fd); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    await sleep(pause);
  }
  try {
    return await work();
  } finally {
    calls.unlock(fd);
  }
}

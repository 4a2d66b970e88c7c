"""Appending to a JSON Lines record that others may append to as well: the rule `append`."""

import io
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from turnrec._core import fast
from turnrec._core.checker import Checker
from turnrec._core.errors import InvalidRecord, UsageError
from turnrec._core.record import Record, Snapshot, checked_record, grow
from turnrec._core.types import Entry
from turnrec._files.access import inputs_of, owner_only
from turnrec._files.compose import compose
from turnrec._files.endings import is_appendable
from turnrec._files.jsonl import stored_lines
from turnrec._files.keys import PrivateKey
from turnrec._files.locks import lock, unlock
from turnrec._files.read import check, naming, read
from turnrec._files.streams import BLOCK, PathLike
from turnrec._files.write import naming_os_errors, sync_folder


def check_appendable(path: str) -> None:
    """Raises UsageError if the name is that of a YAML or gzip file."""
    if not is_appendable(path):
        raise _not_appendable(path)


def _not_appendable(path: str) -> UsageError:
    advice = "convert it first: turnrec export FILE --format jsonl -o OUT.turnrec.jsonl"
    return UsageError(f"{path}: YAML and packed files cannot be appended to; {advice}")


class Appender:
    """A record's file, open for appending. With a `header`, a missing or empty file starts with it.

    Only its owner can read a file that this creates. The entries are kept in memory from the first
    call of `held` on, which reads the file again. With `hold`, they are kept from the start.
    """

    def __init__(
        self, path: PathLike, header: Entry | None = None, fsync: bool = True, hold: bool = False
    ) -> None:
        self.path, self._fsync = os.fspath(path), fsync
        check_appendable(self.path)
        self._real_path = os.path.realpath(path)  # An agent may change its working directory.
        self._thread_lock = threading.RLock()
        self._locked = False
        self._pending: list[bytes] | None = None  # Accepted, and still to be written.
        self._record: Record | None = checked_record([], Checker()) if hold else None
        self._open(self.path, "r+b" if header is None else "a+b")
        self._status, self._closed = os.fstat(self._file.fileno()), False
        self._reset()
        try:
            with self.locked():
                if not self.checker.graph.links:
                    if header is None:
                        self._check_file()  # Raises the error for an empty file.
                    else:
                        self.append(header)
                        sync_folder(self.path)
        except BaseException:
            self.close()
            raise

    def _open(self, path: str, mode: str) -> None:
        # Unbuffered, so that no half line waits in this process after a failed write.
        self._file = io.FileIO(path, mode, opener=owner_only)
        self._process = os.getpid()

    def _reset(self) -> None:
        """Forgets what was read, so that the file is read from its start under the next lock."""
        self.checker = Checker()
        self.checker.inputs = tuple(inputs_of(self._real_path))
        self._size = 0
        self._line = 1  # The line on which the byte at `_size` is.
        self._ends_line = True
        if self._record is not None:
            self._record = checked_record([], self.checker)

    def close(self) -> None:
        self._closed = True
        self._file.close()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the lock, with `checker` at the file's end. It may be nested."""
        with self._thread_lock:
            if self._locked:
                yield
                return
            if self._closed:
                raise UsageError(f"{self.path}: the writer is closed")
            if self._process != os.getpid():  # After a fork, parent and child would share one lock.
                self._file.close()
            if self._file.closed:
                self._open(self._real_path, "r+b")
            lock(self._file)
            self._locked = True
            try:
                self._read_new_entries()
                yield
            finally:
                self._locked = False
                unlock(self._file)
                # There an open file cannot be replaced, as by its redacted copy. Elsewhere it stays
                # open, since a new file could be given the inode of a closed one.
                if sys.platform == "win32":
                    self._file.close()

    def _read_new_entries(self) -> None:
        """Checks what others have appended since the file was last read."""
        status = os.fstat(self._file.fileno())
        if not os.path.samestat(self._status, os.stat(self._real_path)):
            raise UsageError(f"{self.path}: another file has taken this name; open it again")
        if status.st_size == self._size:
            return
        if status.st_size < self._size or not self._ends_line:
            self._reset()
        try:
            for line, raw, unreadable in stored_lines(self._new_blocks(), self._line):
                if unreadable:
                    raise unreadable
                self._accept(raw, line)
        except BaseException as error:
            self._reset()
            if isinstance(error, InvalidRecord):
                self._check_file()  # Raises with every problem, and with advice.
                raise _not_appendable(self.path) from None  # It is valid, in another form.
            raise

    def _check_file(self) -> None:
        """Reads through the open file, since on Windows the lock shuts out any other handle."""
        self._file.seek(0)
        self._file.name = self.path
        check(self._file)

    def _new_blocks(self) -> Iterator[bytes]:
        self._file.seek(self._size)
        while block := self._file.read(BLOCK):
            self._size += len(block)
            self._line += block.count(b"\n")
            self._ends_line = block.endswith(b"\n")
            yield block

    def _accept(self, raw: bytes, line: int) -> Entry:
        entry = fast.add_stored(self.checker, raw, line)
        if self._record is not None:
            grow(self._record, entry)
        return entry

    def append(self, entry: Entry, key: PrivateKey | None = None) -> Entry:
        """Completes the entry as `compose` does and appends it, or raises and appends nothing."""
        with self.together() as lines, naming(self.path):
            line = self._line + (not self._ends_line) + len(lines)
            raw = compose(self.checker, entry, line, key)
            added = self._accept(raw, line)
            lines.append(raw)
            return added

    def extend(self, entries: Sequence[Entry], key: PrivateKey | None = None) -> list[Entry]:
        """Appends several entries: all of them, or none."""
        with self.together():
            return [self.append(entry, key) for entry in entries]

    @contextmanager
    def together(self) -> Iterator[list[bytes]]:
        """A transaction: what is appended within is written at its end, or not at all if it raises.

        It may be nested. The first call of `held` must not be within it, since reading the file
        again would forget the entries that are not written yet.
        """
        with self.locked():
            if self._pending is not None:
                yield self._pending
                return
            lines = self._pending = []
            size, start = self._size, b"" if self._ends_line else b"\n"
            try:
                yield lines
                if lines:
                    data = start + b"\n".join([*lines, b""])
                    with naming_os_errors(self.path):
                        self._write(data)
                    self._size, self._line = size + len(data), self._line + len(start) + len(lines)
                    self._ends_line = True
            except BaseException as error:
                if lines or not isinstance(error, InvalidRecord):
                    self._reset()
                    with suppress(OSError):
                        self._file.truncate(size)  # A full disk must not leave a torn line.
                raise
            finally:
                self._pending = None

    def _write(self, data: bytes) -> None:
        self._file.seek(self._size)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
        if self._fsync:
            os.fsync(self._file.fileno())

    def held(self) -> Record:
        """The record held in memory and grows with the file. Use it only under the lock."""
        with self.locked():
            if self._record is None:
                self._record = checked_record([], self.checker)
                self._reset()
                self._read_new_entries()
            return self._record

    def record(self) -> Record:
        """The record as it is now, in constant time. It does not change with the file."""
        if self._closed:
            return read(self._real_path)
        with self.locked():
            return Snapshot(self.held())

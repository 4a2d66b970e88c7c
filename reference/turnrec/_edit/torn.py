"""Handles a *torn* line: a last line that a killed writer left unfinished (rule `recovery`)."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import escape, glob

from turnrec._core.errors import Error, InvalidRecord
from turnrec._core.record import Record, input_files_of
from turnrec._core.types import Entry
from turnrec._files.access import owner_only
from turnrec._files.compose import compose, now
from turnrec._files.endings import form_of, is_appendable
from turnrec._files.locks import lock
from turnrec._files.read import check, read, validate
from turnrec._files.streams import PathLike, blocks_of
from turnrec._files.write import created, serialise, sync_folder

_HEADER_START = b'{"type":"header"'


def set_torn_line_aside(path: PathLike) -> str | None:
    """Moves a half-written last line to a file beside the record, and notes that in the record.

    Gives a warning that says so. If the file is whole, or has any other damage, it is left alone.
    """
    with open(path, "r+b") as file:
        lock(file)
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read(1) in (b"\n", b""):
            return None
        file.seek(0)
        data = file.read()
        end = data.rfind(b"\n") + 1
        whole, torn = data[:end], data[end:]
        if not validate(io.BytesIO(data)):
            return None
        if whole:
            try:
                checker = check(io.BytesIO(whole))
            except InvalidRecord:
                return None
        elif not _HEADER_START.startswith(torn[: len(_HEADER_START)]) or torn.endswith(b"}"):
            return None  # It is some other file.
        aside = f"{os.fspath(path)}.{os.urandom(4).hex()}.torn"
        with open(aside, "xb", opener=owner_only) as kept:
            kept.write(torn)
            kept.flush()
            os.fsync(kept.fileno())
        sync_folder(aside)
        file.seek(end)
        file.truncate()
        if whole:
            loss = {"kept": len(checker.graph.links), "moved": 0, "unreadable": 1}
            note: Entry = {"type": "note", "time": now(), "kind": "recovery"}
            file.write(compose(checker, {**note, "meta": {"recovery": loss}}, 0) + b"\n")
    return f"the last line of {os.fspath(path)} was half-written, and is now in {aside}"


@contextmanager
def rewriting(path: PathLike) -> Iterator[tuple[Record, Callable[[Record], None]]]:
    """Gives a record, and a function that replaces it. Other writers wait, and so lose no entry."""
    if is_appendable(os.fspath(path)):
        set_torn_line_aside(path)
    with open(path, "rb") as file:
        lock(file)
        if not os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
            raise Error(f"{os.fspath(path)} has changed in the meantime; run the command again")

        def replace(record: Record) -> None:
            with created(path, True, input_files_of(record)) as new:
                new.writelines(serialise(record, form_of(os.fspath(path)) == "yaml"))
                # There an open file cannot be replaced. A writer that is waiting has it open too,
                # and so makes this fail. The slow flush to disk is done while the lock is held.
                if sys.platform == "win32":
                    new.flush()
                    os.fsync(new.fileno())
                    file.close()

        yield read(file), replace


def torn_files(path: PathLike) -> Iterator[str]:
    """The files in which torn lines of this record were set aside."""
    yield from glob(f"{escape(os.fspath(path))}.*.torn")


def read_whole_lines(path: PathLike) -> Record:
    """Reads a record without a last line that is torn, or that is being written just now."""
    try:
        return read(path)
    except InvalidRecord:
        with open(path, "rb") as file:
            data = b"".join(blocks_of(file))
        if data.endswith(b"\n") or b"\n" not in data:
            raise
    stream = io.BytesIO(data[: data.rfind(b"\n") + 1])
    stream.name = os.fspath(path)
    return read(stream)

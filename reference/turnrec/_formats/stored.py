"""A session as its agent stores it, and what the folders' `sessions.py` share.

Importing a log takes milliseconds, which is too long for a list of thousands. So a list reads only
the rows that it needs, and takes no more from them than a `Message` holds.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import orjson

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.streams import GZIP, open_waiting, opened, whole_lines
from turnrec._history.encodings import ZSTD
from turnrec._render.resume import MARK

# A log's first rows identify the session, and usually hold the user's first message.
_START_BYTES = 1 << 18
_BLOCK = 1 << 14
# Agents put their own text in the user's role inside tags or brackets, or under a heading.
_MARKUP = re.compile(r"\s*(?:[<\[#]|Caveat: |$)")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


class Message(NamedTuple):
    """`other` is text in the user's role of which only an import can tell who wrote it."""

    kind: Literal["user", "model", "other"]
    text: str
    time: float | None


class StoredSession(NamedTuple):
    id: str
    folders: tuple[str, ...]  # Where it was started, and then where it was moved to.
    changed: float  # Bookkeeping changes a log too, so this may be later than any message.
    log: Path | Callable[[], bytes]
    # Reads the messages lazily, from the last one back if it is given True.
    messages: Callable[[bool], Iterator[Message]]
    exported_from: str = ""  # The id of a record, if turnrec wrote the start of the log.


RowReader = Callable[[Json], Iterable[Message]]


def session_at(
    path: Path, id: object, folders: Iterable[object], first_row: Json, read_row: RowReader
) -> StoredSession:
    """The session in a log. `read_row` gives a row's messages."""
    mark = first_row.get(MARK)
    record = mark.get("record") if isinstance(mark, dict) else None
    try:
        changed = os.stat(path).st_mtime
    except OSError:  # Reading the log gives the error, and only this session is passed over.
        changed = 0
    return StoredSession(
        id if isinstance(id, str) else "",
        tuple(each for each in folders if isinstance(each, str) and each),
        changed,
        path,
        partial(_messages, path, read_row),
        record if isinstance(record, str) else "",
    )


def _messages(path: Path, read_row: RowReader, backwards: bool) -> Iterator[Message]:
    for row in rows(path, backwards):
        try:
            found = list(read_row(row))
        except (AttributeError, LookupError, TypeError):  # An import reports a misshapen row.
            continue
        yield from reversed(found) if backwards else found


def user_messages(content: Any, time: object, flagged: bool = False) -> Iterator[Message]:
    """The texts of a message in the user's role. `flagged` says that the agent wrote the row."""
    for text in _texts(content):
        is_plain = not (flagged or _MARKUP.match(text) or "\n<" in text)
        yield Message("user" if is_plain else "other", text, seconds(time))


def model_message(content: Any, time: object) -> Message:
    return Message("model", "".join(_texts(content)), seconds(time))


def _texts(content: Any) -> list[str]:
    """The texts in a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    blocks = content if isinstance(content, list) else [content]
    return [
        text
        for block in blocks
        if isinstance(block, dict) and isinstance(text := block.get("text"), str)
    ]


def seconds(time: object) -> float | None:
    """An ISO time, or a number of milliseconds, as seconds since 1970."""
    try:
        found = time / 1000 if type(time) is int else datetime.fromisoformat(str(time)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return found if 0 < found < 1e10 else None


def folder_from_env(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def start_of(path: Path) -> bytes:
    """The first whole lines of a log."""
    start = b""
    with opened(path, (GZIP, ZSTD)) as (_, blocks):
        for lines in whole_lines(blocks):
            if len(start := start + lines + b"\n") > _START_BYTES:
                break
    return start


def first_row_with(path: Path, member: str) -> Json:
    """A log's first row that has the member. It is empty if the file is damaged or missing."""
    with suppress(OSError, Error):
        return next((row for row in rows(path) if member in row), {})
    return {}


def rows(path: Path, backwards: bool = False) -> Iterator[Json]:
    """The objects in a log, without its damaged lines. A `.json` file is one object."""
    with open_waiting(path, _BLOCK) as file:
        lines: Iterable[bytes]
        if path.name.endswith(".json"):
            lines = [file.read()]
        elif path.name.endswith((".gz", ".zst")):
            lines = reversed(list(_unpacked(file))) if backwards else _unpacked(file)
        else:
            lines = _from_the_end(file) if backwards else file
        for line in lines:
            if isinstance(row := parsed(line), dict):
                yield row


def parsed(data: bytes) -> Any:
    """The JSON value, or None. JavaScript may cut an emoji in half, which orjson refuses."""
    try:
        return orjson.loads(data)
    except ValueError:
        with suppress(ValueError):
            return orjson.loads(_SURROGATE.sub(rb"\\ufffd", data).decode("utf-8-sig", "replace"))
    return None


def _unpacked(file: IO[bytes]) -> Iterator[bytes]:
    with opened(file, (GZIP, ZSTD)) as (_, blocks):
        for lines in whole_lines(blocks):
            yield from lines.split(b"\n")


def _from_the_end(file: IO[bytes]) -> Iterator[bytes]:
    end, size, unfinished = file.seek(0, os.SEEK_END), _BLOCK, b""
    while end:
        start = file.seek(max(end - size, 0))
        unfinished, *lines = (file.read(end - start) + unfinished).split(b"\n")
        yield from filter(None, reversed(lines))
        end, size = start, size * 2
    yield unfinished

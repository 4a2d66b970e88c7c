"""A session as its agent stores it, and what the folders' `sessions.py` share."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.streams import GZIP, ZSTD, opened, whole_lines

# A log's first rows say whose it is, and usually what the person first wrote.
_START = 1 << 18


@dataclass(frozen=True)
class Stored:
    """`log` is a file, or else makes the log's bytes. `time` is that of its last change."""

    time: float
    log: Path | Callable[[], bytes]


def in_file(path: Path) -> Stored:
    return Stored(path.stat().st_mtime, path)


def overridden(variable: str, usual: str) -> Path:
    """The folder that an environment variable names, or else the usual one."""
    return Path(os.environ.get(variable) or usual).expanduser().absolute()


def start_of(path: Path) -> bytes:
    """The first whole lines of a log."""
    start = b""
    with opened(path, (GZIP, ZSTD)) as (_, blocks):
        for lines in whole_lines(blocks):
            if len(start := start + lines + b"\n") > _START:
                break
    return start


def first_with(path: Path, member: str) -> Json:
    """The first row that has the member. It is empty for a damaged file, or one that has gone."""
    with suppress(OSError, Error):
        return next((row for row in _rows(path) if member in row), {})
    return {}


def _rows(path: Path) -> Iterator[Json]:
    with opened(path, (GZIP, ZSTD)) as (_, blocks):
        for lines in whole_lines(blocks):
            yield from map(_object, lines.split(b"\n"))


def settings(path: Path) -> Json:
    """An agent goes on without settings that it cannot read, and so do we."""
    return _object(path.read_bytes()) if path.is_file() else {}


def _object(data: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}

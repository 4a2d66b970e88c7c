"""A session as its agent stores it, and what the folders' `sessions.py` share."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.streams import GZIP, opened, whole_lines
from turnrec._history.encodings import ZSTD
from turnrec._traits.shapes import has

# A log's first rows identify the session, and usually hold the user's first message.
_START_BYTES = 1 << 18


@dataclass(frozen=True)
class StoredSession:
    """A session: the time of its last change, and its log's path or a function for its bytes."""

    time: float
    log: Path | Callable[[], bytes]


def session_at(path: Path) -> StoredSession:
    return StoredSession(path.stat().st_mtime, path)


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
    with suppress(OSError, Error), opened(path, (GZIP, ZSTD)) as (_, blocks):
        for lines in whole_lines(blocks):
            for line in lines.split(b"\n"):
                with suppress(ValueError, RecursionError):
                    if has(row := json.loads(line), member):
                        return dict(row)
    return {}

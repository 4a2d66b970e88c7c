"""A session as its agent stores it, and what the folders' `sessions.py` share."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.streams import GZIP, opened, whole_lines
from turnrec._history.encodings import ZSTD
from turnrec._traits.shapes import at, has

# A log's first rows identify the session, and usually hold the user's first message.
_START_BYTES = 1 << 18


@dataclass(frozen=True)
class StoredSession:
    """A session: the time of its last change, and its log's path or a function for its bytes."""

    time: float
    log: Path | Callable[[], bytes]


@dataclass(frozen=True)
class Setup:
    """What the user has set in an agent. For None, the agent's row has the default."""

    # Given by an agent that would otherwise take its model from the log that we write.
    model: str | None = None
    window: int | None = None
    # Given its window, the number of tokens at which the agent compacts.
    compacts_at: Callable[[int], int] | None = None


def positive_int(value: Json, *path: str) -> int | None:
    found = at(value, *path)
    return found if type(found) is int and found > 0 else None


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


def read_settings(*paths: Path) -> Json:
    """Merges JSON or TOML files, of which later ones win. An unreadable file is skipped."""
    found: Json = {}
    for path in paths:
        with suppress(OSError, ValueError, RecursionError):
            text = path.read_text("utf-8-sig")
            value = tomllib.loads(text) if path.suffix == ".toml" else _parse_jsonc(text)
            if isinstance(value, dict):
                found = _merged(found, value)
    return found


def _parse_jsonc(text: str) -> object:
    """Parses JSON that may have comments and trailing commas."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(rf'("(?:[^"\\]|\\.)*")|{extra}', r"\1", text, flags=re.DOTALL)
    return json.loads(text)


def _merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: _merged(earlier.get(name), each) for name, each in later.items()}
    return later

"""A session as its agent stores it, and what the folders' `sessions.py` share."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.streams import GZIP, opened, whole_lines
from turnrec._history.encodings import ZSTD
from turnrec._traits.shapes import at

# A log's first rows say whose it is, and usually what the person first wrote.
_START = 1 << 18


@dataclass(frozen=True)
class Stored:
    """`log` is a file, or else makes the log's bytes. `time` is that of its last change."""

    time: float
    log: Path | Callable[[], bytes]


@dataclass(frozen=True)
class Setup:
    """What the user has set in an agent. None leaves it to the agent's row."""

    # Given by an agent that would otherwise take its model from the log that we write.
    model: str | None = None
    window: int | None = None
    # From the window, the size at which the agent compacts.
    compacts_at: Callable[[int], int] | None = None


def size(value: Json, *path: str) -> int | None:
    found = at(value, *path)
    return found if type(found) is int and found > 0 else None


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


def settings(*paths: Path) -> Json:
    """Later files outrank earlier ones. One that cannot be read is passed over."""
    found: Json = {}
    for path in paths:
        with suppress(OSError, ValueError, RecursionError):
            text = path.read_text("utf-8-sig")
            value = tomllib.loads(text) if path.suffix == ".toml" else json.loads(_strict(text))
            found = _merged(found, value) if isinstance(value, dict) else found
    return found


def _strict(text: str) -> str:
    """JSON without the comments and last commas that settings may have."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(rf'("(?:[^"\\]|\\.)*")|{extra}', r"\1", text, flags=re.DOTALL)
    return text


def _merged(lower: Any, upper: Any) -> Any:
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {name: _merged(lower.get(name), each) for name, each in upper.items()}
    return upper


def _object(data: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}

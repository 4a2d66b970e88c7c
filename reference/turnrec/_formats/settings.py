"""What the folders' `settings.py` share: reading a settings file, and the result."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._core.types import Json
from turnrec._traits.shapes import at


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

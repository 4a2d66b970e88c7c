"""What the folders' `settings.py` share: an agent's list of models, its settings and arguments."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from turnrec._core.types import Json
from turnrec._traits.shapes import at


@dataclass(frozen=True)
class Setup:
    """How an agent will run. For None, its list of models or its row has the default."""

    model: str | None = None
    window: int | None = None
    # Given its window, the number of tokens at which the agent compacts.
    compacts_at: Callable[[int], int] | None = None
    # The arguments that it needs in order to run in this way, besides the user's.
    arguments: Sequence[str] = ()


def listed_model(package: str, provider: str | None, model: str | None) -> Json:
    """A model's row in the folder's `windows.json`. It is empty if the agent does not list it.

    An agent that runs one maker's models lists them without a provider.
    """
    rows = (row for row in _windows(package) if row.get("provider", provider) == provider)
    return next((row for row in rows if model in row["models"]), {})


@cache
def _windows(package: str) -> list[Json]:
    """reference/generate/agent_windows.py writes the file."""
    return list(json.loads(files(package).joinpath("windows.json").read_bytes())["windows"])


def positive_int(value: Json, *path: str) -> int | None:
    found = at(value, *path)
    # A float counts too, since an agent written in JavaScript reads 1000.0 as 1000.
    return int(found) if type(found) in (int, float) and 1 <= found < 2**53 else None


def read_settings(*sources: Path | str) -> Json:
    """Merges JSON or TOML files, and JSON texts. Later ones win. An unreadable one is skipped."""
    return dict(reduce(merged, filter(None, map(parsed, sources)), {}))


def parsed(source: Path | str) -> Json | None:
    """The settings in a file or a JSON text. None if they cannot be read."""
    with suppress(OSError, ValueError, RecursionError):
        text = source if isinstance(source, str) else source.read_text("utf-8-sig")
        is_toml = isinstance(source, Path) and source.suffix == ".toml"
        if isinstance(value := tomllib.loads(text) if is_toml else _parse_jsonc(text), dict):
            return value
    return None


def _parse_jsonc(text: str) -> object:
    """Parses JSON that may have comments and trailing commas."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(rf'("(?:[^"\\]|\\.)*")|{extra}', r"\1", text, flags=re.DOTALL)
    return json.loads(text)


def merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: merged(earlier.get(name), each) for name, each in later.items()}
    return later


def project_folders(project: str) -> list[Path]:
    """The folders from the root of the project's repository, or of its drive, down to it."""
    above = [Path(project), *Path(project).parents]
    root = next((n for n, folder in enumerate(above) if (folder / ".git").exists()), len(above))
    return above[root::-1]

"""What the user has set in Claude Code: its model and its window."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.claude_code import FORMAT, KEPT_FREE, USUAL_WINDOW
from turnrec._formats.claude_code.sessions import own_folder
from turnrec._formats.settings import Setup, listed_model, read_settings
from turnrec._traits.arguments import option_value
from turnrec._traits.shapes import at, string_at

_SUMMARY_TOKENS = 20_000  # A percentage of the window does not count these.


def setup(project: str, model: str | None, arguments: Sequence[str]) -> Setup:
    local = (Path(project, ".claude", name) for name in ("settings.json", "settings.local.json"))
    passed = option_value(arguments, "--settings")  # A file, or JSON.
    found = read_settings(own_folder() / "settings.json", *local, Path(passed), passed)
    env: Json = {**os.environ, **(found["env"] if isinstance(found.get("env"), dict) else {})}
    chosen = model or string_at(env, "ANTHROPIC_MODEL") or string_at(found, "model")
    # Unless a model is chosen, it takes that of the log's last reply, and warns if it cannot.
    needed = () if chosen else ("--model", "default")
    name = (chosen or "default").removeprefix("anthropic/")
    name = _mapped(name, env) or name
    window = _window(name, found, env, option_value(arguments, "--autocompact"))
    percent = min(_number(env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")) or 100, 100)

    def compacts_at(window: int) -> int:
        return min(window - KEPT_FREE, (window - _SUMMARY_TOKENS) * percent // 100)

    return Setup(name, window, compacts_at, needed)


def _mapped(name: str, env: Mapping[str, object]) -> str:
    """The model that the user has put in the place of an alias, such as `opus`. Empty if none."""
    resolved = listed_model(FORMAT.package, None, name).get("name", "")
    if not resolved or name.startswith("claude-"):
        return ""
    return string_at(env, f"ANTHROPIC_DEFAULT_{resolved.split('-')[1].upper()}_MODEL")


def _window(name: str, found: Json, env: Json, passed: str) -> int | None:
    """The window, if the settings make it differ from the model's usual one."""
    listed = listed_model(FORMAT.package, None, name)
    most = listed.get("max_window") or _number(env.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))
    # Another server may answer to an alias with any model.
    is_unsure = env.get("ANTHROPIC_BASE_URL") and not name.startswith("claude-")
    if listed and (is_unsure or env.get("CLAUDE_CODE_DISABLE_1M_CONTEXT") not in (None, "", "0")):
        most = USUAL_WINDOW
    asked = _number(
        env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        or passed
        or at(found, "modelSettings", listed.get("name", name), "autoCompactWindow")
        or found.get("autoCompactWindow")
    )
    window = asked or listed.get("window") or most
    window = window and min(window, most or USUAL_WINDOW)
    return None if window == listed.get("window") else window


def _number(value: object) -> int | None:
    """Reads 150000, "150000" or "150k". None for anything else, such as "auto"."""
    found = re.fullmatch(r"([0-9]{1,9})(?:\.0+)?([km]?)", str(value).lower())
    return int(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]] if found else None

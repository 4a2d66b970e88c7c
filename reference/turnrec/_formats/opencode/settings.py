"""What the user has set in OpenCode: its agent, its model and its window."""

import os
from collections.abc import Sequence
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.opencode import DEFAULT_AGENT, FORMAT, MOST_OUTPUT
from turnrec._formats.settings import (
    Setup,
    listed_model,
    positive_int,
    project_folders,
    read_settings,
)
from turnrec._formats.stored import folder_from_env
from turnrec._traits.arguments import option_value
from turnrec._traits.makers import maker_of
from turnrec._traits.shapes import at, objects, string_at

_NAMES = ("opencode.json", "opencode.jsonc")
_MOST_RESERVED = 20_000  # What it keeps free of an input limit, by default.


def setup(project: str, model: str | None, arguments: Sequence[str]) -> Setup:
    """OpenCode continues with the model and the agent that the log names, and it must name both."""
    found = _settings(project)
    passed, default = option_value(arguments, "--agent"), string_at(found, "default_agent")
    needed = ("--agent", default) if default and not passed else ()
    of_agent = string_at(found, "agent", passed or default or DEFAULT_AGENT, "model")
    model = model or of_agent or string_at(found, "model") or _last_chosen()
    if model and "/" not in model and (maker := maker_of(model)):
        model = f"{maker}/{model}"  # It takes no model without its provider.
    provider, _, name = (model or "").partition("/")
    listed = listed_model(FORMAT.package, provider, name)
    limit = at(found, "provider", provider, "models", name, "limit")
    sizes = (positive_int(limit, "context"), positive_int(limit, "input"))
    window = min(filter(None, sizes), default=None)
    free = min(positive_int(limit, "output") or listed.get("output") or MOST_OUTPUT, MOST_OUTPUT)
    if sizes[1] or "input" in listed:
        free = positive_int(found, "compaction", "reserved") or min(free, _MOST_RESERVED)
        window = window and min(window, sizes[1] or listed["input"])
    return Setup(model, window, lambda window: window - free, needed)


def _last_chosen() -> str | None:
    folder = folder_from_env("XDG_STATE_HOME", "~/.local/state") / "opencode"
    recent = objects(read_settings(folder / "model.json").get("recent"))
    return next((f"{string_at(m, 'providerID')}/{string_at(m, 'modelID')}" for m in recent), None)


def _settings(project: str) -> Json:
    """The layers of OpenCode's settings, merged in its order."""
    own = folder_from_env("XDG_CONFIG_HOME", "~/.config") / "opencode"
    files = [own / name for name in ("config.json", *_NAMES)]
    if named := os.environ.get("OPENCODE_CONFIG"):
        files.append(Path(named))
    folders = project_folders(project)
    folders += [each / ".opencode" for each in (*reversed(folders), Path.home())]
    if named := os.environ.get("OPENCODE_CONFIG_DIR"):
        folders.append(Path(named))
    files += (folder / name for folder in folders for name in _NAMES)
    return read_settings(*files, os.environ.get("OPENCODE_CONFIG_CONTENT", ""))

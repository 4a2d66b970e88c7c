"""What the user has set in OpenCode: its model and its window."""

import os
from collections.abc import Iterator
from pathlib import Path

from turnrec._formats.opencode import MOST_OUTPUT
from turnrec._formats.settings import Setup, positive_int, read_settings
from turnrec._formats.stored import folder_from_env
from turnrec._traits.makers import maker_of
from turnrec._traits.shapes import at, objects, string_at


def setup(project: str, model: str | None) -> Setup:
    """OpenCode continues with the model that the log names, and a log must name one."""
    found = read_settings(*_settings_files(project))
    state_folder = folder_from_env("XDG_STATE_HOME", "~/.local/state") / "opencode"
    state = read_settings(state_folder / "model.json")
    recent = (
        f"{string_at(m, 'providerID')}/{string_at(m, 'modelID')}"
        for m in objects(state.get("recent"))
    )
    model = model or string_at(found, "model") or next(recent, None)
    if model and "/" not in model and (maker := maker_of(model)):
        model = f"{maker}/{model}"  # It takes no model without its provider.
    provider, _, name = (model or "").partition("/")
    limit = at(found, "provider", provider, "models", name, "limit")
    output = min(positive_int(limit, "output") or MOST_OUTPUT, MOST_OUTPUT)
    return Setup(model, positive_int(limit, "context"), lambda window: window - output)


def _settings_files(project: str) -> Iterator[Path]:
    names = ("opencode.json", "opencode.jsonc")
    own = folder_from_env("XDG_CONFIG_HOME", "~/.config") / "opencode"
    yield from (own / name for name in ("config.json", *names))
    if named := os.environ.get("OPENCODE_CONFIG"):
        yield Path(named)
    above = [Path(project), *Path(project).parents]
    root = next((n for n, folder in enumerate(above) if (folder / ".git").exists()), len(above))
    for inner in ("", ".opencode"):
        yield from (folder / inner / name for folder in above[root::-1] for name in names)

"""What the user has set in Codex: its provider, its model and its window."""

import os
import tomllib
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.codex import FORMAT, USUAL_WINDOW
from turnrec._formats.codex.sessions import own_folder
from turnrec._formats.settings import (
    Setup,
    listed_model,
    merged,
    parsed,
    positive_int,
    project_folders,
    read_settings,
)
from turnrec._traits.arguments import option_value, option_values
from turnrec._traits.shapes import at, objects, string_at


def setup(project: str, model: str | None, arguments: Sequence[str]) -> Setup:
    found = _settings(project, arguments)
    # With --oss, Codex takes a local model of its own choice in place of the settings' one.
    model = model or ("gpt-oss" if "--oss" in arguments else string_at(found, "model")) or None
    name = (model or "").removeprefix("openai/")
    window = _usable(positive_int(found, "model_context_window"))
    most = listed_model(FORMAT.package, None, name).get("max_window", USUAL_WINDOW)
    if catalog := string_at(found, "model_catalog_json"):
        models = objects(read_settings(own_folder() / os.path.expanduser(catalog)).get("models"))
        if own := next((each for each in models if each.get("slug") == name), None):
            window = window or _usable(positive_int(own, "context_window"))
            most = _usable(positive_int(own, "max_context_window")) or window
    limit = positive_int(found, "model_auto_compact_token_limit")
    return Setup(
        model,
        window and min(window, most),
        (lambda window: min(limit, window * 90 // 95)) if limit else None,
    )


def provider(project: str, arguments: Sequence[str]) -> str | None:
    """The provider that a new session would have. None if the settings do not tell it.

    Codex sends a resumed session to the provider that its log names, whatever the settings say.
    """
    if any(os.path.exists(path) and parsed(path) is None for path in _own_files(arguments)):
        return None  # Codex reads a later version of TOML than Python does.
    found = _settings(project, arguments)
    if "--oss" in arguments:
        local = option_value(arguments, "--local-provider") or string_at(found, "oss_provider")
        return local or None
    return string_at(found, "model_provider") or "openai"


def _usable(context_window: int | None) -> int | None:
    return context_window and context_window * 95 // 100


def _own_files(arguments: Sequence[str]) -> list[Path]:
    """The system's settings, the user's, the profile's, and last those that outrank all others."""
    system = Path("/etc/codex")
    if os.name == "nt":
        system = Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "OpenAI", "Codex")
    files = [system / "config.toml", own_folder() / "config.toml"]
    if profile := option_value(arguments, "--profile", "-p"):
        files.append(own_folder() / f"{profile}.config.toml")
    return [*files, system / "managed_config.toml"]


def _settings(project: str, arguments: Sequence[str]) -> Json:
    """The layers of Codex's settings, merged in its order."""
    *files, managed = _own_files(arguments)
    found = read_settings(*files)
    folders = project_folders(project)
    if any(at(found, "projects", str(each), "trust_level") == "trusted" for each in folders):
        own = (each / ".codex" for each in folders if each / ".codex" != own_folder())
        local = read_settings(*(each / "config.toml" for each in own))
        # A repository may not choose where the conversation is sent.
        found = merged(found, {k: v for k, v in local.items() if not k.endswith("_provider")})
    overrides = map(_override, option_values(arguments, "--config", "-c"))
    return dict(reduce(merged, [found, *overrides, read_settings(managed)]))


def _override(assignment: str) -> Json:
    """A `key=value` argument. A value that is not TOML is a string."""
    key, _, value = assignment.partition("=")
    try:
        return {key.strip(): tomllib.loads(f"value = {value}")["value"]}
    except ValueError:
        return {key.strip(): value.strip()}

"""Where pi keeps its sessions."""

import re
from collections.abc import Iterator
from pathlib import Path

from turnrec._core.types import Json
from turnrec._files.compose import now
from turnrec._formats.stored import (
    Setup,
    StoredSession,
    first_row_with,
    folder_from_env,
    positive_int,
    read_settings,
    session_at,
)
from turnrec._traits.shapes import at, objects, string_at


def stored(project: str) -> Iterator[StoredSession]:
    for path in _sessions_folder(project).glob("*.jsonl"):
        if first_row_with(path, "cwd").get("cwd") == project:  # Projects may share a folder.
            yield session_at(path)


def new_log_path(project: str, session: str) -> Path:
    return _sessions_folder(project) / f"{re.sub('[:.]', '-', now())}_{session}.jsonl"


def setup(project: str, model: str | None) -> Setup:
    """Unless it is given a model, pi continues with the model of the log's last reply."""
    found = _settings(project)
    default = string_at(found, "defaultProvider"), string_at(found, "defaultModel")
    model = model or ("/".join(default) if all(default) else None)
    provider, _, name = (model or "").partition("/")
    of_provider = at(read_settings(own_folder() / "models.json"), "providers", provider)
    listed = (each for each in objects(at(of_provider, "models")) if each.get("id") == name)
    window = positive_int(of_provider, "modelOverrides", name, "contextWindow")
    reserve = positive_int(found, "compaction", "reserveTokens")
    return Setup(
        model,
        window or positive_int(next(listed, {}), "contextWindow"),
        (lambda window: window - reserve) if reserve else None,
    )


def own_folder() -> Path:
    return folder_from_env("PI_CODING_AGENT_DIR", "~/.pi/agent")


def _settings(project: str) -> Json:
    return read_settings(own_folder() / "settings.json", Path(project, ".pi", "settings.json"))


def _sessions_folder(project: str) -> Path:
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", project))
    usual = str(own_folder() / "sessions" / f"--{name}--")
    configured = string_at(_settings(project), "sessionDir")
    return folder_from_env("PI_CODING_AGENT_SESSION_DIR", configured or usual)

"""Where pi keeps its sessions."""

import re
from collections.abc import Iterator
from pathlib import Path

from turnrec._core.types import Json
from turnrec._files.compose import now
from turnrec._formats.settings import read_settings
from turnrec._formats.stored import (
    StoredSession,
    first_row_with,
    folder_from_env,
    session_at,
)
from turnrec._traits.shapes import string_at


def stored(project: str) -> Iterator[StoredSession]:
    for path in _sessions_folder(project).glob("*.jsonl"):
        if first_row_with(path, "cwd").get("cwd") == project:  # Projects may share a folder.
            yield session_at(path)


def new_log_path(project: str, session: str) -> Path:
    return _sessions_folder(project) / f"{re.sub('[:.]', '-', now())}_{session}.jsonl"


def own_folder() -> Path:
    return folder_from_env("PI_CODING_AGENT_DIR", "~/.pi/agent")


def user_settings(project: str) -> Json:
    return read_settings(own_folder() / "settings.json", Path(project, ".pi", "settings.json"))


def _sessions_folder(project: str) -> Path:
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", project))
    usual = str(own_folder() / "sessions" / f"--{name}--")
    configured = string_at(user_settings(project), "sessionDir")
    return folder_from_env("PI_CODING_AGENT_SESSION_DIR", configured or usual)

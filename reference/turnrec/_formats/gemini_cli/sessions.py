"""Where Gemini CLI keeps its sessions."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from turnrec._formats.settings import read_settings
from turnrec._formats.stored import (
    StoredSession,
    first_row_with,
    folder_from_env,
    session_at,
)
from turnrec._traits.shapes import string_at


def stored(project: str) -> Iterator[StoredSession]:
    in_sandbox = own_folder().parent / ".cache" / ".gemini"  # On macOS.
    for folder in (own_folder(), in_sandbox):
        short = string_at(
            read_settings(folder / "projects.json"), "projects", os.path.normcase(project)
        )
        for name in filter(None, (short, project_hash(project))):  # Older versions used the hash.
            for path in (folder / "tmp" / name / "chats").glob("session-*.json*"):
                if first_row_with(path, "sessionId").get("kind") != "subagent":
                    yield session_at(path)


def own_folder() -> Path:
    return folder_from_env("GEMINI_CLI_HOME", "~") / ".gemini"


def new_log_path(project: str, session: str) -> None:
    """Gemini CLI takes a log from any folder. Only it can add one to its own folder."""


def project_hash(project: str) -> str:
    return sha256(os.fsencode(project)).hexdigest()

"""Where Gemini CLI keeps its sessions."""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.settings import read_settings
from turnrec._formats.stored import (
    Message,
    StoredSession,
    first_row_with,
    folder_from_env,
    model_message,
    session_at,
    user_messages,
)


def stored(known: Sequence[str]) -> Iterator[StoredSession]:
    in_sandbox = own_folder().parent / ".cache" / ".gemini"  # On macOS.
    for top in (own_folder(), in_sandbox):
        listed = read_settings(top / "projects.json").get("projects")
        names = listed if isinstance(listed, dict) else {}
        # Older versions named a project by its hash.
        folders = {project_hash(folder): folder for folder in (*names, *known)}
        folders |= {str(name): folder for folder, name in names.items()}
        for path in (top / "tmp").glob("*/chats/session-*.json*"):
            first, folder = first_row_with(path, "sessionId"), folders.get(path.parts[-3])
            if first.get("kind") != "subagent":
                yield session_at(path, first.get("sessionId"), [folder], first, _messages)


def _messages(row: Json) -> Iterator[Message]:
    for message in row.get("$set", row).get("messages", [row]):
        content, time = message.get("content"), message.get("timestamp")
        if message.get("type") == "user":
            yield from user_messages(content, time)
        elif message.get("type") == "gemini":
            yield model_message(content, time)


def own_folder() -> Path:
    return folder_from_env("GEMINI_CLI_HOME", "~") / ".gemini"


def new_log_path(project: str, session: str) -> None:
    """Gemini CLI takes a log from any folder. Only it can add one to its own folder."""


def project_hash(project: str) -> str:
    return sha256(os.fsencode(project)).hexdigest()

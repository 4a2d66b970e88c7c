"""Where pi keeps its sessions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from turnrec._core.types import Json
from turnrec._files.compose import now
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
from turnrec._traits.shapes import string_at


def stored(known: Sequence[str]) -> Iterator[StoredSession]:
    folders = set(map(_sessions_folder, known))
    if any(folder.parent == own_folder() / "sessions" for folder in folders):
        folders.update((own_folder() / "sessions").glob("*/"))
    for folder in folders:
        for path in folder.glob("*.jsonl"):
            first = first_row_with(path, "cwd")
            yield session_at(path, first.get("id"), [first.get("cwd")], first, _messages)


def _messages(row: Json) -> Iterator[Message]:
    if row["type"] == "custom_message":
        yield from user_messages(row["content"], row.get("timestamp"), flagged=True)
    elif row["type"] == "message" and row["message"]["role"] == "user":
        yield from user_messages(row["message"]["content"], row.get("timestamp"))
    elif row["type"] == "message" and row["message"]["role"] == "assistant":
        yield model_message(row["message"]["content"], row.get("timestamp"))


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

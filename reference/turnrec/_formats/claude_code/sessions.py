"""Where Claude Code keeps its sessions, and how it runs `turnrec hook`."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.stored import (
    Message,
    StoredSession,
    first_row_with,
    folder_from_env,
    model_message,
    session_at,
    user_messages,
)
from turnrec._traits.format import Hooks
from turnrec._traits.shapes import string_at

_LONGEST_FOLDER = 200
_CHOSEN_FOLDER = re.compile(r"(?ai)(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[\w-]{1,64}")


def stored(known: Sequence[str]) -> Iterator[StoredSession]:
    by_name = {os.path.normcase(project_folder(folder)): folder for folder in reversed(known)}
    for project in (own_folder() / "projects").glob("*/"):
        name = os.path.normcase(project.name)
        for path in project.glob("*.jsonl"):
            if path.name.startswith("agent-"):
                continue
            first = first_row_with(path, "uuid")
            if first.get("isSidechain"):
                continue
            cwd = string_at(first, "cwd")
            # A log is moved when its session enters a worktree. A name does not say which folder
            # it stands for, since /a/b-c and /a/b/c have the same.
            is_moved = not cwd or os.path.normcase(project_folder(cwd)) != name
            folders = cwd, by_name.get(name) if is_moved else None
            yield session_at(path, first.get("sessionId"), folders, first, _messages)


def _messages(row: Json) -> Iterator[Message]:
    if row.get("isSidechain"):
        return
    if row["type"] == "user":
        flagged = row.get("isMeta") or row.get("isCompactSummary") or "planContent" in row
        yield from user_messages(row["message"]["content"], row.get("timestamp"), flagged)
    elif row["type"] == "assistant" and row["message"].get("model") != "<synthetic>":
        yield model_message(row["message"]["content"], row.get("timestamp"))
    elif row["type"] == "attachment" and row["attachment"]["type"] == "queued_command":
        yield from user_messages(row["attachment"]["prompt"], row.get("timestamp"))


def new_log_path(project: str, session: str) -> Path:
    return _sessions_folder(project) / f"{session}.jsonl"


def own_folder() -> Path:
    return folder_from_env("CLAUDE_CONFIG_DIR", "~/.claude")


def _sessions_folder(project: str) -> Path:
    return own_folder() / "projects" / project_folder(project)


def project_folder(cwd: str) -> str:
    """Claude Code's name for a project. A chosen name counts only beside CLAUDE_CONFIG_DIR."""
    chosen = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    if _CHOSEN_FOLDER.fullmatch(chosen) and os.environ.get("CLAUDE_CONFIG_DIR"):
        return chosen
    return _encoded(unicodedata.normalize("NFC", cwd) if sys.platform == "darwin" else cwd)


@cache
def _encoded(cwd: str) -> str:
    """It counts in UTF-16 code units, as JavaScript does."""
    utf16 = cwd.encode("utf-16-be", "surrogatepass")
    units = [int.from_bytes(utf16[index : index + 2]) for index in range(0, len(utf16), 2)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST_FOLDER:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_FOLDER]}-{digits}"


def _why_hooks_are_off(settings: Json, _: object) -> str | None:
    if settings.get("disableAllHooks") is True:
        return "The hook does not run while disableAllHooks is true in these settings."
    return None


HOOKS = Hooks(
    settings=lambda: own_folder() / "settings.json",
    # Not PreCompact or PostCompact: Claude Code tells the model of each command that ran at those.
    events={
        "SessionStart": {"timeout": 60},
        "Stop": {"async": True},
        "SessionEnd": {"timeout": 60},
    },
    # Of a longer text, the model may get only a preview.
    limit=9000,
    size=lambda text: len(text.encode("utf-16-le")) // 2,  # As JavaScript counts.
    advice="It runs in Claude Code's next session, once you have trusted that session's folder.",
    why_off=_why_hooks_are_off,
)

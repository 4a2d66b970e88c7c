"""Where Claude Code keeps its sessions, and how it runs `turnrec hook`."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.stored import (
    StoredSession,
    first_row_with,
    folder_from_env,
    session_at,
)
from turnrec._traits.format import Hooks

_LONGEST_FOLDER = 200


def stored(project: str) -> Iterator[StoredSession]:
    for path in _sessions_folder(project).glob("*.jsonl"):
        if path.name.startswith("agent-"):
            continue
        # The projects /a/b-c and /a/b/c share a folder.
        cwd = unicodedata.normalize("NFC", str(first_row_with(path, "cwd").get("cwd", project)))
        if cwd == unicodedata.normalize("NFC", project) or _sessions_folder(cwd) != path.parent:
            yield session_at(path)


def new_log_path(project: str, session: str) -> Path:
    return _sessions_folder(project) / f"{session}.jsonl"


def own_folder() -> Path:
    return folder_from_env("CLAUDE_CONFIG_DIR", "~/.claude")


def _sessions_folder(project: str) -> Path:
    return own_folder() / "projects" / project_folder(project)


def project_folder(cwd: str) -> str:
    """Claude Code's name for a project. It counts in UTF-16 code units, as JavaScript does."""
    utf16 = unicodedata.normalize("NFC", cwd).encode("utf-16-be", "surrogatepass")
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


def _advice(settings: Json) -> str:
    if settings.get("disableAllHooks") is True:
        return "The hook does not run while disableAllHooks is true in these settings."
    return "It runs in Claude Code's next session, once you have trusted that session's folder."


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
    advice=_advice,
)

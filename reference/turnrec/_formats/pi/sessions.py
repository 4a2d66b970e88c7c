"""Where pi keeps its sessions."""

import re
from collections.abc import Iterator
from pathlib import Path

from turnrec._files.compose import now
from turnrec._formats.stored import Stored, first_with, in_file, overridden, settings
from turnrec._traits.shapes import word


def stored(project: str) -> Iterator[Stored]:
    for path in _folder(project).glob("*.jsonl"):
        if first_with(path, "cwd").get("cwd") == project:  # Projects may share a folder.
            yield in_file(path)


def place(project: str, session: str) -> Path:
    return _folder(project) / f"{re.sub('[:.]', '-', now())}_{session}.jsonl"


def _folder(project: str) -> Path:
    own = overridden("PI_CODING_AGENT_DIR", "~/.pi/agent")
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", project))
    folder = str(own / "sessions" / f"--{name}--")
    for holder in (own, Path(project, ".pi")):
        folder = word(settings(holder / "settings.json"), "sessionDir") or folder
    return overridden("PI_CODING_AGENT_SESSION_DIR", folder)

"""Where Claude Code keeps its sessions."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from turnrec._formats.stored import Setup, Stored, first_with, in_file, overridden

_LONGEST_FOLDER = 200


def stored(project: str) -> Iterator[Stored]:
    for path in _folder(project).glob("*.jsonl"):
        if path.name.startswith("agent-"):
            continue
        # The projects /a/b-c and /a/b/c share a folder.
        cwd = unicodedata.normalize("NFC", str(first_with(path, "cwd").get("cwd", project)))
        if cwd == unicodedata.normalize("NFC", project) or _folder(cwd) != path.parent:
            yield in_file(path)


def setup(project: str, model: str | None) -> Setup:
    return Setup()


def place(project: str, session: str) -> Path:
    return _folder(project) / f"{session}.jsonl"


def own_folder() -> Path:
    return overridden("CLAUDE_CONFIG_DIR", "~/.claude")


def _folder(project: str) -> Path:
    return own_folder() / "projects" / project_folder(project)


def project_folder(cwd: str) -> str:
    """Claude Code's name for a project. It counts in UTF-16 code units, as JavaScript does."""
    wide = unicodedata.normalize("NFC", cwd).encode("utf-16-be", "surrogatepass")
    units = [int.from_bytes(wide[at : at + 2]) for at in range(0, len(wide), 2)]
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

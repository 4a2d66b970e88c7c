"""Where Gemini CLI keeps its sessions."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from turnrec._formats.stored import Setup, Stored, first_with, in_file, overridden, settings
from turnrec._traits.shapes import word


def stored(project: str) -> Iterator[Stored]:
    in_sandbox = own_folder().parent / ".cache" / ".gemini"  # On macOS.
    for own in (own_folder(), in_sandbox):
        short = word(settings(own / "projects.json"), "projects", os.path.normcase(project))
        for name in filter(None, (short, project_hash(project))):  # Older versions used the hash.
            for path in (own / "tmp" / name / "chats").glob("session-*.json*"):
                if first_with(path, "sessionId").get("kind") != "subagent":
                    yield in_file(path)


def own_folder() -> Path:
    return overridden("GEMINI_CLI_HOME", "~") / ".gemini"


def setup(project: str, model: str | None) -> Setup:
    return Setup()


def place(project: str, session: str) -> None:
    """It takes a log from any folder. Its own are in one that only it can register."""


def project_hash(project: str) -> str:
    return sha256(os.fsencode(project)).hexdigest()

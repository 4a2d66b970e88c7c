"""Where Codex keeps its sessions, and how it runs `turnrec hook`."""

from collections.abc import Iterator
from pathlib import Path

from turnrec._files.compose import now
from turnrec._formats.stored import (
    StoredSession,
    first_row_with,
    folder_from_env,
    session_at,
)
from turnrec._traits.format import Hooks
from turnrec._traits.shapes import at


def stored(project: str) -> Iterator[StoredSession]:
    """Archived sessions are in another folder, and are not listed."""
    for path in _sessions_folder().glob("*/*/*/rollout-*.jsonl*"):
        meta = first_row_with(path, "payload").get("payload")
        if at(meta, "cwd") == project and not at(meta, "source", "subagent"):
            yield session_at(path)


def new_log_path(project: str, session: str) -> Path:
    return _sessions_folder().joinpath(*day_and_name(session, now()))


def day_and_name(session: str, time: str) -> tuple[str, str]:
    """The folder for the day, as in `2026/03/01`, and the name of the session's file."""
    return time[:10].replace("-", "/"), f"rollout-{time[:19].replace(':', '-')}-{session}.jsonl"


def own_folder() -> Path:
    return folder_from_env("CODEX_HOME", "~/.codex")


def _sessions_folder() -> Path:
    return own_folder() / "sessions"


HOOKS = Hooks(
    settings=lambda: own_folder() / "hooks.json",
    # If SessionEnd has a longer timeout, Codex warns of that at every start.
    events={"SessionStart": {"timeout": 60}, "Stop": {"async": True}, "SessionEnd": {"timeout": 3}},
    # Codex cuts a hook's output at 2,500 tokens, which it counts at four bytes each.
    limit=9600,
    size=lambda text: len(text.encode()),
    advice=lambda _: (
        "Codex runs a hook only once you trust it. Start codex and choose Review hooks, or type"
        " /hooks, and trust turnrec's three. It asks again whenever they change."
    ),
    keeps_newest=True,
)

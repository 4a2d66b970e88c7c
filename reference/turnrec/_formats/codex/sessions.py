"""Where Codex keeps its sessions, and how it runs `turnrec hook`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from turnrec._core.types import Json
from turnrec._files.compose import now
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
from turnrec._traits.shapes import at


def stored(known: Sequence[str]) -> Iterator[StoredSession]:
    """Archived sessions are in another folder, and are not listed."""
    for path in _sessions_folder().glob("*/*/*/rollout-*.jsonl*"):
        first = first_row_with(path, "timestamp")
        meta = first.get("payload", first)
        if not at(meta, "source", "subagent"):
            yield session_at(path, at(meta, "id"), [at(meta, "cwd")], first, _messages)


def _messages(row: Json) -> Iterator[Message]:
    if row["type"] not in ("response_item", "message"):
        return
    item = row.get("payload", row)  # Before September 2025, rows had no envelope.
    if item.get("role") == "user":
        yield from user_messages(item["content"], row.get("timestamp"))
    elif item.get("role") == "assistant" or item["type"].endswith("_call"):
        yield model_message(item.get("content"), row.get("timestamp"))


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

"""Where Codex keeps its sessions, and how it runs `turnrec hook`."""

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
from turnrec._traits.format import HookPosition, Hooks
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


def _why_hooks_are_off(_: object, positions: Sequence[HookPosition]) -> str | None:
    """Only Codex can tell whether a hook has changed since it was trusted, and then it asks."""
    config = read_settings(own_folder() / "config.toml")
    if at(config, "features", "hooks") is False:
        return "The hook does not run while features.hooks is false in config.toml."
    files = {HOOKS.settings(), own_folder().resolve() / "hooks.json"}  # Codex resolves CODEX_HOME.
    for event, group, index in positions:
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        states = [at(config, "hooks", "state", f"{file}:{name}:{group}:{index}") for file in files]
        if not any(
            at(each, "trusted_hash") and at(each, "enabled") is not False for each in states
        ):
            return (
                "Codex runs a hook only if it is trusted and turned on. Start codex and choose"
                " Review hooks, or type /hooks, and trust turnrec's three."
            )
    return None


HOOKS = Hooks(
    settings=lambda: own_folder() / "hooks.json",
    # If SessionEnd has a longer timeout, Codex warns of that at every start.
    events={"SessionStart": {"timeout": 60}, "Stop": {"async": True}, "SessionEnd": {"timeout": 3}},
    # Codex cuts a hook's output at 2,500 tokens, which it counts at four bytes each.
    limit=9600,
    size=lambda text: len(text.encode()),
    advice="If the hook has changed, Codex asks you to trust it again: see /hooks there.",
    why_off=_why_hooks_are_off,
    keeps_newest=True,
)

"""Measures the store, and deletes conversations from it. No file outside the store is touched."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from turnrec._edit.torn import torn_files
from turnrec._sessions import folder
from turnrec._sessions.conversations import Conversation


def files_of(conversation: Conversation) -> list[Path]:
    """The files in the store that hold the conversation's text."""
    found: list[Path] = []
    for link in conversation.links:
        found += filter(Path.exists, [link.record, folder.failure_path(link.record)])
        found += map(Path, torn_files(link.record))
        found += folder.logs_of(link.record)
    return found


def size(files: Iterable[Path]) -> int:
    total = 0
    for file in files:
        with suppress(FileNotFoundError):  # Another command may be at work.
            total += file.lstat().st_size
    return total


def last_used(conversation: Conversation) -> float:
    """The time of the newest message. Unlike in a list, an unused export counts too."""
    return max(session.time for session in conversation.sessions)


def delete(conversation: Conversation) -> None:
    """Needs the store's lock, and links that were brought up to date under it.

    A link holds no text. It stays while it keeps an agent's sessions together as one conversation,
    or says which turns to leave out if a log is recorded again.
    """
    for file in files_of(conversation):
        file.unlink(missing_ok=True)
    for link in conversation.links:
        if not (link.redacted or conversation.in_agents):
            link.delete()

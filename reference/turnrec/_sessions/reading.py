"""Reads what was said in a session, without what was redacted in the store. It writes nothing.

An agent's log still holds what was redacted, so no text is shown straight from a log that may.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._formats.stored import rows, seconds, start_of
from turnrec._history.parts import REDACTED, user_parts
from turnrec._sessions.conversations import Conversation, Session
from turnrec._sessions.links import RecordLinks

# The importers are imported where they are used. Most lists need none of them.


class Reader:
    def __init__(self, links: RecordLinks) -> None:
        self._links = links
        self._redacted = [link for link in links if link.redacted]
        self._redacted_times = {seconds(time) for link in self._redacted for time in link.times}

    def record(self, session: Session) -> Record:
        """The session's record, as it would be if it were brought up to date."""
        from turnrec._edit.torn import read_whole_lines
        from turnrec._sessions.store import preview

        if session.is_record and session.path:
            return read_whole_lines(session.path)
        return preview(session.log(), session.agent, self._links).record

    def first_message(self, conversation: Conversation) -> str | None:
        """The first thing that the user wrote. None if nobody has said anything."""
        is_redacted = any(link.redacted for link in conversation.links)
        if conversation.record:
            if is_redacted and conversation.recorded:
                return _first_message(self._turns(conversation.recorded))
            return _first_message(rows(conversation.record))  # type: ignore[arg-type]
        first = min(conversation.sessions, key=lambda s: (not s.opening, s.is_export, s.started))
        last = first.opening[-1] if first.opening else None
        message = last.text.strip() if last and last.kind == "user" else _imported_message(first)
        if message and self._redacted and (is_redacted or self._may_be_redacted(first, message)):
            return _first_message(self._turns(first))
        return message

    def _turns(self, session: Session) -> Iterator[Entry]:
        """The turns in order. One that was redacted gives way to its cleaned copy."""
        record = self.record(session)
        copies = {entry["replaces"]: entry for entry in record if "replaces" in entry}
        for entry in record:
            while any("redacted" in p for p in entry.get("parts", ())) and entry["id"] in copies:
                entry = copies[entry["id"]]
            yield entry

    def _may_be_redacted(self, session: Session, text: str) -> bool:
        """Whether a session that has no record may be a copy, or repeat a secret."""
        text = text.lower()
        is_fork = any(message.time in self._redacted_times for message in session.opening)
        return is_fork or any(removed in text for removed in self._removed)

    @cached_property
    def _removed(self) -> set[str]:
        from turnrec._edit.torn import read_whole_lines
        from turnrec._sessions.redacted_text import removed_from

        found: set[str] = set()
        for link in self._redacted:
            with suppress(Error, OSError):
                found |= removed_from(read_whole_lines(link.record), link, None).strings
        return set(map(str.lower, found))


def _imported_message(session: Session) -> str | None:
    """The first message of a log that does not plainly open with one. Raises Error."""
    from turnrec._convert.onto import read_original

    log = session.log()
    if session.path:
        with suppress(Error):  # The whole log is read below, and gives the error.
            start = read_original(start_of(session.path), session.agent).unsealed
            if start and (message := _first_message(start[0].entries.values())):
                return message
    outcome = read_original(log, session.agent)
    if outcome.error:
        raise Error(f"{outcome.location()}: {outcome.error}")
    if outcome.unsealed is None:
        if outcome.losses:
            raise Error(f"{outcome.location()}: {next(iter(outcome.losses.values()))}")
        return None
    entries = outcome.unsealed[0].entries.values()
    has_reply = any(entry.get("author", {}).get("kind") == "model" for entry in entries)
    return _first_message(entries) or ("" if has_reply else None)


def _first_message(entries: Iterable[Entry]) -> str:
    with suppress(AttributeError, LookupError, TypeError):  # A damaged record is listed too.
        for entry in entries:
            if entry.get("role") == "user" and "thread" not in entry:
                for part in user_parts(entry):
                    if text := REDACTED if "redacted" in part else part.get("text", "").strip():
                        return text
    return ""

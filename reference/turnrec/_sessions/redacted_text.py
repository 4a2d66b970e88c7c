"""Learns what was redacted in the store's records, from the logs that still hold it."""

import os
from collections.abc import Iterable
from contextlib import suppress

from turnrec._convert.conversations import Outcome
from turnrec._convert.onto import Unrelated, continued, read_original
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._edit.clean import Cleaner
from turnrec._edit.torn import read_whole_lines
from turnrec._history.parts import parts_of
from turnrec._matching import RecordIndex, RemovedText
from turnrec._matching.content import message_key
from turnrec._matching.index import is_spoken
from turnrec._matching.removed_text import pieces_of
from turnrec._sessions.links import Link, Links


def removed_from(record: Record, link: Link, current: Outcome) -> RemovedText:
    """What the logs of a record's sessions show of its redacted text, but for the current log."""
    removed = RemovedText()
    others = link.logs - {os.path.abspath(current.original)}
    for log in sorted(others) if link.redacted else ():
        with suppress(Error, OSError):  # The agent or the user may have deleted it.
            continued(record, read_original(log), removed=removed)
    return removed


def hold_back(links: Links, outcome: Outcome) -> list[str]:
    """Takes what was redacted in other records out of a session that starts one. Gives warnings.

    The session may be a fork or a copy that nothing links to its parent.
    """
    assert outcome.unsealed is not None
    builder, about = outcome.unsealed
    entries = list(builder.entries.values())
    strings: set[str] = set()
    for link in links:
        if link.redacted and link.record.is_file():
            with suppress(Error):
                strings |= _in_session(link, outcome, entries)
    for link in links.proposed(outcome):
        if not link.record.is_file():
            strings |= _of_deleted_record(link, entries)
    if not strings:
        return []

    def add(entry: Entry) -> Entry:
        if entry["type"] == "header":
            builder.header = entry
            return {**entry, "id": "the header"}
        id = entry.get("id") or f"t{len(builder.entries) + 2}"
        builder.lines.setdefault(id, None)
        builder.entries[id] = {**entry, "id": id}
        return builder.entries[id]

    cleaner = Cleaner(strings, add)
    for entry in (builder.header, *entries):
        cleaner.add(entry)
    if warnings := cleaner.finish():
        about.pop("sha256", None)  # It would confirm a guess at the text.
    return warnings


def _in_session(link: Link, outcome: Outcome, entries: list[Entry]) -> set[str]:
    """What a new session may hold of the text that was redacted in one record."""
    record = read_whole_lines(link.record)
    removed, spoken = removed_from(record, link, outcome), list(filter(is_spoken, entries))
    is_copy = not removed.messages.isdisjoint(map(message_key, spoken))
    with suppress(Unrelated):
        continued(record, outcome, removed=removed)
        is_copy = True
    if is_copy:
        return removed.strings
    if not spoken or spoken[0]["type"] != "compaction":
        return removed.keys
    index = RecordIndex(record)  # The session opens with a summary, of this record or any other.
    index.catch_up()
    if not removed.is_complete(index):
        removed.suspect(index, spoken[0])
    return removed.strings


def _of_deleted_record(link: Link, entries: list[Entry]) -> set[str]:
    """The text that only the turns have which were redacted in a record, before it was deleted."""

    def pieces(chosen: Iterable[Entry]) -> set[str]:
        return pieces_of(part for entry in chosen for part in parts_of(entry))

    redacted = [n for n, entry in enumerate(entries) if entry.get("time") in link.redacted]
    if not redacted:
        return set()
    readable = (each for each in entries[: redacted[-1]] if each.get("time") not in link.redacted)
    return pieces(entries[n] for n in redacted) - pieces(readable)

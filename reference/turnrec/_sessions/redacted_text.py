"""Learns what was redacted in the store's records, from the logs that still hold it."""

import os
from contextlib import suppress

from turnrec._convert.conversations import Outcome
from turnrec._convert.onto import Unrelated, continued, read_original
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._edit.clean import Cleaner
from turnrec._edit.torn import read_whole_lines
from turnrec._matching import RecordIndex, RemovedText
from turnrec._matching.content import message_key
from turnrec._matching.index import is_dialogue
from turnrec._matching.removed_text import possible_secrets
from turnrec._sessions.links import RecordLink, RecordLinks


def removed_from(record: Record, link: RecordLink, current: Outcome | None) -> RemovedText:
    """The record's redacted text, as learned from its sessions' logs other than `current`."""
    removed = RemovedText()
    if not link.redacted:
        return removed
    for log in sorted(link.logs - {current and os.path.abspath(current.original)}):
        with suppress(Error, OSError):  # The agent or the user may have deleted it.
            continued(record, read_original(log), removed=removed)
    return removed


def hold_back(links: RecordLinks, outcome: Outcome) -> list[str]:
    """Cleans a session that starts a record of text that was redacted in others. Gives warnings.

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
    for link in links.candidates(outcome):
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


def _in_session(link: RecordLink, outcome: Outcome, entries: list[Entry]) -> set[str]:
    """What a new session may hold of the text that was redacted in one record."""
    record = read_whole_lines(link.record)
    removed, dialogue = removed_from(record, link, outcome), list(filter(is_dialogue, entries))
    is_copy = not removed.message_keys.isdisjoint(map(message_key, dialogue))
    with suppress(Unrelated):
        continued(record, outcome, removed=removed)
        is_copy = True
    if is_copy:
        return removed.strings
    if not dialogue or dialogue[0]["type"] != "compaction":
        return removed.credentials
    index = RecordIndex(record)  # The session opens with a summary, of this record or any other.
    index.update()
    if not removed.is_complete(index):
        removed.hold_back_new_text(index, dialogue[0])
    return removed.strings


def _of_deleted_record(link: RecordLink, entries: list[Entry]) -> set[str]:
    """The text of the entries that were redacted in a deleted record, less what others have."""
    redacted = [n for n, entry in enumerate(entries) if entry.get("time") in link.redacted]
    if not redacted:
        return set()
    readable = (each for each in entries[: redacted[-1]] if each.get("time") not in link.redacted)
    return possible_secrets(entries[n] for n in redacted) - possible_secrets(readable)

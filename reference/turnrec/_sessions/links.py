"""Finds the stored records that a session may continue. `_matching` then decides if it does.

`links/ID.json` belongs to the record of that name. It holds ids, times and paths, and nothing that
is made from a conversation's text. Where it is missing or out of date, it is made from the record.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from turnrec._core.errors import Error
from turnrec._core.types import Entry
from turnrec._files.endings import DEFAULT_ENDING
from turnrec._files.read import stream
from turnrec._history.parts import is_unredacted
from turnrec._sessions import folder
from turnrec._traits.shapes import string_at

# The importers are imported where they are used, since a list of sessions needs none.
if TYPE_CHECKING:
    from turnrec._convert.conversations import Outcome


@dataclass
class RecordLink:
    """The keys by which sessions find one record. It stays if the record is deleted.

    A new record of the same session can then leave out the turns that were redacted.
    """

    record: Path
    keys: set[str] = field(default_factory=set)
    logs: set[str] = field(default_factory=set)  # The paths of the logs of its sessions.
    redacted: set[str] = field(default_factory=set)  # The times of its redacted turns, or "".
    stamp: list[int] = field(default_factory=list)  # The record's `_file_version`, as last read.

    @property
    def sessions(self) -> list[str]:
        """The ids of its sessions."""
        return [key.removeprefix("session ") for key in self.keys if key.startswith("session ")]

    @property
    def times(self) -> list[str]:
        """The times of the user's messages, and those at which its exports were written."""
        return [key.removeprefix("time ") for key in self.keys if key.startswith("time ")]

    def add_session(self, outcome: "Outcome", log: object) -> None:
        from turnrec._sessions.keys import keys_of

        self.keys.update(keys_of(outcome))
        if isinstance(log, str | os.PathLike):
            self.logs.add(os.path.abspath(log))

    def add_entries(self, entries: Iterable[Entry]) -> None:
        from turnrec._sessions.keys import is_timed_user_message

        for entry in entries:
            if entry["type"] == "header":
                self.keys.add(f"record {entry['id']}")
            elif entry.get("kind") == "import" and (name := string_at(entry, "meta", "file")):
                self.keys.add(f"file {name}")
            elif is_timed_user_message(entry):
                self.keys.add(f"time {entry['time']}")
            if not is_unredacted(entry):
                self.redacted.add(entry.get("time", ""))

    def save(self) -> None:
        self.stamp = _file_version(self.record)
        lists = {name: sorted(getattr(self, name)) for name in ("keys", "logs", "redacted")}
        data = json.dumps({**lists, "stamp": self.stamp}).encode()
        folder.write_private(_path(self.record), [data], force=True)

    def delete(self) -> None:
        _path(self.record).unlink(missing_ok=True)


class RecordLinks:
    """The links of all stored records. `update` saves those that changed, and needs the lock."""

    def __init__(self, *, update: bool) -> None:
        if update:
            _migrate()
        # There may be thousands, so the folders are looked up once.
        links, records = folder.links(), folder.records_folder()
        names = {path.stem for path in links.glob("*.json")}
        names.update(map(folder.name_of_record, records.glob(f"*{DEFAULT_ENDING}")))
        self._links = {
            name: _loaded(f"{links}/{name}.json", records / f"{name}{DEFAULT_ENDING}")
            for name in sorted(names)
        }
        for link in self._links.values():
            if link.stamp != (version := _file_version(link.record)):
                link.stamp = version
                _read_record(link)
                if update:
                    link.save()

    def __iter__(self) -> Iterator[RecordLink]:
        return iter(self._links.values())

    def of(self, record: Path) -> RecordLink:
        return self._links.setdefault(folder.name_of_record(record), RecordLink(record))

    def candidates(self, outcome: "Outcome") -> list[RecordLink]:
        """The links that share a key with a session, best first. Their records may be deleted."""
        from turnrec._sessions.keys import keys_of

        latest = sorted(self, key=lambda link: link.stamp[1:], reverse=True)
        keys = keys_of(outcome)
        found = {link.record: link for key in keys for link in latest if key in link.keys}
        return list(found.values())


def current_links() -> RecordLinks:
    """The links, which are also updated on disk if there is a store that can be written to."""
    if folder.links().is_dir():
        with suppress(OSError), folder.locked():
            return RecordLinks(update=True)
    return RecordLinks(update=False)


def _migrate() -> None:
    """Takes the unsalted digests out of a store from before `links/ID.json`.

    Its links were named by digests, and its redacted records kept the digests of their logs. From
    either, a short secret could be computed. The links go last, so a migration that is killed runs
    again.
    """
    old = [path for path in folder.links().glob("*") if re.fullmatch("[0-9a-f]{64}", path.name)]
    if not old:
        return
    from turnrec._edit.redact import without_originals_digests
    from turnrec._edit.torn import rewriting

    for path in folder.records():
        if b'"redacted":' in path.read_bytes():
            # A damaged one is left as it is.
            with suppress(Error), rewriting(path) as (record, replace):
                replace(without_originals_digests(record))
    for path in old:
        path.unlink()


def _path(record: Path) -> Path:
    return folder.links() / f"{folder.name_of_record(record)}.json"


def _loaded(path: str, record: Path) -> RecordLink:
    """A file that is missing or damaged gives an empty link, which is then made anew."""
    try:
        with open(path, "rb") as file:
            saved = json.load(file)
        keys, logs, redacted = (set(saved[name]) for name in ("keys", "logs", "redacted"))
        return RecordLink(record, keys, logs, redacted, saved["stamp"])
    except (OSError, ValueError, LookupError, TypeError):
        return RecordLink(record)


def _read_record(link: RecordLink) -> None:
    """Adds the keys of the record, as far as it can be read, and of its exported logs."""
    from turnrec._convert.onto import read_original

    with suppress(Error, OSError):
        link.add_entries(stream(link.record))
    for log in folder.logs_of(link.record):
        with suppress(Error, OSError):
            if (outcome := read_original(log)).unsealed:
                link.add_session(outcome, log)


def _file_version(path: str | Path) -> list[int]:
    """A file's inode, time and size, which change when it does. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return []
    return [status.st_ino, status.st_mtime_ns, status.st_size]

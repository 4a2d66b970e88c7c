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

from turnrec._convert import plugins
from turnrec._convert.conversations import Outcome
from turnrec._convert.onto import read_original
from turnrec._core.errors import Error
from turnrec._core.types import Entry
from turnrec._edit.redact import without_originals_digests
from turnrec._edit.torn import rewriting
from turnrec._files.read import stream
from turnrec._history.parts import has_parts, is_unredacted, seat
from turnrec._matching.index import is_dialogue
from turnrec._sessions import folder
from turnrec._traits.shapes import string_at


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

    def add_session(self, outcome: Outcome, log: object) -> None:
        self.keys.update(_keys(outcome))
        if isinstance(log, str | os.PathLike):
            self.logs.add(os.path.abspath(log))

    def add_entries(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry["type"] == "header":
                self.keys.add(f"record {entry['id']}")
            elif entry.get("kind") == "import" and (name := string_at(entry, "meta", "file")):
                self.keys.add(f"file {name}")
            elif _is_timed_user_message(entry):
                self.keys.add(f"time {entry['time']}")
            if not is_unredacted(entry):
                self.redacted.add(entry.get("time", ""))

    def save(self) -> None:
        self.stamp = _file_version(self.record)
        lists = {name: sorted(getattr(self, name)) for name in ("keys", "logs", "redacted")}
        data = json.dumps({**lists, "stamp": self.stamp}).encode()
        folder.write_private(_path(self.record), [data], force=True)


class RecordLinks:
    """The links of all stored records. `update` saves those that changed, and needs the lock."""

    def __init__(self, *, update: bool) -> None:
        if update:
            _migrate()
        names = {path.stem for path in folder.links().glob("*.json")}
        names.update(folder.name_of_record(path) for path in folder.records())
        self._links = {name: _loaded(folder.record_path(name)) for name in sorted(names)}
        for link in self._links.values():
            if link.stamp != _file_version(link.record):
                _read_record(link)
                if update:
                    link.save()

    def __iter__(self) -> Iterator[RecordLink]:
        return iter(self._links.values())

    def of(self, record: Path) -> RecordLink:
        return self._links.setdefault(folder.name_of_record(record), RecordLink(record))

    def candidates(self, outcome: Outcome) -> list[RecordLink]:
        """The links that share a key with a session, best first. Their records may be deleted."""
        latest = sorted(self, key=lambda link: link.stamp[1:], reverse=True)
        found = {link.record: link for key in _keys(outcome) for link in latest if key in link.keys}
        return list(found.values())

    def record_of(self, outcome: Outcome) -> Path | None:
        records = (link.record for link in self.candidates(outcome))
        return next(filter(Path.is_file, records), None)

    def records_of_session(self, start: str) -> list[Path]:
        """The existing records of the sessions whose ids begin with `start`."""
        links = (each for each in self if any(k.startswith(f"session {start}") for k in each.keys))
        return [link.record for link in links if link.record.is_file()]


def current_links() -> RecordLinks:
    """The links, which are also updated on disk if there is a store that can be written to."""
    if folder.links().is_dir():
        with suppress(OSError), folder.locked():
            return RecordLinks(update=True)
    return RecordLinks(update=False)


def session_id(outcome: Outcome) -> str | None:
    assert outcome.unsealed is not None
    agent = plugins.named(outcome.unsealed[1]["format"]).agent
    about = outcome.unsealed[0].header.get("meta", {})
    return string_at(about, "original", agent.id_member) or None if agent else outcome.id


def _keys(outcome: Outcome) -> Iterator[str]:
    """A session's id, the record that it was exported from, and the time of its first message.

    The time survives a fork, and an agent that gives an exported log a new id.
    """
    assert outcome.unsealed is not None
    builder, about = outcome.unsealed
    if id := session_id(outcome):
        yield f"session {id}"
    if record := string_at(about, "exported_from", "record"):
        yield f"record {record}"
    dialogue = [entry for entry in builder.entries.values() if is_dialogue(entry)]
    times = list(
        dict.fromkeys(entry["time"] for entry in dialogue if _is_timed_user_message(entry))
    )
    # An export gives all its turns one time, so the record may have only the next.
    is_export = times and sum(entry.get("time") == times[0] for entry in dialogue) > 1
    yield from (f"time {time}" for time in times[: 2 if is_export else 1])
    if not times and about["file"]:
        yield f"file {about['file']}"


def _is_timed_user_message(entry: Entry) -> bool:
    """Whether it is a turn or a summary in the user's role, outside threads, that has a time."""
    return has_parts(entry) and seat(entry) == "user" and "time" in entry and "thread" not in entry


def _migrate() -> None:
    """Takes the unsalted digests out of a store from before `links/ID.json`.

    Its links were named by digests, and its redacted records kept the digests of their logs. From
    either, a short secret could be computed. The links go last, so a migration that is killed runs
    again.
    """
    old = [path for path in folder.links().glob("*") if re.fullmatch("[0-9a-f]{64}", path.name)]
    if not old:
        return
    for path in folder.records():
        if b'"redacted":' in path.read_bytes():
            # A damaged one is left as it is.
            with suppress(Error), rewriting(path) as (record, replace):
                replace(without_originals_digests(record))
    for path in old:
        path.unlink()


def _path(record: Path) -> Path:
    return folder.links() / f"{folder.name_of_record(record)}.json"


def _loaded(record: Path) -> RecordLink:
    """A file that is missing or damaged gives an empty link, which is then made anew."""
    try:
        saved = json.loads(_path(record).read_bytes())
        keys, logs, redacted = (set(saved[name]) for name in ("keys", "logs", "redacted"))
        return RecordLink(record, keys, logs, redacted, saved["stamp"])
    except (OSError, ValueError, LookupError, TypeError):
        return RecordLink(record)


def _read_record(link: RecordLink) -> None:
    """Adds the keys of the record, as far as it can be read, and of its exported logs."""
    with suppress(Error, OSError):
        link.add_entries(stream(link.record))
    for log in folder.logs().glob(f"{folder.name_of_record(link.record)}.*"):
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

"""The records in the user's data folder, and which of them a session continues.

    records/ID.turnrec.jsonl    one for each conversation, whichever agents it went through
    links/KEY                   a record's ID
    logs/ID.AGENT.jsonl         the last log written for an agent that takes it from any folder

A session has two keys: one from its id, and one from the time and words of the person's first
message. The second survives a fork, and an agent that gives our log a new id. Both are digests, so
nothing of a transcript reaches a file name. A link proposes a record, and the matching decides.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import portalocker

from turnrec._convert.conversations import Outcome
from turnrec._convert.excerpt import is_long
from turnrec._convert.onto import (
    Continued,
    Unrelated,
    continued,
    continued_quickly,
    continuing,
    read_original,
    stored,
)
from turnrec._core.errors import Error
from turnrec._core.parts import is_persons, only, parts_of
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._files.append import Appender
from turnrec._files.compose import new_header
from turnrec._files.keys import PrivateKey
from turnrec._files.read import read
from turnrec._files.write import created, serialise_checked
from turnrec._formats import table
from turnrec._formats.stored import start_of
from turnrec._import.finish import begun
from turnrec._traits.shapes import word


class NothingSaid(Error):
    """The session has no message yet."""


@dataclass(frozen=True)
class Kept:
    """A session's record. `added` is what the session has just added to it."""

    path: Path
    record: Record
    added: list[Entry]
    outcome: Outcome
    warnings: list[str]


def keep(
    log: Any, format: str | None = None, *, follow: bool = False, dry_run: bool = False
) -> Kept:
    """Brings a session's record up to date, or starts one, and says where it is.

    `log` is an original, as `from_format` takes. With `follow`, the record's tip goes to the end of
    this session even if that adds nothing. With `dry_run`, nothing is written. Raises NothingSaid.
    """
    if is_long(log) and (kept := _grown(Path(log), format, dry_run)):
        return kept
    outcome = read_original(log, format)
    if outcome.unsealed is None:
        if outcome.error:
            raise Error(f"{outcome.place()}: {outcome.error}")
        raise NothingSaid(f"{outcome.place()}: there is no message in it")
    if dry_run:
        return _continued(outcome, follow, dry_run) or _started(outcome)
    with _locked():  # Or else two hooks could each start a record of one session.
        kept = _continued(outcome, follow, dry_run)
        if kept is None:
            kept = _started(outcome)
            _add(kept.record, kept.path)
        _link(outcome, kept.path)
    return kept


def link(log: Any, format: str, record: Path) -> None:
    """Notes that a log, which was written from this record, continues it."""
    with _locked():
        _link(read_original(log, format), record)


def record_of(outcome: Outcome) -> Path | None:
    """The record that a session is linked to, if any."""
    return next(_linked(outcome), None)


def new_path() -> Path:
    """A record that comes from outside has an id of anyone's choosing, so that is not its name."""
    return _record_path(new_header()["id"])


@contextmanager
def storing(path: Path, before: Record, after: Record, key: PrivateKey | None) -> Iterator[Record]:
    """Stores `after`, which continues `before`, unless the block raises.

    It gives the record as it will be stored: what is appended is salted anew, and so has other
    digests.
    """
    if not path.exists():
        yield after
        _add(after, path)
        return
    *entries, seal = after[len(before) :]
    with closing(Appender(path, hold=True)) as appender, appender.together():
        if appender.held().digest != before.digest:
            raise Error(f"{path} has changed in the meantime; run the command again")
        appender.extend(entries)
        appender.append(only(seal, "type", "time"), key)
        yield appender.record()


def write_private(path: Path, lines: Iterable[bytes], force: bool = False) -> None:
    """Writes a file that only the user can read, in such a folder if that is new."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with created(path, force) as file:
        os.chmod(file.name, 0o600)
        file.writelines(lines)


def folder() -> Path:
    return platformdirs.user_data_path("turnrec", appauthor=False)


def logs() -> Path:
    return folder() / "logs"


def _grown(log: Path, format: str | None, dry_run: bool) -> Kept | None:
    """The short cut for a long log, whose first lines tell which record it has."""
    with suppress(Error):  # The whole log will tell.
        start = read_original(start_of(log), format)
        row = table.FORMATS.get(start.format or "")
        if start.unsealed and row and row.excerpts() and (path := record_of(start)):
            return _kept(path, lambda record: continued_quickly(record, log, row.name), dry_run)
    return None


def _continued(outcome: Outcome, follow: bool, dry_run: bool) -> Kept | None:
    for path in dict.fromkeys(_linked(outcome)):
        with suppress(Unrelated):
            return _kept(path, lambda record: continued(record, outcome, follow), dry_run)
    return None


def _kept(path: Path, grow: Callable[[Record], Continued | None], dry_run: bool) -> Kept | None:
    if dry_run:
        result = grow(read(path))
    else:
        with closing(Appender(path, hold=True)) as appender, continuing(appender) as record:
            result = grow(record)
            result = result and stored(appender, result)
    if result is None:
        return None
    return Kept(path, result.record, result.added, result.outcome, result.warnings)


def _started(outcome: Outcome) -> Kept:
    assert outcome.unsealed is not None
    record = begun(*outcome.unsealed)
    return Kept(_record_path(record.id), record, list(record), outcome, [])


def _add(record: Record, path: Path) -> None:
    _make_folder()
    write_private(path, serialise_checked(record, yaml=False))


def _record_path(id: str) -> Path:
    return folder() / "records" / f"{id}.turnrec.jsonl"


def _linked(outcome: Outcome) -> Iterator[Path]:
    """A record that the user has deleted is started again."""
    for path in _links(outcome):
        if path.is_file() and (record := _record_path(path.read_text("ascii"))).is_file():
            yield record


def _link(outcome: Outcome, record: Path) -> None:
    id = record.name.partition(".")[0].encode()
    for path in _links(outcome):
        if not path.is_file() or path.read_bytes() != id:
            write_private(path, [id], force=True)


def _links(outcome: Outcome) -> Iterator[Path]:
    assert outcome.unsealed is not None
    entries = outcome.unsealed[0].entries.values()
    for key in (session_id(outcome), first_words(entries)):
        if key:
            digest = hashlib.sha256(json.dumps([outcome.format, key]).encode())
            yield folder() / "links" / digest.hexdigest()


def session_id(outcome: Outcome) -> str | None:
    assert outcome.unsealed is not None
    agent = table.FORMATS[outcome.unsealed[1]["format"]].agent
    about = outcome.unsealed[0].header.get("meta", {})
    return word(about, "original", agent.id_member) or None if agent else outcome.id


def first_words(entries: Iterable[Entry]) -> tuple[str | None, str] | None:
    """The time and text of the first thing that the person wrote."""
    for entry in entries:
        if entry.get("role") == "user" and "thread" not in entry:
            for part in parts_of(entry):
                if is_persons(part, entry) and part.get("text", "").strip():
                    return entry.get("time"), part["text"].strip()
    return None


def _make_folder() -> None:
    folder().mkdir(0o700, parents=True, exist_ok=True)


@contextmanager
def _locked() -> Iterator[None]:
    _make_folder()
    (folder() / "lock").touch(0o600)
    with open(folder() / "lock", "ab") as file:
        portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE)
        yield

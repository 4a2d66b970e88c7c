"""Keeps each session's record, in the user's data folder, up to date."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._convert.conversations import Outcome
from turnrec._convert.onto import Unrelated, continued, continuing, read_original, stored
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.text import printable
from turnrec._core.types import Entry
from turnrec._edit.torn import read_whole_lines, set_torn_line_aside
from turnrec._files.append import Appender
from turnrec._files.compose import new_header
from turnrec._files.keys import PrivateKey
from turnrec._files.write import serialise_checked
from turnrec._history.parts import only
from turnrec._import.agents import unread_rows
from turnrec._import.finish import new_record
from turnrec._sessions import folder
from turnrec._sessions.links import RecordLink, RecordLinks
from turnrec._sessions.redacted_text import hold_back, removed_from


class EmptySession(Error):
    """The session has no message yet."""


@dataclass(frozen=True)
class UpdatedRecord:
    """A session's record. `added` is what the session has just added to it."""

    path: Path
    record: Record
    added: list[Entry]
    outcome: Outcome
    warnings: list[str]

    def unread(self) -> dict[str, str]:
        """A warning for each kind of row that could not be read, by that kind."""
        return {
            loss.kind: f"{printable(self.outcome.original)}: turnrec cannot read this, so the"
            f" record may differ from the agent's own history: {loss}"
            for loss in unread_rows(self.outcome.losses)
        }


def update(
    log: Any, format: str | None = None, *, follow: bool = False, dry_run: bool = False
) -> UpdatedRecord:
    """Brings a session's record up to date, or starts one, and says where it is.

    `log` is anything that `from_format` takes. With `follow`, the record's tip goes to the end of
    this session even if that adds nothing. With `dry_run`, nothing is written. Raises EmptySession.
    """
    outcome = _read(log, format)
    if dry_run:
        return _updated(RecordLinks(update=False), outcome, follow, dry_run)
    with folder.locked():  # Without it, two hooks could each start a record of one session.
        links = RecordLinks(update=True)
        updated = _updated(links, outcome, follow, dry_run)
        _link(links.of(updated.path), outcome, log, updated.added)
    return updated


def preview(log: Any, format: str, links: RecordLinks) -> UpdatedRecord:
    """A dry run of `update`, for a caller that has the links and may look at many sessions."""
    return _updated(links, _read(log, format), follow=False, dry_run=True)


def _read(log: Any, format: str | None) -> Outcome:
    outcome = read_original(log, format)
    if outcome.unsealed is None:
        if outcome.error:
            raise Error(f"{outcome.location()}: {outcome.error}")
        raise EmptySession(f"{outcome.location()}: there is no message in it")
    return outcome


def _updated(links: RecordLinks, outcome: Outcome, follow: bool, dry_run: bool) -> UpdatedRecord:
    for link in links.candidates(outcome):
        if link.record.is_file():
            with suppress(Unrelated):
                return _continued(link, outcome, follow, dry_run)
    return _new_record(links, outcome, dry_run)


def add_log(data: bytes, format: str, record: Path, log: Path) -> None:
    """Writes a log that was exported from a record, and notes that the log continues it."""
    with folder.locked():
        _link(RecordLinks(update=True).of(record), read_original(data, format), log, [])
        folder.write_private(log, [data], force=log.parent == folder.logs())


def new_path() -> Path:
    """A new path in the store. A record from outside may have any id, so that is not used."""
    return folder.record_path(new_header()["id"])


@contextmanager
def storing(path: Path, before: Record, after: Record, key: PrivateKey | None) -> Iterator[Record]:
    """Stores `after`, which continues `before`, unless the block raises.

    It gives the record as it will be stored: what is appended is salted anew, and so has other
    digests.
    """
    if not path.exists():
        yield after
        with folder.locked():
            folder.write_private(path, serialise_checked(after, yaml=False))
        return
    *entries, seal = after[len(before) :]
    with closing(Appender(path, hold=True)) as appender, appender.together():
        # A redaction changes no digest, so the entries themselves are compared.
        if appender.held() != before:
            raise Error(f"{path} has changed in the meantime; run the command again")
        appender.extend(entries)
        appender.append(only(seal, "type", "time"), key)
        yield appender.record()


def _link(link: RecordLink, outcome: Outcome, log: object, added: list[Entry]) -> None:
    link.add_session(outcome, log)
    link.add_entries(added)
    link.save()


def _continued(link: RecordLink, outcome: Outcome, follow: bool, dry_run: bool) -> UpdatedRecord:
    torn = None
    if dry_run:
        record = read_whole_lines(link.record)
        result = continued(record, outcome, follow, removed_from(record, link, outcome))
    else:
        torn = set_torn_line_aside(link.record)
        with closing(Appender(link.record, hold=True)) as appender, continuing(appender) as record:
            result = continued(record, outcome, follow, removed_from(record, link, outcome))
            result = stored(appender, result)
    warnings = [torn, *result.warnings] if torn else result.warnings
    return UpdatedRecord(link.record, result.record, result.added, outcome, warnings)


def _new_record(links: RecordLinks, outcome: Outcome, dry_run: bool) -> UpdatedRecord:
    warnings = hold_back(links, outcome)
    assert outcome.unsealed is not None
    record = new_record(*outcome.unsealed)
    path = folder.record_path(record.id)
    if not dry_run:
        folder.write_private(path, serialise_checked(record, yaml=False))
    return UpdatedRecord(path, record, list(record), outcome, warnings)

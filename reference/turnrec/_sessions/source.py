"""The record to resume from."""

import os
from dataclasses import dataclass
from pathlib import Path

from turnrec._core.record import Record
from turnrec._edit.torn import read_whole_lines, set_torn_line_aside
from turnrec._files.endings import is_record_name
from turnrec._files.read import read
from turnrec._sessions import find, folder, store


@dataclass(frozen=True)
class Source:
    """`updated` is set if it comes from a log, and `session` if that log was looked up."""

    path: Path
    record: Record
    updated: store.UpdatedRecord | None = None
    session: find.Session | None = None


def source(named: str | None, dry_run: bool, warn: find.Warn) -> Source:
    """`named` is a log, a record, or the start of a session's id. None is the newest session."""
    if named is not None and is_record_name(named):
        if (path := folder.stored_record(named)) is None:
            return Source(store.new_path(), read(named))
        if not dry_run and (torn := set_torn_line_aside(path)):
            warn(torn)
        return Source(path, read_whole_lines(path))
    if named is not None and (os.path.exists(named) or os.sep in named):
        updated = store.update(named, follow=True, dry_run=dry_run)
        return Source(updated.path, updated.record, updated)
    project = os.getcwd()
    session = find.newest(project, warn) if named is None else find.with_id(project, named, warn)
    updated = store.update(session.log, session.agent, follow=True, dry_run=dry_run)
    return Source(updated.path, updated.record, updated, session)

"""Continuing a record from an original."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from turnrec._convert.conversations import Outcome, outcomes_in
from turnrec._convert.folders import included
from turnrec._convert.round_trip import round_trip
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record, checked_record
from turnrec._core.text import printable
from turnrec._core.types import Entry
from turnrec._files.access import narrow
from turnrec._files.append import Appender
from turnrec._files.draft import Draft
from turnrec._files.streams import name_of
from turnrec._formats import table
from turnrec._import.finish import conclude
from turnrec._import.sources import UNNAMED
from turnrec._matching import RecordIndex, RemovedText, continuation
from turnrec._matching.match import Kind


class Unrelated(Error):
    """The original is another conversation than the record's."""


@dataclass(frozen=True)
class Continued:
    record: Record
    outcome: Outcome
    added: list[Entry]  # With the import's note and the seal, or else nothing.
    branches: bool
    warnings: list[str]


def read_original(
    original: Any, format: str | None = None, strict: bool = False, encoding: str | None = None
) -> Outcome:
    """The one conversation in an original. It has `unsealed` in place of a record, unless it is
    empty or has failed: nothing is hashed, since most of it will not be stored.
    """
    name = name_of(original) or UNNAMED
    try:
        found = outcomes_in(original, name, format, strict, encoding=encoding, sealed=False)
        outcomes = list(found)
    except UsageError:
        raise
    except Error as error:
        return Outcome(name, error=str(error))
    made = [each for each in outcomes if each.unsealed or each.error]
    within = included(made)
    made = [each for at, each in enumerate(made) if at not in within]
    if len(made) > 1 and not any(each.error for each in made):
        raise Error(f"{printable(name)}: it holds several conversations, and a record holds one")
    return next((each for each in made if each.error), (made or outcomes)[0])


def continued(
    record: Record, outcome: Outcome, follow: bool = False, removed: RemovedText | None = None
) -> Continued:
    """The record with what the original adds to it, sealed. Raises Unrelated.

    With `follow`, the tip goes to the original's end even if that holds nothing new. `removed` is
    what other originals have shown of the record's redacted text, and learns from this one.
    """
    if outcome.unsealed is None:
        raise Error(f"{outcome.place()}: {outcome.error or 'there is no message in it'}")
    builder, about = outcome.unsealed
    row = table.FORMATS[about["format"]]
    kind: Kind = "log" if row.agent else "request" if row.api else "transcript"
    source, at = about.get("exported_from") or {}, None
    if source.get("record") == record.id and (at := source.get("at")):
        digest = record[at].get("digest") if at in record else None
        if at not in record or (digest and digest != source.get("digest", digest)):
            raise Unrelated(
                f"{outcome.place()}: this was exported from another copy of the record, with"
                " entries that this one lacks; continue the one that `handoff` wrote"
            )
    found = continuation(
        RecordIndex(record),
        builder.entries.values(),
        kind,
        partial(round_trip, record, row.name),
        removed or RemovedText(),
        follow=follow,
        exported_at=at,
    )
    if found is None:
        advice = "import it by itself"
        if "record" in source:
            advice = f"it was exported from the record {printable(source['record'])}"
        raise Unrelated(
            f"{outcome.place()}: this does not continue the record {record.id}, so nothing was"
            f" added; {advice}"
        )
    if not found.entries:
        return Continued(record, outcome, [], False, found.warnings)
    draft = Draft(record)
    draft.checker.inputs += outcome.inputs
    builder.line = None
    conclude(draft, ((entry, None) for entry in found.entries), builder, about)
    added = draft.entries[len(record) :]
    grown = checked_record(draft.entries, draft.checker)
    return Continued(grown, outcome, added, found.branches, found.warnings)


@contextmanager
def continuing(appender: Appender) -> Iterator[Record]:
    """The record, for `stored`. Other writers wait until the block ends."""
    with appender.locked():
        if not appender.checker.chained:
            raise UsageError(f"{appender.path} is plain, so sealing rewrites it; give -o OUT")
        yield appender.held()


def stored(appender: Appender, result: Continued) -> Continued:
    """Appends what was added: all of it, or nothing."""
    if result.added:
        narrow(appender.path, os.path.dirname(appender.path), result.outcome.inputs)
    # They are salted anew, so their digests are not those of the draft.
    added = appender.extend(result.added)
    return replace(result, record=appender.record(), added=added)

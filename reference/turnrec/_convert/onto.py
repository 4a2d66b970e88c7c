"""Continues a record with what is new in an input file (an "original")."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from turnrec._convert import plugins
from turnrec._convert.conversations import Outcome, mark_included, outcomes_in
from turnrec._core.errors import Error, UsageError
from turnrec._core.graph import Link
from turnrec._core.record import Record, checked_record
from turnrec._core.text import printable
from turnrec._core.types import Entry
from turnrec._edit.draft import Draft, record_up_to
from turnrec._files.access import restrict_permissions
from turnrec._files.append import Appender
from turnrec._files.streams import name_of
from turnrec._formats import table
from turnrec._history.parts import has_parts, parts_of
from turnrec._history.vendor import raw_json
from turnrec._import.finish import add_and_seal
from turnrec._import.sources import UNNAMED
from turnrec._matching import RecordIndex, RemovedText, continuation
from turnrec._matching.align import NEXT, RoundTrip
from turnrec._matching.content import text_of
from turnrec._matching.match import Kind
from turnrec._render import select
from turnrec._render.conversation import Changes
from turnrec._render.resume import for_agent


class Unrelated(Error):
    """The input is a different conversation from the record's."""


@dataclass(frozen=True)
class Continued:
    record: Record
    outcome: Outcome
    added: list[Entry]  # With the import's note and the seal, or else nothing.
    branches: bool  # Whether the added turns start a branch.
    warnings: list[str]


def read_original(
    original: Any, format: str | None = None, strict: bool = False, encoding: str | None = None
) -> Outcome:
    """The outcome for an input's one conversation, or else for its first failure.

    The entries are left unsealed, since the record that they continue has most of them already.
    """
    name = name_of(original) or UNNAMED
    outcomes = list(outcomes_in(original, name, format, strict, encoding))
    mark_included(outcomes)
    failed = [each for each in outcomes if each.status == "failed"]
    imported = [each for each in outcomes if each.status == "imported"]
    if len(imported) > 1 and not failed:
        raise Error(
            f"{printable(name)}: it holds several conversations, and a record holds one;"
            " import it into a new folder"
        )
    return (failed or imported or outcomes)[0]


def continued(
    record: Record, outcome: Outcome, follow: bool = False, removed: RemovedText | None = None
) -> Continued:
    """The record, continued with the outcome's new entries and sealed. Raises Unrelated.

    With `follow`, the tip moves to the input's last turn even if nothing is new. `removed` holds
    the redacted text that other inputs have revealed, and this input's is added to it.
    """
    if outcome.unsealed is None:
        raise Error(f"{outcome.location()}: {outcome.error or 'there is no message in it'}")
    builder, details = outcome.unsealed
    format = plugins.named(details["format"])
    kind: Kind = "log" if format.agent else "request" if format.api else "transcript"
    source, at = details.get("exported_from") or {}, None
    if source.get("record") == record.id and (at := source.get("at")):
        digest = record[at].get("digest") if at in record else None
        if at not in record or (digest and digest != source.get("digest", digest)):
            raise Unrelated(
                f"{outcome.location()}: this was exported from another copy of the record, with"
                " entries that this one lacks; continue the one that `handoff` wrote"
            )
    found = continuation(
        RecordIndex(record),
        builder.entries.values(),
        kind,
        partial(round_trip, record, format.name),
        removed or RemovedText(),
        follow=follow,
        exported_at=at,
    )
    if found is None:
        advice = "import it by itself"
        if "record" in source:
            advice = f"it was exported from the record {printable(source['record'])}"
        raise Unrelated(
            f"{outcome.location()}: this does not continue the record {record.id}, so nothing was"
            f" added; {advice}"
        )
    if not found.entries:
        return Continued(record, outcome, [], False, found.warnings)
    draft = Draft(record)
    draft.checker.inputs += outcome.inputs
    builder.line = None
    add_and_seal(draft, ((entry, None) for entry in found.entries), builder, details)
    added = draft.entries[len(record) :]
    extended = checked_record(draft.entries, draft.checker)
    return Continued(extended, outcome, added, found.branches, found.warnings)


@contextmanager
def continuing(appender: Appender) -> Iterator[Record]:
    """Locks a record's file and yields the record, for `continued` and `stored`."""
    with appender.locked():
        if not appender.checker.chained:
            raise UsageError(f"{appender.path} is plain, so sealing rewrites it; give -o OUT")
        yield appender.held()


def stored(appender: Appender, result: Continued) -> Continued:
    """Appends the added entries to the record's file: all of them, or none."""
    if result.added:
        restrict_permissions(appender.path, os.path.dirname(appender.path), result.outcome.inputs)
    # They are salted anew, so their digests are not those of the draft.
    added = appender.extend(result.added)
    return replace(result, record=appender.record(), added=added)


def round_trip(record: Record, format: str, node: Link) -> RoundTrip | None:
    """What the context at a node becomes when it is exported and imported again.

    None if the format cannot be given that context.
    """
    api, agent = plugins.named(format).api, plugins.named(format).agent
    try:
        selection = select(record_up_to(record, node.id), table.terms(), next=NEXT if api else None)
        value = plugins.named(format, exporting=True).exporter().export(selection).value
        items = for_agent(selection, Changes()).items if agent else selection.items
        if isinstance(value, list):
            value = "".join(raw_json(each) + "\n" for each in value)
        original = value.encode() if isinstance(value, str) else value
        outcome = next(outcomes_in(original, UNNAMED, format, strict=False, encoding="utf-8"))
    except Error:
        return None
    if outcome.unsealed is None:
        return None
    entries = outcome.unsealed[0].entries.values()
    nodes = (entry for entry in entries if entry["type"] in ("turn", "compaction"))
    turns = [node for node in nodes if has_parts(node) or not agent]
    if turns and text_of(parts_of(turns[-1])) == NEXT:
        turns.pop()
    return RoundTrip([item["id"] for item in items], turns)

"""Imports a file in another format (an "original") as records in memory."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from turnrec._convert.conversations import Outcome, files_to_import, mark_included, outcomes_in
from turnrec._convert.detect import NoConversation
from turnrec._convert.onto import continued, read_original
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.record import Record, checker_of, record_from
from turnrec._core.text import printable
from turnrec._files.streams import name_of
from turnrec._formats.names import ImportFormat
from turnrec._import.finish import new_record
from turnrec._import.losses import Loss
from turnrec._import.sources import UNNAMED, file_index


@dataclass(frozen=True)
class ImportReport:
    """What became of one conversation, or of a file in which none could be read.

    `status` is `included` for a log that another record holds, and `skipped` for a folder's file
    that holds no conversation.

    `original` names the file, and `line` is where the conversation starts. `id` and `title` are the
    file's own. `losses` is what was not carried, and `inferred` what the file did not say
    outright. `error` says why the import failed. `bookkeeping` counts the rows and duplicates that
    were left out and are no loss.
    """

    status: Literal["imported", "empty", "failed", "included", "skipped"]
    original: str
    line: int | None
    format: str | None
    id: str | None
    title: str | None
    losses: tuple[Loss, ...]
    inferred: tuple[str, ...]
    error: str | None
    bookkeeping: tuple[Loss, ...] = ()


def each_from_format(
    original: Any,
    format: ImportFormat | str | None = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    report: Callable[[ImportReport], object] | None = None,
) -> Iterator[Record]:
    """A sealed record for each conversation in an input file, one at a time. See `from_format`.

    `original` may be a folder as well. A sub-agent's log then gets no record beside its parent's.

    Empty conversations are passed over. If any cannot be read, or none has a message, Error is
    raised after the last record. `report` is called for each conversation as it is read, and
    for the empty and failed ones too.
    """
    for record, _ in _records(original, format, strict, encoding, report):
        yield record


def from_format(
    original: Any,
    format: ImportFormat | str | None = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    report: Callable[[ImportReport], object] | None = None,
    onto: Record | None = None,
) -> Record:
    """The sealed record of the one conversation in an input file.

    `original` is a path, an open file, bytes, or parsed JSON such as a list of messages. Its
    format is detected unless it is named. What is not carried is listed in the record's note of
    kind `import`, or with `strict` raises Error. So does a file with several conversations.
    The `encoding` of a file or of bytes is detected unless it is named. `report` is called with
    what was done.

    With `onto`, the result is that record, continued with what is new in the file and sealed.
    If nothing is new, it is that record itself. An unrelated file raises Error.
    """
    if onto is not None:
        checker_of(onto)  # Refuses anything but a Record.
        if _is_folder(original):
            raise UsageError(f"{os.fspath(original)} is a folder, and `onto` takes one file")
        outcome = read_original(original, format, strict, encoding)
        try:
            result = continued(onto, outcome)
        except Error as error:
            if outcome.status == "imported":
                outcome.fail(str(error))
            _report(outcome, report)
            raise
        _report(outcome, report)
        warn(onto.id, result.warnings)
        return result.record
    advice = "`each_from_format` gives a record for each conversation"
    return only_conversation(original, advice, format, strict, encoding, report)[0]


def only_conversation(
    original: Any,
    advice: str,
    format: str | None = None,
    strict: bool = False,
    encoding: str | None = None,
    report: Callable[[ImportReport], object] | None = None,
) -> tuple[Record, Outcome]:
    """The record of an original's one conversation. `advice` ends the error if it has several."""
    if _is_folder(original):
        raise UsageError(f"{os.fspath(original)} is a folder; {advice}")
    found = _records(original, format, strict, encoding, report)
    first = next(found)
    try:
        if next(found, None) is None:
            return first
        cause = f"{printable(name_of(original) or UNNAMED)}: it holds several conversations"
    except Error as error:
        cause = str(error)
    raise Error(f"{cause}; {advice}")


def _records(
    original: Any,
    format: str | None,
    strict: bool,
    encoding: str | None,
    report: Callable[[ImportReport], object] | None,
) -> Iterator[tuple[Record, Outcome]]:
    """Yields each record with its outcome, and then raises one Error for all the failures.

    That error is NoConversation if the format is unknown.
    """
    name = name_of(original) or UNNAMED
    if _is_folder(original):
        outcomes = _outcomes_in_folder(name, format, strict, encoding)
    else:
        outcomes = outcomes_in(original, name, format, strict, encoding)
    failed: list[Outcome] = []
    losses: list[str] = []  # What the empty conversations lost, which may be why they are empty.
    imported = False
    for record, outcome in _with_records(outcomes, name, strict):
        _report(outcome, report)
        if record:
            imported = True
            yield record, outcome
        elif outcome.status == "failed":
            failed.append(outcome)
        elif outcome.status == "empty" and len(losses) < 10:
            losses += map(str, outcome.losses.values())
    if failed:
        lines = [f"{each.location()}: {each.error}" for each in failed[:10]]
        if len(failed) > 10:
            lines.append(f"and {len(failed) - 10:,} more")
        raise (NoConversation if failed[-1].unrecognised else Error)("\n".join(lines))
    if not imported:
        why = f"; not read: {'; '.join(losses[:10])}" if losses else ""
        raise Error(f"{printable(name)}: there is no message in it{why}")


def _is_folder(original: Any) -> bool:
    return isinstance(original, str | os.PathLike) and os.path.isdir(original)


def _outcomes_in_folder(
    folder: str, format: str | None, strict: bool, encoding: str | None
) -> Iterator[Outcome]:
    paths = [path for path, _ in files_to_import([folder])]
    imported_files = file_index(paths, encoding)
    for path in paths:
        try:
            yield from outcomes_in(
                path, path, format, strict, encoding, imported_files, named=False
            )
        except OSError as error:
            yield Outcome("failed", path, error=error.strerror or str(error))


def _with_records(
    outcomes: Iterator[Outcome], name: str, strict: bool
) -> Iterator[tuple[Record | None, Outcome]]:
    """Each outcome with its record, if it has one.

    The logs of a folder or archive wait on disk until the end, since a later one may include them.
    """
    waiting: list[Outcome] = []
    with tempfile.SpooledTemporaryFile(1 << 24) as spool:
        for outcome in outcomes:
            if record := outcome.seal(new_record, strict):
                checker_of(record).inputs = outcome.inputs
            if record and outcome.line is None and outcome.original != name:
                spool.write(json.dumps(list(record)).encode() + b"\n")
                waiting.append(outcome)
            else:
                yield record, outcome
        spool.seek(0)
        mark_included(waiting)
        for outcome, line in zip(waiting, spool, strict=True):
            if outcome.status == "included":
                yield None, outcome
            else:
                yield record_from(outcome.inputs, json.loads(line)), outcome


def _report(outcome: Outcome, report: Callable[[ImportReport], object] | None) -> None:
    if report is not None:
        report(
            ImportReport(
                outcome.status,
                outcome.original,
                outcome.line,
                outcome.format,
                outcome.id,
                outcome.title,
                tuple(outcome.losses.values()),
                tuple(outcome.inferred),
                outcome.error,
                tuple(outcome.bookkeeping.values()),
            )
        )

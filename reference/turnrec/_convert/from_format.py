"""Importing one original into records in memory."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

from turnrec._convert.conversations import Outcome, outcomes_in
from turnrec._convert.detect import NoConversation
from turnrec._convert.folders import files_in, included
from turnrec._convert.onto import continued, read_original
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.record import Record, graph_of, record_from
from turnrec._core.text import printable
from turnrec._files.streams import name_of
from turnrec._import.losses import Loss
from turnrec._import.sources import UNNAMED, relatives

_Status = Literal["imported", "empty", "failed", "included", "skipped"]


@dataclass(frozen=True)
class ImportReport:
    """What became of one conversation, or of a file in which none could be read.

    `status` is `included` for a log that another record holds, and `skipped` for a folder's file
    that holds no conversation.

    `original` names the file, and `line` is where the conversation starts. `id` and `title` are the
    original's own. `losses` is what was not carried, and `inferred` what the original did not say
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
    format: str | None = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    report: Callable[[ImportReport], object] | None = None,
) -> Iterator[Record]:
    """A sealed record for each conversation in an original, one at a time. See `from_format`.

    `original` may be a folder as well. A sub-agent's log then gets no record beside its parent's.

    Empty conversations are passed over. If any cannot be read, or none has a message, Error is
    raised after the last record. `report` is called for each conversation as it is read, and
    for the empty and failed ones too.
    """
    for record, _ in _conversations(original, format, strict, encoding, report):
        yield record


def from_format(
    original: Any,
    format: str | None = None,
    *,
    strict: bool = False,
    encoding: str | None = None,
    report: Callable[[ImportReport], object] | None = None,
    onto: Record | None = None,
) -> Record:
    """The sealed record of the one conversation in an original.

    `original` is a path, an open file, bytes, or parsed JSON such as a list of messages. Its
    format is detected unless it is named. What is not carried is listed in the record's note of
    kind `import`, or with `strict` raises Error. So does an original with several conversations.
    The `encoding` of a file or of bytes is detected unless it is named. `report` is called with
    what was done.

    With `onto`, the result is that record, continued with what is new in the original and sealed.
    If nothing is new, it is that record itself. An unrelated original raises Error.
    """
    if onto is not None:
        graph_of(onto)
        if _is_folder(original):
            raise UsageError(f"{os.fspath(original)} is a folder, and `onto` takes one original")
        outcome = read_original(original, format, strict, encoding)
        try:
            result = continued(onto, outcome)
        except Error as error:
            if report is not None:
                empty = not (outcome.unsealed or outcome.error)
                failed = replace(outcome, error=outcome.error or str(error))
                report(_report(outcome, "empty") if empty else _report(failed, "failed"))
            raise
        if report is not None:
            report(_report(outcome, "imported"))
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
    """The work of `from_format`. `advice` ends the error for an original that holds more."""
    if _is_folder(original):
        raise UsageError(f"{os.fspath(original)} is a folder; {advice}")
    found = _conversations(original, format, strict, encoding, report)
    first = next(found)
    try:
        if next(found, None) is None:
            return first
        cause = f"{printable(name_of(original) or UNNAMED)}: it holds several conversations"
    except Error as error:
        cause = str(error)
    raise Error(f"{cause}; {advice}")


def _conversations(
    original: Any,
    format: str | None,
    strict: bool,
    encoding: str | None,
    report: Callable[[ImportReport], object] | None,
) -> Iterator[tuple[Record, Outcome]]:
    """Each record, and then an Error for all that failed: NoConversation, for a foreign file."""
    name, failed, records = name_of(original) or UNNAMED, [], 0
    failure = Error
    unread: list[str] = []  # What the empty conversations lost, which may be why they are empty.

    def attempts(source: Any, name: str, *, found: bool) -> Iterator[tuple[Outcome, _Status]]:
        nonlocal failure
        try:
            for each in outcomes_in(
                source, name, format, strict, detected=found, encoding=encoding, together=together
            ):
                yield each, "imported" if each.record else "failed" if each.error else "empty"
        except UsageError:
            raise
        except NoConversation as error:
            failure = Error if found else NoConversation
            yield Outcome(name, error=str(error)), "skipped" if found else "failed"
        except Error as error:
            yield Outcome(name, error=str(error)), "failed"
        except OSError as error:
            if not found:
                raise
            yield Outcome(name, error=error.strerror or str(error)), "failed"

    paths = [path for path, _ in files_in([name])] if _is_folder(original) else []
    together = relatives(paths, encoding)
    if _is_folder(original):
        tried = chain.from_iterable(attempts(path, path, found=True) for path in paths)
    else:
        tried = chain(attempts(original, name, found=False))
    for outcome, status in _each_once(tried, name):
        if report is not None:
            report(_report(outcome, status))
        if outcome.record:
            records += 1
            yield outcome.record, outcome
        elif status == "failed":
            failed.append(f"{outcome.place()}: {outcome.error}")
        elif status == "empty" and len(unread) < 10:
            unread += map(str, outcome.losses.values())
    if failed:
        more = [f"and {len(failed) - 10:,} more"] if len(failed) > 10 else []
        raise failure("\n".join([*failed[:10], *more]))
    if not records:
        why = f"; not read: {'; '.join(unread[:10])}" if unread else ""
        raise Error(f"{printable(name)}: there is no message in it{why}")


def _is_folder(original: Any) -> bool:
    return isinstance(original, str | os.PathLike) and os.path.isdir(original)


def _each_once(
    tried: Iterator[tuple[Outcome, _Status]], name: str
) -> Iterator[tuple[Outcome, _Status]]:
    """Holds back the logs in a folder or archive, on disk, since a later one may take them in."""
    held: list[Outcome] = []
    with tempfile.SpooledTemporaryFile(1 << 24) as spool:
        for outcome, status in tried:
            if outcome.record and outcome.line is None and outcome.original != name:
                spool.write(json.dumps(list(outcome.record)).encode() + b"\n")
                held.append(replace(outcome, record=None))
            else:
                yield outcome, status
        spool.seek(0)
        left_out = included(held)
        for at, line in enumerate(spool):
            if at in left_out:
                yield held[at], "included"
            else:
                record = record_from(held[at].inputs, json.loads(line))
                yield replace(held[at], record=record), "imported"


def _report(outcome: Outcome, status: _Status) -> ImportReport:
    return ImportReport(
        status,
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

"""Importing one original into records in memory."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from turnrec._convert.conversations import Outcome, outcomes_in
from turnrec._convert.detect import NoConversation
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import printable
from turnrec._files.streams import name_of
from turnrec._import.losses import Loss
from turnrec._import.sources import UNNAMED


@dataclass(frozen=True)
class ImportReport:
    """What became of one conversation, or of a file in which none could be read.

    `original` names the file, and `line` is where the conversation starts. `id` and `title` are the
    original's own. `losses` is what was not carried, and `inferred` what the original did not say
    outright. `error` says why the import failed. `bookkeeping` counts the rows and duplicates that
    were left out and are no loss.
    """

    status: Literal["imported", "empty", "failed"]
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
) -> Record:
    """The sealed record of the one conversation in an original.

    `original` is a path, an open file, bytes, or parsed JSON such as a list of messages. Its
    format is detected unless it is named. What is not carried is listed in the record's note of
    kind `import`, or with `strict` raises Error. So does an original with several conversations.
    The `encoding` of a file or of bytes is detected unless it is named. `report` is called with
    what was done.
    """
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
    if isinstance(original, str | os.PathLike) and os.path.isdir(original):
        raise UsageError(f"{os.fspath(original)} is a folder; give each of its files")
    name, failed, records = name_of(original) or UNNAMED, [], 0
    failure = Error

    def attempts() -> Iterator[Outcome]:
        nonlocal failure
        try:
            yield from outcomes_in(original, name, format, strict, encoding=encoding)
        except UsageError:
            raise
        except Error as error:
            failure = NoConversation if isinstance(error, NoConversation) else Error
            yield Outcome(name, error=str(error))

    for outcome in attempts():
        if report is not None:
            report(_report(outcome))
        if outcome.record:
            records += 1
            yield outcome.record, outcome
        elif outcome.error:
            failed.append(f"{outcome.place()}: {outcome.error}")
    if failed:
        more = [f"and {len(failed) - 10:,} more"] if len(failed) > 10 else []
        raise failure("\n".join([*failed[:10], *more]))
    if not records:
        raise Error(f"{printable(name)}: there is no message in it")


def _report(outcome: Outcome) -> ImportReport:
    return ImportReport(
        "imported" if outcome.record else "failed" if outcome.error else "empty",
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

"""Runs an importer over an original, a conversation at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from turnrec._convert import neighbours, own_export
from turnrec._convert.detect import NoConversation, NotRead, detect
from turnrec._core.checker import Input
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record, checker_of
from turnrec._core.text import printable, quote
from turnrec._core.types import Json
from turnrec._formats import table
from turnrec._formats.row import Format
from turnrec._import.builder import Builder
from turnrec._import.finish import begun, is_empty, source_of
from turnrec._import.foreign import members
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses
from turnrec._import.original import Original
from turnrec._import.relatives import Relatives
from turnrec._import.scan import PREFACE, Row
from turnrec._import.sources import originals
from turnrec._render.resume import MARK


@dataclass
class Outcome:
    """What became of one conversation. With neither a record nor an error, it was empty."""

    original: str
    format: str | None = None
    line: int | None = None
    title: str | None = None
    id: str | None = None  # The original's own.
    record: Record | None = None
    # Where no record is asked for: the entries, and what the import's note says of the files.
    unsealed: tuple[Builder, Json] | None = None
    error: str | None = None
    losses: Losses = field(default_factory=Losses)
    bookkeeping: Losses = field(default_factory=Losses)
    inferred: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)  # The inferences about the file as a whole.
    taken: list[str] = field(default_factory=list)
    inputs: tuple[Input, ...] = ()  # The files on disk that the record was made from.
    done: float = 0  # How much of the file or archive has been read, from 0 to 1.

    def place(self) -> str:
        line = f":{self.line}" if self.line else ""
        known = self.title or self.id  # A whole export may be on one line.
        return printable(self.original) + line + (f" ({quote(known)})" if known else "")

    def refuse_losses(self) -> None:
        if self.losses and not self.error:
            lost = "; ".join(map(str, self.losses.values()))
            self.record = self.unsealed = None
            self.error = f"a strict import refuses to lose: {lost}"


def outcomes(
    original: Original, format: str | None, strict: bool, sealed: bool = True
) -> Iterator[Outcome]:
    """Each conversation's outcome. Raises NoConversation if the file is none that we know."""
    found, named = False, bool(format)
    try:
        format = format or detect(original).name
        importer = table.importer(format)
        original.ledger.open(declared := table.FORMATS[format].declared())
        is_json = not callable(declared)
        if is_json and (preface := PREFACE.match(original.head(4096))) and preface["comment"]:
            original.inferred["a comment above the JSON is no message, and was left out"] = None
        materials = importer.split(original)
        ends = map(_first_line, materials[1:] if isinstance(materials, list) else ())
        for material in materials:
            yield from _unreadable(original, format)
            found = True
            original.ledger.end = next(ends, None)
            outcome = _outcome(original, table.FORMATS[format], material, strict, named, sealed)
            original.ledger.turn_page()
            yield outcome
    except (NoConversation, UsageError):
        raise
    except Error as error:
        found = True
        yield Outcome(original.name, format, error=str(error))
    if not found and not original.unreadable:
        yield Outcome(original.name, format, losses=original.losses)
    elif original.losses:  # These came to light after the last conversation.
        lost = "; ".join(map(str, original.losses.values()))
        yield Outcome(original.name, format, error=f"not read: {lost}")
    yield from _unreadable(original, format)


def _first_line(material: object) -> int | None:
    """Where a conversation of a text format starts, and so where the one before it ends."""
    first = getattr(material, "first", None)
    return first if isinstance(first, int) else None


def _unreadable(original: Original, format: str | None) -> Iterator[Outcome]:
    while original.unreadable:
        damage = original.unreadable.pop(0)
        yield Outcome(original.name, format, damage.line, error=damage.cause)


def _outcome(
    original: Original, row: Format, material: object, strict: bool, named: bool, sealed: bool
) -> Outcome:
    builder = Builder(material.line if isinstance(material, Row) else None, original.ledger)
    outcome = Outcome(original.name, row.name, builder.line)
    outcome.losses, outcome.bookkeeping = builder.losses, builder.bookkeeping
    try:
        guessed = row.api is not None and not named
        if guessed and isinstance(material, Row):
            row = neighbours.format_of(material.value, row)
            if row.name != outcome.format:  # It was entered by another format's declarations.
                outcome.format, builder.ledger = row.name, Ledger()
                builder.ledger.open(row.declared())
                builder.ledger.enter(material.value, original.name, material.line)
        row.importer().build(material, builder)
        if guessed:
            neighbours.check(builder.entries.values(), row)
        builder.losses.drain(original.losses)
        builder.account(original)
        builder.inferred.update(original.inferred)
        if not is_empty(builder):
            source = source_of(builder, row.name, original)
            if row.agent:
                stated = members(original.first().get(MARK))
                source["exported_from"] = own_export.restore(builder, stated)
            if sealed:
                outcome.record = begun(builder, source)
            else:
                outcome.unsealed = builder, source
    except Error as error:
        outcome.error = str(error)
        builder.losses.drain(original.losses)
    outcome.inputs = tuple(dict.fromkeys(original.stored_in) | original.inputs)
    original.inputs.clear()
    if outcome.record:
        checker_of(outcome.record).inputs = outcome.inputs
    meta = builder.header.get("meta", {})
    outcome.title, id = meta.get("title"), meta.get("original", {}).get("id")
    outcome.id = str(id) if isinstance(id, str | int) else None
    outcome.inferred, outcome.guesses = list(builder.inferred), list(original.inferred)
    if strict:
        outcome.refuse_losses()
    if outcome.record or outcome.unsealed:
        outcome.taken = [each.name for each in builder.taken]
    return outcome


def outcomes_in(
    source: Any,
    name: str,
    format: str | None,
    strict: bool,
    *,
    detected: bool = False,
    encoding: str | None = None,
    together: Relatives[Original] | None = None,
    sealed: bool = True,
) -> Iterator[Outcome]:
    """The outcomes of a file or an archive. Raises Error if it holds no conversation at all.

    `format` is forced on a file. Among files that were only found, in an archive or (`detected`)
    in a folder, it picks those that are detected as that format. `together` are all the files
    of the import.
    """
    if format:
        table.importer(format)
    with originals(source, table.layouts(), name, encoding) as (found, archived):
        known = False
        for original in found:
            if not archived:
                original.together, original.with_folder = together, detected
            try:
                if format and (archived or detected):
                    _expect(original, format)
                for outcome in outcomes(original, format, strict, sealed):
                    outcome.done = original.done
                    known = True
                    yield outcome
            except NoConversation:
                if not archived:
                    raise
        if not known:
            raise NoConversation("the archive holds no conversation in a format that is read")


def _expect(original: Original, format: str) -> None:
    try:
        found = detect(original)
    except NotRead:
        found = None
    except NoConversation:
        raise
    except Error:
        return  # The importer reports the damage.
    wanted = table.FORMATS[format]
    if found not in (wanted, *wanted.resembles):
        raise NoConversation(f"this is not in the format {format}")

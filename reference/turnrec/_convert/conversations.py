"""The import loop: runs a format's importer over a file, a conversation at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from turnrec._convert import own_export, plugins
from turnrec._convert.detect import NoConversation, api_of, check_blocks, detect, expect_format
from turnrec._core.checker import Input
from turnrec._core.errors import Error, UsageError
from turnrec._core.text import printable, quote
from turnrec._core.types import Json
from turnrec._formats import table
from turnrec._formats.row import Format
from turnrec._import.builder import Builder
from turnrec._import.finish import is_empty
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses
from turnrec._import.original import FileIndex, Original
from turnrec._import.scan import PREFACE, Row
from turnrec._import.sources import conversation_paths, originals
from turnrec._traits.shapes import at, string_at

T = TypeVar("T")


@dataclass
class Outcome:
    """What became of one conversation, or of a file in which none could be read.

    `ImportReport` describes the members that it shares with this class.
    """

    status: Literal["imported", "empty", "failed", "included", "skipped"]
    original: str
    format: str | None = None
    line: int | None = None
    title: str | None = None
    id: str | None = None
    # Until `seal`: an imported conversation's entries, and what the import's note says of the file.
    unsealed: tuple[Builder, Json] | None = None
    error: str | None = None
    unrecognised: bool = False  # Whether the error is that the file is in no known format.
    plugin_errors: Sequence[str] = ()  # Of the plug-ins that might have known the file.
    losses: Losses = field(default_factory=Losses)
    bookkeeping: Losses = field(default_factory=Losses)
    inferred: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)  # The inferences about the file as a whole.
    included_files: list[str] = field(default_factory=list)  # Other files that it holds whole.
    inputs: tuple[Input, ...] = ()  # The files on disk that it was made from.
    progress: float = 0  # How much of the file or archive has been read, from 0 to 1.
    # The `import` command fills these in when it writes the record, or cannot.
    path: str | None = None
    turns: int = 0
    digest: str | None = None
    os_error: OSError | None = None

    def location(self) -> str:
        """The file, line and title, to start a message with."""
        line = f":{self.line}" if self.line else ""
        known = self.title or self.id  # A whole export may be on one line.
        return printable(self.original) + line + (f" ({quote(known)})" if known else "")

    def fail(self, error: str) -> None:
        self.status, self.error = "failed", error
        self.unsealed, self.included_files = None, []

    def refuse_losses(self) -> None:
        if self.losses and not self.error:
            self.fail(f"a strict import refuses to lose: {self.losses}")

    def seal(self, make_record: Callable[[Builder, Json], T], strict: bool) -> T | None:
        """Calls `make_record` with `unsealed`, and returns its result. None if that fails."""
        if self.unsealed is None:
            return None
        (builder, source), self.unsealed = self.unsealed, None
        try:
            result = make_record(builder, source)
        except Error as error:
            self.fail(str(error))
            return None
        if strict:  # Making the record can add losses.
            self.refuse_losses()
        return None if self.error else result


def files_to_import(paths: Iterable[str]) -> list[tuple[str, bool]]:
    """Each file once, and whether it was named itself and not just found in a folder."""

    def fail(error: OSError) -> None:
        raise error

    files: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if not os.path.isdir(path):
            files[os.path.realpath(path) if path != "-" else path] = path, True
            continue
        below = [
            os.path.relpath(os.path.join(folder, name), path).replace(os.sep, "/")
            for folder, _, names in os.walk(path, onerror=fail)
            for name in names
        ]
        for relative in conversation_paths(below, table.layouts()):
            if os.path.isfile(file := os.path.normpath(os.path.join(path, relative))):
                files.setdefault(os.path.realpath(file), (file, False))
    return list(files.values())


def outcomes_in(
    source: Any,
    name: str,
    format: str | None,
    strict: bool,
    encoding: str | None,
    imported_files: FileIndex | None = None,
    *,
    named: bool = True,
) -> Iterator[Outcome]:
    """The outcomes of a file or an archive: at least one. Raises only UsageError and OSError.

    A file that the user `named` is read as `format`. A file that was found in a folder or archive
    is read only if it is detected as `format`. `imported_files` are all the files of the import.
    """
    if format:
        plugins.named(format)  # Refuses an unknown name.
    try:
        with originals(source, table.layouts(), name, encoding) as (files, archived):
            recognised, plugin_errors = False, dict[str, None]()
            for original in files:
                if not archived:
                    original.imported_files, original.folder_is_imported = imported_files, not named
                try:
                    if format and (archived or not named):
                        expect_format(original, format)
                    for outcome in _outcomes_in_file(original, format, strict):
                        outcome.progress, recognised = original.progress, True
                        yield outcome
                except NoConversation as error:
                    if not archived:
                        raise
                    if error.plugin_errors:
                        plugin_errors |= dict.fromkeys(error.plugin_errors)
                        yield _unrecognised(original.name, error, named=False)
            if not recognised:
                cause = "the archive holds no conversation in a format that is read"
                raise NoConversation("; ".join([cause, *plugin_errors]))
    except UsageError:
        raise
    except NoConversation as error:
        yield _unrecognised(name, error, named)
    except Error as error:
        yield Outcome("failed", name, error=str(error))


def _unrecognised(name: str, error: NoConversation, named: bool) -> Outcome:
    outcome = Outcome("failed" if named else "skipped", name, error=str(error), unrecognised=True)
    outcome.plugin_errors = error.plugin_errors
    return outcome


def mark_included(outcomes: Sequence[Outcome]) -> None:
    """Gives the status `included` to each outcome whose file another of them holds whole."""
    including: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        for name in outcome.included_files:
            including.setdefault(os.path.realpath(name), []).append(outcome)
    if not including:
        return
    # Of two files that include each other, the one that includes more stays.
    for outcome in sorted(outcomes, key=lambda each: len(each.included_files)):
        others = including.get(os.path.realpath(outcome.original), ())
        if any(other is not outcome and other.status != "included" for other in others):
            outcome.status = "included"


def _outcomes_in_file(original: Original, format: str | None, strict: bool) -> Iterator[Outcome]:
    """Each conversation's outcome. Raises NoConversation if the file is in no known format."""
    found, detected = False, not format
    try:
        row = plugins.named(format) if format else detect(original)
        format = row.name
        original.ledger.open(declared := row.declared())
        is_json = not callable(declared) and not isinstance(row, plugins.Plugin)
        if is_json and (preface := PREFACE.match(original.head(4096))) and preface["comment"]:
            original.inferred["a comment above the JSON is no message, and was left out"] = None
        conversations = row.importer().split(original)
        # A conversation of a text format ends where the next one has its `first` line.
        later = conversations[1:] if isinstance(conversations, list) else []
        ends = (getattr(data, "first", None) for data in later)
        for data in conversations:
            yield from _damaged_documents(original, format)
            found = True
            original.ledger.end = next(ends, None)
            outcome = _build(original, row, data, detected)
            original.ledger.next_conversation()
            if strict:
                outcome.refuse_losses()
            yield outcome
    except (NoConversation, UsageError):
        raise
    except Error as error:
        found = True
        yield Outcome("failed", original.name, format, error=str(error))
    if not found and not original.unreadable:
        yield Outcome("empty", original.name, format, losses=original.losses)
    elif original.losses:  # These were found after the last conversation.
        yield Outcome("failed", original.name, format, error=f"not read: {original.losses}")
    yield from _damaged_documents(original, format)


def _damaged_documents(original: Original, format: str | None) -> Iterator[Outcome]:
    """A failed outcome for each damaged document that was skipped since the last call."""
    while original.unreadable:
        damage = original.unreadable.pop(0)
        yield Outcome("failed", original.name, format, damage.line, error=damage.cause)


def _build(original: Original, format: Format, data: object, detected: bool) -> Outcome:
    """Builds one conversation from `data`, which is one of the values that `split` gave."""
    builder = Builder(data.line if isinstance(data, Row) else None, original.ledger)
    outcome = Outcome("empty", original.name, format.name, builder.line)
    outcome.losses, outcome.bookkeeping = builder.losses, builder.bookkeeping
    try:
        api_guessed = format.api is not None and detected
        if api_guessed and isinstance(data, Row):
            format = api_of(data.value, format)
            if format.name != outcome.format:  # The ledger used another format's declarations.
                outcome.format, builder.ledger = format.name, Ledger()
                builder.ledger.open(format.declared())
                builder.ledger.enter(data.value, original.name, data.line)
        format.importer().build(data, builder)
        if api_guessed:
            check_blocks(builder.entries.values(), format)
        builder.losses.drain(original.losses)
        builder.count_missing_text(original)
        builder.inferred.update(original.inferred)
        if not is_empty(builder):
            source: Json = {"format": format.name, "file": original.basename}
            source |= {"sha256": original.sha256(), "with": [f.basename for f in builder.included]}
            if format.agent:
                source["exported_from"] = own_export.restore(builder, original.first())
            outcome.status, outcome.unsealed = "imported", (builder, source)
            outcome.included_files = [each.name for each in builder.included]
    except Error as error:
        outcome.fail(str(error))
        builder.losses.drain(original.losses)
    outcome.inputs = tuple(dict.fromkeys(original.stored_in) | original.inputs)
    original.inputs.clear()
    meta = builder.header.get("meta", {})
    outcome.title, id = string_at(meta, "title") or None, at(meta, "original", "id")
    outcome.id = str(id) if isinstance(id, str | int) else None
    outcome.inferred, outcome.guesses = list(builder.inferred), list(original.inferred)
    return outcome

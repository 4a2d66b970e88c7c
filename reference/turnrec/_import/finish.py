"""Turns a builder's entries into a sealed record."""

import json
import re
from collections.abc import Callable, Iterable
from typing import IO

from turnrec._core.checker import Checker
from turnrec._core.errors import Error, InvalidRecord
from turnrec._core.record import Record, checked_record
from turnrec._core.types import Entry, Json
from turnrec._edit.draft import Draft, Streamed
from turnrec._files.compose import new_header, now
from turnrec._history.parts import has_redacted_unit
from turnrec._import.builder import Builder

_SURROGATE = re.compile("[\ud800-\udfff]")


def is_empty(builder: Builder) -> bool:
    """Whether the conversation has no content. Ids, times and blank text do not count."""
    for entry in builder.entries.values():
        if "stop" in entry:
            return False  # A model may end its reply before the first word.
        for part in entry.get("parts", ()):
            if part["type"] != "text" or part["text"].strip() or "opaque" in part:
                return False
    return True


def new_record(builder: Builder, source: Json) -> Record:
    """A new record: the header, the entries, the import's note with `source`, and a seal."""
    draft = Draft()
    _add_all(draft, builder, source)
    return checked_record(draft.entries, draft.checker)


def write_out(builder: Builder, source: Json, file: IO[bytes]) -> Checker:
    """Writes the record that `new_record` would return to a file, and returns its checker."""
    draft = Streamed(file)
    # Freeing each entry once it is written would fragment the heap, which costs a tenth more time.
    _add_all(draft, builder, source)
    return draft.checker


def _add_all(draft: Draft, builder: Builder, source: Json) -> None:
    entries = builder.entries.values()
    add_mended(draft.add, {**new_header(), **builder.header}, builder)
    add_and_seal(draft, ((entry, builder.lines[entry["id"]]) for entry in entries), builder, source)


def add_and_seal(
    draft: Draft, entries: Iterable[tuple[Entry, int | None]], builder: Builder, source: Json
) -> None:
    """Adds the entries, then the import's note and a seal. Each entry comes with its input line.

    `source` is what the note says of the input file: its format, name and hash.
    """
    for entry, builder.line in entries:
        _drop_unknown_calls(entry, draft)
        add_mended(draft.add, entry, builder)
    details: Json = {
        **source,
        "inferred": list(builder.inferred),
        "losses": builder.losses.as_json(),
        "bookkeeping": builder.bookkeeping.as_json(),
    }
    if any(map(has_redacted_unit, draft.entries)):
        details.pop("sha256", None)  # The input's hash could confirm a guess at the redacted text.
    meta = {name: value for name, value in details.items() if value or name == "losses"}
    note, _ = _without_surrogates({"type": "note", "kind": "import", "time": now(), "meta": meta})
    draft.add(note)
    draft.seal()


def _drop_unknown_calls(entry: Entry, draft: Draft) -> None:
    """Removes each reference to a call that is in no earlier part (`result-call`)."""
    earlier, here = draft.checker.graph.calls, set()
    if "spawned_by" in entry and entry["spawned_by"] not in earlier:
        del entry["spawned_by"]
    for part in entry.get("parts", ()):
        if part["type"] == "tool_call":
            here.add(part["call"])
        elif "call" in part and part["call"] not in earlier and part["call"] not in here:
            del part["call"]


def add_mended(add: Callable[[Entry], Entry], entry: Entry, builder: Builder) -> Entry:
    """Calls `add(entry)`. If that refuses a lone surrogate or a large file, tries without it.

    What is removed is counted as a loss.
    """
    try:
        return add(entry)
    except InvalidRecord as error:
        first = error.problems[0]
        if first.code == "lone-surrogate":
            entry, count = _without_surrogates(entry)
            if count:
                builder.lose("half of a surrogate pair, replaced by U+FFFD", count=count)
        elif not first.code.startswith("limit-"):  # The input can break only a limit.
            raise AssertionError(f"an importer made an invalid entry: {first}") from error
        elif first.code != "limit-size" or not _drop_largest_file(entry):
            where = f"line {builder.line}: " if builder.line else ""
            raise Error(f"{where}a message cannot be stored: {first.message}") from None
        else:
            builder.lose("data of a file that is too large for an entry")
        return add_mended(add, entry, builder)


def _without_surrogates(entry: Entry) -> tuple[Entry, int]:
    """The entry with U+FFFD for each lone surrogate, and their number."""
    wide = json.dumps(entry, ensure_ascii=False).encode("utf-16-le", "surrogatepass")
    text, count = _SURROGATE.subn("\ufffd", wide.decode("utf-16-le", "surrogatepass"))
    return json.loads(text), count


def _drop_largest_file(entry: Entry) -> bool:
    """Removes the data of the entry's largest file. Returns False if no file has data."""
    parts = [each for part in entry.get("parts", ()) for each in (part, *part.get("content", ()))]
    largest = max((p for p in parts if "data" in p), key=lambda p: len(p["data"]), default=None)
    if largest:
        del largest["data"]
        largest.setdefault("name", "(too large)")
    return largest is not None

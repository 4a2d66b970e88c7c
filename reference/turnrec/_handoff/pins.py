"""Finds the pinned items, and the calls and results that must go with them."""

from collections.abc import Iterable, Iterator
from typing import Any

from turnrec._core.errors import Error, UsageError
from turnrec._core.graph import ITEMS
from turnrec._core.known import known_parts
from turnrec._core.record import Record, graph_of
from turnrec._core.text import counted, quote
from turnrec._core.types import Entry
from turnrec._history.parts import (
    call_ids_in,
    is_by_user,
    is_fully_redacted,
    is_unredacted,
    parts_of,
)
from turnrec._history.versions import Versions


def pin_ids(pins: str | Iterable[str]) -> list[str]:
    """The argument `pins` as a list. Raises UsageError unless it is an id or ids."""
    is_many = isinstance(pins, Iterable) and not isinstance(pins, str | dict)
    ids: list[Any] = list(pins) if is_many else [pins]
    if not all(isinstance(id, str) for id in ids):
        raise UsageError('`pins` takes the ids of entries, such as entry["id"]')
    return ids


def named_pins(record: Record, names: Iterable[str]) -> list[str]:
    """The ids for `--pin`, which takes an id or a phrase from one of the user's messages."""
    ids = graph_of(record).links
    return [name if name in ids else _message_with(record, name) for name in names]


def _message_with(record: Record, phrase: str) -> str:
    """The id of the one user message that holds the phrase."""
    wanted = _normalised(phrase)
    found = {}  # The ids by their text. Of equal messages, the last counts.
    for turn in Versions(record).untrimmed():
        parts = (part for part in known_parts(parts_of(turn)) if is_by_user(part, turn))
        text = " ".join(part.get("text", "") for part in parts)
        if wanted and wanted in _normalised(text):
            found[text] = turn["id"]
    if len(found) == 1:
        return next(iter(found.values()))
    if not found:
        raise UsageError(f"cannot pin {quote(phrase)}: it is no id, and in none of your messages")
    listed = "".join(f"\n  {id}  {quote(text)}" for text, id in list(found.items())[-10:])
    raise UsageError(
        f"{quote(phrase)} is in {counted(len(found), 'message')}; pin by id or more words:{listed}"
    )


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())


def pins_of(
    record: Record, versions: Versions, asked: Iterable[str], warnings: list[str]
) -> dict[str, Entry]:
    """The items pinned by `asked` or earlier on the path, by id. Adds to `warnings`."""
    pins = {}
    for id in versions.pins():
        item = _after_edits(record[id], versions)
        if not is_unredacted(item):
            warnings.append(f"the pin {id} has been redacted, and has no replacement")
        if not is_fully_redacted(item):
            pins[item["id"]] = item
    for id in asked:
        link = graph_of(record).link(id)
        if link.kind not in ITEMS:
            raise UsageError(f"{quote(id)} is a {link.kind}; pin a turn, a summary or a gap")
        item = record[id] if is_unredacted(record[id]) else _after_edits(record[id], versions)
        if is_fully_redacted(item):
            raise Error(f"{id} is redacted, so there are no words to pin")
        if item["id"] != id or not is_unredacted(item):
            warnings.append(f"{id} is redacted; what is left of it is in {item['id']}")
        pins[item["id"]] = item
    return pins


def _after_edits(pin: Entry, versions: Versions) -> Entry:
    """The pin's latest edit. A harness's clearing of old results does not count as one."""
    for edit in versions.edits(pin["id"]):
        results = [part for part in parts_of(edit) if part["type"] == "tool_result"]
        cleared = results and all(p.get("author", {}).get("kind") == "harness" for p in results)
        if not (cleared and is_unredacted(pin)):
            pin = edit
    return pin


def call_partners(record: Record, versions: Versions, pins: Iterable[Entry]) -> Iterator[Entry]:
    """The turns that make the calls which the pins answer, and that answer the calls they make."""
    if not (pins := [pin for pin in pins if call_ids_in(pin)]):
        return
    on_path = {node["id"] for node in record.path()}
    turns_by_call: dict[str, list[str]] = {}
    for entry in record:
        if entry["type"] == "turn":
            for call in call_ids_in(entry):
                turns_by_call.setdefault(call, []).append(versions.first(entry["id"]))
    pending = [(c, versions.first(pin["id"]) in on_path) for pin in pins for c in call_ids_in(pin)]
    seen: set[str] = set()
    while pending:
        call, pin_on_path = pending.pop()
        # The first turn made the call. A result on another branch than the pin is not wanted.
        for number, id in enumerate(turns_by_call.pop(call, ())):
            wanted = number == 0 or id in on_path or not pin_on_path
            if wanted and id not in seen and not is_fully_redacted(partner := versions.shown(id)):
                seen.add(id)
                pending += ((each, pin_on_path) for each in call_ids_in(partner))
                yield partner

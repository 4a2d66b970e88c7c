"""Chooses the pins for `resume`."""

from collections.abc import Iterable, Iterator

from turnrec._core.record import Record
from turnrec._handoff.pins import named_pins
from turnrec._history.parts import is_fully_redacted
from turnrec._history.versions import Versions


def pins_for(record: Record, asked: Iterable[str]) -> list[str]:
    """The ids to pin. `asked` has ids, or phrases from the user's messages."""
    return [*_pins_of_other_branches(record), *named_pins(record, asked)]


def _pins_of_other_branches(record: Record) -> Iterator[str]:
    """The pins of handoffs on other branches, which hold when an older session is resumed."""
    path, versions = {node["id"] for node in record.path()}, Versions(record)
    left = (e for e in record if e["type"] == "handoff" and e["id"] not in path)
    if pins := {versions.first(id) for handoff in left for id in handoff.get("pins", ())}:
        held = (turn for turn in versions.untrimmed() if versions.first(turn["id"]) in pins)
        yield from (turn["id"] for turn in held if not is_fully_redacted(turn))

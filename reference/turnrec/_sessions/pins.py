"""Chooses the pins for `resume`, whose user has not seen the record's ids."""

from collections.abc import Iterable, Iterator

from turnrec._core.errors import UsageError
from turnrec._core.known import known_parts
from turnrec._core.record import Record, graph_of
from turnrec._core.text import counted, quote
from turnrec._history.parts import is_by_user, is_fully_redacted, parts_of
from turnrec._history.versions import Versions


def pins_for(record: Record, asked: Iterable[str]) -> list[str]:
    """The ids to pin. `asked` has ids, or phrases from the user's messages."""
    named = [
        each if each in graph_of(record).links else _message_with(record, each) for each in asked
    ]
    return [*_pins_of_other_branches(record), *named]


def _pins_of_other_branches(record: Record) -> Iterator[str]:
    """The pins of handoffs on other branches, which hold when an older session is resumed."""
    path, versions = {node["id"] for node in record.path()}, Versions(record)
    left = (e for e in record if e["type"] == "handoff" and e["id"] not in path)
    if pins := {versions.first(id) for handoff in left for id in handoff.get("pins", ())}:
        held = (turn for turn in versions.untrimmed() if versions.first(turn["id"]) in pins)
        yield from (turn["id"] for turn in held if not is_fully_redacted(turn))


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

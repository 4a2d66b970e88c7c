"""What to pin, for a person who has not seen the record's ids."""

from collections.abc import Iterable, Iterator

from turnrec._core.errors import UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.text import counted, quote
from turnrec._history.known import known_parts
from turnrec._history.parts import is_gone, is_persons, parts_of
from turnrec._history.versions import Versions


def pins_for(record: Record, asked: Iterable[str]) -> list[str]:
    """`asked` has ids, or words from the person's messages."""
    named = [each if each in graph_of(record).links else _saying(record, each) for each in asked]
    return [*_of_other_branches(record), *named]


def _of_other_branches(record: Record) -> Iterator[str]:
    """An older session goes on from before the handoffs made of it, and keeps their pins."""
    path, versions = {node["id"] for node in record.path()}, Versions(record)
    left = (e for e in record if e["type"] == "handoff" and e["id"] not in path)
    if pins := {versions.first(id) for handoff in left for id in handoff.get("pins", ())}:
        held = (turn for turn in versions.untrimmed() if versions.first(turn["id"]) in pins)
        yield from (turn["id"] for turn in held if not is_gone(turn))


def _saying(record: Record, words: str) -> str:
    wanted = _plain(words)
    found = {
        said: turn["id"]  # Of equal messages, the last.
        for turn in Versions(record).untrimmed()
        for said in [
            " ".join(p.get("text", "") for p in known_parts(parts_of(turn)) if is_persons(p, turn))
        ]
        if wanted and wanted in _plain(said)
    }
    if len(found) == 1:
        return next(iter(found.values()))
    if not found:
        raise UsageError(f"cannot pin {quote(words)}: it is no id, and in none of your messages")
    listed = "".join(f"\n  {id}  {quote(said)}" for said, id in list(found.items())[-10:])
    raise UsageError(
        f"{quote(words)} is in {counted(len(found), 'message')}; pin by id or more words:{listed}"
    )


def _plain(words: str) -> str:
    return " ".join(words.casefold().split())

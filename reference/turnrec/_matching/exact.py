"""Holds a live request's match to what the model read.

Matching forgives what an export may have done: other spaces, a missing file, a turn in two pieces.
In a live request the application did that, and the reply's context has to show it.
"""

from collections.abc import Callable, Iterator

from turnrec._core.parts import SYSTEM, UNKNOWN, by, parts_of, seat
from turnrec._core.types import Entry, Part
from turnrec._matching.content import reads_the_same, words_of
from turnrec._matching.match import Match
from turnrec._render import wording


def make_exact(match: Match, is_taken: Callable[[str], bool]) -> None:
    """Makes each opening turn that its items misstate an edit of one, or else a turn of its own."""
    renewed: set[str] = set()  # The original's calls that are added again.
    for ids in _runs(match):
        turns = [match.original[id] for id in ids]
        items = [match.known.record[id] for id in dict.fromkeys(_items(match, ids))]
        parts = [part for turn in turns for part in parts_of(turn)]
        if not items:
            continue
        rest = [part for id in ids for part in match.inserted.get(id, ())]
        held = [part for item in items for part in match.edits.get(item["id"], parts_of(item))]
        fits = renewed.isdisjoint(part.get("call") for part in parts) and (
            (seat(turns[0]) in SYSTEM) == (seat(items[0]) in SYSTEM)
        )
        if fits and reads_the_same(parts, held + rest):
            continue
        if any(is_taken(item["id"]) for item in items) or any(map(_is_exported, parts)):
            continue
        same = [item for item in items if fits and reads_the_same(parts, parts_of(item))]
        for item in items:
            match.edits.pop(item["id"], None)
        for id in ids:
            match.items[id] = []
            match.inserted.pop(id, None)
        if same:
            match.items[ids[0]] = [same[0]["id"]]
        elif fits and len(turns) == 1 and not rest and _may_replace(match, turns[0], items[0]):
            match.items[ids[0]] = [items[0]["id"]]
            match.edits[items[0]["id"]] = [_in_edit(match, part, items[0]) for part in parts]
        else:
            match.inserted.update((turn["id"], parts_of(turn)) for turn in turns)
            renewed.update(part["call"] for part in parts if part["type"] == "tool_call")
    # A gap says nothing, so it is known only by its number.
    gaps = [id for id in match.opening if match.original[id].get("method") == "gap"]
    known = sum(match.known.links[id].kind == "gap" for id in set(_items(match, match.opening)))
    match.inserted.update((id, []) for id in gaps[known:])
    # A call has to be added before its result.
    match.inserted = {id: match.inserted[id] for id in match.opening if id in match.inserted}


def _items(match: Match, ids: list[str]) -> Iterator[str]:
    return (item for id in ids for item in match.items[id])


def _runs(match: Match) -> list[list[str]]:
    """The opening's turns. Neighbours that share an item are together."""
    runs: list[list[str]] = []
    for id in match.opening:
        if runs and not set(match.items[id]).isdisjoint(match.items[runs[-1][-1]]):
            runs[-1].append(id)
        else:
            runs.append([id])
    return runs


def _is_exported(part: Part) -> bool:
    return wording.has_ours(words_of(part))


def _may_replace(match: Match, turn: Entry, item: Entry) -> bool:
    """An edit has its item's seat (`replacement`), and no call or result that the item lacks."""
    if item.get("role") != seat(turn) or seat(turn) in SYSTEM:
        return False
    holders = sum(item["id"] in match.items[id] for id in match.opening)
    calls = {match.calls.get(part["call"]) for part in parts_of(turn) if "call" in part}
    return not holders and calls <= {part["call"] for part in item["parts"] if "call" in part}


def _in_edit(match: Match, part: Part, item: Entry) -> Part:
    if not any(reads_the_same([part], [old]) for old in item["parts"]):
        part = by(UNKNOWN, part)
    return {**part, "call": match.calls[part["call"]]} if "call" in part else part

"""Pairs the first turns of an imported file or request with the items of a record's context.

A turn is paired with an item that it equals. An export may join, split, quote or rename things, so
turns are also paired with the items that turnrec's own export makes into exactly those turns.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from turnrec._core.graph import Link
from turnrec._core.types import Entry, Part
from turnrec._history.parts import SYSTEM, parts_of, seat, text
from turnrec._matching.content import Key, message_key, part_key, text_of
from turnrec._matching.index import RecordIndex
from turnrec._render import wording

# A request ends with a user message. In a round trip, this text stands in for that message.
NEXT = "(the next message)"
_FILLERS = (wording.NO_RESULT, wording.OPENING, wording.CLOSING, wording.GAP, wording.RESULTS_READ)


class RoundTrip(NamedTuple):
    """A context that was exported to the incoming turns' format, and imported again."""

    items: list[str]  # The ids of the items that were exported.
    turns: list[Entry]  # What the import made of them. `NEXT` may be joined to the last.


# Gives the round trip of the context at a node, or None if that context cannot be exported.
Exporter = Callable[[Link], RoundTrip | None]


def is_filler(parts: list[Part]) -> bool:
    """Whether parts are what an export adds to satisfy an API, such as a stand-in for a result."""
    return bool(parts) and all(text_of([part]) in _FILLERS for part in parts)


class Alignment:
    """The pairing of incoming `turns` with the context at `node`. `keys` has their message keys.

    A turn is named by its index in `turns`, and an item by its id.
    """

    def __init__(
        self,
        index: RecordIndex,
        node: Link | None,
        turns: Sequence[Entry],
        keys: Sequence[Key],
        round_trip: RoundTrip | None = None,
    ) -> None:
        self.index, self.node, self.turns, self.keys = index, node, turns, keys
        self.context = index.context(node)
        # For each paired turn, the ids of the items that it stands for. Where several turns stand
        # for the same items, the first has them and the others have none.
        self.items: dict[int, list[str]] = {}
        self.joined: dict[int, list[Part]] = {}  # The next message, where a paired turn holds it.
        self.unconfirmed: set[int] = set()  # The turns that are paired by their position alone.
        self._paired: set[str] = set()  # The first versions of the items in `items`.
        if round_trip:
            self._pair_exported(round_trip)
        for items, between in list(self.gaps()):
            self._pair_equal(items, between)
        if index.redacted:
            for items, between in list(self.gaps()):
                self._pair_redacted(zip(items, between, strict=False))
                if between.stop < len(turns):
                    self._pair_redacted(zip(reversed(items), reversed(between), strict=False))
        # The turns from this index on are new.
        self.end = max(self.items, default=-1) + 1
        while self.items and self.end < len(turns) and is_filler(parts_of(turns[self.end])):
            self.end += 1

    def pair(self, turn: int, items: list[str]) -> None:
        self.items[turn] = items
        self._paired.update(map(self.index.first, items))

    def is_paired(self, item: str) -> bool:
        return self.index.first(item) in self._paired

    def unpaired_turns(self) -> list[int]:
        """The turns before `end` that the context lacks."""
        absent = (turn for turn in range(self.end) if turn not in self.items)
        return [turn for turn in absent if not is_filler(parts_of(self.turns[turn]))]

    def unpaired_items(self) -> list[str]:
        """The ids of the context's items that no turn is paired with, other than system turns."""
        return [id for id in self._messages() if not self.is_paired(id)]

    def reaches_the_end(self) -> bool:
        """Whether a turn is paired with the context's last message."""
        return all(map(self.is_paired, self._messages()[-1:]))

    def needs_no_export(self) -> bool:
        """Whether a round trip could pair no more, since the turns only leave some items out."""
        unpaired = (self.index.record[id] for id in self.context if not self.is_paired(id))
        return (
            self.reaches_the_end()
            and not self.unpaired_turns()
            and all(map(_has_visible_text, unpaired))
        )

    def _messages(self) -> list[str]:
        return [id for id in self.context if self.index.links[id].seat not in SYSTEM]

    def gaps(self) -> Iterator[tuple[list[str], range]]:
        """Each run of unpaired turns, with the unpaired items that the context has in its place."""
        first = self.index.first
        positions = {first(id): position for position, id in enumerate(self.context)}
        item_start = turn_start = 0
        for turn, items in [*sorted(self.items.items()), (len(self.turns), None)]:
            held = [positions[first(id)] for id in items or () if first(id) in positions]
            if turn_start < turn:
                between = self.context[item_start : held[0] if held else None]
                yield [id for id in between if not self.is_paired(id)], range(turn_start, turn)
            turn_start = turn + 1
            if held:
                item_start = held[-1] + 1

    def _pair_equal(self, items: list[str], turns: range) -> None:
        index, keys = self.index, self.keys[turns.start : turns.stop]
        if index.replacements:  # A turn may be a message as it was before an edit.
            wanted = set(keys)
            for position, id in enumerate(items):
                versions = (each for each in (id, *index.versions(id)) if index.key(each) in wanted)
                items[position] = next(versions, id)
        for item, turn in equal_pairs(list(map(index.key, items)), keys):
            self.pair(turns[turn], [items[item]])

    def _pair_redacted(self, candidates: Iterable[tuple[str, int]]) -> None:
        """Pairs redacted items by position, outwards from a paired one. They have no text left."""
        for item, turn in candidates:
            if turn in self.items or self.is_paired(item):
                return
            if not self.pair_if_redacted(turn, item):
                return

    def pair_if_redacted(self, turn: int, item: str) -> bool:
        """Pairs the turn with a redacted version of the item, if there is one that fits it."""
        for version in self.index.versions(item):
            if self.index.may_have_been(version, self.turns[turn]):
                self.pair(turn, [version])
                self.unconfirmed.add(turn)
                return True
        return False

    def _pair_exported(self, round_trip: RoundTrip) -> None:
        """Pairs each run of items whose exported turns are all among the incoming turns."""
        expected, keys = list(map(message_key, round_trip.turns)), list(self.keys)
        joined = dict(self._with_next_message(round_trip.turns[-1])) if round_trip.turns else {}
        for turn in joined:
            keys[turn] = expected[-1]
        found = dict(equal_pairs(expected, keys))
        has_all = len(found) == len(expected)
        for items, results in self._exported_runs(round_trip, expected, has_all):
            start = found.get(results.start)
            if start is None or any(found.get(n) != turn for turn, n in enumerate(results, start)):
                continue
            for turn in range(start, start + len(results)):
                self.pair(turn, items if turn == start else [])
                if turn in joined and not is_filler(joined[turn]):
                    self.joined[turn] = joined[turn]

    def _with_next_message(self, last: Entry) -> Iterator[tuple[int, list[Part]]]:
        """Each turn that equals the export's last but for `NEXT`, with the parts in its place."""
        if not text_of(parts_of(last)[-1:]).endswith(NEXT):
            return
        *before, final = last["parts"]
        start = final["text"].removesuffix(NEXT)  # Some formats join texts into one.
        for number, turn in enumerate(self.turns):
            parts = parts_of(turn)
            if list(map(part_key, parts[: len(before)])) != list(map(part_key, before)):
                continue
            rest = parts[len(before) :]
            if rest and start and rest[0].get("text", "").startswith(start):
                yield number, [text(rest[0]["text"].removeprefix(start)), *rest[1:]]
            elif rest and not start:
                yield number, rest

    def _exported_runs(
        self, round_trip: RoundTrip, expected: list[Key], has_all: bool
    ) -> list[tuple[list[str], range]]:
        """The exported items in the shortest runs that can be told apart, with their turns.

        If the export moved something, the runs are right only together. They are then returned only
        with `has_all`, which says that every exported turn is among the incoming turns.
        """
        runs: list[tuple[list[str], range]] = []
        not_exported: list[str] = []  # The first items, if the export shows nothing of them.
        item_keys = list(map(self.index.key, round_trip.items))
        matcher = SequenceMatcher(None, item_keys, expected, autojunk=False)
        for _, item_start, item_end, start, end in matcher.get_opcodes():
            items = round_trip.items[item_start:item_end]
            roles = [self.index.links[id].seat for id in items]
            if roles == list(map(seat, round_trip.turns[start:end])):
                runs += (([id], range(n, n + 1)) for n, id in enumerate(items, start))
                continue
            if not has_all and (not items or start == end):
                moved = [self.index.record[id] for id in items] + round_trip.turns[start:end]
                if any(map(_has_visible_text, moved)):
                    return []
            if start < end:
                runs.append((items, range(start, end)))
            else:  # Items of which the export shows nothing go with their neighbours.
                (runs[-1][0] if runs else not_exported).extend(items)
        if runs:
            runs[0][0][:0] = not_exported
        return runs


def _has_visible_text(entry: Entry) -> bool:
    """Whether an item or a turn has text or tools that every export would show."""
    visible = [part for part in parts_of(entry) if part["type"] != "reasoning"]
    if any(part["type"] == "tools" for part in visible):
        return True
    return bool(text_of(visible).strip()) and not is_filler(visible)


def equal_pairs(old: Sequence[Key], new: Sequence[Key]) -> Iterator[tuple[int, int]]:
    """The indexes in `old` and in `new` of the message keys that both have, in order."""
    if new[: len(old)] == old:
        blocks = [(0, 0, len(old))]
    else:
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        blocks = [(each.a, each.b, each.size) for each in matcher.get_matching_blocks()[:-1]]
    if blocks:
        start, new_start, size = blocks[-1]
        run = old[start : start + size]
        if old[-size:] == run and new_start + size < len(new):
            blocks[-1] = len(old) - size, new_start, size  # Of equal runs, a window has the later.
        elif 0 < start < len(old) - size and all(key[0] in ("user", "tool") for key in run):
            blocks.pop()  # A user may say "ok" again, and that is a new turn.
    for start, new_start, size in blocks:
        yield from ((start + step, new_start + step) for step in range(size))

"""Which of a context's items an original's turns are, by what they say.

Turns that say the same as one item are paired first. The others are compared atom by atom, between
those pairs, since a format may merge turns, split them or quote them. A result goes by its call.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from turnrec._core.parts import REDACTED, SYSTEM, parts_of, seat, text
from turnrec._core.types import Entry, Part
from turnrec._matching.content import Atom, Channel, atoms, signature, squeezed, words_of
from turnrec._matching.known import Known
from turnrec._render import wording

# How far ahead an atom is looked for. Without a limit, the time would be quadratic.
_AHEAD = 200


class Said(NamedTuple):
    """An original's turn, summary or gap."""

    entry: Entry
    atoms: list[Atom]
    signature: int | None

    @classmethod
    def of(cls, entry: Entry) -> "Said":
        found = atoms(entry)
        return cls(entry, found, signature(entry, found))


class Alignment:
    """Turns and items are named by their places in `turns` and `context`.

    `agent` says that the turns are in an agent's log, and so are ours until the agent goes on.
    """

    def __init__(
        self, known: Known, context: Sequence[str], turns: Sequence[Said], agent: bool
    ) -> None:
        self.known, self.context, self.turns, self._agent = known, list(context), turns, agent
        self.items: defaultdict[int, list[int]] = defaultdict(list)  # For each turn.
        self.read: set[int] = set()
        self.calls: dict[str, str] = {}
        self.hidden: list[tuple[Entry, Part]] = []  # What the record has only in redacted form.
        self.guessed: set[int] = set()  # The items that were matched only by their shape.
        self.results: defaultdict[int, dict[str, Part]] = defaultdict(dict)  # That have changed.
        self.tails: dict[int, str] = {}  # By an atom's identity, new text that was joined to it.
        self.altered: dict[int, int] = {}  # For a turn, the item that it is an edit of.
        self._found: set[int] = (
            set()
        )  # By identity, the atoms of both sides that are accounted for.
        place = turn = -1
        for next_place, next_turn in [*self._pairs(), (len(context), len(turns))]:
            if turn + 1 < next_turn:
                _Stretch(self, range(place + 1, next_place), range(turn + 1, next_turn)).compare()
            place, turn = next_place, next_turn
            if turn < len(turns):
                self._pair(place, turn)
        self._match_results()
        # The turns after this one are new.
        self.last = max(self.items, default=-1)
        while self.items and self.last + 1 < len(turns) and self._is_added(turns[self.last + 1]):
            self.last += 1

    def _pairs(self) -> Iterator[tuple[int, int]]:
        known, wanted = self.known, {turn.signature for turn in self.turns} - {None}
        places = [n for n, id in enumerate(self.context) if known.links[id].seat != "tool"]
        for place in places:  # The original may hold a message as it was before an edit.
            versions = known.versions(id := self.context[place])
            self.context[place] = next((v for v in versions if known.signature(v) in wanted), id)
        places = [place for place in places if known.atoms(self.context[place])]
        turns = [n for n, t in enumerate(self.turns) if t.signature and seat(t.entry) != "tool"]
        old = [known.signature(self.context[place]) for place in places]
        new = [self.turns[turn].signature for turn in turns]
        for start, new_start, size in _blocks(old, new):
            yield from zip(places[start : start + size], turns[new_start:], strict=False)

    def _pair(self, place: int, turn: int) -> None:
        old, new = self.known.atoms(self.context[place]), self.turns[turn].atoms
        self.take(place, turn, *old, *new)
        calls = (
            [atom.part["call"] for atom in each if atom.channel == "call"] for each in (new, old)
        )
        self.calls.update(zip(*calls, strict=False))

    def take(self, place: int, turn: int, *found: Atom) -> None:
        if place not in self.items[turn][-1:]:
            self.items[turn].append(place)
        self.read.add(place)
        self._found.update(map(id, found))

    def has(self, atom: Atom) -> bool:
        return id(atom) in self._found

    def hide(self, place: int, turn: int, atom: Atom) -> None:
        self.guessed.update({place} - self.read)
        self.take(place, turn, atom)
        self.hidden.append((self.turns[turn].entry, atom.part))

    def is_redacted(self, place: int) -> bool:
        return any(self.known.links[id].redacted for id in self.known.versions(self.context[place]))

    def _match_results(self) -> None:
        by_call: defaultdict[str | None, list[tuple[int, Atom]]] = defaultdict(list)
        by_key: dict[str | None, tuple[int, Atom]] = {}
        for place, id in enumerate(self.context):
            for atom in self.known.atoms(id) if self.known.links[id].seat == "tool" else ():
                by_call[atom.part.get("call")].append((place, atom))
                by_key[atom.key] = place, atom
        spoken = max(self.items, default=-1)
        for turn, said in enumerate(self.turns):
            for atom in said.atoms if seat(said.entry) == "tool" else ():
                call = self.calls.get(atom.part.get("call", ""))
                if call and by_call[call]:
                    self._result(*by_call[call].pop(0), turn, atom, turn < spoken)
                elif "call" not in atom.part and turn <= spoken + 1:
                    place, old = by_key.get(atom.key) or by_key.get(None) or (0, None)
                    if old and not self.has(old):
                        self._result(place, old, turn, atom, False)

    def _result(self, place: int, old: Atom, turn: int, new: Atom, amid: bool) -> None:
        for version in self.known.versions(self.context[place]):
            for atom in self.known.atoms(version):
                if atom.part.get("call") == old.part.get("call") and _same_result(atom, new):
                    self.context[place] = version if atom is not old else self.context[place]
                    self.take(place, turn, atom, new)
                    return
        if self.is_redacted(place):
            self.hide(place, turn, new)
            self.take(place, turn, old)
        elif self._agent or amid:  # At the end, another result for a call is a branch.
            self.take(place, turn, old, new)
            if not self._agent:
                self.results[place][old.part["call"]] = new.part

    def _is_added(self, turn: Said) -> bool:
        """Whether the turn is one with which an export ends: a stand-in, say."""
        words = [words_of(part).strip() for part in parts_of(turn.entry)]
        if turn.entry["type"] == "compaction":
            return not words
        added = (wording.NO_RESULT, wording.CLOSING, wording.GAP, wording.RESULTS_READ)
        moved = len(words) > 1 and wording.is_ours(words[0]) and not any(words[1:])
        return bool(words) and (moved or all(each in added for each in words))

    def rest(self, turn: int) -> list[Part]:
        """The turn's parts that are neither an item's nor added by an export."""
        said = self.turns[turn]
        if self._is_added(said):
            return []
        left = [atom for atom in said.atoms if self._is_new(atom)]
        if left and turn not in self.items:
            return parts_of(said.entry)
        shared = {id(atom.part) for atom in said.atoms if self.has(atom)} if left else set()
        parts = {}
        for atom in left:
            words = self.tails.get(id(atom), atom.words).strip()
            split = id(atom.part) in shared and atom.part["type"] == "text"
            parts[id(atom if split else atom.part)] = text(words) if split else atom.part
        return list(parts.values())

    def _is_new(self, atom: Atom) -> bool:
        if self.has(atom):
            return id(atom) in self.tails
        ours = atom.frame == "note" or (atom.frame and self._agent)
        return not ours and words_of(atom.part) != wording.NO_RESULT

    def lacks(self, place: int) -> bool:
        """Whether the turns hold only some of what the item says. A file may have become a note."""
        found = self.known.atoms(self.context[place])
        return any(not self.has(atom) and atom.channel in ("said", "reply") for atom in found)


def _same_result(old: Atom, new: Atom) -> bool:
    def files(atom: Atom) -> int:
        return sum(each["type"] == "file" for each in atom.part.get("content", ()))

    noted = wording.has_ours(words_of(new.part))
    return old.key == new.key and (noted or files(old) == files(new))


def _blocks(old: list[int | None], new: list[int | None]) -> list[tuple[int, int, int]]:
    """The runs that are equal: where each starts on both sides, and its length."""
    if new[: len(old)] == old:
        return [(0, 0, len(old))]
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    blocks = [(each.a, each.b, each.size) for each in matcher.get_matching_blocks()[:-1]]
    if blocks:  # Of two equal runs, an application keeps the later.
        start, new_start, size = blocks[-1]
        if old[-size:] == old[start : start + size] and new_start + size < len(new):
            blocks[-1] = len(old) - size, new_start, size
    return blocks


class _Stretch:
    """The items and turns between two pairs."""

    def __init__(self, alignment: Alignment, places: range, turns: range) -> None:
        self._whole, self._places, self._turns = alignment, places, turns
        self._channels: defaultdict[Channel, list[tuple[int, Atom]]] = defaultdict(list)
        for place in places:
            for atom in self._atoms(place):
                self._channels[atom.channel].append((place, atom))
        self._cursors: Counter[Channel] = Counter()
        self._at = places.start  # The latest item that was found.
        self._hidden: Counter[tuple[int, Channel]] = Counter()

    def _atoms(self, place: int) -> list[Atom]:
        return self._whole.known.atoms(self._whole.context[place])

    def _take(self, place: int, turn: int, *found: Atom) -> None:
        self._whole.take(place, turn, *found)
        self._at = max(self._at, place)

    def compare(self) -> None:
        whole = self._whole
        at_end, parted = self._turns.stop == len(whole.turns), False
        for turn in self._turns if self._places else ():
            said = whole.turns[turn]
            if seat(said.entry) == "tool":
                continue
            for number, atom in enumerate(said.atoms):
                if whole.has(atom) or self._equal(turn, said.atoms[number:]):
                    continue
                if atom.frame:
                    self._quoted(turn, atom)
                elif not parted and not (at_end and self._starts(turn, atom)):
                    self._redacted(turn, atom)
            # After something new, a redacted item is no longer the likelier reading.
            parted |= at_end and seat(said.entry) not in SYSTEM and bool(whole.rest(turn))
        if len(self._places) == len(self._turns) and not at_end:
            for place, turn in zip(self._places, self._turns, strict=True):
                if place not in whole.read and turn not in whole.items:
                    whole.altered[turn] = place

    def _equal(self, turn: int, rest: list[Atom]) -> bool:
        """Finds the first of these atoms, with those that it was joined to or cut from."""
        channel = rest[0].channel
        new = [atom for atom in rest if atom.channel == channel]
        old, cursor = self._channels[channel], self._cursors[channel]
        for start in range(cursor, min(len(old), cursor + _AHEAD)):
            used, new_used = _run(old, start, new)
            if used and not self._whole.has(old[start][1]):
                for place, atom in old[start : start + used]:
                    self._take(place, turn, atom, *new[:new_used])
                if channel == "call":
                    self._whole.calls[new[0].part["call"]] = old[start][1].part["call"]
                self._cursors[channel] = start + used
                return True
        return False

    def _starts(self, turn: int, atom: Atom) -> bool:
        """Finds the context's last words, if the next message was joined to them."""
        old = self._channels["said"][self._cursors["said"] :]
        if not old or atom.channel != "said" or old[-1][0] != self._places[-1]:
            return False
        said, paragraphs = "".join(each.key or "" for _, each in old), atom.words.split("\n\n")
        lengths = list(accumulate(len(squeezed(each)) for each in paragraphs))
        if not said or len(said) not in lengths or not (atom.key or "").startswith(said):
            return False
        for place, each in old:
            self._take(place, turn, each, atom)
        self._whole.tails[id(atom)] = "\n\n".join(paragraphs[lengths.index(len(said)) + 1 :])
        self._cursors["said"] += len(old)
        return True

    def _ahead(self) -> range:
        return range(self._at, min(self._places.stop, self._at + _AHEAD))

    def _quoted(self, turn: int, atom: Atom) -> None:
        """Finds the item that an export put in a quotation, or whose redacted call it noted."""
        whole, words = self._whole, atom.key or ""
        if atom.frame == "note" and words != squeezed(wording.CALL_REDACTED):
            return
        for place in self._ahead():
            left = [each for each in self._atoms(place) if not whole.has(each)]
            if (
                seat(whole.turns[turn].entry) == "assistant"
            ):  # It holds a tool that the provider ran.
                left = [each for each in left if each.channel in ("call", "result")]
            if atom.frame == "note":
                inside = [each for each in left if each.channel == "call" and each.key is None][:1]
            else:
                inside = [each for each in left if _is_in(each, words)]
            if inside:
                self._take(place, turn, atom, *inside)
                return
            if left and atom.frame != "note" and whole.is_redacted(place):
                whole.hide(place, turn, atom)
                self._take(place, turn, *left)
                return

    def _redacted(self, turn: int, atom: Atom) -> None:
        """Takes the atom for the next redacted part of its kind, so that it never comes back."""
        whole, channel = self._whole, atom.channel
        system = seat(whole.turns[turn].entry) in SYSTEM
        for place in filter(whole.is_redacted, self._ahead()):
            id = whole.context[place]
            if (whole.known.links[id].seat in SYSTEM) != system:
                continue
            left = [a for a in self._atoms(place) if a.channel == channel and not whole.has(a)]
            # One text may have been cut in several, and a reply's texts may have been joined.
            again = place in whole.items.get(turn, ()) and self._hidden[place, channel]
            if not left and not (again and channel != "call"):
                continue
            self._hidden[place, channel] += 1
            whole.hide(place, turn, atom)
            self._take(place, turn, *(left if channel == "reply" else left[:1]))
            if channel == "call":
                whole.calls[atom.part["call"]] = left[0].part["call"]
            return


def _is_in(atom: Atom, words: str) -> bool:
    if atom.key is None:
        return REDACTED in words
    said = squeezed(words_of(atom.part))
    return bool(said) and said in words


def _run(old: list[tuple[int, Atom]], start: int, new: list[Atom]) -> tuple[int, int]:
    """How many atoms of each side it takes for both to say the same, or none."""
    ours, theirs, used, new_used = old[start][1].key, new[0].key, 1, 1
    while ours is not None and theirs is not None and ours != theirs:
        if new[0].channel not in ("said", "reply"):
            break
        if theirs.startswith(ours) and start + used < len(old):
            theirs = theirs.removeprefix(ours)
            ours, used = old[start + used][1].key, used + 1
        elif ours.startswith(theirs) and new_used < len(new):
            ours = ours.removeprefix(theirs)
            theirs, new_used = new[new_used].key, new_used + 1
        else:
            break
    return (used, new_used) if ours is not None and ours == theirs else (0, 0)

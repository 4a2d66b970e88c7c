"""The entries that record a chosen context."""

from collections.abc import Sequence
from itertools import count

from turnrec._core.record import graph_of
from turnrec._core.types import Entry
from turnrec._files.compose import now
from turnrec._handoff.offer import Offer
from turnrec._handoff.piece import Piece
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, without

_NAMES = {"cut": "cut-", "briefing": "briefing-", "gap": "c", "summary": "c"}


class Store:
    """`entries` are to be appended in order. `ids` has the id of each piece, and of its sources."""

    def __init__(self, offer: Offer, pieces: Sequence[Piece]) -> None:
        self._offer, self._pieces = offer, pieces
        self._links = graph_of(offer.record).links
        self.entries: list[Entry] = []
        self.ids: dict[Piece, str] = {}
        cuts = (offer.record[id] for id in offer.versions.cuts())
        self._cuts = {cut["replaces"]: cut for cut in cuts}
        self._summary = next((piece for piece in pieces if piece.kind == "summary"), None)
        self._briefing = next((piece for piece in pieces if piece.kind == "briefing"), None)
        # These go on a branch, so that the path still shows the turns as they were.
        self._branch = offer.record.tip
        for piece in (*pieces, *(self._summary.sources if self._summary else ())):
            if piece not in (self._summary, self._briefing):
                self._aside(piece)

    def _aside(self, piece: Piece) -> str:
        if piece in self.ids:
            return self.ids[piece]
        entry = piece.entry
        cut = self._cuts.get(entry["replaces"]) if piece.kind == "cut" else None
        if cut and _unsalted(cut) == _unsalted(entry):
            self.ids[piece] = cut["id"]
        elif piece.kind == "kept":
            self.ids[piece] = entry["id"]
        else:
            if piece.kind == "summary":
                entry = {**entry, "sources": [self._aside(source) for source in piece.sources]}
            self.ids[piece] = self._branch = self._next_id(_NAMES[piece.kind])
            if entry["type"] == "compaction":
                entry = {**entry, "context": [self._branch]}
            parent = self.entries[-1]["id"] if self.entries else self._offer.record.tip
            self._add(entry, self._branch, parent)
        return self.ids[piece]

    def _next_id(self, name: str) -> str:
        ids = (f"{name}{number}" for number in count(len(self._links) + len(self.entries) + 1))
        taken = {entry["id"] for entry in self.entries[-8:]}
        return next(id for id in ids if id not in self._links and id not in taken)

    def _add(self, entry: Entry, id: str, parent: str | None) -> str:
        self.entries.append({**entry, "id": id, "parent": parent, "time": now()})
        return id

    def _compaction(self, listed: Sequence[Piece]) -> str:
        """The summary, or else a trim, that leaves these pieces."""
        id = self._next_id("c")
        entry: Entry = {"type": "compaction", "method": "trim", "author": HARNESS}
        if summary := self._summary:
            self.ids[summary] = id
            entry = {**summary.entry, "sources": [self.ids[each] for each in summary.sources]}
        context = [self.ids[piece] for piece in listed]
        return self._add({**entry, "context": context}, id, self._offer.record.tip)

    def compacted(self) -> list[Entry]:
        """The entries, which end on a compaction."""
        if self._briefing:
            self._aside(self._briefing)
        self._compaction(self._pieces)
        self.entries[-1]["meta"] = mark(len(self.entries) - 1)
        return self.entries

    def handed(self) -> list[Entry]:
        """The entries, which end on a handoff."""
        offer, versions, tip = self._offer, self._offer.versions, self._offer.record.tip
        firsts = {piece.first for piece in self._pieces}
        if self._summary or any(versions.first(id) not in firsts for id in versions.listed):
            tip = self._compaction([piece for piece in self._pieces if piece is not self._briefing])
        if briefing := self._briefing:
            tip = self.ids[briefing] = self._add(briefing.entry, self._next_id("briefing-"), tip)
        context = [self.ids[piece] for piece in self._pieces]
        handoff: Entry = {"type": "handoff", "to": offer.target.recipient, "context": context}
        if quoted := [self.ids[piece] for piece in self._pieces if piece.first in offer.quoted]:
            handoff["quoted"] = quoted
        if offer.pins:
            handoff["pins"] = [id for id in context if id in offer.pins]
        items = [piece.entry for piece in self._pieces]
        testimony = [piece.entry["id"] for piece in self._pieces if piece.first in offer.quoted]
        used, target = offer.target.count(offer.record, items, testimony), offer.target
        handoff["budget"] = {"window": target.window, "used": used, "reserve": target.reserve}
        handoff["budget"] |= {"counter": target.counter, "format": target.format}
        self._add({**handoff, "meta": mark(len(self.entries))}, self._next_id("h"), tip)
        return self.entries


def _unsalted(item: Entry) -> list[object]:
    return [without(part, "salt") for part in item["parts"]]

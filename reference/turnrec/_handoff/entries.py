"""Makes the entries that record a chosen context: cuts, a compaction, a briefing and a handoff."""

from collections.abc import Sequence
from itertools import count

from turnrec._core.record import graph_of
from turnrec._core.types import Entry
from turnrec._files.compose import now
from turnrec._handoff.candidates import Candidates, PlannedItem
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, without

_ID_PREFIXES = {
    "cut": "cut-",
    "briefing": "briefing-",
    "note": "briefing-",
    "gap": "c",
    "summary": "c",
}


class EntryBuilder:
    """Call one of the two `ending_in_` methods, and append the entries that it returns.

    `ids` then has the id in the record of each item of the context, and of each source of a new
    summary.
    """

    def __init__(self, candidates: Candidates, context: Sequence[PlannedItem]) -> None:
        self._candidates, self._context = candidates, context
        self._links = graph_of(candidates.record).links
        self.entries: list[Entry] = []
        self.ids: dict[PlannedItem, str] = {}
        cuts = (candidates.record[id] for id in candidates.versions.cuts())
        self._existing_cuts = {cut["replaces"]: cut for cut in cuts}
        self._summary = next((planned for planned in context if planned.kind == "summary"), None)
        self._briefing = next((planned for planned in context if planned.kind == "briefing"), None)
        # Cuts go on a branch, so that the path still shows the turns as they were.
        for planned in (*context, *(self._summary.sources if self._summary else ())):
            if planned not in (self._summary, self._briefing):
                self._write_on_branch(planned)

    def _write_on_branch(self, planned: PlannedItem) -> str:
        """Returns the item's id, after writing it off the path unless the record has it already."""
        if planned in self.ids:
            return self.ids[planned]
        entry = planned.entry
        cut = self._existing_cuts.get(entry["replaces"]) if planned.kind == "cut" else None
        if cut and _parts_without_salt(cut) == _parts_without_salt(entry):
            self.ids[planned] = cut["id"]
        elif planned.kind == "kept":
            self.ids[planned] = entry["id"]
        else:
            if planned.kind == "summary":
                entry = {**entry, "sources": list(map(self._write_on_branch, planned.sources))}
            id = self.ids[planned] = self._next_id(_ID_PREFIXES[planned.kind])
            if entry["type"] == "compaction":
                entry = {**entry, "context": [id]}
            parent = self.entries[-1]["id"] if self.entries else self._candidates.record.tip
            self._add(entry, id, parent)
        return self.ids[planned]

    def _next_id(self, prefix: str) -> str:
        """An unused id: the prefix, and about the line on which the entry will stand."""
        ids = (f"{prefix}{number}" for number in count(len(self._links) + len(self.entries) + 1))
        taken = {entry["id"] for entry in self.entries[-8:]}
        return next(id for id in ids if id not in self._links and id not in taken)

    def _add(self, entry: Entry, id: str, parent: str | None) -> str:
        self.entries.append({**entry, "id": id, "parent": parent, "time": now()})
        return id

    def _write_compaction(self, listed: Sequence[PlannedItem]) -> str:
        """Writes the new summary, or else a trim, with `listed` as its context. Returns its id."""
        id = self._next_id("c")
        entry: Entry = {"type": "compaction", "method": "trim", "author": HARNESS}
        if summary := self._summary:
            self.ids[summary] = id
            entry = {**summary.entry, "sources": [self.ids[each] for each in summary.sources]}
        context = [self.ids[planned] for planned in listed]
        return self._add({**entry, "context": context}, id, self._candidates.record.tip)

    def ending_in_compaction(self) -> list[Entry]:
        """The entries for a model that goes on with its own conversation."""
        if self._briefing:
            self._write_on_branch(self._briefing)
        self._write_compaction(self._context)
        pins = [id for id in self.entries[-1]["context"] if id in self._candidates.lasting_pins]
        self.entries[-1]["meta"] = mark(len(self.entries) - 1, pins)
        return self.entries

    def ending_in_handoff(self) -> list[Entry]:
        """The entries for a new recipient. They have a compaction if an item is left out."""
        candidates, versions = self._candidates, self._candidates.versions
        tip, kept = candidates.record.tip, {each.first_id for each in self._context}
        if self._summary or any(versions.first(id) not in kept for id in versions.context_ids):
            tip = self._write_compaction([item for item in self._context if item != self._briefing])
        if briefing := self._briefing:
            tip = self.ids[briefing] = self._add(briefing.entry, self._next_id("briefing-"), tip)
        context = [self.ids[planned] for planned in self._context]
        handoff: Entry = {"type": "handoff", "to": candidates.target.recipient, "context": context}
        quoted = [self.ids[each] for each in self._context if each.first_id in candidates.quoted]
        if quoted:
            handoff["quoted"] = quoted
        if candidates.lasting_pins:
            handoff["pins"] = [id for id in context if id in candidates.lasting_pins]
        used, target = candidates.count(self._context), candidates.target
        handoff["budget"] = {"window": target.window, "used": used, "reserve": target.reserve}
        handoff["budget"] |= {"counter": target.counter, "format": target.format}
        self._add({**handoff, "meta": mark(len(self.entries))}, self._next_id("h"), tip)
        return self.entries


def _parts_without_salt(item: Entry) -> list[object]:
    return [without(part, "salt") for part in item["parts"]]

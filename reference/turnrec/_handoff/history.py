"""What a record offers a handoff: the versions of each message, its pins, and the originals."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from turnrec._core.errors import Error, UsageError
from turnrec._core.graph import ITEMS
from turnrec._core.parts import SYSTEM, parts_of, seat
from turnrec._core.record import Record, graph_of
from turnrec._core.text import quote
from turnrec._core.types import Entry, Part

# A handoff marks what it writes by the start of the id, which outlasts redaction.
BRIEFING, CUT = "briefing-", "cut-"
# Until a new gap is written, its id names the item that it stands for.
_GAP = "gap for "


def calls_in(item: Entry) -> list[str]:
    """The calls that the item makes or answers."""
    kinds = ("tool_call", "tool_result")
    return [part["call"] for part in parts_of(item) if part["type"] in kinds and "call" in part]


def is_whole(item: Entry) -> bool:
    return not any("redacted" in part for part in parts_of(item))


def is_gone(item: Entry) -> bool:
    parts = parts_of(item)
    return bool(parts) and all("redacted" in part for part in parts)


def has_words(parts: Iterable[Part]) -> bool:
    return any(part["type"] == "text" and part.get("text", "").strip() for part in parts)


class History:
    """A message's **versions** are its first entry and whatever replaces that, along any chain."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.links = graph_of(record).links
        self.path = record.path()
        self.context = [record[item.id] for item in record.context().items]
        self.warnings: list[str] = []
        self._on_path = {node["id"] for node in self.path}
        self._first: dict[str, str] = {}
        # For each entry that was replaced, the version that is to be carried in its place.
        self._next: dict[str, str] = {}
        for link in self.links.values():
            if link.replaces:
                self._first[link.id] = self._first.get(link.replaces.id, link.replaces.id)
        for link in reversed(self.links.values()):
            if old := link.replaces:
                self._follow(record[old.id], link.id)
        handoffs = [node for node in self.path if node["type"] == "handoff"]
        self._pinned = dict.fromkeys(id for each in handoffs for id in each.get("pins", ()))
        self.quoted = {self.first(record[id]) for each in handoffs for id in each.get("quoted", ())}
        firsts = (node for node in self.path if node["type"] == "turn" and "replaces" not in node)
        self.turns = [turn for turn in firsts if not self.is_briefing(turn)]

    def _follow(self, old: Entry, new: str) -> None:
        """Later replacements come first. An edit may hide a secret, but a cut only saves room."""
        cut = new.startswith(CUT)
        if is_whole(old):
            if not cut and new in self._on_path and seat(old) != "tool":
                self._next.setdefault(old["id"], self._next.get(new, new))
            return
        last, chosen = self._next.get(new, new), self._next.get(old["id"])
        if is_gone(self.record[last]) or (cut and not is_whole(self.record[last])):
            return
        if chosen is None or (chosen.startswith(CUT) and not cut):
            self._next[old["id"]] = last

    def first(self, item: Entry) -> str:
        """The id of the item's first version. The item need not be in the record yet."""
        id = item.get("replaces", item["id"]) if item["type"] == "turn" else item["id"]
        return self._first.get(id, id)

    def current(self, id: str) -> Entry:
        """The entry, or what took its place after an edit or a redaction."""
        return self.record[self._next.get(id, id)]

    def uncut(self, item: Entry) -> Entry:
        """The fullest version that may be shown of an item that a handoff has cut."""
        fullest = item
        while fullest["id"].startswith(CUT) and (link := self.links[fullest["id"]].replaces):
            if not (is_whole(fullest) and is_whole(self.record[link.id])):
                break
            fullest = self.record[link.id]
        return self.current(fullest["id"])

    def position(self, item: Entry) -> int:
        return self.links[self.first(item).removeprefix(_GAP)].line

    def is_briefing(self, item: Entry) -> bool:
        return self.first(item).startswith(BRIEFING) and item["author"]["kind"] == "harness"

    def is_summary(self, item: Entry) -> bool:
        link = self.links.get(self.first(item))
        return link is not None and link.depth > 0

    def is_request(self, item: Entry) -> bool:
        """Whether it is a turn in the user seat with something that no program wrote."""
        if item["type"] != "turn" or item["role"] != "user" or self.is_summary(item):
            return False
        authors = (p.get("author", item["author"]) for p in item["parts"] if "redacted" not in p)
        return any(author["kind"] not in ("harness", "tool") for author in authors)

    def summarised(self, items: Iterable[Entry]) -> set[str]:
        """The first ids of all that went into the summaries among the items, at any depth."""
        pending = [self.first(item) for item in items if self.is_summary(item)]
        reached: set[str] = set()
        while pending:
            sources = {self._first.get(s.id, s.id) for s in self.links[pending.pop()].sources}
            pending += sources - reached
            reached |= sources
        return reached

    def pins(self, asked: Iterable[str]) -> dict[str, Entry]:
        """What is pinned now or was at any handoff on the path."""
        present = {item["id"] for item in self.context}
        pins = {}
        for id in self._pinned:
            item = self.current(id)
            if not is_whole(item):
                self.warnings.append(f"the pin {id} has been redacted, and has no replacement")
            if not is_gone(item) or item["id"] in present:
                pins[item["id"]] = item
        for id in asked:
            link = graph_of(self.record).link(id)
            if link.kind not in ITEMS:
                raise UsageError(f"{quote(id)} is a {link.kind}; pin a turn, a summary or a gap")
            item = self.record[id] if is_whole(self.record[id]) else self.current(id)
            if is_gone(item):
                raise Error(f"{id} is redacted, so there are no words to pin")
            if item["id"] != id or not is_whole(item):
                self.warnings.append(f"{id} is redacted; what is left of it is in {item['id']}")
            pins[item["id"]] = item
        return pins

    def with_pins(self, items: list[Entry], pins: dict[str, Entry]) -> list[Entry]:
        """The items with each pin in its place, and with the calls and results that it needs."""
        versions: dict[str, list[Entry]] = {}
        for pin in pins.values():
            versions.setdefault(self.first(pin), []).append(pin)
        kept = {
            version["id"]: version
            for item in items
            for version in versions.get(self.first(item), [item])
        }
        present = {self.first(item) for item in kept.values()} | versions.keys()
        missing = [pin for id, pin in pins.items() if id not in kept]
        missing += (mate for mate in self._mates(pins.values()) if self.first(mate) not in present)
        missing.sort(key=self.position, reverse=True)
        merged: list[Entry] = []
        opening = True
        for item in kept.values():
            opening = opening and seat(item) in SYSTEM
            while missing and not opening and self.position(missing[-1]) < self.position(item):
                merged.append(missing.pop())
            merged.append(item)
        return merged + missing[::-1]

    def _mates(self, pins: Iterable[Entry]) -> Iterator[Entry]:
        pending = [
            (call, self.first(pin) in self._on_path) for pin in pins for call in calls_in(pin)
        ]
        calls: set[str] = set()
        seen: set[str] = set()
        while pending:
            call, on_path = pending.pop()
            if call in calls:
                continue
            calls.add(call)
            holders = self._holders[call]
            # The first holder made the call. A result on another branch is another outcome.
            for id in holders[:1] + [
                id for id in holders[1:] if id in self._on_path or not on_path
            ]:
                if id not in seen and not is_gone(mate := self.current(id)):
                    seen.add(id)
                    pending += ((each, on_path) for each in calls_in(mate))
                    yield mate

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders: dict[str, list[str]] = {}
        for entry in self.record:
            for call in calls_in(entry) if entry["type"] == "turn" else ():
                holders.setdefault(call, []).append(self.first(entry))
        return holders

    def opened(self, items: list[Entry], unreadable: Callable[[Entry], bool]) -> list[Entry]:
        """The items, with each unreadable summary's sources in its place, or a gap."""
        chosen = {self.first(item): item for item in items}
        placed: dict[str, Entry] = {}
        seen: set[str] = set()
        gap: Entry = {"type": "compaction", "method": "gap", "author": {"kind": "harness"}}
        pending = [(item, False) for item in reversed(items)]
        missing = False
        while pending:
            item, is_source = pending.pop()
            if is_source:
                item = chosen.get(self.first(item)) or self.current(item["id"])
            if item["id"] in seen:
                continue
            if unreadable(item):
                seen.add(item["id"])
                sources = self.record[self.first(item)]["sources"]
                pending.extend((self.record[id], True) for id in reversed(sources))
                if sources:
                    continue
            elif not (is_source and is_gone(item)):
                if is_source:  # One that was kept as well moves, so that the order is the first.
                    placed.pop(item["id"], None)
                placed.setdefault(item["id"], item)
                missing = False
                continue
            seen.add(item["id"])
            if not missing:
                id = _GAP + item["id"]
                placed[id], missing = {**gap, "id": id}, True
        return list(placed.values())

    def originals(self, leaving: Iterable[Entry], kept: Collection[str]) -> list[Entry]:
        """All that a summary must tell of, from the first turns wherever they survive.

        That is what leaves the context now, and whatever else of the path is not in `kept`, which
        holds first ids.
        """
        # The summaries whose sources can all be had, so that they need not be read themselves.
        spare: set[str] = set()
        for link in self.links.values():
            sources = (self.current(source.id) for source in link.sources)
            if link.sources and all(is_whole(s) or self.first(s) in spare for s in sources):
                spare.add(link.id)
        found: dict[str, Entry] = {}
        seen = set(kept)
        pending = [*self.turns, *(item for item in leaving if item["id"] in self.links)]
        while pending:
            item = pending.pop()
            if (first := self.first(item)) in seen:
                continue
            seen.add(first)
            item = self.uncut(item)
            # An edited summary is read as it was edited.
            if first not in spare or item["id"] != first:
                found[first] = item
            pending += (self.current(source.id) for source in self.links[first].sources)
        wanted = (i for i in found.values() if seat(i) not in SYSTEM and not self.is_briefing(i))
        return sorted((item for item in wanted if not is_gone(item)), key=self.position)

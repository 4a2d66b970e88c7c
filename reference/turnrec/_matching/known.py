"""A record, indexed for matching."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from turnrec._core.context import items_at
from turnrec._core.graph import ITEMS, NODES, Link
from turnrec._core.parts import HARNESS, SYSTEM
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry
from turnrec._matching.content import Atom, atoms, signature

# The `meta` of a replacement that we worked out, since a turn has no member for that.
INFERRED = {"inferred": True}


def is_inferred(entry: Entry) -> bool:
    marked = "replaces" in entry and entry.get("meta", {}).get("inferred") is True
    return marked or entry.get("inferred", False)


class Known:
    """The record may be the one that a writer holds. Each use indexes what has been added."""

    def __init__(self, record: Record) -> None:
        self.record, self.graph = record, graph_of(record)
        self.links = self.graph.links
        # By parent and time. Under no time stand all of a parent's.
        self.children: defaultdict[tuple[str | None, str | None], list[Entry]] = defaultdict(list)
        self.at_time: defaultdict[str, list[Entry]] = defaultdict(list)
        # By their parent, the nodes in which nobody spoke: edits, compactions and handoffs.
        self.silent: defaultdict[str | None, list[str]] = defaultdict(list)
        self.replacements: defaultdict[str, list[str]] = defaultdict(list)  # By first version.
        self.handoffs: list[Link] = []
        self.sealed: list[Link] = []  # The tips at which it was sealed.
        # The compactions, handoffs and replacements that nobody inferred from an original.
        self.deliberate: list[Link] = []
        self.notes: Counter[tuple[str, str | None]] = Counter()
        self.threads: set[str] = set()
        self._firsts: dict[str, str] = {}
        self._atoms: dict[str, list[Atom]] = {}
        self._signatures: dict[str, int | None] = {}
        self._saying: defaultdict[int | None, list[Link]] = defaultdict(list)
        self._indexed = self._signed = 0

    def catch_up(self) -> None:
        for entry in self.record[self._indexed :]:
            link = self.links[entry["id"]]
            if link.kind in NODES:
                self._node(entry, link)
            elif link.kind == "note":
                self.notes[entry["kind"], entry.get("time")] += 1
            elif link.kind == "seal" and link.parent:
                self.sealed.append(link.parent)
        self._indexed = len(self.record)

    def _node(self, entry: Entry, link: Link) -> None:
        time = entry.get("time")
        self.children[entry["parent"], None].append(entry)
        if time:
            self.children[entry["parent"], time].append(entry)
            self.at_time[time].append(entry)
        if link.thread:
            self.threads.add(link.thread)
        if link.replaces:
            first = self._firsts[link.id] = self.first(link.replaces.id)
            self.replacements[first].append(link.id)
        if link.thread or (link.kind == "turn" and not link.replaces):
            return
        self.silent[entry["parent"]].append(link.id)
        if not is_inferred(entry):
            self.deliberate.append(link)
        if link.kind == "handoff":
            self.handoffs.append(link)
            self._prepared(link.parent)

    def _prepared(self, link: Link | None) -> None:
        """A successor's briefing and system prompt are turns, written just before the handoff."""
        while link and link.kind == "turn" and not link.replaces:
            entry = self.record[link.id]
            if entry["author"] != HARNESS and link.seat not in SYSTEM:
                break
            if link.id not in self.silent[entry["parent"]]:
                self.silent[entry["parent"]].append(link.id)
            link = link.parent

    def first(self, id: str) -> str:
        return self._firsts.get(id, id)

    def versions(self, id: str) -> list[str]:
        """This version of a message, and then the others."""
        first = self.first(id)
        others = (first, *self.replacements[first]) if first in self.replacements else ()
        return [id, *(each for each in others if each != id)]

    def context(self, node: str | None) -> list[str]:
        return [link.id for link in items_at(self.links[node] if node else None)]

    def below(self, node: str | None) -> Iterator[str | None]:
        """The node, and those that follow it before anybody speaks."""
        pending = [node]
        while pending:
            yield (node := pending.pop())
            pending += self.silent.get(node, ())

    def atoms(self, id: str) -> list[Atom]:
        if id not in self._atoms:
            self._atoms[id] = atoms(self.record[id])
        return self._atoms[id]

    def signature(self, id: str) -> int | None:
        if id not in self._signatures:
            self._signatures[id] = signature(self.record[id], self.atoms(id))
        return self._signatures[id]

    def saying(self, wanted: int | None) -> list[Link]:
        """The items outside threads that have this signature."""
        for entry in self.record[self._signed :]:
            link = self.links[entry["id"]]
            if link.kind in ITEMS and not link.thread:
                self._saying[self.signature(link.id)].append(link)
        self._signed = len(self.record)
        return [] if wanted is None else self._saying.get(wanted, [])

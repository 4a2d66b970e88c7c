"""Which of an original's nodes the record has already."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from turnrec._core.graph import NODES, Link
from turnrec._core.types import Entry, Part
from turnrec._history.parts import TOOL, calls_in, has_parts, parts_of, seat
from turnrec._matching import opening
from turnrec._matching.align import Alignment, Exporter, is_filler
from turnrec._matching.content import may_be_part, part_key, text_of
from turnrec._matching.index import RecordIndex, is_inferred, is_spoken

# An original is an agent's log, a request to an API, or any other transcript.
Kind = Literal["log", "request", "transcript"]

# Some logs give whole stretches one time, which then tells nothing.
_MOST_AT_ONE_TIME = 32


class Match:
    """`original` has the original's nodes, by id and in order. The maps lead from its ids to ours.

    `exported_at` is the node from which a log says that we exported it.
    """

    def __init__(
        self,
        index: RecordIndex,
        original: dict[str, Entry],
        kind: Kind,
        export: Exporter,
        exported_at: str | None,
    ) -> None:
        self.index, self.original, self.is_log = index, original, kind == "log"
        self._export = export
        self.nodes: dict[str | None, str | None] = {None: None}  # What a node's children follow.
        self.items: dict[str, list[str]] = {}  # What stands for a node in a context.
        self.calls: dict[str, str] = {}
        self.threads: dict[str, str] = {}
        self.claimed: set[str] = set()  # Our ids of the nodes that the original has.
        self.gained: dict[str, list[Part]] = {}  # The parts that a stored turn has gained since.
        self.continued_in: dict[str | None, str] = {}  # By our id of its parent, a turn of those.
        self.opening: list[str] = []  # The nodes that are compared with a context.
        self.inserted: dict[str, list[Part]] = {}  # Those that the record lacks, with their parts.
        self.edits: dict[str, str] = {}  # Those of them that alter an item, with that item's id.
        self.cut_short = False  # Whether the opening stops before the end of its context.
        self.related = False
        self._match_opening(index.links.get(exported_at or ""))
        for id, entry in original.items():
            if id not in self.nodes and (stored := self._stored(entry)):
                self._claim(entry, stored)
                # Another conversation may start with the same request.
                self.related |= is_spoken(entry) and ("time" in entry or seat(entry) != "user")
        # Before anybody speaks, a record has only the harness's words to be known by.
        if self.claimed and not any(map(is_spoken, index.record)):
            self.related |= self.claimed.issuperset(index.context(index.graph.tip))

    # The turns that open the original

    def _match_opening(self, exported_at: Link | None) -> None:
        line = _first_line(self.original)
        if self.is_log:
            start = line[: next((n for n, entry in enumerate(line, 1) if is_spoken(entry)), 0)]
            if not any("time" in entry for entry in self.original.values()):
                return
            if not exported_at and start and "time" in start[-1] and self._opens_record(start):
                return
            # A reply with usage was made in this log, so it is none that we exported.
            line = line[: next((n for n, entry in enumerate(line) if "usage" in entry), None)]
        elif len(line) < len(self.original) and self._opens_record(line):
            return
        if self._match_by_time(line):
            return
        if exported_at and exported_at.kind in NODES and not exported_at.thread:
            alignment = self._aligned([exported_at], line)
            self.related |= bool(alignment.items)  # An undo may have deleted the rest.
        else:
            alignment = self._aligned(opening.likely_nodes(self.index, line, self.is_log), line)
        self.related |= opening.is_related(alignment, self.is_log)
        self._adopt(alignment, line, settled=False)

    def _aligned(self, nodes: Sequence[Link | None], line: list[Entry]) -> Alignment:
        """A log's gaps and trims are its importer's, and no export has them."""
        turns = [entry for entry in line if has_parts(entry) or not self.is_log]
        return opening.aligned(self.index, nodes, turns, self._export)

    def _opens_record(self, line: list[Entry]) -> bool:
        """Whether the record starts with these very turns, so that it has what follows."""
        parent = None
        for entry in line:
            children = self.index.children.get((parent, entry.get("time")), ())
            stored = next((each for each in children if self._is_same(entry, each)), None)
            if stored is None:
                return False
            parent = stored["id"]
        return True

    def _match_by_time(self, line: list[Entry]) -> bool:
        """Finds the opening by a node that follows it, if the record has that with its time."""
        ends: dict[str | None, int] = {entry["id"]: end for end, entry in enumerate(line, 1)}
        ends[None] = 0
        for entry in self.original.values():
            if "thread" in entry or "time" not in entry or entry["parent"] not in ends:
                continue
            end = ends[entry["parent"]]
            spoken = [each for each in line[:end] if is_spoken(each)]
            if not (spoken or is_spoken(entry)) or not self._has_own_time(entry, line, end):
                continue
            for stored in self._at_same_time(entry):
                alignment = self._aligned([self.index.links[stored["id"]].parent], line[:end])
                paired = {alignment.turns[turn]["id"] for turn in alignment.items}
                if not spoken or (alignment.reaches_the_end() and spoken[-1]["id"] in paired):
                    self.related = True
                    if end == len(line) or line[end] is entry:
                        self._adopt(alignment, line[:end], settled=True)
                        return True
        return False

    def _has_own_time(self, entry: Entry, line: list[Entry], position: int) -> bool:
        """An export gives one time to all its turns, and one of ours may have it by chance."""
        if position >= len(line) or line[position] is not entry:
            return True
        beside = line[max(0, position - 1) : position + 2]
        same = (each for each in beside if each.get("time") == entry.get("time"))
        return all(any(self._at_same_time(each)) for each in same)

    def _adopt(self, alignment: Alignment, line: list[Entry], settled: bool) -> None:
        """`settled` says that the record has what followed these turns, so none of them is new."""
        turns = alignment.turns
        if settled:
            _pair_the_rest(alignment)
        else:
            opening.pair_returning(alignment)
            for turn, item in opening.edited_items(alignment):
                if not self.index.is_redacted(item):
                    alignment.pair(turn, [item])
                    alignment.end = max(alignment.end, turn + 1)
                    self.edits[turns[turn]["id"]] = item
        for turn, entry in enumerate(turns[: alignment.end]):
            id, items = entry["id"], alignment.items.get(turn)
            self.items[id] = list(items or ())
            self.claimed.update(self.items[id])
            if id in self.edits or (items is None and not is_filler(parts_of(entry))):
                self.inserted[id] = parts_of(entry)
            elif not settled and items and not self._answers_the_same(entry, items):
                self.items[id], self.inserted[id] = [], parts_of(entry)
            elif turn in alignment.joined and not settled:
                self.inserted[id] = alignment.joined[turn]
            if id in self.edits:
                self._pair_edited_calls(entry, self.edits[id])
            elif items:
                self._pair_calls(_run_from(alignment, turn), items)
        self.cut_short = not settled and not alignment.reaches_the_end()
        self._place_opening(alignment, line)

    def _answers_the_same(self, entry: Entry, items: list[str]) -> bool:
        """Whether a turn's results are for the same calls as those of the item that it equals."""
        stored = self.index.record[items[0]]
        if seat(entry) != "tool" or len(items) > 1 or len(entry["parts"]) != len(parts_of(stored)):
            return True  # An export has joined or split them.
        return [self.calls.get(call) for call in calls_in(entry)] == calls_in(stored)

    def _place_opening(self, alignment: Alignment, line: list[Entry]) -> None:
        """Finds, for each node of the opening, the record's node from which a branch may start."""
        points = list(_branch_points(self.index, alignment.node))
        new = {turn["id"] for turn in alignment.turns[alignment.end :]}
        reached = 0
        for entry in line if alignment.end else ():
            if entry["id"] in new:
                break
            items = self.items.setdefault(entry["id"], [])
            reached = max([reached, *(self.index.links[id].line for id in items)])
            while len(points) > 1 and points[-2].line <= reached:
                points.pop()
            self.nodes[entry["id"]] = points[-1].id if points else None
            self.opening.append(entry["id"])
        if self.opening and not self.cut_short:
            self.nodes[self.opening[-1]] = alignment.node.id if alignment.node else None

    # The nodes that follow it

    def _stored(self, entry: Entry) -> Entry | None:
        """The record's node that has the same parent, time and content."""
        index, time = self.index, entry.get("time")
        candidates: Iterable[Entry] = ()
        if entry["parent"] in self.nodes:
            parents = index.with_unspoken(self.nodes[entry["parent"]])
            candidates = (each for node in parents for each in index.children.get((node, time), ()))
        if replaced := self.items.get(entry.get("replaces", "")):
            versions = (index.record[id] for id in index.versions(replaced[0])[1:])
            candidates = chain(candidates, versions)
        found = next((each for each in candidates if self._is_same(entry, each)), None)
        # As a log grows, its importer may give a node another parent.
        return found or next(filter(self._is_in_place, self._at_same_time(entry)), None)

    def _at_same_time(self, entry: Entry) -> Iterator[Entry]:
        for stored in self.index.at_time.get(entry.get("time", ""), ())[:_MOST_AT_ONE_TIME]:
            if self._is_same(entry, stored):
                yield stored

    def _is_in_place(self, stored: Entry) -> bool:
        """Until the original is known to be related, a node must follow one that it has."""
        link = self.index.links[stored["id"]].parent
        while link and link.id not in self.claimed and not is_spoken(self.index.record[link.id]):
            link = link.parent
        return self.related or link is None or link.id in self.claimed

    def _is_same(self, entry: Entry, stored: Entry) -> bool:
        index, id = self.index, stored["id"]
        if id in self.claimed:
            return False
        if any(entry.get(name) != stored.get(name) for name in ("type", "method", "role")):
            return False
        if any((name in entry) != (name in stored) for name in ("thread", "replaces")):
            return False
        call = self.calls.get(entry.get("spawned_by", ""))
        if call and call != stored.get("spawned_by", call):
            return False
        if "replaces" in entry:
            replaced = map(index.first, self.items.get(entry["replaces"], ()))
            if index.first(id) not in replaced:
                return False
        parts, held = parts_of(entry), parts_of(stored)
        if "time" not in entry and index.links[id].redacted:
            return index.may_have_been(id, entry)
        if len(parts) != len(held) and not (self._may_grow(entry) and held):
            # An earlier release's importer may have split the same text into other parts.
            is_text = all(part["type"] == "text" for part in (*parts, *held))
            same_text = bool(index.links[id].redacted) or text_of(parts) == text_of(held)
            return "time" in entry and is_text and same_text
        if "time" not in entry and not self._answers_the_same(entry, [id]):
            return False
        return all(map(may_be_part, parts, held))

    def _may_grow(self, entry: Entry) -> bool:
        """A log's reply or command may have been read while it was still being written."""
        return self.is_log and (entry.get("role") == "assistant" or entry["author"] == TOOL)

    def _claim(self, entry: Entry, stored: Entry) -> None:
        id, parts = entry["id"], parts_of(entry)
        self.items[id], self.nodes[id] = [], stored["id"]
        if "thread" in entry:
            self.threads[entry["thread"]] = stored["thread"]
        found: Entry | None = stored
        while found:
            self.claimed.add(found["id"])
            self.items[id].append(found["id"])
            count = len(parts_of(found))
            self._pair_calls(parts[:count], [found["id"]])
            parts = parts[count:] if self._may_grow(entry) else []
            found = self._continuation_of({**entry, "parts": parts}, found) if parts else None
        if parts:
            self.gained[id] = parts

    def _continuation_of(self, rest: Entry, start: Entry) -> Entry | None:
        """The turn in which an earlier import put the parts that a turn had gained."""
        after = self.index.children.get((start["id"], rest.get("time")), ())
        found = next((each for each in after if self._is_same(rest, each)), None)
        found = found or next(self._at_same_time(rest), None)
        if found:
            self.continued_in[found["parent"]] = found["id"]
        return found

    def _pair_calls(self, parts: Iterable[Part], items: list[str]) -> None:
        """From the last call back, since an export makes text of those that a provider ran."""
        stored = (part for id in items for part in parts_of(self.index.record[id]))
        theirs, ours = (
            [part["call"] for part in each if part["type"] == "tool_call"]
            for each in (parts, stored)
        )
        self.calls.update(zip(reversed(theirs), reversed(ours), strict=False))

    def _pair_edited_calls(self, entry: Entry, item: str) -> None:
        """An edit's calls are paired by position if none was added or dropped, or else if equal."""
        new, old = (
            [part for part in parts_of(each) if part["type"] == "tool_call"]
            for each in (entry, self.index.record[item])
        )
        if len(new) == len(old):
            self._pair_calls(new, [item])
            return
        unused = {part_key(part): part["call"] for part in old}
        for part in new:
            if call := unused.pop(part_key(part), None):
                self.calls[part["call"]] = call


def _first_line(nodes: dict[str, Entry]) -> list[Entry]:
    """The nodes that open an original, for as long as each only adds itself to the context."""
    line: list[Entry] = []
    context: list[str] = []
    for entry in nodes.values():
        if "thread" in entry or entry["parent"] != (line[-1]["id"] if line else None):
            continue
        if entry.get("method") != "trim":
            context.append(entry["id"])
        if "replaces" in entry or ("context" in entry and entry["context"] != context):
            break
        line.append(entry)
    return line


def _run_from(alignment: Alignment, turn: int) -> Iterator[Part]:
    """The parts of a paired turn, and of those after it that stand for the same items."""
    yield from parts_of(alignment.turns[turn])
    while alignment.items.get(turn := turn + 1) == []:
        yield from parts_of(alignment.turns[turn])


def _pair_the_rest(alignment: Alignment) -> None:
    """An earlier import made this context of these turns, so each gap's turns are its items."""
    for items, between in list(alignment.gaps()):
        for turn in between:
            alignment.pair(turn, items if turn == between.start else [])
    alignment.end = len(alignment.turns)


def _branch_points(index: RecordIndex, node: Link | None) -> Iterator[Link]:
    """The nodes from here up at which a branch may start. One before a handoff would lose pins."""
    while node:
        yield node
        inferred_trim = node.kind == "trim" and is_inferred(index.record[node.id])
        if node.context is not None and not inferred_trim:
            return
        node = node.parent

"""Finds which nodes of an imported file or request (the *incoming* nodes) a record has already.

The *prefix* is the first incoming turns, which may repeat one of the record's contexts: a request's
history, or a log that turnrec exported. The nodes after it are found by parent, time and content.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import Literal

from turnrec._core.graph import NODES, Link
from turnrec._core.types import Entry, Part
from turnrec._history.parts import TOOL, call_ids_in, has_parts, parts_of, seat
from turnrec._matching import prefix
from turnrec._matching.align import Alignment, Exporter, is_filler
from turnrec._matching.content import may_be_part, part_key, texts_joined
from turnrec._matching.index import RecordIndex, is_dialogue, is_inferred

# What was imported: an agent's log, a request to an API, or any other transcript.
Kind = Literal["log", "request", "transcript"]

# Some logs give many rows the same time, which then identifies none of them.
_MOST_AT_ONE_TIME = 32


class Match:
    """Which stored nodes the `incoming` ones are. Creating a Match does the matching.

    `incoming` has the nodes by id and in order. `exported_at` is the node from which a log says
    that turnrec exported it. Unless noted, each dict maps incoming ids to stored ids.
    """

    def __init__(
        self,
        index: RecordIndex,
        incoming: dict[str, Entry],
        kind: Kind,
        export: Exporter,
        exported_at: str | None,
    ) -> None:
        self.index, self.incoming, self.is_log = index, incoming, kind == "log"
        self._export = export
        # The stored node under which an incoming node's children belong.
        self.nodes: dict[str | None, str | None] = {None: None}
        # The stored items that take an incoming node's place in a context: none, one or several.
        self.items: dict[str, list[str]] = {}
        self.calls: dict[str, str] = {}
        self.threads: dict[str, str] = {}
        self.matched_ids: set[str] = set()  # The stored nodes that an incoming node matches.
        self.new_parts: dict[str, list[Part]] = {}  # What a turn has gained since it was stored.
        # The stored turns that hold such later parts, each by the id of its stored parent.
        self.continued_in: dict[str | None, str] = {}
        self.prefix: list[str] = []  # The incoming ids of the prefix's nodes.
        self.inserted: dict[str, list[Part]] = {}  # The parts of prefix turns that are not stored.
        self.edits: dict[str, str] = {}  # The inserted turns that alter a stored item.
        self.prefix_is_partial = False  # Whether the prefix stops before the end of its context.
        self.related = False  # Whether the incoming nodes are of the record's conversation.
        self._match_prefix(index.links.get(exported_at or ""))
        for id, entry in incoming.items():
            if id not in self.nodes and (stored := self._stored(entry)):
                self._pair_node(entry, stored)
                # Another conversation may start with the same request.
                self.related |= is_dialogue(entry) and ("time" in entry or seat(entry) != "user")
        # A record without dialogue can be recognised only by what its harness wrote.
        if self.matched_ids and not any(map(is_dialogue, index.record)):
            self.related |= self.matched_ids.issuperset(index.context(index.graph.tip))

    # The prefix

    def _match_prefix(self, exported_at: Link | None) -> None:
        """Aligns the leading turns with a stored context.

        That is skipped if they are the record's own first turns, which `_stored` finds by parent.
        """
        leading = _leading_nodes(self.incoming)
        if self.is_log:
            if not any("time" in entry for entry in self.incoming.values()):
                return  # Every log that turnrec exports has times.
            end = next((n for n, entry in enumerate(leading, 1) if is_dialogue(entry)), 0)
            start = leading[:end]  # Up to the first message of the dialogue.
            if not exported_at and start and "time" in start[-1] and self._starts_record(start):
                return
            # A reply with usage was made in this log, so turnrec did not export it.
            leading = list(takewhile(lambda entry: "usage" not in entry, leading))
        elif len(leading) < len(self.incoming) and self._starts_record(leading):
            return
        if self._match_by_time(leading):
            return
        if exported_at and exported_at.kind in NODES and not exported_at.thread:
            alignment = self._aligned([exported_at], leading)
            self.related |= bool(alignment.items)  # An undo may have deleted the rest.
        else:
            nodes = prefix.likely_nodes(self.index, leading, self.is_log)
            alignment = self._aligned(nodes, leading)
        self.related |= prefix.is_related(alignment, self.is_log)
        self._apply(alignment, leading, imported_before=False)

    def _aligned(self, nodes: Sequence[Link | None], leading: list[Entry]) -> Alignment:
        """Aligns the turns, without a log's gaps and trims: its importer made those."""
        turns = [entry for entry in leading if has_parts(entry) or not self.is_log]
        return prefix.aligned(self.index, nodes, turns, self._export)

    def _starts_record(self, leading: list[Entry]) -> bool:
        """Whether the record starts with these very turns, so that it has what follows."""
        parent = None
        for entry in leading:
            children = self.index.children.get((parent, entry.get("time")), ())
            stored = next((each for each in children if self._is_same(entry, each)), None)
            if stored is None:
                return False
            parent = stored["id"]
        return True

    def _match_by_time(self, leading: list[Entry]) -> bool:
        """Finds the prefix's context by a later node that is stored with the same time, if any."""
        ends: dict[str | None, int] = {entry["id"]: end for end, entry in enumerate(leading, 1)}
        ends[None] = 0
        for entry in self.incoming.values():
            if "thread" in entry or "time" not in entry or entry["parent"] not in ends:
                continue
            end = ends[entry["parent"]]
            dialogue = [each for each in leading[:end] if is_dialogue(each)]
            if not (dialogue or is_dialogue(entry)) or not self._time_is_distinctive(
                entry, leading, end
            ):
                continue
            for stored in self._at_same_time(entry):
                alignment = self._aligned([self.index.links[stored["id"]].parent], leading[:end])
                paired = {alignment.turns[turn]["id"] for turn in alignment.items}
                if not dialogue or (alignment.reaches_the_end() and dialogue[-1]["id"] in paired):
                    self.related = True
                    if end == len(leading) or leading[end] is entry:
                        self._apply(alignment, leading[:end], imported_before=True)
                        return True
        return False

    def _time_is_distinctive(self, entry: Entry, leading: list[Entry], position: int) -> bool:
        """False if a neighbour of the leading turn at `position` has its time, and is not stored.

        An export gives all its turns one time, so such a time says nothing of where a turn belongs.
        """
        if position >= len(leading) or leading[position] is not entry:
            return True
        beside = leading[max(0, position - 1) : position + 2]
        same = (each for each in beside if each.get("time") == entry.get("time"))
        return all(any(self._at_same_time(each)) for each in same)

    def _apply(self, alignment: Alignment, leading: list[Entry], imported_before: bool) -> None:
        """Fills in the maps from an alignment. With `imported_before`, no turn of it is new."""
        turns = alignment.turns
        if imported_before:
            _pair_by_position(alignment)
        else:
            prefix.pair_restored(alignment)
            for turn, item in prefix.edited_items(alignment):
                if not self.index.is_redacted(item):
                    alignment.pair(turn, [item])
                    alignment.end = max(alignment.end, turn + 1)
                    self.edits[turns[turn]["id"]] = item
        for turn, entry in enumerate(turns[: alignment.end]):
            id, items = entry["id"], alignment.items.get(turn)
            self.items[id] = list(items or ())
            self.matched_ids.update(self.items[id])
            if id in self.edits or (items is None and not is_filler(parts_of(entry))):
                self.inserted[id] = parts_of(entry)
            elif not imported_before and items and not self._answers_the_same(entry, items):
                self.items[id], self.inserted[id] = [], parts_of(entry)
            elif turn in alignment.joined and not imported_before:
                self.inserted[id] = alignment.joined[turn]
            if id in self.edits:
                self._pair_edited_calls(entry, self.edits[id])
            elif items:
                self._pair_calls(_run_from(alignment, turn), items)
        self.prefix_is_partial = not imported_before and not alignment.reaches_the_end()
        self._place_prefix(alignment, leading)

    def _answers_the_same(self, entry: Entry, items: list[str]) -> bool:
        """Whether a turn's results are for the same calls as those of the item that it equals."""
        stored = self.index.record[items[0]]
        if seat(entry) != "tool" or len(items) > 1 or len(entry["parts"]) != len(parts_of(stored)):
            return True  # An export has joined or split them.
        return [self.calls.get(call) for call in call_ids_in(entry)] == call_ids_in(stored)

    def _place_prefix(self, alignment: Alignment, leading: list[Entry]) -> None:
        """Finds, for each node of the prefix, the stored node from which a branch may start."""
        points = list(_branch_points(self.index, alignment.node))
        new = {turn["id"] for turn in alignment.turns[alignment.end :]}
        reached = 0
        for entry in leading:
            if not alignment.end or entry["id"] in new:
                break
            items = self.items.setdefault(entry["id"], [])
            reached = max([reached, *(self.index.links[id].line for id in items)])
            while len(points) > 1 and points[-2].line <= reached:
                points.pop()
            self.nodes[entry["id"]] = points[-1].id if points else None
            self.prefix.append(entry["id"])
        if self.prefix and not self.prefix_is_partial:
            self.nodes[self.prefix[-1]] = alignment.node.id if alignment.node else None

    # The nodes after the prefix

    def _stored(self, entry: Entry) -> Entry | None:
        """The record's node that has the same parent, time and content."""
        index, time = self.index, entry.get("time")
        candidates: Iterable[Entry] = ()
        if entry["parent"] in self.nodes:
            parents = index.with_context_changes(self.nodes[entry["parent"]])
            candidates = (each for node in parents for each in index.children.get((node, time), ()))
        if replaced := self.items.get(entry.get("replaces", "")):
            versions = (index.record[id] for id in index.versions(replaced[0])[1:])
            candidates = chain(candidates, versions)
        found = next((each for each in candidates if self._is_same(entry, each)), None)
        # As a log grows, its importer may give a node another parent.
        return found or next(filter(self._follows_matched_node, self._at_same_time(entry)), None)

    def _at_same_time(self, entry: Entry) -> Iterator[Entry]:
        for stored in self.index.at_time.get(entry.get("time", ""), ())[:_MOST_AT_ONE_TIME]:
            if self._is_same(entry, stored):
                yield stored

    def _follows_matched_node(self, stored: Entry) -> bool:
        """Whether a stored node follows a matched one. That is not needed once `related` is set."""
        link = self.index.links[stored["id"]].parent
        while (
            link and link.id not in self.matched_ids and not is_dialogue(self.index.record[link.id])
        ):
            link = link.parent
        return self.related or link is None or link.id in self.matched_ids

    def _is_same(self, entry: Entry, stored: Entry) -> bool:
        """Whether an incoming node equals a stored one that is not matched yet."""
        index, id = self.index, stored["id"]
        if id in self.matched_ids:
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
        may_grow = self._may_grow(entry) and held
        if not may_grow and ("time" in entry or self.is_log):
            # An earlier release's importer may have split the same text into other parts.
            parts, held = texts_joined(parts), texts_joined(held)
        if len(parts) != len(held) and not may_grow:
            return False
        if "time" not in entry and not self._answers_the_same(entry, [id]):
            return False
        return all(map(may_be_part, parts, held))

    def _may_grow(self, entry: Entry) -> bool:
        """Whether the turn is a log's reply or command, which may be read before it is finished."""
        return self.is_log and (entry.get("role") == "assistant" or entry["author"] == TOOL)

    def _pair_node(self, entry: Entry, stored: Entry) -> None:
        """Notes that an incoming node is the stored one, and which parts it has gained since."""
        id, parts = entry["id"], parts_of(entry)
        self.items[id], self.nodes[id] = [], stored["id"]
        if "thread" in entry:
            self.threads[entry["thread"]] = stored["thread"]
        found: Entry | None = stored
        while found:
            self.matched_ids.add(found["id"])
            self.items[id].append(found["id"])
            count = len(parts_of(found))
            self._pair_calls(parts[:count], [found["id"]])
            parts = parts[count:] if self._may_grow(entry) else []
            found = self._continuation_of({**entry, "parts": parts}, found) if parts else None
        if parts:
            self.new_parts[id] = parts

    def _continuation_of(self, rest: Entry, start: Entry) -> Entry | None:
        """The turn in which an earlier import put the parts that a turn had gained."""
        after = self.index.children.get((start["id"], rest.get("time")), ())
        found = next((each for each in after if self._is_same(rest, each)), None)
        found = found or next(self._at_same_time(rest), None)
        if found:
            self.continued_in[found["parent"]] = found["id"]
        return found

    def _pair_calls(self, parts: Iterable[Part], items: list[str]) -> None:
        """Pairs tool calls from the last one back, since an export drops provider-run calls."""
        if incoming := [part["call"] for part in parts if part["type"] == "tool_call"]:
            stored_parts = (part for id in items for part in parts_of(self.index.record[id]))
            stored = [part["call"] for part in stored_parts if part["type"] == "tool_call"]
            self.calls.update(zip(reversed(incoming), reversed(stored), strict=False))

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


def _leading_nodes(nodes: dict[str, Entry]) -> list[Entry]:
    """The first nodes, up to one that does more than add itself to the context."""
    leading: list[Entry] = []
    context: list[str] = []
    for entry in nodes.values():
        if "thread" in entry or entry["parent"] != (leading[-1]["id"] if leading else None):
            continue
        if entry.get("method") != "trim":
            context.append(entry["id"])
        if "replaces" in entry or ("context" in entry and entry["context"] != context):
            break
        leading.append(entry)
    return leading


def _run_from(alignment: Alignment, turn: int) -> Iterator[Part]:
    """The parts of a paired turn, and of those after it that stand for the same items."""
    yield from parts_of(alignment.turns[turn])
    while alignment.items.get(turn := turn + 1) == []:
        yield from parts_of(alignment.turns[turn])


def _pair_by_position(alignment: Alignment) -> None:
    """Pairs each run of unpaired turns with the items in its place, made by an earlier import."""
    for items, between in list(alignment.gaps()):
        for turn in between:
            alignment.pair(turn, items if turn == between.start else [])
    alignment.end = len(alignment.turns)


def _branch_points(index: RecordIndex, node: Link | None) -> Iterator[Link]:
    """The node and its ancestors at which a new branch may start.

    They end at the last compaction or handoff: a branch from before a handoff would lose its pins.
    """
    while node:
        yield node
        inferred_trim = node.kind == "trim" and is_inferred(index.record[node.id])
        if node.context is not None and not inferred_trim:
            return
        node = node.parent

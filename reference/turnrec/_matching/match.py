"""Which of an original's nodes the record has already."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from turnrec._core.graph import NODES, Link
from turnrec._core.parts import HARNESS, SYSTEM, TOOL, UNKNOWN, by, has_parts, parts_of, seat
from turnrec._core.types import Entry, Part
from turnrec._matching.align import Alignment, Said
from turnrec._matching.content import atoms, is_shown, reads_the_same, same_part, signature
from turnrec._matching.known import Known, is_inferred
from turnrec._matching.opening import Opening, best_opening, opening_at

# Some logs give whole stretches one time, which then tells nothing.
_MOST_AT_ONE_TIME = 32


class Match:
    """`nodes` are the original's, by id and in order. Each map here leads from its ids to ours."""

    def __init__(self, known: Known, nodes: dict[str, Entry], agent: bool, live: bool) -> None:
        self.known, self.original, self.agent, self.live = known, nodes, agent, live
        self.nodes: dict[str | None, str | None] = {None: None}  # What its children follow.
        self.items: dict[str, list[str]] = {}  # What it is in a context.
        self.calls: dict[str, str] = {}
        self.threads: dict[str, str] = {}
        self.claimed: set[str] = set()  # Our ids.
        self.hidden: list[tuple[Entry, Part]] = []  # What the record has only in redacted form.
        self.rests: dict[str, list[Part]] = {}  # The parts that a known turn has gained.
        self.resumed: dict[str | None, str] = {}  # By our id of their parent, such parts' turns.
        # The turns that were put in or altered amid the opening, and the altered items' new parts.
        self.inserted: dict[str, list[Part]] = {}
        self.edits: dict[str, list[Part]] = {}
        self.opening: list[str] = []
        self.cut_short = False  # Whether the opening stops before the end of the context it is of.
        self.unplaced = 0
        self.related = False

    def find_end(self, path: list[str]) -> None:
        """`path` leads up to a gap, which stands for all before the record's last as many nodes."""
        above = self.known.graph.tip
        for _ in path[:-1]:
            above = above and above.parent
        if above is None or not path[:-1] or self.original[path[-1]].get("method") != "gap":
            return
        self.nodes[path[-1]], self.items[path[-1]] = above.id, self.known.context(above.id)
        self._find_twins()
        self.related = self.nodes.get(path[0]) == self.known.record.tip

    def find(self, exported_at: str | None) -> None:
        self._open(self.known.links.get(exported_at or ""))
        self._find_twins()
        # Before anybody speaks, a record has only the harness's words to be known by.
        if self.claimed and not any(map(_is_spoken, self.known.record)):
            self.related |= self.claimed.issuperset(self.known.context(self.known.record.tip))

    def _find_twins(self) -> None:
        for id, entry in self.original.items():
            if id not in self.nodes and (old := self._twin(entry)):
                self._claim(entry, old)
                # Another conversation may start with the same request.
                self.related |= _is_spoken(entry) and (
                    "time" in entry or entry.get("role") != "user"
                )

    # The opening

    def _open(self, stated: Link | None) -> None:
        line = _first_line(self.original)
        if self.agent:
            if not any("time" in entry for entry in self.original.values()):
                return
            start = line[: next((n for n, e in enumerate(line, 1) if _is_spoken(e)), 0)]
            if not stated and start and "time" in start[-1] and self._opens_record(start):
                return
            # A reply with usage was made in this log, so it is none that we exported.
            line = line[: next((n for n, e in enumerate(line) if "usage" in e), None)]
        elif len(line) < len(self.original) and self._opens_record(line):
            return
        places: dict[str | None, int] = {entry["id"]: n for n, entry in enumerate(line, 1)}
        places[None] = 0
        turns: list[Said] = []
        for entry in self.original.values():
            if "thread" in entry or entry["parent"] not in places:
                continue
            end = places[entry["parent"]]
            if not _is_spoken(entry) and not any(map(_is_spoken, line[:end])):
                continue
            for old in self._at_same_time(entry) if self._has_own_time(entry, line, end) else ():
                turns += map(Said.of, line[len(turns) : end])
                above = self.known.links[old["id"]].parent
                opening = opening_at(self.known, above, turns[:end], self.agent)
                spoken = [turn for turn in range(end) if _is_spoken(line[turn])]
                if not spoken or (
                    opening.reaches_the_end() and not opening.alignment.rest(spoken[-1])
                ):
                    self.related = True
                    if end == len(line) or line[end] is entry:
                        self._adopt(opening, settled=True)
                        return
        turns += map(Said.of, line[len(turns) :])
        if stated and stated.kind in NODES and not stated.thread:
            opening = opening_at(self.known, stated, turns, self.agent)
            self.related |= bool(opening.alignment.read)  # An undo may have deleted the rest.
            if opening.alignment.read and not opening.unread():
                self._adopt(opening, settled=False)
                return
        opening = best_opening(self.known, turns, self.agent)
        self.related |= opening.is_convincing(self.agent)
        self._adopt(opening, settled=False)

    def _opens_record(self, line: list[Entry]) -> bool:
        """Whether the record starts with these very turns, so that it has what follows."""
        parent = None
        for entry in line:
            children = self.known.children.get((parent, entry.get("time")), ())
            if not (old := next((old for old in children if self._is_same(entry, old)), None)):
                return False
            parent = old["id"]
        return True

    def _has_own_time(self, entry: Entry, line: list[Entry], place: int) -> bool:
        """An export gives one time to all its turns, and one of ours may have it by chance."""
        if place >= len(line) or line[place] is not entry:
            return True
        beside = line[max(0, place - 1) : place + 2]
        same = (each for each in beside if each.get("time") == entry.get("time"))
        return all(any(self._at_same_time(each)) for each in same)

    def _adopt(self, opening: Opening, settled: bool) -> None:
        """`settled` says that the record has what followed these turns, so none of them is new."""
        known, alignment = self.known, opening.alignment
        count = len(alignment.turns) if settled else alignment.last + 1
        context = alignment.context
        self.calls.update(alignment.calls)
        self.hidden += alignment.hidden
        self.claimed.update(context[place] for place in alignment.read)
        held = _with_silent(alignment, count)
        stations = list(_stations(known, opening.node))
        reached = 0
        for turn, said in enumerate(alignment.turns[:count]):
            id, rest = said.entry["id"], alignment.rest(turn)
            self.items[id] = [context[place] for place in held[turn]]
            reached = max([reached, *(known.links[each].line for each in self.items[id])])
            while len(stations) > 1 and stations[-2].line <= reached:
                stations.pop()
            self.nodes[id] = stations[-1].id if stations else None
            self.opening.append(id)
            if not self.agent and not settled and self._edited(alignment, turn, rest):
                continue
            if rest and (old := self._elsewhere(said, turn not in alignment.items)):
                self.items[id].append(old)
            elif rest and settled:
                self.unplaced += 1
            elif rest:
                self.inserted[id] = rest
        self.cut_short = not settled and not opening.reaches_the_end()
        if self.opening and not self.cut_short:
            self.nodes[self.opening[-1]] = opening.node.id if opening.node else None
        for place, results in alignment.results.items() if not settled else ():
            self.edits[context[place]] = [
                by(UNKNOWN, {**results[part["call"]], "call": part["call"]})
                if part.get("call") in results
                else part
                for part in known.record[context[place]]["parts"]
            ]

    def _edited(self, alignment: Alignment, turn: int, rest: list[Part]) -> bool:
        """Notes a turn that is one of the record's, altered by the application."""
        said, places = alignment.turns[turn], alignment.items.get(turn, [])
        if rest and turn in alignment.altered and not self.known.saying(said.signature):
            places = [alignment.altered[turn]]
        if len(places) != 1 or alignment.is_redacted(places[0]):
            return False
        old = self.known.record[alignment.context[places[0]]]
        alone = not any(places[0] in alignment.items.get(n, ()) for n in (turn - 1, turn + 1))
        changed = alignment.lacks(places[0]) or (rest and turn < alignment.last)
        if not (alone and changed) or old.get("role") != seat(said.entry):
            return False
        if old["role"] in (*SYSTEM, "tool") or any("call" in part for part in rest):
            return False
        self.items[said.entry["id"]] = [old["id"]]
        new = set(map(id, rest))
        self.edits[old["id"]] = [
            {**part, "call": self.calls[part["call"]]}
            if part.get("call") in self.calls
            else by(UNKNOWN, part)
            if id(part) in new
            else part
            for part in said.entry["parts"]
        ]
        return True

    def _elsewhere(self, said: Said, whole: bool) -> str | None:
        """An item that had left the context, and that the original holds again."""
        for link in reversed(self.known.saying(said.signature)) if whole else ():
            old = self.known.record[link.id]
            answered = [p.get("call") for p in parts_of(old) if p["type"] == "tool_result"]
            answers = (
                p.get("call", "") for p in parts_of(said.entry) if p["type"] == "tool_result"
            )
            if link.id in self.claimed or link.seat != seat(said.entry):
                continue
            if link.seat != "tool" or answered == [self.calls.get(call) for call in answers]:
                self.claimed.add(link.id)
                self._pair_calls(parts_of(said.entry), old)
                return link.id
        return None

    # The nodes that follow it

    def _twin(self, entry: Entry) -> Entry | None:
        known, time = self.known, entry.get("time")
        candidates: Iterable[Entry] = ()
        if entry["parent"] in self.nodes:
            above = known.below(self.nodes[entry["parent"]])
            candidates = (old for node in above for old in known.children.get((node, time), ()))
        if replaced := self.items.get(entry.get("replaces", "")):
            versions = known.replacements.get(known.first(replaced[0]), ())
            candidates = chain(candidates, (known.record[id] for id in versions))
        found = next((old for old in candidates if self._is_same(entry, old)), None)
        # As a log grows, its importer may hang a node elsewhere.
        return found or next(filter(self._follows_ours, self._at_same_time(entry)), None)

    def _at_same_time(self, entry: Entry) -> Iterator[Entry]:
        for old in self.known.at_time.get(entry.get("time", ""), ())[:_MOST_AT_ONE_TIME]:
            if self._is_same(entry, old):
                yield old

    def _follows_ours(self, old: Entry) -> bool:
        link = self.known.links[old["id"]].parent
        while link and link.id not in self.claimed and not _is_spoken(self.known.record[link.id]):
            link = link.parent
        return link is None or link.id in self.claimed

    def _is_same(self, entry: Entry, old: Entry) -> bool:
        if old["id"] in self.claimed or any(
            entry.get(name) != old.get(name) for name in ("type", "method", "role")
        ):
            return False
        if any((name in entry) != (name in old) for name in ("thread", "replaces")):
            return False
        call = self.calls.get(entry.get("spawned_by", ""))
        if call and call != old.get("spawned_by", call):
            return False
        if "replaces" in entry:
            replaced = map(self.known.first, self.items.get(entry["replaces"], ()))
            if self.known.first(old["replaces"]) not in replaced:
                return False
        parts, held = entry.get("parts", []), old.get("parts", [])
        exact = self.live and not self.known.links[old["id"]].redacted
        if exact and not reads_the_same(parts, held):
            return False
        # A reply or a command may have been read while it was still being written.
        grows = entry.get("role") == "assistant" or entry.get("author") == TOOL
        if (len(parts) == len(held) or (grows and held)) and all(map(same_part, parts, held)):
            return True
        said = signature(entry, atoms(entry)) if parts else None
        return said is not None and said == self.known.signature(old["id"])

    def _claim(self, entry: Entry, old: Entry) -> None:
        id, parts = entry["id"], entry.get("parts", [])
        self.items[id], self.nodes[id] = [], old["id"]
        if "thread" in entry:
            self.threads[entry["thread"]] = old["thread"]
        found: Entry | None = old
        while found:
            held = found.get("parts", [])
            self.claimed.add(found["id"])
            self.items[id].append(found["id"])
            self._pair_calls(parts, found)
            if self.known.links[found["id"]].redacted:
                pairs = zip(parts, held, strict=False)
                self.hidden += [(entry, part) for part, was in pairs if "redacted" in was]
            grown = len(parts) > len(held) and all(map(same_part, parts, held))
            parts = parts[len(held) :] if grown else []
            found = self._continued(entry, parts, found) if parts else None
        if parts:
            self.rests[id] = parts

    def _continued(self, entry: Entry, parts: list[Part], start: Entry) -> Entry | None:
        """The turn in which an earlier import put the rest of a turn that had grown."""
        rest: Entry = {**entry, "parts": parts}
        after = self.known.children.get((start["id"], entry.get("time")), ())
        found = next((old for old in after if self._is_same(rest, old)), None)
        found = found or next(self._at_same_time(rest), None)
        if found:
            self.resumed[found["parent"]] = found["id"]
        return found

    def _pair_calls(self, parts: Sequence[Part], old: Entry) -> None:
        if old.get("role") == "assistant":
            calls = (
                [part["call"] for part in each if part["type"] == "tool_call"]
                for each in (parts, old["parts"])
            )
            self.calls.update(zip(*calls, strict=False))


def _is_spoken(entry: Entry) -> bool:
    """Whether an item is part of the conversation, and not something that any may hold."""
    if not has_parts(entry) or "replaces" in entry:
        return False
    return seat(entry) not in SYSTEM and entry["author"] != HARNESS


def _first_line(nodes: dict[str, Entry]) -> list[Entry]:
    """The items that open an original, for as long as each only adds itself to the context."""
    line: list[Entry] = []
    context: list[str] = []
    for entry in nodes.values():
        if "thread" in entry or entry["parent"] != (line[-1]["id"] if line else None):
            continue
        context += [entry["id"]] * (entry.get("method") != "trim")
        if "replaces" in entry or ("context" in entry and entry["context"] != context):
            break
        line.append(entry)
    return line


def _with_silent(alignment: Alignment, count: int) -> defaultdict[int, list[int]]:
    """Each turn's items. One of which an export shows nothing goes with the item before it."""
    turns = defaultdict[int, list[int]](list)
    for turn, places in alignment.items.items():
        for place in places:
            turns[place].append(turn)
    held = defaultdict[int, list[int]](list)
    before: int | None = 0
    for place, id in enumerate(alignment.context):
        found = alignment.known.atoms(id)
        if place in turns:
            for before in turns[place]:
                held[before].append(place)
        elif not any(map(is_shown, found)) and before is not None and count:
            held[before].append(place)
        elif alignment.known.links[id].seat not in SYSTEM:
            before = None
    return held


def _stations(known: Known, node: Link | None) -> Iterator[Link]:
    """The nodes from here up, at which a branch may start. One before a handoff would lose pins."""
    while node:
        yield node
        entry = known.record[node.id]
        if node.context is not None and not (node.kind == "trim" and is_inferred(entry)):
            return
        node = node.parent

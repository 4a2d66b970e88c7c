"""The entries that add an original's new nodes to a record."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import count

from turnrec._core.context import items_at
from turnrec._core.graph import Link
from turnrec._core.marks import mark
from turnrec._core.parts import HARNESS, UNKNOWN, is_whole, only, seat, without
from turnrec._core.text import some
from turnrec._core.types import Entry, Part
from turnrec._matching.exact import make_exact
from turnrec._matching.known import INFERRED, Known, is_inferred
from turnrec._matching.match import Match
from turnrec._matching.taken import Taken, withheld


@dataclass(frozen=True)
class Continuation:
    """`entries` have their ids, and are to be appended in order to the record as it is now.

    `shared` counts the record's items that the original holds. `branches` says that the original
    does not go on from the tip. `warnings` tell of what was left out.
    """

    entries: list[Entry]
    shared: int
    branches: bool
    warnings: list[str]


def continuation(
    known: Known,
    entries: Iterable[Entry],
    *,
    agent: bool = False,
    follow: bool = False,
    live: bool = False,
    anyway: bool = False,
    exported_at: str | None = None,
    overlap: Set[str] | None = None,
) -> Continuation | None:
    """What the entries of an imported original add to the record, or None if it is unrelated.

    `agent` says that the original is an agent's log. With `follow`, the tip moves to its end even
    if it holds nothing new. `live` says that it is a request whose reply comes next, so the tip
    follows, and the context there is exactly the request's. With `anyway`, an unrelated original is
    added too, as a branch. `exported_at` is the node from which a log says that we exported it.
    With `overlap`, the entries are only the end of a log, behind a gap, and the record ends with
    those that have these ids.
    """
    known.catch_up()
    original = _Original(entries)
    match = Match(known, original.nodes, agent, live)
    if overlap is None:
        match.find(exported_at)
    else:
        match.find_end([id for id in original.path() if id in overlap])
    if not match.related and not anyway:
        return None
    return _Graft(match, original, agent).grown(follow or live)


class _Original:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.nodes: dict[str, Entry] = {}
        self.notes: list[Entry] = []
        self.tip: str | None = None
        self.last: str | None = None  # Where the tip would be without rewinds.
        for entry in entries:
            if entry["type"] in ("turn", "compaction"):
                self.nodes[entry["id"]] = entry
                if "thread" not in entry:
                    self.tip = self.last = entry["id"]
            elif entry["type"] == "rewind":
                self.tip = entry["parent"]
            elif entry["type"] == "note" and entry["kind"] != "import":
                self.notes.append(entry)
        self._links: dict[str | None, Link] = {}

    def path(self) -> Iterator[str]:
        """From the tip up."""
        id = self.tip
        while id is not None:
            yield id
            id = self.nodes[id]["parent"]

    def context(self, id: str | None) -> list[str]:
        for entry in () if self._links else self.nodes.values():
            self._links[entry["id"]] = _link(entry, self._links, {})
        return [link.id for link in items_at(self._links.get(id))]


def _link(entry: Entry, new: dict[str | None, Link], old: dict[str, Link]) -> Link:
    """As much of an entry's link as `items_at` needs."""

    def linked(id: str | None) -> Link | None:
        return new.get(id) or old.get(id or "")

    link = Link(entry["id"], entry.get("method", "turn"), 0, linked(entry["parent"]))
    link.replaces = linked(entry.get("replaces"))
    if "context" in entry:
        link.context = [linked(id) or link for id in entry["context"]]
    return link


def _replacement(old: Entry, parts: list[Part]) -> Entry:
    turn: Entry = {"type": "turn", "replaces": old["id"], "role": seat(old)}
    return {**turn, "author": old["author"], "origin": "supplied", "parts": parts}


class _Graft:
    def __init__(self, match: Match, original: _Original, agent: bool) -> None:
        self._match, self._known, self._original = match, match.known, original
        self._agent, self._taken = agent, Taken(match)
        self._entries: dict[str, Entry] = {}
        self._links: dict[str | None, Link] = {}
        self._tip = self._known.record.tip
        self._places: dict[str | None, str | None] = {}  # Where the context is the original's.
        self._passed: dict[str, str | None] = {}  # For a node that adds nothing, its parent.
        self._fresh: set[str] = set()  # The original's ids.
        self._edited: dict[str, str] = {}
        self._withheld = False
        self._numbers = count(len(self._known.links) + 1)
        calls, threads = self._known.graph.calls, self._known.threads
        self._calls = (f"k{n}" for n in count(len(calls) + 1) if f"k{n}" not in calls)
        self._threads = (f"thread-{n}" for n in count(1) if f"thread-{n}" not in threads)

    def grown(self, follow: bool) -> Continuation:
        match, original, old_tip = self._match, self._original, self._tip
        if match.live:
            make_exact(match, self._taken.touches)
        self._amid_opening()
        for id, entry in original.nodes.items():
            if id in match.rests:
                self._rest(entry)
            elif id not in match.nodes:
                self._new(entry)
            elif "replaces" in entry and entry["parent"] in self._fresh:
                self._pass(entry)
        # An older copy of a log does not take the record back.
        went_back = original.tip != original.last and old_tip in match.claimed
        tip = old_tip
        if follow or went_back or original.tip in self._fresh:
            moved = match.nodes.get(original.tip) != old_tip or self._entries
            tip = self._place(original.tip) if follow or moved else old_tip
        if tip != self._tip:
            self._add({"type": "rewind", "parent": tip})
        self._notes()
        above = self._links.get(tip)
        while above and above.id in self._links:
            above = above.parent
        branches = (above.id if above else None if tip in self._links else tip) != old_tip
        return Continuation(
            list(self._entries.values()), len(match.claimed), branches, list(self._warnings())
        )

    def _warnings(self) -> Iterator[str]:
        if self._withheld:
            yield "a copy of something that was taken out of the record was redacted"
        if self._match.unplaced:
            yield "a turn from before the record's own start was left out"
        turns = (entry for entry in self._entries.values() if entry["type"] == "turn")
        if again := [turn["id"] for turn in turns if self._taken.repeats(turn)]:
            yield (
                f"words that were redacted are said again in what is new ({some(again)}), since"
                " the original still has them; run `turnrec redact` again"
            )
        touches = self._taken.touches
        for entry in self._entries.values():
            if any(map(touches, entry.get("sources", ()))):
                yield (
                    f"the summary {entry['id']} was made from turns that were redacted or edited,"
                    f" and may still tell of them; read it, or redact it (--entry {entry['id']})"
                )

    # Adding entries

    def _id(self, type: str) -> str:
        ids = (f"{type[0]}{number}" for number in self._numbers)
        return next(id for id in ids if id not in self._known.links)

    def _add(self, entry: Entry, id: str | None = None) -> str:
        id = id or self._id(entry["type"])
        entry = {"type": entry["type"], "id": id, **without(entry, "id", "digest")}
        self._entries[id] = entry
        if entry["type"] == "rewind":
            self._tip = entry["parent"]
        elif entry["type"] != "note":
            self._links[id] = _link(entry, self._links, self._known.links)
            self._tip = self._tip if "thread" in entry else id
        return id

    def _copy(self, entry: Entry, parts: list[Part], parent: str | None) -> Entry:
        """The entry in the record's own terms."""
        match = self._match
        new: Entry = {**entry, "parent": parent}
        if "parts" in entry:
            new["parts"] = [self._part(entry, part) for part in parts]
        if "thread" in entry:
            if entry["thread"] not in match.threads:
                match.threads[entry["thread"]] = next(self._threads)
            new["thread"] = match.threads[entry["thread"]]
        if "spawned_by" in new and (call := match.calls.get(new.pop("spawned_by"))):
            new["spawned_by"] = call
        return new

    def _part(self, entry: Entry, part: Part) -> Part:
        calls = self._match.calls
        if self._taken.is_copied(entry, part):
            part, self._withheld = withheld(part), True
        if "call" not in part:
            return part
        if part["type"] == "tool_call" and ("replaces" not in entry or part["call"] not in calls):
            calls[part["call"]] = next(self._calls)
        if part["call"] in calls:
            return {**part, "call": calls[part["call"]]}
        return without(part, "call")

    def _new(self, entry: Entry) -> None:
        match, id = self._match, entry["id"]
        old = self._replaced(entry) if "replaces" in entry else None
        if "replaces" in entry and old is None:
            self._pass(entry)
            return
        above = entry["parent"]
        parent = self._node(above) if "thread" in entry else self._place(above)
        new = self._copy(entry, entry.get("parts", []), parent)
        own = self._id(entry["type"])
        match.items[id] = [own]
        if old:
            new |= {"replaces": old["id"], "role": seat(old), "author": old["author"]}
        for member in ("context", "sources") if "context" in entry else ():
            if member in entry:
                new[member] = self._items(entry[member], parent)
        node = self._add(new, own)
        if entry["type"] == "compaction" and not is_whole(new):  # As `redact --keep-rest` does.
            rest = _replacement(self._entries[own], list(map(self._taken.cleaned, entry["parts"])))
            match.items[id] = [node := self._add({**rest, **only(new, "thread"), "parent": own})]
        match.nodes[id] = self._places[id] = node
        self._fresh.add(id)

    def _replaced(self, entry: Entry) -> Entry | None:
        """The item that a new replacement is of, unless that would undo what someone did to it."""
        items = self._match.items.get(entry["replaces"], [])
        if any(map(self._taken.touches, items)):
            return None
        found = (self._entry(id) for id in items)
        same = [old for old in found if "parts" in old and seat(old) == entry["role"]]
        calls = {self._match.calls.get(p["call"]) for p in entry["parts"] if "call" in p} - {None}
        whole = [old for old in same if calls <= {part.get("call") for part in old["parts"]}]
        return whole[0] if whole else None

    def _entry(self, id: str) -> Entry:
        if id in self._known.links:
            return self._known.record[id]
        return self._entries[id]

    def _pass(self, entry: Entry) -> None:
        """Makes a replacement that adds nothing stand for its parent."""
        match, id = self._match, entry["id"]
        match.items.setdefault(id, match.items.get(entry["replaces"], []))
        match.nodes[id] = self._node(entry["parent"])
        self._fresh.update([id] if entry["parent"] in self._fresh else [])

    def _rest(self, entry: Entry) -> None:
        """Adds what a turn has gained, after the results that the record has for it so far."""
        match, id = self._match, entry["id"]
        last = id
        for each in self._original.nodes.values():
            if each["parent"] == last and each.get("role") == "tool" and each["id"] in match.nodes:
                last = each["id"]
        above = self._node(last)
        parent = above if "thread" in entry else self._place(last)
        new = without(self._copy(entry, match.rests[id], parent), "spawned_by")
        if any("usage" in self._entry(each) for each in match.items[id]):
            new.pop("usage", None)  # It is counted once.
        match.items[id].append(own := self._add(new))
        match.resumed[above] = self._places[last] = own
        self._fresh.add(last)

    def _amid_opening(self) -> None:
        """Adds the turns that were put in or altered among those that the record has."""
        match = self._match
        if not match.inserted and not match.edits:
            return
        end = match.opening[-1]
        node = self._after_silence(match.nodes[end], [])
        for id, parts in match.edits.items():
            if not self._taken.touches(id):
                turn = _replacement(self._known.record[id], parts)
                node = self._add({**turn, "parent": node, "meta": dict(INFERRED)})
                self._edited[id] = node
        for id, parts in match.inserted.items():
            entry = self._original.nodes[id]
            new, own = self._copy(entry, parts, node), self._id(entry["type"])
            if "context" in new:
                new["context"] = [*self._context(node), own]
            if "sources" in new:
                new["sources"] = []
            node = self._add(new, own)
            match.items[id].append(node)
        match.nodes[end] = node
        self._fresh.update([end] if self._entries else [])

    def _notes(self) -> None:
        seen: Counter[tuple[str, str | None]] = Counter()
        for note in self._original.notes:
            seen[key := (note["kind"], note.get("time"))] += 1
            if seen[key] > self._known.notes[key]:
                about = self._match.items.get(note.get("about", ""))
                self._add({**note, "about": about[0]} if about else without(note, "about"))

    # Where they go

    def _node(self, id: str | None) -> str | None:
        node = self._match.nodes[id]
        while node in self._match.resumed:
            node = self._match.resumed[node]
        return node

    def _context(self, node: str | None) -> list[str]:
        link = self._links.get(node) or self._known.links.get(node or "")
        return [each.id for each in items_at(link)]

    def _ours(self, ids: Iterable[str]) -> list[str]:
        ours = (each for id in ids for each in self._match.items.get(id, ()))
        return list(dict.fromkeys(self._edited.get(each, each) for each in ours))

    def _items(self, ids: Iterable[str], node: str | None) -> list[str]:
        """The record's items for these, as they may be shown after the node."""
        above = self._links.get(node) or self._known.links.get(node or "")
        while above and above.id in self._links:
            above = above.parent
        held = set(self._context(node))
        return self._taken.shown(self._ours(ids), held, above.line if above else 0)

    def _place(self, id: str | None) -> str | None:
        """The node at which the record's context is what the original's is at `id`."""
        if id is None or id in self._places:
            return self._places.get(id)
        read = self._original.context(id)
        node = self._after_silence(self._node(id), self._ours(read))
        wanted, held = self._items(read, node), self._context(node)
        # A turn that grew has its rest after the first results, and an agent reorders nothing.
        if set(wanted) != set(held) if self._agent else wanted != held:
            trim: Entry = {"type": "compaction", "parent": node, "method": "trim"}
            trim |= {"context": wanted, "author": HARNESS if self._agent else UNKNOWN}
            trim["inferred"] = True
            if self._only_gave_way(id, set(held) - set(wanted)):
                trim["meta"] = mark(0)
            node = self._add(trim)
        self._places[id] = node
        return node

    def _only_gave_way(self, id: str, leaving: set[str]) -> bool:
        """Whether items leave only since the agent never had them, so that they may come back."""
        match = self._match
        rewound = id in match.opening[: None if match.cut_short else -1]
        return self._agent and not rewound and not any(map(self._taken.touches, leaving))

    def _after_silence(self, node: str | None, wanted: list[str]) -> str | None:
        """Goes past the edits, trims and handoffs that follow the node, so that they hold."""
        known, best = self._known, node
        while node and (silent := known.silent.get(node)):
            node = max(silent, key=lambda id: known.links[id].line)
            if node in self._match.claimed and known.links[node].kind != "turn":
                break
            deliberate = known.links[node].kind != "turn" or known.links[node].replaces
            if (deliberate and not is_inferred(known.record[node])) or known.context(
                node
            ) == wanted:
                best = node
        return best

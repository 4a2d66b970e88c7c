"""The entries that add an original's new nodes to a record."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from turnrec._core.context import items_at
from turnrec._core.graph import Link
from turnrec._core.types import Entry, Part
from turnrec._edit.clean import Cleaner, replacement
from turnrec._edit.search import finders
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, UNKNOWN, by, parts_of, seat, without
from turnrec._matching.align import Exporter
from turnrec._matching.content import part_key
from turnrec._matching.index import INFERRED, RecordIndex, is_inferred, is_spoken
from turnrec._matching.match import Kind, Match
from turnrec._matching.removed_items import RemovedItems
from turnrec._matching.removed_text import RemovedText, pieces_of


@dataclass(frozen=True)
class Continuation:
    """`entries` have their ids, and are to be appended in order to the record as it is now.

    `branches` says that the original does not go on from the tip. `warnings` tell of what was held
    back.
    """

    entries: list[Entry]
    branches: bool
    warnings: list[str]


def continuation(
    index: RecordIndex,
    entries: Iterable[Entry],
    kind: Kind,
    export: Exporter,
    removed: RemovedText,
    *,
    follow: bool = False,
    anyway: bool = False,
    exported_at: str | None = None,
) -> Continuation | None:
    """What the entries of an imported original add to the record, or None if it is unrelated.

    `export` gives the record's contexts in the original's format, and `removed` learns from the
    original. With `follow`, the tip moves to the original's end even if that holds nothing new.
    With `anyway`, an unrelated original is added too, as a branch. `exported_at` is the node from
    which a log says that we exported it.
    """
    index.catch_up()
    original = _Original(entries)
    match = Match(index, original.nodes, kind, export, exported_at)
    removed.learn(match, is_related=match.related or anyway)
    if not match.related and not anyway:
        return None
    removed.learn_notes(index, original.notes)
    return _Graft(match, original, kind).continuation(removed, follow)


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

    def context(self, id: str | None) -> list[str]:
        if not self._links:
            for entry in self.nodes.values():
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


class _Graft:
    def __init__(self, match: Match, original: _Original, kind: Kind) -> None:
        self._match, self._index, self._original, self._kind = match, match.index, original, kind
        self._removed = RemovedItems(match)
        self._entries: dict[str, Entry] = {}
        self._links: dict[str | None, Link] = {}
        self._tip = self._index.record.tip
        # For a node of the original, the node of ours at which the context is the same.
        self._same_context: dict[str | None, str | None] = {}
        self._added: set[str] = set()  # The original's ids of the nodes that added something.
        self._numbers = count(len(self._index.links) + 1)
        calls, threads = self._index.graph.calls, self._index.threads
        self._calls = (f"k{n}" for n in count(len(calls) + 1) if f"k{n}" not in calls)
        self._threads = (f"thread-{n}" for n in count(1) if f"thread-{n}" not in threads)

    def continuation(self, removed: RemovedText, follow: bool) -> Continuation:
        match, original, old_tip = self._match, self._original, self._tip
        if not removed.is_complete(self._index):
            for entry in self._retellings():
                removed.suspect(self._index, entry)
        self._add_to_opening()
        for id, entry in original.nodes.items():
            if id in match.gained:
                self._add_gained(entry)
            elif id not in match.nodes:
                self._add_node(entry)
            elif "replaces" in entry and entry["parent"] in self._added:
                self._skip(entry)
        tip = self._node_with_context(original.tip) if follow or self._moves_tip() else old_tip
        if tip != self._tip:
            self._add({"type": "rewind", "parent": tip})
        self._add_notes()
        stored = self._stored_above(tip)
        branches = (stored.id if stored else None) != old_tip
        warnings = [*self._clean(removed), *self._summary_warnings()]
        return Continuation(list(self._entries.values()), branches, warnings)

    def _moves_tip(self) -> bool:
        """An older copy of a log or transcript does not take the record back."""
        match, original, index = self._match, self._original, self._index
        if original.tip in self._added:
            return True
        if self._kind == "request":  # Nor does a request that was imported before.
            wanted = self._our_items(original.context(original.tip))
            ends = (tip for tip in index.sealed if tip.id in wanted[-1:] or tip.id not in wanted)
            return all(index.context(tip) != wanted for tip in ends)
        went_back = original.tip != original.last and index.record.tip in match.claimed
        return went_back and bool(match.nodes.get(original.tip) != self._tip or self._entries)

    # Holding text back

    def _retellings(self) -> Iterator[Entry]:
        """The new messages that may tell of history which the original no longer holds."""
        match, nodes = self._match, self._original.nodes
        shares_history = any(is_spoken(nodes[id]) and items for id, items in match.items.items())
        for id, entry in nodes.items():
            is_new = id not in match.nodes
            if entry.get("method") == "summary" and (is_new or id in match.inserted):
                if not any(is_spoken(nodes[source]) for source in entry["sources"]):
                    yield entry
            elif self._kind == "log":
                if id in match.inserted and is_spoken(entry):
                    yield entry
            elif id in match.inserted or (is_new and not shares_history):
                yield entry

    def _clean(self, removed: RemovedText) -> list[str]:
        """Takes redacted text out of all new entries, and edited or trimmed text out of copies."""
        entries, self._entries = self._entries, {}
        copies = {id for id, entry in entries.items() if "parts" in entry and _is_copy(entry)}
        edited = self._edited_text() if copies else set()
        in_copies = finders(edited) if edited else []
        cleaner = Cleaner(removed.strings, self._keep)
        for id, entry in entries.items():
            cleaner.add(entry, in_copies if id in copies else ())
        return cleaner.finish()

    def _keep(self, entry: Entry) -> Entry:
        id = entry.get("id") or self._new_id(entry["type"])
        self._entries[id] = {**entry, "id": id}
        return self._entries[id]

    def _edited_text(self) -> set[str]:
        """What the original has of messages that someone edited or trimmed, and the context not."""
        index, removed = self._index, self._removed
        taken: set[str] = set()
        for id, items in self._match.items.items():
            if any(removed.is_edited_or_trimmed(i) and not index.is_redacted(i) for i in items):
                taken |= pieces_of(parts_of(self._original.nodes[id]))
        for id in index.context(index.graph.tip) if taken else ():
            taken -= pieces_of(parts_of(index.record[id]))
        return taken

    def _summary_warnings(self) -> Iterator[str]:
        for entry in self._entries.values():
            if any(map(self._removed.touches, entry.get("sources", ()))):
                yield (
                    f"the summary {entry['id']} was made from turns that were redacted or edited,"
                    f" and may still tell of them; read it, or redact it (--entry {entry['id']})"
                )

    # Adding entries

    def _new_id(self, type: str) -> str:
        ids = (f"{type[0]}{number}" for number in self._numbers)
        return next(id for id in ids if id not in self._index.links)

    def _add(self, entry: Entry, id: str | None = None) -> str:
        id = id or self._new_id(entry["type"])
        entry = {"type": entry["type"], "id": id, **without(entry, "id", "digest")}
        self._entries[id] = entry
        if entry["type"] == "rewind":
            self._tip = entry["parent"]
        elif entry["type"] != "note":
            self._links[id] = _link(entry, self._links, self._index.links)
            if "thread" not in entry:
                self._tip = id
        return id

    def _copy(self, entry: Entry, parts: list[Part], parent: str | None) -> Entry:
        """The original's entry, with the record's own ids for its parent, calls and thread."""
        match = self._match
        new: Entry = {**entry, "parent": parent}
        if "parts" in entry:
            new["parts"] = [self._with_our_call(part, "replaces" in entry) for part in parts]
        if "thread" in entry:
            if entry["thread"] not in match.threads:
                match.threads[entry["thread"]] = next(self._threads)
            new["thread"] = match.threads[entry["thread"]]
        if "spawned_by" in new and (call := match.calls.get(new.pop("spawned_by"))):
            new["spawned_by"] = call
        return new

    def _with_our_call(self, part: Part, in_replacement: bool) -> Part:
        calls = self._match.calls
        if "call" not in part:
            return part
        if part["type"] == "tool_call" and not (in_replacement and part["call"] in calls):
            calls[part["call"]] = next(self._calls)
        if part["call"] in calls:
            return {**part, "call": calls[part["call"]]}
        return without(part, "call")

    def _add_node(self, entry: Entry) -> None:
        match, id = self._match, entry["id"]
        old = self._replaced(entry) if "replaces" in entry else None
        if "replaces" in entry and old is None:
            self._skip(entry)
            return
        above = entry["parent"]
        parent = self._node(above) if "thread" in entry else self._node_with_context(above)
        new = self._copy(entry, parts_of(entry), parent)
        own = self._new_id(entry["type"])
        match.items[id] = [own]
        if old:
            new |= {"replaces": old["id"], "role": seat(old), "author": old["author"]}
        for member in ("context", "sources"):
            if member in entry:
                new[member] = self._shown_items(entry[member], parent)
        match.nodes[id] = self._same_context[id] = self._add(new, own)
        self._added.add(id)

    def _replaced(self, entry: Entry) -> Entry | None:
        """The item that a new replacement is of, unless that would undo what someone did to it."""
        items = self._match.items.get(entry["replaces"], [])
        if any(map(self._removed.touches, items)):
            return None
        found = (self._entry(id) for id in items)
        same = [old for old in found if "parts" in old and seat(old) == entry["role"]]
        calls = {self._match.calls.get(p["call"]) for p in entry["parts"] if "call" in p} - {None}
        whole = [old for old in same if calls <= {part.get("call") for part in old["parts"]}]
        return whole[0] if whole else None

    def _entry(self, id: str) -> Entry:
        if id in self._index.links:
            return self._index.record[id]
        return self._entries[id]

    def _skip(self, entry: Entry) -> None:
        """Skips a redundant replacement. Its children attach to its parent."""
        match, id = self._match, entry["id"]
        match.items.setdefault(id, match.items.get(entry["replaces"], []))
        match.nodes[id] = self._node(entry["parent"])
        if entry["parent"] in self._added:
            self._added.add(id)

    def _add_gained(self, entry: Entry) -> None:
        """Adds the parts that a turn has gained, after the results that the record has for it."""
        match, id = self._match, entry["id"]
        last = id
        for each in self._original.nodes.values():
            if each["parent"] == last and each.get("role") == "tool" and each["id"] in match.nodes:
                last = each["id"]
        above = self._node(last)
        parent = above if "thread" in entry else self._node_with_context(last)
        new = without(self._copy(entry, match.gained[id], parent), "spawned_by")
        if any("usage" in self._entry(each) for each in match.items[id]):
            new.pop("usage", None)  # It is counted once.
        match.items[id].append(own := self._add(new))
        match.continued_in[above] = self._same_context[last] = own
        self._added.add(last)

    def _add_to_opening(self) -> None:
        """Adds the turns that were put in or altered among those that the record has."""
        match = self._match
        if not match.inserted:
            return
        end = match.opening[-1]
        node = self._skip_edits_and_handoffs(match.nodes[end], [])
        for id, parts in match.inserted.items():
            entry = self._original.nodes[id]
            if id not in match.edits:
                new, own = self._copy(entry, parts, node), self._new_id(entry["type"])
                if "context" in new:
                    new["context"] = [*self._context(node), own]
                if "sources" in new:
                    new["sources"] = []
                match.items[id].append(node := self._add(new, own))
            elif not self._removed.touches(match.edits[id]):
                match.items[id] = [node := self._add(self._edit(match.edits[id], parts, node))]
        match.nodes[end] = node
        if self._entries:
            self._added.add(end)

    def _edit(self, id: str, parts: list[Part], parent: str | None) -> Entry:
        """A replacement of an item. Nothing says who wrote the parts that differ."""
        old = self._index.record[id]
        kept = set(map(part_key, old["parts"]))
        marked = [part if part_key(part) in kept else by(UNKNOWN, part) for part in parts]
        turn: Entry = {**replacement(old, marked), "meta": dict(INFERRED)}
        return self._copy(turn, marked, parent)

    def _add_notes(self) -> None:
        seen: Counter[tuple[str, str | None]] = Counter()
        for note in self._original.notes:
            seen[key := (note["kind"], note.get("time"))] += 1
            if seen[key] > len(self._index.notes.get(key, ())):
                about = self._match.items.get(note.get("about", ""))
                self._add({**note, "about": about[0]} if about else without(note, "about"))

    # Where they go

    def _node(self, id: str | None) -> str | None:
        node = self._match.nodes[id]
        while node in self._match.continued_in:
            node = self._match.continued_in[node]
        return node

    def _link_of(self, node: str | None) -> Link | None:
        return self._links.get(node) or self._index.links.get(node or "")

    def _stored_above(self, node: str | None) -> Link | None:
        """The node itself or its nearest ancestor, of those that the record had before."""
        link = self._link_of(node)
        while link and link.id in self._links:
            link = link.parent
        return link

    def _context(self, node: str | None) -> list[str]:
        return self._index.context(self._link_of(node))

    def _our_items(self, ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(each for id in ids for each in self._match.items.get(id, ())))

    def _shown_items(self, ids: Iterable[str], node: str | None) -> list[str]:
        """The record's items for those of the original, as they may be shown after the node."""
        above = self._stored_above(node)
        held = set(self._context(node))
        return self._removed.shown(self._our_items(ids), held, above.line if above else 0)

    def _node_with_context(self, id: str | None) -> str | None:
        """The node at which the record's context is the original's at `id`. It may add a trim."""
        if id is None or id in self._same_context:
            return self._same_context.get(id)
        read, is_log = self._original.context(id), self._kind == "log"
        node = self._skip_edits_and_handoffs(self._node(id), self._our_items(read))
        wanted, held = self._shown_items(read, node), self._context(node)
        # A turn that grew has its rest after the first results, and an agent reorders nothing.
        differs = set(wanted) != set(held) if is_log else wanted != held
        if differs:
            trim: Entry = {"type": "compaction", "parent": node, "method": "trim"}
            trim |= {"context": wanted, "author": HARNESS if is_log else UNKNOWN, "inferred": True}
            if is_log and self._may_come_back(id, set(held) - set(wanted)):
                trim["meta"] = mark(0)
            node = self._add(trim)
        self._same_context[id] = node
        return node

    def _may_come_back(self, id: str, leaving: set[str]) -> bool:
        """Whether items leave the context only because the agent was never given them."""
        match = self._match
        rewound = id in match.opening[: None if match.cut_short else -1]
        return not rewound and not any(map(self._removed.touches, leaving))

    def _skip_edits_and_handoffs(self, node: str | None, wanted: list[str]) -> str | None:
        """The last of the edits, trims and handoffs after a node that hold for the original too."""
        index, best = self._index, node
        while node and (unspoken := index.unspoken.get(node)):
            link = max((index.links[id] for id in unspoken), key=lambda each: each.line)
            node = link.id
            if node in self._match.claimed and link.kind != "turn":
                break
            is_briefing = link.kind == "turn" and not link.replaces
            deliberate = not is_briefing and not is_inferred(index.record[node])
            if deliberate or index.context(link) == wanted:
                best = node
        return best


def _is_copy(entry: Entry) -> bool:
    """Whether an entry may repeat earlier messages, and is not something that was said anew."""
    is_said = is_spoken(entry) and entry["type"] == "turn" and "time" in entry
    return not is_said or "thread" in entry

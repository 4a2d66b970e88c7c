"""Makes the entries that add the new nodes of an imported file or request to a record.

The imported nodes are called *incoming*, and have other ids than the record's *stored* nodes.
"""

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
from turnrec._history.parts import HARNESS, UNKNOWN, parts_of, seat, with_author, without
from turnrec._matching.align import Exporter
from turnrec._matching.content import part_key
from turnrec._matching.index import INFERRED, RecordIndex, is_dialogue, is_inferred
from turnrec._matching.match import Kind, Match
from turnrec._matching.removed_items import RemovedItems
from turnrec._matching.removed_text import RemovedText, possible_secrets


@dataclass(frozen=True)
class Continuation:
    """`entries` have their ids, and are to be appended in order to the record as it is now.

    `branches` says that they do not go on from the tip. `warnings` tell of text that was held back.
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
    """What the imported entries add to the record, or None if they are of another conversation.

    `export` gives the record's contexts in the imported format, and `removed` learns redacted text
    from the entries. With `follow`, the tip moves to their end even if they hold nothing new. With
    `anyway`, another conversation is added too, as a branch. `exported_at` is the node from which
    a log says that turnrec exported it.
    """
    index.update()
    incoming = _Incoming(entries)
    match = Match(index, incoming.nodes, kind, export, exported_at)
    removed.learn(match, is_related=match.related or anyway)
    if not match.related and not anyway:
        return None
    removed.learn_notes(index, incoming.notes)
    removed.hold_back_paraphrases(match)
    return _NewEntries(match, incoming, kind).continuation(removed, follow)


class _Incoming:
    """The imported entries, sorted into nodes and notes."""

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
    link.first_replaced = link.replaces and link.replaces.first
    if "context" in entry:
        link.context = [linked(id) or link for id in entry["context"]]
    return link


class _NewEntries:
    """Collects the entries to append, and extends the maps of `match` with their ids."""

    def __init__(self, match: Match, incoming: _Incoming, kind: Kind) -> None:
        self._match, self._index, self._incoming, self._kind = match, match.index, incoming, kind
        self._removed = RemovedItems(match)
        self._entries: dict[str, Entry] = {}
        self._links: dict[str | None, Link] = {}
        self._tip = self._index.record.tip
        # For an incoming node, the record's node at which the context is the same.
        self._same_context: dict[str | None, str | None] = {}
        self._added: set[str] = set()  # The ids of the incoming nodes that added something.
        self._numbers = count(len(self._index.links) + 1)
        calls, threads = self._index.graph.calls, self._index.threads
        self._calls = (f"k{n}" for n in count(len(calls) + 1) if f"k{n}" not in calls)
        self._threads = (f"thread-{n}" for n in count(1) if f"thread-{n}" not in threads)

    def continuation(self, removed: RemovedText, follow: bool) -> Continuation:
        match, incoming, old_tip = self._match, self._incoming, self._tip
        self._add_to_prefix()
        for id, entry in incoming.nodes.items():
            if id in match.new_parts:
                self._add_new_parts(entry)
            elif id not in match.nodes:
                self._add_node(entry)
            elif "replaces" in entry and entry["parent"] in self._added:
                self._skip(entry)
        tip = self._node_with_context(incoming.tip) if follow or self._moves_tip() else old_tip
        if tip != self._tip:
            self._add({"type": "rewind", "parent": tip})
        self._add_notes()
        stored = self._stored_above(tip)
        branches = (stored.id if stored else None) != old_tip
        warnings = [*self._hold_back_text(removed), *self._summary_warnings()]
        return Continuation(list(self._entries.values()), branches, warnings)

    def _moves_tip(self) -> bool:
        """Whether the tip goes to the incoming tip. An older copy of a file does not move it."""
        match, incoming, index = self._match, self._incoming, self._index
        if incoming.tip in self._added:
            return True
        if self._kind == "request":
            # A request that was imported before does not move it: some seal has its very context.
            wanted = self._stored_items(incoming.context(incoming.tip))
            possible = (
                tip for tip in index.sealed if tip.id in wanted[-1:] or tip.id not in wanted
            )
            return all(index.context(tip) != wanted for tip in possible)
        went_back = incoming.tip != incoming.last and index.record.tip in match.matched_ids
        return went_back and bool(match.nodes.get(incoming.tip) != self._tip or self._entries)

    # Holding text back

    def _hold_back_text(self, removed: RemovedText) -> list[str]:
        """Takes redacted text out of all new entries, and edited or trimmed text out of copies."""
        entries, self._entries = self._entries, {}
        copies = {id for id, entry in entries.items() if "parts" in entry and _is_copy(entry)}
        edited = self._edited_text() if copies else set()
        in_copies = finders(edited) if edited else []
        cleaner = Cleaner(removed.strings, self._append_cleaned)
        for id, entry in entries.items():
            cleaner.add(entry, in_copies if id in copies else ())
        return cleaner.finish()

    def _append_cleaned(self, entry: Entry) -> Entry:
        id = entry.get("id") or self._new_id(entry["type"])
        self._entries[id] = {**entry, "id": id}
        return self._entries[id]

    def _edited_text(self) -> set[str]:
        """The incoming text that someone's edit or trim took out of the record's context."""
        index, removed = self._index, self._removed
        edited = possible_secrets(
            self._incoming.nodes[id]
            for id, items in self._match.items.items()
            if any(removed.is_edited_or_trimmed(i) and not index.is_redacted(i) for i in items)
        )
        if edited:
            edited -= possible_secrets(index.record[id] for id in index.context(index.graph.tip))
        return edited

    def _summary_warnings(self) -> Iterator[str]:
        for entry in self._entries.values():
            if any(map(self._removed.has_removal, entry.get("sources", ()))):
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
        """An incoming entry, with the record's own ids for its parent, calls and thread."""
        match = self._match
        new: Entry = {**entry, "parent": parent}
        if "parts" in entry:
            new["parts"] = [self._with_stored_call(part, "replaces" in entry) for part in parts]
        if "thread" in entry:
            if entry["thread"] not in match.threads:
                match.threads[entry["thread"]] = next(self._threads)
            new["thread"] = match.threads[entry["thread"]]
        if "spawned_by" in new and (call := match.calls.get(new.pop("spawned_by"))):
            new["spawned_by"] = call
        return new

    def _with_stored_call(self, part: Part, in_replacement: bool) -> Part:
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
                new[member] = self._current_items(entry[member], parent)
        match.nodes[id] = self._same_context[id] = self._add(new, own)
        self._added.add(id)

    def _replaced(self, entry: Entry) -> Entry | None:
        """The item that a new replacement is of, unless it would undo a redaction or an edit."""
        items = self._match.items.get(entry["replaces"], [])
        if any(map(self._removed.has_removal, items)):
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

    def _add_new_parts(self, entry: Entry) -> None:
        """Adds the parts that a turn has gained, after the results that the record has for it."""
        match, id = self._match, entry["id"]
        last = id
        for each in self._incoming.nodes.values():
            if each["parent"] == last and each.get("role") == "tool" and each["id"] in match.nodes:
                last = each["id"]
        above = self._node(last)
        parent = above if "thread" in entry else self._node_with_context(last)
        new = without(self._copy(entry, match.new_parts[id], parent), "spawned_by")
        if any("usage" in self._entry(each) for each in match.items[id]):
            new.pop("usage", None)  # It is counted once.
        match.items[id].append(own := self._add(new))
        match.continued_in[above] = self._same_context[last] = own
        self._added.add(last)

    def _add_to_prefix(self) -> None:
        """Adds the turns that were put in or altered among those that the record has."""
        match = self._match
        if not match.inserted:
            return
        end = match.prefix[-1]
        node = self._last_kept_change(match.nodes[end], [])
        for id, parts in match.inserted.items():
            entry = self._incoming.nodes[id]
            if id not in match.edits:
                new, own = self._copy(entry, parts, node), self._new_id(entry["type"])
                if "context" in new:
                    new["context"] = [*self._context(node), own]
                if "sources" in new:
                    new["sources"] = []
                match.items[id].append(node := self._add(new, own))
            elif not self._removed.has_removal(match.edits[id]):
                match.items[id] = [node := self._add(self._edit(match.edits[id], parts, node))]
        match.nodes[end] = node
        if self._entries:
            self._added.add(end)

    def _edit(self, id: str, parts: list[Part], parent: str | None) -> Entry:
        """A replacement of an item. Nothing says who wrote the parts that differ."""
        old = self._index.record[id]
        kept = set(map(part_key, old["parts"]))
        marked = [part if part_key(part) in kept else with_author(UNKNOWN, part) for part in parts]
        turn: Entry = {**replacement(old, marked), "meta": dict(INFERRED)}
        return self._copy(turn, marked, parent)

    def _add_notes(self) -> None:
        seen: Counter[tuple[str, str | None]] = Counter()
        for note in self._incoming.notes:
            seen[key := (note["kind"], note.get("time"))] += 1
            if seen[key] > len(self._index.notes.get(key, ())):
                about = self._match.items.get(note.get("about", ""))
                self._add({**note, "about": about[0]} if about else without(note, "about"))

    # Finding the parents of new entries

    def _node(self, id: str | None) -> str | None:
        """The record's node that the children of an incoming node follow."""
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

    def _stored_items(self, ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(each for id in ids for each in self._match.items.get(id, ())))

    def _current_items(self, ids: Iterable[str], node: str | None) -> list[str]:
        """The stored items for some incoming ids, after the edits and trims since `node`."""
        above = self._stored_above(node)
        held = set(self._context(node))
        return self._removed.apply(self._stored_items(ids), held, above.line if above else 0)

    def _node_with_context(self, id: str | None) -> str | None:
        """The record's node that has the context of the incoming node `id`. It may add a trim."""
        if id is None or id in self._same_context:
            return self._same_context.get(id)
        read, is_log = self._incoming.context(id), self._kind == "log"
        node = self._last_kept_change(self._node(id), self._stored_items(read))
        wanted, held = self._current_items(read, node), self._context(node)
        # Only a turn that gained parts changes the order of a log's items, so order is ignored.
        differs = set(wanted) != set(held) if is_log else wanted != held
        if differs:
            trim: Entry = {"type": "compaction", "parent": node, "method": "trim"}
            trim |= {"context": wanted, "author": HARNESS if is_log else UNKNOWN, "inferred": True}
            if is_log and self._were_never_exported(id, set(held) - set(wanted)):
                trim["meta"] = mark(0)  # So that a later handoff may bring those items back.
            node = self._add(trim)
        self._same_context[id] = node
        return node

    def _were_never_exported(self, id: str, leaving: set[str]) -> bool:
        """Whether items leave the context only because the agent was never given them."""
        match = self._match
        # If the log goes on from before the end of the exported context, its user has rewound it.
        rewound = id in match.prefix and (match.prefix_is_partial or id != match.prefix[-1])
        return not rewound and not any(map(self._removed.has_removal, leaving))

    def _last_kept_change(self, node: str | None, wanted: list[str]) -> str | None:
        """The node under which new turns go: the last edit, trim or handoff right after `node`.

        An inferred change counts only if its context is `wanted`. Without any, it is `node` itself.
        """
        index, best = self._index, node
        while node and (context_changes := index.context_changes.get(node)):
            link = max((index.links[id] for id in context_changes), key=lambda each: each.line)
            node = link.id
            if node in self._match.matched_ids and link.kind != "turn":
                break
            is_briefing = link.kind == "turn" and not link.replaces
            is_explicit = not is_briefing and not is_inferred(index.record[node])
            if is_explicit or index.context(link) == wanted:
                best = node
        return best


def _is_copy(entry: Entry) -> bool:
    """Whether an entry may repeat earlier messages, and is not something that was said anew."""
    is_new_message = is_dialogue(entry) and entry["type"] == "turn" and "time" in entry
    return not is_new_message or "thread" in entry

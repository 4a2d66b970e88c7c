"""Lookup tables of a record, for finding the turns of an imported file or request in it."""

from collections import defaultdict
from collections.abc import Iterator

from turnrec._core.context import items_at
from turnrec._core.graph import ITEMS, NODES, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry
from turnrec._history.marks import is_fit
from turnrec._history.parts import HARNESS, REDACTED, SYSTEM, has_parts, parts_of, seat
from turnrec._matching.content import (
    Key,
    content_of,
    may_be_part,
    message_key,
    redacted_passages,
    text_of,
)

# The `meta` of a replacement that turnrec inferred. A turn has no `inferred` member.
INFERRED = {"inferred": True}


def is_inferred(entry: Entry) -> bool:
    marked = "replaces" in entry and entry.get("meta", {}).get("inferred") is True
    return marked or entry.get("inferred", False)


def is_dialogue(entry: Entry) -> bool:
    """Whether an entry is a turn or summary that is particular to this conversation.

    System prompts and what a harness wrote may be in any conversation, and replacements are copies.
    """
    if not has_parts(entry) or "replaces" in entry:
        return False
    return seat(entry) not in SYSTEM and entry["author"] != HARNESS


def _is_cleaned_copy(replacement: Entry) -> bool:
    """Whether a replacement has `[redacted]` for some of its text, and keeps the rest."""
    parts = replacement["parts"]
    # `redact` puts a call of the tool "redacted" in the place of a call that it cannot clean.
    if any("redacted" in part or part.get("name") == "redacted" for part in parts):
        return False
    text = text_of(parts)
    return REDACTED in text and bool(text.replace(REDACTED, "").strip())


class RecordIndex:
    """Lookup tables of a record that may still grow. Call `update` to index its new entries."""

    def __init__(self, record: Record) -> None:
        self.record, self.graph = record, graph_of(record)
        self.links = self.graph.links
        # The nodes by parent and time. All of a parent's children are also under the time None.
        self.children: defaultdict[tuple[str | None, str | None], list[Entry]] = defaultdict(list)
        self.at_time: defaultdict[str, list[Entry]] = defaultdict(list)
        # By their parent, the ids of replacements, compactions, handoffs and briefings.
        self.context_changes: defaultdict[str | None, list[str]] = defaultdict(list)
        self.replacements: defaultdict[str, list[str]] = defaultdict(list)  # By first version.
        self.handoffs: list[Link] = []
        self.sealed: list[Link] = []  # The tips at which the record was sealed.
        # The compactions, handoffs and replacements that are not marked as inferred.
        self.explicit_changes: list[Link] = []
        self.redacted: list[str] = []  # The items that have a redacted part.
        # For such an item, the text of the replacement that `redact --keep-rest` added.
        self.cleaned: dict[str, str] = {}
        self.notes: defaultdict[tuple[str, str | None], list[Entry]] = defaultdict(list)
        self.threads: set[str] = set()
        self._keys: dict[str, Key] = {}
        self._by_key: defaultdict[Key, list[Link]] = defaultdict(list)
        self._indexed = self._keyed = 0

    def update(self) -> None:
        for entry in self.record[self._indexed :]:
            link = self.links[entry["id"]]
            if link.kind in NODES:
                self._add_node(entry, link)
            elif link.kind == "note":
                self.notes[entry["kind"], entry.get("time")].append(entry)
            elif link.kind == "seal" and link.parent:
                self.sealed.append(link.parent)
        self._indexed = len(self.record)

    def _add_node(self, entry: Entry, link: Link) -> None:
        self.children[entry["parent"], None].append(entry)
        if time := entry.get("time"):
            self.children[entry["parent"], time].append(entry)
            self.at_time[time].append(entry)
        if link.thread:
            self.threads.add(link.thread)
        if link.redacted:
            self.redacted.append(link.id)
        if link.replaces:
            self.replacements[link.first.id].append(link.id)
            if link.replaces.redacted and _is_cleaned_copy(entry):
                self.cleaned[link.replaces.id] = text_of(entry["parts"])
        if link.thread or (link.kind == "turn" and not link.replaces):
            return
        self.context_changes[entry["parent"]].append(link.id)
        if not is_inferred(entry):
            self.explicit_changes.append(link)
        if link.kind == "handoff":
            self.handoffs.append(link)
            self._add_briefing(link.parent)

    def _add_briefing(self, link: Link | None) -> None:
        """Counts the briefing and system prompt just before a handoff as context changes."""
        while link and link.kind == "turn" and not link.replaces:
            entry = self.record[link.id]
            if is_dialogue(entry):
                break
            if link.id not in self.context_changes[entry["parent"]]:
                self.context_changes[entry["parent"]].append(link.id)
            link = link.parent

    def first(self, id: str) -> str:
        """The id of a message's first version."""
        return self.links[id].first.id if id in self.links else id

    def versions(self, id: str) -> list[str]:
        """The ids of a message's versions, from the first on."""
        first = self.first(id)
        return [first, *self.replacements.get(first, ())]

    def is_redacted(self, id: str) -> bool:
        """Whether any version of a message has a redacted part."""
        return self.graph.redacted and any(self.links[each].redacted for each in self.versions(id))

    def context(self, node: Link | None) -> list[str]:
        """The ids of the items in the context at a node."""
        return [link.id for link in items_at(node)]

    def with_context_changes(self, node: str | None) -> Iterator[str | None]:
        """The node, and the context changes that follow it with no other turn between."""
        pending = [node]
        while pending:
            yield (node := pending.pop())
            pending += self.context_changes.get(node, ())

    def key(self, id: str) -> Key:
        """The cached `message_key` of a stored item."""
        if id not in self._keys:
            self._keys[id] = message_key(self.record[id])
        return self._keys[id]

    def with_key(self, key: Key) -> list[Link]:
        """The items outside threads that have this `message_key`."""
        for entry in self.record[self._keyed :]:
            link = self.links[entry["id"]]
            if link.kind in ITEMS and not link.thread:
                self._by_key[self.key(link.id)].append(link)
        self._keyed = len(self.record)
        return self._by_key.get(key, [])

    def may_have_been(self, id: str, turn: Entry) -> bool:
        """Whether all that is left of the redacted item `id` agrees with an incoming turn."""
        item = self.record[id]
        new, stored = content_of(turn), content_of(item)
        if not self.links[id].redacted or seat(item) != seat(turn) or len(new) != len(stored):
            return False
        if not all(map(may_be_part, new, stored)):
            return False
        if id not in self.cleaned:
            return True
        return redacted_passages(text_of(parts_of(turn)), self.cleaned[id]) is not None


class UnfittedIndex(RecordIndex):
    """An index whose contexts are as if turnrec had never fitted them into a window.

    An application whose client does the fitting goes on sending such a context.
    """

    def context(self, node: Link | None) -> list[str]:
        turns = []
        while node and (node.context is None or self._is_fit(node)):
            if node.context is None:
                turns.append(node)
            node = node.parent
        items = {link.first.id: link.id for link in items_at(node)}
        for link in reversed(turns):
            if link.replaces is None or items.get(link.first.id) == link.replaces.id:
                items[link.first.id] = link.id
        return list(items.values())

    def _is_fit(self, node: Link) -> bool:
        return node.id in self.links and is_fit(self.record[node.id])

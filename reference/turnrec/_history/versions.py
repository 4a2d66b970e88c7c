"""Which version of a message may be shown, whether it is quoted, and what a summary was made from.

A message is a turn, summary or gap. Its **versions** are its first entry and whatever replaces
that, along any chain. A **cut** is a replacement that turnrec wrote to save tokens, so it may be
undone. Any other replacement is an **edit**, which may hide a secret and is never undone.

In the same way, a message that turnrec **left out** of a context may be **restored**, and one that
anyone else **trimmed** or rewound may not. A **briefing** is a turn in which turnrec tells a model
what is missing.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain

from turnrec._core.context import items_at, quoted_by
from turnrec._core.graph import ITEMS, Graph, Link, path_to
from turnrec._core.record import Record, entries_of, graph_of
from turnrec._core.types import Entry
from turnrec._history.marks import fitted, pinned_by
from turnrec._history.parts import SYSTEM, is_fully_redacted, seat


def is_summary(graph: Graph, item: Entry) -> bool:
    """Whether the item is a summary or replaces one. It need not be in the record yet."""
    if item["type"] != "turn":
        return item["method"] == "summary"
    return "replaces" in item and graph.links[item["replaces"]].depth > 0


def briefings_of(record: Record) -> set[str]:
    """The ids of the briefings on any branch, and of what replaces one."""
    links = graph_of(record).links
    found = {id for id in fitted(record) if links[id].kind == "turn" and not links[id].replaces}
    if found:
        found |= {id for id, link in links.items() if link.replaces and link.first.id in found}
    return found


class Versions:
    """The messages on the path to the tip, or to the entry `at`."""

    def __init__(self, record: Record, at: str | None = None) -> None:
        self._record, self._graph = record, graph_of(record)
        self._links, self._tip = self._graph.links, self._graph.tip_at(at)
        self._path = path_to(self._tip)
        # The entries that turnrec wrote to fit a context into a window.
        self._fitted = {self._links[id] for id in fitted(record)}
        self._cuts = {link for link in self._fitted if link.replaces}
        self._briefings = briefings_of(record) if self._fitted else set()
        # The keys of `_edits`, and the members of the three sets, are first versions.
        self._edits: dict[Link, list[Link]] = {}
        self._seen: set[Link] = set()  # It has been in a context on the path.
        self._left_out: set[Link] = set()
        self._trimmed: set[Link] = set()
        self._walk()

    def _walk(self) -> None:
        """Follows the context along the path, and notes what was edited, left out and trimmed."""
        context: dict[Link, Link] = {}
        for node in self._path:
            if node.context is not None:
                for link in (*node.sources, *node.context):
                    self._note_listed_version(link)
                new = {link.first: link for link in node.context}
                self._note_removed(node, [first for first in context if first not in new], context)
                self._trimmed -= new.keys()
                self._seen |= new.keys()
                context = new
            elif node.replaces is None:
                context[node] = node
                self._seen.add(node)
            else:
                first, base = node.first, self._uncut(node.replaces)
                # `redact --keep-rest` also replaces redacted versions that are not the latest.
                # Such a replacement must not hide a later edit, and that of a cut is a cut.
                if base is self._latest(first) or not (base.redacted or first in context):
                    self._edits.setdefault(first, []).append(node)
                elif base.redacted and node.replaces in self._cuts:
                    self._cuts.add(node)

    def _note_listed_version(self, link: Link) -> None:
        """Notes a version that a compaction or handoff lists, if it is the message's new latest."""
        first = link.first
        if first is link and first not in self._edits:
            return
        latest = self._latest(first)
        if link in self._cuts:
            # A part that was redacted only in the cut must not return with the uncut version.
            is_latest = bool(link.redacted) and self._uncut(link) is latest and not latest.redacted
        else:
            is_latest = link.line > latest.line or latest in self._cuts
        if is_latest:
            self._edits.setdefault(first, []).append(link)

    def _note_removed(self, node: Link, removed: list[Link], context: Iterable[Link]) -> None:
        """Notes the messages that a node removes from `context` as left out, or as trimmed."""
        if node in self._fitted:
            self._left_out.update(removed)
            return
        trimmed = set(removed).difference(source.first for source in node.sources)
        if trimmed:
            trimmed -= self._sources_beneath([node], since=min(first.line for first in trimmed))
        self._trimmed |= trimmed
        # What turnrec had left out is older than the context, so a trim of the start covers it.
        start = next((first for first in context if first.seat not in SYSTEM), None)
        if not node.sources and (start in trimmed or any(first.depth for first in trimmed)):
            self._trimmed |= self._left_out - set(context)

    def _first_of(self, item: Entry) -> Link | None:
        """The first version of an item. None for a new item that is not in the record yet."""
        link = self._links.get(item["id"]) or self._links.get(item.get("replaces", ""))
        return link and link.first

    def _latest(self, first: Link) -> Link:
        """A message's latest edit, or else its first version."""
        return self._edits[first][-1] if first in self._edits else first

    def _uncut(self, link: Link) -> Link:
        """The version that a cut, or a chain of cuts, was made from."""
        while link in self._cuts and link.replaces:
            link = link.replaces
        return link

    def _sources_beneath(
        self, summaries: Iterable[Link], restorable: bool = False, since: int = 0
    ) -> set[Link]:
        """The first versions of the summaries' sources, and of their sources, at any depth.

        With `restorable`, it does not look into a summary that someone trimmed or edited. To save
        time, it does not look into one that is on the line `since` or before it.
        """
        pending = [summary for summary in summaries if summary.sources]
        found: set[Link] = set()
        while pending:
            summary = pending.pop()
            if summary.line > since and (not restorable or self._may_show_sources(summary)):
                sources = {source.first for source in summary.sources} - found
                found |= sources
                if restorable:
                    sources -= self._trimmed
                pending += (source for source in sources if source.sources)
        return found

    @cached_property
    def _sources_by_summary(self) -> dict[Link, list[Link]]:
        """Each summary with its sources' first versions. A source is earlier than its summary."""
        links = (link for link in self._links.values() if link.sources)
        return {link: [source.first for source in link.sources] for link in links}

    def first(self, id: str) -> str:
        """The id of a message's first version. An id that is not in the record is its own."""
        return self._links[id].first.id if id in self._links else id

    def firsts(self, items: Iterable[Entry]) -> list[str]:
        return [self.first(item["id"]) for item in items]

    def is_summary(self, item: Entry) -> bool:
        return is_summary(self._graph, item)

    def summary_indexes(self, items: Sequence[Entry]) -> list[int]:
        """The indexes of the summaries among the items."""
        return [
            index
            for index, item in enumerate(items)
            if (item["type"] != "turn" or "replaces" in item) and self.is_summary(item)
        ]

    def is_briefing(self, id: str) -> bool:
        return id in self._briefings

    def shown(self, id: str) -> Entry:
        """The fullest version of the message that may be shown."""
        return self._record[self._latest(self._links[id].first).id]

    def edits(self, id: str) -> list[Entry]:
        """The edits of this version, and the edits of those edits, in order."""
        reached = {self._links[id]}
        edits = self._edits.get(self._links[id].first, [])
        for edit in edits:
            old = edit.replaces
            if old and edit not in self._cuts and reached & {old, self._uncut(old)}:
                reached.add(edit)
        return [self._record[e.id] for e in edits if e in reached and e.id != id]

    def context(self, uncut: bool) -> list[Entry]:
        """The context without briefings, and with `uncut`, with its cuts undone.

        A cut of a message that has since been edited gives way to the edit.
        """
        links: Iterable[Link] = self._items
        if self._cuts:
            links = dict.fromkeys(self._current_version(link, uncut) for link in links)
        return entries_of(self._record, links, self._briefings)

    @cached_property
    def context_ids(self) -> list[str]:
        """The ids of the context as it stands, without briefings."""
        return [link.id for link in self._items if link.id not in self._briefings]

    def cuts(self) -> list[str]:
        """The ids of the cuts in the context."""
        return [i.id for i in self._items if i in self._cuts and i.id not in self._briefings]

    @cached_property
    def _items(self) -> list[Link]:
        return items_at(self._tip)

    @cached_property
    def handoffs(self) -> list[Link]:
        return [node for node in self._path if node.kind == "handoff"]

    def pins(self) -> list[str]:
        """The ids that are pinned anywhere on the path."""
        nodes = (self._record[node.id] for node in self._path if node.context is not None)
        return list(dict.fromkeys(id for node in nodes for id in pinned_by(node)))

    def _current_version(self, link: Link, uncut: bool) -> Link:
        """The version to use for an item of the context. A cut with a redaction is not undone."""
        if link not in self._cuts:
            return link
        latest = self._latest(link.first)
        if latest is not self._uncut(link):
            return latest
        while uncut and link in self._cuts and link.replaces:
            if set(link.redacted) != set(link.replaces.redacted):
                break
            link = link.replaces
        return link

    def history(self) -> list[Entry]:
        """The path's messages, each as it may be shown."""
        firsts = (node for node in self._path if node.kind in ITEMS and not node.replaces)
        return [self._record[self._latest(first).id] for first in firsts]

    @cached_property
    def quoted(self) -> frozenset[str]:
        """The ids that the last handoff quotes, and those of their replacements (`standing`)."""
        return frozenset(link.id for link in quoted_by(self._graph, *self.handoffs[-1:]))

    def was_quoted(self, id: str) -> bool:
        """Whether any handoff quoted the message, or it is absent and older than a quoted one."""
        first = self._links[id].first
        quoted, line = self._ever_quoted
        return first in quoted or (first.line < line and first not in self._in_context)

    @cached_property
    def _ever_quoted(self) -> tuple[set[Link], int]:
        """The first versions that any handoff quoted, and the line of the newest of them."""
        ids = (id for node in self.handoffs for id in node.quoted)
        quoted = {self._links[id].first for id in ids}
        return quoted, max((first.line for first in quoted), default=0)

    @cached_property
    def _in_context(self) -> set[Link]:
        return {item.first for item in self._items}

    def _is_restorable(self, first: Link) -> bool:
        # A summary of a branch that was rewound has sources that no context on the path held.
        known = first in self._seen or first.kind == "summary"
        return known and first not in self._trimmed and first.id not in self._briefings

    def _may_show_sources(self, summary: Link) -> bool:
        """False if a summary was edited or redacted, as its sources still hold what was removed.

        The exception is a summary that was only cleaned because one of its sources was redacted.
        """
        edits = self._edits.get(summary, [])
        if not summary.redacted and not edits:
            return True
        cleaned = all(edit.replaces and edit.replaces.redacted for edit in edits)
        return cleaned and summary in self._summaries_of_redacted

    @cached_property
    def _summaries_of_redacted(self) -> set[Link]:
        found: set[Link] = set()
        for summary, sources in self._sources_by_summary.items():
            if any(source.redacted or source in found for source in sources):
                found.add(summary)
        return found

    def _restorable_entries(self, firsts: Iterable[Link]) -> list[Entry]:
        """The latest version of each of these messages that may be restored."""
        edits = self._edits
        latest = (edits[f][-1] if f in edits else f for f in firsts if self._is_restorable(f))
        return entries_of(self._record, latest)

    def left_out(self) -> list[Entry]:
        """The messages that turnrec has left out of the context and may restore, in no order."""
        return self._restorable_entries(self._left_out - self._in_context)

    def available(self) -> list[Entry]:
        """The context with its cuts undone, and with every message that may be restored."""
        context, left_out = self.context(uncut=True), self.left_out()
        others = {i["id"]: i for i in (*left_out, *self.restorable_sources([*context, *left_out]))}
        absent = [i for i in others.values() if self._first_of(i) not in self._in_context]
        return self.merged_in_order(context, absent)

    def untrimmed(self) -> list[Entry]:
        """The latest version of each turn on the path that is in the context or may be restored.

        Unlike `available`, this has no summaries, gaps or cuts, and is in the path's order.
        """
        return self._untrimmed

    @cached_property
    def _untrimmed(self) -> list[Entry]:
        present, absent = self._in_context, self._left_out - self._trimmed
        absent |= self._sources_beneath(chain(present, absent), restorable=True)
        turns = [n for n in self._path if n.kind == "turn" and (n in present or n in absent)]
        return self._restorable_entries(turns)

    def restorable_sources(self, items: Sequence[Entry]) -> list[Entry]:
        """The sources of the summaries among the items that may be restored, in no order."""
        firsts = (self._links[items[p]["id"]].first for p in self.summary_indexes(items))
        return self._restorable_entries(self._sources_beneath(firsts, restorable=True))

    def can_restore_sources(self, summary: Entry) -> bool:
        """Whether all the turns that a summary was made from can be restored in its place."""
        return self._links[summary["id"]].first in self._replaceable_summaries

    @cached_property
    def _replaceable_summaries(self) -> set[Link]:
        replaceable: set[Link] = set()

        def is_available(first: Link) -> bool:
            if first.depth or self.is_briefing(first.id):
                return first in replaceable or not first.depth
            return self._is_restorable(first) and not self._latest(first).redacted

        for summary, sources in self._sources_by_summary.items():
            if (
                self._may_show_sources(summary)
                and summary not in self._trimmed
                and all(map(is_available, sources))
            ):
                replaceable.add(summary)
        return replaceable

    def expand_unreadable(
        self, items: Sequence[Entry], unreadable: Callable[[Entry], bool]
    ) -> tuple[list[Entry], list[Entry]]:
        """Replaces each unreadable summary by its sources, unless none of them can be shown.

        Returns the new list of items, and the summaries that were replaced.
        """
        pending = [
            items[index] for index in self.summary_indexes(items) if unreadable(items[index])
        ]
        if not pending:
            return list(items), []
        seen = {first.id for item in items if (first := self._first_of(item))}
        expanded, restored = list[Entry](), list[Entry]()
        while pending:
            first = self._first_of(summary := pending.pop())
            direct = first.sources if first and self._may_show_sources(first) else ()
            sources = self._restorable_entries(dict.fromkeys(source.first for source in direct))
            if all(map(is_fully_redacted, sources)):
                continue
            expanded.append(summary)
            for source in (s for s in sources if self.first(s["id"]) not in seen):
                seen.add(self.first(source["id"]))
                restored.append(source)
                if unreadable(source):
                    pending.append(source)
        gone = {summary["id"] for summary in expanded}
        merged = self.merged_in_order(items, restored)
        return [item for item in merged if item["id"] not in gone], expanded

    def merged_in_order(self, items: Sequence[Entry], others: Collection[Entry]) -> list[Entry]:
        """The items in their own order, with the others inserted by their order in the record."""
        if not others:
            return list(items)
        waiting = sorted(others, key=self._position, reverse=True)
        # A context may list a new item before older ones.
        earliest = list(accumulate(map(self._position, reversed(items)), min))
        merged, is_leading_system = [], True
        for item in items:
            is_leading_system = is_leading_system and seat(item) in SYSTEM
            position = earliest.pop()
            while waiting and not is_leading_system and self._position(waiting[-1]) < position:
                merged.append(waiting.pop())
            merged.append(item)
        return merged + waiting[::-1]

    def _position(self, item: Entry) -> tuple[int, int]:
        """An item's sort key. A summary comes just after its last source."""
        if (first := self._first_of(item)) is None:
            return self._graph.last().line, 0
        return self._last_source_lines.get(first, first.line), first.line

    @cached_property
    def _last_source_lines(self) -> dict[Link, int]:
        ends: dict[Link, int] = {}
        for summary, (*_, last) in self._sources_by_summary.items():
            ends[summary] = ends.get(last, last.line)
        return ends

"""Builds the entries of one conversation, for an importer of any format."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from turnrec._core.context import items_at
from turnrec._core.graph import Graph
from turnrec._core.rules import Rules
from turnrec._core.types import Author, Entry, Json, Origin, Part, Role, Usage
from turnrec._history.parts import HARNESS, UNKNOWN, text
from turnrec._history.vendor import raw_json
from turnrec._import import facts
from turnrec._import.calls import CallMatcher
from turnrec._import.foreign import LogRow, Misshapen, string
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses
from turnrec._import.original import Original

_TIP = "(the tip)"  # The default `parent`: the current thread's tip. No entry has such an id.
Meta = Mapping[str, object] | None


@dataclass
class _Thread:
    label: str | None
    tip: str | None = None
    spawned_by: str | None = None


class Builder:
    """Collects an importer's entries, and counts what the importer leaves out.

    An *id* names an entry of the record. A *key* is the input file's name for a row or a call.

    The methods that add a node share these arguments:

    - `parent`: an id, or None for a root. Left out, it is the tip of the current thread.
    - `key`: lets `find` and `after` reach the node. It is not stored; put it in `meta` for that.
    - `time`: as the input has it (see `facts.time`).
    - `meta`: the input's own data, stored as `meta.original`. Members that are None are left out.

    Nothing is hashed until the end, so `entries[id]` may still be changed: to add the parts of a
    response that is split over rows, say. Lone surrogates are replaced at the end, too.
    """

    def __init__(self, line: int | None = None, ledger: Ledger | None = None) -> None:
        self.entries: dict[str, Entry] = {}
        self.header: Entry = {"type": "header"}
        self.line = line  # The input line that is being read. Losses are reported at it.
        self.lines: dict[str, int | None] = {}  # By id, the line that each entry came from.
        self.losses = Losses()
        self.bookkeeping = Losses()
        self.inferred: dict[str, None] = {}
        self.included: list[Original] = []
        # For each result whose call is not in the input: the call's key, by `id(part)`.
        self.orphans: dict[int, object] = {}
        self.ledger = ledger or Ledger()
        self._rules = Rules(Graph())  # Links the entries, if `context` is ever called.
        self._keys: dict[Hashable, str | None] = {}
        self._calls = CallMatcher()
        self._thread = _Thread(None)
        self._threads: dict[Hashable, _Thread] = {}

    def describe(self, *, title: object = None, time: object = None, meta: Meta = None) -> None:
        """Adds to the header, at any time. The title names the record's file."""
        if title_text := string(title):
            self.header.setdefault("meta", {})["title"] = title_text
        if timestamp := facts.time(time):
            self.header["time"] = timestamp
        if foreign := _safe_meta(meta):
            self.header.setdefault("meta", {}).setdefault("original", {}).update(foreign)

    def lose(self, kind: str, line: int | None = None, count: int = 1, of: object = None) -> None:
        """Counts something that the record leaves out. `kind` is a noun phrase, without content.

        `of` is the input value that is lost. Lost text that is not in `of` is counted separately.
        """
        self.losses.add(kind, line or self.line, count=count)
        self.ledger.mark_lost(of)

    def set_aside(self, kind: str, count: int = 1) -> None:
        """Counts bookkeeping or a duplicate that is left out. This causes no warning.

        Its text still counts as a loss, unless the format's `declared.py` exempts it.
        """
        self.bookkeeping.add(kind, self.line, count=count)

    def infer(self, what: str) -> None:
        """Lists in the import's note something that was inferred, since the input did not say."""
        self.inferred[what] = None

    def take(self, sibling: Original) -> None:
        """Declares that this record includes all of another file, which then gets no record."""
        self.included.append(sibling)
        sibling.add_to_ledger()

    def count_missing_text(self, original: Original) -> None:
        """Counts each input text that is in no entry as a loss. Call it after `build`."""
        files = {each.name: f"{each.basename}: " for each in self.included} | {original.name: ""}
        entries = [self.header, *self.entries.values()]
        for kind, line in self.ledger.unaccounted(entries, files):
            self.losses.add(kind, line)

    def lose_unreadable(self, what: str, error: Misshapen, of: object) -> None:
        """Counts `of`, a row or block of the wrong shape, as a loss."""
        self.lose(f"unreadable {what}: {error}", of=of)

    @contextmanager
    def reading(
        self, row: LogRow | None = None, what: str = "row", of: object = None
    ) -> Iterator[None]:
        """Catches Misshapen, and counts only this row, or the block `of`, as a loss."""
        if row:
            self.line, of = row
        try:
            yield
        except Misshapen as error:
            self.lose_unreadable(what, error, of)

    # Finding nodes

    @property
    def tip(self) -> str | None:
        """The latest node of the current thread, or where `rewind` went."""
        return self._thread.tip

    def alias(self, key: Hashable, id: str | None) -> None:
        """Makes a key refer to a node. The key of a row without an entry refers to its parent."""
        self._keys[key] = id

    def knows(self, key: Hashable) -> bool:
        return key in self._keys

    def find(self, key: Hashable) -> str | None:
        return self._keys.get(key)

    def after(self, key: Hashable) -> str | None:
        """The id of the node with this key, for use as a parent. Adds a gap if there is none."""
        if key is not None and key not in self._keys:
            self.gap(parent=None, key=key, meta={"missing": str(key)})
        return self._keys.get(key)

    def context(self, at: str | None = _TIP) -> list[str]:
        """The ids in the context at a node. This takes time in proportion to their number."""
        graph = self._rules.graph
        unlinked = list(takewhile(lambda id: id not in graph.links, reversed(self.entries)))
        for each in reversed(unlinked):
            link, _ = self._rules.link(self.entries[each], 0)  # `finish.py` deals with problems.
            graph.add(link)
        id = self.tip if at == _TIP else at
        return [link.id for link in items_at(graph.links[id] if id else None)]

    @contextmanager
    def thread(
        self, key: Hashable, *, spawned_by: str | None = None, parent: str | None = None
    ) -> Iterator[None]:
        """Puts the nodes that are added meanwhile in a sub-agent's thread.

        The same key enters the same thread again. `spawned_by` is from `find_call`, and `parent`
        is for a fork.
        """
        if key not in self._threads:
            self._threads[key] = _Thread(f"thread-{len(self._threads) + 1}", parent, spawned_by)
        outer, self._thread = self._thread, self._threads[key]
        try:
            yield
        finally:
            self._thread = outer

    # Calls

    def call(self, name: object, arguments: object, key: object = None) -> Part:
        """A `tool_call` part with a new call id. Arguments that are a string stay as they are."""
        name = string(name) or ""
        call = self._calls.add(self._thread.label, _call_key(key), name)
        raw = facts.as_text(arguments)["text"]
        return {"type": "tool_call", "call": call, "name": name, "arguments": raw}

    def find_call(self, key: object) -> str | None:
        """The record's id for the latest call with this key."""
        return self._calls.find(_call_key(key))

    def result(
        self,
        content: str | Iterable[Part],
        key: object = None,
        *,
        name: str | None = None,
        error: bool = False,
    ) -> Part:
        """A `tool_result` part. It has no `call` if no call matches.

        With a key, the call is the latest to have it. Without one, it is among the calls of the
        latest response that made any: the first unanswered one of that `name`, or of any name if
        none is given. To pair in another way, set or delete the part's `call`.
        """
        part: Part = {"type": "tool_result"}
        if call := self._calls.answer(self._thread.label, _call_key(key), name):
            part["call"] = call
        else:
            self.orphans[id(part)] = key
        part["content"] = [text(content)] if isinstance(content, str) else list(content)
        if error:
            part["error"] = True
        return part

    # Adding entries

    def turn(
        self,
        role: Role,
        author: Author,
        parts: Iterable[Part],
        *,
        origin: Origin | None = None,
        parent: str | None = _TIP,
        key: Hashable = None,
        time: object = None,
        usage: Usage | None = None,
        stop: object = None,
        meta: Meta = None,
    ) -> str:
        """Adds a turn, and returns its id.

        In the assistant role, `origin` defaults to `generated` for a model and to `unknown` for an
        unknown author. Otherwise it defaults to `supplied`.
        """
        if origin is None and role == "assistant" and author["kind"] in ("model", "unknown"):
            origin = "generated" if author["kind"] == "model" else "unknown"
        entry = self._new_node("turn", parent)
        entry["role"], entry["author"], entry["origin"] = role, author, origin or "supplied"
        entry["parts"] = self._allowed_parts(role, parts)
        if usage:
            entry["usage"] = usage
        if reason := string(stop):
            entry["stop"] = reason
        self._calls.end_response(self._thread.label)
        return self._add(entry, key, time, meta)

    def replace(
        self,
        old: str,
        parts: Iterable[Part],
        *,
        parent: str | None = _TIP,
        key: Hashable = None,
        time: object = None,
        meta: Meta = None,
    ) -> str:
        """Adds a replacement of a turn or summary. Mark inserted text by its part's `author`."""
        entry, replaced = self._new_node("turn", parent), self.entries[old]
        entry.update(
            {"replaces": old, "role": replaced.get("role", "user"), "author": replaced["author"]}
        )
        entry.update({"origin": "supplied", "parts": self._allowed_parts(entry["role"], parts)})
        return self._add(entry, key, time, meta)

    def summary(
        self,
        parts: Iterable[Part],
        author: Author,
        *,
        before: Iterable[str] = (),
        after: Iterable[str] = (),
        sources: Iterable[str] | None = None,
        parent: str | None = _TIP,
        key: Hashable = None,
        time: object = None,
        usage: Usage | None = None,
        meta: Meta = None,
    ) -> str:
        """Adds a summary. The context becomes `before`, the summary itself, and `after`.

        `sources` is the context at the parent, unless it is given.
        """
        entry = self._new_compaction("summary", parent, author, before, after)
        entry["sources"] = self._context_items(self.context(parent) if sources is None else sources)
        entry["parts"] = self._allowed_parts("user", parts) or [{"type": "other"}]
        if usage:
            entry["usage"] = usage
        return self._add(entry, key, time, meta)

    def trim(
        self,
        context: Iterable[str],
        *,
        parent: str | None = _TIP,
        key: Hashable = None,
        time: object = None,
        meta: Meta = None,
    ) -> str:
        """Cuts the context down to these ids."""
        entry = self._new_compaction("trim", parent, HARNESS, context, ())
        return self._add(entry, key, time, meta)

    def gap(
        self,
        *,
        before: Iterable[str] | None = None,
        after: Iterable[str] = (),
        parent: str | None = _TIP,
        key: Hashable = None,
        time: object = None,
        meta: Meta = None,
    ) -> str:
        """Adds a gap, which marks missing history. `before` defaults to the parent's context."""
        before = self.context(parent) if before is None else before
        entry = self._new_compaction("gap", parent, UNKNOWN, before, after)
        return self._add(entry, key, time, meta)

    def rewind(self, to: str | None, *, time: object = None) -> None:
        """Moves the tip to the node `to`. Outside a thread, this adds a rewind entry if needed."""
        if to != self.tip and self._thread.label is None:
            if to and "thread" in self.entries[to]:
                return
            self._add({"type": "rewind", "id": self._next_id("rewind"), "parent": to}, None, time)
        self._thread.tip = to

    def note(self, kind: str, meta: Meta, *, about: str | None = None, time: object = None) -> str:
        """Adds a note, for data that no model read."""
        entry: Entry = {"type": "note", "id": self._next_id("note"), "kind": kind}
        if about:
            entry["about"] = about
        return self._add(entry, None, time, meta)

    def _allowed_parts(self, role: Role, parts: Iterable[Part]) -> list[Part]:
        """The parts that a turn in this role may have (`part-seat`). Any other is a loss."""
        kept = []
        for part in parts:
            if part["type"] == "tool_call" and role != "assistant":
                self.lose("tool call outside an assistant message", of=part)
            elif part["type"] == "tool_result" and role not in ("assistant", "tool"):
                self.lose("tool result in a place that holds none", of=part)
            else:
                kept.append(part)
        return kept

    def _next_id(self, type: str) -> str:
        return f"{type[0]}{len(self.entries) + 2}"  # Its line, after the header.

    def _new_node(self, type: str, parent: str | None) -> Entry:
        parent_id = self.tip if parent == _TIP else parent
        entry: Entry = {"type": type, "id": self._next_id(type), "parent": parent_id}
        inherited = self.entries[parent_id].get("thread") if parent_id else None
        if label := self._thread.label or inherited:  # `thread-kept`
            entry["thread"] = label
            if type == "turn" and label != inherited and self._thread.spawned_by:
                entry["spawned_by"] = self._thread.spawned_by
        return entry

    def _new_compaction(
        self,
        method: Literal["summary", "trim", "gap"],
        parent: str | None,
        author: Author,
        before: Iterable[str],
        after: Iterable[str],
    ) -> Entry:
        entry = self._new_node("compaction", parent)
        own = [] if method == "trim" else [entry["id"]]
        context = list(
            dict.fromkeys([*self._context_items(before), *own, *self._context_items(after)])
        )
        entry.update({"method": method, "context": context, "author": author, "inferred": True})
        return entry

    def _context_items(self, ids: Iterable[str]) -> list[str]:
        """The ids without repeats and without trims, which a context may not list."""
        return [id for id in dict.fromkeys(ids) if id and self.entries[id].get("method") != "trim"]

    def _add(self, entry: Entry, key: Hashable, time: object, meta: Meta = None) -> str:
        id = entry["id"]
        if timestamp := facts.time(time):
            entry["time"] = timestamp
        elif time:
            self.lose("unreadable time", of=time)
        if foreign := _safe_meta(meta):
            entry["meta"] = {"original": foreign}
        if key is not None:
            self._keys[key] = id
        if entry["type"] in ("turn", "compaction") and entry.get("thread") == self._thread.label:
            self._thread.tip = id
        self.entries[id], self.lines[id] = entry, self.line
        return id


def _call_key(id: object) -> Hashable:
    """An input's call id, which may be any JSON value, in a hashable form."""
    if isinstance(id, dict | list):
        return raw_json(id)
    return None if id == "" else id


def _safe_meta(meta: Meta) -> Json:
    return {name: facts.safe(value, 1) for name, value in (meta or {}).items() if value is not None}

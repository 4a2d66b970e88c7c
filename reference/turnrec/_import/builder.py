"""Builds one conversation's entries. It knows no format."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from turnrec._core.context import items_at
from turnrec._core.graph import Link
from turnrec._core.types import Author, Entry, Json, Origin, Part, Role, Usage
from turnrec._history.parts import HARNESS, UNKNOWN, text
from turnrec._history.vendor import raw_json
from turnrec._import import facts
from turnrec._import.foreign import LogRow, Misshapen, string
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses
from turnrec._import.original import Original
from turnrec._import.pairs import Pairs

_TIP = "(the tip)"  # As a parent. No entry has such an id.
Meta = Mapping[str, object] | None


@dataclass
class _Thread:
    label: str | None
    tip: str | None = None
    spawned_by: str | None = None


@dataclass(slots=True)
class _RowGuard:
    """The context manager of `Builder.reading`.

    Every row and block is read within one, and `contextmanager` takes four times as long.
    """

    builder: "Builder"
    what: str
    of: object

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, Misshapen):
            return False
        self.builder.lose(f"unreadable {self.what}: {error}", of=self.of)
        return True


class Builder:
    """An *id* is the record's, and is what these methods give and take. A *key* is the original's.

    The methods that add a node share these arguments:

    - `parent`: an id, or None for a root. Left out, it is the tip of the current thread.
    - `key`: lets `find` and `after` reach the node. It is not stored; put it in `meta` for that.
    - `time`: as the original has it (see `facts.time`).
    - `meta`: foreign data. Members that are None are left out, and the rest is made safe and
      nested under `original`.

    Nothing is hashed until the end, so `entries[id]` may still be changed: to add the parts of a
    response that is split over rows, say. Half a surrogate pair is dealt with at the end, too.
    """

    def __init__(self, line: int | None = None, ledger: Ledger | None = None) -> None:
        self.entries: dict[str, Entry] = {}
        self.header: Entry = {"type": "header"}
        self.line = line  # Where a loss is, unless `lose` is told otherwise.
        self.lines: dict[str, int | None] = {}  # By id, the line that each entry came from.
        self.losses = Losses()
        self.bookkeeping = Losses()
        self.inferred: dict[str, None] = {}
        self.taken: list[Original] = []
        # By the part's identity, the key of each result whose call is not in the original.
        self.orphans: dict[int, object] = {}
        self.ledger = ledger or Ledger()
        self._links: dict[str, Link] = {}
        self._keys: dict[Hashable, str | None] = {}
        self._pairs = Pairs()
        self._thread = _Thread(None)
        self._threads: dict[Hashable, _Thread] = {}

    def describe(self, *, title: object = None, time: object = None, meta: Meta = None) -> None:
        """Adds to the header, at any time. The title names the record's file."""
        if known := string(title):
            self.header.setdefault("meta", {})["title"] = known
        if known := facts.time(time):
            self.header["time"] = known
        if foreign := _foreign(meta):
            self.header.setdefault("meta", {}).setdefault("original", {}).update(foreign)

    def lose(self, kind: str, line: int | None = None, count: int = 1, of: object = None) -> None:
        """Counts something that is not carried. `kind` is a noun phrase, without any content.

        `of` is the original's value that is lost. Any text that it leaves out is counted again.
        """
        self.losses.add(kind, line or self.line, count=count)
        self.ledger.mark_lost(of)

    def set_aside(self, kind: str, count: int = 1) -> None:
        """Counts bookkeeping or a duplicate that is left out. It is no loss, and no warning.

        Its text is a loss all the same, unless the format's `declared.py` covers it.
        """
        self.bookkeeping.add(kind, self.line, count=count)

    def infer(self, what: str) -> None:
        """Says in the import's note what was worked out and not read. It is no loss."""
        self.inferred[what] = None

    def take(self, sibling: Original) -> None:
        """Says that this record holds all of another file, which so needs no record of its own."""
        self.taken.append(sibling)
        sibling.enter_unread()

    def count_missing_text(self, original: Original) -> None:
        """For the caller, after `build`: counts the original's text that no entry holds."""
        files = {each.name: f"{each.basename}: " for each in self.taken} | {original.name: ""}
        entries = [self.header, *self.entries.values()]
        for kind, line in self.ledger.unaccounted(entries, files):
            self.losses.add(kind, line)

    def reading(self, row: LogRow | None = None, what: str = "row", of: object = None) -> _RowGuard:
        """Makes a misshapen value the loss of this one row, or of the block that `of` is."""
        if row:
            self.line, of = row
        return _RowGuard(self, what, of)

    # Finding nodes

    @property
    def tip(self) -> str | None:
        """The latest node of the current thread, or where `rewind` went."""
        return self._thread.tip

    def alias(self, key: Hashable, id: str | None) -> None:
        """Lets a key stand for a node. A row that makes no entry stands for its own parent."""
        self._keys[key] = id

    def knows(self, key: Hashable) -> bool:
        return key in self._keys

    def find(self, key: Hashable) -> str | None:
        return self._keys.get(key)

    def after(self, key: Hashable) -> str | None:
        """The parent for a row whose parent has this key. A lost parent becomes a gap, once."""
        if key is not None and key not in self._keys:
            self.gap(parent=None, key=key, meta={"missing": str(key)})
        return self._keys.get(key)

    def context(self, at: str | None = _TIP) -> list[str]:
        """The ids that a model reads after a node. The time taken grows with their number."""
        id = self.tip if at == _TIP else at
        return [link.id for link in items_at(self._links[id] if id else None)]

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
        """A call, under an id of the record's own. Arguments that are a string stay as they are."""
        name = string(name) or ""
        call = self._pairs.add(self._thread.label, _call_key(key), name)
        raw = facts.as_text(arguments)["text"]
        return {"type": "tool_call", "call": call, "name": name, "arguments": raw}

    def find_call(self, key: object) -> str | None:
        """The record's id for the latest call with this key."""
        return self._pairs.find(_call_key(key))

    def result(
        self,
        content: str | Iterable[Part],
        key: object = None,
        *,
        name: str | None = None,
        error: bool = False,
    ) -> Part:
        """A result, paired with its call, or an orphan if there is none.

        With a key, the call is the latest to have it. Without one, it is among the calls of the
        latest response that made any: the first unanswered one of that `name`, or of any name if
        none is given. To pair in another way, set or delete the part's `call`.
        """
        part: Part = {"type": "tool_result"}
        if call := self._pairs.answer(self._thread.label, _call_key(key), name):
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
        """Adds a turn. Unless `origin` is given, a model in the assistant seat has `generated` it,
        an unknown author there has an `unknown` origin, and everything else is `supplied`.
        """
        if origin is None and role == "assistant" and author["kind"] in ("model", "unknown"):
            origin = "generated" if author["kind"] == "model" else "unknown"
        entry = self._node("turn", parent)
        entry["role"], entry["author"], entry["origin"] = role, author, origin or "supplied"
        entry["parts"] = self._allowed_parts(role, parts)
        if usage:
            entry["usage"] = usage
        if known := string(stop):
            entry["stop"] = known
        self._pairs.end_round(self._thread.label)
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
        entry, was = self._node("turn", parent), self.entries[old]
        entry.update({"replaces": old, "role": was.get("role", "user"), "author": was["author"]})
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
        entry = self._compaction("summary", parent, author, before, after)
        entry["sources"] = self._items(self.context(parent) if sources is None else sources)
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
        entry = self._compaction("trim", parent, HARNESS, context, ())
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
        """Says that history is missing here: after the parent's context, or after `before`."""
        before = self.context(parent) if before is None else before
        entry = self._compaction("gap", parent, UNKNOWN, before, after)
        return self._add(entry, key, time, meta)

    def rewind(self, to: str | None, *, time: object = None) -> None:
        """Moves the tip, if it is elsewhere: to the active branch, or back over a rollback."""
        if to != self.tip and self._thread.label is None:
            if to and self._links[to].thread:
                return
            self._add({"type": "rewind", "id": self._next_id("rewind"), "parent": to}, None, time)
        self._thread.tip = to

    def note(self, kind: str, meta: Meta, *, about: str | None = None, time: object = None) -> str:
        """Keeps what no model read."""
        entry: Entry = {"type": "note", "id": self._next_id("note"), "kind": kind}
        if about:
            entry["about"] = about
        return self._add(entry, None, time, meta)

    def _allowed_parts(self, role: Role, parts: Iterable[Part]) -> list[Part]:
        """The parts that may stand in this seat (`part-seat`). Any other is a loss."""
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

    def _node(self, type: str, parent: str | None) -> Entry:
        above = self.tip if parent == _TIP else parent
        entry: Entry = {"type": type, "id": self._next_id(type), "parent": above}
        inherited = self._links[above].thread if above else None
        if label := self._thread.label or inherited:  # `thread-kept`
            entry["thread"] = label
            if type == "turn" and label != inherited and self._thread.spawned_by:
                entry["spawned_by"] = self._thread.spawned_by
        return entry

    def _compaction(
        self,
        method: Literal["summary", "trim", "gap"],
        parent: str | None,
        author: Author,
        before: Iterable[str],
        after: Iterable[str],
    ) -> Entry:
        entry = self._node("compaction", parent)
        own = [] if method == "trim" else [entry["id"]]
        context = list(dict.fromkeys([*self._items(before), *own, *self._items(after)]))
        entry.update({"method": method, "context": context, "author": author, "inferred": True})
        return entry

    def _items(self, ids: Iterable[str]) -> list[str]:
        """The ids that a context can list: each once, and no trim."""
        return [id for id in dict.fromkeys(ids) if id and self._links[id].kind != "trim"]

    def _add(self, entry: Entry, key: Hashable, time: object, meta: Meta = None) -> str:
        id = entry["id"]
        if known := facts.time(time):
            entry["time"] = known
        elif time:
            self.lose("unreadable time", of=time)
        if foreign := _foreign(meta):
            entry["meta"] = {"original": foreign}
        if key is not None:
            self._keys[key] = id
        if entry["type"] in ("turn", "compaction"):
            self._link(entry)
        self.entries[id], self.lines[id] = entry, self.line
        return id

    def _link(self, entry: Entry) -> None:
        id, links = entry["id"], self._links
        parent = links[entry["parent"]] if entry["parent"] else None
        link = links[id] = Link(id, entry.get("method", "turn"), 0, parent, entry.get("thread"))
        if "context" in entry:
            link.context = [links[each] for each in entry["context"]]
        if "replaces" in entry:
            link.replaces = links[entry["replaces"]]
        if link.thread == self._thread.label:
            self._thread.tip = id


def _call_key(id: object) -> Hashable:
    """An original's id for a call, which may be any JSON value."""
    if isinstance(id, dict | list):
        return raw_json(id)
    return None if id == "" else id


def _foreign(meta: Meta) -> Json:
    return {name: facts.safe(value, 1) for name, value in (meta or {}).items() if value is not None}

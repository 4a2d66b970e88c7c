"""Valid records."""

import base64
from collections.abc import Sequence
from typing import Any, TypeVar

from hypothesis import strategies as st

from turnrec._core.digests import redacted_meta, redacted_part
from turnrec._core.record import Record
from turnrec._core.types import Entry, Json
from turnrec._core.values import MAX_NUMBER
from turnrec.strategies._chain import SIGNERS, chain, salt
from turnrec.strategies._values import counts, json_values, metas, names, texts, times

T = TypeVar("T")

# Few names, so that the same model often writes twice. One differs only by its provider.
_MODELS: list[Json] = [
    {"kind": "model", "provider": "acme", "model": "alpha", "named_by": "response"},
    {"kind": "model", "provider": "acme", "model": "alpha", "named_by": "setting"},
    {"kind": "model", "provider": "acme", "model": "beta", "named_by": "request"},
    {"kind": "model", "model": "alpha", "named_by": "response"},
    {"kind": "model", "provider": "acme"},
    {"kind": "model"},
]
_AUTHORS = [{"kind": kind} for kind in ("human", "tool", "harness", "unknown")] + _MODELS
_ROLES = ("user", "assistant", "assistant", "assistant", "tool", "system", "developer")
_KINDS = (
    *("turn",) * 7,
    *("replacement", "summary") * 3,
    *("handoff", "handoff", "trim", "gap", "rewind", "note", "seal", "seal", "unknown"),
)
_IDS = ("__proto__", "constructor", "null", "0", "1e3", "A.b:c-d_", "x" * 64)
_USAGE = ("input", "output", "cache_read", "cache_write", "reasoning")
# Made once, since making a strategy is slow.
_UP_TO = [st.integers(0, n) for n in range(100)]


@st.composite
def records(draw: st.DrawFn, *, chained: bool | None = None, max_entries: int = 16) -> list[Entry]:
    """The entries of a valid record, the header included: plain, chained, or by default either.

    They cover every type of entry and part, branches, threads, replacements, redactions, signed
    seals and an invented later 1.x.
    """
    builder = _Builder(draw, draw(st.booleans()) if chained is None else chained)
    builder.add({"type": "header", "turnrec": "1.0", "id": "r"})
    for _ in range(draw(st.integers(0, max_entries - 1))):
        builder.add_random_entry()
    return chain(builder.entries) if builder.chained else builder.entries


class _Builder:
    """Draws a valid record, entry by entry. Each choice shrinks to the first or plainest one."""

    def __init__(self, draw: st.DrawFn, chained: bool) -> None:
        self.draw, self.chained = draw, chained
        self.entries: list[Any] = []
        self._nodes: list[Json] = []
        self._items: list[Json] = []
        self._calls: list[str] = []
        self._minor = 0

    def _below(self, count: int) -> int:
        return self.draw(_UP_TO[count - 1] if count <= len(_UP_TO) else st.integers(0, count - 1))

    def _pick(self, choices: Sequence[T]) -> T:
        return choices[self._below(len(choices))]

    def _one_in(self, count: int) -> bool:
        return self._below(count) == count - 1

    def _subset(self, choices: Sequence[T]) -> list[T]:
        """A subset, now and then out of order."""
        chosen = [each for each in choices if self._one_in(2)]
        return self.draw(st.permutations(chosen)) if self._one_in(4) else chosen

    def _maybe(self, odds: int, **members: st.SearchStrategy[Any]) -> Json:
        """An object that has each of these members one time in `odds`."""
        return {name: self.draw(each) for name, each in members.items() if self._one_in(odds)}

    def add(self, entry: Json) -> None:
        """Adds an entry, with optional members, salts and redactions drawn for it."""
        if self._one_in(16 if self.entries else 5):
            self._minor += self._pick((1, 0, 9))
            entry["turnrec"] = f"1.{self._minor}"
        if self._one_in(4):
            entry |= self._maybe(2, time=times, meta=metas, requires=st.builds(list))
            if self._minor:
                entry |= self._maybe(2, mood=json_values)
        if self.chained and "meta" in entry:
            meta = {**entry["meta"], "salt": salt(f"{entry['id']} meta")}
            entry["meta"] = redacted_meta(meta) if self._one_in(6) else meta
        if self.chained:
            for index, part in enumerate(entry.get("parts", ())):
                part["salt"] = salt(f"{entry['id']} {index}")
                if self._one_in(5):
                    entry["parts"][index] = redacted_part(part)
        self.entries.append(entry)

    def add_random_entry(self) -> None:
        kind = self._pick(_KINDS)
        id = self._pick(_IDS) if self._one_in(16) else ""
        if not id or any(entry["id"] == id for entry in self.entries):
            id = f"e{len(self.entries)}"
        if kind == "rewind":
            main = [node["id"] for node in self._nodes if "thread" not in node]
            self.add({"type": "rewind", "id": id, "parent": self._pick([*main, None])})
        elif kind == "seal" and self.chained:
            self.add({"type": "seal", "id": id, **self._seal()})
        elif kind == "unknown" and self._minor:
            parts = [self._content() for _ in range(self._below(2))]
            self.add({"type": "bookmark", "id": id, "parent": "nowhere", "parts": parts})
        elif kind in ("note", "seal", "unknown"):
            about = {"about": self._pick(self.entries)["id"]} if self._one_in(2) else {}
            self.add({"type": "note", "id": id, "kind": self.draw(names), **about})
        else:
            self._add_node(kind, id)

    def _seal(self) -> Json:
        members: Json = {"key": self._pick(list(SIGNERS))} if self._one_in(2) else {}
        if any("redacted" in part for item in self._items for part in item.get("parts", ())):
            record = Record(chain(self.entries))
            items = (record[item.id] for item in record.context().items)
            parts = (part for item in items for part in item.get("parts", ()))
            if redactions := sorted({part["redacted"] for part in parts if "redacted" in part}):
                members["redactions"] = redactions  # `seal-redactions`
        return members

    def _add_node(self, kind: str, id: str) -> None:
        main = [node for node in self._nodes if "thread" not in node]
        parent = main[-1] if main else None
        if self._one_in(6):
            parent = self._pick([*self._nodes, None])
        inherited = parent.get("thread") if parent else None
        thread = self._pick(("w", "v")) if self._one_in(12) else inherited
        entry: Json = {"type": "turn", "id": id, "parent": parent["id"] if parent else None}
        if thread:
            entry["thread"] = thread
        if kind == "handoff":
            entry |= self._handoff()
        elif kind in ("summary", "trim", "gap"):
            entry |= self._compaction(kind, id)
        else:
            if thread and thread != inherited and self._calls and self._one_in(2):
                entry["spawned_by"] = self._pick(self._calls)
            entry |= self._turn(kind == "replacement")
        self.add(entry)
        self._nodes.append(entry)
        if kind not in ("handoff", "trim"):
            self._items.append(entry)

    def _item_ids(self) -> list[str]:
        return self._subset([item["id"] for item in self._items])

    def _handoff(self) -> Json:
        to = {k: v for k, v in self._pick(_MODELS).items() if k in ("provider", "model")}
        members: Json = {"type": "handoff", "to": to, "context": self._item_ids()}
        for name in ("quoted", "pins"):
            if self._one_in(2):
                members[name] = self._subset(members["context"])
        if self._one_in(3):
            used, reserve = self.draw(counts) // 2, self.draw(counts) // 2
            window = self._pick((used + reserve, MAX_NUMBER))
            budget = {"window": window, "used": used, "reserve": reserve}
            members["budget"] = budget | self._maybe(2, counter=names, format=names)
        return members

    def _compaction(self, method: str, id: str) -> Json:
        context = self._item_ids()
        if method != "trim" and not self._one_in(8):
            context.insert(self._below(len(context) + 1), id)
        author = dict(self._pick(_AUTHORS))
        members: Json = {"type": "compaction", "method": method, "context": context}
        members |= {"author": author, **self._maybe(8, inferred=st.booleans())}
        if method == "summary":
            parts = [self._part("user", author, []) for _ in range(2 if self._one_in(4) else 1)]
            members |= {"sources": self._item_ids(), "parts": parts, **self._usage()}
        return members

    def _usage(self) -> Json:
        return {"usage": self._maybe(2, **dict.fromkeys(_USAGE, counts))} if self._one_in(8) else {}

    def _turn(self, replacing: bool) -> Json:
        replaceable = [item for item in self._items if item.get("method") != "gap"]
        members: Json = {}
        reusable = []
        if replacing and replaceable:
            old = self._pick(replaceable[::-1])
            role, author, origin = old.get("role", "user"), old["author"], "supplied"
            members["replaces"] = old["id"]
            reusable = [part["call"] for part in old["parts"] if part["type"] == "tool_call"]
        elif (role := self._pick(_ROLES)) == "assistant" and not self._one_in(5):
            author, origin = self._pick(_MODELS), "generated"
            members |= self._maybe(6, stop=names, context_complete=st.booleans()) | self._usage()
        else:
            author, origin = self._pick(_AUTHORS), self._pick(("supplied", "unknown"))
        parts = [self._part(role, author, reusable) for _ in range(self._pick((0, 1, 1, 1, 2, 3)))]
        return {**members, "role": role, "author": dict(author), "origin": origin, "parts": parts}

    def _part(self, role: str, author: Json, reusable: list[str]) -> Json:
        """A part for a turn of this role. `reusable` has the call ids of the replaced turn."""
        part: Json
        if role == "assistant" and self._one_in(3):
            call = reusable.pop() if reusable else f"k{len(self._calls)}"
            self._calls.append(call)
            part = {"type": "tool_call", "call": call, "name": "look"}
            part["arguments"] = self.draw(texts)
        elif role in ("assistant", "tool") and self._one_in(2 if role == "tool" else 8):
            content = [
                self._file() if self._one_in(4) else self._text() for _ in range(self._below(3))
            ]
            part = {"type": "tool_result", "content": content}
            part |= self._maybe(4, error=st.booleans())
            if self._calls and not self._one_in(6):
                part["call"] = self._pick(self._calls)
        else:
            part = self._content()
        if self._one_in(6):
            if self._one_in(2):
                author = part["author"] = dict(self._pick(_AUTHORS))
            generated = ("generated",) if role == "assistant" and author["kind"] == "model" else ()
            if self._one_in(2):
                part["origin"] = self._pick(("supplied", "unknown", *generated))
            for member, label in (("vendor", "format"), ("opaque", "issuer")):
                if self._one_in(2):
                    part[member] = {label: self.draw(names), "data": self.draw(texts)}
        return part

    def _content(self) -> Json:
        """A part that a turn of any role may hold."""
        type = self._pick(("text", "text", "text", "reasoning", "file", "tools", "other", "video"))
        if type == "reasoning":
            return {"type": type, **self._maybe(2, text=texts)}
        if type == "tools":
            tool = {"name": self.draw(texts), **self._maybe(2, description=texts, schema=texts)}
            return {"type": type, "tools": [tool] if self._one_in(2) else []}
        if type == "video" and self._minor:
            return {"type": type, "frames": self.draw(json_values)}
        if type == "other":
            return {"type": type}
        return self._file() if type == "file" else self._text()

    def _text(self) -> Json:
        return {"type": "text", "text": self.draw(texts)}

    def _file(self) -> Json:
        member = self._pick(("name", "uri", "data"))
        value = self.draw(names)
        if member == "data":
            value = base64.b64encode(value.encode()).decode()
        described = self._maybe(3, media_type=names, sha256=st.just("0" * 64))
        return {"type": "file", member: value, **described}

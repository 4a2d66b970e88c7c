"""Reads a session of version 1 to 3: every branch, with the context that pi builds on each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from turnrec._core.types import Json, Part
from turnrec._formats.pi import messages
from turnrec._formats.pi.messages import Prompt
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by, without
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    Misshapen,
    Original,
    as_text,
    branches,
    label,
    members,
    model,
    parents_first,
    string,
    time,
)
from turnrec._import.agents import (
    BOOKKEEPING,
    Piece,
    SystemPrompts,
    attributed,
    count,
    cut,
    keep,
    name_of,
    typed_spans,
    unknown,
)
from turnrec._render.wording import is_ours

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "session")
_ABOUT = ("id", "version", "cwd", "parentSession", "branchedFrom")
# pi puts a skill, or the files that the command line names, ahead of what was typed.
_ADDED = re.compile(r'<(skill|file) name="[^>\n]*>.*?</\1>(?:\n+|\Z)', re.DOTALL)


@dataclass
class _Entry:
    """One of pi's entries, and what it came to."""

    key: str
    value: Foreign
    above: "_Entry | None" = field(repr=False)
    node: str | None  # What its children follow.
    system: Prompt
    item: str | None = None  # What it adds to the context, or for an edit puts in another's place.
    edits: int = 0

    def path(self) -> Iterator["_Entry"]:
        """From here up to the root."""
        entry: _Entry | None = self
        while entry:
            yield entry
            entry = entry.above


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    rows = list(original.rows())
    forked = None
    if rows and rows[0].value.get("type") == "session":
        header = rows.pop(0).value
        about = {name: header.get(name) for name in _ABOUT}
        builder.describe(time=header.get("timestamp"), meta=about)
        source = string(header.get("parentSession")) or string(header.get("branchedFrom")) or ""
        if source and original.relatives(name_of, PureWindowsPath(source).name):
            forked = time(header.get("timestamp"))
    keyed = _keyed(rows, builder)
    session = _Session(builder, forked)
    parents = {key: string(row.value.get("parentId")) for key, row in keyed.items()}
    for key in parents_first(parents):
        session.add(key, keyed[key], parents[key])
    if keyed:
        builder.rewind(session.entries[next(reversed(keyed))].node)
    # The user can go back to any entry, so every branch was left on purpose.
    branches.report(builder, chosen=True, aside=session.unsent)


def _keyed(rows: list[LogRow], builder: Builder) -> dict[str, LogRow]:
    """The rows by id. Version 1 has no ids: it is one chain, and counts rows from the header."""
    keyed: dict[str, LogRow] = {}
    last = None
    for index, row in enumerate(rows, 1):
        value = row.value
        value["type"] = label(value.get("type"))
        key = string(value.get("id")) or f"row {index}"
        value.setdefault("parentId", last)
        if "firstKeptEntryIndex" in value:
            value.setdefault("firstKeptEntryId", f"row {value['firstKeptEntryIndex']}")
        if key not in keyed:
            keyed[key], last = row, key
        elif keyed[key].value != value:
            builder.lose("entry that repeats an earlier id", row.line, of=value)
    return keyed


class _Session:
    """`forked` is when it was copied from a session that is at hand, which counts those tokens."""

    def __init__(self, builder: Builder, forked: str | None) -> None:
        self.forked, self.unsent = forked, set[str]()
        self.builder, self.prompts = builder, SystemPrompts(builder)
        self.entries: dict[str | None, _Entry] = {}

    def add(self, key: str, row: LogRow, parent: str | None) -> None:
        builder, above = self.builder, self.entries.get(parent)
        builder.line = row.line
        if parent and not above:
            # The rows before it stay on the path, for history. pi no longer finds them.
            gap = builder.gap(before=self.prompts.at(builder.tip), meta={"missing": parent})
            above = self.entries[parent] = _Entry(parent, Foreign(), None, gap, Prompt(), gap)
        node, system = (above.node, above.system) if above else (None, Prompt())
        entry = self.entries[key] = _Entry(key, row.value, above, node, system)
        with builder.reading(row):
            self._read(entry, row.value, row.value["type"])

    def _read(self, entry: _Entry, value: Foreign, type: object) -> None:
        if type == "message":
            self._message(entry, value.an_object("message"))
        elif type == "custom_message":
            self._message(entry, Foreign(value, role="custom"))
        elif type == "compaction":
            self._compaction(entry)
        elif type == "branch_summary":
            self._branch_summary(entry)
        elif type == "context_edit":
            self._edit(entry)
        elif type == "usage":  # Of a call that left no message.
            spent = without(value, "type", "id", "parentId", "timestamp")
            if not self._is_copy(entry):
                self.builder.note("usage", spent, time=value.get("timestamp"))
        elif type == "label":  # A person's bookmark.
            target = self.entries.get(string(value.get("targetId")))
            about = target.item if target else None
            self.builder.note("label", {"text": value.get("label")}, about=about)
        elif type == "session_info":
            self.builder.describe(title=value.get("name"))
        elif type in _BOOKKEEPING:
            self.builder.set_aside(BOOKKEEPING)
        else:
            self.builder.lose(unknown("row", type), of=value)

    def _is_copy(self, entry: _Entry) -> bool:
        return (time(entry.value.get("timestamp")) or "~") < (self.forked or "")

    def _price(self, id: str, entry: _Entry, holder: Foreign) -> None:
        made, copied = self.builder.entries[id], self._is_copy(entry)
        count(made, messages.usage_of(holder), copied=copied)
        keep(made, **{"copied_cost" if copied else "cost": messages.cost_of(holder)})

    def _placed(self, entry: _Entry, **meta: object) -> Json:
        about = {"id": entry.value.get("id"), **meta}
        return {"parent": entry.node, "time": entry.value.get("timestamp"), "meta": about}

    def _message(self, entry: _Entry, message: Foreign) -> None:
        builder, role, sent = self.builder, label(message["role"]), True
        reply = message if role == "assistant" else None
        if role == "system":
            self._system(entry, entry.system, message)
            return
        parts = messages.content(message.get("content"), builder, reply)
        if reply:
            stop = reply.get("stopReason")
            placed = self._placed(
                entry, response=reply.get("responseId"), error=reply.get("errorMessage")
            )
            author = messages.author(reply)
            id = builder.turn("assistant", author, parts, stop=stop, **placed)
            self._price(id, entry, reply)
            sent = stop not in ("aborted", "error")
        elif role == "toolresult":
            key, name = string(message.get("toolCallId")), string(message.get("toolName"))
            result = builder.result(parts, key, name=name, error=message.get("isError") is True)
            id = builder.turn(
                "tool", TOOL, [result], **self._placed(entry, usage=message.get("usage"))
            )
        elif role == "bashexecution":
            id = builder.turn("user", TOOL, messages.command(message), **self._placed(entry))
            sent = not message.get("excludeFromContext")
        elif role == "user":
            author, parts = attributed([piece for part in parts for piece in _pieces(part)])
            id = builder.turn("user", author, parts, **self._placed(entry))
        elif role in ("custom", "hookmessage"):
            placed = self._placed(entry, type=message.get("customType"))
            id = builder.turn("user", HARNESS, parts, **placed)
        else:
            builder.lose(unknown("message", role), of=message)
            return
        if message.get("details"):
            builder.set_aside("details of a message, which no model read")
        if sent:  # If not, it is a sibling that nothing follows.
            entry.node = entry.item = id
        else:
            self.unsent.add(id)

    def _system(self, entry: _Entry, state: Prompt, message: Foreign) -> None:
        entry.system = state.patched(message)
        parts = entry.system.parts()
        entry.node = self.prompts.set(parts, entry.node, entry.value.get("timestamp"))

    def _summary(self, entry: _Entry, before: list[str], after: list[str], read: list[str]) -> None:
        value = entry.value
        entry.node = entry.item = self.builder.summary(
            [as_text(value["summary"])],
            UNKNOWN if value.get("fromHook") else model(),
            before=before,
            after=after,
            sources=read,
            **self._placed(entry, tokens=value.get("tokensBefore"), details=value.get("details")),
        )
        self._price(entry.item, entry, value)

    def _compaction(self, entry: _Entry) -> None:
        if entry.value.get("systemMessage"):
            with self.builder.reading(what="system prompt", of=entry.value["systemMessage"]):
                self._system(entry, Prompt(), entry.value.an_object("systemMessage"))
        prompt, kept = self.prompts.at(entry.node), _items(self._kept(entry))
        unread = {*prompt, *kept}  # pi's summariser is shown only what is cut.
        read = [id for id in self.builder.context(entry.node) if id not in unread]
        self._summary(entry, prompt, kept, read)

    def _kept(self, compaction: _Entry) -> list[_Entry]:
        """The entries from the first kept one up to the compaction."""
        first, kept = self.entries.get(string(compaction.value.get("firstKeptEntryId"))), []
        for entry in compaction.path() if first else ():
            kept.append(entry)
            if entry is first:
                return kept[:0:-1]
        return []

    def _branch_summary(self, entry: _Entry) -> None:
        left = self.entries.get(string(entry.value.get("fromId")))
        if entry.value.get("summary"):
            shared, read = {each.key for each in entry.path()}, []
            for each in left.path() if left else ():
                if each.key in shared:
                    break
                read += [each.item] if each.item else []
            self._summary(entry, self.builder.context(entry.node), [], read[::-1])

    def _edit(self, entry: _Entry) -> None:
        builder, target = self.builder, self.entries.get(entry.value.a_string("targetId"))
        if target is None or not target.value:  # An entry without a value stands for a gap.
            raise Misshapen("`targetId` names no earlier entry")
        replacement = entry.value["replacement"]
        if target.item is None:
            return
        if replacement is not None:
            parts = self._edited(target, entry.value.an_object("replacement")["content"])
            entry.node = entry.item = builder.replace(target.item, parts, **self._placed(entry))
        target.edits += 1
        if replacement is None or target.edits > 1:
            entry.node = builder.trim(self._context(entry), **self._placed(entry))

    def _edited(self, target: _Entry, content: object) -> list[Part]:
        """What is new in the content is the harness's."""
        builder, was = self.builder, self.builder.entries[target.item or ""]
        reply = members(target.value.get("message")) if was.get("role") == "assistant" else None
        parts = messages.content(content, builder, reply)
        if was.get("role") == "tool":
            return [by(HARNESS, {**was["parts"][0], "content": parts})]
        calls = {
            p["vendor"]["data"]: p["call"] for p in was["parts"] if "call" in p and "vendor" in p
        }
        for part in parts:
            if "call" in part and "vendor" in part:  # So that its result still answers it.
                part["call"] = calls.pop(part["vendor"]["data"], part["call"])
        return [part if part in was["parts"] else by(HARNESS, part) for part in parts]

    def _context(self, tip: _Entry) -> list[str]:
        later: list[_Entry] = []
        start = self.prompts.at(tip.node)
        for entry in tip.path():
            if entry.value.get("type") == "compaction" and entry.item:
                return [*start, entry.item, *_items(self._kept(entry) + later[::-1])]
            later.append(entry)
        return start + _items(later[::-1])


def _items(entries: list[_Entry]) -> list[str]:
    """What a stretch of a path gives to the context, once its edits are applied."""
    items: dict[object, str | None] = {}
    for entry in entries:
        type, target = entry.value.get("type"), string(entry.value.get("targetId"))
        if type == "context_edit" and target in items:
            items[target] = entry.item
        elif type not in ("context_edit", "compaction"):
            items[entry.key] = entry.item
    return [id for id in items.values() if id]


def _pieces(part: Part) -> list[Piece]:
    words, start = part.get("text", ""), 0
    while added := _ADDED.match(words, start):
        start = added.end()
    if is_ours(words):
        return [(HARNESS, part)]
    return cut(part, typed_spans(words, HUMAN, start)) if words else [(HUMAN, part)]

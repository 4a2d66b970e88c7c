"""Reads a session of version 1 to 3: every branch, with the context that pi builds on each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from turnrec._core.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by
from turnrec._core.types import Author, Json, Part
from turnrec._formats.pi import messages
from turnrec._formats.pi.messages import Prompt
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    Misshapen,
    Original,
    as_text,
    label,
    members,
    model,
    parents_first,
    string,
)
from turnrec._import.agents import BOOKKEEPING, SystemPrompts, attributed, unknown
from turnrec._render.wording import is_ours

_BOOKKEEPING = ("model_change", "thinking_level_change", "usage", "custom", "label", "session")
_ABOUT = ("id", "version", "cwd", "parentSession", "branchedFrom")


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
    if rows and rows[0].value.get("type") == "session":
        header = rows.pop(0).value
        about = {name: header.get(name) for name in _ABOUT}
        builder.describe(time=header.get("timestamp"), meta=about)
    keyed = _keyed(rows, builder)
    session = _Session(builder)
    parents = {key: string(row.value.get("parentId")) for key, row in keyed.items()}
    for key in parents_first(parents):
        session.add(key, keyed[key], parents[key])
    if keyed:
        builder.rewind(session.entries[next(reversed(keyed))].node)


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
            builder.lose("entry that repeats an earlier id", row.line)
    return keyed


class _Session:
    def __init__(self, builder: Builder) -> None:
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
        elif type == "session_info":
            self.builder.describe(title=value.get("name"))
        elif type in _BOOKKEEPING:
            self.builder.set_aside(BOOKKEEPING)
        else:
            self.builder.lose(unknown("row", type))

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
            stop, usage = reply.get("stopReason"), messages.usage_of(reply)
            placed = self._placed(
                entry, response=reply.get("responseId"), error=reply.get("errorMessage")
            )
            author = messages.author(reply)
            id = builder.turn("assistant", author, parts, usage=usage, stop=stop, **placed)
            sent = stop not in ("aborted", "error")
        elif role == "toolresult":
            key, name = string(message.get("toolCallId")), string(message.get("toolName"))
            result = builder.result(parts, key, name=name, error=message.get("isError") is True)
            id = builder.turn("tool", TOOL, [result], **self._placed(entry))
        elif role == "bashexecution":
            id = builder.turn("user", TOOL, messages.command(message), **self._placed(entry))
            sent = not message.get("excludeFromContext")
        elif role == "user":
            author, parts = attributed([(_typist(part), part) for part in parts])
            id = builder.turn("user", author, parts, **self._placed(entry))
        elif role in ("custom", "hookmessage"):
            placed = self._placed(entry, type=message.get("customType"))
            id = builder.turn("user", HARNESS, parts, **placed)
        else:
            builder.lose(unknown("message", role))
            return
        if message.get("details"):
            builder.set_aside("details of a message, which no model read")
        if sent:  # If not, it is a sibling that nothing follows.
            entry.node = entry.item = id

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
            usage=messages.usage_of(value),
            **self._placed(entry, tokens=value.get("tokensBefore"), details=value.get("details")),
        )

    def _compaction(self, entry: _Entry) -> None:
        if entry.value.get("systemMessage"):
            with self.builder.reading(what="system prompt"):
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


def _typist(part: Part) -> Author:
    words = part.get("text", "")
    skill = words.startswith("<skill name=") and words.rstrip().endswith("</skill>")
    return HARNESS if skill or is_ours(words) else HUMAN

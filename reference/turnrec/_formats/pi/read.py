"""Reads a session of version 1 to 3: every branch, with the context that pi builds on each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PureWindowsPath

from turnrec._core.types import Json, Part
from turnrec._formats.pi.parts import (
    SystemPrompt,
    author_of,
    command_parts,
    content_parts,
    cost_of,
    usage_of,
)
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, only, with_author, without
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
    AuthoredPart,
    SystemPrompts,
    add_meta,
    attributed,
    set_usage,
    split_text,
    typed_spans,
    unknown_type,
    unpacked_basename,
)
from turnrec._render.wording import starts_with_frame

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "session")
_HEADER_MEMBERS = ("id", "version", "cwd", "parentSession", "branchedFrom")
# pi puts a skill, or the files that the command line names, ahead of what was typed.
_ADDED = re.compile(r'<(skill|file) name="[^>\n]*>.*?</\1>(?:\n+|\Z)', re.DOTALL)
# It says below the request what it did to an attached image.
_IMAGE_NOTE = re.compile(r"\n\n\[Image(?: converted| omitted:|: original) .*\](?:\n\[.*\])*+\Z")


@dataclass
class _PiEntry:
    """One of pi's entries, and the record's entries for it."""

    key: str  # pi's id for it.
    value: Foreign
    parent: "_PiEntry | None" = field(repr=False)
    node: str | None  # The id of the entry that its children follow.
    system: SystemPrompt
    item: str | None = None  # The id of the turn, summary or replacement that it adds.
    edits: int = 0  # The number of `context_edit` entries that have changed it.

    def path(self) -> Iterator["_PiEntry"]:
        """This entry and its ancestors, nearest first."""
        entry: _PiEntry | None = self
        while entry:
            yield entry
            entry = entry.parent


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    rows = list(original.rows())
    forked = None
    if rows and rows[0].value.get("type") == "session":
        header = rows.pop(0).value
        builder.describe(time=header.get("timestamp"), meta=only(header, *_HEADER_MEMBERS))
        source = string(header.get("parentSession")) or string(header.get("branchedFrom")) or ""
        if source and original.relatives(unpacked_basename, PureWindowsPath(source).name):
            forked = time(header.get("timestamp"))
    keyed = _rows_by_id(rows, builder)
    session = _SessionReader(builder, forked)
    parents = {key: string(row.value.get("parentId")) for key, row in keyed.items()}
    for key in parents_first(parents):
        session.add(key, keyed[key], parents[key])
    if keyed:
        builder.rewind(session.entries[next(reversed(keyed))].node)
    # The user can go back to any entry, so every branch was left on purpose.
    branches.report_side_branches(builder, chosen=True, aside=session.unsent)


def _rows_by_id(rows: list[LogRow], builder: Builder) -> dict[str, LogRow]:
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


class _SessionReader:
    """Entries older than `forked` are copies from a file whose record has their usage."""

    def __init__(self, builder: Builder, forked: str | None) -> None:
        self.builder, self.prompts, self.forked = builder, SystemPrompts(builder), forked
        self.unsent: set[str] = set()  # The turns that no later model read.
        self.entries: dict[str | None, _PiEntry] = {}

    def add(self, key: str, row: LogRow, parent: str | None) -> None:
        builder, above = self.builder, self.entries.get(parent)
        builder.line = row.line
        if parent and not above:
            # The rows before it stay on the path, for history. pi no longer finds them.
            gap = builder.gap(before=self.prompts.at(builder.tip), meta={"missing": parent})
            above = _PiEntry(parent, Foreign(), None, gap, SystemPrompt(), item=gap)
            self.entries[parent] = above
        node, system = (above.node, above.system) if above else (None, SystemPrompt())
        entry = self.entries[key] = _PiEntry(key, row.value, above, node, system)
        with builder.reading(row):
            self._read(entry, row.value, row.value["type"])

    def _read(self, entry: _PiEntry, value: Foreign, type: object) -> None:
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
            counts = without(value, "type", "id", "parentId", "timestamp")
            if not self._is_copy(entry):
                self.builder.note("usage", counts, time=value.get("timestamp"))
        elif type == "label":  # The user's bookmark.
            target = self.entries.get(string(value.get("targetId")))
            about = target.item if target else None
            self.builder.note("label", {"text": value.get("label")}, about=about)
        elif type == "session_info":
            self.builder.describe(title=value.get("name"))
        elif type in _BOOKKEEPING:
            self.builder.set_aside(BOOKKEEPING)
        else:
            self.builder.lose(unknown_type("row", type), of=value)

    def _is_copy(self, entry: _PiEntry) -> bool:
        created = time(entry.value.get("timestamp"))
        return bool(created and self.forked and created < self.forked)

    def _add_usage(self, id: str, entry: _PiEntry, holder: Foreign) -> None:
        added, copied = self.builder.entries[id], self._is_copy(entry)
        set_usage(added, usage_of(holder), copied=copied)
        add_meta(added, **{"copied_cost" if copied else "cost": cost_of(holder)})

    def _options(self, entry: _PiEntry, **meta: object) -> Json:
        """The `parent`, `time` and `meta` arguments for a method of the builder."""
        about = {"id": entry.value.get("id"), **meta}
        return {"parent": entry.node, "time": entry.value.get("timestamp"), "meta": about}

    def _message(self, entry: _PiEntry, message: Foreign) -> None:
        builder, role, sent = self.builder, label(message["role"]), True
        reply = message if role == "assistant" else None
        if role == "system":
            self._patch_system_prompt(entry, entry.system, message)
            return
        parts = content_parts(message.get("content"), builder, reply)
        if reply:
            stop = reply.get("stopReason")
            options = self._options(
                entry, response=reply.get("responseId"), error=reply.get("errorMessage")
            )
            author = author_of(reply)
            id = builder.turn("assistant", author, parts, stop=stop, **options)
            self._add_usage(id, entry, reply)
            sent = stop not in ("aborted", "error")
        elif role == "toolresult":
            key, name = string(message.get("toolCallId")), string(message.get("toolName"))
            result = builder.result(parts, key, name=name, error=message.get("isError") is True)
            options = self._options(entry, usage=message.get("usage"))
            id = builder.turn("tool", TOOL, [result], **options)
        elif role == "bashexecution":
            id = builder.turn("user", TOOL, command_parts(message), **self._options(entry))
            sent = not message.get("excludeFromContext")
        elif role == "user":
            author, parts = attributed([each for part in parts for each in _split_by_author(part)])
            id = builder.turn("user", author, parts, **self._options(entry))
        elif role in ("custom", "hookmessage"):
            options = self._options(entry, type=message.get("customType"))
            id = builder.turn("user", HARNESS, parts, **options)
        else:
            builder.lose(unknown_type("message", role), of=message)
            return
        if message.get("details"):
            builder.set_aside("details of a message, which no model read")
        if sent:  # An unsent turn stays on a side branch.
            entry.node = entry.item = id
        else:
            self.unsent.add(id)

    def _patch_system_prompt(self, entry: _PiEntry, state: SystemPrompt, message: Foreign) -> None:
        entry.system = state.patched(message)
        parts = entry.system.parts()
        entry.node = self.prompts.set(parts, entry.node, entry.value.get("timestamp"))

    def _add_summary(
        self, entry: _PiEntry, before: list[str], after: list[str], sources: list[str]
    ) -> None:
        value = entry.value
        entry.node = entry.item = self.builder.summary(
            [as_text(value["summary"])],
            UNKNOWN if value.get("fromHook") else model(),
            before=before,
            after=after,
            sources=sources,
            **self._options(entry, tokens=value.get("tokensBefore"), details=value.get("details")),
        )
        self._add_usage(entry.item, entry, value)

    def _compaction(self, entry: _PiEntry) -> None:
        if given := entry.value.get("systemMessage"):
            with self.builder.reading(what="system prompt", of=given):
                message = entry.value.an_object("systemMessage")
                self._patch_system_prompt(entry, SystemPrompt(), message)
        prompt, kept = self.prompts.at(entry.node), _context_ids(self._kept_entries(entry))
        unread = {*prompt, *kept}  # pi's summariser is shown only what is cut.
        sources = [id for id in self.builder.context(entry.node) if id not in unread]
        self._add_summary(entry, prompt, kept, sources)

    def _kept_entries(self, compaction: _PiEntry) -> list[_PiEntry]:
        """The entries from the first kept one up to the compaction."""
        first = self.entries.get(string(compaction.value.get("firstKeptEntryId")))
        kept = []
        for entry in compaction.path():
            kept.append(entry)
            if entry is first:
                return kept[:0:-1]
        return []

    def _branch_summary(self, entry: _PiEntry) -> None:
        """Adds the summary of the branch that the user left."""
        if not entry.value.get("summary"):
            return
        sources = []
        if old_tip := self.entries.get(string(entry.value.get("fromId"))):
            shared = {each.key for each in entry.path()}
            branch = takewhile(lambda each: each.key not in shared, old_tip.path())
            sources = [each.item for each in branch if each.item]
        self._add_summary(entry, self.builder.context(entry.node), [], sources[::-1])

    def _edit(self, entry: _PiEntry) -> None:
        builder, target = self.builder, self.entries.get(entry.value.a_string("targetId"))
        if target is None or not target.value:  # An entry without a value is a gap.
            raise Misshapen("`targetId` names no earlier entry")
        replacement = entry.value["replacement"]
        if target.item is None:
            return
        if replacement is not None:
            parts = self._edited_parts(target, entry.value.an_object("replacement")["content"])
            entry.node = entry.item = builder.replace(target.item, parts, **self._options(entry))
        target.edits += 1
        if replacement is None or target.edits > 1:
            entry.node = builder.trim(self._context(entry), **self._options(entry))

    def _edited_parts(self, target: _PiEntry, content: object) -> list[Part]:
        """The parts of an edited message. Any new part is marked as the harness's."""
        builder, old = self.builder, self.builder.entries[target.item or ""]
        reply = members(target.value.get("message")) if old.get("role") == "assistant" else None
        parts = content_parts(content, builder, reply)
        if old.get("role") == "tool":
            return [with_author(HARNESS, {**old["parts"][0], "content": parts})]
        calls = {
            p["vendor"]["data"]: p["call"] for p in old["parts"] if "call" in p and "vendor" in p
        }
        for part in parts:
            if "call" in part and "vendor" in part:  # So that its result still answers it.
                part["call"] = calls.pop(part["vendor"]["data"], part["call"])
        return [part if part in old["parts"] else with_author(HARNESS, part) for part in parts]

    def _context(self, tip: _PiEntry) -> list[str]:
        """The context at an entry, as pi builds it."""
        later: list[_PiEntry] = []
        start = self.prompts.at(tip.node)
        for entry in tip.path():
            if entry.value.get("type") == "compaction" and entry.item:
                return [*start, entry.item, *_context_ids(self._kept_entries(entry) + later[::-1])]
            later.append(entry)
        return start + _context_ids(later[::-1])


def _context_ids(entries: list[_PiEntry]) -> list[str]:
    """The context items of consecutive entries, once the edits among them are applied."""
    items: dict[object, str | None] = {}
    for entry in entries:
        type, target = entry.value.get("type"), string(entry.value.get("targetId"))
        if type == "context_edit" and target in items:
            items[target] = entry.item
        elif type not in ("context_edit", "compaction"):
            items[entry.key] = entry.item
    return [id for id in items.values() if id]


def _split_by_author(part: Part) -> list[AuthoredPart]:
    """A part of a user message, split into what the user typed and what pi added."""
    text, start = part.get("text", ""), 0
    while added := _ADDED.match(text, start):
        start = added.end()
    if starts_with_frame(text):
        return [(HARNESS, part)]
    end = note.start() if (note := _IMAGE_NOTE.search(text, start)) else len(text)
    return split_text(part, typed_spans(text[:end], HUMAN, start)) if text else [(HUMAN, part)]

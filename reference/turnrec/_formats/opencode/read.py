"""Reads an export and its sub-agents' exports, with the context that OpenCode builds."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from turnrec._core.errors import Error
from turnrec._core.types import Author, Json, Part
from turnrec._formats.opencode.parts import (
    author_of,
    file_part,
    reply_part,
    request_pieces,
    result_of,
    usage_of,
)
from turnrec._history.parts import HARNESS, HUMAN, TOOL, only, text, with_author
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    branches,
    label,
    members,
    model,
    string,
    time,
)
from turnrec._import.agents import (
    NO_SUBAGENT,
    UNREAD_SUBAGENT,
    AuthoredPart,
    add_meta,
    attributed,
    set_usage,
    unknown_type,
)
from turnrec._render.wording import starts_with_frame
from turnrec._traits.shapes import at

_HEADER_MEMBERS = ("id", "parentID", "version", "directory")
_BOOKKEEPING = ("snapshot", "patch", "retry", "agent", "step-start", "step-finish")
# OpenCode sends such a file's content as a text part of its own, and not the file.
_SENT_AS_TEXT = ("text/plain", "application/x-directory")
_BY_USER = "The following tool was executed by the user"
_ABORTED = "MessageAbortedError"
_CLEARED = "[Old tool result content cleared]"


def split(original: Original) -> Iterable[tuple[Original, Row]]:
    return ((original, row) for row in original.documents())


def build(document: tuple[Original, Row], builder: Builder) -> None:
    original, row = document
    builder.line, export = row.line, an_object(row.value, "the export")
    info = members(export.get("info"))
    meta = only(info, *_HEADER_MEMBERS)
    builder.describe(title=info.get("title"), time=at(info, "time", "created"), meta=meta)
    prompt_author = model() if info.get("parentID") else HUMAN
    session = _SessionReader(builder, prompt_author, _fork_time(original, export))
    session.read(export)
    branches.report_side_branches(builder, chosen=True, aside=session.unsent)
    waiting, seen = deque(session.agents.items()), {string(info.get("id"))}
    while waiting:
        id, (call, caller) = waiting.popleft()
        if id in seen:
            continue
        seen.add(id)
        if not (files := original.relatives(_session_id, id)):
            builder.lose(NO_SUBAGENT)
            continue
        child = _SessionReader(builder, caller)
        try:
            with builder.thread(id, spawned_by=call):
                child.read(files[0].first())
        except Error:
            builder.lose(UNREAD_SUBAGENT)
            continue
        builder.take(files[0])
        waiting += child.agents.items()


def _seconds(value: object) -> float:
    """A time, as a number or a string, in seconds since 1970. It is 0 if it is unreadable."""
    if not (readable := time(value)):
        return 0
    moment = datetime.fromisoformat(readable)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _creation_time(holder: object) -> float:
    """The time of a session or a message."""
    return _seconds(at(holder, "info", "time", "created"))


def _first_message_time(export: Foreign) -> float:
    return _creation_time(next(iter(array(export.get("messages"))), None))


def _fork_time(original: Original, export: Foreign) -> float:
    """When the session was copied from another that is being imported, or else 0.

    A fork does not name its source. It keeps only the times of the source's messages.
    """
    first, created = _first_message_time(export), _creation_time(export)
    if not 0 < first < created:
        return 0
    others = original.relatives(_first_message_key, str(first))
    return created if any(_creation_time(each.first()) < created for each in others) else 0


def _session_id(file: Original) -> str | None:
    """The id in an export. Only the file's start is read, since it may be any large file."""
    try:
        found = re.search(r'"info":\s*\{[^{}]*?"id":\s*"(ses_\w+)"', file.head(2000))
    except (Error, OSError):
        return None
    return found[1] if found else None


def _first_message_key(file: Original) -> str | None:
    return str(_first_message_time(file.first())) if _session_id(file) else None


@dataclass
class _Message:
    info: Foreign
    parts: list[Foreign]
    items: list[str] = field(default_factory=list)  # The ids that it adds to the context.

    def first(self, type: str) -> Foreign:
        return next((each for each in self.parts if each["type"] == type), Foreign())

    @property
    def created(self) -> object:
        return at(self.info, "time", "created")


class _SessionReader:
    """Responses from before the time `forked` are copies, whose tokens are counted elsewhere."""

    def __init__(self, builder: Builder, prompt_author: Author, forked: float = 0) -> None:
        self.builder, self.prompt_author, self.forked = builder, prompt_author, forked
        self.unsent: set[str] = set()  # The turns that no later model read.
        self.agents: dict[str, tuple[str | None, Author]] = {}  # The call and caller, by session.
        self._messages: list[_Message] = []
        self._indexes: dict[str | None, int] = {}  # Into `_messages`, by OpenCode's id.
        # For each cleared result: when that was, in seconds and as written, and the result's turn.
        self._to_clear: list[tuple[float, object, str]] = []
        self._cleared: dict[str, str] = {}  # The replacement of each cleared result's turn.

    def read(self, export: Foreign) -> None:
        builder, revert = self.builder, members(at(export, "info", "revert"))
        is_reverted, reverted_to = False, None
        for given in export.an_array("messages"):
            with builder.reading(what="message", of=given):
                message = self._parse_message(an_object(given))
                if self._to_clear:
                    self._clear_results(_seconds(message.created))
                before = builder.tip
                self._add(message)
                if revert and message.info.get("id") == revert.get("messageID"):
                    is_reverted, reverted_to = True, builder.tip if revert.get("partID") else before
        self._clear_results(float("inf"))
        if is_reverted:  # The next request would delete what follows.
            builder.rewind(reverted_to)

    def _parse_message(self, given: Foreign) -> _Message:
        message = _Message(given.an_object("info"), [])
        for each in array(given.get("parts")):
            with self.builder.reading(what="part", of=each):
                part = an_object(each)
                message.parts.append(Foreign(part, type=label(part["type"])))
        return message

    def _add(self, message: _Message) -> None:
        role = label(message.info["role"])
        if role == "user":
            self._add_request(message)
        elif role == "assistant":
            self._add_reply(message)
        else:
            self.builder.lose(unknown_type("message", role), of=[message.info, message.parts])
            return
        self._indexes[string(message.info.get("id"))] = len(self._messages)
        self._messages.append(message)

    def _options(self, message: _Message, **meta: object) -> Json:
        """The `time` and `meta` arguments for a method of the builder."""
        return {"time": message.created, "meta": {"id": message.info.get("id"), **meta}}

    def _skip_part(self, part: Foreign) -> None:
        if part["type"] in _BOOKKEEPING:
            self.builder.set_aside("part of bookkeeping that no model read")
        else:
            self.builder.lose(unknown_type("part", part["type"]), of=part)

    def _add_request(self, message: _Message) -> None:
        builder, pieces, info = self.builder, list[AuthoredPart](), message.info
        inlined = any(part.get("synthetic") for part in message.parts)  # Its files, as text.
        # A file part names no author. Our export puts a note before one that no user attached.
        texts = [string(part.get("text")) or "" for part in message.parts if part["type"] == "text"]
        attacher = HARNESS if texts and all(map(starts_with_frame, texts)) else self.prompt_author
        for part in message.parts:
            with builder.reading(what="part", of=part):
                if part["type"] == "text" and part.get("ignored"):
                    builder.note("unsent", {"text": part["text"]}, time=message.created)
                elif part["type"] == "text":
                    pieces += request_pieces(part, self.prompt_author)
                elif part["type"] == "file" and inlined and part.get("mime") in _SENT_AS_TEXT:
                    builder.set_aside("file whose text the message holds")
                elif part["type"] == "file":
                    pieces.append((attacher, file_part(part)))
                elif part["type"] == "subtask":
                    pieces.append((HARNESS, text(_BY_USER)))
                elif part["type"] != "compaction":
                    self._skip_part(part)
        if pieces:
            task = only(message.first("subtask"), "command", "description", "prompt")
            schema = at(info, "format", "schema")
            options = self._options(
                message, system=info.get("system"), schema=schema, subtask=task or None
            )
            message.items.append(builder.turn("user", *attributed(pieces), **options))

    def _add_reply(self, message: _Message) -> None:
        builder, info, before = self.builder, message.info, self.builder.tip
        index = self._indexes.get(string(info.get("parentID")) or "")
        request = _Message(Foreign(), []) if index is None else self._messages[index]
        error = members(info.get("error"))
        if not message.parts and not error:  # The reply has not begun.
            return
        if info.get("summary") and info.get("finish") and not error and request.first("compaction"):
            self._add_summary(message, request.first("compaction"), index or 0)
            return
        # The user's own command is logged as a reply, though no model was asked.
        is_command = request.first("subtask") or request.first("text").get("text") == _BY_USER
        by_user = is_command and request is self._messages[-1] and not message.first("step-start")
        synthetic = message.parts and all(part.get("synthetic") for part in message.parts)
        author = HARNESS if by_user or synthetic else author_of(info)
        steps = list(_split_steps(message.parts))
        for step in steps:
            self._add_step(message, step, author, is_only_step=len(steps) == 1)
        if by_user and not request.first("subtask"):
            turn = builder.entries[message.items[0]]
            turn["parts"] = [with_author(HUMAN, p) if "call" in p else p for p in turn["parts"]]
        has_content = any(part["type"] not in ("step-start", "reasoning") for part in message.parts)
        if error and not (error.get("name") == _ABORTED and has_content):
            self.unsent.update(message.items)
            message.items.clear()
            builder.rewind(before)

    def _add_step(
        self, message: _Message, step: list[Foreign], author: Author, *, is_only_step: bool
    ) -> None:
        """Adds one response and its results. Early versions put several in a message."""
        builder, info = self.builder, message.info
        parts: list[Part] = []
        results: list[tuple[Foreign, Part]] = []
        user_pieces: list[AuthoredPart] = []
        for given in step:
            with builder.reading(what="part", of=given):
                if given["type"] == "file":
                    parts.append(file_part(given))
                elif given["type"] in ("text", "reasoning", "tool"):
                    part = reply_part(given, author.get("provider"), builder)
                    by_harness = given.get("synthetic") and author != HARNESS
                    parts.append(with_author(HARNESS, part) if by_harness else part)
                else:
                    self._skip_part(given)
                if given["type"] == "tool":
                    state = given.an_object("state")
                    child = string(at(state, "metadata", "sessionId"))
                    if child and given.get("tool") == "task":
                        self.agents.setdefault(child, (parts[-1]["call"], author))
                    if found := result_of(given, builder):
                        results.append((members(state.get("time")), found[0]))
                        user_pieces += found[1]
        end = next((each for each in step if each["type"] == "step-finish"), Foreign())
        options = self._options(message, error=_error(info), structured=info.get("structured"))
        stop = end.get("reason") or info.get("finish")
        id = builder.turn("assistant", author, parts, stop=stop, **options)
        self._add_usage(id, message, info if is_only_step else end)
        message.items.append(id)
        for times, part in results:
            message.items.append(builder.turn("tool", TOOL, [part], time=times.get("end")))
            if cleared := times.get("compacted"):  # Any true value counts, not only a time.
                written = None if cleared is True else cleared
                self._to_clear.append((_seconds(cleared), written, message.items[-1]))
        if user_pieces:
            message.items.append(builder.turn("user", *attributed(user_pieces)))

    def _add_usage(self, id: str, message: _Message, holder: Foreign) -> None:
        entry = self.builder.entries[id]
        copied = self.forked > 0 and 0 < _seconds(message.created) < self.forked
        set_usage(entry, usage_of(holder), copied=copied)
        add_meta(entry, **{"copied_cost" if copied else "cost": holder.get("cost") or None})

    def _add_summary(self, message: _Message, compaction: Foreign, index: int) -> None:
        builder = self.builder
        start = self._indexes.get(string(compaction.get("tail_start_id")) or "", index)
        tail = (id for each in self._messages[start:] for id in each.items)
        kept = dict.fromkeys(self._cleared.get(id, id) for id in tail)
        parts, reasoning = [], []
        for part in message.parts:
            if part["type"] == "text":
                parts.append(as_text(part.get("text")))
            elif part["type"] == "reasoning":
                reasoning.append(only(part, "text", "metadata"))
            else:
                self._skip_part(part)
        id = builder.summary(
            parts,
            author_of(message.info),
            after=kept,
            sources=[id for id in builder.context() if id not in kept],
            **self._options(message, reasoning=reasoning or None),
        )
        self._add_usage(id, message, message.info)
        message.items.append(id)

    def _clear_results(self, now: float) -> None:
        """Adds replacements for the results that OpenCode had cleared before `now`."""
        builder = self.builder
        if due := [each for each in self._to_clear if each[0] < now]:
            self._to_clear = [each for each in self._to_clear if each[0] >= now]
            context = set(builder.context())
            for _, when, id in (each for each in due if each[2] in context):
                result: Part = {**builder.entries[id]["parts"][0], "content": [text(_CLEARED)]}
                self._cleared[id] = builder.replace(id, [with_author(HARNESS, result)], time=when)


def _split_steps(given: list[Foreign]) -> Iterator[list[Foreign]]:
    """A reply's parts, in a group for each response of the model."""
    step: list[Foreign] = []
    for part in given:
        if part["type"] == "step-start" and any(e["type"] not in _BOOKKEEPING for e in step):
            yield step
            step = []
        step.append(part)
    yield step


def _error(info: Foreign) -> Json | None:
    """A reply's error, without the server's headers, which may hold cookies."""
    error = members(info.get("error"))
    return only(error, "name") | only(members(error.get("data")), "message") or None

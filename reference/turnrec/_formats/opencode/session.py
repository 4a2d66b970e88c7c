"""One session's messages, with the context that OpenCode builds from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from turnrec._core.types import Author, Json, Part
from turnrec._formats.opencode import parts
from turnrec._history.parts import HARNESS, HUMAN, TOOL, by, only, text
from turnrec._import import Builder, Foreign, an_object, array, as_text, label, members, string
from turnrec._import.agents import Piece, attributed, count, cut, keep, typed_spans, unknown
from turnrec._render.wording import is_ours

_BOOKKEEPING = ("snapshot", "patch", "retry", "agent", "step-start", "step-finish")
# OpenCode sends such a file's content as a text part of its own, and not the file.
_READ = ("text/plain", "application/x-directory")
_BY_USER = "The following tool was executed by the user"
_ABORTED = "MessageAbortedError"
_CLEARED = "[Old tool result content cleared]"


@dataclass
class _Message:
    info: Foreign
    parts: list[Foreign]
    items: list[str] = field(default_factory=list)

    def first(self, type: str) -> Foreign:
        return next((each for each in self.parts if each["type"] == type), Foreign())

    @property
    def created(self) -> object:
        return members(self.info.get("time")).get("created")


class Session:
    """Responses from before the time `forked` are copies, whose tokens are counted elsewhere."""

    def __init__(self, builder: Builder, speaker: Author, forked: float = 0) -> None:
        self.builder, self.speaker, self.forked = builder, speaker, forked
        self.unsent: set[str] = set()
        self.agents: dict[str, tuple[str | None, Author]] = {}  # The call and caller of each.
        self._messages: list[_Message] = []
        self._places: dict[str | None, int] = {}
        self._pruned: list[tuple[float, str]] = []  # When a result was cleared, and its turn.
        self._cleared: dict[str, str] = {}

    def read(self, export: Foreign) -> None:
        builder, revert = self.builder, members(members(export.get("info")).get("revert"))
        undone: list[str | None] = []
        for given in export.an_array("messages"):
            with builder.reading(what="message", of=given):
                message = self._message(an_object(given))
                if isinstance(created := message.created, int | float):
                    self._prune(created)
                before = builder.tip
                self._add(message)
                if revert and message.info.get("id") == revert.get("messageID"):
                    undone = [builder.tip if revert.get("partID") else before]
        self._prune(float("inf"))
        for node in undone:  # The next request would delete what follows.
            builder.rewind(node)

    def _message(self, given: Foreign) -> _Message:
        message = _Message(given.an_object("info"), [])
        for each in array(given.get("parts")):
            with self.builder.reading(what="part", of=each):
                part = an_object(each)
                message.parts.append(Foreign(part, type=label(part["type"])))
        return message

    def _add(self, message: _Message) -> None:
        role = label(message.info["role"])
        if role == "user":
            self._request(message)
        elif role == "assistant":
            self._reply(message)
        else:
            self.builder.lose(unknown("message", role), of=[message.info, message.parts])
            return
        self._places[string(message.info.get("id"))] = len(self._messages)
        self._messages.append(message)

    def _placed(self, message: _Message, **meta: object) -> Json:
        return {"time": message.created, "meta": {"id": message.info.get("id"), **meta}}

    def _other(self, part: Foreign) -> None:
        if part["type"] in _BOOKKEEPING:
            self.builder.set_aside("part of bookkeeping that no model read")
        else:
            self.builder.lose(unknown("part", part["type"]), of=part)

    def _request(self, message: _Message) -> None:
        builder, pieces, info = self.builder, list[Piece](), message.info
        expanded = any(part.get("synthetic") for part in message.parts)
        # A file has no mark of its own. Our export puts a note before one that nobody attached.
        texts = [string(part.get("text")) or "" for part in message.parts if part["type"] == "text"]
        attacher = HARNESS if texts and all(map(is_ours, texts)) else self.speaker
        for part in message.parts:
            with builder.reading(what="part", of=part):
                if part["type"] == "text" and part.get("ignored"):
                    builder.note("unsent", {"text": part["text"]}, time=message.created)
                elif part["type"] == "text":
                    said = as_text(part["text"])
                    own = part.get("synthetic") or is_ours(said["text"])
                    pieces += cut(said, [] if own else typed_spans(said["text"], self.speaker))
                elif part["type"] == "file" and expanded and part.get("mime") in _READ:
                    builder.set_aside("file whose text the message holds")
                elif part["type"] == "file":
                    pieces.append((attacher, parts.attached(part)))
                elif part["type"] == "subtask":
                    pieces.append((HARNESS, text(_BY_USER)))
                elif part["type"] != "compaction":
                    self._other(part)
        if pieces:
            task = only(message.first("subtask"), "command", "description", "prompt")
            schema = members(info.get("format")).get("schema")
            about = self._placed(
                message, system=info.get("system"), schema=schema, subtask=task or None
            )
            message.items.append(builder.turn("user", *attributed(pieces), **about))

    def _reply(self, message: _Message) -> None:
        builder, info, before = self.builder, message.info, self.builder.tip
        place = self._places.get(string(info.get("parentID")) or "")
        request = _Message(Foreign(), []) if place is None else self._messages[place]
        error = members(info.get("error"))
        if not message.parts and not error:  # The reply has not begun.
            return
        if info.get("summary") and info.get("finish") and not error and request.first("compaction"):
            self._summary(message, request.first("compaction"), place or 0)
            return
        # The person's own command is logged as a reply, though no model was asked.
        started = request.first("subtask") or request.first("text").get("text") == _BY_USER
        ordered = started and request is self._messages[-1] and not message.first("step-start")
        own = message.parts and all(part.get("synthetic") for part in message.parts)
        author = HARNESS if ordered or own else parts.author(info)
        steps = list(_steps(message.parts))
        for step in steps:
            self._step(message, step, author, alone=len(steps) == 1)
        if ordered and not request.first("subtask"):
            turn = builder.entries[message.items[0]]
            turn["parts"] = [by(HUMAN, p) if "call" in p else p for p in turn["parts"]]
        said = any(part["type"] not in ("step-start", "reasoning") for part in message.parts)
        if error and not (error.get("name") == _ABORTED and said):
            self.unsent.update(message.items)
            message.items.clear()
            builder.rewind(before)

    def _step(self, message: _Message, step: list[Foreign], author: Author, *, alone: bool) -> None:
        """One response and its results. Early versions put several in a message."""
        builder, info = self.builder, message.info
        made: list[Part] = []
        results: list[tuple[Foreign, Part]] = []
        taken: list[Piece] = []
        for given in step:
            with builder.reading(what="part", of=given):
                if given["type"] == "file":
                    made.append(parts.attached(given))
                elif given["type"] in ("text", "reasoning", "tool"):
                    part = parts.generated(given, author.get("provider"), builder)
                    own = given.get("synthetic") and author != HARNESS
                    made.append(by(HARNESS, part) if own else part)
                else:
                    self._other(given)
                if given["type"] == "tool":
                    state = given.an_object("state")
                    child = string(members(state.get("metadata")).get("sessionId"))
                    if child and given.get("tool") == "task":
                        self.agents.setdefault(child, (made[-1]["call"], author))
                    if found := parts.result(given, builder):
                        results.append((members(state.get("time")), found[0]))
                        taken += found[1]
        end = next((each for each in step if each["type"] == "step-finish"), Foreign())
        about = self._placed(message, error=_error(info), structured=info.get("structured"))
        id = builder.turn(
            "assistant", author, made, stop=end.get("reason") or info.get("finish"), **about
        )
        self._price(id, message, info if alone else end)
        message.items.append(id)
        for times, part in results:
            message.items.append(builder.turn("tool", TOOL, [part], time=times.get("end")))
            if cleared := times.get("compacted"):  # OpenCode heeds it even if it is not a time.
                when = cleared if isinstance(cleared, int | float) else 0
                self._pruned.append((when, message.items[-1]))
        if taken:
            message.items.append(builder.turn("user", *attributed(taken)))

    def _price(self, id: str, message: _Message, holder: Foreign) -> None:
        entry, created = self.builder.entries[id], message.created
        copied = isinstance(created, int | float) and created < self.forked
        count(entry, parts.usage_of(holder), copied=copied)
        keep(entry, **{"copied_cost" if copied else "cost": holder.get("cost") or None})

    def _summary(self, message: _Message, compaction: Foreign, place: int) -> None:
        builder = self.builder
        start = self._places.get(string(compaction.get("tail_start_id")) or "", place)
        tail = (id for each in self._messages[start:] for id in each.items)
        kept = dict.fromkeys(self._cleared.get(id, id) for id in tail)
        said, thought = [], []
        for part in message.parts:
            if part["type"] == "text":
                said.append(as_text(part.get("text")))
            elif part["type"] == "reasoning":
                thought.append(only(part, "text", "metadata"))
            else:
                self._other(part)
        id = builder.summary(
            said,
            parts.author(message.info),
            after=kept,
            sources=[id for id in builder.context() if id not in kept],
            **self._placed(message, reasoning=thought or None),
        )
        self._price(id, message, message.info)
        message.items.append(id)

    def _prune(self, now: float) -> None:
        """Replaces the results that had been cleared by a time."""
        builder = self.builder
        if due := [each for each in self._pruned if each[0] < now]:
            self._pruned = [each for each in self._pruned if not each[0] < now]
            context = set(builder.context())
            for when, id in (each for each in due if each[1] in context):
                result: Part = {**builder.entries[id]["parts"][0], "content": [text(_CLEARED)]}
                self._cleared[id] = builder.replace(id, [by(HARNESS, result)], time=when or None)


def _steps(given: list[Foreign]) -> Iterator[list[Foreign]]:
    step: list[Foreign] = []
    for part in given:
        if part["type"] == "step-start" and any(e["type"] not in _BOOKKEEPING for e in step):
            yield step
            step = []
        step.append(part)
    yield step


def _error(info: Foreign) -> Json | None:
    """Without the server's headers, which may hold cookies."""
    error = members(info.get("error"))
    return only(error, "name") | only(members(error.get("data")), "message") or None

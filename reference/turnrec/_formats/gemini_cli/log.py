"""A log's rows, as the steps by which its list of messages changed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeGuard

from turnrec._formats.gemini_cli import CONTEXT
from turnrec._history.parts import only, without
from turnrec._import import (
    Builder,
    Foreign,
    Misshapen,
    Original,
    an_object,
    array,
    label,
    members,
    one_or_many,
    string,
)
from turnrec._import.agents import BOOKKEEPING, unknown_type

_NOTICES = ("info", "warning", "error")
# The members that Gemini CLI 0.72.0 writes. Any other may change the list.
_UPDATE = ("id", "content", "toolCalls")
_PATCH = (*_UPDATE, "updates", "removeIds", "orderIds")
_SET = (
    *("sessionId", "projectHash", "startTime", "lastUpdated", "kind"),
    *("messages", "summary", "directories", "memoryScratchpad"),
)


@dataclass
class Message:
    """A message of the user or the model, in its last version."""

    line: int
    value: Foreign
    joined_in: str | None = None  # The id of the message that this one was split from.

    @property
    def id(self) -> str | None:
        return string(self.value.get("id"))

    @property
    def is_reply(self) -> bool:
        return label(self.value.get("type")) == "gemini"

    @property
    def is_context(self) -> bool:
        """Whether it is the description of the workspace, with which every request opens."""
        return not self.is_reply and self.text().lstrip().startswith(CONTEXT)

    def blocks(self) -> list[Foreign]:
        return blocks(self.value.get("content"))

    def text(self) -> str:
        return text_of(self.blocks())

    def calls(self) -> list[Foreign]:
        """The calls that were run. They have their results, and may be among the blocks too."""
        return [members(each) for each in array(self.value.get("toolCalls")) if members(each)]


class Change(NamedTuple):
    """The end of the list is replaced by `messages`, and some earlier messages are `updated`.

    The end starts at the first message whose id is in `replaced`. With None, it is the whole list.
    """

    line: int
    replaced: Collection[str | None] | None
    messages: list[Message]
    updated: Sequence[Message] = ()


class Rewind(NamedTuple):
    """A message is removed, with all later ones. Without an id, another session starts."""

    line: int
    id: str | None


def blocks(content: object) -> list[Foreign]:
    """Content as the parts of Gemini's API."""
    given = (each for each in one_or_many(content) if each not in ("", None))
    return [members(each) if isinstance(each, dict) else Foreign(text=each) for each in given]


def text_of(content: list[Foreign]) -> str:
    return "".join(string(each.get("text")) or "" for each in content if not each.get("thought"))


class Log:
    def __init__(self, original: Original, builder: Builder) -> None:
        self.builder = builder
        self.header = Foreign()
        self.steps: list[Message | Change | Rewind] = []
        self._added: dict[str, Message] = {}  # The messages since the last rewind or change.
        # The current list, in order and by id. A notice is in it too, as None.
        self._current: dict[str | None, Message | None] = {}
        self._restarted = False  # Whether the header has just been written again.
        for row in original.rows():
            with builder.reading(row):
                self._row(row.line, row.value)

    def _row(self, line: int, row: Foreign) -> None:
        if "$rewindTo" in row:
            self._rewind(line, row.a_string("$rewindTo"))
        elif "$patch" in row:
            self._patch(line, row.an_object("$patch"))
        elif "$set" in row:
            changed = row.an_object("$set")
            self._lose_unknown(changed, _SET)
            self.header |= changed
            if "messages" in changed:
                self._reset(line, changed.an_array("messages"))
            else:
                self.builder.set_aside(BOOKKEEPING)
        elif "sessionId" in row or "messages" in row:
            self._read_header(line, row)
        elif operator := next((name for name in row if name.startswith("$")), None):
            self.builder.lose(unknown_type("row", operator), of=row)
        else:
            self._add(line, row)

    def _lose_unknown(self, change: Foreign, known: Sequence[str]) -> None:
        for name, value in without(change, *known).items():
            self.builder.lose(unknown_type("change", name), of=value)

    def _read_header(self, line: int, row: Foreign) -> None:
        again = "sessionId" in self.header
        if again and row.get("sessionId") != self.header["sessionId"]:
            self.steps.append(Rewind(line, None))
            self._added, self._current = {}, {}
        else:
            self._restarted = again
        self.header = Foreign(row | self.header)
        for each in array(row.get("messages")):
            self._add(line, each)

    def _message(self, line: int, given: object) -> Message | None:
        with self.builder.reading(what="message", of=given):
            value = an_object(given)
            type = label(value["type"])
            if type in ("user", "gemini"):
                return Message(line, value)
            if not type:
                raise Misshapen("it has no type")
            if type in _NOTICES:
                self.builder.set_aside("notice that no model read")
            else:
                self.builder.lose(unknown_type("message", type), of=value)
        return None

    def _add(self, line: int, given: object) -> None:
        if not (message := self._message(line, given)):
            self._current.setdefault(string(members(given).get("id")), None)
            return
        if earlier := self._added.get(message.id or ""):  # A reply is written again as it grows.
            earlier.value = message.value
        else:
            self.steps.append(message)
            self._current[message.id] = message
            if message.id:
                self._added[message.id] = message

    def _rewind(self, line: int, id: str) -> None:
        self._added.clear()
        if id not in self._current:
            self.steps.append(Rewind(line, id))
            return
        if first := next(filter(None, self._pop_from({id}).values()), None):
            self.steps.append(Rewind(line, first.id))  # `id` may be a notice's.

    def _patch(self, line: int, patch: Foreign) -> None:
        """Applies a `$patch` row, which updates, removes and reorders the list's messages."""
        current, updated = self._current, {}
        for update in (patch, *patch.objects("updates")):
            self._lose_unknown(update, _PATCH if update is patch else _UPDATE)
            if (id := string(update.get("id"))) and (message := current.get(id)):
                current[id] = updated[id] = Message(line, _updated(message, update))
        removed = {id for id in map(string, array(patch.get("removeIds"))) if id in current}
        ordered = map(string, array(patch.get("orderIds")))
        order = [id for id in ordered if id in current and id not in removed]
        moved = {*removed, *order}
        if order or any(current[id] for id in removed):
            # The appended messages may be a summary and copies, which only the new list shows.
            while self.steps and _is_copy(last := self.steps[-1]):
                if last.id not in current or last.id in removed:
                    break
                moved.add(last.id)
                self.steps.pop()
        end = self._pop_from(moved)
        current.update((id, message) for id, message in end.items() if id not in removed)
        for id in order:
            current[id] = current.pop(id)
        new_end = list(islice(reversed(current.values()), len(end) - len(removed)))[::-1]
        earlier = [message for id, message in updated.items() if id not in end]
        self._added.clear()
        self.steps.append(Change(line, end.keys(), list(filter(None, new_end)), earlier))

    def _pop_from(self, ids: set[str | None]) -> dict[str | None, Message | None]:
        """Takes the end off the list, from the earliest of these ids, and returns it."""
        end, waiting = [], set(ids)
        while waiting:
            end.append(self._current.popitem())
            waiting.discard(end[-1][0])
        return dict(reversed(end))

    def _reset(self, line: int, given: list[object]) -> None:
        messages = [message for each in given if (message := self._message(line, each))]
        restarted, self._restarted = self._restarted, False
        if restarted and all(each.is_context for each in messages):
            return  # On resuming, the CLI first starts a new list, in the same file.
        # The CLI may append a copy of each message, and then set the list to those copies.
        last = self.steps[-len(messages) :] if messages else []
        if messages and [each.id for each in filter(_is_copy, last)] == [m.id for m in messages]:
            del self.steps[-len(messages) :]
        self._added.clear()
        self._current = {message.id: message for message in messages}
        self.steps.append(Change(line, None, messages))


def _is_copy(step: object) -> TypeGuard[Message]:
    """Whether a step may be a message that the CLI wrote again, which never names a model."""
    return isinstance(step, Message) and "model" not in step.value


def _updated(message: Message, update: Foreign) -> Foreign:
    """A message's members, with a patch's content and the patch's results for its calls."""
    results = {string(call.get("id")): only(call, "result") for call in update.objects("toolCalls")}
    calls = [call | results.get(string(call.get("id")), {}) for call in message.calls()]
    return Foreign(message.value | only(update, "content"), toolCalls=calls)

"""A log's rows, as the steps by which its list of messages changed."""

from dataclasses import dataclass
from typing import NamedTuple

from turnrec._formats.gemini_cli import CONTEXT
from turnrec._history.parts import only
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
from turnrec._import.agents import BOOKKEEPING, unknown

_NOTICES = ("info", "warning", "error")


@dataclass
class Message:
    """A message of the user or the model, in its last version."""

    line: int
    value: Foreign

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


class Reset(NamedTuple):
    """The whole list is replaced."""

    line: int
    messages: list[Message]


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
        self.about = Foreign()
        self.steps: list[Message | Reset | Rewind] = []
        self._added: dict[str, Message] = {}  # Since the list was last rewound or replaced.
        # The list as it stands, by id. A notice has a place in it, but is no Message.
        self._current: dict[str | None, Message | None] = {}
        self._restarted = False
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
            self.about |= changed
            if "messages" in changed:
                self._reset(line, changed.an_array("messages"))
            else:
                self.builder.set_aside(BOOKKEEPING)
        elif "sessionId" in row or "messages" in row:
            self._header(line, row)
        else:
            self._add(line, row)

    def _header(self, line: int, row: Foreign) -> None:
        again = "sessionId" in self.about
        if again and row.get("sessionId") != self.about["sessionId"]:
            self.steps.append(Rewind(line, None))
            self._added, self._current = {}, {}
        else:
            self._restarted = again
        self.about = Foreign(row | self.about)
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
                self.builder.lose(unknown("message", type), of=value)
        return None

    def _add(self, line: int, given: object) -> None:
        if not (message := self._message(line, given)):
            self._current.setdefault(string(members(given).get("id")), None)
            return
        if earlier := self._added.get(message.id or ""):  # So a reply gets its calls and tokens.
            earlier.value = message.value
        else:
            self.steps.append(message)
            self._added.update({message.id: message} if message.id else {})
            self._current[message.id] = message

    def _rewind(self, line: int, id: str) -> None:
        self._added.clear()
        if id not in self._current:
            self.steps.append(Rewind(line, id))
            return
        removed = []
        while id in self._current:
            removed.append(self._current.popitem()[1])
        if messages := list(filter(None, removed)):  # The id may be a notice's.
            self.steps.append(Rewind(line, messages[-1].id))

    def _patch(self, line: int, patch: Foreign) -> None:
        """Later versions append the new messages of a changed list, and then the other changes."""
        current = self._current
        for update in (patch, *patch.objects("updates")):
            if (id := string(update.get("id"))) and (message := current.get(id)):
                current[id] = Message(line, _updated(message, update))
        removed = [current.pop(string(id), None) for id in array(patch.get("removeIds"))]
        order = [id for id in map(string, array(patch.get("orderIds"))) if id in current]
        for id in order:
            current[id] = current.pop(id)
        # Those new messages may be a summary and copies, which only the whole list shows.
        while (order or any(removed)) and self.steps and self._is_appended(self.steps[-1]):
            self.steps.pop()
        self._added.clear()
        self.steps.append(Reset(line, list(filter(None, current.values()))))

    def _is_appended(self, step: Message | Reset | Rewind) -> bool:
        return isinstance(step, Message) and "model" not in step.value and step.id in self._current

    def _reset(self, line: int, given: list[object]) -> None:
        messages = [message for each in given if (message := self._message(line, each))]
        restarted, self._restarted = self._restarted, False
        if restarted and all(each.is_context for each in messages):
            return  # On resuming it first starts a new list, in the same file.
        # It may add a copy of each message, and only then say that the copies are the whole list.
        last = self.steps[-len(messages) :] if messages else []
        copies = [each for each in last if isinstance(each, Message) and "model" not in each.value]
        if messages and [each.id for each in copies] == [each.id for each in messages]:
            del self.steps[-len(messages) :]
        self._added.clear()
        self._current = {message.id: message for message in messages}
        self.steps.append(Reset(line, messages))


def _updated(message: Message, update: Foreign) -> Foreign:
    """A message's members, with a patch's content and the patch's results for its calls."""
    results = {string(call.get("id")): only(call, "result") for call in update.objects("toolCalls")}
    calls = [call | results.get(string(call.get("id")), {}) for call in message.calls()]
    return Foreign(message.value | only(update, "content"), toolCalls=calls)

"""A log's rows, as the steps by which its list of messages changed."""

from dataclasses import dataclass
from typing import NamedTuple

from turnrec._formats.gemini_cli import CONTEXT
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
        self._restarted = False
        for row in original.rows():
            with builder.reading(row):
                self._row(row.line, row.value)

    def _row(self, line: int, row: Foreign) -> None:
        if "$rewindTo" in row:
            self.steps.append(Rewind(line, row.a_string("$rewindTo")))
            self._added.clear()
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
            self._added.clear()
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
            return
        if earlier := self._added.get(message.id or ""):  # So a reply gets its calls and tokens.
            earlier.value = message.value
        else:
            self.steps.append(message)
            self._added.update({message.id: message} if message.id else {})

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
        self.steps.append(Reset(line, messages))

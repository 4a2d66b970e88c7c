"""Follows a log's list of messages through rewinds, compactions and other rewritings of it."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import zip_longest

from turnrec._core.types import Author
from turnrec._formats.gemini_cli import authors
from turnrec._formats.gemini_cli.joined import Joined
from turnrec._formats.gemini_cli.log import Log, Message, Reset, Rewind
from turnrec._formats.gemini_cli.turns import Turns, likeness
from turnrec._import import Builder, model


@dataclass
class _Held:
    """A message in the list, and what it came to."""

    message: Message
    likeness: Hashable
    own: str | None
    results: list[str]

    @property
    def id(self) -> str | None:
        return self.message.id


class History:
    def __init__(self, builder: Builder, speaker: Author) -> None:
        self.builder, self.turns = builder, Turns(builder, speaker)
        self._list: list[_Held] = []
        self._by_id: dict[str | None, _Held] = {}
        self._starts: dict[str | None, str] = {}  # For a joined message, the first one in it.
        self._workspace: set[str | None] = set()  # The turns that describe it.

    def read(self, log: Log) -> None:
        for step, following in zip_longest(log.steps, log.steps[1:]):
            self.builder.line = step.line
            if isinstance(step, Reset):
                self._reset(self._apart(step.messages))
            elif isinstance(step, Rewind):
                self._rewind(self._starts.get(step.id, step.id))
            elif was := self._known(step):
                held = self._hold(step, was)
                places = [n for n, each in enumerate(self._list) if each is was]
                at = places[0] if places else len(self._list)
                self._list[at : at + 1] = [held]
                self._settle()
            elif _is_summary(step, following):  # In a copy of a session that had been compacted.
                self._list.append(self._summary(step, self._list, [], []))
            else:
                self._list.append(self._hold(step, None))

    def _known(self, message: Message) -> _Held | None:
        """The message that had this id, if it was in the same seat."""
        held = self._by_id.get(message.id) if message.id else None
        seat = self.builder.entries[held.own].get("role") if held and held.own else None
        return held if (seat == "assistant") == message.is_reply else None

    def _hold(self, message: Message, was: _Held | None) -> _Held:
        if was and was.message is message:  # A patch leaves most messages as they were.
            return was
        like, own = likeness(message), was.own if was else None
        if was and own and was.likeness != like and not message.is_reply:
            own = self.turns.changed(message, own)
        held = self._by_id[message.id] = _Held(message, like, *self.turns.items(message, own))
        if message.is_context:
            self._workspace.add(held.own)
        return held

    def _rewind(self, id: str | None) -> None:
        ids = [held.id for held in self._list]
        if id is None:
            self._list, self._by_id = [], {}
            self.builder.rewind(None)
        elif id in ids:
            del self._list[ids.index(id) :]
            self._settle()
        else:  # It may be that of a row that is lost.
            self.builder.lose("rewind to a message that is not in the history")

    def _apart(self, messages: list[Message]) -> list[Message]:
        named = {message.id for message in messages}
        joined = Joined([held.message for held in self._list if held.id not in named])
        found: list[Message] = []
        for message in reversed(messages):
            whole = message.is_reply or self._known(message)
            pieces = [message] if whole else joined.apart(message)
            if message.id and (id := next((each.id for each in pieces if each.id), None)):
                self._starts[message.id] = id
            found += reversed(pieces)
        return found[::-1]

    def _reset(self, messages: list[Message]) -> None:
        before, earlier = self.builder.context(), self._earlier(messages)
        pairs = enumerate(zip_longest(messages, messages[1:]))
        place = next((n for n, pair in pairs if not earlier[n] and _is_summary(*pair)), None)
        self._list = [
            self._hold(message, was)
            for n, (message, was) in enumerate(zip(messages, earlier, strict=True))
            if n != place
        ]
        if place is None:
            self._settle()
        else:
            held = self._summary(messages[place], self._list[:place], self._list[place:], before)
            self._list.insert(place, held)

    def _summary(
        self, message: Message, above: list[_Held], below: list[_Held], before: list[str]
    ) -> _Held:
        kept = _items(below)
        unread = set(kept)  # The summariser is shown only what is cut.
        id = self.builder.summary(
            self.turns.parts(message.blocks()),
            model(),
            before=_items(above),
            after=kept,
            sources=[each for each in before if each not in unread],
            time=message.value.get("timestamp"),
            meta={"id": message.id},
        )
        held = self._by_id[message.id] = _Held(message, likeness(message), id, [])
        return held

    def _earlier(self, messages: list[Message]) -> list[_Held | None]:
        """What each message was before. A copy has a new id, and what is kept is the end."""
        alike: dict[Hashable, list[_Held]] = {}
        named = {message.id for message in messages}
        for held in self._list:
            if held.own and (held.id is None or held.id not in named):
                alike.setdefault(held.likeness, []).append(held)
        found = []
        for message in reversed(messages):
            was = self._known(message)
            if was is None and (same := alike.get(likeness(message))):
                self.builder.infer("which messages are copies of earlier ones, from their content")
                was = same.pop()
            found.append(was)
        return found[::-1]

    def _settle(self) -> None:
        """Makes the list the context. If only its end was removed, that end becomes a branch."""
        builder, wanted = self.builder, _items(self._list)
        now, kept = self._spoken(builder.context()), self._spoken(wanted)
        if len(kept) < len(now) and now[: len(kept)] == kept:
            fork = builder.entries[now[len(kept)]]["parent"]
            if self._spoken(builder.context(fork)) == kept:
                builder.rewind(fork)
        if builder.context() != wanted:
            builder.trim(wanted)

    def _spoken(self, items: list[str]) -> list[str]:
        return [id for id in items if id not in self._workspace]


def _items(messages: list[_Held]) -> list[str]:
    ids = (id for held in messages for id in (held.own, *held.results))
    return [id for id in dict.fromkeys(ids) if id]


def _is_summary(message: Message, following: object) -> bool:
    """The log has no mark for a summary, but the CLI itself thanks for one."""
    thanked = isinstance(following, Message) and authors.is_thanks(following)
    return thanked and not message.is_reply and not authors.marked(message)

"""Makes the turns of messages, and knows them again when the log repeats them."""

from collections.abc import Hashable

from turnrec._core.types import Author, Part, Usage
from turnrec._formats.gemini import UNSIGNED_CALL
from turnrec._formats.gemini.read import GeminiReader
from turnrec._formats.gemini_cli import authors
from turnrec._formats.gemini_cli.log import Message, blocks
from turnrec._history.parts import HARNESS, TOOL, by, without
from turnrec._history.vendor import data_of, raw_json
from turnrec._import import Builder, Foreign, array, members, string, usage
from turnrec._import.agents import Piece, attributed, keep


def likeness(message: Message) -> Hashable:
    """Equal for a message and its copy, which may spell the same in other blocks."""
    own = [each for each in message.blocks() if "functionResponse" not in each]
    if message.is_reply:
        rest = {_key(each) for each in _calls(message)}
    else:
        rest = {raw_json(each) for each in own if "text" not in each}
    return message.is_reply, "".join(message.text().split()), frozenset(rest)


class Turns:
    """Each method gives the items that a message comes to, whether they are new or not."""

    def __init__(self, builder: Builder, speaker: Author) -> None:
        self.builder, self.reader, self.speaker = builder, GeminiReader(builder, "google"), speaker
        self.agents: dict[str, tuple[str | None, Author]] = {}  # The call and caller of each.
        self._calls: dict[str, str] = {}  # The record's ids, for the latest reply with each key.
        self._results: dict[str, tuple[str, str, list[str]]] = {}  # JSON, turn and what follows.
        self._beside: dict[Hashable, str] = {}

    def items(self, message: Message, known: str | None) -> tuple[str | None, list[str]]:
        """The message's own turn, which may be `known`, and the items of its results."""
        if message.is_reply:
            known = self._reply(message, known)
            return known, self._answers(
                [b for call in message.calls() for b in _result(call)], None
            )
        content = message.blocks()
        if any("functionResponse" in each for each in content):
            return None, self._answers(content, message)
        return known or self._request(message), []

    def parts(self, content: list[Foreign]) -> list[Part]:
        unsigned = ("thoughtSignature", UNSIGNED_CALL)  # A stand-in, which the CLI adds itself.
        real = [dict(item for item in each.items() if item != unsigned) for each in content]
        return self.reader.parts(real, self.reader.part)

    def changed(self, message: Message, old: str) -> str:
        """A replacement, for a user message that has other content under the same id."""
        was = self.builder.entries[old]
        parts = self.parts(message.blocks())
        own = was["author"] == HARNESS
        return self.builder.replace(
            old, [part if own or part in was["parts"] else by(HARNESS, part) for part in parts]
        )

    def _turn(self, message: Message | None, pieces: list[Piece], **meta: object) -> str:
        value = message.value if message else Foreign()
        author, parts = attributed(pieces)
        meta = {"id": value.get("id"), **meta}
        return self.builder.turn("user", author, parts, time=value.get("timestamp"), meta=meta)

    def _request(self, message: Message) -> str | None:
        if not (parts := self.parts(message.blocks())):
            return None
        shown = authors.typed(message)
        pieces = authors.pieces(parts, authors.marked(message) or self.speaker, shown)
        if self.speaker["kind"] == "model":
            self.speaker = HARNESS  # A sub-agent is given one task.
        return self._turn(message, pieces, typed=None if shown in message.text() else shown)

    def _reply(self, message: Message, known: str | None) -> str:
        builder, value = self.builder, message.value
        if known is None:
            content = [each for each in message.blocks() if "functionCall" not in each]
            if thoughts := [_thought(members(each)) for each in array(value.get("thoughts"))]:
                content = thoughts + [each for each in content if not each.get("thought")]
            known = builder.turn(
                "assistant",
                authors.replier(message),
                self.parts(content),
                time=value.get("timestamp"),
                usage=_usage(members(value.get("tokens"))),
                meta={"id": value.get("id")},
            )
        entry = builder.entries[known]
        self._complete(entry["parts"], message)
        for call in message.calls():
            if agent := string(call.get("agentId")):
                self.agents.setdefault(agent, (self._calls.get(_key(call)), entry["author"]))
        return known

    def _complete(self, parts: list[Part], message: Message) -> None:
        """Adds a reply's calls and signatures. Often only a later copy of it has them all."""
        made = [part for part in parts if part["type"] == "tool_call"]
        for call in _calls(message):
            same = (p for p in made if _key(Foreign(data_of(p), name=p["name"])) == _key(call))
            if part := next(same, None):
                made.remove(part)
            elif new := self.parts([Foreign(functionCall=without(call, "thoughtSignature"))]):
                parts.append(part := new[0])
            else:
                continue
            if "call" in part:
                self._calls[_key(call)] = part["call"]
                self._sign(part, call)
        texts = [part for part in parts if part["type"] == "text"]
        for each in message.blocks():
            if texts and "text" in each and not each.get("thought"):
                self._sign(texts[-1], each)

    def _sign(self, part: Part, block: Foreign) -> None:
        if "opaque" not in part and block.get("thoughtSignature") != UNSIGNED_CALL:
            self.reader.sealed(part, block.get("thoughtSignature"))

    def _answers(self, content: list[Foreign], message: Message | None) -> list[str]:
        """A result stands in its call and again in a user message, and may later be shortened."""
        results, later, last = [], [], None
        for block in (each for each in content if "functionResponse" in each):
            given = members(block["functionResponse"])
            last = self._calls.get(_key(given)) or raw_json(given)
            if made := self._answer(block, last, message):
                results.append(made[0])
                later += made[1]
        for block in (each for each in content if "functionResponse" not in each):
            key = last, raw_json(block)
            if key not in self._beside and (parts := self.parts([block])):
                # What a call gave is the tool's, whatever it says. The person's words come later.
                said = authors.pieces(parts, TOOL) if message else [(TOOL, parts[0])]
                self._beside[key] = self._turn(message, said)
            later += [self._beside[key]] if key in self._beside else []
        return results + later

    def _answer(
        self, block: Foreign, call: str, message: Message | None
    ) -> tuple[str, list[str]] | None:
        builder, given = self.builder, members(block["functionResponse"])
        spelt = raw_json([given.get("response"), given.get("parts")])
        was = self._results.get(call)
        if was and was[0] == spelt:
            return was[1:]
        if not (parts := self.parts([without(block, "time")])) or "content" not in parts[0]:
            return None
        if _key(given) in self._calls:
            parts[0]["call"] = call
        if was:
            self._results[call] = spelt, builder.replace(was[1], [by(HARNESS, parts[0])]), []
        else:
            taken = authors.take_from(parts[0], given.get("name"))
            time = message.value.get("timestamp") if message else block.get("time")
            id = builder.turn("tool", TOOL, parts, time=time)
            keep(builder.entries[id], id=message and message.id)
            self._results[call] = spelt, id, [self._turn(None, taken)] if taken else []
        return self._results[call][1:]


def _key(call: Foreign) -> str:
    """What joins a call and its result."""
    return string(call.get("id")) or string(call.get("name")) or ""


def _calls(message: Message) -> list[Foreign]:
    """A reply's calls, each once, and with its signature if it has one."""
    sent = [
        Foreign(members(each["functionCall"]), thoughtSignature=each.get("thoughtSignature"))
        for each in message.blocks()
        if "functionCall" in each
    ]
    keys = set(map(_key, sent))
    run = (call for call in message.calls() if _key(call) not in keys)
    return sent + [
        Foreign({n: call[n] for n in ("id", "name", "args") if n in call}) for call in run
    ]


def _result(call: Foreign) -> list[Foreign]:
    """The blocks of a call's result, each response with the time at which the call ended."""
    result = call.get("result")
    if isinstance(result, str) and result:
        named = {"id": call.get("id"), "name": call.get("name")}
        result = {"functionResponse": {**named, "response": {"output": result}}}
    return [
        Foreign(each, time=call.get("timestamp")) if "functionResponse" in each else each
        for each in blocks(result)
    ]


def _thought(given: Foreign) -> Foreign:
    """As the API gave it, before the CLI took its heading for a subject."""
    subject, words = string(given.get("subject")), string(given.get("description")) or ""
    return Foreign(text=f"**{subject}**\n\n{words}" if subject else words, thought=True)


def _usage(tokens: Foreign) -> Usage | None:
    if not any(tokens.values()):
        return None
    given, more = tokens.get("input"), tokens.get("tool")
    return usage(
        given + more if isinstance(given, int) and isinstance(more, int) else given,
        tokens.get("output"),
        cache_read=tokens.get("cached"),
        reasoning=tokens.get("thoughts"),
        reasoning_apart=True,
    )

"""Keeps a request inside a window, by sending the record's fitted context as its messages."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from turnrec._core.errors import Error
from turnrec._core.graph import Link
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json
from turnrec._files.compose import now
from turnrec._formats import table
from turnrec._handoff.briefing import RECALL_TOOLS, BriefingOptions
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.costs import Costs
from turnrec._handoff.families import family_of
from turnrec._handoff.hand_off import compaction_entries, context_fits
from turnrec._handoff.summariser import Summariser
from turnrec._handoff.target import Target, next_reader, target_for
from turnrec._handoff.tokenizers import Count, counter
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, REDACTED, SYSTEM, parts_of, seat
from turnrec._history.versions import Versions
from turnrec._matching import RecordIndex
from turnrec._matching.content import text_of
from turnrec._recording.cache_markers import copy_markers
from turnrec._recording.call import Call
from turnrec._render import Conversation, wording
from turnrec._render.conversation import Changes, Message
from turnrec._traits.makers import maker_of
from turnrec._traits.shapes import objects

# What providers' errors say of a request that is over the window.
TOO_LONG = re.compile(
    r"(?i)context.(length|window|size|limit)|(prompt|input) is too long|request_too_large"
    r"|too many (input )?tokens|tokens exceed|maximum (number of tokens|(prompt|model) length)"
)
# Later Claude models refuse their signed reasoning if anything before it has changed.
_EARLY_CLAUDE = re.compile(r"claude-(3|(opus|sonnet|haiku)-4)")
_MOST_COUNTS = 50_000  # How many texts' counts are remembered.


@dataclass(eq=False)
class Window:
    """The options of `recording` that say how to fit. `size` is None for the model's own window."""

    size: int | None
    reserve: int | str | None
    model: str | None
    pins: Sequence[str]
    summariser: Summariser | None
    count_with: str | os.PathLike[str] | Count | None
    has_warned: bool = False  # Of a request that cannot be fitted since it lacks its history.
    # Every call repeats the history, so the counts are kept, by tokenizer and by a text's hash.
    _counts: dict[tuple[str, int], int] = field(default_factory=dict)
    _counters: dict[str, Count] = field(default_factory=dict)
    _limits: dict[str, int] = field(default_factory=dict)  # By model, as a provider's error said.

    def target(self, call: Call) -> Target:
        """The model that the call is for, and its token budget. Raises Error if that is unknown."""
        name = self.model or str(call.body.get("model") or "unknown")
        if not self.model and "/" not in name and (maker := maker_of(name)):
            name = f"{maker}/{name}"
        target = target_for(name, window=self.size, reserve=self.reserve, format=call.format)
        model = target.recipient["model"]
        if (limit := self._limits.get(model, target.window)) < target.window:
            target = replace(target, window=limit, reserve=limit * target.reserve // target.window)
        family = family_of(target.recipient)
        if family.tokenizer not in self._counters:
            self._counters[family.tokenizer] = counter(self.count_with, family)[1]

        def count(text: str) -> int:
            if (tokens := self._counts.get(key := (family.tokenizer, hash(text)))) is None:
                if len(self._counts) > _MOST_COUNTS:
                    self._counts.clear()
                tokens = self._counts[key] = self._counters[family.tokenizer](text)
            return tokens

        may_bind = (maker_of(model) or target.profile.maker) == "anthropic"
        any_prefix = not may_bind or bool(_EARLY_CLAUDE.search(model))
        costs = Costs(count, family, small_links=True)
        return replace(target, costs=costs, warnings=(), any_prefix=any_prefix)

    def tighter(self, target: Target, sent_tokens: int, error: str) -> Target:
        """A smaller target, after the provider's error for a request of `sent_tokens`."""
        # Most such errors give the request's size and the limit, as their two largest numbers.
        numbers = re.findall(r"\b\d{4,8}\b", re.sub(r"(?<=\d),(?=\d{3})", "", error))
        sizes, share = sorted(set(map(int, numbers)))[-2:], 2 / 3
        if len(sizes) == 2 and sizes[1] < 4 * sent_tokens:
            share = min(share, 0.8 * sizes[0] / sizes[1])
            self._limits[target.recipient["model"]] = sizes[0]
        return replace(target, reserve=target.window - max(int(sent_tokens * share), 1))

    def fit(
        self,
        call: Call,
        target: Target,
        record: Record,
        history: list[str],
        is_stale: bool,
        append: Callable[[Entry], Entry],
    ) -> tuple[Json, list[str]]:
        """Compacts the record if need be. Returns the body to send, and any warnings.

        `history` has the ids of the request's messages, which the record holds by now. `is_stale`
        says that one of them has been edited, so that an earlier cut of it must not be sent.
        """
        links = graph_of(record).links
        pins, warnings = [id for id in self.pins if id in links], list[str]()
        if is_stale or not context_fits(record, target, pins):
            candidates = Candidates(record, target, pins=pins, request=history)
            options = BriefingOptions(takeover=False, has_tools=_offers_recall_tools(call))
            entries, warnings = compaction_entries(candidates, options, self.summariser)
            for entry in entries:
                append(entry)
            kept = {links[item.id].first for item in record.context().items}
            if links[history[-1]].first not in kept:
                raise Error(
                    "the last message does not fit; give a larger window or a smaller reserve"
                )
        name = call.wire.CONTENT.split()[0]
        messages = _messages(record, call, target, name)
        copy_markers(call.body[name], messages)
        return {**call.body, name: messages}, warnings


def request_tokens(call: Call, target: Target) -> int:
    """The tokens of the request as the application made it."""
    parts = [part for entry in call.request for part in parts_of(entry)]
    tools = [tool for part in parts if part["type"] == "tools" for tool in part["tools"]]
    messages = [
        Message(seat(entry), [part for part in parts_of(entry) if part["type"] != "tools"])
        for entry in call.request
    ]
    return target.costs.request(Conversation(messages, tools, Changes()))


def trim_for_new_prompt(
    index: RecordIndex, shown: list[Link], before: list[str], history: list[str], call: Call
) -> Entry | None:
    """A trim that puts a new system prompt or tools ahead of the context as it was last fitted.

    So a prompt that holds the time needs no new compaction. The application's history was `before`,
    of which the model was `shown` some. None unless it has only grown since, but for system turns.
    """
    old, new = (
        [id for id in ids if index.links[id].seat not in SYSTEM] for ids in (before, history)
    )
    system, kept = history[: -len(new)], [link.id for link in shown if link.seat not in SYSTEM]
    if not old or kept == old or new[: len(old)] != old or history[len(system) :] != new:
        return None
    briefing = text_of(parts_of(index.record[kept[0]]))
    if (RECALL_TOOLS[0] in briefing) != _offers_recall_tools(call):
        return None
    trim: Entry = {"type": "compaction", "time": now(), "method": "trim", "author": HARNESS}
    return {**trim, "context": [*system, *kept, *new[len(old) :]], "meta": mark(0)}


def _offers_recall_tools(call: Call) -> bool:
    parts = (part for entry in call.request for part in parts_of(entry) if part["type"] == "tools")
    return {tool["name"] for part in parts for tool in part["tools"]}.issuperset(RECALL_TOOLS)


def _messages(record: Record, call: Call, target: Target, name: str) -> list[Json]:
    """The record's context, as the member `name` of a request."""
    # A request may name an alias, while reasoning goes back only to the model that replied.
    if (replied := next_reader(record)).get("model", "").startswith(target.recipient["model"]):
        target = replace(target, recipient=replied)
    items = [record[item.id] for item in record.context().items]
    selection = target.selection(record, items, Versions(record).quoted)
    request = table.FORMATS[call.format].exporter().export(selection).value
    if not isinstance(request, dict):
        raise Error(f"{call.format} has no requests")
    messages: list[Json] = request[name]
    # An export may move system messages into another member, and only the messages are replaced.
    if any(request.get(each) != call.body.get(each) for each in call.wire.CONTENT.split()[1:2]):
        kept = {_content(message) for message in messages}
        system = filter(_is_system, objects(call.body[name]))
        messages[:0] = [each for each in system if _content(each) not in kept]
    # A redaction takes text out of the record, and must not take the application's prompt away.
    for position, own in enumerate(takewhile(_is_system, objects(call.body[name]))):
        if _is_system(messages[position]) and REDACTED in _content(messages[position]):
            messages[position] = own
    # An export asks for a reply after an assistant's turn, but this request goes on with that turn.
    if seat(call.request[-1]) == "assistant" and wording.CLOSING in str(messages[-1]):
        messages.pop()
    return messages


def _is_system(message: Json) -> bool:
    return message.get("role") in SYSTEM


def _content(message: Json) -> str:
    """A message's text, whether that is a string or a list of blocks."""
    content = message.get("content")
    if isinstance(content, str):
        return content
    return "".join(str(block.get("text", "")) for block in objects(content))

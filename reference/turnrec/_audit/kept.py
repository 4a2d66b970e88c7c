"""How much of the person's words each handoff and summary kept."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from turnrec._audit.summaries import said_in
from turnrec._audit.words import words_of
from turnrec._core.graph import NODES, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Author
from turnrec._history.parts import persons_parts, persons_words

_FEWEST_WORDS = 3  # A summary may hold a shorter message by chance.


@dataclass(frozen=True)
class Kept:
    """Of the `messages` that the person had written, how many a new context holds.

    `whole` are there word for word, `cut` in part or edited, and `in_summary` only as whole
    messages within a summary's text. `redacted` are there, but a redaction hides how much of them.
    """

    messages: int
    whole: int
    cut: int
    in_summary: int
    redacted: int


class _Message(NamedTuple):
    turn: Link
    earlier: "_Message | None"


class Past:
    """What lies on the path to each node."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._latest: dict[Link | None, _Message | None] = {None: None}
        self._speakers: dict[Link | None, Author | None] = {None: None}
        self._words = cache(lambda link: words_of(said_in(record[link.id])))
        self._typed = cache(self._typed_in)
        for link in graph_of(record).links.values():
            if link.kind in NODES:
                entry, latest = record[link.id], self._latest[link.parent]
                # A redacted part keeps its author, so such a message still counts.
                new = link.kind == "turn" and not link.replaces and persons_parts(entry)
                self._latest[link] = _Message(link, latest) if new else latest
                speaker = None if link.kind == "handoff" else self._speakers[link.parent]
                self._speakers[link] = entry["author"] if link.generated else speaker

    def speaker(self, node: Link) -> Author | None:
        """The model that replied last before a node, and since the handoff before it."""
        return self._speakers[node.parent]

    def _typed_in(self, turn: Link) -> str:
        parts = persons_words(self._record[turn.id])
        words = words_of(" ".join(part["text"] for part in parts if part["type"] == "text"))
        return f" {words} " if len(words.split(" ", _FEWEST_WORDS)) >= _FEWEST_WORDS else ""

    def kept(self, node: Link) -> Kept:
        items = {_first(item): self._record[item.id] for item in node.context or ()}
        summaries = " | ".join(self._words(item) for item in node.context or () if item.depth)
        summaries = f" {summaries} "
        messages = whole = cut = in_summary = redacted = 0
        message = self._latest[node.parent]
        while message:
            turn, message = message
            messages += 1
            item, first = items.get(turn), self._record[turn.id]
            if item and any("redacted" in p for p in persons_parts(item) + persons_parts(first)):
                redacted += 1
            elif item and (words := persons_words(item)):
                same = words == persons_words(first)
                whole, cut = whole + same, cut + (not same)
            elif (typed := self._typed(turn)) and typed in summaries:
                in_summary += 1
        return Kept(messages, whole, cut, in_summary, redacted)


def _first(link: Link) -> Link:
    while link.replaces:
        link = link.replaces
    return link

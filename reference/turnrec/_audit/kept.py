"""How much of the user's messages each handoff and summary kept."""

from dataclasses import dataclass
from functools import cache

from turnrec._audit.summaries import summary_text
from turnrec._audit.words import words_of
from turnrec._core.graph import NODES, Link
from turnrec._core.record import Record, graph_of
from turnrec._history.parts import readable_user_parts, user_parts

_FEWEST_WORDS = 3  # A summary may hold a shorter message by chance.


@dataclass(frozen=True)
class Kept:
    """Of the `messages` that the user had written, how many a new context holds.

    `whole` are there word for word, `cut` in part or edited, and `in_summary` only as whole
    messages within a summary's text. `redacted` are there, but a redaction hides how much of them.
    """

    messages: int
    whole: int
    cut: int
    in_summary: int
    redacted: int


class KeptCounter:
    """Counts what the handoffs and summaries of one record kept."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._summary_words = cache(lambda link: words_of(summary_text(record[link.id])))
        self._message_words = cache(self._searchable_words)
        # For each node, the last of the user's messages on the path that ends with it.
        self._last_message: dict[Link | None, Link | None] = {None: None}
        for link in graph_of(record).links.values():
            # A redacted part keeps its author, so a redacted message still counts.
            if link.kind == "turn" and not link.replaces and user_parts(record[link.id]):
                self._last_message[link] = link
            elif link.kind in NODES:
                self._last_message[link] = self._last_message[link.parent]

    def _searchable_words(self, turn: Link) -> str:
        """The user's words in a turn, between spaces. Empty if they are too few to search for."""
        parts = readable_user_parts(self._record[turn.id])
        words = words_of(" ".join(part["text"] for part in parts if part["type"] == "text"))
        return f" {words} " if len(words.split(" ", _FEWEST_WORDS)) >= _FEWEST_WORDS else ""

    def count(self, node: Link) -> Kept:
        """What the context that a handoff or summary sets has of the user's earlier messages."""
        context = node.context or ()
        items = {item.first: self._record[item.id] for item in context}
        summaries = f" {' | '.join(self._summary_words(item) for item in context if item.depth)} "
        messages = whole = cut = in_summary = redacted = 0
        turn = self._last_message[node.parent]
        while turn:
            messages += 1
            item, original = items.get(turn), self._record[turn.id]
            if item and any("redacted" in p for p in user_parts(item) + user_parts(original)):
                redacted += 1
            elif item and (parts := readable_user_parts(item)):
                if parts == readable_user_parts(original):
                    whole += 1
                else:
                    cut += 1
            elif (words := self._message_words(turn)) and words in summaries:
                in_summary += 1
            turn = self._last_message[turn.parent]
        return Kept(messages, whole, cut, in_summary, redacted)

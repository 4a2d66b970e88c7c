"""Keeps text that was redacted in a record from being written to it again.

A record holds nothing from which redacted text could be computed. So the text is learned anew from
a log or request that still has the redacted message: it is what that has and the record lacks.
"""

import re
from collections.abc import Iterable, Iterator

from turnrec._core.types import Entry, Part
from turnrec._edit import escapes, texts
from turnrec._edit.tokens import mixes_letters_and_digits
from turnrec._history.parts import REDACTED, parts_of, without
from turnrec._matching.content import Key, message_key, redacted_passages, text_of
from turnrec._matching.index import RecordIndex, is_dialogue
from turnrec._matching.match import Match
from turnrec._render import wording

# In characters. A shorter line or word is often repeated by chance.
_SHORTEST_LINE, _SHORTEST_WORD, _SHORTEST_WITH_DIGIT = 12, 6, 4
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_+-]*[A-Za-z0-9])?")
_SHORTEST_KEY = 12  # Of a token that only stood in a redacted message, and so may be no secret.
_PUNCTUATION = "\"'`()[]{}<>.,:;"
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_key(text: str) -> bool:
    """Whether a text looks like a key or a code, which is a secret in whatever conversation."""
    return len(text) >= _SHORTEST_WORD and bool(re.fullmatch(r"(?a)(?=.*\d)[\w+/=.-]+", text))


def _pieces(text: str) -> set[str]:
    """The lines, words and tokens of a text that are long enough to be a secret."""
    lines = {line.strip() for line in text.splitlines()}
    words = {word.strip(_PUNCTUATION) for word in text.split()}.union(_ASCII_TOKEN.findall(text))
    pieces = {line for line in lines if len(line) >= _SHORTEST_LINE}
    for word in words:
        if len(word) >= (_SHORTEST_WITH_DIGIT if re.search(r"\d", word) else _SHORTEST_WORD):
            pieces.add(word)
    return {piece for piece in pieces if REDACTED[1:-1] not in piece}


def pieces_of(parts: Iterable[Part]) -> set[str]:
    """The parts' lines, words and tokens that could be a secret, without an export's notes."""
    pieces: set[str] = set()
    for part in parts:
        for text in texts.of_part(without(part, "vendor", "opaque")):
            frames = wording.split_frames(escapes.plain(text))
            pieces.update(*(_pieces(words) for frame, words, _ in frames if frame != "note"))
    return pieces


def keys_in(entry: Entry, cleaned: str) -> list[str]:
    """The single words by which a message differs from the cleaned text of a redacted one."""
    passages = redacted_passages(text_of(parts_of(entry)), cleaned) or []
    return passages if all(len(each.split()) == 1 for each in passages) else []


class RemovedText:
    """What is known of the text that was redacted in one record. It is never stored."""

    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.keys: set[str] = set()  # Those of them that are a secret in any conversation.
        self.messages: set[Key] = set()  # The keys of the messages that held them.
        self._seen: set[str] = set()  # The redacted items whose text has been learned.
        # The pieces, in lower case, that can be read in the first `_read` entries of `_index`.
        self._readable: set[str] = set()
        self._index: RecordIndex | None = None
        self._read = 0

    def is_complete(self, index: RecordIndex) -> bool:
        """Whether the text of every redacted item is known."""
        return self._seen.issuperset(index.redacted)

    def learn(self, match: Match, is_related: bool) -> None:
        """Learns from the incoming node that stands in the place of each redacted unit."""
        index, items = match.index, list[str]()
        matched = match.items if is_related else {}
        for id, entry in match.incoming.items():
            # A turn that is matched with no item shares those of the turn before it.
            items = matched.get(id) or (items if id in matched else [])
            for stored in map(index.record.__getitem__, items):
                if "redacted" in stored.get("meta", {}) and not index.is_redacted(stored["id"]):
                    self._learn_meta(index, entry)
            if index.redacted and "parts" in entry:
                self.learn_from(index, entry, items or self._possible_redacted_items(index, entry))

    def learn_retellings(self, match: Match) -> None:
        """While some redacted text is unknown, holds back each new message that may repeat it."""
        if not self.is_complete(match.index):
            for entry in _retellings(match):
                self.hold_back_new_text(match.index, entry)

    def learn_from(self, index: RecordIndex, entry: Entry, items: Iterable[str]) -> None:
        """Learns from `entry`, which is the stored `items` as they were before any redaction."""
        redacted = [id for item in items for id in index.versions(item) if index.links[id].redacted]
        if not redacted:
            return
        text = text_of(parts_of(entry))
        found = (redacted_passages(text, index.cleaned.get(id, "")) for id in redacted)
        if passages := [each for fitting in found if fitting for each in fitting]:
            for passage in (escapes.plain(each) for each in passages if REDACTED not in each):
                self._add(index, _pieces(passage), shortest_key=_SHORTEST_WORD)
                self.strings.add(passage)
        else:
            self.hold_back_new_text(index, entry)
        # An export that was made after the redaction shows nothing of the text.
        if REDACTED not in text and wording.CALL_REDACTED not in text:
            self._seen.update(redacted)
            self.messages.add(message_key(entry))

    def learn_notes(self, index: RecordIndex, notes: Iterable[Entry]) -> None:
        """Learns from the incoming notes whose stored `meta` is redacted."""
        for note in notes:
            stored = index.notes.get((note["kind"], note.get("time")), ())
            if any("redacted" in each.get("meta", {}) for each in stored):
                self._learn_meta(index, note)

    def hold_back_new_text(self, index: RecordIndex, entry: Entry) -> None:
        """Treats all text of a message that cannot be read in the record as redacted."""
        self._add(index, pieces_of(parts_of(entry)))

    def _possible_redacted_items(self, index: RecordIndex, entry: Entry) -> Iterator[str]:
        """The ids of the redacted items that an unmatched incoming node may be a copy of."""
        for stored in index.at_time.get(entry.get("time", ""), ()):
            if stored.get("role") == entry.get("role"):
                yield stored["id"]
        for id in index.cleaned.keys() - self._seen:
            if keys_in(entry, index.cleaned[id]):
                yield id

    def _learn_meta(self, index: RecordIndex, entry: Entry) -> None:
        """Learns only what looks like a key, since most of a `meta` is names and settings."""
        values = map(escapes.plain, texts.of_meta(entry.get("meta", {})))
        tokens = (token for text in values for token in _ASCII_TOKEN.findall(text))
        keys = (each for each in tokens if mixes_letters_and_digits(each) and not _DATE.match(each))
        self._add(index, {key for key in keys if len(key) >= _SHORTEST_WORD})

    def _add(self, index: RecordIndex, pieces: set[str], shortest_key: int = _SHORTEST_KEY) -> None:
        """Adds the pieces to `strings`, except those that can still be read in the record."""
        if not (pieces := pieces - self.strings):
            return
        if index is not self._index:
            self._index, self._readable, self._read = index, set(), 0
        for entry in index.record[self._read :]:
            self._readable.update(piece.lower() for piece in pieces_of(parts_of(entry)))
        self._read = len(index.record)
        for piece in pieces:
            if piece.lower() not in self._readable:
                self.strings.add(piece)
                if len(piece) >= shortest_key and is_key(piece):
                    self.keys.add(piece)


def _retellings(match: Match) -> Iterator[Entry]:
    """The new messages, such as summaries, that may tell of turns which are not among them."""
    nodes = match.incoming
    shares_history = any(is_dialogue(nodes[id]) and items for id, items in match.items.items())
    for id, entry in nodes.items():
        is_new = id not in match.nodes
        if entry.get("method") == "summary" and (is_new or id in match.inserted):
            if not any(is_dialogue(nodes[source]) for source in entry["sources"]):
                yield entry
        elif match.is_log:
            if id in match.inserted and is_dialogue(entry):
                yield entry
        elif id in match.inserted or (is_new and not shares_history):
            yield entry

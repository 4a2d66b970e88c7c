"""Keeps text that was redacted in a record from being written to it again.

A record holds nothing from which redacted text could be computed. So the text is learned anew from
a log or request that still has the redacted message: it is what that has and the record lacks.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from turnrec._core.types import Entry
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
# A token that merely stood in a redacted message must be this long to count as a credential.
_SHORTEST_CREDENTIAL = 12
_PUNCTUATION = "\"'`()[]{}<>.,:;"
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def looks_like_credential(text: str) -> bool:
    """Whether a text looks like an API key or a code, which is a secret in any conversation."""
    return len(text) >= _SHORTEST_WORD and bool(re.fullmatch(r"(?a)(?=.*\d)[\w+/=.-]+", text))


def _possible_secrets_in(text: str) -> set[str]:
    """The lines, words and tokens of a text that are long enough to be a secret."""
    lines = {line.strip() for line in text.splitlines()}
    words = {word.strip(_PUNCTUATION) for word in text.split()}.union(_ASCII_TOKEN.findall(text))
    found = {line for line in lines if len(line) >= _SHORTEST_LINE}
    for word in words:
        if len(word) >= (_SHORTEST_WITH_DIGIT if re.search(r"\d", word) else _SHORTEST_WORD):
            found.add(word)
    return {each for each in found if REDACTED[1:-1] not in each}


def possible_secrets(entries: Iterable[Entry]) -> set[str]:
    """The lines, words and tokens in the entries' parts, apart from notes that an export added."""
    found: set[str] = set()
    for part in chain.from_iterable(map(parts_of, entries)):
        for text in texts.of_part(without(part, "vendor", "opaque")):
            for frame, content, _ in wording.split_frames(escapes.plain(text)):
                if frame != "note":
                    found |= _possible_secrets_in(content)
    return found


def redacted_words(entry: Entry, cleaned: str) -> list[str]:
    """The single words by which a message differs from the cleaned text of a redacted one."""
    passages = redacted_passages(text_of(parts_of(entry)), cleaned) or []
    return passages if all(len(each.split()) == 1 for each in passages) else []


class RemovedText:
    """What is known of the text that was redacted in one record. It is never stored."""

    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.credentials: set[str] = set()  # The strings that are a secret in any conversation.
        self.message_keys: set[Key] = set()  # Of the messages that held the strings.
        self._seen: set[str] = set()  # The redacted items whose text has been learned.
        # In lower case, the `possible_secrets` of the first `_read` entries of `_index`.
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

    def hold_back_paraphrases(self, match: Match) -> None:
        """While some redacted text is unknown, holds back each new message that may repeat it."""
        if not self.is_complete(match.index):
            for entry in _possible_paraphrases(match):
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
                self._add(index, _possible_secrets_in(passage), shortest_credential=_SHORTEST_WORD)
                self.strings.add(passage)
        else:
            self.hold_back_new_text(index, entry)
        # An export that was made after the redaction shows nothing of the text.
        if REDACTED not in text and wording.CALL_REDACTED not in text:
            self._seen.update(redacted)
            self.message_keys.add(message_key(entry))

    def learn_notes(self, index: RecordIndex, notes: Iterable[Entry]) -> None:
        """Learns from the incoming notes whose stored `meta` is redacted."""
        for note in notes:
            stored = index.notes.get((note["kind"], note.get("time")), ())
            if any("redacted" in each.get("meta", {}) for each in stored):
                self._learn_meta(index, note)

    def hold_back_new_text(self, index: RecordIndex, entry: Entry) -> None:
        """Treats all text of a message that cannot be read in the record as redacted."""
        self._add(index, possible_secrets([entry]))

    def _possible_redacted_items(self, index: RecordIndex, entry: Entry) -> Iterator[str]:
        """The ids of the redacted items that an unmatched incoming node may be a copy of."""
        for stored in index.at_time.get(entry.get("time", ""), ()):
            if stored.get("role") == entry.get("role"):
                yield stored["id"]
        for id in index.cleaned.keys() - self._seen:
            if redacted_words(entry, index.cleaned[id]):
                yield id

    def _learn_meta(self, index: RecordIndex, entry: Entry) -> None:
        """Learns only what looks like a credential. Most of a `meta` is names and settings."""
        values = map(escapes.plain, texts.of_meta(entry.get("meta", {})))
        tokens = (token for text in values for token in _ASCII_TOKEN.findall(text))
        mixed = filter(mixes_letters_and_digits, tokens)
        self._add(index, {t for t in mixed if len(t) >= _SHORTEST_WORD and not _DATE.match(t)})

    def _add(
        self, index: RecordIndex, found: set[str], shortest_credential: int = _SHORTEST_CREDENTIAL
    ) -> None:
        """Adds what was `found` to `strings`, except what can still be read in the record."""
        if not (found := found - self.strings):
            return
        if index is not self._index:
            self._index, self._readable, self._read = index, set(), 0
        self._readable.update(map(str.lower, possible_secrets(index.record[self._read :])))
        self._read = len(index.record)
        for string in found:
            if string.lower() not in self._readable:
                self.strings.add(string)
                if len(string) >= shortest_credential and looks_like_credential(string):
                    self.credentials.add(string)


def _possible_paraphrases(match: Match) -> Iterator[Entry]:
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

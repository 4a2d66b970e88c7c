"""Searches a conversation's entries for the texts of its input file."""

import json
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from turnrec._core.types import Entry
from turnrec._import.facts import file
from turnrec._import.foreign import Misshapen

# A number counts as text only in a member that has one of these names.
TEXT_MEMBERS = frozenset(
    {
        *("text", "content", "message", "value", "parts", "prompt", "summary"),
        *("thinking", "reasoning_content", "extracted_content", "title", "description"),
    }
)
# In characters: how far ahead a search always looks, and how much all wider ones may read.
_NEAR_SEARCH, _SEARCH_BUDGET = 4096, 1 << 28
_BATCH_SIZE = 256


def texts_in(value: object) -> list[str]:
    """The texts in a JSON value: its strings, and its numbers in `TEXT_MEMBERS`.

    A member's name is a text too if it has a space, since it is then content and no identifier.
    """
    found: list[str] = []
    _gather(value, "", found)
    return found


def _gather(value: object, name: str, found: list[str]) -> None:
    """Appends a value's texts to `found`. `name` is that of the member that holds the value."""
    if isinstance(value, dict):
        for name, member in value.items():
            if " " in name:
                found.append(name)
            if type(member) is str:
                found.append(member)
            else:
                _gather(member, name, found)
    elif isinstance(value, list):
        for element in value:
            if type(element) is str:
                found.append(element)
            else:
                _gather(element, name, found)
    elif isinstance(value, str):
        found.append(value)
    elif name in TEXT_MEMBERS and type(value) in (int, float):
        found.append(str(value))


def text_batches(entries: Sequence[Entry]) -> Iterator[set[str]]:
    """The entries' texts, in sets of nearby entries, which repeat most of their short texts.

    The texts of all parts come first, since a search can often stop after those.
    """
    batches = [entries[at : at + _BATCH_SIZE] for at in range(0, len(entries), _BATCH_SIZE)]
    for batch in batches:
        yield set(texts_in([entry.get("parts") for entry in batch]))
    for batch in batches:
        yield set(texts_in([{**entry, "parts": None} for entry in batch]))


def exact_matches(texts: Collection[str], wanted: Container[str]) -> set[str]:
    """The `wanted` texts that are in `texts`, or are a string within one that is JSON."""
    found: set[str] = set()
    while texts:
        nested: list[str] = []
        for text in texts:
            if text in wanted:
                found.add(text)
            elif text.lstrip()[:1] in ("{", "[", '"'):
                try:
                    _gather(json.loads(text.strip()), "", nested)
                except (ValueError, RecursionError):
                    continue
        texts = nested
    return found


def lines_in(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


class TextFinder:
    """Finds input texts that an importer has split, joined, wrapped or stored as a file.

    `sought` are the texts that `holds` will be asked about. `unchanged` are the input texts that
    are in the entries exactly. Those are not searched, since a short text could be found in one by
    chance. `lost` are texts whose loss is counted already, and their lines count as found.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        unchanged: Container[str],
        sought: Iterable[str],
        lost: Iterable[str] = (),
    ) -> None:
        self._lines = {line for text in lost for line in lines_in(text)}
        self._files: set[str] = set()
        # The last line of each result whose text may continue in another turn.
        self._result_ends: list[str] = []
        changed = [line for entry in entries for line in self._add_entry(entry, unchanged)]
        for text in chain.from_iterable(text_batches(entries)):
            if text in unchanged:
                self._lines.add(text.strip())
            elif text not in self._files:
                self._lines.update(lines_in(text))
        # Most lines come through unchanged. Only the others can have a sought line inside them.
        wanted = {line for text in sought for line in lines_in(text)}
        self._changed_text = "\n".join(line for line in changed if line not in wanted)
        self._result_ends.sort()
        self._last_match = 0
        self._search_budget = 64 * len(self._changed_text) + _SEARCH_BUDGET

    def _add_entry(self, entry: Entry, unchanged: Container[str]) -> list[str]:
        """Indexes an entry. Returns the lines of its parts and title, if any was changed."""
        parts = [p for part in entry.get("parts", ()) for p in (part, *part.get("content", ()))]
        for part in parts:
            if "data" in part:
                self._files.add(part["data"])
                if part.get("media_type") == "text/plain":
                    self._lines.update(lines_in(b64decode(part["data"]).decode(errors="replace")))
        texts = [part["text"] for part in parts if "text" in part]
        for piece in (piece for part in parts for piece in part.get("content", ())):
            if "text" in piece and piece["text"] not in unchanged:
                self._result_ends += lines_in(piece["text"])[-1:]
        if "title" in entry.get("meta", ()):
            texts += texts_in(entry["meta"]["title"])
        if all(text in unchanged for text in texts):
            return []
        lines = lines_in("".join(texts))  # A text may have been cut in the middle of a line.
        self._lines.update(lines)
        return lines

    def has_lines(self, text: str) -> bool:
        """Whether each line of the text is a whole line in the entries."""
        return text.strip() in self._lines or self._lines.issuperset(lines_in(text))

    def holds(self, text: str) -> bool:
        """Whether the entries have all of the text: as a file, or each line in some form."""
        if self.has_lines(text) or self._has_file(text):
            return True
        lines = (line for line in lines_in(text) if line not in self._lines)
        return all(self._continues_result(line) or self._find(line) for line in lines)

    def _continues_result(self, line: str) -> bool:
        """Whether the line's start ends a result, and its remainder is held elsewhere."""
        at = bisect_right(self._result_ends, line)
        if not at or not line.startswith(end := self._result_ends[at - 1]):
            return False
        rest = line.removeprefix(end).lstrip()
        return rest in self._lines or self._find(rest)

    def _has_file(self, text: str) -> bool:
        with suppress(Misshapen):
            if self._files:
                part = file(uri=text) if text.startswith("data:") else file(data=text)
                return part.get("data") in self._files
        return False

    def _find(self, line: str) -> bool:
        """Whether the line is within a text that an importer changed.

        The search starts at the last match, since texts mostly come in the entries' order.
        `_search_budget` keeps the time linear even if they do not.
        """
        at = self._changed_text.find(
            line, self._last_match, self._last_match + len(line) + _NEAR_SEARCH
        )
        if at < 0 and self._search_budget > 0:
            self._search_budget -= len(self._changed_text)
            at = self._changed_text.find(line, self._last_match)
            at = self._changed_text.find(line, 0, self._last_match + len(line)) if at < 0 else at
        if at >= 0:
            self._last_match = at
        return at >= 0

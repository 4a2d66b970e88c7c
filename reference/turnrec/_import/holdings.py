"""Whether a record holds a text. This looks at the entries, and takes no importer's word."""

import json
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress

from turnrec._core.types import Entry
from turnrec._import.facts import file
from turnrec._import.foreign import Misshapen

# A number is no text, unless it stands in a member that has one of these names.
TEXT_MEMBERS = frozenset(
    {
        *("text", "content", "message", "value", "parts", "prompt", "summary"),
        *("thinking", "reasoning_content", "extracted_content", "title", "description"),
    }
)
# In characters: how far ahead a search always looks, and how much all wider ones may read.
_NEAR, _EFFORT = 4096, 1 << 28
_BATCH = 256


def texts_in(value: object) -> list[str]:
    """Each piece of text in a JSON value. A member's name is one if it has a space."""
    found: list[str] = []
    _gather(value, "", found)
    return found


def _gather(value: object, name: str, found: list[str]) -> None:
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


def texts_of(entries: Sequence[Entry]) -> Iterator[str]:
    """Each text in the entries at least once. Nearby entries repeat most of their short texts."""
    for at in range(0, len(entries), _BATCH):
        yield from set(texts_in(list(entries[at : at + _BATCH])))


def held_whole(texts: Iterable[str], wanted: Container[str]) -> Iterator[str]:
    """The wanted texts that are among `texts`, or within one that is JSON, as arguments are."""
    for text in texts:
        if text in wanted:
            yield text
        elif text.lstrip()[:1] in ("{", "[", '"'):
            try:
                yield from held_whole(texts_in(json.loads(text.strip())), wanted)
            except (ValueError, RecursionError):
                continue


def lines_in(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


class Holdings:
    """Finds the texts that an importer has cut, joined, wrapped or made a file of.

    `sought` are the texts to find. `whole` are the original's texts that the entries hold as they
    are: nothing is looked for within one, where a short text could be found by chance. `lost` are
    texts that a loss covers already.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        whole: Container[str],
        sought: Iterable[str],
        lost: Iterable[str] = (),
    ) -> None:
        self._lines = {line for text in lost for line in lines_in(text)}
        self._files: set[str] = set()
        self._result_ends: list[
            str
        ] = []  # The last lines of results that may go on in another turn.
        reworked = [line for entry in entries for line in self._add_entry(entry, whole)]
        for text in texts_of(entries):
            if text in whole:
                self._lines.add(text.strip())
            elif text not in self._files:
                self._lines.update(lines_in(text))
        # Most lines come through unchanged. Only the others can have a sought line inside them.
        wanted = {line for text in sought for line in lines_in(text)}
        self._reworked = "\n".join(line for line in reworked if line not in wanted)
        self._result_ends.sort()
        self._at = 0
        self._effort = 64 * len(self._reworked) + _EFFORT

    def _add_entry(self, entry: Entry, whole: Container[str]) -> list[str]:
        """Takes in an entry, and gives the lines of its parts or title if those were reworked."""
        parts = [p for part in entry.get("parts", ()) for p in (part, *part.get("content", ()))]
        for part in parts:
            if "data" in part:
                self._files.add(part["data"])
                if part.get("media_type") == "text/plain":
                    self._lines.update(lines_in(b64decode(part["data"]).decode(errors="replace")))
        texts = [part["text"] for part in parts if "text" in part]
        for piece in (piece for part in parts for piece in part.get("content", ())):
            if "text" in piece and piece["text"] not in whole:
                self._result_ends += lines_in(piece["text"])[-1:]
        if "title" in entry.get("meta", ()):
            texts += texts_in(entry["meta"]["title"])
        if all(text in whole for text in texts):
            return []
        lines = lines_in("".join(texts))  # A text may have been cut in the middle of a line.
        self._lines.update(lines)
        return lines

    def has_lines(self, text: str) -> bool:
        return text.strip() in self._lines or self._lines.issuperset(lines_in(text))

    def holds(self, text: str) -> bool:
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
        """Whether a reworked text has the line. The search goes on from the last match, since texts
        mostly come in the entries' order. `_effort` keeps the time linear even if they do not.
        """
        at = self._reworked.find(line, self._at, self._at + len(line) + _NEAR)
        if at < 0 and self._effort > 0:
            self._effort -= len(self._reworked)
            at = self._reworked.find(line, self._at)
            at = self._reworked.find(line, 0, self._at + len(line)) if at < 0 else at
        if at >= 0:
            self._at = at
        return at >= 0

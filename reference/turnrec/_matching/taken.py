"""What someone took out of a record. The original still has it, and must not bring it back."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from turnrec._core.context import items_at
from turnrec._core.digests import redacted_part
from turnrec._core.graph import Link
from turnrec._core.marks import fitted
from turnrec._core.parts import HARNESS, REDACTED, by, only, parts_of, text
from turnrec._core.types import Entry, Part
from turnrec._files.compose import salted
from turnrec._matching.content import squeezed, words_of
from turnrec._matching.match import Match

# Anything shorter may be said again by chance.
_TELLING, _TELLING_LINE, _TELLING_WORD = 32, 12, 6


class Taken:
    def __init__(self, match: Match) -> None:
        self._match, self._known = match, match.known
        known = match.known
        others = [link for link in known.deliberate if link.id not in match.claimed]
        ours = fitted(known.record) if others else set()
        # Both are by first version.
        self._edits: dict[str, Link] = {}
        self._trims: dict[str, Link] = {}
        for link in (link for link in others if link.id not in ours):
            if link.replaces:
                self._edits[known.first(link.id)] = link
                continue
            kept = {known.first(each.id) for each in (*(link.context or ()), *link.sources)}
            for first in (known.first(each.id) for each in items_at(link.parent)):
                if first not in kept:
                    self._trims[first] = link
            for each in link.context or ():
                self._trims.pop(known.first(each.id), None)

    def shown(self, ids: Iterable[str], held: set[str], line: int) -> list[str]:
        """The items as edited, less those that were trimmed. The record `held` some at `line`."""
        shown = []
        for id in ids:
            first = self._known.first(id)
            since = line if id in held else 0
            edit, trim = self._edits.get(first), self._trims.get(first)
            if trim and trim.line > since:
                continue
            later = edit and id in self._known.links and edit.line > self._known.links[id].line
            shown.append(edit.id if edit and later and edit.line > since else id)
        return list(dict.fromkeys(shown))

    def touches(self, id: str) -> bool:
        """Whether someone took anything out of the message."""
        known = self._known
        if id not in known.links:
            return False
        redacted = any(known.links[each].redacted for each in known.versions(id))
        return redacted or known.first(id) in self._edits or known.first(id) in self._trims

    @cached_property
    def _parts(self) -> list[tuple[Entry, Part, str]]:
        """The original's parts that were taken out, each with what is left of its message."""
        known, match = self._known, self._match
        found = list(match.hidden)
        for id, items in match.items.items() if self._edits or self._trims else ():
            if any(known.first(i) in self._edits or known.first(i) in self._trims for i in items):
                entry = match.original[id]
                found += [(entry, part) for part in entry.get("parts", ())]
        parts = []
        for entry, part in found:
            shown = self.shown(match.items.get(entry["id"], ()), set(), 0)
            held = (known.record[id] for id in shown if id in known.links)
            left = "\n".join(words_of(each) for item in held for each in parts_of(item))
            if words_of(part) not in left:
                parts.append((entry, part, left))
        return parts

    @cached_property
    def _starts(self) -> dict[str, list[tuple[str, str | None]]]:
        """Their words and times, by how the words start."""
        starts: dict[str, list[tuple[str, str | None]]] = {}
        for entry, part, _ in self._parts:
            words = squeezed(words_of(part))
            starts.setdefault(words[:_TELLING], []).append((words, entry.get("time")))
        return starts

    @cached_property
    def _passages(self) -> list[str]:
        """Longest first."""
        passages = {each for _, part, left in self._parts for each in _passages(part, left)}
        return sorted(passages, key=len, reverse=True)

    @cached_property
    def _redacted(self) -> set[str]:
        hidden = {id(part) for _, part in self._match.hidden}
        parts = ((part, left) for _, part, left in self._parts if id(part) in hidden)
        return {each for part, left in parts for each in _passages(part, left)}

    def repeats(self, entry: Entry) -> bool:
        """Whether a turn says anew what was redacted, as an agent that still has it may."""
        said = (words_of(part) for part in entry["parts"] if self._match.hidden)
        return any(not self._redacted.isdisjoint(chain(*_pieces(words))) for words in said)

    def cleaned(self, part: Part) -> Part:
        """A new summary's part, less the passages that it repeats."""
        words = part.get("text", "")
        for passage in self._passages if words else ():
            words = words.replace(passage, REDACTED)
        return part if words == part.get("text", "") else by(HARNESS, text(words))

    def is_copied(self, entry: Entry, part: Part) -> bool:
        """Whether a new entry's part repeats what was taken out, and was not said anew."""
        if not self._parts:
            return False
        if entry["type"] == "compaction":
            return self.cleaned(part) is not part
        words, time = squeezed(words_of(part)), entry.get("time")
        unsaid = time is None or "thread" in entry or "replaces" in entry
        for old, old_time in self._starts.get(words[:_TELLING], ()):
            # An agent cuts a long copy short in its middle.
            cut = self._match.agent and words[-_TELLING:] == old[-_TELLING:]
            if words.startswith(old) or old.startswith(words) or cut:
                least = _TELLING_LINE if time and time == old_time else _TELLING if unsaid else None
                if least and len(words) >= least:
                    return True
        return False


def _pieces(words: str) -> tuple[list[str], list[str]]:
    """A text's lines, and its words."""
    return [line.strip() for line in words.splitlines()], re.findall(r"\w[\w+/=@.-]*\w", words)


def _passages(part: Part, left: str) -> Iterator[str]:
    """The lines that were taken out of a part and, where the rest was kept, the words."""
    lines, words = _pieces(words_of(part))
    yield from (line for line in lines if len(line) >= _TELLING_LINE and line not in left)
    for word in words:
        # In a message that is gone, only what looks like a key or a number is told apart.
        telling = bool(left.strip()) or (not word.isalpha() and re.search(r"\d", word))
        if telling and len(word) >= _TELLING_WORD and word not in left:
            yield word


def withheld(part: Part) -> Part:
    """The part in redacted form. Its salt is kept nowhere, so its digest tells nothing."""
    kept: Part = redacted_part(salted(only(part, "type", "author", "origin", "call")))
    return kept

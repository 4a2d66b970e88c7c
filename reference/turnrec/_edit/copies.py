"""Finds what was copied from redacted units, such as a handoff's cut that splits a secret."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._edit import texts
from turnrec._edit.literals import DISTINCT_LENGTH, MIN_LENGTH, SharedSubstrings
from turnrec._edit.search import Patterns, matched_in
from turnrec._history.marks import copied_from, fitted
from turnrec._history.parts import parts_of, without
from turnrec._history.vendor import json_object
from turnrec._history.versions import briefings_of

_CALLS = ("tool_call", "tool_result")


@dataclass
class Copy:
    """The indexes of an entry's parts that were copied from the redacted entry `origin`."""

    origin: str
    parts: set[int] = field(default_factory=set)
    # Whether `origin` is redacted entirely, so that nothing of these parts may be kept.
    is_named: bool = False


class Copies:
    """Finds the copies in a record. `found` has them by entry id.

    `matches` has the indexes of the parts in which `patterns` match, by entry id. `named` has the
    ids of the entries that are redacted entirely. `fragments` finds any fragment of a match.
    """

    def __init__(
        self,
        record: Record,
        matches: Mapping[str, Collection[int]],
        named: Collection[str],
        patterns: Patterns,
    ) -> None:
        self._record, self._matches, self._named = record, matches, named
        origin_of = {
            match: id
            for id in reversed(list(matches))
            for match in sorted(matched_in(texts.of_parts(record[id]["parts"]), patterns))
        }
        self.fragments = SharedSubstrings(origin_of, MIN_LENGTH)
        self._long_fragments = SharedSubstrings(origin_of, DISTINCT_LENGTH)
        self._fitting_ids, self._briefings = fitted(record), briefings_of(record)
        self._links = graph_of(record).links
        self.found: dict[str, Copy] = {}
        # For each entry, the ids of the redacted entries that it was made from, in order.
        self._origins = {id: {id: None} for id in (*matches, *named)}
        for link in self._links.values():
            entry = record[link.id]
            made_from = [each.id for each in (*link.sources, link.replaces) if each]
            if link.id in self._briefings and link.replaces is None:
                self._add_briefing(entry)
            elif origins := [origin for id in made_from for origin in self._origins.get(id, ())]:
                self._origins.setdefault(link.id, {}).update(dict.fromkeys(origins))
                for origin in dict.fromkeys(origins):
                    self._add(entry, origin, self._copied_parts(entry, origin))
            if made_from or link.id in self._briefings:
                # What it was made from may have been redacted earlier, so that the match is in some
                # other entry. A fragment of the matched text still shows the copy.
                for index, part in enumerate(entry["parts"]):
                    if fragment := self._long_fragments.first_in(texts.of_part(part)):
                        origin = next(id for text, id in origin_of.items() if fragment in text)
                        self._add(entry, origin, [index])

    def has_copied_meta(self, entry: Entry) -> bool:
        """Whether the entry's `meta` repeats redacted text, as a title or a preview does."""
        meta = entry.get("meta", {})
        if entry["type"] != "header" and entry["id"] not in self._matches:
            return False
        if self._long_fragments.first_in(texts.of_meta(meta)):
            return True
        return entry["type"] == "header" and self._is_copied_title(meta.get("title"))

    def _is_copied_title(self, title: object) -> bool:
        """Whether a title starts with text from an entry that is redacted entirely."""
        start = " ".join(title.split())[: 2 * DISTINCT_LENGTH] if isinstance(title, str) else ""
        start = start.rstrip(" .\u2026")
        parts = (part for id in self._named for part in self._record[id].get("parts", ()))
        contents = (" ".join(text.split()) for part in parts for text in texts.of_part(part))
        return len(start) >= DISTINCT_LENGTH and any(start in text for text in contents)

    def _add(self, entry: Entry, origin: str, indexes: Iterable[int]) -> None:
        if parts := {index for index in indexes if "redacted" not in entry["parts"][index]}:
            copy = self.found.setdefault(entry["id"], Copy(origin))
            copy.parts |= parts
            copy.is_named |= origin in self._named
            self._origins.setdefault(entry["id"], {})[origin] = None

    def _removed_parts(self, origin: str) -> list[Part]:
        parts = parts_of(self._record[origin])
        return parts if origin in self._named else [parts[index] for index in self._matches[origin]]

    def _copied_parts(self, entry: Entry, origin: str) -> Iterable[int]:
        """The indexes of a replacement's parts that hold something of the origin."""
        removed, first = self._removed_parts(origin), self._links[entry["id"]]
        while first.replaces and first.id != origin:
            first = first.replaces
        if first.id != origin:
            return _parts_that_list(entry, removed) if first.id in self._briefings else ()
        is_cut, is_named = entry["id"] in self._fitting_ids, origin in self._named
        # An original that is redacted already cannot be compared, so all of its replacement goes.
        if is_named and (is_cut or any("redacted" in part for part in removed)):
            return range(len(entry["parts"]))
        if is_named or is_cut:
            return (n for n, part in enumerate(entry["parts"]) if _is_from(part, removed))
        return ()

    def _add_briefing(self, briefing: Entry) -> None:
        """Adds the briefing's parts that list an earlier call or result which is being redacted."""
        sources, line = copied_from(briefing), self._links[briefing["id"]].line
        earlier = [id for id in self._origins if self._links[id].line < line]
        for id in earlier:
            for origin in self._origins[id]:
                removed = self._removed_parts(origin)
                if sources is None:  # Its `meta` does not say what each part was copied from.
                    self._add(briefing, origin, _parts_that_list(briefing, removed))
                elif any(part["type"] in _CALLS for part in removed):
                    self._add(briefing, origin, (n for n, ids in enumerate(sources) if id in ids))


def _parts_that_list(briefing: Entry, removed: Sequence[Part]) -> Iterator[int]:
    """The indexes of a briefing's parts whose text lists a removed call or result."""
    contents = [each for part in removed if part["type"] in _CALLS for each in _contents(part)]
    shared = SharedSubstrings(contents, DISTINCT_LENGTH)
    short = [
        json.dumps(each, ensure_ascii=False) for each in contents if len(each) < DISTINCT_LENGTH
    ]
    # A call that is redacted already cannot be compared, so any list may be from it.
    is_unreadable = any(part["type"] in _CALLS and "redacted" in part for part in removed)
    for index, part in enumerate(briefing["parts"]):
        text = part.get("text", "") if part["type"] == "text" else ""
        lists = text.partition("\n")[2]  # The first line is the list's heading.
        if (
            (is_unreadable and lists)
            or shared.first_in([lists])
            or any(each in lists for each in short)
        ):
            yield index


def _contents(part: Part) -> list[str]:
    """What a part says, without its escapes or the names of its arguments."""
    is_call = part["type"] == "tool_call" and "arguments" in part
    arguments = json_object(part["arguments"]) if is_call else None
    if arguments is not None:
        return list(texts.of_value(list(arguments.values())))
    return list(texts.of_part(without(part, "vendor", "opaque")))


def _is_from(part: Part, removed: Sequence[Part]) -> bool:
    """Whether a replacement's part is one of the removed parts, or has text from one."""
    if part["type"] in _CALLS and "call" in part:
        return any((p["type"], p.get("call")) == (part["type"], part["call"]) for p in removed)
    own, theirs = _contents(part), [text for each in removed for text in _contents(each)]
    is_contained = any(text.strip() and text in other for text in own for other in theirs)
    return is_contained or bool(SharedSubstrings(own, DISTINCT_LENGTH).first_in(theirs))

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
    # Whether `origin` is redacted as a whole, so that nothing of these parts may be kept.
    whole: bool = False


class Copies:
    """`found` has the copies in a record, by entry id.

    `hits` has the indexes of the parts to redact, by entry id. `whole` has the ids of the entries
    that are to be redacted entirely. `pieces` finds any piece of the text that matched.
    """

    def __init__(
        self,
        record: Record,
        hits: Mapping[str, Collection[int]],
        whole: Collection[str],
        patterns: Patterns,
    ) -> None:
        self._record, self._hits, self._whole = record, hits, whole
        matches = {
            match: id
            for id in reversed(list(hits))
            for match in sorted(matched_in(texts.of_parts(record[id]["parts"]), patterns))
        }
        self._long_pieces, self.pieces = (
            SharedSubstrings(matches, DISTINCT_LENGTH),
            SharedSubstrings(matches, MIN_LENGTH),
        )
        self._by_handoff, self._briefings = fitted(record), briefings_of(record)
        self.found: dict[str, Copy] = {}
        # For each entry, the ids of the redacted entries that it was made from, in order.
        self._origins = {id: {id: None} for id in (*hits, *whole)}
        for link in graph_of(record).links.values():
            entry = record[link.id]
            made_from = [each.id for each in (*link.sources, link.replaces) if each]
            if link.id in self._briefings and link.replaces is None:
                self._add_briefing(entry)
            elif origins := [origin for id in made_from for origin in self._origins.get(id, ())]:
                self._origins.setdefault(link.id, {}).update(dict.fromkeys(origins))
                for origin in dict.fromkeys(origins):
                    self._add(entry, origin, self._copied_parts(entry, origin))
            if made_from or link.id in self._briefings:
                # Its own original may be redacted already, while another version holds the match.
                for index, part in enumerate(entry["parts"]):
                    if piece := self._long_pieces.first_in(texts.of_part(part)):
                        self._add(entry, next(matches[m] for m in matches if piece in m), [index])

    def is_in_meta(self, entry: Entry) -> bool:
        """Whether a `meta` repeats redacted text, as a title or a preview of a message does."""
        meta = entry.get("meta", {})
        if entry["type"] != "header":
            return entry["id"] in self._hits and bool(
                self._long_pieces.first_in(texts.of_meta(meta))
            )
        title = meta.get("title")
        start = " ".join(title.split())[: 2 * DISTINCT_LENGTH] if isinstance(title, str) else ""
        start = start.rstrip(" .\u2026")
        parts = (part for id in self._whole for part in self._record[id].get("parts", ()))
        contents = (" ".join(text.split()) for part in parts for text in texts.of_part(part))
        copied = len(start) >= DISTINCT_LENGTH and any(start in text for text in contents)
        return copied or bool(self._long_pieces.first_in(texts.of_meta(meta)))

    def _add(self, entry: Entry, origin: str, indexes: Iterable[int]) -> None:
        if parts := {index for index in indexes if "redacted" not in entry["parts"][index]}:
            copy = self.found.setdefault(entry["id"], Copy(origin))
            copy.parts |= parts
            copy.whole |= origin in self._whole
            self._origins.setdefault(entry["id"], {})[origin] = None

    def _removed_parts(self, origin: str) -> list[Part]:
        parts = parts_of(self._record[origin])
        return parts if origin in self._whole else [parts[index] for index in self._hits[origin]]

    def _copied_parts(self, entry: Entry, origin: str) -> Iterator[int]:
        """The parts of a replacement that hold something of the origin."""
        links, removed = graph_of(self._record).links, self._removed_parts(origin)
        link, first = links[entry["id"]], links[entry["id"]]
        while first.replaces and first.id != origin:
            first = first.replaces
        if first.id in self._briefings and first.id != origin:
            yield from self._listing_parts(entry, removed)
        elif first.id == origin and (origin in self._whole or link.id in self._by_handoff):
            # An original that is redacted already cannot be compared, so all of its copy goes.
            is_copy = link.id in self._by_handoff or any("redacted" in part for part in removed)
            everything = origin in self._whole and is_copy
            yield from (
                n for n, p in enumerate(entry["parts"]) if everything or _is_from(p, removed)
            )

    def _add_briefing(self, briefing: Entry) -> None:
        sources, links = copied_from(briefing), graph_of(self._record).links
        for id, origins in list(self._origins.items()):
            for origin in origins if links[id].line < links[briefing["id"]].line else ():
                removed = self._removed_parts(origin)
                if sources is None:
                    self._add(briefing, origin, self._listing_parts(briefing, removed))
                elif any(part["type"] in _CALLS for part in removed):
                    self._add(briefing, origin, (n for n, ids in enumerate(sources) if id in ids))

    def _listing_parts(self, briefing: Entry, removed: Sequence[Part]) -> Iterator[int]:
        """The parts of a briefing that list a removed call or result, found by their text."""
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

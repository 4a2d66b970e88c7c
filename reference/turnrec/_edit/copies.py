"""What was copied from a redacted unit goes with it, even where a pattern would miss the piece."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._edit import texts
from turnrec._edit.literals import LEAST, TELLING, Runs
from turnrec._edit.matching import Patterns, matched_in
from turnrec._history.marks import copied_from, fitted
from turnrec._history.parts import parts_of, without
from turnrec._history.vendor import json_object
from turnrec._history.versions import briefings_of

_CALLS = ("tool_call", "tool_result")


@dataclass
class Copy:
    """The parts of an entry that go because of what is redacted in `origin`."""

    origin: str
    parts: set[int] = field(default_factory=set)
    # Whether `origin` goes as a whole, so that nothing of these parts may be kept.
    whole: bool = False


class Copies:
    """`hits` has the parts that are redacted, by entry and index. `whole` are named entries."""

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
        self._telling, self.pieces = Runs(matches, TELLING), Runs(matches, LEAST)
        self._ours, self._briefings = fitted(record), briefings_of(record)
        self.found: dict[str, Copy] = {}
        # For each entry, the redacted ones that went into it.
        self._origins = {id: {id: None} for id in (*hits, *whole)}
        for link in graph_of(record).links.values():
            entry = record[link.id]
            read = [each.id for each in (*link.sources, *filter(None, [link.replaces]))]
            if link.id in self._briefings and link.replaces is None:
                self._briefing(entry)
            elif origins := [origin for id in read for origin in self._origins.get(id, ())]:
                self._origins.setdefault(link.id, {}).update(dict.fromkeys(origins))
                for origin in dict.fromkeys(origins):
                    self._add(entry, origin, self._copied(entry, origin))
            if read or link.id in self._briefings:
                # Its own original may be redacted already, while another version holds the match.
                for index, part in enumerate(entry["parts"]):
                    if piece := self._telling.first_in(texts.of_part(part)):
                        self._add(entry, next(matches[m] for m in matches if piece in m), [index])

    def is_in_meta(self, entry: Entry) -> bool:
        """A title is often a message's first words, and a turn's `meta` may preview its text."""
        meta = entry.get("meta", {})
        if entry["type"] != "header":
            return entry["id"] in self._hits and bool(self._telling.first_in(texts.of_meta(meta)))
        title = meta.get("title")
        start = " ".join(title.split())[: 2 * TELLING] if isinstance(title, str) else ""
        start = start.rstrip(" .\u2026")
        parts = (part for id in self._whole for part in self._record[id].get("parts", ()))
        said = (" ".join(text.split()) for part in parts for text in texts.of_part(part))
        copied = len(start) >= TELLING and any(start in text for text in said)
        return copied or bool(self._telling.first_in(texts.of_meta(meta)))

    def _add(self, entry: Entry, origin: str, indexes: Iterable[int]) -> None:
        if parts := {index for index in indexes if "redacted" not in entry["parts"][index]}:
            copy = self.found.setdefault(entry["id"], Copy(origin))
            copy.parts |= parts
            copy.whole |= origin in self._whole
            self._origins.setdefault(entry["id"], {})[origin] = None

    def _going(self, origin: str) -> list[Part]:
        parts = parts_of(self._record[origin])
        return parts if origin in self._whole else [parts[index] for index in self._hits[origin]]

    def _copied(self, entry: Entry, origin: str) -> Iterator[int]:
        """The parts of a replacement that hold something of the origin."""
        links, going = graph_of(self._record).links, self._going(origin)
        link, first = links[entry["id"]], links[entry["id"]]
        while first.replaces and first.id != origin:
            first = first.replaces
        if first.id in self._briefings and first.id != origin:
            yield from self._listing(entry, going)
        elif first.id == origin and (origin in self._whole or link.id in self._ours):
            # An original that is redacted already cannot be compared, so all of its copy goes.
            sure = link.id in self._ours or any("redacted" in part for part in going)
            everything = origin in self._whole and sure
            yield from (n for n, p in enumerate(entry["parts"]) if everything or _is_from(p, going))

    def _briefing(self, briefing: Entry) -> None:
        sources, links = copied_from(briefing), graph_of(self._record).links
        for id, origins in list(self._origins.items()):
            for origin in origins if links[id].line < links[briefing["id"]].line else ():
                going = self._going(origin)
                if sources is None:
                    self._add(briefing, origin, self._listing(briefing, going))
                elif any(part["type"] in _CALLS for part in going):
                    self._add(briefing, origin, (n for n, ids in enumerate(sources) if id in ids))

    def _listing(self, briefing: Entry, going: Sequence[Part]) -> Iterator[int]:
        """The same for a briefing that does not say where its lists are from."""
        said = [text for part in going if part["type"] in _CALLS for text in _plain(part)]
        runs = Runs(said, TELLING)
        short = [json.dumps(each, ensure_ascii=False) for each in said if len(each) < TELLING]
        # A call that is redacted already cannot be compared, so any list may be from it.
        blind = any(part["type"] in _CALLS and "redacted" in part for part in going)
        for index, part in enumerate(briefing["parts"]):
            words = part.get("text", "") if part["type"] == "text" else ""
            lists = words.partition("\n")[2]  # Its first line is its own words.
            if (blind and lists) or runs.first_in([lists]) or any(each in lists for each in short):
                yield index


def _plain(part: Part) -> list[str]:
    """What a part says, without its escapes or the names of its arguments."""
    is_call = part["type"] == "tool_call" and "arguments" in part
    arguments = json_object(part["arguments"]) if is_call else None
    if arguments is not None:
        return list(texts.of_value(list(arguments.values())))
    return list(texts.of_part(without(part, "vendor", "opaque")))


def _is_from(part: Part, going: Sequence[Part]) -> bool:
    """Whether a replacement's part is one of those that go, or holds some of one."""
    if part["type"] in _CALLS and "call" in part:
        return any((p["type"], p.get("call")) == (part["type"], part["call"]) for p in going)
    own, theirs = _plain(part), [text for each in going for text in _plain(each)]
    held = any(text.strip() and text in other for text in own for other in theirs)
    return held or bool(Runs(own, TELLING).first_in(theirs))

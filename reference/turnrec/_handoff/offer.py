"""What a recipient would be given if its window had no end."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from turnrec._core.errors import Error
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._formats import table
from turnrec._formats.row import Format
from turnrec._handoff.piece import Piece, new_piece
from turnrec._handoff.pins import mates, pins_of
from turnrec._handoff.target import Target
from turnrec._history.marks import import_reports
from turnrec._history.parts import (
    HARNESS,
    SYSTEM,
    author_of,
    calls_in,
    has_words,
    is_gone,
    is_persons,
    parts_of,
    seat,
)
from turnrec._history.versions import Versions
from turnrec._render import candidate
from turnrec._traits.shapes import word

_WORKING = ("assistant", "tool")


def asks(part: Part, item: Entry) -> bool:
    """Whether a person wrote the part, or a model that sets the task in a person's place."""
    in_user_seat = item.get("role") == "user" and author_of(part, item)["kind"] == "model"
    return "redacted" not in part and (in_user_seat or is_persons(part, item))


class Offer:
    """The items in their order. A **place** is an index into them."""

    def __init__(
        self,
        record: Record,
        target: Target,
        *,
        pins: Iterable[str] = (),
        quote: bool = False,
        restore: bool = True,
    ) -> None:
        self.record, self.target, self.restores, self._quote = record, target, restore, quote
        self.versions = versions = Versions(record)
        self.warnings = list(target.warnings)
        self.pins = pins_of(record, versions, pins, self.warnings)
        items = versions.context(uncut=restore)
        left_out = versions.left_out() if restore else []
        items = self._with(items, left_out)
        items, unreadable = versions.opened(self._with_pins(items), self._unreadable)
        restored: set[str] = set()
        # A later system prompt has taken the place of one that went into a summary.
        if restore and (earlier := versions.stands_for([*items, *left_out])):
            opened = {summary["id"] for summary in unreadable}
            earlier = [i for i in earlier if seat(i) not in SYSTEM and i["id"] not in opened]
            restored = {item["id"] for item in earlier}.difference(item["id"] for item in items)
            items = self._with(items, earlier)
        self.items = list(filter(self._is_wanted, items)) if target.for_agent else items
        # The id of each item's first version.
        self.firsts = versions.firsts(self.items)
        self._pieces: dict[int, Piece] = {}
        for place in versions.summaries(self.items):
            if self._unreadable(self.items[place]):
                gap: Entry = {"type": "compaction", "method": "gap", "author": HARNESS}
                self._pieces[place] = new_piece(gap, "gap", self.firsts[place])
                self.items[place] = self._pieces[place].entry
        if target.gets_nothing(record, self.items):
            raise Error("the context holds no message, so there is nothing to hand over")
        # The places of what stands behind a summary that the recipient can read.
        self.summarised = {p for p, item in enumerate(self.items) if item["id"] in restored}
        self.seats = list(map(seat, self.items))
        self.groups = _Groups(self.items)

    def piece(self, place: int) -> Piece:
        if place not in self._pieces:
            self._pieces[place] = Piece(self.items[place], "kept", self.firsts[place])
        return self._pieces[place]

    def _with(self, items: list[Entry], others: list[Entry]) -> list[Entry]:
        if not others:
            return items
        versions = self.versions
        present = set(versions.firsts(items))
        new = [i for i in others if versions.first(i["id"]) not in present and not is_gone(i)]
        # An earlier summary adds nothing to its own sources and a later summary.
        summaries = filter(versions.is_summary, (*items, *new))
        links = graph_of(self.record).links
        latest = max(summaries, key=lambda s: links[versions.first(s["id"])].line, default=None)
        needless = {i["id"] for i in new if versions.is_summary(i) and i is not latest}
        needless = {id for id in needless if versions.is_spare(self.record[id])}
        return versions.placed(items, [item for item in new if item["id"] not in needless])

    def _with_pins(self, items: list[Entry]) -> list[Entry]:
        if not self.pins:
            return items
        first, pinned = self.versions.first, dict[str, list[Entry]]()
        for id, pin in self.pins.items():
            pinned.setdefault(first(id), []).append(pin)
        kept = {v["id"]: v for item in items for v in pinned.get(first(item["id"]), [item])}
        present = {*map(first, kept), *pinned}
        missing = [pin for id, pin in self.pins.items() if id not in kept]
        needed = mates(self.record, self.versions, self.pins.values())
        missing += (mate for mate in needed if first(mate["id"]) not in present)
        return self.versions.placed(list(kept.values()), missing)

    def _unreadable(self, item: Entry) -> bool:
        """Whether it is a summary that is only ciphertext for someone else, and is not pinned."""
        if not self.versions.is_summary(item) or has_words(item):
            return False
        target = self.target
        blocks = [p for p in parts_of(item) if p["type"] == "other" and "opaque" in p]
        reader = candidate(self.record, table.terms(), (), (), target.recipient)
        quoted = self._quote or self.versions.was_quoted(item["id"])
        sent = target.profile.encrypted_summaries and not quoted
        if not blocks or (sent and any(reader.can_read(b, target.profile, item) for b in blocks)):
            return False
        if item["id"] in self.pins:
            self.warnings.append(f"the pin {item['id']} is encrypted for another recipient")
        return item["id"] not in self.pins

    def _is_wanted(self, item: Entry) -> bool:
        """The next agent brings its own system prompt and tools."""
        if item["id"] in self.pins:
            return True
        if self.is_agents_own(item):
            return False
        only_tools = {part["type"] for part in parts_of(item)} == {"tools"}
        return not only_tools and (seat(item) not in SYSTEM or item["author"]["kind"] != "harness")

    def is_agents_own(self, item: Entry) -> bool:
        """Whether an earlier agent told of itself here, in words that would mislead the next."""
        if not self.target.for_agent or item.get("role") != "user" or item["author"] != HARNESS:
            return False
        row = self._agents.get(self.versions.first(item["id"]))
        own = not any(asks(part, item) for part in item["parts"])
        return bool(own and row and row.agent and row.agent.about_itself(item))

    @cached_property
    def _agents(self) -> dict[str, Format]:
        return _from_agents(self.record)

    @cached_property
    def spoken(self) -> list[int]:
        """The places of the turns that hold words of whoever sets the task."""
        places = []
        for place, item in enumerate(self.items):
            if item["type"] == "turn" and item["role"] not in SYSTEM:
                for part in item["parts"]:
                    if asks(part, item) and not self.versions.is_summary(item):
                        places.append(place)
                        break
        return places

    @cached_property
    def requests(self) -> list[int]:
        """Those that wait for a reply. A command that the person ran is its tool's turn."""
        turns = ((place, self.items[place]) for place in self.spoken)
        return [
            p for p, turn in turns if turn["role"] == "user" and turn["author"]["kind"] != "tool"
        ]

    @cached_property
    def messages(self) -> list[int]:
        """Those that a person wrote."""
        turns = ((place, self.items[place]) for place in self.spoken)
        return [p for p, turn in turns if any(is_persons(part, turn) for part in turn["parts"])]

    @cached_property
    def answered(self) -> list[int]:
        """The places of the last reply with words before each request."""
        replies, since = [], -1
        for request in self.requests:
            for place in range(request - 1, since, -1):
                if self.seats[place] == "assistant" and has_words(self.items[place]):
                    replies.append(place)
                    break
            since = request
        return replies

    @cached_property
    def tools(self) -> int | None:
        """The place of the declarations that hold, which are the latest."""
        for place in reversed(range(len(self.items))):
            for part in parts_of(self.items[place]):
                if part["type"] == "tools":
                    return place
        return None

    @cached_property
    def noise(self) -> set[int]:
        """The places of a coding agent's own prompts, and of what it showed on its screen."""
        authors = enumerate(item["author"]["kind"] for item in self.items)
        own = [p for p, kind in authors if kind == "harness" and self.seats[p] not in _WORKING]
        if not own:
            return set()
        agents = self._agents
        noise = {place for place in own if self.firsts[place] in agents}.difference(self.spoken)
        start = 0  # Of the turns since the last reply.
        for reply in (place for place, each in enumerate(self.seats) if each == "assistant"):
            # What alone made the model reply, such as a finished task, is part of the work.
            if start in noise and noise.issuperset(run := range(start, reply)):
                noise -= {place for place in run if self.seats[place] == "user"}
            start = reply + 1
        return noise

    @cached_property
    def quoted(self) -> set[str | None]:
        """The first ids of what arrives as testimony. A call is quoted with its results."""
        if not self._quote and not any(handoff.quoted for handoff in self.versions.handoffs):
            return set()
        was_quoted, last = self.versions.was_quoted, len(self.items) - 1
        places = {
            member
            for place, first in enumerate(self.firsts)
            if self._quote or was_quoted(first)
            for member in self.groups[place]
        }
        if last in self.requests[-1:] and not was_quoted(self.items[last]["id"]):
            places.discard(last)  # It waits for the recipient's answer.
        return {self.firsts[place] for place in places if self.seats[place] not in SYSTEM}


class _Groups(dict[int, list[int]]):
    """For each place, all that go or stay with it: a call and its results."""

    def __init__(self, items: Sequence[Entry]) -> None:
        seen: dict[str, int] = {}
        for place, item in enumerate(items):
            for call in calls_in(item):
                if (earliest := seen.setdefault(call, place)) != place:
                    self._join(self[earliest], self[place])

    def __missing__(self, place: int) -> list[int]:
        return self.setdefault(place, [place])

    def _join(self, one: list[int], other: list[int]) -> None:
        if one is not other:
            one, other = (one, other) if len(one) >= len(other) else (other, one)
            one += other
            for member in other:
                self[member] = one


def _from_agents(record: Record) -> dict[str, Format]:
    """The turns that came from an agent's log, by id. An import's note follows its turns."""
    found: dict[str, Format] = {}
    rows = {name: row for name, row in table.FORMATS.items() if row.agent or row.logs_agents}
    reports, row = import_reports(record), None
    for entry in reversed(record[:]):
        if entry["id"] in reports:
            row = rows.get(word(reports[entry["id"]], "format"))
        elif row and entry["type"] == "turn":
            found[entry["id"]] = row
    return found

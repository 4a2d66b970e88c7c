"""What a recipient would be given if its window had no end."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from turnrec._core.errors import Error
from turnrec._core.parts import (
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
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._core.versions import Versions
from turnrec._formats import table
from turnrec._handoff.piece import Piece, new_piece
from turnrec._handoff.pins import mates, pins_of
from turnrec._handoff.target import Target
from turnrec._render import candidate


def asks(part: Part, item: Entry) -> bool:
    """Whether a person wrote the part, or a model that sets the task in a person's place."""
    in_user_seat = item.get("role") == "user" and author_of(part, item)["kind"] == "model"
    return "redacted" not in part and (in_user_seat or is_persons(part, item))


class Offer:
    """The pieces in their order. A **place** is an index into them."""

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
        current = {item["id"] for item in items}
        if restore:
            # A later system prompt has taken the place of one that went into a summary.
            earlier = versions.stands_for([*items, *left_out])
            opened = {summary["id"] for summary in unreadable}
            earlier = [i for i in earlier if seat(i) not in SYSTEM and i["id"] not in opened]
            items = self._with(items, earlier)
        self.pieces = [self._piece(item) for item in items if self._is_wanted(item)]
        self.items = [piece.entry for piece in self.pieces]
        if target.gets_nothing(record, self.items):
            raise Error("the context holds no message, so there is nothing to hand over")
        # The places of what stands behind a summary that the recipient can read.
        self.summarised = {
            place
            for place, piece in enumerate(self.pieces)
            if piece.kind == "kept" and piece.entry["id"] not in current
        }
        self.groups = _groups(self.items)

    def _with(self, items: list[Entry], others: Iterable[Entry]) -> list[Entry]:
        versions = self.versions
        present = {versions.first(item["id"]) for item in items}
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
        if not self.target.for_agent or item["id"] in self.pins:
            return True
        only_tools = {part["type"] for part in parts_of(item)} == {"tools"}
        return not only_tools and (seat(item) not in SYSTEM or item["author"]["kind"] != "harness")

    def _piece(self, item: Entry) -> Piece:
        first = self.versions.first(item["id"])
        if self._unreadable(item):
            return new_piece(
                {"type": "compaction", "method": "gap", "author": HARNESS}, "gap", first
            )
        return Piece(item, "kept", first)

    @cached_property
    def spoken(self) -> list[int]:
        """The places of the turns that hold words of whoever sets the task."""
        return [
            place
            for place, item in enumerate(self.items)
            if item["type"] == "turn"
            and any(asks(part, item) for part in item["parts"])
            and item["role"] not in SYSTEM
            and not self.versions.is_summary(item)
        ]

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
                if seat(self.items[place]) == "assistant" and has_words(self.items[place]):
                    replies.append(place)
                    break
            since = request
        return replies

    @cached_property
    def tools(self) -> int | None:
        """The place of the declarations that hold, which are the latest."""
        for place in reversed(range(len(self.items))):
            if any(part["type"] == "tools" for part in parts_of(self.items[place])):
                return place
        return None

    @cached_property
    def noise(self) -> set[int]:
        """The places of a coding agent's own prompts, and of what it showed on its screen."""
        agents, spoken = _from_agents(self.record), set(self.spoken)
        noise: set[int] = set()
        run: list[int] = []  # The turns since the last reply.
        for place, piece in enumerate(self.pieces):
            item = piece.entry
            if seat(item) == "assistant":
                # What alone made the model reply, such as a finished task, is part of the work.
                if run and noise.issuperset(run):
                    noise -= {each for each in run if seat(self.items[each]) == "user"}
                run = []
                continue
            run.append(place)
            own = piece.first in agents and item["author"]["kind"] == "harness"
            if own and seat(item) != "tool" and place not in spoken:
                noise.add(place)
        return noise

    @cached_property
    def quoted(self) -> set[str | None]:
        """The first ids of what arrives as testimony. A call is quoted with its results."""
        was_quoted, last = self.versions.was_quoted, len(self.pieces) - 1
        places = {
            member
            for place, piece in enumerate(self.pieces)
            if self._quote or (piece.first and was_quoted(piece.first))
            for member in self.groups[place]
        }
        if last in self.requests[-1:] and not was_quoted(self.items[last]["id"]):
            places.discard(last)  # It waits for the recipient's answer.
        return {self.pieces[p].first for p in places if seat(self.items[p]) not in SYSTEM}


def _groups(items: Sequence[Entry]) -> list[list[int]]:
    """For each place, all that go or stay with it: a call and its results."""
    groups = [[place] for place in range(len(items))]
    seen: dict[str, int] = {}
    for place, item in enumerate(items):
        for call in calls_in(item):
            one, other = groups[seen.setdefault(call, place)], groups[place]
            if one is not other:
                one, other = (one, other) if len(one) >= len(other) else (other, one)
                one += other
                for member in other:
                    groups[member] = one
    return groups


def _from_agents(record: Record) -> set[str]:
    """The ids of the turns that came from an agent's log. An import's note follows its turns."""
    ids: set[str] = set()
    formats = [name for name, row in table.FORMATS.items() if row.agent or row.logs_agents]
    agent = False
    for entry in reversed(record[:]):
        if entry["type"] == "note" and entry["kind"] == "import":
            agent = entry.get("meta", {}).get("format") in formats
        elif agent and entry["type"] == "turn":
            ids.add(entry["id"])
    return ids

"""The items that a handoff chooses from: all that would be sent if the window were unlimited."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Literal

from turnrec._core.errors import Error
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._formats import table
from turnrec._formats.row import Format
from turnrec._handoff.pins import call_partners, pins_of
from turnrec._handoff.target import Target
from turnrec._history.marks import import_reports
from turnrec._history.part_text import part_text
from turnrec._history.parts import (
    HARNESS,
    SYSTEM,
    author_of,
    call_ids_in,
    has_text,
    is_by_user,
    is_fully_redacted,
    parts_of,
    seat,
)
from turnrec._history.ranking import ranked_items
from turnrec._history.versions import Versions
from turnrec._render import Selection
from turnrec._render.summaries import SummaryBlocks
from turnrec._traits.shapes import string_at

ItemKind = Literal["kept", "cut", "gap", "summary", "briefing", "note"]

_temporary_ids = count()
# A time, a count or an id, in which a program's repeated messages differ.
_WORD_WITH_DIGIT = re.compile(r"\b[^\W\d]*+\d\w*+", re.ASCII)


@dataclass(frozen=True, slots=True, eq=False)
class PlannedItem:
    """An item of a context that is being chosen.

    Only one of the kind `kept` is in the record. The others get their ids when they are written.
    """

    entry: Entry
    kind: ItemKind = "kept"
    # The id of the first version of the turn or summary that it gives or stands in for, if any.
    first_id: str | None = None
    # What the author of a new summary read.
    sources: tuple["PlannedItem", ...] = ()


def new_item(entry: Entry, kind: ItemKind, first_id: str | None = None) -> PlannedItem:
    """An item that is not in the record yet, with a temporary id."""
    # Rendering tells items apart by id. No id in a record has a space (`shape`).
    return PlannedItem({**entry, "id": f"new {next(_temporary_ids)}"}, kind, first_id)


def is_from_user(part: Part, item: Entry) -> bool:
    """Whether the user wrote the part. A model in the user role, which sets a task, counts too."""
    as_user = item.get("role") == "user" and author_of(part, item)["kind"] == "model"
    return "redacted" not in part and (as_user or is_by_user(part, item))


class Candidates:
    """`items` has the turns, summaries and gaps in order. Every index here is into that list.

    `pins`, `quote` and `restore` are as for `hand_off`. `warnings` collects those of the whole
    handoff. `request` has the ids of the messages of an application's request, if that is what is
    fitted. No other turn is then a candidate, and the system prompt, the tools and a last message
    of the user's stay whole.
    """

    def __init__(
        self,
        record: Record,
        target: Target,
        *,
        pins: Iterable[str] = (),
        quote: bool = False,
        restore: bool = True,
        request: Sequence[str] | None = None,
    ) -> None:
        self.record, self.target, self.restores, self._quote = record, target, restore, quote
        self.versions = versions = Versions(record)
        self.warnings = list(target.warnings)
        self.pins = pins_of(record, versions, pins, self.warnings)
        self.lasting_pins = set(self.pins)
        self.pins |= {id: record[id] for id in request or () if seat(record[id]) in SYSTEM}
        if request and seat(record[request[-1]]) == "user":
            self.pins[request[-1]] = record[request[-1]]
        self.is_request = request is not None
        # The context, with what earlier handoffs cut or left out, and the pins.
        items = versions.context(uncut=restore)
        left_out = versions.left_out() if restore else []
        items = self._with_restored(items, left_out)
        # An encrypted summary that the recipient cannot read gives way to its sources.
        items, unreadable = versions.expand_unreadable(self._with_pins(items), self._is_unreadable)
        restored: set[str] = set()
        # The sources of the other summaries come back beside them. Their system turns do not, as
        # later ones have superseded those.
        if restore and (earlier := versions.restorable_sources([*items, *left_out])):
            opened = {summary["id"] for summary in unreadable}
            earlier = [i for i in earlier if seat(i) not in SYSTEM and i["id"] not in opened]
            restored = {item["id"] for item in earlier}.difference(item["id"] for item in items)
            items = self._with_restored(items, earlier)
        if request is not None:
            sent = {*map(versions.first, [*request, *self.pins])}
            items = [i for i in items if versions.first(i["id"]) in sent or versions.is_summary(i)]
        self.items = list(filter(self._is_wanted, items)) if target.for_agent else items
        # The id of each item's first version.
        self.first_ids = versions.firsts(self.items)
        self._planned: dict[int, PlannedItem] = {}
        # An unreadable summary that is still here has no sources to show, so it becomes a gap.
        for index in versions.summary_indexes(self.items):
            if self._is_unreadable(self.items[index]):
                gap: Entry = {"type": "compaction", "method": "gap", "author": HARNESS}
                self._planned[index] = new_item(gap, "gap", self.first_ids[index])
                self.items[index] = self._planned[index].entry
        if target.has_no_messages(record, self.items):
            raise Error("the context holds no message, so there is nothing to hand over")
        # The indexes of the items that were restored from the sources of a summary that is here.
        self.summarised = {index for index, item in enumerate(self.items) if item["id"] in restored}
        self.roles = list(map(seat, self.items))
        self.groups = _Groups(self.items)

    def uncut(self, index: int) -> PlannedItem:
        """The item at the index, at its full length."""
        if index not in self._planned:
            self._planned[index] = PlannedItem(self.items[index], "kept", self.first_ids[index])
        return self._planned[index]

    def count(self, context: Sequence[PlannedItem]) -> int:
        """The tokens of the request that the context makes for the recipient."""
        quoted = [planned.entry["id"] for planned in context if planned.first_id in self.quoted]
        return self.target.count(self.record, [planned.entry for planned in context], quoted)

    def _with_restored(self, items: list[Entry], others: list[Entry]) -> list[Entry]:
        """The items, with those of the others that they lack, each where it stood at first."""
        if not others:
            return items
        versions = self.versions
        present = set(versions.firsts(items))
        new = [
            i for i in others if versions.first(i["id"]) not in present and not is_fully_redacted(i)
        ]
        # An earlier summary adds nothing to its own sources and a later summary.
        summaries = filter(versions.is_summary, (*items, *new))
        links = graph_of(self.record).links
        latest = max(summaries, key=lambda summary: links[summary["id"]].first.line, default=None)
        needless = {i["id"] for i in new if versions.is_summary(i) and i is not latest}
        needless = {id for id in needless if versions.can_restore_sources(self.record[id])}
        return versions.merged_in_order(items, [item for item in new if item["id"] not in needless])

    def _with_pins(self, items: list[Entry]) -> list[Entry]:
        """The items, with each pin in the version that was pinned, and its calls and results."""
        if not self.pins:
            return items
        first_id, pinned = self.versions.first, dict[str, list[Entry]]()
        for id, pin in self.pins.items():
            pinned.setdefault(first_id(id), []).append(pin)
        kept = {v["id"]: v for item in items for v in pinned.get(first_id(item["id"]), [item])}
        present = {*map(first_id, kept), *pinned}
        missing = [pin for id, pin in self.pins.items() if id not in kept]
        needed = call_partners(self.record, self.versions, self.pins.values())
        missing += (partner for partner in needed if first_id(partner["id"]) not in present)
        return self.versions.merged_in_order(list(kept.values()), missing)

    def _is_unreadable(self, item: Entry) -> bool:
        """Whether the item is an unpinned summary that is encrypted for another recipient."""
        if not self.versions.is_summary(item):
            return False
        quoted = [item["id"]] if self._quote or self.versions.was_quoted(item["id"]) else []
        selection = Selection(
            self.record, (), table.terms(), frozenset(quoted), self.target.recipient
        )
        if not SummaryBlocks(selection, self.target.profile).is_unreadable(item):
            return False
        if item["id"] in self.pins:
            self.warnings.append(f"the pin {item['id']} is encrypted for another recipient")
        return item["id"] not in self.pins

    def _is_wanted(self, item: Entry) -> bool:
        """Whether an agent is to be given the item. It brings its own system prompt and tools."""
        if item["id"] in self.pins:
            return True
        if self.describes_earlier_agent(item):
            return False
        only_tools = {part["type"] for part in parts_of(item)} == {"tools"}
        return not only_tools and (seat(item) not in SYSTEM or item["author"]["kind"] != "harness")

    def describes_earlier_agent(self, item: Entry) -> bool:
        """Whether the item is an earlier agent's notice about itself, which misleads the next."""
        if not self.target.for_agent or item.get("role") != "user" or item["author"] != HARNESS:
            return False
        row = self._agent_formats.get(self.versions.first(item["id"]))
        own = not any(is_from_user(part, item) for part in item["parts"])
        return bool(own and row and row.agent and row.agent.is_environment_turn(item))

    @cached_property
    def _agent_formats(self) -> dict[str, Format]:
        return _agent_formats_by_turn(self.record)

    def is_user_text(self, part: Part, item: Entry) -> bool:
        """Whether the part is to be kept as the user's words are: `is_from_user`, and no repeat."""
        return is_from_user(part, item) and not self.is_repeat(part, item)

    def is_repeat(self, part: Part, item: Entry) -> bool:
        return (item["id"], part.get("text")) in self._repeats

    @cached_property
    def _repeats(self) -> set[tuple[str, str | None]]:
        """The item's id and the text of each repeat, in an agent's log, by an unknown author.

        Such text may be a timer's. Of those that differ only in numbers, the first and the last
        two are no repeats.
        """
        alike = defaultdict[str, list[tuple[str, str | None]]](list)
        for item, first_id in zip(self.items, self.first_ids, strict=True):
            for part in item["parts"] if item.get("role") == "user" else ():
                is_unknown = part["type"] == "text" and author_of(part, item)["kind"] == "unknown"
                if is_unknown and "text" in part and first_id in self._agent_formats:
                    key = _WORD_WITH_DIGIT.sub("0", part["text"])
                    alike[key].append((item["id"], part["text"]))
        return {repeat for texts in alike.values() for repeat in texts[1:-2]}

    @cached_property
    def user_turns(self) -> list[int]:
        """The indexes of the turns in which the user wrote something, without system turns."""
        indexes = []
        for index, item in enumerate(self.items):
            if item["type"] == "turn" and item["role"] not in SYSTEM:
                for part in item["parts"]:
                    if self.is_user_text(part, item) and not self.versions.is_summary(item):
                        indexes.append(index)
                        break
        return indexes

    @cached_property
    def requests(self) -> list[int]:
        """The indexes of the user's requests: `user_turns` without shell commands and results."""
        in_user_role = (index for index in self.user_turns if self.roles[index] == "user")
        return [index for index in in_user_role if self.items[index]["author"]["kind"] != "tool"]

    @cached_property
    def answered_replies(self) -> list[int]:
        """For each request, the index of the last reply with text since the request before it."""
        replies, since = [], -1
        for request in self.requests:
            for index in range(request - 1, since, -1):
                if self._is_reply(index):
                    replies.append(index)
                    break
            since = request
        return replies

    @cached_property
    def last_replies(self) -> list[int]:
        """The index of the last reply with text after the newest request, and of that before it."""
        start = self.requests[-1] if self.requests else -1
        later = (index for index in range(len(self.items) - 1, start, -1) if self._is_reply(index))
        return [*islice(later, 1), *self.answered_replies[-1:]]

    def _is_reply(self, index: int) -> bool:
        return self.roles[index] == "assistant" and has_text(self.items[index])

    def request_before(self, index: int) -> list[int]:
        """The index of the latest request before an item, if there is one."""
        position = bisect_left(self.requests, index)
        return self.requests[max(position - 1, 0) : position]

    @cached_property
    def best_matches(self) -> list[int]:
        """The indexes of the requests and replies that match the newest request, best first."""
        if not self.requests:
            return []
        newest = self.items[self.requests[-1]]
        earlier = sorted([*self.requests[:-1], *self.answered_replies])
        query = " ".join(part_text(part) for part in newest["parts"] if is_from_user(part, newest))
        return [earlier[n] for n in ranked_items(query, (self.items[index] for index in earlier))]

    @cached_property
    def tools(self) -> int | None:
        """The index of the item with the latest declaration of tools, if there is one."""
        for index in reversed(range(len(self.items))):
            for part in parts_of(self.items[index]):
                if part["type"] == "tools":
                    return index
        return None

    @cached_property
    def system(self) -> list[int]:
        """The indexes of the application's tools and system prompt, without `boilerplate`."""
        indexes = [index for index, role in enumerate(self.roles) if role in SYSTEM]
        if self.tools is not None:
            indexes.insert(0, self.tools)
        return [index for index in dict.fromkeys(indexes) if index not in self.boilerplate]

    @cached_property
    def boilerplate(self) -> set[int]:
        """The indexes of a coding agent's own prompts, and of what it only showed on its screen."""
        by_harness = (i for i, item in enumerate(self.items) if item["author"]["kind"] == "harness")
        prompts = (index for index in by_harness if self.roles[index] not in ("assistant", "tool"))
        boilerplate = {index for index in prompts if self.first_ids[index] in self._agent_formats}
        if not boilerplate:
            return boilerplate
        boilerplate -= set(self.user_turns)
        start = 0  # The index after the previous reply.
        for reply in (index for index, each in enumerate(self.roles) if each == "assistant"):
            # A notice that alone made the model reply, as of a finished task, is not boilerplate.
            if start in boilerplate and boilerplate.issuperset(run := range(start, reply)):
                boilerplate -= {index for index in run if self.roles[index] == "user"}
            start = reply + 1
        return boilerplate

    @cached_property
    def quoted(self) -> set[str | None]:
        """The first versions' ids of the items to send as testimony. A group is quoted whole."""
        if not self._quote and not any(handoff.quoted for handoff in self.versions.handoffs):
            return set()
        was_quoted, last = self.versions.was_quoted, len(self.items) - 1
        indexes = {
            member
            for index, first_id in enumerate(self.first_ids)
            if self._quote or was_quoted(first_id)
            for member in self.groups[index]
        }
        if last in self.requests[-1:] and not was_quoted(self.items[last]["id"]):
            indexes.discard(last)  # The recipient is to answer this request.
        return {self.first_ids[index] for index in indexes if self.roles[index] not in SYSTEM}


class _Groups(dict[int, list[int]]):
    """Maps an index to all that are kept or left out with it, as a call and its results are."""

    def __init__(self, items: Sequence[Entry]) -> None:
        seen: dict[str, int] = {}
        for index, item in enumerate(items):
            for call in call_ids_in(item):
                if (earliest := seen.setdefault(call, index)) != index:
                    self._join(self[earliest], self[index])

    def __missing__(self, index: int) -> list[int]:
        return self.setdefault(index, [index])

    def _join(self, one: list[int], other: list[int]) -> None:
        if one is not other:
            one, other = (one, other) if len(one) >= len(other) else (other, one)
            one += other
            for member in other:
                self[member] = one


def _agent_formats_by_turn(record: Record) -> dict[str, Format]:
    """The format of each turn from an agent's log, by id. An import's note follows its turns."""
    found: dict[str, Format] = {}
    rows = {name: row for name, row in table.FORMATS.items() if row.agent or row.logs_agents}
    reports, row = import_reports(record), None
    for entry in reversed(record[:]):
        if entry["id"] in reports:
            row = rows.get(string_at(reports[entry["id"]], "format"))
        elif row and entry["type"] == "turn":
            found[entry["id"]] = row
    return found

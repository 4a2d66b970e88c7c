"""Choosing what is kept. Each step is a search, and each try is rendered and counted whole."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from turnrec._core.errors import Error
from turnrec._core.parts import SYSTEM, parts_of, seat
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._handoff.briefing import Briefer, is_by
from turnrec._handoff.cuts import CLEARED, LEAST, Cutter
from turnrec._handoff.history import History, calls_in
from turnrec._handoff.target import Target


@dataclass(frozen=True)
class Plan:
    """What is done to the items. Its numbers count groups from the oldest; limits are in tokens."""

    # Groups before this are left out, unless they are pinned or essential.
    start: int = 0
    # Tool output before this is cleared, and the rest is cut to `output`.
    cleared: int = 0
    output: int | None = None
    # Cut, and not cleared or left out, to fill the room: a group and its limit.
    edge: tuple[int, int] | None = None
    # How many of the essential groups are kept, and their limit.
    essentials: int | None = None
    essential: int | None = None
    # The limit for the latest summary among the items, if it is kept out of turn.
    earlier: int | None = None
    # The room for the briefing's lists. None: no briefing.
    briefing: int | None = 0
    summary: Entry | None = None
    # Room that is kept free for a summary that is not written yet.
    held: int = 0


def groups_of(items: Sequence[Entry]) -> list[int]:
    """A number for each item, in order of first use. A call shares it with all its results."""
    leader = list(range(len(items)))

    def find(place: int) -> int:
        while leader[place] != place:
            leader[place] = place = leader[leader[place]]
        return place

    seen: dict[str, int] = {}
    for place, item in enumerate(items):
        for call in calls_in(item):
            one, other = sorted((find(seen.setdefault(call, place)), find(place)))
            leader[other] = one
    numbers: dict[int, int] = {}
    return [numbers.setdefault(find(place), len(numbers)) for place in range(len(items))]


def furthest(good: int, limit: int, holds: Callable[[int], bool], step: int = 1) -> int:
    """Goes from `good` towards `limit` as far as `holds`, to within `step`.

    The strides double, so that few tries are much larger than the one that fits.
    """
    sign, far = 1 if limit > good else -1, abs(limit - good)
    low, high, stride = 0, far + 1, step
    while high - low > step or (high > far > low):
        tried = min(low + stride, far) if high > far else (low + high) // 2
        if holds(good + sign * tried):
            low, stride = tried, stride * 2
        else:
            high = tried
    return good + sign * low


class Fitter:
    def __init__(
        self,
        history: History,
        items: list[Entry],
        pins: Collection[str],
        quote: bool,
        target: Target,
    ) -> None:
        self.history, self.items, self.pins, self.target = history, items, pins, target
        self.cutter = Cutter(target.costs)
        self._briefer = Briefer(history, target.recipient, target.costs)
        self._groups = groups_of(items)
        self._end = max(self._groups) + 1
        pairs = list(zip(self._groups, items, strict=True))
        self._pinned = {group for group, item in pairs if item["id"] in pins}
        self._quoted = {
            group for group, item in pairs if quote or history.first(item) in history.quoted
        }
        if history.is_request(items[-1]) and history.first(items[-1]) not in history.quoted:
            self._quoted.discard(self._groups[-1])  # It waits for the recipient's answer.
        self._quoted_firsts = {
            history.first(item)
            for group, item in pairs
            if group in self._quoted and seat(item) not in SYSTEM and not history.is_briefing(item)
        }
        requests = [group for group, item in pairs if history.is_request(item)]
        system = [group for group, item in pairs if seat(item) in SYSTEM]
        tools = [g for g, item in pairs if any(p["type"] == "tools" for p in parts_of(item))]
        # The last to be cut, and the most needed first.
        self._essentials = list(dict.fromkeys(requests[-1:] + requests[:1] + system + tools[-1:]))
        self._summary = max((g for g, item in pairs if history.is_summary(item)), default=None)
        # Where an earlier handoff left turns out, which is where its briefing stood.
        after = {history.first(b) for a, b in pairwise(history.context) if history.is_briefing(a)}
        self._seam = max((g for g, item in pairs if history.first(item) in after), default=0)

    def quoted(self, items: Sequence[Entry]) -> list[str]:
        return [item["id"] for item in items if self.history.first(item) in self._quoted_firsts]

    def context(self, plan: Plan) -> list[Entry]:
        """The items that the plan gives. A new one has a space in its id."""
        essentials = set(self._essentials[: plan.essentials])
        given_up = set(self._essentials) - essentials
        kept: list[Entry] = []
        place, start = None, plan.start if plan.edge is None else min(plan.start, plan.edge[0])
        for group, item in zip(self._groups, self.items, strict=True):
            if place is None and group >= max(start, self._seam) and seat(item) not in SYSTEM:
                place = len(kept)
            stays = group in essentials or group in self._pinned
            if item["id"] in self.pins:
                kept.append(item)
            elif group == self._summary and plan.earlier:
                kept.append(self.cutter.shortened(item, None, plan.earlier))
            elif stays or (group >= start and group not in given_up):
                kept.append(self._version(item, group, plan, stays))
        place = len(kept) if place is None else place
        if plan.summary:
            kept.insert(place, plan.summary)
        if plan.briefing is not None:
            quoted = bool(self._quoted_firsts)
            kept.insert(place, self._briefer.briefing(kept, place, quoted, plan.briefing))
        return kept

    def _version(self, item: Entry, group: int, plan: Plan, stays: bool) -> Entry:
        output = CLEARED if group < plan.cleared else plan.output
        rest = plan.essential if stays else None
        if plan.edge and group == plan.edge[0]:
            if group >= plan.start:
                output = plan.edge[1]
            elif not stays:
                rest = plan.edge[1]
        if rest is not None:
            output = rest if output is None else min(output, rest)
        if output is None and rest is None:
            return item
        return self.cutter.shortened(item, output, rest)

    def count(self, plan: Plan) -> int:
        items = self.context(plan)
        return self.target.count(self.history.record, items, self.quoted(items))

    def fits(self, plan: Plan) -> bool:
        return self.count(plan) + plan.held <= self.target.room

    def keeping_all(self) -> Plan | None:
        """The plan that leaves no turn out, if there is one."""
        least, newest = self._least_output(), 256
        while newest < self._end // 2:  # Rendering all of a long record takes long, so try its end.
            if not self.fits(replace(least, start=self._end - newest, briefing=None)):
                return None
            newest *= 8
        plan = Plan(briefing=self._list_room())
        unchanged = self.items == self.history.context and not self._quoted_firsts
        replies = (item for item in self.items if seat(item) == "assistant")
        if unchanged and all(is_by(reply["author"], self.target.recipient) for reply in replies):
            whole = [Plan(briefing=None)]  # There is nothing to tell.
        else:
            whole = [plan, Plan(briefing=0), *[Plan(briefing=None)] * unchanged]
        if found := next(filter(self.fits, whole), None):
            return found
        if not self.fits(least):
            return None
        plan = replace(plan, cleared=least.cleared)
        if not self.fits(plan):
            return self._grown(lambda limit: replace(plan, output=limit), least.output or LEAST)
        cleared = furthest(plan.cleared, 0, lambda n: self.fits(replace(plan, cleared=n)))
        return self._filled(replace(plan, cleared=cleared), cleared - 1)

    def _list_room(self) -> int:
        return min(self.target.room // 12, 2000)

    def _least_output(self) -> Plan:
        """Output is old unless it is in the newest third of the room, and oversized at a tenth."""
        room, costs = self.target.room, self.target.costs
        limit, total, recent = max(room // 10, LEAST), 0, self._end - 1
        for group, item in zip(reversed(self._groups), reversed(self.items), strict=True):
            parts = (p for p in parts_of(item) if p["type"] not in ("reasoning", "other", "tools"))
            total += sum(min(costs.part(part), limit) for part in parts)
            if total > room // 3:
                break
            recent = min(recent, group)
        return Plan(cleared=recent, output=limit, briefing=self._list_room())

    def barest(self) -> Plan:
        """The plan that leaves out all that is neither pinned nor essential."""
        others = set(range(self._end)) - self._pinned - set(self._essentials)
        return replace(self._least_output(), start=max(others, default=-1) + 1)

    def leaving_out(self, plan: Plan) -> Plan:
        """From a plan that fits, the one that keeps as many of the newest groups as will."""
        # Guessing from the mean size of the groups so far saves most of the search's renderings.
        room, base = self.target.room - plan.held, self.count(plan)
        start, limit, more = plan.start, 0, 16
        while start > limit and more > 1:
            guess = max(start - more, limit)
            if (used := self.count(replace(plan, start=guess))) > room:
                limit = guess + 1
                break
            start, kept = guess, plan.start - guess
            more = min(8 * kept, (room - used) * kept // max(used - base, 1) * 99 // 100)
        start = furthest(start, limit, lambda n: self.fits(replace(plan, start=n)))
        return replace(plan, start=start)

    def without_summary(self) -> Plan:
        """The plan for when turns must go, and nothing takes their place."""
        plan = self.barest()
        left = self.target.room - self.count(plan)
        if left < 0:
            return self._squeezed(plan)
        # An earlier summary tells of far more than its size in turns would. It may have two
        # thirds of what is left.
        held = replace(plan, held=left // 3)
        if self._summary is not None and self.fits(replace(held, earlier=2 * LEAST)):
            plan = self._grown(lambda limit: replace(held, earlier=limit), 2 * LEAST)
        return self.filled(self.leaving_out(replace(plan, held=0)))

    def filled(self, plan: Plan) -> Plan:
        return self._filled(plan, plan.start - 1)

    def _filled(self, plan: Plan, group: int) -> Plan:
        """Gives room that one large group would leave unused to that group's head and tail."""
        least = max(self.target.room // 40, 2 * LEAST)
        if group < 0 or not self.fits(replace(plan, edge=(group, least))):
            return plan
        return self._grown(lambda limit: replace(plan, edge=(group, limit)), least)

    def _grown(self, plan: Callable[[int], Plan], least: int) -> Plan:
        room = max(self.target.room, least)
        return plan(furthest(least, room, lambda limit: self.fits(plan(limit)), 1 + room // 200))

    def _squeezed(self, plan: Plan) -> Plan:
        """Cuts the essential groups, and gives them up only if that is not enough."""
        alone = replace(plan, essentials=0, essential=LEAST, briefing=None, cleared=self._end)
        if (over := self.count(alone) - self.target.room) > 0:
            what = "the pins do not fit" if self.pins else "not even one turn fits"
            raise self._refusal(f"{what}: the request needs {over:,} more")
        if self.fits(short := replace(plan, briefing=0)):
            return short
        plan = replace(plan, essential=LEAST, briefing=0)
        if not self.fits(replace(plan, essentials=1)):
            plan = replace(plan, briefing=None, cleared=self._end)
        if not self.fits(replace(plan, essentials=0)):
            plan = alone
        most = len(self._essentials)
        kept = furthest(0, most, lambda n: self.fits(replace(plan, essentials=n)))
        plan = self._grown(lambda limit: replace(plan, essentials=kept, essential=limit), LEAST)
        if (
            self.count(plan) < 0.9 * self.target.room
        ):  # What could not be cut, such as a file, went.
            plan = self.filled(self.leaving_out(plan))
        if self.target.gets_nothing(self.history.record, self.context(plan)):
            raise self._refusal("not even one turn fits: each needs more")
        return plan

    def _refusal(self, cause: str) -> Error:
        room = counted(self.target.room, "token")
        return Error(
            f"{cause} than the {room} that the window leaves after the reserve;"
            " give a larger window or a smaller reserve"
        )

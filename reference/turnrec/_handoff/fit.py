"""How many steps fit. Their costs give a guess, and each guess is rendered and counted whole."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from turnrec._core.errors import Error
from turnrec._core.text import counted
from turnrec._handoff.briefing import Briefer, Style, is_by
from turnrec._handoff.cuts import WHOLE, Cutter, Size, length
from turnrec._handoff.offer import Offer
from turnrec._handoff.piece import Piece
from turnrec._handoff.work import Line
from turnrec._handoff.worth import BRIEF, Step, Worth
from turnrec._history.parts import SYSTEM, parts_of, seat

# A step that does not fit is tried in this many fractions.
_FRACTIONS = 64
# How many further steps are looked at, to fill the room of one that cannot be divided.
_LOOKAHEAD = 400


@dataclass(frozen=True)
class Plan:
    sizes: dict[int, Size] = field(default_factory=dict)  # By place.
    lines: dict[Line, None] = field(default_factory=dict)
    briefed: bool = True
    # A new summary, and the place before which it stands.
    summary: tuple[Piece, int] | None = None

    def after(self, steps: Iterable[Step]) -> "Plan":
        plan = replace(self, sizes=self.sizes.copy(), lines=self.lines.copy())
        for step in steps:
            plan.take(step)
        return plan

    def take(self, step: Step) -> None:
        for place in step.places:
            self.sizes[place] = self.size(place, step)
        if step.line:
            self.lines[step.line] = None

    def size(self, place: int, step: Step) -> Size:
        old = self.sizes.get(place)
        return step.size if old is None else Size(*map(max, old, step.size))


def _most(limit: int, holds: Callable[[int], bool]) -> int:
    """The greatest number up to the limit for which something holds, or else 0."""
    return bisect_right(range(1, limit + 1), False, key=lambda number: not holds(number))


class Fitter:
    """`spare` has the places that are not to be let in."""

    def __init__(self, offer: Offer, style: Style, spare: Collection[int] = ()) -> None:
        self.offer, self._style = offer, style
        self.cutter, self._briefer = Cutter(offer), Briefer(offer, style)
        self._worth = Worth(offer, self.cutter, spare, style.lists)
        pinned = (place for place, item in enumerate(offer.items) if item["id"] in offer.pins)
        self.pinned = Plan({member: BRIEF for place in pinned for member in offer.groups[place]})
        self._pending = self._worth.steps()
        self._steps: list[Step] = []
        # About what the first steps cost together, and the plan after all that have been seen.
        self._totals, self._seen = [0], self.pinned.after(())

    def without(self, places: Collection[int]) -> "Fitter":
        return Fitter(self.offer, self._style, places)

    def essentials(self) -> dict[str, list[int]]:
        """The places of what is the last to be cut, by what it is."""
        request, system = self.offer.requests[-1:], self._worth.system
        return {"the newest request": request, "the system prompt or tools": system}

    def context(self, plan: Plan) -> list[Piece]:
        kept = {place: self.cutter.at(place, plan.sizes[place]) for place in sorted(plan.sizes)}
        pieces = list(kept.values())
        if plan.summary:
            summary, before = plan.summary
            pieces.insert(sum(place < before for place in kept), summary)
        if plan.briefed:
            spoken = (n for n, piece in enumerate(pieces) if seat(piece.entry) not in SYSTEM)
            briefing = self._briefer.briefing(kept, plan.lines, bool(plan.summary))
            pieces.insert(next(spoken, len(pieces)), briefing)
        return pieces

    def count(self, plan: Plan) -> int:
        offer, pieces = self.offer, self.context(plan)
        quoted = [piece.entry["id"] for piece in pieces if piece.first in offer.quoted]
        return offer.target.count(offer.record, [piece.entry for piece in pieces], quoted)

    def whole(self, room: int) -> Plan | None:
        """The plan that cuts nothing, if it fits."""
        offer = self.offer
        totals = accumulate(length(part) for item in offer.items for part in parts_of(item))
        if any(total > 8 * room for total in totals):
            return None  # Rendering all of a long record takes long. The steps would find it too.
        needless = offer.noise & offer.summarised
        places = (place for place in range(len(offer.items)) if place not in needless)
        plan = Plan(dict.fromkeys(places, WHOLE))
        bare = replace(plan, briefed=False)
        ids = [piece.entry["id"] for piece in self.context(bare)]
        plans = [plan]
        if ids == [item.id for item in offer.record.context().items] and not offer.quoted:
            replies = (item["author"] for item in offer.items if seat(item) == "assistant")
            nothing_to_tell = all(is_by(author, offer.target.recipient) for author in replies)
            plans = [bare] if nothing_to_tell and not self._style.stored_at else [plan, bare]
        return next((each for each in plans if self.count(each) <= room), None)

    def best(self, room: int) -> Plan:
        """The plan for when something must be cut."""
        start = self.pinned
        if (over := self.count(replace(start, briefed=False)) - room) > 0:
            what = "the pins do not fit" if self.offer.pins else "not even one turn fits"
            raise self._refusal(f"{what}: the request needs {over:,} more")
        self._reach(0)
        if self.count(start.after(self._steps[:1])) > room:
            start = replace(start, briefed=False)
        plan = self.filled(start, room)
        entries = [piece.entry for piece in self.context(plan)]
        if self.offer.target.gets_nothing(self.offer.record, entries):
            raise self._refusal("not even one turn fits: each needs more")
        return plan

    def within(self, start: Plan, room: int) -> Plan:
        """From a plan that fits, the one after as many whole steps as will."""
        return start.after(self._steps[: self._taken(start, room)])

    def filled(self, start: Plan, room: int) -> Plan:
        """The same, with the room that is left given to the steps that follow."""
        taken = self._taken(start, room)
        plan = start.after(self._steps[:taken])
        if taken == len(self._steps):
            return plan
        blocked = self._steps[taken]

        def with_fraction(number: int) -> Plan:
            size = Size(*(-(-limit * number // _FRACTIONS) for limit in blocked.size))
            return plan.after([replace(blocked, size=size)] * bool(number))

        if room - self.count(plan) > room // 100:
            plan = with_fraction(_most(_FRACTIONS, lambda n: self.count(with_fraction(n)) <= room))
        free = room - self.count(plan)
        if free < room // 10:
            return plan
        # What blocks the way cannot be divided, as an image cannot.
        small, trial = list[Step](), plan.after(())
        while len(self._steps) < taken + _LOOKAHEAD and self._reach(self._totals[-1]):
            pass
        for step in self._steps[taken + 1 :]:
            if step.places != blocked.places and (cost := self._cost(trial, step)) <= free:
                small.append(step)
                trial.take(step)
                free -= cost
        fitting = _most(len(small), lambda n: self.count(plan.after(small[:n])) <= room)
        return plan.after(small[:fitting])

    def _taken(self, start: Plan, room: int) -> int:
        """The number of steps that fit after `start`."""
        good, bad, taken, tries = 0, None, 0, 0
        while True:
            free = room - self.count(start.after(self._steps[:taken]))
            good, bad = (taken, bad) if free >= 0 or not taken else (good, taken)
            # The guesses may creep, so they grow bolder until one is too large.
            wanted = self._totals[taken] + free + (4**tries if bad is None and tries > 2 else 0)
            self._reach(max(wanted, self._totals[good]))
            limit = len(self._steps) if bad is None else bad - 1
            if good >= limit:
                return good
            guess, tries = bisect_right(self._totals, wanted) - 1, tries + 1
            if tries > 6 and bad is not None:
                guess = (good + bad) // 2
            taken = min(max(guess, good + 1), limit)

    def _reach(self, total: int) -> bool:
        """Looks at further steps, until they cost more than the total. False if there is none."""
        while self._totals[-1] <= total:
            if (step := next(self._pending, None)) is None:
                return False
            self._totals.append(self._totals[-1] + self._cost(self._seen, step))
            self._steps.append(step)
            self._seen.take(step)
        return True

    def _cost(self, plan: Plan, step: Step) -> int:
        """About what the step adds to the plan."""
        cost, places = self.cutter.cost, step.places
        paid = sum(cost(place, plan.sizes[place]) for place in places if place in plan.sizes)
        more = sum(cost(place, plan.size(place, step)) for place in places) - paid
        return step.cost if step.line else max(more, 0)

    def losses(self, plan: Plan) -> Sequence[str]:
        """Warnings for what is the last to be cut."""
        found = []
        for what, places in self.essentials().items():
            lost = [
                self.offer.firsts[place]
                for place in places
                if place not in plan.sizes
                or not self.cutter.is_same(place, plan.sizes[place], WHOLE)
            ]
            if lost:
                more = f" and {counted(len(lost) - 1, 'other')}" * (len(lost) > 1)
                found.append(f"the window is too small to carry {what} whole ({lost[0]}{more})")
        return found

    def _refusal(self, cause: str) -> Error:
        room = counted(self.offer.target.room, "token")
        return Error(
            f"{cause} than the {room} that the window leaves after the reserve;"
            " give a larger window or a smaller reserve"
        )

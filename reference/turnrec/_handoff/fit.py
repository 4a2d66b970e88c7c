"""Finds how many of the steps from priorities.py fit a token budget.

The steps' estimated costs give a guess. Each guess is then rendered and counted as a whole request.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate

from turnrec._core.errors import Error
from turnrec._core.text import counted
from turnrec._handoff.answered import AnsweredMessages
from turnrec._handoff.briefing import BriefingOptions, BriefingWriter, is_recipient
from turnrec._handoff.candidates import Candidates, PlannedItem
from turnrec._handoff.cuts import UNLIMITED, Cutter, Limits, text_length
from turnrec._handoff.priorities import BRIEF, Priorities, Step
from turnrec._handoff.work import ListLine
from turnrec._history.parts import HARNESS, SYSTEM, parts_of, seat

# A step that does not fit is tried in this many fractions.
_FRACTIONS = 64
# How many steps after one that cannot be divided are tried in its place.
_LOOKAHEAD = 400


@dataclass(frozen=True)
class Plan:
    """What a new context is to hold."""

    # The limits of each item that is kept, by its index in `Candidates.items`.
    limits: dict[int, Limits] = field(default_factory=dict)
    lines: dict[ListLine, None] = field(default_factory=dict)  # An ordered set.
    has_briefing: bool = True
    # A new summary, and the index before which it stands.
    summary: tuple[PlannedItem, int] | None = None

    def after(self, steps: Iterable[Step]) -> "Plan":
        """A copy of the plan with the steps added."""
        plan = replace(self, limits=self.limits.copy(), lines=self.lines.copy())
        for step in steps:
            plan.add(step)
        return plan

    def add(self, step: Step) -> None:
        for index in step.indexes:
            self.limits[index] = self.limits_after(index, step)
        if step.line:
            self.lines[step.line] = None

    def limits_after(self, index: int, step: Step) -> Limits:
        """An item's limits once the step is added. A step never lowers one."""
        old = self.limits.get(index)
        return step.limits if old is None else Limits(*map(max, old, step.limits))


class Fitter:
    """Makes and counts plans for one recipient. No plan gains an index in `excluded`."""

    def __init__(
        self, candidates: Candidates, options: BriefingOptions, excluded: Collection[int] = ()
    ) -> None:
        self.candidates, self._options = candidates, options
        self.cutter, self._briefings = Cutter(candidates), BriefingWriter(candidates, options)
        self._answers = AnsweredMessages(candidates)
        pinned = (i for i, item in enumerate(candidates.items) if item["id"] in candidates.pins)
        # The smallest plan: the pins, with the calls and results that belong to them.
        self.pinned = Plan({member: BRIEF for i in pinned for member in candidates.groups[i]})
        self._unloaded = Priorities(candidates, self.cutter, excluded, options.lists).steps()
        self._steps: list[Step] = []
        self._totals = [0]  # At n, the estimated cost of the first n steps.
        self._with_all_loaded = self.pinned.after(())

    def without(self, indexes: Collection[int]) -> "Fitter":
        return Fitter(self.candidates, self._options, indexes)

    def context(self, plan: Plan) -> list[PlannedItem]:
        """The plan's items in order. The briefing follows any opening system turns."""
        kept = {index: self.cutter.kept(index, plan.limits[index]) for index in sorted(plan.limits)}
        # A model that finds a note alone in its own turn learns to write such notes.
        kept = {index: planned for index, planned in kept.items() if not _is_only_a_note(planned)}
        context = list(kept.values())
        if plan.summary:
            summary, before = plan.summary
            context.insert(sum(index < before for index in kept), summary)
        if plan.has_briefing:
            context = self._answers.with_notes(context)
            not_system = (n for n, each in enumerate(context) if seat(each.entry) not in SYSTEM)
            briefing = self._briefings.briefing(kept, plan.lines, bool(plan.summary))
            context.insert(next(not_system, len(context)), briefing)
        return context

    def count(self, plan: Plan) -> int:
        """The tokens of the request that the plan makes."""
        return self.candidates.count(self.context(plan))

    def uncut_plan(self, token_budget: int) -> Plan | None:
        """The plan that cuts nothing, if it fits."""
        candidates, items = self.candidates, self.candidates.items
        lengths = accumulate(text_length(part) for item in items for part in parts_of(item))
        if any(length > 8 * token_budget for length in lengths):
            return None  # It hardly ever fits, and is slow to count. If it does, the steps find it.
        needless = candidates.boilerplate & candidates.summarised
        plan = Plan({index: UNLIMITED for index in range(len(items)) if index not in needless})
        unbriefed = replace(plan, has_briefing=False)
        ids = [planned.entry["id"] for planned in self.context(unbriefed)]
        plans = [plan]
        # Where the context stays as it is, nothing is cut for the sake of a briefing.
        if ids == [item.id for item in candidates.record.context().items] and not candidates.quoted:
            authors = (item["author"] for item in items if seat(item) == "assistant")
            all_own = all(is_recipient(author, candidates.target.recipient) for author in authors)
            plans = [unbriefed] if all_own and not self._options.stored_at else [plan, unbriefed]
        return next((each for each in plans if self.count(each) <= token_budget), None)

    def cut_plan(self, token_budget: int) -> Plan:
        """The plan for when something must be cut. Raises Error if no useful plan fits."""
        start = self.pinned
        if (over := self.count(replace(start, has_briefing=False)) - token_budget) > 0:
            what = "not even one turn fits"
            if self.candidates.pins:
                which = (
                    "the pins"
                    if self.candidates.lasting_pins
                    else "the system prompt, tools and last message"
                )
                what = f"{which} do not fit"
            raise self._too_small(f"{what}: the request needs {over:,} more")
        self._load_steps(0)
        if self.count(start.after(self._steps[:1])) > token_budget:
            start = replace(start, has_briefing=False)
        plan = self.fill(start, token_budget)
        entries = [planned.entry for planned in self.context(plan)]
        if self.candidates.target.has_no_messages(self.candidates.record, entries):
            raise self._too_small("not even one turn fits: each needs more")
        return plan

    def add_whole_steps(self, start: Plan, token_budget: int) -> Plan:
        """Extends a plan that fits by the steps up to the first that does not fit."""
        return start.after(self._steps[: self._fitting_steps(start, token_budget)])

    def fill(self, start: Plan, token_budget: int) -> Plan:
        """Like `add_whole_steps`, and then uses the tokens that are left."""
        taken = self._fitting_steps(start, token_budget)
        plan = start.after(self._steps[:taken])
        # A step doubles a text, so stopping before it could leave half of the budget unused.
        if taken < len(self._steps) and token_budget - self.count(plan) > token_budget // 100:
            plan = self._add_fraction(plan, self._steps[taken], token_budget)
            # If much is still free, the step holds something that cannot be cut, such as an image.
            if token_budget - self.count(plan) >= token_budget // 10:
                plan = self._add_later_steps(plan, taken, token_budget)
        return plan

    def _add_fraction(self, plan: Plan, step: Step, token_budget: int) -> Plan:
        """Adds the step with its limits lowered until it fits, if that is possible."""

        def with_fraction(numerator: int) -> Plan:
            limits = Limits(*(math.ceil(limit * numerator / _FRACTIONS) for limit in step.limits))
            return plan.after([replace(step, limits=limits)])

        numerator = _highest(_FRACTIONS, lambda n: self.count(with_fraction(n)) <= token_budget)
        return with_fraction(numerator) if numerator else plan

    def _add_later_steps(self, plan: Plan, skipped: int, token_budget: int) -> Plan:
        """Skips the step at `skipped`, and adds those of the next steps that are small enough."""
        while len(self._steps) < skipped + _LOOKAHEAD and self._load_steps(self._totals[-1]):
            pass
        free = token_budget - self.count(plan)
        small, trial = list[Step](), plan.after(())
        for step in self._steps[skipped + 1 :]:
            same_items = step.indexes == self._steps[skipped].indexes
            if not same_items and (cost := self._added_cost(trial, step)) <= free:
                small.append(step)
                trial.add(step)
                free -= cost
        fitting = _highest(len(small), lambda n: self.count(plan.after(small[:n])) <= token_budget)
        return plan.after(small[:fitting])

    def _fitting_steps(self, start: Plan, token_budget: int) -> int:
        """The number of steps that fit after `start`, by a search that the estimates guide."""
        fits, too_many, guess, tries = 0, None, 0, 0
        while True:
            free = token_budget - self.count(start.after(self._steps[:guess]))
            if free >= 0 or guess == 0:
                fits = guess
            else:
                too_many = guess
            wanted_total = self._totals[guess] + free
            if too_many is None and tries > 2:
                wanted_total += 4**tries  # Aim ever higher, until a guess overshoots the budget.
            self._load_steps(max(wanted_total, self._totals[fits]))
            most = len(self._steps) if too_many is None else too_many - 1
            if fits >= most:
                return fits
            guess, tries = bisect_right(self._totals, wanted_total) - 1, tries + 1
            if too_many is not None and tries > 6:
                guess = (fits + too_many) // 2  # The estimates are not converging, so bisect.
            guess = min(max(guess, fits + 1), most)

    def _load_steps(self, total: int) -> bool:
        """Extends `_steps` until they cost more than `total`. False if the steps ran out first."""
        while self._totals[-1] <= total:
            if (step := next(self._unloaded, None)) is None:
                return False
            self._totals.append(self._totals[-1] + self._added_cost(self._with_all_loaded, step))
            self._steps.append(step)
            self._with_all_loaded.add(step)
        return True

    def _added_cost(self, plan: Plan, step: Step) -> int:
        """An estimate of the tokens that the step adds to the plan."""
        if step.line:
            return step.cost
        cost, indexes = self.cutter.cost, step.indexes
        before = sum(cost(index, plan.limits[index]) for index in indexes if index in plan.limits)
        after = sum(cost(index, plan.limits_after(index, step)) for index in indexes)
        return max(after - before, 0)

    def cut_among(self, indexes: Iterable[int], plan: Plan) -> list[str]:
        """The ids of those items at the indexes that the plan does not keep whole."""
        return [
            self.candidates.first_ids[index]
            for index in indexes
            if index not in plan.limits
            or not self.cutter.keeps_same(index, plan.limits[index], UNLIMITED)
        ]

    def warnings(self, plan: Plan) -> list[str]:
        """A warning if the plan cuts the newest request, and one if it cuts the system prompt."""
        candidates, warnings = self.candidates, []
        for what, indexes in (
            ("the newest request", candidates.requests[-1:]),
            ("the system prompt or tools", candidates.system),
        ):
            if cut := self.cut_among(indexes, plan):
                more = f" and {counted(len(cut) - 1, 'other')}" if len(cut) > 1 else ""
                warnings.append(f"the window is too small to carry {what} whole ({cut[0]}{more})")
        return warnings

    def _too_small(self, cause: str) -> Error:
        tokens = counted(self.candidates.target.token_budget, "token")
        return Error(
            f"{cause} than the {tokens} that the window leaves after the reserve;"
            " give a larger window or a smaller reserve"
        )


def _is_only_a_note(planned: PlannedItem) -> bool:
    """Whether a cut has left nothing of a reply but the harness's notes."""
    if planned.kind != "cut" or seat(planned.entry) != "assistant":
        return False
    return all(p["type"] == "text" and p.get("author") == HARNESS for p in planned.entry["parts"])


def _highest(limit: int, holds: Callable[[int], bool]) -> int:
    """Bisects for the highest number from 1 to `limit` for which `holds` is true. 0 if none."""
    return bisect_right(range(1, limit + 1), False, key=lambda number: not holds(number))

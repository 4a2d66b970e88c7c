"""The policy of a handoff: the order in which a conversation is added to a window.

A *step* adds an item, more of an item's text, or a line of the briefing's lists. The order of the
steps does not depend on the window, and fit.py takes as many as fit. So a larger window keeps all
that a smaller one does.

The steps come from several queues, one for each kind of content. Each queue has a share of the
tokens, and the next step is from the queue that is furthest below its share. So no queue can take
the whole budget while another waits, and what one does not need goes to the others.

An index is into `Candidates.items`. A *group* is the indexes of items that are kept or left out
together, as a call and its results are.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from turnrec._handoff.candidates import Candidates
from turnrec._handoff.cuts import NO_LIMIT, Cutter, Limits
from turnrec._handoff.work import ListLine, WorkLists, latest_plans

# Only the ratios of the shares matter. tests/benchmarks/handoff.py measures the effect of a change.
_ESSENTIALS_SHARE = 480  # The newest request, the system prompt and the tools.
_OPENINGS_SHARE = 120  # The start and end of each of the user's messages.
_MESSAGES_SHARE = 10  # The rest of the user's messages.
_PLAN_SHARE = 24  # The latest summary, and the latest plan or to-do list.
_REPLIES_SHARE = 24  # The replies that the user answered.
_RECENT_SHARE = 28  # All turns, from the newest back.
_LIST_SHARE = 4  # Each of the briefing's lists. That of the changed files counts twice.

# The limits at which an item is first added, unless its queue says otherwise.
BRIEF = Limits(user_text=480, other_text=400, arguments=160, output=160)
_OPENING = BRIEF._replace(other_text=0, output=0)
# A group's limits double each time that the oldest kept group gets this many times older than it.
_DOUBLING_RATIO = 1.25
# The newest group counts as this old, so that it does not outgrow its neighbours.
_NEWEST_AGE = 4.0


@dataclass(frozen=True, slots=True)
class Step:
    """Keeps the items at `indexes` up to `limits`, or else adds `line` to the briefing.

    `cost` estimates the tokens that this adds to the earlier steps of the same queue.
    """

    cost: int
    indexes: Sequence[int] = ()
    limits: Limits = BRIEF
    line: ListLine | None = None


Group = Sequence[int]
# A step before its cost is known.
_Unpriced = tuple[Group, Limits]


class Priorities:
    """Orders the candidates. No step adds an index in `excluded`, or a line unless `with_lists`."""

    def __init__(
        self, candidates: Candidates, cutter: Cutter, excluded: Collection[int], with_lists: bool
    ) -> None:
        self._candidates, self._cutter = candidates, cutter
        self._excluded, self._with_lists = excluded, with_lists

    def steps(self) -> Iterator[Step]:
        """Every step, most important first. They are made lazily, as a window takes only a few."""
        candidates = self._candidates
        newest_request = self._groups(candidates.requests[-1:])
        yield from self._priced((group, _OPENING) for group in newest_request)
        yield from _interleave(self._queues())
        boilerplate = sorted(candidates.boilerplate - candidates.summarised, reverse=True)
        yield from self._priced(self._doubling(self._groups(boilerplate), BRIEF))

    def _queues(self) -> Iterator[tuple[int, Iterator[Step]]]:
        """Each queue with its share."""
        candidates, items = self._candidates, self._candidates.items
        essentials = self._groups([*candidates.requests[-1:], *candidates.system])
        yield _ESSENTIALS_SHARE, self._priced(self._doubling(essentials, BRIEF._replace(output=0)))
        yield _OPENINGS_SHARE, self._priced(self._openings())
        yield _MESSAGES_SHARE, self._priced(self._doubling(self._user_groups(), _OPENING))

        plan_limits = Limits(user_text=480, other_text=1000, arguments=1000)
        plans = self._groups(chain(candidates.versions.summaries(items)[-1:], latest_plans(items)))
        yield _PLAN_SHARE, self._priced(self._doubling(plans, plan_limits))

        # These limits leave a reply's calls out, so it does not need its group.
        replies = ([index] for index in reversed(candidates.answered_replies))
        yield _REPLIES_SHARE, self._priced(self._doubling(replies, Limits(other_text=300)))
        yield _RECENT_SHARE, self._priced(self._recent())

        if self._with_lists:
            count = candidates.target.costs.text
            for topic, lines in WorkLists(items).lists().items():
                share = 2 * _LIST_SHARE if topic == "files changed" else _LIST_SHARE
                yield share, (Step(count(line.text) + 1, line=line) for line in lines)

    def _user_groups(self) -> Iterator[Group]:
        """The user's turns: the newest request, the three that set the task, then newest first."""
        turns = self._candidates.user_turns
        return self._groups(chain(self._candidates.requests[-1:], turns[:3], reversed(turns)))

    def _openings(self) -> Iterator[_Unpriced]:
        """The start and end of each of the user's turns, and a note in place of the first reply."""
        openings = ((group, _OPENING) for group in self._user_groups())
        yield from islice(openings, 4)
        # With nothing after it, the first request could be taken for one that is still open.
        for index in self._candidates.answered_replies[:1]:
            yield [index], Limits()
        yield from openings

    def _recent(self) -> Iterator[_Unpriced]:
        """The turns from the newest back. Those that a summary stands for follow all the others."""
        candidates = self._candidates
        elsewhere = candidates.boilerplate.union(candidates.system)
        for summarised in (False, True):
            indexes = (
                index
                for index in reversed(range(len(candidates.items)))
                if index not in elsewhere and (index in candidates.summarised) == summarised
            )
            yield from self._by_age(self._groups(indexes))

    def _by_age(self, newest_first: Iterator[Group]) -> Iterator[_Unpriced]:
        """Adds ever older groups in brief, and meanwhile raises the limits of the newer ones."""
        groups = list(islice(newest_first, 1))
        # Each is: the age that the oldest group must reach first, a position in `groups`, and how
        # many times that group's limits are then doubled.
        pending = [(_NEWEST_AGE, 0, 0)] if groups else []
        while pending:
            due_at, position, doublings = heapq.heappop(pending)
            # Calls and results are cut before text is, so the limits of text double twice as often.
            limits = Limits(
                user_text=BRIEF.user_text * 4**doublings,
                other_text=BRIEF.other_text * 4**doublings,
                arguments=BRIEF.arguments * 2**doublings,
                output=BRIEF.output * 2**doublings,
            )
            yield groups[position], limits
            if doublings == 0 and (older := next(newest_first, None)):
                groups.append(older)
                heapq.heappush(pending, (_NEWEST_AGE + position + 1, position + 1, 0))
            if self._can_grow(groups[position], limits):
                heapq.heappush(pending, (due_at * _DOUBLING_RATIO, position, doublings + 1))

    def _doubling(self, groups: Iterable[Group], limits: Limits) -> Iterator[_Unpriced]:
        """Every group at these limits, then those that were cut at twice the limits, and so on."""
        while groups:
            still_cut = []
            for group in groups:
                yield group, limits
                if self._can_grow(group, limits):
                    still_cut.append(group)
            groups, limits = still_cut, Limits(*(2 * limit for limit in limits))

    def _can_grow(self, group: Group, limits: Limits) -> bool:
        """Whether doubling the limits would ever keep more of the group. A limit of 0 stays 0."""
        highest = Limits(*(NO_LIMIT if limit else 0 for limit in limits))
        return not all(self._cutter.keeps_same(index, limits, highest) for index in group)

    def _groups(self, indexes: Iterable[int]) -> Iterator[Group]:
        """The group of each index, without repeats."""
        seen: set[int] = set()
        for index in indexes:
            if index not in seen:
                seen.update(group := self._candidates.groups[index])
                yield group

    def _priced(self, queue: Iterable[_Unpriced]) -> Iterator[Step]:
        """One queue's steps with their costs, leaving out those that add an excluded index."""
        paid: dict[int, int] = {}
        for group, limits in queue:
            if not any(index in self._excluded for index in group):
                costs = {index: self._cutter.cost(index, limits) for index in group}
                added = sum(max(cost - paid.get(index, 0), 0) for index, cost in costs.items())
                paid |= costs
                yield Step(added, group, limits)


def _interleave(queues: Iterable[tuple[int, Iterator[Step]]]) -> Iterator[Step]:
    """Merges the queues so that the tokens spent on each stay in proportion to its share."""

    def with_progress(share: int, queue: Iterator[Step]) -> Iterator[tuple[float, Step]]:
        spent = 0
        for step in queue:
            spent += step.cost
            yield spent / share, step

    merged = heapq.merge(*(with_progress(*each) for each in queues), key=lambda pair: pair[0])
    for _, step in merged:
        yield step

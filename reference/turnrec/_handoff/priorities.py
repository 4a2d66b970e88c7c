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
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, takewhile

from turnrec._handoff.calls import latest_plans
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.cuts import NO_LIMIT, Cutter, Limits, text_length
from turnrec._handoff.standing_rules import rules_in
from turnrec._handoff.work import ListLine, Topic, WorkLists

# Only the ratios of the shares matter. tests/benchmarks/handoff.py measures the effect of a change.
_ESSENTIALS_SHARE = 480  # The newest request, the system prompt and the tools.
_LAST_SHARE = 400  # The last exchange, which the user is answering.
_OPENINGS_SHARE = 160  # The start and end of each of the user's messages.
_RULES_SHARE = 48  # The user's standing rules.
_EARLIER_SHARE = 40  # The short exchanges just before the last.
_MATCHES_SHARE = 56  # The messages and replies that match the newest request, whole.
_EXCHANGES_SHARE = 24  # The replies to the few messages that match it best.
_MESSAGES_SHARE = 9  # The rest of the user's messages.
_PLAN_SHARE = 12  # The latest summary, and the latest plan or to-do list.
_REPLIES_SHARE = 32  # The replies that the user answered.
_RECENT_SHARE = 32  # All turns, from the newest back.
_LIST_SHARES: dict[Topic, int] = {  # The briefing's lists.
    "failed checks": 16,
    "checks that ran again": 3,
    "files changed": 8,
    "files read": 4,
    "commands": 3,
    "errors": 2,
}

# So many exchanges before the last stay whole too, if each reply has at most so many characters.
_EARLIER_EXCHANGES, _SHORT_REPLY = 2, 1500
_BEST_EXCHANGES = 5
# The limits at which an item is first added, unless its queue says otherwise.
BRIEF = Limits(user_text=480, other_text=400, arguments=160, output=160)
_USER_BRIEF = BRIEF._replace(other_text=0, output=0)
# These leave a reply's calls out, so that it does not need their results.
_REPLY = Limits(user_text=BRIEF.user_text, other_text=300)
_MATCH = Limits(user_text=8000, other_text=8000)
# A group's limits double each time that the oldest kept group gets this many times older than it.
_DOUBLING_RATIO = 1.2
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
        yield from self._priced((group, _USER_BRIEF) for group in newest_request)
        yield from self._priced((group, BRIEF) for group in self._newest_results())
        yield from _interleave(self._queues())
        boilerplate = sorted(candidates.boilerplate - candidates.summarised, reverse=True)
        yield from self._priced(self._doubling(self._groups(boilerplate), BRIEF))

    def _queues(self) -> Iterator[tuple[int, Iterator[Step]]]:
        """Each queue with its share."""
        candidates, items = self._candidates, self._candidates.items
        essentials = self._groups([*candidates.requests[-1:], *candidates.system])
        yield _ESSENTIALS_SHARE, self._priced(self._doubling(essentials, BRIEF._replace(output=0)))
        yield _LAST_SHARE, self._priced(self._last_exchange())
        yield _EARLIER_SHARE, self._priced(self._whole_exchanges(self._short_replies()))
        yield _OPENINGS_SHARE, self._priced((group, _USER_BRIEF) for group in self._user_groups())
        yield _RULES_SHARE, self._priced(self._rules())
        yield _MATCHES_SHARE, self._priced(([index], _MATCH) for index in candidates.best_matches)
        yield _EXCHANGES_SHARE, self._priced(self._replies_to_matches())
        long_messages = (
            group for group in self._user_groups() if self._can_grow(group, _USER_BRIEF)
        )
        yield _MESSAGES_SHARE, self._priced(self._doubling(long_messages, _USER_BRIEF))

        plan_limits = Limits(user_text=480, other_text=1000, arguments=1000)
        plans = self._groups(
            chain(candidates.versions.summary_indexes(items)[-1:], latest_plans(items))
        )
        yield _PLAN_SHARE, self._priced(self._doubling(plans, plan_limits))

        replies = ([index] for index in reversed(candidates.answered_replies))
        yield _REPLIES_SHARE, self._priced(self._doubling(replies, _REPLY))
        yield _RECENT_SHARE, self._priced(self._recent())

        if self._with_lists:
            count = candidates.target.costs.text
            for topic, lines in WorkLists(items).lists().items():
                yield _LIST_SHARES[topic], (Step(count(line.text) + 1, line=line) for line in lines)

    def _user_groups(self) -> Iterator[Group]:
        """The user's turns: the newest, those that set the task, the best matches, the others."""
        candidates, turns = self._candidates, self._candidates.user_turns
        matches = (index for index in candidates.best_matches if candidates.roles[index] == "user")
        first = [*candidates.requests[-1:], *turns[:3], *turns[:-4:-1]]
        return self._groups(chain(first, matches, reversed(turns)))

    def _newest_results(self) -> list[Group]:
        """The last call with its results, if the conversation ends with them."""
        last = len(self._candidates.items) - 1
        return [self._candidates.groups[last]] if self._candidates.roles[last] == "tool" else []

    def _last_exchange(self) -> Iterator[_Unpriced]:
        if self._candidates.is_request:  # The model is about to read these results.
            yield from self._doubling(self._newest_results(), BRIEF)
        yield from self._whole_exchanges(self._candidates.last_replies)

    def _short_replies(self) -> list[int]:
        """The replies just before the last answered one, for as long as they are short."""
        items = self._candidates.items
        earlier = self._candidates.answered_replies[-2 : -_EARLIER_EXCHANGES - 2 : -1]
        return list(
            takewhile(lambda n: sum(map(text_length, items[n]["parts"])) <= _SHORT_REPLY, earlier)
        )

    def _whole_exchanges(self, replies: list[int]) -> Iterator[_Unpriced]:
        """Each reply until it is whole, and then the requests that they answer."""
        for index in replies:
            yield from self._doubling([[index]], _REPLY)
        requests = chain.from_iterable(map(self._candidates.request_before, replies))
        yield from self._doubling(self._groups(requests), _USER_BRIEF)

    def _replies_to_matches(self) -> Iterator[_Unpriced]:
        """The replies of the exchanges that match best: all of them in brief, and then whole."""
        replies, best = self._candidates.answered_replies, self._candidates.best_matches
        positions = dict.fromkeys(bisect_left(replies, index) for index in best[:_BEST_EXCHANGES])
        for limits in (_REPLY, _MATCH):
            yield from (([replies[n]], limits) for n in positions if n < len(replies))

    def _rules(self) -> Iterator[_Unpriced]:
        """Each sentence of the user's that may be a rule: the surest first, and then the newest."""
        found: list[tuple[int, int, int]] = []
        for index in self._candidates.user_turns:
            item = self._candidates.items[index]
            for part in item["parts"]:
                if part["type"] == "text" and self._candidates.is_user_text(part, item):
                    rules = rules_in(part["text"])
                    limits = accumulate(rule.end - rule.start for rule in rules)
                    found += ((rule.doubt, index, n) for rule, n in zip(rules, limits, strict=True))
        for _, index, limit in sorted(found, key=lambda each: (each[0], -each[1], each[2])):
            yield self._candidates.groups[index], _USER_BRIEF._replace(user_text=0, rule_text=limit)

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
        """Whether any of the limits that are above 0 still cuts the group."""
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
                yield Step(added, self._with_request(group, limits), limits)

    def _with_request(self, group: Group, limits: Limits) -> Group:
        """Adds the request that a reply answers, or the reply would seem to answer another."""
        candidates = self._candidates
        if limits.user_text and candidates.roles[group[0]] == "assistant":
            return [*candidates.request_before(group[0]), *group]
        return group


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

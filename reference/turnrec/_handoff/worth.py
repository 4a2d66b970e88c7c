"""The order in which a conversation is let into a window.

A **step** lets in a turn, more of a turn, or a line of the briefing. The order of the steps does
not depend on the window, and a handoff takes as many as fit. So a larger window keeps all that a
smaller one does.

The steps come from several queues, such as the person's words and the newest turns. Each queue has
a share, and the next step is from the queue that is furthest below its share. So none can take the
whole room while another waits, and what one does not need goes to the rest.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import get_args

from turnrec._handoff.cuts import Cutter, Size
from turnrec._handoff.offer import Offer
from turnrec._handoff.work import Line, Topic, Work, plans
from turnrec._history.parts import SYSTEM

_SHARES: dict[str, float] = {
    "newest request": 480,
    "system prompt": 480,
    # What the person wrote: the ends of every message, then up to 2,000 characters, then the rest.
    "openings": 120,
    "messages": 10,
    "pastes": 2,
    "plan": 24,
    "summary": 20,
    "work": 28,
    "long results": 4,
    # The replies that the person answered. A note alone shows that there was one.
    "reply openings": 24,
    "replies": 3,
    "reply notes": 1,
    "files changed": 8,
    "files read": 3,
    "commands": 4,
    "errors": 1,
}
# The least that a call and its result keep, about how many tokens that takes, and how many such
# groups are few.
BRIEF, _IN_BRIEF, _FEW = Size(words=480, prose=400, arguments=160, output=160), 150, 40
_OPENING = BRIEF._replace(prose=0, output=0)
# In characters. A result that is longer than this waits until the turns around it are in.
_LONG = 16_000
# A turn's parts double in size each time that the kept work reaches this much further back than
# the turn. The newest counts as a few turns old, so that it does not outgrow its neighbours.
_DECAY, _NEWEST = 1.15, 4.0


@dataclass(frozen=True, slots=True)
class Step:
    """`cost` is about how many tokens it adds to the earlier steps of its own queue."""

    cost: int
    places: Sequence[int] = ()
    size: Size = BRIEF
    line: Line | None = None


Queue = Iterator[Step]
Groups = Iterator[list[int]]
Wish = tuple[Sequence[int], Size]


def shared(*queues: tuple[float, Queue]) -> Queue:
    """The steps of all the queues, each in proportion to its share."""

    def timed(share: float, queue: Queue) -> Iterator[tuple[float, Step]]:
        spent = 0
        for step in queue:
            spent += step.cost
            yield spent / share, step

    merged = heapq.merge(*(timed(*each) for each in queues), key=lambda pair: pair[0])
    return (step for _, step in merged)


class Worth:
    """`spare` has the places that are not to be let in. Without `lists`, no line is."""

    def __init__(self, offer: Offer, cutter: Cutter, spare: Collection[int], lists: bool) -> None:
        self._offer, self._cutter, self._spare, self._lists = offer, cutter, spare, lists

    @cached_property
    def system(self) -> list[int]:
        """The places of the application's tools and system prompt."""
        offer = self._offer
        prompts = (place for place, seat in enumerate(offer.seats) if seat in SYSTEM)
        places = dict.fromkeys([*[offer.tools] * (offer.tools is not None), *prompts])
        return [place for place in places if place is not None and place not in offer.noise]

    def steps(self) -> Queue:
        offer, items = self._offer, self._offer.items
        system, newest = self.system, offer.requests[-1:]
        apart = offer.noise | set(system)
        summaries = [place for place in offer.versions.summaries(items) if place not in apart]

        # A window takes few of a long conversation's steps, so these are made as they are needed.
        def current() -> Groups:
            places = reversed(range(len(items)))
            return self._groups(p for p in places if p not in apart and p not in offer.summarised)

        def spoken() -> Groups:
            """The first requests set the task, and the newest say what it has become."""
            return self._groups(chain(newest, offer.spoken[:3], reversed(offer.spoken)))

        def replies() -> Groups:
            return ([place] for place in reversed(offer.answered))

        requests = ((group, _OPENING) for group in spoken())
        # A first request without a reply is the likeliest to be taken for an open one.
        openings = [*islice(requests, 4), *(([place], Size()) for place in offer.answered[:1])]
        earlier = self._groups(sorted(offer.summarised - apart, reverse=True))
        history = shared(
            (1, self._steps(self._by_age(current(), 2**40))),
            (1, self._steps(self._by_age(earlier, 2**40))),
        )
        yield from self._steps(openings[: len(newest)])
        queues = {
            "newest request": self._grown(self._groups(newest), Size(480, 480, 160)),
            "system prompt": self._grown(self._groups(system), Size(480, 480, 160)),
            "openings": chain(openings, requests),
            "messages": self._grown(spoken(), Size(960, 0, 160), 2000),
            "pastes": self._grown(spoken(), Size(3840, 0, 160)),
            "plan": self._grown(self._groups(plans(items)), Size(480, 1000, 1000), 8000),
            "summary": self._grown([[place] for place in summaries[-1:]], Size(prose=480)),
            "long results": self._grown(islice(current(), 3), Size(*[2 * _LONG] * 4)),
            "reply openings": ((reply, Size(prose=300)) for reply in replies()),
            "replies": self._grown(replies(), Size(prose=1000), 8000),
            "reply notes": (([place], Size()) for place in offer.answered),
        }
        steps = {name: self._steps(wishes) for name, wishes in queues.items()}
        steps["work"] = chain(self._work(current()), history)
        steps |= self._older_work() if self._lists else {}
        yield from shared(*((_SHARES[name], queue) for name, queue in steps.items()))
        noise = sorted(offer.noise - offer.summarised, reverse=True)
        yield from self._steps(self._grown(self._groups(noise), BRIEF))

    def _groups(self, places: Iterable[int]) -> Groups:
        seen: set[int] = set()
        for place in places:
            if place not in seen:
                seen.update(group := self._offer.groups[place])
                yield group

    def _steps(self, wishes: Iterable[Wish]) -> Queue:
        paid: dict[int, int] = {}
        for places, size in wishes:
            if not any(place in self._spare for place in places):
                costs = {place: self._cutter.cost(place, size) for place in places}
                more = sum(max(cost - paid.get(place, 0), 0) for place, cost in costs.items())
                paid |= costs
                yield Step(more, places, size)

    def _is_whole(self, places: Sequence[int], size: Size) -> bool:
        """Whether doubling the size would never keep more."""
        endless = Size(*(2**40 if limit else 0 for limit in size))
        return all(self._cutter.is_same(place, size, endless) for place in places)

    def _grown(self, groups: Iterable[list[int]], size: Size, most: int = 2**40) -> Iterator[Wish]:
        """All the groups at one size, and then those that were cut at twice that."""
        while groups and max(size) <= most:
            cut = []
            for group in groups:
                yield group, size
                cut += [group] * (not self._is_whole(group, size))
            groups, size = cut, Size(*(2 * limit for limit in size))

    def _work(self, groups: Groups) -> Queue:
        """The newest turns. If there are few turns in all, the rest soon follow in brief.

        Of many turns, the briefing's lists tell more in less room.
        """
        few = list(islice(groups, _FEW + 1))
        left = _IN_BRIEF * len(few) if len(few) <= _FEW else 0
        for step in self._steps(self._by_age(chain(few, groups), _LONG)):
            yield step
            if 0 < left <= step.cost:
                yield from self._steps((group, BRIEF) for group in few)
            left -= step.cost

    def _by_age(self, waiting: Groups, most: int) -> Iterator[Wish]:
        """Ever older groups come in brief, while the newer ones grow."""
        groups = list(islice(waiting, 1))
        due = [(_NEWEST, 0, 0)] if groups else []
        while due:
            time, age, level = heapq.heappop(due)
            # Tool traffic gives way before prose, so prose grows twice as fast.
            words, prose, arguments, output = BRIEF
            size = Size(words << 2 * level, prose << 2 * level, arguments << level, output << level)
            yield groups[age], size
            if not level and (older := next(waiting, None)):
                groups.append(older)
                heapq.heappush(due, (_NEWEST + age + 1, age + 1, 0))
            if 2 * size.output <= most and not self._is_whole(groups[age], size):
                heapq.heappush(due, (time * _DECAY, age, level + 1))

    def _older_work(self) -> dict[str, Queue]:
        work, cost = Work(self._offer.items), self._offer.target.costs.text
        lists = (*work.files(), work.commands(), work.errors())
        return {
            topic: (Step(cost(line.text) + 1, line=line) for line in lines)
            for topic, lines in zip(get_args(Topic), lists, strict=True)
        }

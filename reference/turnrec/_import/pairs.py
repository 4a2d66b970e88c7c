"""Pairing results with calls, when the original's ids may be absent or may repeat."""

from collections import defaultdict, deque
from collections.abc import Hashable


class Pairs:
    """A *key* is the original's id for a call. A *round* is the calls of one response."""

    def __init__(self) -> None:
        self._count = 0
        self._answered: set[str] = set()
        # The calls that have each of the original's ids, in the latest round that used it.
        self._by_key: dict[Hashable, tuple[int, deque[str]]] = {}
        # For each thread its latest round: the calls by name, and under None all of them.
        self._rounds: dict[str | None, tuple[int, defaultdict[str | None, deque[str]]]] = {}
        self._ended: set[str | None] = set()

    def add(self, thread: str | None, key: Hashable, name: str) -> str:
        """Registers a call, and gives the record's id for it."""
        self._count += 1
        call = f"k{self._count}"
        if thread in self._ended or thread not in self._rounds:
            self._ended.discard(thread)
            self._rounds[thread] = self._count, defaultdict(deque)
        round, by_name = self._rounds[thread]
        by_name[name].append(call)
        by_name[None].append(call)
        if key is not None:
            if key not in self._by_key or self._by_key[key][0] != round:
                self._by_key[key] = round, deque()
            self._by_key[key][1].append(call)
        return call

    def end_round(self, thread: str | None) -> None:
        """The next call is from another response, and no longer competes with those so far."""
        self._ended.add(thread)

    def find(self, key: Hashable) -> str | None:
        return self._by_key[key][1][-1] if key in self._by_key else None

    def answer(self, thread: str | None, key: Hashable, name: str | None) -> str | None:
        """The record's id for the call that a result answers, as `Builder.result` describes."""
        if key is not None:
            waiting = self._by_key[key][1] if key in self._by_key else None
        else:
            waiting = self._rounds[thread][1].get(name) if thread in self._rounds else None
        if not waiting:
            return None
        # The last call stays, because a call may have several results.
        while len(waiting) > 1 and waiting[0] in self._answered:
            waiting.popleft()
        self._answered.add(waiting[0])
        return waiting[0]

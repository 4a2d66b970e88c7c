"""Matches tool results to their calls, although the input's call ids may be absent or repeat."""

from collections import defaultdict, deque
from collections.abc import Hashable


class CallMatcher:
    """A *key* is the input's id for a call. A response is identified by its first call's number."""

    def __init__(self) -> None:
        self._count = 0
        self._answered: set[str] = set()
        # For each key: the latest response that used it, and that response's calls with the key.
        self._by_key: dict[Hashable, tuple[int, deque[str]]] = {}
        # For each thread: its latest response, and that one's calls by name (under None, all).
        self._latest: dict[str | None, tuple[int, defaultdict[str | None, deque[str]]]] = {}
        self._ended: set[str | None] = set()  # The threads whose latest response is complete.

    def add(self, thread: str | None, key: Hashable, name: str) -> str:
        """Registers a call, and gives the record's id for it."""
        self._count += 1
        call = f"k{self._count}"
        if thread in self._ended or thread not in self._latest:
            self._ended.discard(thread)
            self._latest[thread] = self._count, defaultdict(deque)
        response, by_name = self._latest[thread]
        by_name[name].append(call)
        by_name[None].append(call)
        if key is not None:
            if key not in self._by_key or self._by_key[key][0] != response:
                self._by_key[key] = response, deque()
            self._by_key[key][1].append(call)
        return call

    def end_response(self, thread: str | None) -> None:
        """Makes the thread's next call start a new response."""
        self._ended.add(thread)

    def find(self, key: Hashable) -> str | None:
        return self._by_key[key][1][-1] if key in self._by_key else None

    def answer(self, thread: str | None, key: Hashable, name: str | None) -> str | None:
        """The record's id for the call that a result answers, as `Builder.result` describes."""
        if key is not None:
            waiting = self._by_key[key][1] if key in self._by_key else None
        else:
            waiting = self._latest[thread][1].get(name) if thread in self._latest else None
        if not waiting:
            return None
        # The last call stays, because a call may have several results.
        while len(waiting) > 1 and waiting[0] in self._answered:
            waiting.popleft()
        self._answered.add(waiting[0])
        return waiting[0]

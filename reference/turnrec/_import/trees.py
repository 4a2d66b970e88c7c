"""Putting an original's tree in an order in which every reference names an earlier entry."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def parents_first(parents: Mapping[K, K | None]) -> list[K]:
    """Every key once and after its parent, but otherwise in the given order.

    One key of a cycle has to come before its parent, and `Builder.after` then makes a gap there.
    """
    placed: dict[K, None] = {}
    for start in parents:
        chain: dict[K, None] = {}
        key: K | None = start
        while key is not None and key in parents and key not in placed and key not in chain:
            chain[key] = None
            key = parents[key]
        placed.update(dict.fromkeys(reversed(chain)))
    return list(placed)

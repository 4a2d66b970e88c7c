"""An original's tree: the order in which to read it, and the branches that are off its path."""

from collections.abc import Container, Hashable, Mapping
from typing import TypeVar

from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._import.builder import Builder

K = TypeVar("K", bound=Hashable)
OFF_PATH = "the place on the path of a turn, which the log's links leave on a side branch"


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


def report(builder: Builder, *, chosen: bool = False, aside: Container[str] = ()) -> None:
    """Counts the turns of the main line that do not lead to the tip.

    A branch that somebody left on purpose is noted, and any other is a loss. It was left on
    purpose if a turn of the same kind took its place, or if the log says that the branch was
    `chosen`. That never holds for another root, which may be another conversation. The turns that
    are `aside` were never part of the history.
    """
    entries = builder.entries
    next_seat: dict[str | None, str | None] = {}  # For each node of the path.
    node, following = builder.tip, None
    while node:
        next_seat[node] = following
        following, node = _seat(entries[node]) or following, entries[node]["parent"]
    # For a node off the path: where its branch leaves the path, and the branch's first seat.
    starts: dict[str | None, tuple[str | None, str | None]] = {}
    abandoned = 0
    for id, entry in entries.items():
        if entry["type"] not in ("turn", "compaction") or "thread" in entry or id in next_seat:
            continue
        fork, first = starts.get(entry["parent"], (entry["parent"], None))
        seat = None if id in aside else _seat(entry)
        starts[id] = fork, first or seat
        if seat and fork and (chosen or next_seat[fork] == (first or seat)):
            abandoned += 1
        elif seat:
            builder.lose(OFF_PATH, builder.lines[id])
    if abandoned:
        builder.infer(
            f"a side branch for {counted(abandoned, 'turn')} that the session went back over"
        )


def _seat(entry: Entry) -> str | None:
    """The seat of a turn that is part of the conversation itself."""
    if entry["type"] != "turn" or "replaces" in entry:
        return None
    kind = entry["author"]["kind"]
    # A shell command does not take a request's place.
    return None if kind == "harness" else "tool" if kind == "tool" else entry["role"]

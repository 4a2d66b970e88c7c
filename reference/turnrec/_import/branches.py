"""Reports the history that a log's own links leave off the path."""

from collections.abc import Container

from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._import.builder import Builder

OFF_PATH = "the place on the path of a turn, which the log's links leave on a side branch"


def report(builder: Builder, *, chosen: bool = False, aside: Container[str] = ()) -> None:
    """Counts the turns of the main line that do not lead to the tip.

    A branch that somebody left on purpose is noted, and any other is a loss. It was left on
    purpose if a turn of the same kind took its place, or if the log says that the branch was
    `chosen`. That never holds for another root, which may be another conversation. The turns that
    are `aside` were never part of the history.
    """
    entries = builder.entries
    instead: dict[str | None, str | None] = {}  # For a node of the path, the next seat on it.
    node, following = builder.tip, None
    while node:
        instead[node] = following
        following, node = _seat(entries[node]) or following, entries[node]["parent"]
    # For a node off the path: where its branch leaves the path, and the branch's first seat.
    starts: dict[str | None, tuple[str | None, str | None]] = {}
    left = 0
    for id, entry in entries.items():
        if entry["type"] not in ("turn", "compaction") or "thread" in entry or id in instead:
            continue
        fork, first = starts.get(entry["parent"], (entry["parent"], None))
        seat = None if id in aside else _seat(entry)
        starts[id] = fork, first or seat
        if seat and fork and (chosen or instead[fork] == (first or seat)):
            left += 1
        elif seat:
            builder.lose(OFF_PATH, builder.lines[id])
    if left:
        builder.infer(f"a side branch for {counted(left, 'turn')} that the session went back over")


def _seat(entry: Entry) -> str | None:
    """The seat of a turn that is part of the conversation itself."""
    if entry["type"] != "turn" or "replaces" in entry:
        return None
    kind = entry["author"]["kind"]
    # A shell command does not take a request's place.
    return None if kind == "harness" else "tool" if kind == "tool" else entry["role"]

"""For an input that is a tree: the order in which to read it, and a count of its side branches."""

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
    ordered: dict[K, None] = {}
    for start, parent in parents.items():
        if parent in ordered:
            ordered[start] = None
            continue
        chain: dict[K, None] = {}
        key: K | None = start
        while key is not None and key in parents and key not in ordered and key not in chain:
            chain[key] = None
            key = parents[key]
        ordered.update(dict.fromkeys(reversed(chain)))
    return list(ordered)


def report_side_branches(
    builder: Builder, *, chosen: bool = False, aside: Container[str] = ()
) -> None:
    """Tells the builder of the turns on side branches: those outside threads and off the path.

    A branch that the user abandoned is listed as an inference, and any other is a loss. A branch
    counts as abandoned if it starts with the same role as the path's next turn, as a retry does.
    If `chosen`, the log itself says which path the user chose, so every branch counts as abandoned.
    A second root is always a loss, since it may be another conversation. `aside` has the ids of
    turns that no later model read, and those are not counted.
    """
    entries = builder.entries
    next_role: dict[str | None, str | None] = {}  # For a node of the path: the next turn's role.
    node, following = builder.tip, None
    while node:
        next_role[node], entry = following, entries[node]
        following, node = _role(entry) or following, entry["parent"]
    # For a node off the path: where its branch leaves the path, and the branch's first role.
    starts: dict[str | None, tuple[str | None, str | None]] = {}
    abandoned = 0
    for id, entry in entries.items():
        if id in next_role or entry["type"] not in ("turn", "compaction") or "thread" in entry:
            continue
        fork, first = starts.get(entry["parent"], (entry["parent"], None))
        role = None if id in aside else _role(entry)
        starts[id] = fork, first or role
        if role and fork and (chosen or next_role[fork] == (first or role)):
            abandoned += 1
        elif role:
            builder.lose(OFF_PATH, builder.lines[id])
    if abandoned:
        builder.infer(
            f"a side branch for {counted(abandoned, 'turn')} that the session went back over"
        )


def _role(entry: Entry) -> str | None:
    """A turn's role. None for a replacement, a turn by the harness, or any other entry."""
    if entry["type"] != "turn" or "replaces" in entry:
        return None
    kind = entry["author"]["kind"]
    if kind == "tool":  # A shell command has the user role, but is no alternative to a request.
        return "tool"
    return None if kind == "harness" else entry["role"]

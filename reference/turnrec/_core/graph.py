"""What is remembered of a record while it is read: its links, and none of its content."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Entry

# kind, provider, model, named_by
AuthorKey = tuple[str, str | None, str | None, str | None]

ITEMS = frozenset({"turn", "summary", "gap"})
NODES = ITEMS | {"trim", "handoff"}


@dataclass(slots=True, eq=False, repr=False)
class Link:
    """One entry's place in the record."""

    id: str
    # The entry's type, or a compaction's method, or `unknown` for a type of a later version.
    kind: str
    line: int
    # A node's parent. For any other entry, the tip just after it.
    parent: "Link | None" = None
    thread: str | None = None
    seat: str = "user"
    author: AuthorKey | None = None
    generated: bool = False
    overridden: bool = False
    depth: int = 0
    replaces: "Link | None" = None
    # On a replacement, the turn or summary at the start of its chain of `replaces`.
    first_replaced: "Link | None" = None
    # None on a turn, which leaves the context before it in place.
    context: "Sequence[Link] | None" = None
    sources: "Sequence[Link]" = ()
    quoted: Sequence[str] = ()
    calls: Collection[str] = ()
    # The unit digests of its parts that are in redacted form.
    redacted: Sequence[str] = ()
    seal: Entry | None = None

    @property
    def first(self) -> "Link":
        """The first version of this turn or summary: itself, unless it is a replacement."""
        # A link that stored itself would be a cycle, which reference counting cannot free.
        return self.first_replaced or self


@dataclass(repr=False)
class Graph:
    """The links of a record, by id and in order."""

    links: dict[str, Link] = field(default_factory=dict)
    calls: set[str] = field(default_factory=set)
    tip: Link | None = None
    # Whether any part is redacted. Until one is, a seal need not work out the context.
    redacted: bool = False

    def add(self, link: Link) -> None:
        self.links[link.id] = link
        if link.calls:
            self.calls.update(link.calls)
        if link.redacted:
            self.redacted = True
        if link.kind in NODES:  # The rule `tip`.
            if link.thread is None:
                self.tip = link
        elif link.kind == "rewind":
            self.tip = link.parent

    def copy(self) -> "Graph":
        return Graph(self.links.copy(), self.calls.copy(), self.tip, self.redacted)

    def link(self, id: str) -> Link:
        if id not in self.links:
            raise UsageError(f"the record has no entry {quote(id)}")
        return self.links[id]

    def last(self) -> Link:
        return next(reversed(self.links.values()))

    def tip_at(self, at: str | None) -> Link | None:
        if at is None:
            return self.tip
        link = self.link(at)
        return link if link.kind in NODES else link.parent


def path_to(tip: Link | None) -> list[Link]:
    path = []
    while tip is not None:
        path.append(tip)
        tip = tip.parent
    path.reverse()
    return path

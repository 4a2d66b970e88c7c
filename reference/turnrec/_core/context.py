"""What the next model reads, and what became of each turn: section 7 of the specification."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Literal

from turnrec._core.graph import Graph, Link, path_to
from turnrec._core.types import Recipient

Fidelity = Literal["gap", "redacted", "summary", "edited", "verbatim"]
Standing = Literal["testimony", "own", "inherited", "given"]


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    fidelity: Fidelity
    depth: int
    standing: Standing


@dataclass(frozen=True)
class Context:
    tip: str | None
    items: tuple[Item, ...]


@dataclass(frozen=True, slots=True)
class Fate:
    """What became of a turn. `summaries` and `read_by` are set if it went into a summary."""

    id: str
    fate: Fidelity | Literal["dropped"]
    summaries: int | None = None
    read_by: str | None = None  # The id of the summary that has the turn among its sources.


@dataclass(frozen=True)
class Lineage:
    turns: tuple[Fate, ...]


def parse_recipient(name: str) -> Recipient:
    """Reads PROVIDER/MODEL, or MODEL alone. A model's own name may hold further slashes."""
    provider, _, model = name.partition("/")
    return {"provider": provider, "model": model} if provider and model else {"model": name}


def items_at(tip: Link | None) -> list[Link]:
    """The items of the context at a node, in order (`context`)."""
    turns = []
    while tip is not None and tip.context is None:  # Back to the last compaction or handoff.
        turns.append(tip)
        tip = tip.parent
    items = list(tip.context or ()) if tip else []
    turns.reverse()
    if all(turn.replaces is None for turn in turns):
        return items + turns
    indexes = {item: index for index, item in enumerate(items)}
    for turn in turns:
        if turn.replaces is None:
            indexes[turn] = len(items)
            items.append(turn)
        elif turn.replaces in indexes:
            indexes[turn] = indexes.pop(turn.replaces)
            items[indexes[turn]] = turn
    return items


def fidelity(item: Link) -> Fidelity:
    """How close an item is to what was first written (`fidelity`)."""
    if item.kind == "gap":
        return "gap"
    if item.redacted:
        return "redacted"
    if item.depth:
        return "summary"
    return "edited" if item.replaces else "verbatim"


def context(
    graph: Graph, at: str | None = None, recipient: str | Recipient | None = None
) -> Context:
    """The context at the tip, or at the entry `at`, with each item's standing (`standing`)."""
    tip = handoff = graph.tip_at(at)
    generated = []  # The generated turns since the last handoff, newest first.
    while handoff is not None and handoff.kind != "handoff":
        if handoff.generated:
            generated.append(handoff)
        handoff = handoff.parent
    quoted = quoted_by(graph, handoff)
    own = _own_turns(generated, recipient)

    def standing(item: Link) -> Standing:
        if item.depth or item in quoted:
            return "testimony"
        if item in own:
            return "own"
        return "inherited" if item.seat == "assistant" else "given"

    items = (Item(item.id, fidelity(item), item.depth, standing(item)) for item in items_at(tip))
    return Context(tip.id if tip else None, tuple(items))


def quoted_by(graph: Graph, handoff: Link | None = None) -> set[Link]:
    """What the handoff quoted, and whatever replaces that, directly or through a chain."""
    if handoff is None or not handoff.quoted:
        return set()
    quoted = {graph.links[id] for id in handoff.quoted}
    for link in graph.links.values():
        if link.replaces in quoted:
            quoted.add(link)
    return quoted


def _own_turns(generated: list[Link], recipient: str | Recipient | None) -> set[Link]:
    """The turns among `generated`, newest first, that the recipient wrote in full.

    A turn is not among them if a part has its own `author` or `origin`. Without a `recipient`, the
    author of the newest turn is the recipient.
    """
    if recipient is not None:
        named = parse_recipient(recipient) if isinstance(recipient, str) else recipient
        name = (named.get("provider"), named.get("model"))
    elif generated and generated[0].author:
        name = generated[0].author[1:3]  # Its provider and model.
    else:
        return set()
    if name[1] is None:  # A model without a name owns no turn.
        return set()
    return {t for t in generated if t.author and t.author[1:3] == name and not t.overridden}


def best_routes(graph: Graph, items: Iterable[Link]) -> dict[Link, tuple[int, int, str]]:
    """The best route from the context's items to each entry that they reach (`lineage`).

    A route is its number of summaries, then the line and id of its last summary, or of its item
    if it has no summary.
    """
    routes = {item: (0, item.line, item.id) for item in items}

    def reach(link: Link, route: tuple[int, int, str]) -> None:
        if link not in routes or route < routes[link]:
            routes[link] = route

    # References only point back, so one pass from the end settles an entry before its sources.
    for link in reversed(graph.links.values()):
        if (link.replaces or link.sources) and (route := routes.get(link)):
            if link.replaces:
                reach(link.replaces, route)
            for source in link.sources:
                reach(source, (route[0] + 1, link.line, link.id))
    return routes


def lineage(graph: Graph, at: str | None = None, only: Container[str] | None = None) -> Lineage:
    """The fate of each turn on the path (`lineage`), or of those whose ids are in `only`."""
    tip = graph.tip_at(at)
    items = set(items_at(tip))
    routes = best_routes(graph, items)

    def fate(turn: Link) -> Fate:
        if turn in items:
            return Fate(turn.id, fidelity(turn))
        if turn not in routes:
            return Fate(turn.id, "dropped")
        summaries, _, read_by = routes[turn]
        return (
            Fate(turn.id, "summary", summaries, read_by) if summaries else Fate(turn.id, "edited")
        )

    path = path_to(tip) if only is None else [node for node in path_to(tip) if node.id in only]
    return Lineage(tuple(fate(t) for t in path if t.kind == "turn" and not t.replaces))

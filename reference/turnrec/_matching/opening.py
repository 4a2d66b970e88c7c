"""Finds the context that an original opens with: a request's history, or what we exported."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turnrec._core.graph import ITEMS, Link
from turnrec._core.parts import HARNESS, SYSTEM, has_words, is_gone
from turnrec._core.types import Entry
from turnrec._core.versions import Versions
from turnrec._matching.align import Alignment, Said
from turnrec._matching.content import is_shown
from turnrec._matching.known import Known

# So many characters of a reply are not the same by chance, as "Done." is.
_TELLING = 40
# A request's last turns lead to so many places in the record, and so many are compared in full.
_LEADS, _COMPARED = 12, 3


@dataclass
class Opening:
    node: Link | None  # Where the record had the context.
    alignment: Alignment

    def _spoken(self) -> list[int]:
        """The places of the items that an export to any format holds."""
        known, context = self.alignment.known, self.alignment.context
        return [
            place
            for place, id in enumerate(context)
            if known.links[id].seat not in SYSTEM and any(map(is_shown, known.atoms(id)))
        ]

    def unread(self) -> int:
        return len(set(self._spoken()) - self.alignment.read)

    def reaches_the_end(self) -> bool:
        return self.alignment.read.issuperset(self._spoken()[-1:])

    def score(self) -> tuple[int, int, int]:
        alignment = self.alignment
        held = sum(not alignment.rest(turn) for turn in alignment.items)
        return held, -len(alignment.guessed), -self.unread()

    def is_convincing(self, agent: bool) -> bool:
        """Two conversations may share a prompt, a greeting or a short reply."""
        alignment, known = self.alignment, self.alignment.known
        spoken = set(self._spoken()) - alignment.guessed
        sizes: Counter[bool] = Counter()  # Of replies, and of the rest.
        for turn, places in alignment.items.items():
            time = alignment.turns[turn].entry.get("time")
            for id in (alignment.context[place] for place in places if place in spoken):
                item = known.record[id]
                # An export gives every turn its own time. Elsewhere, another time is another turn.
                if item["author"] != HARNESS and (
                    agent or not time or item.get("time", time) == time
                ):
                    size = sum(len(atom.key or "") for atom in known.atoms(id))
                    sizes[known.links[id].seat == "assistant"] += size + 1
        # An export or a request is made from a record as it was stored, and not from any turn.
        stored = self.node in (known.graph.tip, *known.handoffs, *known.sealed)
        if sizes[True] > _TELLING or (sizes and stored and not self.unread()):
            return True
        said = (known.record[alignment.context[place]]["author"] for place in self._spoken())
        if all(author == HARNESS for author in said):  # Nobody has spoken in the record yet.
            return stored and bool(alignment.read) and not self.unread()
        if agent:
            return bool(sizes[True]) and stored and self.reaches_the_end()
        nothing_new = alignment.last + 1 == len(alignment.turns) and not any(
            map(alignment.rest, range(len(alignment.turns)))
        )
        return len(sizes) == 2 or (bool(sizes) and nothing_new)


def opening_at(known: Known, node: Link | None, turns: Sequence[Said], agent: bool) -> Opening:
    at = node.id if node else None
    context = known.context(at)

    def is_unread(item: Entry) -> bool:
        """An export gives what an encrypted summary was made from to those who cannot read it."""
        if not known.links[item["id"]].depth or has_words(item) or is_gone(item):
            return False
        return all(turn.signature != known.signature(item["id"]) for turn in turns)

    items = [known.record[id] for id in context]
    if any(map(is_unread, items)):
        items = Versions(known.record, at).opened(items, is_unread)[0]
        context = [item["id"] for item in items if not is_unread(item)]
    return Opening(node, Alignment(known, context, turns, agent))


def best_opening(known: Known, turns: Sequence[Said], agent: bool) -> Opening:
    """Of equally good contexts, the latest is taken."""
    tip = known.graph.tip
    best = opening_at(known, tip, turns, agent)
    if (
        not agent
        and not best.unread()
        and not any(map(best.alignment.rest, range(best.alignment.last)))
    ):
        return best
    said = Counter(turn.signature for turn in turns)
    del said[None]

    def likeness(node: Link) -> tuple[int, int, int]:
        held = Counter(map(known.signature, known.context(node.id)))
        del held[None]
        return (held & said).total(), -(held - said).total(), node.line

    nodes = {
        *known.handoffs,
        *(known.sealed if agent else ()),
        *islice(_leads(known, turns), _LEADS),
    }
    likely = sorted((node for node in nodes if node is not tip), key=likeness, reverse=True)[
        :_COMPARED
    ]
    if agent and known.graph.redacted:  # What is redacted is like nothing.
        likely += known.handoffs[-_COMPARED:]
    found = [best, *(opening_at(known, node, turns, agent) for node in dict.fromkeys(likely))]
    if tip and not agent:
        # A request may hold more of the history than the last did. What was redacted there cannot
        # be looked up, so then all of it is compared.
        most = None if known.graph.redacted else 2 * len(turns)
        history = list(islice(_history(tip), most))[::-1]
        found.append(Opening(tip, Alignment(known, history, turns, agent)))
    return max(found, key=lambda each: (each.score(), each.node.line if each.node else 0))


def _history(node: Link | None) -> Iterator[str]:
    """The path's items, from the last."""
    while node:
        if node.kind in ITEMS and not node.replaces:
            yield node.id
        node = node.parent


def _leads(known: Known, turns: Sequence[Said]) -> Iterator[Link]:
    """The record's turns that say what the last of these do."""
    for turn in reversed(turns):
        yield from (link for link in known.saying(turn.signature)[:-4:-1] if not link.replaces)

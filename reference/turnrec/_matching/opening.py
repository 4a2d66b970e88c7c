"""Finds the context that an original opens with: a request's history, or what we exported."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turnrec._core.graph import ITEMS, Link
from turnrec._core.parts import HARNESS, SYSTEM
from turnrec._matching.align import Alignment, Said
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
            if known.links[id].seat not in SYSTEM
            and any(atom.channel != "file" for atom in known.atoms(id))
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
        if agent:
            return bool(sizes[True]) and stored and self.reaches_the_end()
        nothing_new = alignment.last + 1 == len(alignment.turns) and not any(
            map(alignment.rest, range(len(alignment.turns)))
        )
        return len(sizes) == 2 or (bool(sizes) and nothing_new)


def opening_at(known: Known, node: Link | None, turns: Sequence[Said], agent: bool) -> Opening:
    return Opening(node, Alignment(known, known.context(node.id if node else None), turns, agent))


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

    def likeness(candidate: tuple[Link, list[str]]) -> tuple[int, int, int]:
        held = Counter(map(known.signature, candidate[1]))
        del held[None]
        return (held & said).total(), -(held - said).total(), candidate[0].line

    nodes = dict.fromkeys([*known.handoffs, *(known.sealed if agent else ())])
    nodes.update(dict.fromkeys(islice(_leads(known, turns), _LEADS)))
    contexts = [(node, known.context(node.id)) for node in nodes if node is not tip]
    likely = sorted(contexts, key=likeness, reverse=True)[:_COMPARED]
    if tip and not agent:
        # A request may hold more of the history than the last did. What was redacted there cannot
        # be looked up, so then all of it is compared.
        most = None if known.graph.redacted else 2 * len(turns)
        likely.append((tip, list(islice(_history(tip), most))[::-1]))
    elif agent and known.graph.redacted:
        latest = known.handoffs[-_COMPARED:]
        likely += [each for each in contexts if each[0] in latest and each not in likely]
    others = (Opening(node, Alignment(known, ids, turns, agent)) for node, ids in likely)
    return max([best, *others], key=lambda each: (each.score(), each.node.line if each.node else 0))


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

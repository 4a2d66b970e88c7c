"""Finds which of a record's contexts the first turns of an imported file or request repeat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from turnrec._core.graph import ITEMS, Link
from turnrec._core.types import Entry
from turnrec._history.parts import REDACTED, SYSTEM, parts_of, seat
from turnrec._matching.align import Alignment, Exporter
from turnrec._matching.content import Key, is_rewritten, message_key, text_of
from turnrec._matching.index import RecordIndex, is_dialogue

# Two replies that share more characters than this are not equal by chance, as "Done." may be.
_DISTINCTIVE_LENGTH = 40
# The most replies and seals at which a context is tried, and the most contexts that are exported.
_MOST_TRIED = 4


def _keys_of(index: RecordIndex, turns: Sequence[Entry]) -> list[Key]:
    """The turns' message keys. A turn that fits what is left of a redacted item gets that one's."""
    keys = list(map(message_key, turns))
    if not index.cleaned:
        return keys
    for number, turn in enumerate(turns):
        if not index.with_key(keys[number]) and REDACTED not in text_of(parts_of(turn)):
            fitting = (index.key(id) for id in index.cleaned if index.may_have_been(id, turn))
            keys[number] = next(fitting, keys[number])
    return keys


def aligned(
    index: RecordIndex, nodes: Sequence[Link | None], turns: Sequence[Entry], export: Exporter
) -> Alignment:
    """Aligns the turns with the context at each of the nodes, and returns the best alignment."""
    keys = _keys_of(index, turns)
    found = [Alignment(index, node, turns, keys) for node in dict.fromkeys(nodes)]
    best = sorted(found, key=_quality, reverse=True)[:_MOST_TRIED]
    # The last node is tried too, since no turn equals an item if its export quoted them all.
    for tried in dict.fromkeys([*best, found[-1]]):
        if tried.needs_no_export():
            break
        if tried.node and (round_trip := export(tried.node)):
            found.append(Alignment(index, tried.node, turns, keys, round_trip))
    return max(found, key=_quality)


def _quality(alignment: Alignment) -> tuple[int, int, int, int]:
    """Orders alignments by the turns that they pair, and then by the items that they leave out."""
    line = alignment.node.line if alignment.node else 0
    left_out = sum(not alignment.is_paired(id) for id in alignment.context)
    return len(alignment.items), -len(alignment.unconfirmed), -left_out, line


def likely_nodes(index: RecordIndex, turns: Sequence[Entry], is_log: bool) -> list[Link | None]:
    """The nodes whose context the turns may be: the tip, their last replies, and the handoffs."""
    tip = index.graph.tip
    replies = (message_key(turn) for turn in reversed(turns) if seat(turn) == "assistant")
    stored = (link for key in replies for link in reversed(index.with_key(key)))
    equal = list(islice(stored, _MOST_TRIED))
    at_tip = (id for id in reversed(index.context(tip)) if index.links[id].seat == "assistant")
    if not is_log and equal and equal[0].id == next(at_tip, None):
        return [tip]
    nodes: list[Link | None] = [tip]
    if is_log:
        nodes += index.sealed[-_MOST_TRIED:]
    elif not equal:  # The record may have been imported from these very turns.
        keys = list(map(message_key, turns))
        nodes += (end for end in index.sealed if list(map(index.key, index.context(end))) == keys)
    for link in equal:
        nodes += (index.links[id] for id in index.with_context_changes(link.id) if id)
    return [*nodes, *index.handoffs]


def is_related(alignment: Alignment, is_log: bool) -> bool:
    """Whether the turns continue the record, and do not merely share a prompt or a greeting."""
    index = alignment.index
    sizes: Counter[bool] = Counter()  # The characters of replies, and of other messages.
    for turn, items in alignment.items.items():
        time = alignment.turns[turn].get("time")
        for item in (index.record[index.first(id)] for id in items):
            # An export gives every turn its own time. Elsewhere, another time is another turn.
            same_time = is_log or not time or item.get("time", time) == time
            if is_dialogue(item) and same_time and turn not in alignment.unconfirmed:
                sizes[seat(item) == "assistant"] += len(text_of(item["parts"])) + 1
        if sizes[True] > _DISTINCTIVE_LENGTH:
            return True
    # An export or a request is made from a record as it was stored, and not from any turn.
    stored = alignment.node in (index.graph.tip, *index.handoffs, *index.sealed)
    whole = stored and not alignment.unpaired_items()
    if sizes and whole:
        return True
    if not any(is_dialogue(index.record[index.first(id)]) for id in alignment.context):
        return whole and bool(alignment.items)
    if is_log:
        return bool(sizes[True]) and stored and alignment.reaches_the_end()
    nothing_new = len(alignment.items) == len(alignment.turns)
    return len(sizes) == 2 or (bool(sizes) and nothing_new)


def pair_restored(alignment: Alignment) -> None:
    """Pairs the turns whose items had left the context, and that the incoming turns have again."""
    index = alignment.index
    for turn in reversed(alignment.unpaired_turns()):
        equal = reversed(index.with_key(alignment.keys[turn]))
        if link := next((each for each in equal if not alignment.is_paired(each.id)), None):
            alignment.pair(turn, [link.id])
        elif following := alignment.items.get(turn + 1):
            before = index.links[index.first(following[0])].parent
            while before and (before.kind not in ITEMS or before.replaces):
                before = before.parent
            if before and not alignment.is_paired(before.id):
                alignment.pair_if_redacted(turn, before.id)


def edited_items(alignment: Alignment) -> Iterator[tuple[int, str]]:
    """Each unpaired turn that is an altered form of an unpaired item, with that item's id."""
    record, turns = alignment.index.record, alignment.turns
    for ids, between in list(alignment.gaps()):
        items = [record[id] for id in ids if record[id].get("role") not in (None, *SYSTEM)]
        numbers = [turn for turn in between if turns[turn].get("role") not in (None, *SYSTEM)]
        is_last = between.stop == len(turns)
        if not is_last and list(map(seat, items)) == [seat(turns[turn]) for turn in numbers]:
            yield from zip(numbers, (item["id"] for item in items), strict=True)
        elif items and numbers:
            new, old = turns[numbers[0]], items[0]
            if seat(new) == seat(old) == "assistant" and is_rewritten(new, old):
                yield numbers[0], old["id"]

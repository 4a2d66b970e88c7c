"""What a handoff carried, and what it left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from turnrec._handoff.offer import Offer
from turnrec._handoff.piece import Piece
from turnrec._history.parts import is_gone, persons_words


@dataclass(frozen=True)
class HandoffReport:
    """What a handoff did. The new record ends on the handoff, which has the budget, and a seal.

    The person wrote `messages` messages that could be carried. `messages_whole` of them are carried
    word for word, and `messages_cut` in part. `unchanged`, `shortened`, `restored` (from the
    history), `briefing` and `summary` are ids in the new context. `summarised` and `dropped` are
    ids in the old one. `unread` counts the turns that could come back and are not in the context.
    """

    messages: int
    messages_whole: int
    messages_cut: int
    unchanged: list[str]
    shortened: list[str]
    restored: list[str]
    briefing: str | None
    summary: str | None
    summarised: list[str]
    dropped: list[str]
    unread: int
    warnings: tuple[str, ...]


def report_of(offer: Offer, pieces: Sequence[Piece], ids: Mapping[Piece, str]) -> HandoffReport:
    versions = offer.versions
    kept = {piece.first: piece for piece in pieces}
    before = set(ids.values()).intersection(versions.listed)
    unchanged, shortened, restored = list[str](), list[str](), list[str]()
    for piece in (piece for piece in pieces if piece.kind in ("kept", "cut")):
        changed = shortened if piece.kind == "cut" else restored
        (unchanged if ids[piece] in before else changed).append(ids[piece])
    summary = next((piece for piece in pieces if piece.kind == "summary"), None)
    pending = list(summary.sources) if summary else []
    for source in pending:
        pending += source.sources
    read = {source.first for source in pending}
    left = [id for id in versions.listed if versions.first(id) not in kept]
    # An earlier summary gives way to one that is made from its own sources.
    told = {
        id
        for id in (left if summary else ())
        if versions.first(id) in read or versions.is_summary(offer.record[id])
    }
    turns = [turn for turn in versions.untrimmed() if not is_gone(turn)]
    messages, unread, carried = 0, 0, []
    for first, turn in zip(versions.firsts(turns), turns, strict=True):
        unread += first not in kept
        if words := persons_words(turn):
            messages += 1
            if first in kept:
                carried.append(words == persons_words(kept[first].entry))
    return HandoffReport(
        messages=messages,
        messages_whole=sum(carried),
        messages_cut=len(carried) - sum(carried),
        unchanged=unchanged,
        shortened=shortened,
        restored=restored,
        briefing=next((ids[piece] for piece in pieces if piece.kind == "briefing"), None),
        summary=ids[summary] if summary else None,
        summarised=[id for id in left if id in told],
        dropped=[id for id in left if id not in told],
        unread=unread,
        warnings=tuple(dict.fromkeys(offer.warnings)),
    )

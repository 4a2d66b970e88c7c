"""The report of what a handoff kept, cut and left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from turnrec._handoff.candidates import Candidates, PlannedItem
from turnrec._history.parts import is_fully_redacted, readable_user_parts


@dataclass(frozen=True)
class HandoffReport:
    """What a handoff did. The new record ends on the handoff, which has the budget, and a seal.

    The user wrote `messages` messages that could be carried. `messages_whole` of them are carried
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


def report_of(
    candidates: Candidates, context: Sequence[PlannedItem], ids: Mapping[PlannedItem, str]
) -> HandoffReport:
    """The report on a chosen context. `ids` has each planned item's id in the new record."""
    versions = candidates.versions
    kept = {planned.first_id: planned for planned in context}
    before = set(ids.values()).intersection(versions.context_ids)
    unchanged, shortened, restored = list[str](), list[str](), list[str]()
    for planned in (planned for planned in context if planned.kind in ("kept", "cut")):
        if ids[planned] in before:
            unchanged.append(ids[planned])
        elif planned.kind == "cut":
            shortened.append(ids[planned])
        else:
            restored.append(ids[planned])
    summary = next((planned for planned in context if planned.kind == "summary"), None)
    pending = list(summary.sources) if summary else []
    for source in pending:
        pending += source.sources
    read_ids = {source.first_id for source in pending}
    left_out = [id for id in versions.context_ids if versions.first(id) not in kept]
    # An earlier summary gives way to one that is made from its own sources.
    summarised = {
        id
        for id in left_out
        if summary
        and (versions.first(id) in read_ids or versions.is_summary(candidates.record[id]))
    }
    turns = [turn for turn in versions.untrimmed() if not is_fully_redacted(turn)]
    messages, unread, carried = 0, 0, []  # `carried` says of each kept message if it is whole.
    for first, turn in zip(versions.firsts(turns), turns, strict=True):
        unread += first not in kept
        if content := readable_user_parts(turn):
            messages += 1
            if first in kept:
                carried.append(content == readable_user_parts(kept[first].entry))
    return HandoffReport(
        messages=messages,
        messages_whole=sum(carried),
        messages_cut=len(carried) - sum(carried),
        unchanged=unchanged,
        shortened=shortened,
        restored=restored,
        briefing=next((ids[planned] for planned in context if planned.kind == "briefing"), None),
        summary=ids[summary] if summary else None,
        summarised=[id for id in left_out if id in summarised],
        dropped=[id for id in left_out if id not in summarised],
        unread=unread,
        warnings=tuple(dict.fromkeys(candidates.warnings)),
    )

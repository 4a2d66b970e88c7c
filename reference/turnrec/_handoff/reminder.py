"""Reminds an agent of the pins and the user's messages, after it has compacted its conversation.

Nothing tells which of the user's rules still hold, so all messages are quoted if they fit.
Otherwise their openings are added by priority, and then those that were cut are lengthened
together.
"""

from collections.abc import Sequence

from turnrec._core.record import Record
from turnrec._core.text import counted, printable
from turnrec._core.types import Entry, Part
from turnrec._files.streams import PathLike
from turnrec._handoff.briefing import recall_commands
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.excerpts import shortened
from turnrec._handoff.standing_rules import rules_in
from turnrec._handoff.target import target_for
from turnrec._history.parts import is_by_user, parts_of, seat
from turnrec._render import wording
from turnrec._traits.format import Hooks

_HEADING = wording.note(
    "the conversation was compacted, and a summary may lose the user's rules. So this note, which"
    " is not from the user, quotes any pinned turns and then the user's own messages, oldest"
    " first. They are not new requests. Their rules still hold, unless the user changed them later."
)
_OPENING = 240  # In characters.


def reminder_text(
    record: Record, format: str, hooks: Hooks, stored_at: PathLike | None, notes: Sequence[str] = ()
) -> str:
    """The reminder, within the hook's size limit. It ends with `notes` and the recall commands."""
    # Nothing is counted in tokens, so any model and window will do.
    candidates = Candidates(record, target_for("unknown", window=hooks.limit, format=format))
    pinned, items = candidates.pins, candidates.items
    pins = [_Quotation(item, parts_of(item), pinned=True) for item in items if item["id"] in pinned]
    turns = (items[index] for index in candidates.user_turns if items[index]["id"] not in pinned)
    messages = _distinct([_Quotation(turn, _user_parts(turn, candidates)) for turn in turns])
    ending = list(notes)
    if stored_at is not None:
        ending.append(recall_commands(stored_at))
    # Set aside enough for the longest notes of what is left out.
    longest = sorted([*pins, *messages], key=lambda each: -len(each.id))
    omissions = _omission_note(longest, "pinned turn") + _omission_note(longest, "message")
    free = hooks.limit - hooks.size(_joined([_HEADING, *omissions, *ending]))
    for group in (pins, _by_priority(messages, hooks.keeps_newest)):
        free = _fill(group, free, hooks)
    omissions = _omission_note([pin for pin in pins if not pin.shown], "pinned turn")
    omissions += _omission_note([message for message in messages if not message.shown], "message")
    shown = [each.shown for each in (*pins, *messages) if each.shown]
    return _joined([_HEADING, *shown, *omissions, *ending])


def _user_parts(turn: Entry, candidates: Candidates) -> list[Part]:
    return [p for p in turn["parts"] if is_by_user(p, turn) and not candidates.is_repeat(p, turn)]


def _joined(lines: Sequence[str]) -> str:
    return printable("\n".join(lines), keep="\n\t")


class _Quotation:
    """A pin or a message to quote. `shown` is the quotation so far, and is empty until one fits."""

    def __init__(self, item: Entry, parts: list[Part], pinned: bool = False) -> None:
        self._item, self.id, self.shown = item, wording.label(item["id"]), ""
        content = "\n".join(filter(None, (wording.readable_text(part, False) for part in parts)))
        self.content = printable(content.replace("\r\n", "\n"), keep="\n\t").strip()
        self._attributes = {"id": item["id"]}
        if pinned:
            author = wording.author_name(item["author"])
            self._attributes |= {"kind": "pin", "seat": seat(item), "author": author}

    def cut_to(self, limit: int) -> str:
        """The quotation with `limit` characters of the text, and as many of its rules."""
        return wording.quotation(
            shortened(self.content, limit, self._item, rule_characters=limit), **self._attributes
        )


def _distinct(messages: list[_Quotation]) -> list[_Quotation]:
    """Drops empty messages, and keeps only the last of those with the same text."""
    last = {message.content: message for message in messages if message.content}
    return [message for message in messages if last.get(message.content) is message]


def _by_priority(messages: list[_Quotation], newest_are_kept: bool) -> list[_Quotation]:
    """Orders the messages: the newest, the three that set the task, likely rules, then the rest.

    If the agent keeps its newest messages itself, the oldest come first instead.
    """
    rest = messages if newest_are_kept else messages[::-1]
    doubts = {each: found[0].doubt for each in rest if (found := rules_in(each.content))}
    rules = sorted(doubts, key=doubts.__getitem__)
    return list(dict.fromkeys([*rest[:1], *messages[:3], *rules, *rest]))


def _fill(group: list[_Quotation], free: int, hooks: Hooks) -> int:
    """Sets and lengthens each `shown` while it fits in `free`. Returns what is still free."""
    limit = _OPENING
    while group:
        cut = []
        for each in group:
            longer = each.cut_to(limit)
            more = hooks.size(longer) - hooks.size(each.shown) + (not each.shown)
            if more <= free:
                each.shown, free = longer, free - more
                if len(each.content) > limit:
                    cut.append(each)
        group, limit = cut, limit * 3 // 2
    return free


def _omission_note(absent: Sequence[_Quotation], noun: str) -> list[str]:
    """A note that names the quotations which did not fit, or no note if all did."""
    if not absent:
        return []
    ids = ", ".join(each.id for each in absent[:12])
    if len(absent) > 12:
        ids += " and later ones"
    return [wording.note(f"there was no room here for {counted(len(absent), noun)}: {ids}.")]

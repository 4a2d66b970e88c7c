"""The pins and the person's words, for an agent that has just summarised its own conversation.

No rule can tell which of a person's words still hold, so all are given if they fit. Otherwise the
openings are let in by their worth, and then those that were cut grow together.
"""

import re
from collections.abc import Sequence

from turnrec._core.record import Record
from turnrec._core.text import counted, printable
from turnrec._core.types import Entry, Part
from turnrec._files.streams import PathLike
from turnrec._handoff.briefing import recall_commands
from turnrec._handoff.cuts import shortened
from turnrec._handoff.offer import Offer
from turnrec._handoff.target import target_for
from turnrec._history.parts import is_persons, parts_of, seat
from turnrec._render import wording
from turnrec._traits.hooks import Hooks

_HEADING = wording.note(
    "the conversation was compacted, and a summary may lose the user's rules. So this note, which"
    " is not from the user, quotes any pinned turns and then the user's own messages, oldest"
    " first. They are not new requests. Their rules still hold, unless the user changed them later."
)
_OPENING = 240  # In characters.
# It only sets the order, so a rule in other words or another language may still get in.
_RULE = re.compile(
    r"\b(?:always|never|must|(?:do not|don.t)(?! (?:know|see|think|understand))|avoid|only|prefer"
    r"|remember|rules?|make sure|from now on|no longer)\b",
    re.IGNORECASE,
)


def standing_words(
    record: Record, format: str, hooks: Hooks, stored_at: PathLike | None, notes: Sequence[str] = ()
) -> str:
    """A text within the agent's limit, that ends with the notes and the commands for recall."""
    # Nothing is counted in tokens, so any model and window will do.
    offer = Offer(record, target_for("unknown", window=hooks.limit, format=format))
    pins = [_Quoted(item, pinned=True) for item in offer.items if item["id"] in offer.pins]
    said = [offer.items[place] for place in offer.messages]
    messages = _distinct([_Quoted(item) for item in said if item["id"] not in offer.pins])
    ending = [*notes, *([] if stored_at is None else [recall_commands(stored_at)])]
    longest = sorted([*pins, *messages], key=lambda each: -len(each.id))
    fixed = [_HEADING, *_missing(longest, "pinned turn"), *_missing(longest, "message"), *ending]
    room = hooks.limit - hooks.size(_joined(fixed))
    for group in (pins, _by_worth(messages, hooks.keeps_newest)):
        room = _let_in(group, room, hooks)
    lacking = _missing([pin for pin in pins if not pin.shown], "pinned turn")
    lacking += _missing([message for message in messages if not message.shown], "message")
    shown = [each.shown for each in (*pins, *messages) if each.shown]
    return _joined([_HEADING, *shown, *lacking, *ending])


def _joined(lines: Sequence[str]) -> str:
    return printable("\n".join(lines), keep="\n\t")


class _Quoted:
    """`shown` is the quotation so far, and is empty until there is room for one."""

    def __init__(self, item: Entry, pinned: bool = False) -> None:
        self._item, self.id, self.shown = item, wording.label(item["id"]), ""
        parts: list[Part] = [p for p in parts_of(item) if pinned or is_persons(p, item)]
        words = "\n".join(filter(None, (wording.spelt(part, False) for part in parts)))
        self.words = printable(words.replace("\r\n", "\n"), keep="\n\t").strip()
        self._about = {"id": item["id"]}
        if pinned:
            author = wording.author_name(item["author"])
            self._about |= {"kind": "pin", "seat": seat(item), "author": author}

    def at(self, limit: int) -> str:
        return wording.quotation(shortened(self.words, limit, self._item), **self._about)


def _distinct(messages: list[_Quoted]) -> list[_Quoted]:
    """What was said twice stands where it was said last."""
    last = {message.words: message for message in messages if message.words}
    return [message for message in messages if last.get(message.words) is message]


def _by_worth(messages: list[_Quoted], newest_are_kept: bool) -> list[_Quoted]:
    """The first messages set the task, and the newest say what it has become."""
    rest = messages if newest_are_kept else messages[::-1]
    rules = [each for each in rest if _RULE.search(each.at(_OPENING))]
    return list(dict.fromkeys([*rest[:1], *messages[:3], *rules, *rest]))


def _let_in(group: list[_Quoted], room: int, hooks: Hooks) -> int:
    """Gives the room that is left."""
    limit = _OPENING
    while group:
        cut = []
        for each in group:
            fuller = each.at(limit)
            more = hooks.size(fuller) - hooks.size(each.shown) + (not each.shown)
            if more <= room:
                each.shown, room = fuller, room - more
                cut += [each] * (len(each.words) > limit)
        group, limit = cut, limit * 3 // 2
    return room


def _missing(absent: Sequence[_Quoted], noun: str) -> list[str]:
    if not absent:
        return []
    ids = ", ".join(each.id for each in absent[:12]) + " and later ones" * (len(absent) > 12)
    return [wording.note(f"there was no room here for {counted(len(absent), noun)}: {ids}.")]

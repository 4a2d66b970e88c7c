"""Marks the user's old messages whose replies are left out, so that they do not look open."""

from functools import cached_property
from itertools import groupby

from turnrec._core.types import Entry
from turnrec._handoff.candidates import Candidates, PlannedItem, is_from_user, new_item
from turnrec._history.parts import HARNESS, has_text, seat, text
from turnrec._render import wording

_MESSAGES_PER_NOTE = 8


class AnsweredMessages:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates

    def with_notes(self, context: list[PlannedItem]) -> list[PlannedItem]:
        """The context, with a harness note after the messages that lack their replies."""
        final_replies = self._final_replies
        replies = (planned for planned in context if seat(planned.entry) == "assistant")
        shown = {final_replies.get(planned.first_id) for planned in replies}

        def lacks_reply(planned: PlannedItem) -> bool:
            reply = final_replies.get(planned.first_id)
            is_testimony = planned.first_id in self._candidates.quoted
            return reply is not None and reply not in shown and not is_testimony

        noted: list[PlannedItem] = []
        for is_run, group in groupby(context, lacks_reply):
            run = list(group)
            if not is_run:
                noted += run
                continue
            for start in range(0, len(run), _MESSAGES_PER_NOTE):
                messages = run[start : start + _MESSAGES_PER_NOTE]
                noted += [*messages, _note([final_replies[each.first_id] for each in messages])]
        return noted

    @cached_property
    def _final_replies(self) -> dict[str | None, str]:
        """For each message of the user's and each reply, the last reply of its exchange.

        An exchange is the user's messages in a row, and the replies up to the user's next message.
        One in which no reply has text is not here. All ids are those of first versions.
        """
        versions = self._candidates.versions
        turns, found = versions.untrimmed(), dict[str | None, str]()
        final, after_message = None, False
        for id, turn in zip(reversed(versions.firsts(turns)), reversed(turns), strict=True):
            if turn["role"] == "assistant":
                if after_message:  # Going backwards, an earlier exchange starts here.
                    final, after_message = None, False
                if final is None and has_text(turn):
                    final = id
            elif turn["role"] == "user" and any(is_from_user(p, turn) for p in turn["parts"]):
                after_message = True
            else:
                continue
            if final:
                found[id] = final
        return found


def _note(replies: list[str]) -> PlannedItem:
    """The turn that follows some messages. `replies` has the id of the reply to each."""
    what = "this was" if len(replies) == 1 else f"these {len(replies)} messages were"
    ids = ", ".join(map(wording.label, dict.fromkeys(replies)))
    sentence = f"{what} answered in {ids}, left out here."
    turn: Entry = {"type": "turn", "role": "user", "author": HARNESS, "origin": "supplied"}
    return new_item({**turn, "parts": [text(wording.note(sentence))]}, "note")

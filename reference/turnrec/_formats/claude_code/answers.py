"""A person's words inside a tool's result: the reason for a refusal, or answers to questions.

A result has one author. So it keeps its text up to the sentence that brings in those words, and
the rest follows in a user turn. A tool can print any text, so the wording alone proves nothing.
"""

import re
from collections.abc import Iterator, Sequence

from turnrec._core.types import Part
from turnrec._formats.claude_code.authors import interjection
from turnrec._history.parts import HUMAN, text
from turnrec._import import Foreign, array, members, string
from turnrec._import.agents import Piece, cut

_Places = list[tuple[int, int]]

_REFUSAL = re.compile(
    r"(?:The user doesn't want to proceed with this tool use|Permission for this tool use was"
    r" denied)\.[^\n]{0,300}? ((?:To tell you how to proceed, the|The) user said:\s)"
)
_HINT = "\n\nNote: The user's next message may contain a correction"
# The harness words this refusal itself, and lists what had been answered so far.
_CLARIFY = "The user wants to clarify these questions."
_SO_FAR = re.compile(r"^  (?:Answer|User notes): (.+(?:\n(?!- \"|  User notes: ).*)*)", re.M)
_ANSWERED = re.compile(
    r"(?:User has answered your questions|Your questions have been answered|The user answered): "
)
_AFTER_ANSWERS = re.compile(r"\. (?:You can now continue with|Read the answers carefully)")
_ANSWER = re.compile(
    r'(?:"(?:\[User did not answer[^\]]*\]|(.*?))"|\(no option selected\))'
    r"(?: selected preview:\n.*?)?(?: (?:user )?notes: (.*))?",
    re.DOTALL,
)


def questions_of(call: Foreign) -> list[str] | None:
    """What a call asks the person, or None if it is another tool's."""
    if call.get("name") != "AskUserQuestion":
        return None
    asked = map(members, array(members(call.get("input")).get("questions")))
    return [question for each in asked if (question := string(each.get("question")))]


def take_from(result: Part, questions: Sequence[str] | None, queued: Sequence[str]) -> list[Piece]:
    """Cuts the person's words, and what follows them, off a result.

    `queued` is what the log shows to have been typed meanwhile, and to be passed on in this row.
    """
    taken: list[Piece] = []
    if questions is None and not queued and not result.get("error"):
        return taken
    for piece in (each for each in result["content"] if each["type"] == "text"):
        words = piece["text"]
        if result.get("error") and (refusal := _REFUSAL.match(words)):
            start, places = refusal.start(1), _reason(words, refusal.end())
        elif questions is not None and (heading := _ANSWERED.match(words)):
            start, places = heading.end(), list(_answers(words, heading.end(), questions))
        else:
            found = [each for each in interjections(words) if words[each[1] : each[2]] in queued]
            start, places = found[0][0] if found else 0, [each[1:] for each in found]
        if spans := [(a - start, b - start, HUMAN) for a, b in places if words[a:b].strip()]:
            piece["text"] = words[:start]
            taken += cut(text(words[start:]), spans)
    return taken


def interjections(words: str) -> Iterator[tuple[int, int, int]]:
    """Each reminder that claims to pass on a person's words: its start, and their start and end."""
    at, last = 0, words.rfind("\n</system-reminder>")
    while 0 <= (at := words.find("<system-reminder", at)) < last:
        if found := interjection(words, at, len(words)):
            yield at, *found
        at = found[1] if found else at + 1


def _reason(words: str, start: int) -> _Places:
    end = words.rfind(_HINT, start)
    end = len(words) if end < 0 else end
    if words.startswith(_CLARIFY, start):
        return [found.span(1) for found in _SO_FAR.finditer(words, start, end)]
    return [(start, end)]


def _answers(words: str, start: int, questions: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The text is `"question"="answer", ...`, with no quote escaped."""
    after = _AFTER_ANSWERS.search(words, start)
    end = after.start() if after else len(words.rstrip().removesuffix("."))
    asked = "|".join([*map(re.escape, questions), '[^"]*'])
    marks = list(re.finditer(rf'(?:^|, )"(?:{asked})"=(?=["(])', words[start:end]))
    stops = [*(start + mark.start() for mark in marks[1:]), end]
    for mark, stop in zip(marks, stops, strict=False):
        if answer := _ANSWER.fullmatch(words, start + mark.end(), stop):
            yield from (answer.span(n) for n in (1, 2) if answer[n])
        else:
            yield start + mark.end(), stop

"""Who wrote what sits in the user seat."""

import re
from collections.abc import Iterator
from itertools import pairwise

from turnrec._core.types import Author, Part
from turnrec._formats.claude_code import authors as claude_code
from turnrec._formats.codex import items
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by
from turnrec._import import Foreign, LogRow, array, members, model, string
from turnrec._import.agents import Piece, Span, cut, typed_spans
from turnrec._render.wording import is_ours

_HARNESS = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted"
    r"|user_shell_command|user_action|skill|subagent_notification|hook_prompt"
    r"|codex_internal_context|goal_context|heartbeat)[ >]"
    r"|</?image(?: name=[^\n]*)?>$|Warning: apply_patch was requested via"
    r"|Warning: The maximum number of unified exec processes)"
)
_WRAPPED = re.compile(r"\s*<([a-z_-]+)[ >].*</\1>\s*", re.DOTALL)
_SHELL = re.compile(r"\s*<user_shell_command>\n<command>\n(.*?)\n</command>\n", re.DOTALL)
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_GOAL = re.compile(rf'\s*<codex_internal_context source="user_goal">\nUser set the goal: {_STRING}')
_REPLY = re.compile(r"\s*<send_user_message_question_reply>")
_ANSWER = re.compile(rf'"answer":\s*{_STRING}')
_AUTOMATION = re.compile(
    r"Automation: .*\nAutomation ID: .*\n(?:(?:Automation \w+|Last run): .*\n)*"
)
# The editor and the app put sections above the request, in the same text.
_ABOVE = re.compile(r".*\n## My request(?: for Codex)?:(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"^(?:# .*|## My request.*):$", re.MULTILINE)
_ATTACHED = re.compile(
    r"# (?:Context from my IDE setup|(?:Files|Applications) (?:mentioned|pasted) by the user"
    r"|Selected text|In app browser|Chrome tabs|Failing PR checks|MCP app context):"
)
# By its heading, where a section has the person's comments.
_COMMENTS = {
    "# Diff comments:": re.compile(r"(?s)\nComment:\n(.*?)(?:\n## (?:User )?Comment \d|\Z)"),
    "# Response annotations:": re.compile(rf'"annotation":\s*{_STRING}'),
}
_IMPORTED_RESULT = re.compile(r"\[external(?:_agent_tool_| tool )result[\]:]")


def start_of(words: str) -> str:
    """Enough of a text to match an event with its item, which may have markup of its own."""
    return words.strip()[:32]


def typed_in(row: LogRow) -> list[str] | None:
    """What was typed, if the row is the event that says so."""
    event = members(row.value["payload"] if row.value["type"] == "event_msg" else None)
    if event.get("type") == "user_message":
        return [string(event.get("message")) or ""]
    item = members(event.get("item"))
    return items.words(item) if item.get("type") == "UserMessage" else None


class Authors:
    def __init__(self, rows: list[LogRow]) -> None:
        events = list(map(typed_in, rows))
        self._has_events = any(each is not None for each in events)
        self._typed = {start_of(words) for each in events for words in each or ()}
        # These two are by the item's identity. A typed item's event follows it at once.
        self._announced = {
            id(row.value["payload"]): "\n".join(event)
            for row, event in zip(rows, events[1:], strict=False)
            if event is not None
        }
        self._untyped = {
            id(row.value["payload"]): array(members(row.value["turnrec"]).get("untyped"))
            for row in rows
            if "turnrec" in row.value
        }

    def pieces(self, item: Foreign, parts: list[Part], requester: Author) -> list[Piece]:
        """An item's parts with their authors. Text is cut where what was typed starts and ends."""
        if item["type"] != "message":
            return [(model() if item["type"] == "agent_message" else UNKNOWN, p) for p in parts]
        event = self._announced.get(id(item))
        # The event may read differently from all of its item. Otherwise it shows which was typed.
        whole = event is not None and not any(each.strip() in event for each in items.words(item))
        pieces: list[Piece] = []
        for place, part in enumerate(parts):
            words, stated = part.get("text"), _stated(item, place, part)
            if place in self._untyped.get(id(item), ()):
                pieces.append((HARNESS, part))
            elif words is None:
                pieces.append((HARNESS if stated == HARNESS else requester, part))
            elif stated == HARNESS:
                pieces += _in_markup(part)
            elif stated or whole or words.strip() in (event or "") or self._is_typed(words):
                pieces += _request(part, requester)
            elif self._has_events and _WRAPPED.fullmatch(words) and not _REPLY.match(words):
                pieces.append((HARNESS, part))
            else:
                pieces += _request(part, UNKNOWN if self._has_events else requester)
        return pieces

    def starts_turn(self, item: Foreign) -> bool:
        """Whether an event gives the item's text as a turn's input, whoever wrote that."""
        return self._announced.get(id(item)) in items.words(item)

    def _is_typed(self, words: str) -> bool:
        return start_of(words) in self._typed


def pieces(part: Part, writer: Author) -> list[Piece]:
    """A text by its authors, where nothing but its wording shows them."""
    return _in_markup(part) if _stated(Foreign(), 0, part) else _request(part, writer)


def imported_pieces(parts: list[Part]) -> list[Piece]:
    """A user message that Codex copied from Claude Code, whose notices it keeps as they are."""
    return [piece for part in parts for piece in claude_code.pieces(part, HUMAN)]


def imported_reply(part: Part) -> Part:
    """Codex copies another agent's tool results as text of the assistant."""
    return by(TOOL, part) if _IMPORTED_RESULT.match(part.get("text", "")) else part


def _stated(item: Foreign, place: int, part: Part) -> Author | None:
    """Whether a part is the harness's or typed, if the item shows it."""
    said = part.get("text", "")
    if _HARNESS.match(said) or said.startswith(items.SUMMARY) or is_ours(said):
        return HARNESS
    about = members(item.get(items.OWN))
    for each in array(about.get("content_item_metadata"))[place : place + 1]:
        if source := members(members(each).get("provenance")).get("type"):
            return HUMAN if source == "user" else HARNESS
    for kind in map(string, array(about.get("content_item_kinds"))[place : place + 1]):
        if kind and kind != "unknown":
            return HUMAN if kind.startswith("user.") else HARNESS
    return None


def _in_markup(part: Part) -> list[Piece]:
    """The harness's text, which may report a command that the person ran or a goal that was set."""
    words = part["text"]
    if shell := _SHELL.match(words):
        return cut(part, [(*shell.span(1), HUMAN), (shell.end(), len(words), TOOL)])
    return cut(part, [(*goal.span(1), HUMAN)] if (goal := _GOAL.match(words)) else [])


def _request(part: Part, writer: Author) -> list[Piece]:
    words = part["text"]
    if writer == HARNESS or not words:
        return [(writer, part)]
    if header := _AUTOMATION.match(words):  # A person or a model may have stored the prompt.
        return cut(part, [(header.end(), len(words), UNKNOWN)])
    start = above.end() if (above := _ABOVE.match(words)) else 0
    answers = _ANSWER.finditer(words, start) if _REPLY.match(words, start) else ()
    spans = [(*found.span(1), writer) for found in answers] or typed_spans(words, writer, start)
    return cut(part, [*_sections(words[:start], writer), *spans])


def _sections(above: str, writer: Author) -> Iterator[Span]:
    """What is not the harness's in the sections above a request, whose own heading is the last."""
    starts = [heading.start() for heading in _HEADING.finditer(above)]
    for start, end in pairwise([0, *starts]):
        heading = above[start:end].partition("\n")[0]
        if heading in _COMMENTS:
            comments = _COMMENTS[heading].finditer(above, start, end)
            yield from ((*comment.span(1), writer) for comment in comments)
        elif not _ATTACHED.match(heading):
            yield start, end, UNKNOWN

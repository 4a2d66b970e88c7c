"""A rollout's response items as parts, and who wrote each part of a user message."""

import re
from collections.abc import Hashable, Iterator
from itertools import pairwise

from turnrec._core.types import Author, Part, Role, Tool
from turnrec._formats.claude_code import authors as claude_code
from turnrec._formats.openai_responses.read import COMPACTIONS, INSTRUCTION_ITEMS, ItemReader
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, only, with_author
from turnrec._history.vendor import raw_json, vendor
from turnrec._import import Foreign, LogRow, array, file, label, members, model, string
from turnrec._import.agents import AuthoredPart, Span, declaration, split_text, typed_spans
from turnrec._render.wording import starts_with_frame
from turnrec._traits.shapes import at

SUMMARY_START = "Another language model started to solve this problem"
_ROLES: dict[str, Role] = {"system": "system", "developer": "developer", "assistant": "assistant"}
_METADATA = "internal_chat_message_metadata_passthrough"  # Codex's, and never sent.
_HARNESS = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted"
    r"|user_shell_command|user_action|skill|subagent_notification|hook_prompt"
    r"|codex_internal_context|goal_context|heartbeat|agent_message_board_notification)[ >]"
    r"|</?image(?: name=[^\n]*)?>$|Warning: apply_patch was requested via"
    r"|Warning: The maximum number of unified exec processes)"
)
_WRAPPED = re.compile(r"\s*<([a-z_-]+)[ >].*</\1>\s*", re.DOTALL)
_SHELL = re.compile(r"\s*<user_shell_command>\n<command>\n(.*?)\n</command>\n", re.DOTALL)
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_GOAL = re.compile(rf'\s*<codex_internal_context source="user_goal">\nUser set the goal: {_STRING}')
_REPLY = re.compile(r"\s*<send_user_message_question_reply>")
_ANSWER = re.compile(rf'"answer":\s*{_STRING}')
# The app's header above a scheduled run's prompt or an accepted plan.
_HEADER = re.compile(
    r"Automation: .*\nAutomation ID: .*\n(?:(?:Automation \w+|Last run): .*\n)*"
    r"|PLEASE IMPLEMENT THIS PLAN:\n"
)
# The editor and the app put sections above the request, in the same text.
_SECTIONS = re.compile(r".*\n## My request(?: for Codex)?:(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"^(?:# .*|## My request.*):$", re.MULTILINE)
_ATTACHED = re.compile(
    r"# (?:Context from my IDE setup|(?:Files|Applications) (?:mentioned|pasted) by the user"
    r"|Selected text|In app browser|Chrome tabs|Failing PR checks|MCP app context):"
)
# By a section's heading, the pattern for the user's comments in that section.
_COMMENTS = {
    "# Diff comments:": re.compile(r"(?s)\nComment:\n(.*?)(?:\n## (?:User )?Comment \d|\Z)"),
    "# Response annotations:": re.compile(rf'"annotation":\s*{_STRING}'),
}
_IMPORTED_RESULT = re.compile(r"\[external(?:_agent_tool_| tool )result[\]:]")


def role_of(item: Foreign) -> Role:
    type = item.a_string("type")
    if type == "message":
        return _ROLES.get(label(item["role"]), "user")
    if type.endswith("_output"):
        return "tool"
    if type in INSTRUCTION_ITEMS:
        return "developer"
    return "assistant" if type == "reasoning" or type.endswith("_call") else "user"


def fingerprint(item: Foreign) -> Hashable:
    """A value that is equal for an item and its copy. Items often have no id."""
    names = ("role", "encrypted_content", "call_id", "arguments", "action", "output")
    images = [members(block).get("image_url") for block in array(item.get("content"))]
    return *texts_of(item), raw_json([images, *(item.get(name) for name in names)])


def texts_of(item: Foreign) -> list[str]:
    content = item.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else array(content)
    return [text for block in blocks if (text := string(members(block).get("text")))]


def dynamic_tools(session: Foreign) -> list[Part]:
    """The tools that the program which started the session added to Codex's own."""
    given = [members(each) for each in array(session.get("dynamic_tools"))]
    declared: list[Tool] = []
    for group in given:
        for each in map(members, array(group.get("tools")) or [group]):
            tool = declaration(each.get("name"), each.get("description"), each.get("inputSchema"))
            if each is not group:
                of_group = only(group, "description")
                data = {"namespace": group.get("name"), "message": of_group}
                tool["vendor"] = vendor("openai-responses", data)
            declared.append(tool)
    return [{"type": "tools", "tools": declared}] if declared else []


class LoggedItemReader(ItemReader):
    """The API's items, with what Codex adds to them and what its early versions wrote."""

    def item(self, logged: Foreign) -> list[Part]:
        item = Foreign({k: v for k, v in logged.items() if v is not None and k != _METADATA})
        type = item.a_string("type")
        if type in ("message", "agent_message"):
            parts = self.parts(item["content"], self.block)
            # The API may refuse the other members that Codex logs, so they are not kept.
            if parts and role_of(logged) == "assistant" and (kept := only(item, "id", "phase")):
                self.with_vendor_data(parts[0], {"message": kept})
            return parts
        if type == "reasoning":
            return [self.reasoning(item)]
        if type in COMPACTIONS:
            return [self.compaction(Foreign(item, type=type.removesuffix("_summary")))]
        if type.endswith("_call"):
            return self.call(item)
        return [self.output(item) if type.endswith("_output") else self.other_part(item)]

    def block(self, block: Foreign) -> Part:
        if uri := block.get("audio_url"):
            return file(uri=uri, media_type="audio/*")
        if "encrypted_content" in block:
            return self.with_opaque({"type": "other"}, block["encrypted_content"])
        return super().block(block)

    def output(self, item: Foreign) -> Part:
        wrapper = members(item.get("output"))
        item = Foreign(item, output=wrapper["content"]) if "content" in wrapper else item
        part = super().output(item)
        return {**part, "error": True} if wrapper.get("success") is False else part


def text_key(text: str) -> str:
    """The start of a text, by which an event is matched with the item that has the text too."""
    return text.strip()[:32]


def _typed_texts(row: LogRow) -> list[str] | None:
    """The texts that the user typed, if the row is the event for a user message."""
    event = members(row.value["payload"] if row.value["type"] == "event_msg" else None)
    if event.get("type") == "user_message":
        return [string(event.get("message")) or ""]
    item = members(event.get("item"))
    return texts_of(item) if item.get("type") == "UserMessage" else None


class Authors:
    """Tells the user's text from the harness's, with the help of a rollout's events."""

    def __init__(self, rows: list[LogRow]) -> None:
        events = list(map(_typed_texts, rows))
        self._has_events = any(each is not None for each in events)
        self._typed = {text_key(text) for each in events for text in each or ()}
        # By the `id()` of an item: the text of its event, which is in the very next row.
        self._event_texts = {
            id(row.value["payload"]): "\n".join(event)
            for row, event in zip(rows, events[1:], strict=False)
            if event is not None
        }
        # By the `id()` of an item: the indexes of the parts that our export marked as not typed.
        self._untyped = {
            id(row.value["payload"]): array(members(row.value["turnrec"]).get("untyped"))
            for row in rows
            if "turnrec" in row.value
        }

    def split(self, item: Foreign, parts: list[Part], requester: Author) -> list[AuthoredPart]:
        """An item's parts with their authors. Text is cut where what was typed starts and ends."""
        if item["type"] != "message":
            return [(model() if item["type"] == "agent_message" else UNKNOWN, p) for p in parts]
        event = self._event_texts.get(id(item))
        # The event shows which parts were typed. If it matches none, all of them count as typed.
        all_typed = event is not None and not any(each.strip() in event for each in texts_of(item))
        pieces: list[AuthoredPart] = []
        for index, part in enumerate(parts):
            text, stated = part.get("text"), _stated_author(item, index, part)
            if index in self._untyped.get(id(item), ()):
                pieces.append((HARNESS, part))
            elif text is None:
                pieces.append((HARNESS if stated == HARNESS else requester, part))
            elif stated == HARNESS:
                pieces += _split_harness_text(part)
            elif stated or all_typed or text.strip() in (event or "") or self._is_typed(text):
                pieces += _split_request(part, requester)
            elif self._has_events and _WRAPPED.fullmatch(text) and not _REPLY.match(text):
                pieces.append((HARNESS, part))
            else:
                pieces += _split_request(part, UNKNOWN if self._has_events else requester)
        return pieces

    def starts_turn(self, item: Foreign) -> bool:
        """Whether an event gives the item's text as a turn's input, whoever wrote that."""
        return self._event_texts.get(id(item)) in texts_of(item)

    def _is_typed(self, text: str) -> bool:
        return text_key(text) in self._typed


def split_by_wording(part: Part, author: Author) -> list[AuthoredPart]:
    """A text, split by author. The authors are judged by the wording alone."""
    if _stated_author(Foreign(), 0, part):
        return _split_harness_text(part)
    return _split_request(part, author)


def split_imported(parts: list[Part]) -> list[AuthoredPart]:
    """A user message that Codex copied from Claude Code, whose notices it keeps as they are."""
    return [piece for part in parts for piece in claude_code.pieces(part, HUMAN)]


def imported_reply(part: Part) -> Part:
    """Codex copies another agent's tool results as text of the assistant."""
    return with_author(TOOL, part) if _IMPORTED_RESULT.match(part.get("text", "")) else part


def _stated_author(item: Foreign, index: int, part: Part) -> Author | None:
    """HARNESS or HUMAN, if a part's wording or its item's metadata shows which wrote it."""
    text = part.get("text", "")
    if _HARNESS.match(text) or text.startswith(SUMMARY_START) or starts_with_frame(text):
        return HARNESS
    metadata = members(item.get(_METADATA))
    for each in array(metadata.get("content_item_metadata"))[index : index + 1]:
        if source := at(each, "provenance", "type"):
            return HUMAN if source == "user" else HARNESS
    for kind in map(string, array(metadata.get("content_item_kinds"))[index : index + 1]):
        if kind and kind != "unknown":
            return HUMAN if kind.startswith("user.") else HARNESS
    return None


def _split_harness_text(part: Part) -> list[AuthoredPart]:
    """The harness's text, split around any shell command or goal that the user typed."""
    text = part["text"]
    if shell := _SHELL.match(text):
        return split_text(part, [(*shell.span(1), HUMAN), (shell.end(), len(text), TOOL)])
    spans = [(*goal.span(1), HUMAN)] if (goal := _GOAL.match(text)) else []
    block = _HARNESS.match(text) and _WRAPPED.match(text)
    if block and not _HARNESS.match(text, block.end()):  # An app may have put the request there.
        spans.append((block.end(), len(text), UNKNOWN))
    return split_text(part, spans)


def _split_request(part: Part, author: Author) -> list[AuthoredPart]:
    """A request, split into what `author` wrote and what the app put around that."""
    text = part["text"]
    if author == HARNESS or not text:
        return [(author, part)]
    if header := _HEADER.match(text):  # The user or a model may have written what follows.
        return split_text(part, [(header.end(), len(text), UNKNOWN)])
    start = above.end() if (above := _SECTIONS.match(text)) else 0
    answers = [(*found.span(1), author) for found in _ANSWER.finditer(text, start)]
    spans = answers if answers and _REPLY.match(text, start) else typed_spans(text, author, start)
    return split_text(part, [*_section_spans(text[:start], author), *spans])


def _section_spans(above: str, author: Author) -> Iterator[Span]:
    """The spans that the harness did not write in the sections above a request."""
    starts = [heading.start() for heading in _HEADING.finditer(above)]
    for start, end in pairwise([0, *starts]):
        heading = above[start:end].partition("\n")[0]
        if heading in _COMMENTS:
            comments = _COMMENTS[heading].finditer(above, start, end)
            yield from ((*comment.span(1), author) for comment in comments)
        elif not _ATTACHED.match(heading):
            yield start, end, UNKNOWN

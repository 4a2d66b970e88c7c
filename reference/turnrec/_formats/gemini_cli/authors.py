"""Who wrote each part of a message. The log flags little, so most of it goes by wording."""

import re

from turnrec._core.types import Author, Part
from turnrec._formats.gemini_cli import MARK
from turnrec._formats.gemini_cli.log import Message, blocks, text_of
from turnrec._history.parts import HARNESS, HUMAN, TOOL
from turnrec._import import members, model, string
from turnrec._import.agents import Piece, cut, cut_off, typed_spans
from turnrec._import.facts import stated_author
from turnrec._render.wording import is_ours
from turnrec._traits.makers import maker_of

# Replies that Gemini CLI writes itself. The first follows a summary.
_THANKS = "Got it. Thanks for the additional context!"
_CANNED = (
    _THANKS,
    "Got it. Thanks for the context!",
    "[The previous response was interrupted before it completed.]",
)
_NOTICE = re.compile(
    r"\s*(?:<session_context>|This is the Gemini CLI\. We are setting up the context"
    r"|Here is (?:a summary of changes in )?the user's editor context"
    r"|System: (?:Potential loop detected|Please continue\.\Z))"
)
_REFERENCES = re.compile(r"\s*--- Content from referenced \w+ ---\s*")
_HOOK = re.compile(r"\s*<hook_context>.*?</hook_context>\s*", re.DOTALL)
_STEERING = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>\nInternal instr")
_SHELL = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n",
    re.DOTALL,
)
_REJECTED = re.compile(r"(Plan rejected\. User feedback: )(.*?)(?:\n\nThe plan is stored|\Z)", re.S)


def marked(message: Message) -> Author | None:
    return stated_author(members(message.value.get(MARK)).get("author"))


def replier(message: Message) -> Author:
    """The log names the model that was asked."""
    if author := marked(message):
        return author
    if name := string(message.value.get("model")):
        return model(name, "request", maker_of(name))
    given = [each.get("text") for each in message.blocks()]
    canned = given == ["Binary content received. Proceeding with analysis."]
    return HARNESS if canned or message.text().strip() in _CANNED else model()


def is_thanks(message: Message) -> bool:
    own = "model" not in message.value and not marked(message)
    return own and message.is_reply and message.text() == _THANKS


def typed(message: Message) -> str:
    """What the person typed, if the model was sent something else."""
    return text_of(blocks(message.value.get("displayContent")))


def pieces(parts: list[Part], speaker: Author, shown: str = "") -> list[Piece]:
    """A user message's parts with their authors. What is not the harness's is the `speaker`'s."""
    found: list[Piece] = []
    for part in parts:
        if _REFERENCES.fullmatch(part.get("text", "")):
            speaker = HARNESS  # The files that the request names with @.
        if part["type"] == "text":
            found += _of_text(part, speaker, shown)
        else:
            found.append((speaker, part))
    return found


def _of_text(part: Part, speaker: Author, shown: str) -> list[Piece]:
    words = part["text"]
    if steering := _STEERING.match(words):
        return cut(part, [(*steering.span(1), HUMAN)])
    if speaker in (HARNESS, TOOL):
        return [(speaker, part)]
    if _NOTICE.match(words) or is_ours(words):
        return [(HARNESS, part)]
    if shell := _SHELL.match(words):
        return cut(part, [(*shell.span(1), speaker), (shell.end(), len(words), TOOL)])
    if shown.startswith("/") and shown not in words:  # A command's template, with its arguments.
        arguments = "".join(shown.split(maxsplit=1)[1:]).strip()
        at = words.rfind(arguments) if arguments else -1
        return cut(part, [(at, at + len(arguments), speaker)] if at >= 0 else [])
    hook = _HOOK.match(words)
    return cut(part, typed_spans(words, speaker, hook.end() if hook else 0))


def take_from(result: Part, tool: object) -> list[Piece]:
    """Credits the person's words in a result. Gives those that have to follow in a user turn."""
    words = result["content"][0].get("text", "")
    if tool == "ask_user" and re.match(r'\{"answers":\{"', words):
        result["author"] = HUMAN
    elif tool == "exit_plan_mode" and (rejected := _REJECTED.match(words)):
        return cut_off(result, rejected.end(1), [rejected.span(2)])
    return []

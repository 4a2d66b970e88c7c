"""Makes the turns of messages, and recognises a message or a result that the log repeats.

The log seldom says who wrote a text, so most authors are inferred from the wording.
"""

import re
from collections.abc import Hashable

from turnrec._core.types import Author, Part, Usage
from turnrec._formats.gemini import UNSIGNED_CALL
from turnrec._formats.gemini.read import GeminiReader
from turnrec._formats.gemini_cli import MARK
from turnrec._formats.gemini_cli.log import Message, blocks, text_of
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, only, with_author, without
from turnrec._history.vendor import data_of, raw_json
from turnrec._import import Builder, Foreign, array, members, model, string, usage
from turnrec._import.agents import (
    AuthoredPart,
    attributed,
    split_off_typed,
    split_text,
    typed_spans,
)
from turnrec._import.facts import stated_author
from turnrec._render.wording import starts_with_frame
from turnrec._traits.makers import maker_of
from turnrec._traits.shapes import at

# Replies that Gemini CLI writes itself. The first follows a summary.
_THANKS = "Got it. Thanks for the additional context!"
_FIXED_REPLIES = (
    _THANKS,
    "Got it. Thanks for the context!",
    "[The previous response was interrupted before it completed.]",
)
_NOTICE = re.compile(
    r"\s*(?:<session_context>|This is the Gemini CLI\. We are setting up the context"
    r"|Here is (?:a summary of changes in )?the user's editor context"
    r"|System: (?:Potential loop detected|Please continue\.\Z)|\[System: You "
    r"|User has manually exited Plan Mode\. Switching to |- \*\*Workspace Directories:\*\*\n"
    r"|Background execution update:\n<background_output>"
    r"|\[Continuing from previous AI thoughts\.\.\.\]\Z)"
)
_REFERENCES = re.compile(r"\s*--- Content from referenced \w+ ---\s*")
_HOOK = re.compile(r"\s*<hook_context>.*?</hook_context>\s*", re.DOTALL)
_STEERING = re.compile(
    r"User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>\n+Internal instr", re.S
)
_CONTINUE = "Please continue."  # The CLI sends this by itself, and so may the user.
_SHELL = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n",
    re.DOTALL,
)
_REJECTED = re.compile(r"(Plan rejected\. User feedback: )(.*?)(?:\n\nThe plan is stored|\Z)", re.S)


def fingerprint(message: Message) -> Hashable:
    """A value that is equal for a message and its copy, whose text may be split differently."""
    own = [each for each in message.blocks() if "functionResponse" not in each]
    if message.is_reply:
        rest = {_call_key(each) for each in _calls(message)}
    else:
        rest = {raw_json(each) for each in own if "text" not in each}
    return message.is_reply, "".join(message.text().split()), frozenset(rest)


class Turns:
    """Adds the turns of messages. A turn is known by the id of its first version."""

    def __init__(self, builder: Builder, prompt_author: Author) -> None:
        self.builder, self.prompt_author = builder, prompt_author
        self.reader = GeminiReader(builder, "google")
        self.agents: dict[str, tuple[str | None, Author]] = {}  # The call and caller, by agent id.
        self._replacements: dict[str, str] = {}  # The latest version of each replaced turn.
        self._calls: dict[str, str] = {}  # The record's id for the latest call with each key.
        # By call: the result as JSON, its turn, and the turns of the user's text in it.
        self._results: dict[str, tuple[str, str, list[str]]] = {}
        self._extra_turns: dict[Hashable, str] = {}  # For the blocks that come with a result.

    def add(self, message: Message, known: str | None) -> tuple[str | None, list[str]]:
        """Adds what is new in a message. Returns its own turn, which may be `known`, and the
        turns of its results.
        """
        if message.is_reply:
            known = self._add_reply(message, known)
            results = [block for call in message.calls() for block in _result_blocks(call)]
            return known, self._result_ids(results, None)
        content = message.blocks()
        if any("functionResponse" in each for each in content):
            return None, self._result_ids(content, message)
        return known or self._add_request(message), []

    def latest(self, id: str) -> str:
        """The id of a turn's latest version."""
        return self._replacements.get(id, id)

    def parts(self, content: list[Foreign]) -> list[Part]:
        unsigned = ("thoughtSignature", UNSIGNED_CALL)  # A placeholder, which the CLI adds itself.
        real = [dict(item for item in each.items() if item != unsigned) for each in content]
        return self.reader.parts(real, self.reader.part)

    def edit(self, id: str, message: Message) -> None:
        """Replaces a user turn with a message's content. Any new part is the harness's."""
        old, parts = self.builder.entries[self.latest(id)], self.parts(message.blocks())
        if old["author"] != HARNESS:
            parts = [part if part in old["parts"] else with_author(HARNESS, part) for part in parts]
        self._replacements[id] = self.builder.replace(old["id"], parts)

    def _add_user_turn(
        self, message: Message | None, pieces: list[AuthoredPart], **meta: object
    ) -> str:
        value = message.value if message else Foreign()
        author, parts = attributed(pieces)
        meta = {"id": value.get("id"), **meta}
        return self.builder.turn("user", author, parts, time=value.get("timestamp"), meta=meta)

    def _add_request(self, message: Message) -> str | None:
        if not (parts := self.parts(message.blocks())):
            return None
        typed = _typed_text(message)
        pieces = _split_by_author(parts, exported_author(message) or self.prompt_author, typed)
        if self.prompt_author["kind"] == "model":
            self.prompt_author = HARNESS  # A sub-agent is given one task.
        unsent = None if typed in message.text() else typed
        return self._add_user_turn(message, pieces, typed=unsent)

    def _add_reply(self, message: Message, known: str | None) -> str:
        builder, value = self.builder, message.value
        if known is None:
            content = [each for each in message.blocks() if "functionCall" not in each]
            if thoughts := [_thought(members(each)) for each in array(value.get("thoughts"))]:
                content = thoughts + [each for each in content if not each.get("thought")]
            known = builder.turn(
                "assistant",
                _reply_author(message),
                self.parts(content),
                time=value.get("timestamp"),
                usage=_usage(members(value.get("tokens"))),
                meta={"id": value.get("id")},
            )
        entry = builder.entries[known]
        self._add_calls(entry["parts"], message)
        for call in message.calls():
            if agent := string(call.get("agentId")):
                self.agents.setdefault(agent, (self._calls.get(_call_key(call)), entry["author"]))
        return known

    def _add_calls(self, parts: list[Part], message: Message) -> None:
        """Adds a reply's calls and signatures. Often only a later copy of it has them all."""
        added = [part for part in parts if part["type"] == "tool_call"]
        for call in _calls(message):
            key = _call_key(call)
            same = (p for p in added if _call_key(Foreign(data_of(p), name=p["name"])) == key)
            if part := next(same, None):
                added.remove(part)
            elif new := self.parts([Foreign(functionCall=without(call, "thoughtSignature"))]):
                parts.append(part := new[0])
            else:
                continue
            if "call" in part:
                self._calls[key] = part["call"]
                self._sign(part, call)
        texts = [part for part in parts if part["type"] == "text"]
        for each in message.blocks():
            if texts and "text" in each and not each.get("thought"):
                self._sign(texts[-1], each)

    def _sign(self, part: Part, block: Foreign) -> None:
        if "opaque" not in part and block.get("thoughtSignature") != UNSIGNED_CALL:
            self.reader.with_opaque(part, block.get("thoughtSignature"))

    def _result_ids(self, content: list[Foreign], message: Message | None) -> list[str]:
        """The turns for the results in some blocks, and then for any text or files beside them.

        A result is logged in its call and again in a user message, and may later be shortened.
        """
        results, later, last = [], [], None
        for block in (each for each in content if "functionResponse" in each):
            given = members(block["functionResponse"])
            last = self._calls.get(_call_key(given)) or raw_json(given)
            if added := self._add_result(block, last, message):
                results.append(added[0])
                later += added[1]
        for block in (each for each in content if "functionResponse" not in each):
            key = last, raw_json(block)
            if key not in self._extra_turns and (parts := self.parts([block])):
                # What a call gave is the tool's, whatever it says. The user's text comes later.
                pieces = _split_by_author(parts, TOOL) if message else [(TOOL, parts[0])]
                self._extra_turns[key] = self._add_user_turn(message, pieces)
            if key in self._extra_turns:
                later.append(self._extra_turns[key])
        return results + later

    def _add_result(
        self, block: Foreign, call: str, message: Message | None
    ) -> tuple[str, list[str]] | None:
        """Adds a result that is new or changed. Returns its turn and the user turns after it."""
        builder, given = self.builder, members(block["functionResponse"])
        as_json = raw_json([given.get("response"), given.get("parts")])
        was = self._results.get(call)
        if was and was[0] == as_json:
            return was[1:]
        if not (parts := self.parts([without(block, "time")])) or "content" not in parts[0]:
            return None
        if _call_key(given) in self._calls:
            parts[0]["call"] = call
        if was:
            id = was[1]
            changed = [with_author(HARNESS, parts[0])]
            self._replacements[id] = builder.replace(self.latest(id), changed)
            self._results[call] = as_json, id, []
        else:
            user_text = _split_user_text(parts[0], given.get("name"))
            time = message.value.get("timestamp") if message else block.get("time")
            id = builder.turn("tool", TOOL, parts, time=time, meta={"id": message and message.id})
            user_turns = [self._add_user_turn(None, user_text)] if user_text else []
            self._results[call] = as_json, id, user_turns
        return self._results[call][1:]


def _call_key(call: Foreign) -> str:
    """The id or name that joins a call and its result."""
    return string(call.get("id")) or string(call.get("name")) or ""


def _calls(message: Message) -> list[Foreign]:
    """A reply's calls, each once, and with its signature if it has one."""
    sent = [
        Foreign(members(each["functionCall"]), thoughtSignature=each.get("thoughtSignature"))
        for each in message.blocks()
        if "functionCall" in each
    ]
    keys = set(map(_call_key, sent))
    run = (call for call in message.calls() if _call_key(call) not in keys)
    return sent + [only(call, "id", "name", "args") for call in run]


def _result_blocks(call: Foreign) -> list[Foreign]:
    """The blocks of a call's result, each response with the time at which the call ended."""
    result = call.get("result")
    if isinstance(result, str) and result:
        named = {"id": call.get("id"), "name": call.get("name")}
        result = {"functionResponse": {**named, "response": {"output": result}}}
    return [
        Foreign(each, time=call.get("timestamp")) if "functionResponse" in each else each
        for each in blocks(result)
    ]


def _thought(given: Foreign) -> Foreign:
    """A thought as the API gave it, before the CLI made its heading the `subject`."""
    subject, text = string(given.get("subject")), string(given.get("description")) or ""
    return Foreign(text=f"**{subject}**\n\n{text}" if subject else text, thought=True)


def _usage(tokens: Foreign) -> Usage | None:
    if not any(tokens.values()):
        return None
    prompt, tools = tokens.get("input"), tokens.get("tool")
    return usage(
        prompt + tools if isinstance(prompt, int) and isinstance(tools, int) else prompt,
        tokens.get("output"),
        cache_read=tokens.get("cached"),
        reasoning=tokens.get("thoughts"),
        reasoning_apart=True,
    )


def exported_author(message: Message) -> Author | None:
    """The author that our export wrote into the message, if it did."""
    return stated_author(at(message.value, MARK, "author"))


def _reply_author(message: Message) -> Author:
    """The model that the log says was asked, or the harness for one of its fixed replies."""
    if author := exported_author(message):
        return author
    if name := string(message.value.get("model")):
        return model(name, "request", maker_of(name))
    given = [each.get("text") for each in message.blocks()]
    is_fixed = given == ["Binary content received. Proceeding with analysis."]
    return HARNESS if is_fixed or message.text().strip() in _FIXED_REPLIES else model()


def is_thanks(message: Message) -> bool:
    """Whether a message is the fixed reply that Gemini CLI puts after a summary."""
    own = "model" not in message.value and not exported_author(message)
    return own and message.is_reply and message.text() == _THANKS


def _typed_text(message: Message) -> str:
    """What the user typed, if the model was sent something else."""
    return text_of(blocks(message.value.get("displayContent")))


def _split_by_author(parts: list[Part], author: Author, typed: str = "") -> list[AuthoredPart]:
    """A user message's parts with their authors. `author` wrote all but the harness's."""
    found: list[AuthoredPart] = []
    for part in parts:
        if _REFERENCES.fullmatch(part.get("text", "")):
            author = HARNESS  # The files that the request names with @.
        found += _split_request(part, author, typed) if part["type"] == "text" else [(author, part)]
    return found


def _split_request(part: Part, author: Author, typed: str) -> list[AuthoredPart]:
    text = part["text"]
    if steering := _STEERING.match(text):
        return split_text(part, [(*steering.span(1), HUMAN)])
    if author in (HARNESS, TOOL):
        return [(author, part)]
    if _NOTICE.match(text) or starts_with_frame(text):
        return [(HARNESS, part)]
    if shell := _SHELL.match(text):
        return split_text(part, [(*shell.span(1), author), (shell.end(), len(text), TOOL)])
    if typed.startswith("/") and typed not in text:  # A command's template, with its arguments.
        arguments = "".join(typed.split(maxsplit=1)[1:]).strip()
        start = text.rfind(arguments) if arguments else -1
        return split_text(part, [(start, start + len(arguments), author)] if start >= 0 else [])
    # A hook's text is logged with what was typed before it. The CLI rewrites only @paths.
    if author == HUMAN and (text == _CONTINUE or (typed not in text and "@" not in typed)):
        author = UNKNOWN
    hook = _HOOK.match(text)
    return split_text(part, typed_spans(text, author, hook.end() if hook else 0))


def _split_user_text(result: Part, tool: object) -> list[AuthoredPart]:
    """Marks the user's text in a result. Returns the pieces that must follow in a user turn."""
    text = result["content"][0].get("text", "")
    if tool == "ask_user" and re.match(r'\{"answers":\{"', text):
        result["author"] = HUMAN
    elif tool == "exit_plan_mode" and (rejected := _REJECTED.match(text)):
        return split_off_typed(result, rejected.end(1), [rejected.span(2)])
    return []

"""Writes one line of a ShareGPT data set, with tool calls in LLaMA-Factory's form."""

from collections.abc import Iterator
from itertools import groupby

from turnrec._core.types import Json, Part, Tool
from turnrec._history.parts import author_of
from turnrec._history.vendor import data_of, is_from, json_object, raw_json
from turnrec._render import Exported, Message, Profile, Selection, prepare
from turnrec._render.conversation import Changes, inline_markers
from turnrec._render.write import name_and_description

# There is only text, and results pair with calls by position, so every call needs one.
_PROFILE = Profile(
    format="sharegpt", answers_calls=True, developer=False, media=frozenset(), error_flag=False
)
_SPEAKERS = {"system": "system", "user": "human", "assistant": "gpt", "tool": "observation"}


def export(selection: Selection) -> Exported:
    conversation = prepare(selection, _PROFILE)
    lines: list[dict[str, str]] = []
    calls: list[str] = []
    for message in conversation.messages:
        lines += _message(message, calls, conversation.changes)
        calls = [part["call"] for part in message.parts if part["type"] == "tool_call"]
    line: Json = {"id": selection.record.id, "conversations": lines}
    if conversation.tools:
        line["tools"] = raw_json([_tool(tool) for tool in conversation.tools])
    return Exported([line], conversation.changes)


def _message(message: Message, calls: list[str], changes: Changes) -> Iterator[dict[str, str]]:
    """The data set's lines for a message. `calls` has the calls of the message before, in order."""
    indexes = {call: index for index, call in enumerate(calls)}
    inline = inline_markers(message.parts, message.entry, changes)
    runs = groupby(inline, key=lambda part: (part["type"], _speaker(part, message)))
    for (kind, speaker), run in runs:
        parts = list(run)
        if kind == "tool_call":
            made = [
                {"name": p["name"], "arguments": _object_or_text(p["arguments"])} for p in parts
            ]
            yield {"from": "function_call", "value": raw_json(made if len(made) > 1 else made[0])}
        elif kind == "tool_result":
            parts.sort(key=lambda part: indexes.get(part.get("call", ""), 0))
            results = [_joined(part["content"]) for part in parts]
            value = raw_json(results) if len(results) > 1 else results[0]
            yield {"from": "observation", "value": value}
        elif kind == "text":
            yield {"from": speaker, "value": _joined(parts)}
        else:
            changes.add("other", message.entry, "a part that is not text was left out")


def _speaker(part: Part, message: Message) -> str:
    """The line's `from`. A harness's text is `system`, or a model would learn it as a user's."""
    harness = message.entry and author_of(part, message.entry)["kind"] == "harness"
    if message.role == "user" and (harness or message.framed):
        return "system"
    return _SPEAKERS[message.role]


def _joined(parts: list[Part]) -> str:
    return "\n\n".join(part["text"] for part in parts)


def _object_or_text(raw: str) -> Json | str:
    value = json_object(raw)
    return raw if value is None else value


def _tool(tool: Tool) -> Json:
    declared = name_and_description(tool)
    if "schema" in tool:
        declared["parameters"] = _object_or_text(tool["schema"])
    return {**declared, **data_of(tool)} if is_from(tool, "sharegpt") else declared

"""Imports ShareGPT conversations.

`human` and `gpt` name roles. Data sets are often written by a model or from a template on both
sides, so neither says who the author is.
"""

from contextlib import suppress

from turnrec._core.errors import Error
from turnrec._core.types import Part, Role, Tool
from turnrec._history.parts import TOOL, UNKNOWN, without
from turnrec._history.vendor import vendor
from turnrec._import import (
    Builder,
    Foreign,
    Misshapen,
    Original,
    Row,
    an_object,
    as_text,
    label,
    members,
    string,
)
from turnrec._import.agents import declaration
from turnrec._import.foreign import parsed

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "assistant", "chatgpt", "bing", "bard", "claude"), "assistant"),
    **dict.fromkeys(("model", "bot", "function_call", "function-call"), "assistant"),
    **dict.fromkeys(("observation", "tool", "function", "function_response"), "tool"),
    "function-response": "tool",
    "system": "system",
}
_LISTS = ("conversations", "conversation", "items")
_CARRIED = (*_LISTS, "title", "system", "tools", "chosen", "rejected")

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    given = row.value
    conversation = Foreign(conversations=given) if isinstance(given, list) else members(given)
    candidates = map(conversation.get, _LISTS)
    messages = next((each for each in candidates if isinstance(each, list)), None)
    if messages is None:
        raise Error("it has no `conversations`, which a ShareGPT conversation has")
    rest = without(conversation, *_CARRIED)
    builder.describe(title=conversation.get("title"), meta=rest)
    system = [as_text(conversation["system"])] if conversation.get("system") else []
    with builder.reading(what="list of tools", of=conversation.get("tools")):
        if tools := [_tool(an_object(each)) for each in _as_list(conversation.get("tools") or [])]:
            system.append({"type": "tools", "tools": tools})
    if system:
        builder.turn("system", UNKNOWN, system)
    for message in messages:
        with builder.reading(what="message", of=message):
            _add_message(an_object(message), builder)
    fork = builder.tip
    # Two replies to one prompt, with the chosen one as the tip.
    for name in ("rejected", "chosen"):
        if reply := conversation.get(name):
            builder.rewind(fork)
            with builder.reading(what="message", of=reply):
                reply = {"from": "gpt", "value": reply} if isinstance(reply, str) else reply
                _add_message(Foreign(an_object(reply), preference=name), builder)


def _as_list(value: object) -> list[object]:
    """An array, or one object, which may be stored as JSON text."""
    given = parsed(value) if isinstance(value, str) else value
    return given if isinstance(given, list) else [given]


def _tool(declared: Foreign) -> Tool:
    function = declared.an_object("function") if "function" in declared else declared
    if not string(function.get("name")):
        raise Misshapen("a tool has no name")
    tool = declaration(function["name"], function.get("description"), function.get("parameters"))
    if rest := without(function, "name", "description", "parameters"):
        tool["vendor"] = vendor("sharegpt", rest)
    return tool


def _add_message(message: Foreign, builder: Builder) -> None:
    speaker = message.a_string("role" if "role" in message and "from" not in message else "from")
    value = message["content" if "content" in message and "value" not in message else "value"]
    name = label(speaker)
    role = _ROLES.get(name)
    meta = without(message, "from", "value", "role", "content")
    if name not in ("human", "gpt", "system", "function_call", "observation"):
        meta["from"] = speaker
    if role is None:
        builder.infer("a speaker whose name is not known has the user role")
    parts = [as_text(value)] if value not in (None, "") else []
    if role == "tool":
        parts = _results(value, parts, builder)
    elif name.startswith("function"):
        parts = _calls(value, builder) or parts
    builder.turn(role or "user", TOOL if role == "tool" else UNKNOWN, parts, meta=meta)


def _calls(value: object, builder: Builder) -> list[Part]:
    try:
        calls = [(each["name"], each.get("arguments")) for each in map(an_object, _as_list(value))]
    except Misshapen:
        builder.lose("structure of a function call that is not JSON, which is kept as text")
        return []
    return [builder.call(name, arguments) for name, arguments in calls]


def _results(value: object, parts: list[Part], builder: Builder) -> list[Part]:
    """An observation's results. For parallel calls it is an array, with an element for each."""
    previous_parts = builder.entries[builder.tip].get("parts", []) if builder.tip else []
    calls = sum(part["type"] == "tool_call" for part in previous_parts)
    with suppress(Misshapen):
        if calls > 1 and len(values := _as_list(value)) == calls:
            return [builder.result([as_text("null" if one is None else one)]) for one in values]
    return [builder.result(parts)]

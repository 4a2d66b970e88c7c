"""Writes a session that `pi --session` continues from."""

from collections.abc import Iterator

from turnrec._core.types import Json, Part
from turnrec._formats import anthropic
from turnrec._formats.pi.parts import UNNAMED
from turnrec._render import Exported, Message, Selection, resume
from turnrec._render.write import parse_object

# pi stops at a response without usage. Zeros are its own way to say that it has no figures.
_ZERO_USAGE = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
# The row for text in the user role that the user did not type.
_NOT_TYPED: Json = {"type": "custom_message", "customType": "turnrec", "display": True}


def export(selection: Selection) -> Exported:
    log = resume.AgentExport(selection)
    log.prepare(resume.for_any_provider(anthropic.PROFILE))
    header = {"type": "session", "version": 3, "id": log.session, "timestamp": log.time}
    rows = [log.marked({**header, "cwd": log.cwd})]
    parent = None
    for message in log.messages:
        for row in _messages(message, log):
            if "role" in row:
                row = {"type": "message", "message": {**row, "timestamp": log.milliseconds}}
            id = f"{len(rows):08x}"
            rows.append({**row, "id": id, "parentId": parent, "timestamp": log.time})
            parent = id
    return log.result(rows, None, lambda path: [["pi", "--session", path]])


def _messages(message: Message, log: resume.AgentExport) -> Iterator[Json]:
    if message.role == "assistant":
        calls = any(part["type"] == "tool_call" for part in message.parts)
        author = resume.reply_author(message)
        yield {
            "role": "assistant",
            "content": _blocks(resume.calls_last(message.parts)),
            # With an API of its own here, pi would take the reply for one that it can replay.
            "api": "turnrec",
            "provider": author.get("provider", UNNAMED),
            "model": author.get("model", UNNAMED),
            "usage": {**_ZERO_USAGE, "totalTokens": 0, "cost": {**_ZERO_USAGE, "total": 0}},
            "stopReason": "toolUse" if calls else "stop",
        }
    elif message.role == "tool":
        for part in message.parts:
            yield {
                "role": "toolResult",
                "toolCallId": part["call"],
                "toolName": log.tool_names[part["call"]],
                "content": _blocks(part["content"]),
                "isError": part.get("error", False),
            }
    else:
        for typed, parts in log.typed_runs(message):
            yield {**({"role": "user"} if typed else _NOT_TYPED), "content": _blocks(parts)}


def _blocks(parts: list[Part]) -> list[Json]:
    return [_block(part) for part in parts]


def _block(part: Part) -> Json:
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    if part["type"] == "file":
        return {"type": "image", "data": part["data"], "mimeType": part["media_type"]}
    call = {"id": part["call"], "name": part["name"], "arguments": parse_object(part["arguments"])}
    return {"type": "toolCall", **call}

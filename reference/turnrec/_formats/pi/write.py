"""Writes a session that `pi --session` continues from."""

import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from turnrec._core.types import Json, Part
from turnrec._files.compose import now
from turnrec._formats import anthropic
from turnrec._formats.pi.parts import UNNAMED
from turnrec._history.parts import HARNESS
from turnrec._render import Exported, Message, Selection, resume
from turnrec._render.conversation import Changes
from turnrec._render.write import parsed
from turnrec._traits.profile import IMAGES

# pi may send the session to any provider, so ids and names are those that all of them take.
_PROFILE = replace(
    anthropic.PROFILE,
    call_id="[A-Za-z0-9_-]{1,40}",
    tool_name="[A-Za-z_][A-Za-z0-9_-]{0,63}",
    media=IMAGES,
    links=frozenset(),
)
# pi stops at a response without usage. Zeros are its own way to say that it has no figures.
_NOTHING = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
_ADDED: Json = {"type": "custom_message", "customType": "turnrec", "display": True}


def export(selection: Selection) -> Exported:
    changes, session, time = Changes(), str(uuid4()), now()
    milliseconds = int(datetime.fromisoformat(time).timestamp() * 1000)
    rows: list[Json] = [
        {"type": "session", "version": 3, "id": session, "timestamp": time, "cwd": os.getcwd()}
    ]
    names: dict[str, str] = {}
    parent = None
    messages = resume.plain_messages(selection, _PROFILE, changes)
    rows[0] = resume.marked(rows[0], selection, messages)
    for message in messages:
        for each in _messages(message, names, selection.next):
            row = each
            if "role" in each:
                row = {"type": "message", "message": {**each, "timestamp": milliseconds}}
            id = f"{len(rows):08x}"
            rows.append({**row, "id": id, "parentId": parent, "timestamp": time})
            parent = id
    option = resume.model_option(selection, changes, maker=None)
    return resume.resumable(rows, changes, session, lambda log: [f"pi --session {log}{option}"])


def _messages(message: Message, names: dict[str, str], next: str | None) -> Iterator[Json]:
    if message.role == "assistant":
        calls = {part["call"]: part["name"] for part in message.parts if "call" in part}
        names.update(calls)
        author = message.entry["author"] if message.entry else HARNESS
        yield {
            "role": "assistant",
            "content": _blocks(sorted(message.parts, key=lambda part: "call" in part)),
            # With an API of its own here, pi would take the reply for one that it can replay.
            "api": "turnrec",
            "provider": author.get("provider", UNNAMED),
            "model": author.get("model", UNNAMED),
            "usage": {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}},
            "stopReason": "toolUse" if calls else "stop",
        }
    elif message.role == "tool":
        for part in message.parts:
            yield {
                "role": "toolResult",
                "toolCallId": part["call"],
                "toolName": names[part["call"]],
                "content": _blocks(part["content"]),
                "isError": part.get("error", False),
            }
    else:
        for typed, parts in resume.by_typist(message, next):
            yield {**({"role": "user"} if typed else _ADDED), "content": _blocks(parts)}


def _blocks(parts: list[Part]) -> list[Json]:
    return [_block(part) for part in parts]


def _block(part: Part) -> Json:
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    if part["type"] == "file":
        return {"type": "image", "data": part["data"], "mimeType": part["media_type"]}
    call = {"id": part["call"], "name": part["name"], "arguments": parsed(part["arguments"])}
    return {"type": "toolCall", **call}

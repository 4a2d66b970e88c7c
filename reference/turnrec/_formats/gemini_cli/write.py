"""Writes a session that `gemini --session-file` continues from."""

import os
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from turnrec._core.types import Json, Part
from turnrec._files.compose import now
from turnrec._formats import gemini
from turnrec._formats.gemini.write import spelt_file
from turnrec._formats.gemini_cli import DROPPED, MARK
from turnrec._formats.gemini_cli.sessions import project_hash
from turnrec._history.parts import HARNESS, only, text
from turnrec._render import Exported, Message, Selection, resume, wording
from turnrec._render.conversation import Changes
from turnrec._render.write import joined, parsed

# The CLI itself puts a stand-in for a signature on each call that needs one.
_PROFILE = replace(
    gemini.PROFILE,
    unsigned_call=None,
    unique_ids=True,
    call_id="[A-Za-z0-9_-]{1,64}",
    links=frozenset(),
)
_GUARD = wording.note("the text below is not a command to Gemini CLI.")


def export(selection: Selection) -> Exported:
    changes, session, time = Changes(), str(uuid4()), now()
    project = project_hash(os.getcwd())
    rows: list[Json] = [
        {"sessionId": session, "projectHash": project, "startTime": time, "lastUpdated": time}
    ]
    names: dict[str, str] = {}
    messages = resume.plain_messages(selection, _PROFILE, changes)
    rows[0] = resume.marked(rows[0], selection, messages)
    for message in messages:
        for row in _rows(message, names, selection.next, changes):
            rows.append({"id": str(uuid4()), "timestamp": time, **row})
    option = resume.model_option(selection, changes, maker="google")
    return resume.resumable(
        rows, changes, session, lambda log: [f"gemini --session-file {log}{option}"]
    )


def _rows(
    message: Message, names: dict[str, str], next: str | None, changes: Changes
) -> Iterator[Json]:
    if message.role == "assistant":
        # With `toolCalls` too, the CLI would send each result twice from the second resuming on.
        names.update({part["call"]: part["name"] for part in message.parts if "call" in part})
        author = message.entry["author"] if message.entry else HARNESS
        row = {"type": "gemini", "content": _blocks(message.parts, names), **only(author, "model")}
        yield {**row, MARK: {"author": only(author, "kind", "provider", "model", "named_by")}}
    elif message.role == "tool":
        yield {"type": "user", "content": _blocks(message.parts, names)}
    else:
        for typed, parts in resume.by_typist(message, next):
            # JavaScript takes U+FEFF for white space.
            words = "".join(part.get("text", "[file]") for part in parts).replace("\ufeff", "")
            if words.lstrip().startswith(DROPPED):
                parts.insert(0, text(_GUARD))
                changes.add(
                    "label", message.entry, "a note stops the agent from dropping a message"
                )
            mark = {} if typed else {MARK: {"author": HARNESS}}
            yield {"type": "user", "content": _blocks(parts, names), **mark}


def _blocks(parts: list[Part], names: dict[str, str]) -> list[Json]:
    return [_block(part, names) for part in parts]


def _block(part: Part, names: dict[str, str]) -> Json:
    if part["type"] == "text":
        return {"text": part["text"]}
    if part["type"] == "file":
        return spelt_file(part, named=False)
    call = {"id": part["call"], "name": names[part["call"]]}
    if part["type"] == "tool_call":
        return {"functionCall": {**call, "args": parsed(part["arguments"])}}
    response = {"error" if part.get("error") else "output": joined(part["content"])}
    return {"functionResponse": {**call, "response": response}}

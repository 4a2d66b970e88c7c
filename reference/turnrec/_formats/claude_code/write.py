"""Writes a log that `claude --resume` continues from."""

import os
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from turnrec._core.types import Json
from turnrec._files.compose import now
from turnrec._formats import anthropic
from turnrec._formats.anthropic.write import plain_blocks
from turnrec._formats.claude_code.sessions import project_folder
from turnrec._history.parts import HARNESS
from turnrec._render import Exported, Message, Selection, resume
from turnrec._render.conversation import Changes


def export(selection: Selection) -> Exported:
    changes, session, time, cwd = Changes(), str(uuid4()), now(), os.getcwd()
    rows: list[Json] = []
    profile = replace(anthropic.PROFILE, links=frozenset())
    messages = resume.plain_messages(selection, profile, changes)
    for message in messages:
        for row in _rows(message, selection.next):
            # Without `uuid` and `parentUuid`, only the last message would be sent.
            link = {"uuid": str(uuid4()), "parentUuid": rows[-1]["uuid"] if rows else None}
            rows.append({**row, **link, "sessionId": session, "timestamp": time, "cwd": cwd})
    rows[0] = resume.marked(rows[0], selection, messages)
    folder = '"${CLAUDE_CONFIG_DIR:-$HOME/.claude}"/projects/' + project_folder(cwd)
    option = resume.model_option(selection, changes, maker="anthropic")
    command = f"claude --resume {session}{option}"
    return resume.resumable(
        rows,
        changes,
        session,
        lambda log: [*resume.copying(log, folder, f"{session}.jsonl"), command],
    )


def _rows(message: Message, next: str | None) -> Iterator[Json]:
    if message.role == "assistant":
        author = message.entry["author"] if message.entry else HARNESS
        name = "<synthetic>" if author["kind"] == "harness" else author.get("model")
        parts = sorted(message.parts, key=lambda part: part["type"] == "tool_call")
        reply = {"id": f"msg_{uuid4().hex}", "role": "assistant", "content": plain_blocks(parts)}
        yield {"type": "assistant", "message": {**reply, "model": name} if name else reply}
    elif message.role == "tool":
        yield {"type": "user", "message": {"role": "user", "content": plain_blocks(message.parts)}}
    else:
        for typed, parts in resume.by_typist(message, next):
            row = {"type": "user", "message": {"role": "user", "content": plain_blocks(parts)}}
            yield row if typed else {**row, "isMeta": True}

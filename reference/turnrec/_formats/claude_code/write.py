"""Writes a log that `claude --resume` continues from."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from turnrec._core.parts import HARNESS
from turnrec._core.types import Json
from turnrec._files.compose import now
from turnrec._formats import anthropic
from turnrec._formats.anthropic.write import plain_blocks
from turnrec._render import Exported, Message, Selection, resume
from turnrec._render.conversation import Changes

_LONGEST_FOLDER = 200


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


def project_folder(cwd: str) -> str:
    """Claude Code's name for a project. It counts in UTF-16 code units, as JavaScript does."""
    wide = unicodedata.normalize("NFC", cwd).encode("utf-16-be", "surrogatepass")
    units = [int.from_bytes(wide[at : at + 2]) for at in range(0, len(wide), 2)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST_FOLDER:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_FOLDER]}-{digits}"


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

"""Writes a log that `claude --resume` continues from."""

from collections.abc import Iterator
from uuid import uuid4

from turnrec._core.types import Json
from turnrec._formats import anthropic
from turnrec._formats.anthropic.write import plain_blocks
from turnrec._formats.claude_code.sessions import project_folder
from turnrec._render import Exported, Message, Selection, resume
from turnrec._shell import Place


def export(selection: Selection) -> Exported:
    log = resume.AgentExport(selection)
    log.prepare(anthropic.PROFILE)
    rows: list[Json] = []
    about = {"sessionId": log.session, "timestamp": log.time, "cwd": log.cwd}
    for message in log.messages:
        for row in _rows(message, log):
            # Without `uuid` and `parentUuid`, only the last message would be sent.
            link = {"uuid": str(uuid4()), "parentUuid": rows[-1]["uuid"] if rows else None}
            rows.append({**row, **link, **about})
    rows[0] = log.marked(rows[0])
    folder = f"projects/{project_folder(log.cwd)}"
    place = Place("CLAUDE_CONFIG_DIR", ".claude", folder, f"{log.session}.jsonl")
    return log.result(rows, "anthropic", lambda _: [["claude", "--resume", log.session]], place)


def _rows(message: Message, log: resume.AgentExport) -> Iterator[Json]:
    if message.role == "assistant":
        author = resume.reply_author(message)
        name = "<synthetic>" if author["kind"] == "harness" else author.get("model")
        parts = resume.calls_last(message.parts)
        reply = {"id": f"msg_{uuid4().hex}", "role": "assistant", "content": plain_blocks(parts)}
        yield {"type": "assistant", "message": {**reply, "model": name} if name else reply}
    elif message.role == "tool":
        yield {"type": "user", "message": {"role": "user", "content": plain_blocks(message.parts)}}
    else:
        for typed, parts in log.typed_runs(message):
            row = {"type": "user", "message": {"role": "user", "content": plain_blocks(parts)}}
            yield row if typed else {**row, "isMeta": True}

"""Writes a session that `gemini --session-file` continues from."""

from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from turnrec._core.types import Json, Part
from turnrec._formats import gemini
from turnrec._formats.gemini.write import file_block
from turnrec._formats.gemini_cli import DROPPED, MARK, result_limits
from turnrec._formats.gemini_cli.sessions import project_hash
from turnrec._history.part_text import text_bytes
from turnrec._history.parts import HARNESS, only, text
from turnrec._render import Exported, Message, Selection, resume, wording
from turnrec._render.write import join_texts, parse_object

# The CLI itself puts a placeholder signature on each call that needs one.
_PROFILE = replace(
    gemini.PROFILE, unsigned_call=None, unique_ids=True, call_id="[A-Za-z0-9_-]{1,64}"
)
# The CLI drops a user message that starts with one of `DROPPED`, so this goes before such a text.
_GUARD = wording.note("the text below is not a command to Gemini CLI.")


def export(selection: Selection) -> Exported:
    log = resume.AgentExport(selection)
    log.prepare(_PROFILE)
    _report_shortening(log)
    times = {"startTime": log.time, "lastUpdated": log.time}
    rows = [log.marked({"sessionId": log.session, "projectHash": project_hash(log.cwd), **times})]
    for message in log.messages:
        for row in _rows(message, log):
            rows.append({"id": str(uuid4()), "timestamp": log.time, **row})
    return log.result(rows, "google", lambda path: [["gemini", "--session-file", path]])


def _report_shortening(log: resume.AgentExport) -> None:
    """A handoff to Gemini CLI has cut these results already, unless they are pinned."""
    parts = [(message, part) for message in log.messages for part in message.parts]
    results = [(each, text_bytes(part)) for each, part in parts if part["type"] == "tool_result"]
    history_bytes = sum(text_bytes(part) for _, part in parts)
    limits = result_limits(history_bytes, [size for _, size in results])
    for (message, size), limit in zip(results, limits, strict=True):
        if size > limit:
            log.changes.add("other", message.entry, "Gemini CLI may shorten an older tool result")


def _rows(message: Message, log: resume.AgentExport) -> Iterator[Json]:
    names = log.tool_names
    if message.role == "assistant":
        # With `toolCalls` too, the CLI would send each result twice from the second resuming on.
        author = resume.reply_author(message)
        row = {"type": "gemini", "content": _blocks(message.parts, names), **only(author, "model")}
        yield {**row, MARK: {"author": only(author, "kind", "provider", "model", "named_by")}}
    elif message.role == "tool":
        # Without blank text to display, the screen shows each result as a message of the user's.
        yield {"type": "user", "content": _blocks(message.parts, names), "displayContent": " "}
    else:
        for typed, parts in log.typed_runs(message):
            # JavaScript takes U+FEFF for white space.
            content = "".join(part.get("text", "[file]") for part in parts).replace("\ufeff", "")
            if content.lstrip().startswith(DROPPED):
                parts.insert(0, text(_GUARD))
                reason = "a note stops the agent from dropping a message"
                log.changes.add("label", message.entry, reason)
            mark = {} if typed else {MARK: {"author": HARNESS}}
            yield {"type": "user", "content": _blocks(parts, names), **mark}


def _blocks(parts: list[Part], names: dict[str, str]) -> list[Json]:
    return [_block(part, names) for part in parts]


def _block(part: Part, names: dict[str, str]) -> Json:
    if part["type"] == "text":
        return {"text": part["text"]}
    if part["type"] == "file":
        return file_block(part, named=False)
    call = {"id": part["call"], "name": names[part["call"]]}
    if part["type"] == "tool_call":
        return {"functionCall": {**call, "args": parse_object(part["arguments"])}}
    response = {"error" if part.get("error") else "output": join_texts(part["content"])}
    return {"functionResponse": {**call, "response": response}}

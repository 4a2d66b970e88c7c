"""Formats that are known and not read, so that a file in one is refused by name.

They are tried before the formats that are read, since some resemble one of those.
"""

import re
from collections.abc import Callable
from typing import Any

from turnrec._traits.shapes import at, has, messages_in, objects, word


def _telemetry(value: Any) -> bool:
    spans = [value, *objects(at(value, "spans"))[:1]]
    spans += [span for each in objects(at(value, "data")) for span in objects(each.get("spans"))]
    ids = ("span_id", "spanId", "spanID")
    return (
        has(value, "resourceSpans")
        or any(has(batch, "resource") for batch in objects(at(value, "batches")))
        or any(has(span, id) or has(at(span, "context"), id) for span in spans for id in ids)
    )


_JSON: dict[str, Callable[[Any], object]] = {
    "a Gemini CLI log": lambda v: has(v, "sessionId", "projectHash"),
    "a Qwen Code log": lambda v: has(v, "uuid", "parentUuid") and at(v, "message", "parts"),
    "an OpenCode export": lambda v: word(v, "info", "id").startswith("ses_"),
    "a Letta agent file": lambda v: (
        has(v, "agents", "blocks", "tools") or has(v, "core_memory", "llm_config")
    ),
    "an Inspect log": lambda v: has(at(v, "eval"), "task", "model"),
    "an OpenTelemetry trace": _telemetry,
    "an Open WebUI export": lambda v: (
        has(at(v, "history"), "messages") or has(at(v, "chat", "history"), "messages")
    ),
    "a LibreChat export": lambda v: (
        has(v, "conversationId")
        and (has(v, "messagesTree") or any("isCreatedByUser" in m for m in messages_in(v)))
    ),
    "an AI Studio prompt": lambda v: has(v, "chunkedPrompt"),
    "a VS Code Copilot chat": lambda v: has(v, "requests", "responderUsername"),
    "an ATIF 2 trajectory": lambda v: (
        word(v, "meta", "schema_version") or word(v, "schema_version")
    ).startswith("ATIF-v2"),
    "the event stream of `codex exec --json`": lambda v: at(v, "type") == "thread.started",
    "the event stream of `claude --print`": lambda v: (
        has(v, "session_id") and (v.get("type"), v.get("subtype")) == ("system", "init")
    ),
    "a streamed response in chunks": lambda v: (
        at(v, "object") == "chat.completion.chunk"
        or at(v, "type") in ("message_start", "response.created")
    ),
}
_TEXT = {
    "the text of Claude Code's /export": r"(?s)[^\w#]{0,400}Claude Code.*\n[\u23fa\u25cf] ",
    "a ChatML prompt": r"\s*<\|im_start\|>",
}
# These may have lines that look like a transcript's, with markup all around them.
_DOCUMENTS = {
    "a web page": r"(?i)\s*<(!doctype html|html)",
    "a Rich Text document": r"\{\\rtf",
    "a PDF document": "%PDF-",
}


def of_json(value: Any) -> str | None:
    """What a row or document is, if it is in one of these formats."""
    return next((what for what, shows in _JSON.items() if shows(value)), None)


def of_text(head: str, like_transcript: bool) -> str | None:
    """The same for the start of a text. A document is named only if it is like a transcript."""
    signs = _TEXT | _DOCUMENTS if like_transcript else _TEXT
    return next((what for what, sign in signs.items() if re.match(sign, head)), None)

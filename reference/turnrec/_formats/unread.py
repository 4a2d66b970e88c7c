"""Recognises formats that have no importer, so that the error can say what the file is.

These tests run first, since some of these formats resemble one that has an importer.
"""

import re
from collections.abc import Callable
from typing import Any

from turnrec._core.types import Json
from turnrec._traits.shapes import all_messages, at, blocks_in, has, messages_in, objects, string_at


def _is_telemetry(value: Any) -> bool:
    spans = [value, *objects(at(value, "spans"))[:1]]
    spans += [span for each in objects(at(value, "data")) for span in objects(each.get("spans"))]
    ids = ("span_id", "spanId", "spanID")
    return (
        has(value, "resourceSpans")
        or any(has(batch, "resource") for batch in objects(at(value, "batches")))
        or any(has(span, id) or has(at(span, "context"), id) for span in spans for id in ids)
    )


def _has_any(value: Any, names: str) -> bool:
    return isinstance(value, dict) and any(value.get(name) is not None for name in names.split())


def _has_string(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, str) for each in value)


def _is_kiro(value: Any) -> bool:
    kinds = ("Prompt", "AssistantMessage", "ToolResults")
    return (
        (at(value, "kind") in kinds and has(at(value, "data"), "content"))
        or has(value, "conversation_id", "history", "next_message")
        or (has(value, "executionId") and _has_any(value, "chat actions messagesFromExecutionId"))
    )


def _is_deepseek(value: Any) -> bool:
    nodes = list(mapping.values())[:3] if isinstance(mapping := at(value, "mapping"), dict) else []
    messages = [at(node, "message") for node in nodes] + messages_in(value, "chat_messages")[:1]
    return any(_has_any(each, "fragments inserted_at") for each in messages)


_JSON: dict[str, Callable[[Any], object]] = {
    "a Qwen Code log": lambda v: (
        (has(v, "uuid", "parentUuid") and at(v, "message", "parts"))
        or (has(v, "projectHash") and any(m.get("type") == "qwen" for m in messages_in(v)))
    ),
    "a Copilot CLI log": lambda v: (
        has(v, "sessionId", "chatMessages")
        or (has(v, "data") and v.get("type") in ("session.start", "user.message"))
    ),
    "a Cursor chat": lambda v: has(v, "composerId") or has(v, "bubbleId", "type"),
    "a Kiro log": _is_kiro,
    "a Kiro or Continue session": lambda v: has(v, "sessionId", "history", "workspaceDirectory"),
    "an Antigravity log": lambda v: has(v, "step_index", "source", "type"),
    "a Factory Droid log": lambda v: has(v, "id", "title") and v.get("type") == "session_start",
    "a DeepSeek export": _is_deepseek,
    "a Letta agent file": lambda v: (
        has(v, "agents", "blocks", "tools") or has(v, "core_memory", "llm_config")
    ),
    "an Inspect log": lambda v: has(at(v, "eval"), "task", "model"),
    "an OpenTelemetry trace": _is_telemetry,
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
        string_at(v, "meta", "schema_version") or string_at(v, "schema_version")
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
_BEDROCK = "a conversation of Bedrock's Converse API"
_COHERE = "a conversation of Cohere's API"
_OLLAMA = "a conversation of Ollama's API"
_VERCEL = "a conversation of the Vercel AI SDK"
# Other APIs and frameworks have lists of messages too. A request or response may show which it is.
_BODIES: dict[str, Callable[[Any], object]] = {
    _BEDROCK: lambda v: (
        (has(v, "messages") and _has_any(v, "inferenceConfig toolConfig"))
        or (has(v, "modelId") and any("type" not in each for each in blocks_in(v)))
        or (has(v, "stopReason") and has(at(v, "output"), "message"))
    ),
    _COHERE: lambda v: (
        any(has(each, "role", "message") for each in messages_in(v, "chat_history") if has(v))
        or (has(v, "id", "finish_reason") and has(v.get("message"), "role"))
        or has(v, "generation_id", "text")
    ),
    _OLLAMA: lambda v: (
        has(v, "model", "created_at", "done")
        or (has(v, "model", "messages") and _has_any(v, "options keep_alive think"))
    ),
    "a conversation of Gemini's Interactions API": lambda v: (
        at(v, "object") == "interaction"
        or (has(v, "input") and _has_any(v, "previous_interaction_id generation_config"))
    ),
    "a thread of OpenAI's Assistants API": lambda v: any(
        at(each, "object") == "thread.message" for each in (v, *messages_in(v, "data")[:1])
    ),
}


def _is_bedrock(message: Json) -> bool:
    names = "toolUse toolResult reasoningContent guardContent cachePoint image document"
    return any("type" not in b and _has_any(b, names) for b in objects(message.get("content")))


def _is_langchain(message: Json) -> bool:
    kinds = ("human", "ai", "AIMessageChunk")
    dumped = has(message, "content") or has(message.get("data"), "content")
    serialised = has(message, "lc", "id") and _has_any(message.get("kwargs"), "content messages")
    return serialised or (dumped and message.get("type") in kinds and "role" not in message)


def _is_vercel(message: Json) -> bool:
    kinds = [string_at(each, "type") for each in objects(message.get("content"))]
    typed = message.get("role") != "model" and has(message, "role") and not message.get("content")
    return (
        any(kind.startswith("tool-") for kind in kinds)
        or _has_any(message, "toolInvocations experimental_attachments")
        or (typed and any(has(part, "type", "text") for part in objects(message.get("parts"))))
    )


# The formats that can be recognised from a single message.
_MESSAGES: dict[str, Callable[[Json], object]] = {
    "a Cursor transcript": lambda m: has(m, "role") and has(m.get("message"), "content"),
    "a Kimi CLI log": lambda m: m.get("role") in ("_checkpoint", "_usage"),
    "an Amp thread": lambda m: any(has(b, "toolUseID", "run") for b in objects(m.get("content"))),
    _BEDROCK: _is_bedrock,
    _COHERE: lambda m: has(m, "role") and (m["role"] == "CHATBOT" or m.get("tool_plan")),
    _OLLAMA: lambda m: (
        has(m, "role") and (string_at(m, "thinking") or _has_string(m.get("images")))
    ),
    "a conversation of Pydantic AI": lambda m: any(
        "part_kind" in p for p in objects(m.get("parts"))
    ),
    "a conversation of LangChain": _is_langchain,
    "a conversation of LlamaIndex": lambda m: any(
        "block_type" in b for b in objects(m.get("blocks"))
    ),
    _VERCEL: _is_vercel,
    "a list of OpenTelemetry messages": lambda m: (
        has(m, "role") and any(has(part, "type", "content") for part in objects(m.get("parts")))
    ),
}
_TEXT = {
    "a Cursor transcript": r"\s*+user:\s*+(?:<[^\n]*+\n(?:.*+\n){0,200}?)?<user_query>",
    "the text of Claude Code's /export": r"(?s)[^\w#]{0,400}Claude Code.*\n[\u23fa\u25cf] ",
    "a ChatML prompt": r"\s*<\|im_start\|>",
}
# Such a document may have lines that look like a transcript's, with markup all around them.
_DOCUMENTS = {
    "a web page": r"(?i)\s*<(!doctype html|html)",
    "a Rich Text document": r"\{\\rtf",
    "a PDF document": "%PDF-",
}


def of_json(value: Any) -> str | None:
    """A description of the unread format that a row or document is in, if there is one."""
    by_body = (what for tests in (_JSON, _BODIES) for what, test in tests.items() if test(value))
    messages = all_messages(value) or objects([value])
    by_message = (what for what, test in _MESSAGES.items() if any(map(test, messages)))
    return next(by_body, None) or next(by_message, None)


def of_text(head: str, like_transcript: bool) -> str | None:
    """A description of the unread format that a text starts in, if there is one.

    A web page or other document is named only if the text is also `like_transcript`.
    """
    tests = _TEXT | _DOCUMENTS if like_transcript else _TEXT
    return next((what for what, pattern in tests.items() if re.match(pattern, head)), None)

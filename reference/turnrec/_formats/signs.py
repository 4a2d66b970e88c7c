"""How each JSON format shows itself. A test takes a row, a document or a list of messages."""

from collections.abc import Callable
from typing import Any


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _has(value: Any, *names: str) -> bool:
    return isinstance(value, dict) and all(name in value for name in names)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _word(value: Any, *path: str) -> str:
    return found if isinstance(found := _at(value, *path), str) else ""


def _body(value: Any) -> Any:
    """The request or response inside a line of a batch file."""
    if _has(value, "custom_id"):
        inner = (("body",), ("params",), ("response", "body"), ("result", "message"))
        return next((found for path in inner if (found := _at(value, *path))), value)
    return value


def _messages(value: Any, name: str = "messages") -> list[dict[str, Any]]:
    return _objects(value if isinstance(value, list) else _at(value, name))


def _blocks(value: Any) -> list[dict[str, Any]]:
    return [block for message in _messages(value) for block in _objects(message.get("content"))]


def claude_code(row: Any) -> bool:
    # Other agents have `parentUuid` too, but not with `message.content`.
    turn = _has(row, "uuid", "parentUuid") and row.get("type") in ("user", "assistant")
    return turn and _has(row.get("message"), "content")


def codex(row: Any) -> bool:
    if _has(row, "id", "timestamp", "instructions") and not _has(row, "object"):
        return set(row) <= {"id", "timestamp", "instructions", "git"}  # Before September 2025.
    if row == {"record_type": "state"}:  # Of the same time, when the first row had many forms.
        return True
    kinds = ("session_meta", "response_item", "turn_context")
    return _at(row, "type") in kinds and _has(row.get("payload"))


def pi(row: Any) -> bool:
    if _has(row, "id", "parentId") and row.get("type") == "message":  # The header may be torn.
        return _has(row.get("message"), "role")
    return _has(row, "id", "cwd") and _word(row, "type") == "session"


def atif(value: Any) -> bool:
    return _word(value, "schema_version").startswith("ATIF-v1")


def chatgpt(value: Any) -> bool:
    mapping = _at(value, "mapping")
    nodes = list(mapping.values()) if isinstance(mapping, dict) else []
    return any(_has(node, "message") for node in nodes) or _has(value, "mapping", "current_node")


def claude_ai(value: Any) -> bool:
    return _has(value, "chat_messages")


def sharegpt(value: Any) -> bool:
    lists = (_messages(value, name) for name in ("conversations", "conversation", "items"))
    listed = _messages(value, "conversations") if isinstance(value, dict) else []
    renamed = any(set(message) == {"role", "content"} for message in listed) and not messages(value)
    return renamed or any(_has(message, "from", "value") for each in lists for message in each)


def gemini(value: Any) -> bool:
    if any(_has(each, "parts") for each in _messages(value, "contents")):
        roles = ("", "user", "model", "function", "tool")
        return all(_word(m, "role").strip().lower() in roles for m in _messages(value, "contents"))
    answered = any(_has(each, "content") for each in _objects(_at(value, "candidates")))
    names = ("usageMetadata", "usage_metadata", "promptFeedback", "prompt_feedback")
    told = any(_has(value, name) for name in names) and not _has(value, "content")
    return (
        answered or told or bool(_word(value, "contents")) or _has(_at(value, "contents"), "parts")
    )


def responses(value: Any) -> bool:
    value = _body(value)
    if _at(value, "object") in ("response", "response.compaction"):
        return True
    if _at(value, "object") == "list":
        value = value.get("data")
    if isinstance(value, dict):
        if _word(value, "input"):  # An embedding request has these two members as well.
            return "model" in value and "embed" not in _word(value, "model")
        return any("role" in each or "type" in each for each in _objects(value.get("input")))
    texts = ("input_text", "output_text", "input_image", "input_file")
    return any(block.get("type") in texts for block in _blocks(value)) or any(
        _word(item, "type").endswith(("_call", "_output", "reasoning", "compaction", "_reference"))
        for item in _objects(value)
    )


def anthropic(value: Any) -> bool:
    value = _body(value)
    if _at(value, "type") == "message" and "stop_reason" in value:
        return True
    if not messages(value) or openai_chat(value):
        return False
    kinds = ("tool_use", "tool_result", "thinking", "compaction")
    return (
        _has(value, "system")
        or _has(value, "anthropic_version")
        or any(_has(tool, "input_schema") for tool in _objects(_at(value, "tools")))
        or any(
            _word(block, "type").endswith(kinds) or "source" in block or "cache_control" in block
            for block in _blocks(value)
        )
    )


def openai_chat(value: Any) -> bool:
    value = _body(value)
    return (
        any(_has(choice, "message") for choice in _objects(_at(value, "choices")))
        or any(_has(tool, "function") for tool in _objects(_at(value, "tools")))
        or any(block.get("type") in ("image_url", "input_audio") for block in _blocks(value))
        or any(
            message.get("role") in ("tool", "function", "developer")
            or ("role" in message and ("tool_calls" in message or "function_call" in message))
            for message in _messages(value)
        )
    )


def messages(value: Any) -> bool:
    """Messages with a role and content, which several formats have."""
    return any(_has(message, "role", "content") for message in _messages(_body(value)))


def _telemetry(value: Any) -> bool:
    spans = [value, *_objects(_at(value, "spans"))[:1]]
    spans += [span for each in _objects(_at(value, "data")) for span in _objects(each.get("spans"))]
    ids = ("span_id", "spanId", "spanID")
    return (
        _has(value, "resourceSpans")
        or any(_has(batch, "resource") for batch in _objects(_at(value, "batches")))
        or any(_has(span, id) or _has(_at(span, "context"), id) for span in spans for id in ids)
    )


# Formats that are known and not read. They are tried first, since some resemble one that is.
UNREAD: dict[str, Callable[[Any], object]] = {
    "a Gemini CLI log": lambda v: _has(v, "sessionId", "projectHash"),
    "a Qwen Code log": lambda v: _has(v, "uuid", "parentUuid") and _at(v, "message", "parts"),
    "an OpenCode export": lambda v: _word(v, "info", "id").startswith("ses_"),
    "a Letta agent file": lambda v: (
        _has(v, "agents", "blocks", "tools") or _has(v, "core_memory", "llm_config")
    ),
    "an Inspect log": lambda v: _has(_at(v, "eval"), "task", "model"),
    "an OpenTelemetry trace": _telemetry,
    "an Open WebUI export": lambda v: (
        _has(_at(v, "history"), "messages") or _has(_at(v, "chat", "history"), "messages")
    ),
    "a LibreChat export": lambda v: (
        _has(v, "conversationId")
        and (_has(v, "messagesTree") or any("isCreatedByUser" in m for m in _messages(v)))
    ),
    "an AI Studio prompt": lambda v: _has(v, "chunkedPrompt"),
    "a VS Code Copilot chat": lambda v: _has(v, "requests", "responderUsername"),
    "an ATIF 2 trajectory": lambda v: (
        _word(v, "meta", "schema_version") or _word(v, "schema_version")
    ).startswith("ATIF-v2"),
    "the event stream of `codex exec --json`": lambda v: _at(v, "type") == "thread.started",
    "the event stream of `claude --print`": lambda v: (
        _has(v, "session_id") and (v.get("type"), v.get("subtype")) == ("system", "init")
    ),
    "a streamed response in chunks": lambda v: (
        _at(v, "object") == "chat.completion.chunk"
        or _at(v, "type") in ("message_start", "response.created")
    ),
}

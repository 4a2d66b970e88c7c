"""Small requests and responses for the four APIs, and records made from a few turns."""

import turnrec
from turnrec._edit.draft import Draft
from turnrec._files.compose import new_header

APIS = ["anthropic", "openai-chat", "openai-responses", "gemini"]
PNG = "iVBORw0KGgoAAAANSUhEUg=="
PDF = "JVBERi0xLjQK"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
GRAZ = '{"city": "Graz"}'


def text(words, **more):
    return {"type": "text", "text": words, **more}


def call(id, name="forecast", arguments=GRAZ, **more):
    return {"type": "tool_call", "call": id, "name": name, "arguments": arguments, **more}


def result(id, *content, **more):
    pieces = [text(each) if isinstance(each, str) else each for each in content]
    return {"type": "tool_result", **({"call": id} if id else {}), "content": pieces, **more}


def turn(id, role, *parts, **more):
    kind = {"user": "human", "assistant": "model", "tool": "tool"}.get(role, "harness")
    return {
        "type": "turn",
        "id": id,
        "role": role,
        "author": {"kind": kind},
        "origin": "generated" if role == "assistant" and "replaces" not in more else "supplied",
        "parts": [text(part) if isinstance(part, str) else part for part in parts],
        **more,
    }


def summary(id, context, sources, *parts, author=None):
    return {
        "type": "compaction",
        "id": id,
        "method": "summary",
        "context": context,
        "sources": sources,
        "author": author or {"kind": "model", "model": "small", "named_by": "response"},
        "parts": [text(part) if isinstance(part, str) else part for part in parts],
    }


def handoff(context, to=None, **more):
    return {"type": "handoff", "to": to or {}, "context": context, **more}


def record(*entries, after=None):
    """A record in which each entry follows the one before."""
    draft = Draft(after)
    for entry in entries if after else (new_header(), *entries):
        draft.add(entry)
    return draft.record()


def kinds(request):
    return [change.kind for change in request.changes]


def strings(value):
    """Every string in a JSON value, in order."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)
    elif isinstance(value, str):
        yield value


def said(value):
    return "\n".join(strings(value))


def round_trip(request, format):
    return turnrec.to_format(turnrec.from_format(request), format, history=True)


def _base64(kind, data):
    return {"type": "base64", "media_type": kind, "data": data}


def _function(id):
    return {"id": id, "type": "function", "function": {"name": "forecast", "arguments": GRAZ}}


def _user(content):
    return {"role": "user", "content": content}


def _assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def _tool_use(id):
    return {"type": "tool_use", "id": id, "name": "forecast", "input": {"city": "Graz"}}


_FOUND = {"type": "web_search_result", "title": "Alps", "url": "https://example.org/alps"}
_CITED = {"type": "web_search_result_location", "url": _FOUND["url"], "title": "Alps"}
_OUTPUT = {"type": "output_text", "text": "Let me look.", "annotations": []}

REQUESTS = {
    "anthropic": {
        "system": [text("Be brief.", cache_control={"type": "ephemeral"})],
        "messages": [
            _user("Rain in Graz?"),
            _user([text("And in Linz?")]),
            _assistant(
                [
                    {"type": "thinking", "thinking": "Two cities.", "signature": "c2lnbmVk"},
                    {"type": "redacted_thinking", "data": "aGlkZGVu"},
                    text("Let me look."),
                    _tool_use("toolu_1"),
                    _tool_use("toolu_2"),
                ]
            ),
            _user(
                [
                    {
                        "type": "tool_result",
                        "tool_use_id": "toolu_2",
                        "content": "No such city.",
                        "is_error": True,
                    },
                    {
                        "type": "tool_result",
                        "tool_use_id": "toolu_1",
                        "content": [
                            text("Dry."),
                            {"type": "image", "source": _base64("image/png", PNG)},
                            {"type": "tool_reference", "tool_name": "forecast"},
                        ],
                    },
                    text("Search the web too."),
                    {"type": "document", "source": _base64("application/pdf", PDF), "title": "Map"},
                    {"type": "image", "source": {"type": "url", "url": "https://example.org/a"}},
                    {
                        "type": "document",
                        "source": {"type": "text", "media_type": "text/plain", "data": "Föhn"},
                    },
                ]
            ),
            _assistant(
                [
                    {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}},
                    {
                        "type": "web_search_tool_result",
                        "tool_use_id": "srv_1",
                        "content": [_FOUND | {"encrypted_content": "cGFnZQ=="}],
                    },
                    text("It is "),
                    text("dry", citations=[_CITED | {"cited_text": "x", "encrypted_index": "aQ"}]),
                    text("."),
                ]
            ),
            _user("Thanks."),
        ],
        "tools": [
            {"name": "forecast", "description": "The weather.", "input_schema": SCHEMA},
            {"name": "web_search", "type": "web_search_20250305", "max_uses": 2},
        ],
    },
    "openai-chat": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [text("Rain in Graz?")], "name": "ada"},
            _assistant(None, tool_calls=[_function("call_1")], reasoning_content="One city."),
            {"role": "tool", "tool_call_id": "call_1", "content": "Dry."},
            _assistant("Let me look.", tool_calls=[_function("call_1")], weight=0),
            {"role": "tool", "tool_call_id": "call_1", "content": [text("Still dry.")]},
            {"role": "system", "content": "Use metric units."},
            _user(
                [
                    text("And here?"),
                    {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
                    {"type": "image_url", "image_url": {"url": "https://a.org/b", "detail": "low"}},
                    {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
                    {"type": "file", "file": {"file_id": "file-1"}},
                ]
            ),
            _assistant(None, refusal="I cannot say."),
            _user(""),
            _assistant(None, function_call={"name": "forecast", "arguments": "{broken"}),
            {"role": "function", "name": "forecast", "content": "Snow."},
            _assistant(
                "",
                tool_calls=[{"id": "c", "type": "custom", "custom": {"name": "sh", "input": "ls"}}],
            ),
        ],
        "tools": [
            {
                "type": "function",
                "function": {"name": "forecast", "parameters": SCHEMA, "strict": True},
            },
            {"type": "custom", "custom": {"name": "sh", "description": "A shell."}},
        ],
    },
    "openai-responses": {
        "instructions": "Be brief.",
        "input": [
            {"role": "developer", "content": "Use metric units."},
            {
                "type": "message",
                "role": "user",
                "content": [
                    {"type": "input_text", "text": "Rain in Graz?"},
                    {"type": "input_image", "image_url": "https://a.org/b", "detail": "low"},
                    {"type": "input_file", "file_id": "file-1"},
                ],
            },
            {
                "type": "reasoning",
                "id": "rs_1",
                "summary": [{"type": "summary_text", "text": t} for t in ("One\n\ncity.", "Ask.")],
                "encrypted_content": "c2lnbmVk",
            },
            {
                "type": "web_search_call",
                "id": "ws_1",
                "status": "completed",
                "action": {"type": "search", "query": "Alps"},
            },
            _assistant([_OUTPUT], type="message", id="msg_1", status="completed"),
            _assistant("One moment.", phase="commentary"),
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": "call_1",
                "name": "forecast",
                "arguments": GRAZ,
            },
            {"type": "custom_tool_call", "call_id": "call_2", "name": "sh", "input": "ls"},
            {"type": "shell_call", "call_id": "call_3", "action": {"commands": ["pwd"]}},
            {"type": "function_call_output", "call_id": "call_1", "output": "Dry."},
            {
                "type": "custom_tool_call_output",
                "call_id": "call_2",
                "output": [{"type": "input_text", "text": "notes.txt"}],
            },
            {
                "type": "shell_call_output",
                "call_id": "call_3",
                "output": [{"stdout": "/", "stderr": "", "outcome": {"type": "timeout"}}],
            },
            {"type": "image_generation_call", "id": "ig_1", "status": "completed", "result": PNG},
            _user("Thanks."),
        ],
        "tools": [
            {"type": "function", "name": "forecast", "parameters": SCHEMA, "strict": False},
            {"type": "custom", "name": "sh"},
            {"type": "web_search"},
        ],
    },
    "gemini": {
        "contents": [
            {"parts": [{"text": "Rain in Graz?"}]},
            {"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": PNG}}]},
            {
                "role": "model",
                "parts": [
                    {"text": "Two cities.", "thought": True},
                    {
                        "functionCall": {"name": "forecast", "args": {"my_city": None}},
                        "thoughtSignature": "c2lnbmVk",
                    },
                    {"functionCall": {"name": "forecast", "args": {"city": "Linz"}}},
                ],
            },
            {
                "role": "user",
                "parts": [
                    {"text": "Here you are."},
                    {"functionResponse": {"name": "forecast", "response": {"rain_mm": 0}}},
                    {"functionResponse": {"name": "forecast", "response": {"error": "No city."}}},
                ],
            },
            {
                "role": "model",
                "parts": [
                    {"executableCode": {"language": "PYTHON", "code": "print(1)"}},
                    {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "1"}},
                    {"text": "Dry."},
                    {"text": "", "thoughtSignature": "bGFzdA=="},
                ],
            },
            {"role": "user", "parts": [{"fileData": {"fileUri": "gs://a/b", "mimeType": "a/b"}}]},
        ],
        "config": {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "tools": [
                {"functionDeclarations": [{"name": "forecast", "parameters": SCHEMA}]},
                {"codeExecution": {}},
            ],
        },
    },
}

# Each thinks, signs its thought with `c2lnbmVk` where the API can, and calls `forecast` as `id_1`.
# In all it read 30 tokens, 20 of them cached, and wrote 12.
REPLIES = {
    "anthropic": {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-6",
        "content": [
            {"type": "thinking", "thinking": "One city.", "signature": "c2lnbmVk"},
            text("Let me look."),
            _tool_use("id_1"),
        ],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 12},
    },
    "openai-chat": {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1767225600,
        "model": "gpt-5.2",
        "choices": [
            {
                "index": 0,
                "finish_reason": "tool_calls",
                "message": _assistant("Let me look.", tool_calls=[_function("id_1")]),
            }
        ],
        "usage": {
            "prompt_tokens": 30,
            "completion_tokens": 12,
            "total_tokens": 42,
            "prompt_tokens_details": {"cached_tokens": 20},
        },
    },
    "openai-responses": {
        "id": "resp_1",
        "object": "response",
        "created_at": 1767225600,
        "model": "gpt-5.2",
        "status": "completed",
        "output": [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2lnbmVk"},
            _assistant([_OUTPUT], type="message", id="msg_1", status="completed"),
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": "id_1",
                "name": "forecast",
                "arguments": GRAZ,
            },
        ],
        "usage": {
            "input_tokens": 30,
            "input_tokens_details": {"cached_tokens": 20},
            "output_tokens": 12,
        },
    },
    "gemini": {
        "responseId": "r1",
        "modelVersion": "gemini-3-pro-preview",
        "candidates": [
            {
                "finishReason": "STOP",
                "content": {
                    "role": "model",
                    "parts": [
                        {"text": "Let me look."},
                        {
                            "functionCall": {
                                "id": "id_1",
                                "name": "forecast",
                                "args": {"city": "Graz"},
                            },
                            "thoughtSignature": "c2lnbmVk",
                        },
                    ],
                },
            }
        ],
        "usageMetadata": {
            "promptTokenCount": 30,
            "cachedContentTokenCount": 20,
            "candidatesTokenCount": 5,
            "thoughtsTokenCount": 7,
        },
    },
}

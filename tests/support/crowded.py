"""For each JSON format, small originals that between them hold what its importer reads."""

from support import agent_samples as log
from support import gemini_cli_samples as cli
from support import opencode_samples as opencode
from support.agent_samples import TIME, text
from support.api_samples import APIS, PNG, REPLIES, REQUESTS, SCHEMA
from support.originals import chatgpt, node, sharegpt

_TOOL = {"name": "run", "description": "Runs.", "parameters": SCHEMA}
_CALL = {"name": "run", "arguments": {}}


def _apart(request):
    """A request as several short ones, which are quicker to read."""
    (name,) = request.keys() & {"messages", "input", "contents"}
    said = request[name]
    return [request | {name: said[:1]}, *({name: said[n : n + 2]} for n in range(len(said) - 1))]


SAMPLES = {api: [*_apart(REQUESTS[api]), REPLIES[api]] for api in APIS}

_SUMMARY = {"type": "compaction", "content": "So far.", "encrypted_content": "x"}
SAMPLES["anthropic"] += [
    {
        "custom_id": "a",
        "result": {
            "message": {
                "content": [text("A"), {"type": "fallback", "from": {"model": "m"}}, _SUMMARY],
                "usage": {"iterations": [{"type": "compaction", "input_tokens": 1}]},
            }
        },
    },
]
_THOUGHT = {"type": "thinking", "thinking": [text("Hm.")], "signature": "x"}
_SIGNED = {**_CALL, "extra_content": {"google": {"thought_signature": "x"}}}
SAMPLES["openai-chat"] += [
    {
        "functions": [_TOOL],
        "messages": [
            {"role": "assistant", "content": [_THOUGHT], "reasoning_details": [{"data": "x"}]},
            {"role": "assistant", "audio": {"transcript": "A", "data": PNG}},
            {"role": "assistant", "tool_calls": [_SIGNED]},
        ],
    },
]
SAMPLES["openai-responses"] += [
    {"object": "list", "has_more": True, "data": [log.message("user", "Q"), {"id": "msg_1"}]},
    {"object": "response.compaction", "output": [log.message("user", "Q"), log.SEALED]},
    [
        {"role": "user", "content": [{"type": "input_file", "file_data": PNG}]},
        {"type": "computer_call_output", "output": {"image_url": "https://a.org/b"}},
        {"type": "mcp_approval_response", "approve": True},
    ],
]
_INLINE = {"inlineData": {"mimeType": "image/png", "data": PNG}}
SAMPLES["gemini"] += [
    {"contents": [{"parts": [{"functionResponse": {"id": "a", "parts": [_INLINE]}}]}, "Q"]}
]

SAMPLES["sharegpt"] = [
    sharegpt(
        ("function_call", [_CALL, _CALL]),
        ("observation", '["a", "b"]'),
        system="Be brief.",
        tools=[{"function": _TOOL}],
        chosen={"from": "gpt", "value": "A"},
        rejected="B",
    )
]

_POINTER = {"asset_pointer": "file-service://file-a", "metadata": {"dalle": 1}}
_MEDIA = {**_POINTER, "audio_asset_pointer": _POINTER, "frames_asset_pointers": [_POINTER]}
_UPLOADS = {"attachments": [{"id": "file-a", "name": "a.png"}, {"id": "file-b", "name": "b"}]}
_RUN = {"aggregate_result": {"messages": [{"image_url": "file-service://file-c"}]}}
SAMPLES["chatgpt"] = [
    chatgpt(create_time=1, update_time=2, conversation_id="c"),
    chatgpt(node("a", "root", "user", {"parts": ["Q", _MEDIA]}, metadata=_UPLOADS)),
    chatgpt(
        node("a", "root", "assistant", {"content_type": "code", "text": "1"}, recipient="python"),
        node("b", "a", "tool", "1", name="python", metadata=_RUN, create_time=1),
        node("c", "a", "assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hm"}]}),
        node("d", "c", "assistant", {"content_type": "reasoning_recap", "content": "1s"}),
        current_node=None,
    ),
]
SAMPLES["chatgpt"][-1]["mapping"]["root"]["children"] = ["a"]

_FOUND = [{"type": "knowledge", "title": "T"}, {"type": "local_resource", "file_path": "a"}]
_BLOCKS = [
    {"type": "thinking", "thinking": "Hm.", "signature": "x", "summaries": [{"summary": "Hm"}]},
    {"type": "tool_use", "id": "a", "name": "search", "input": {}},
    {"type": "tool_result", "tool_use_id": "a", "name": "search", "content": _FOUND},
    {"type": "text", "text": "A", "citations": [{"url": "u"}], "flags": ["new"]},
]
SAMPLES["claude-ai"] = [
    {
        "uuid": "c",
        "name": "N",
        "model": "m",
        "current_leaf_message_uuid": "b",
        "chat_messages": [
            {"uuid": "a", "sender": "human", "text": "Q", "created_at": TIME, "index": 0}
            | {"attachments": [{"file_name": "a", "extracted_content": "Long."}]}
            | {"files": [{"file_name": "b"}]},
            {"uuid": "b", "sender": "assistant", "created_at": TIME, "parent_message_uuid": "a"}
            | {"content": _BLOCKS, "compaction_summary": [text("S")]},
        ],
    }
]

_OURS = {"author": {"kind": "model", "model": "m"}, "files": {"2": {"name": "a"}}}
_IMAGE = {"type": "image", "source": {"path": "a.png", "media_type": "image/png"}}
_REFERENCE = {"trajectory_id": "s", "trajectory_path": "s.json"}
SAMPLES["atif"] = [
    {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "terminus-2", "model_name": "a/b", "tool_definitions": [_TOOL]},
        "continued_trajectory_ref": "next.json",
        "subagent_trajectories": [{"trajectory_id": "s", "steps": [{"message": "Q"}]}],
        "steps": [
            {"source": "user", "message": [text("Q"), _IMAGE, {}], "extra": {"turnrec": _OURS}},
            {
                "source": "agent",
                "timestamp": TIME,
                "reasoning_content": "Hm.",
                "metrics": {"prompt_tokens": 1, "extra": {"reasoning_tokens": 1}},
                "tool_calls": [{"tool_call_id": "a", "function_name": "run", "arguments": {}}],
                "observation": {
                    "results": [{"source_call_id": "a", "subagent_trajectory_ref": [_REFERENCE]}]
                },
            },
            {"source": "system", "extra": {"context_management": {"type": "compaction"}}},
            {"source": "user", "message": "S", "is_copied_context": True},
        ],
    }
]

SAMPLES |= {agent: [rows for rows, _ in each.values()] for agent, each in log.SAMPLES.items()}

_SHAPE = {"system": [text("Be brief.")], "tools": [{"name": "Bash", "input_schema": SCHEMA}]}
_QUEUED = {"type": "queued_command", "prompt": "Q2", "origin": {"kind": "human"}}
_CLEARED = {"microcompactMetadata": {"compactedToolIds": ["a"]}}
SAMPLES["claude-code"] += [
    [
        {"type": "api-request-shape", "shapeHash": "h", "shape": _SHAPE},
        {"type": "api-request", "id": "r", "shapeHash": "h"},
        log.user(1, None, [text("Q1")]),
        log.reply(2, 1, log.use("a"), requestRef="r"),
        log.result(3, 2, "a", [text("R1")], toolUseResult={"agentId": "x"}),
        log.row(4, 3, "system", subtype="microcompact_boundary", **_CLEARED),
        {"type": "content-replacement", "replacements": [{"toolUseId": "a", "replacement": "R"}]},
    ],
    [
        log.row(1, None, "system", subtype="local_command", content="Ran."),
        log.row(2, 1, "attachment", attachment={"content": {"file": {"content": "A file."}}}),
        log.row(3, 2, "attachment", attachment=_QUEUED, rendered=[{"content": "Said: Q2"}]),
        {"type": "progress", "data": {"type": "agent_progress", "agentId": "x"}},
        {"type": "summary", "summary": "Title", "leafUuid": log.uuid(1)},
    ],
]

_COUNTS = {"input_tokens": 3, "output_tokens": 5}
_SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
_KINDS = {"content_item_kinds": ["user.text"], "content_item_metadata": [{"provenance": {}}]}
_BASE = {"thread_id": "p", "end_ordinal_exclusive": 1}
SAMPLES["codex"] += [
    [
        log.meta(base_instructions={"text": "Be brief."}, source=_SPAWNED, history_base=_BASE),
        log.line("turn_context", model="gpt-5") | {"ordinal": 1},
        log.item(log.message("user", "Q") | {"internal_chat_message_metadata_passthrough": _KINDS}),
        log.event("item_completed", item={"type": "UserMessage", "content": [text("Q")]}),
        log.item({"type": "reasoning", "summary": [text("Hm.")], "encrypted_content": "x"}),
        log.event("token_count", info={"total_token_usage": 1, "last_token_usage": _COUNTS}),
    ],
    [
        *log.function("a", "spawn_agent", {"content": [{"audio_url": "u"}], "success": False}),
        log.item({"type": "tool_search_call", "call_id": "b", "execution": "client"}),
        log.line("token_usage_record", usage=_COUNTS, model="m", response_id="r"),
        log.line("inter_agent_communication", content="Hello.", encrypted_content="x"),
        log.SEALED,
    ],
]

_PATCH = {"sections": {"a": "A"}, "toolsAdded": [_TOOL], "toolsRemoved": [_TOOL]}
_THINKING = {"type": "thinking", "thinking": "Hm.", "thinkingSignature": '{"id": "rs_1"}'}
_SAID = [_THINKING, text("A") | {"textSignature": "msg_1"}]
SAMPLES["pi"] += [
    [
        log.said(1, None, "system", "Be brief.", **_PATCH),
        log.said(2, 1, "user", [{"type": "image", "data": PNG, "mimeType": "image/png"}]),
        log.said(3, 2, "assistant", _SAID, api="openai-responses"),
        log.compaction(4, 3, 2) | {"systemMessage": {"content": "Be kind."}},
        log.entry(5, 4, "session_info", name="Title"),
    ]
]

_SIGNED_CALL = cli.call("a") | {"thoughtSignature": "c2ln"}
SAMPLES["gemini-cli"] += [
    [
        cli.header(kind="main", summary="A title"),
        cli.user(1, "Q @a", _INLINE, displayContent=[{"text": "/ask Q"}]),
        cli.reply(2, "", toolCalls=[cli.ran("a", "R", agentId="x"), {"id": "b", "result": "R2"}]),
        cli.user(3, cli.response("a", "R"), "More"),
        cli.reset(cli.copy(2, _SIGNED_CALL), cli.user(1, "Q again")),
    ]
]

_FILE = {"type": "file", "mime": "image/png", "url": f"data:image/png;base64,{PNG}"}
_TASK = {"type": "subtask", "prompt": "Review it.", "description": "Review", "agent": "general"}
_REASONED = [
    {"type": "reasoning", "text": "Hm.", "metadata": {"anthropic": {"signature": "c2ln"}}},
    opencode.text("A", metadata={"openai": {"itemId": "msg_1"}}),
    opencode.text("B", metadata={"acme": {"state": "x"}}),
]
SAMPLES["opencode"] += [
    opencode.session(
        opencode.user(1, _FILE, _TASK, {"type": "agent", "name": "a"}, system="Be brief."),
        opencode.reply(2, 1, opencode.tool("a", "R", "task", attachments=[_FILE])),
        opencode.reply(3, 1, *_REASONED, {"type": "patch", "hash": "h", "files": ["a"]}),
    )
]

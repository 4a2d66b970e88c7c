"""Formats that resemble one that is read. Every sample is made up."""

import json

import pytest

import turnrec
from support.originals import imported, note, parts, said

HI = {"role": "user", "content": "Hi"}
TEXT = [{"type": "text", "text": "Hi"}]


def reply(*blocks, **members):
    return [HI, {"role": "assistant", "content": list(blocks), **members}]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def node(**message):
    return {"mapping": {"root": {"message": None}, "1": {"parent": "root", "message": message}}}


NAMED = [
    ("Bedrock", {"messages": reply({"toolUse": {"toolUseId": "t", "name": "f", "input": {}}})}),
    ("Bedrock", {"modelId": "m", "messages": reply({"text": "Hello"})}),
    ("Bedrock", {"stopReason": "end_turn", "output": {"message": reply({"text": "Hello"})[1]}}),
    ("Pydantic AI", [{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "A"}]}]),
    ("Vercel", reply({"type": "tool-call", "toolCallId": "t", "toolName": "f", "input": {}})),
    ("Vercel", [{"id": "1", "role": "user", "parts": TEXT}]),
    ("Vercel", {"messages": reply(toolInvocations=[{"toolName": "f", "result": "Dry."}])}),
    ("LangChain", [{"lc": 1, "type": "constructor", "id": ["x"], "kwargs": {"content": "Hi"}}]),
    ("LangChain", [{"type": "human", "data": {"content": "Hi"}}]),
    ("LangChain", {"messages": [{"type": "ai", "content": "Hi", "usage_metadata": {}}]}),
    ("LangChain", {"type": "ai", "content": "Hi", "usage_metadata": {}}),
    ("LlamaIndex", [{"role": "user", "blocks": [{"block_type": "text", "text": "Hi"}]}]),
    ("Cohere", {"message": "And?", "chat_history": [{"role": "USER", "message": "Hi"}]}),
    ("Cohere", {"messages": reply(tool_plan="I will look.", tool_calls=[])}),
    ("Cohere", {"id": "r", "finish_reason": "COMPLETE", "message": reply(*TEXT)[1]}),
    ("Ollama", {"model": "m", "messages": [HI | {"images": ["aGk="]}]}),
    ("Ollama", reply(thinking="Hm.")),
    ("Ollama", {"model": "m", "created_at": "2026", "message": HI, "done": True}),
    ("OpenTelemetry", [{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}]),
    ("Interactions", {"model": "m", "input": "Hi", "previous_interaction_id": "i"}),
    ("Assistants", {"object": "list", "data": [HI | {"object": "thread.message"}]}),
    ("Amp", {"messages": reply({"type": "tool_result", "toolUseID": "t", "run": {}})}),
    ("DeepSeek", node(fragments=[{"type": "REQUEST", "content": "Hi"}])),
    ("Kimi", lines({"role": "_checkpoint", "id": 0}, HI)),
    ("Droid", lines({"type": "session_start", "id": "s", "title": "T"})),
    ("Copilot CLI", lines({"type": "session.start", "data": {"sessionId": "s"}, "id": "e"})),
    ("Copilot CLI", {"sessionId": "s", "chatMessages": [HI]}),
    ("Cursor", lines(*[{"role": "user", "message": {"content": TEXT}}] * 2)),
    ("Cursor", b"user:\n<user_query>\nHi\n</user_query>\n\nassistant:\n[Tool call] Read\n"),
    ("Cursor", b"user:\n<files>\na.py\n</files>\n<user_query>\nHi\n</user_query>\nassistant:\nYes"),
    ("Kiro", lines({"version": "v1", "kind": "Prompt", "data": {"content": []}})),
    ("Kiro", {"executionId": "e", "chat": [{"role": "human", "content": "Hi"}]}),
    ("Kiro", {"sessionId": "s", "workspaceDirectory": "/w", "history": [{"message": HI}]}),
    ("Antigravity", lines({"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT"})),
]


@pytest.mark.parametrize(("name", "original"), NAMED, ids=[name for name, _ in NAMED])
def test_a_known_neighbour_is_refused_by_name(name, original):
    with pytest.raises(turnrec.Error, match=f"this is .*{name}.*does not read yet"):
        turnrec.from_format(original)


@pytest.mark.parametrize(
    ("original", "reason"),
    [
        (reply(toolCalls=[{"name": "f"}]), "toolCalls"),
        ([HI, {"role": "assistant", "text": "Hello"}], "member .text"),
        (reply({"type": "toolCall", "name": "f"}), "type .toolcall"),
        (reply({"type": "reasoning", "reasoning": "Hm."}), "type .reasoning"),
        (reply({"tool_call": {"tool_name": "f"}}), "member .tool_call"),
        ([*reply({"type": "tool_use", "name": "f"}), HI | {"role": "tool"}], "type .tool_use"),
        ([{"role": "user", "content": [{"type": "say", "words": "Hi"}]}] * 2, "none of its blocks"),
        ([HI, HI | {"content": [{"type": "plain", "text": "Hi"}]}], "text has the type .plain"),
    ],
    ids=range(8),
)
def test_an_unknown_neighbour_is_refused_unless_a_format_is_named(original, reason):
    with pytest.raises(turnrec.Error, match=f"resembles .*{reason}.*--format openai-chat"):
        turnrec.from_format(original)
    assert note(turnrec.from_format(original, "openai-chat"))["format"] == "openai-chat"


def test_a_providers_new_block_is_no_sign_of_another_format():
    record = imported({"system": "Be brief.", "messages": reply(*TEXT, {"type": "tool_lease"})})
    assert (note(record)["format"], len(parts(record, "other"))) == ("anthropic", 1)


@pytest.mark.parametrize(
    "original",
    [
        [{"name": "bicycle", "parts": [{"name": "wheel"}]}],
        {"path": "a.txt", "contents": "Hello"},
        {"candidates": [{"name": "Ada", "content": "Vote for me."}]},
        [{"from": "0xa1", "to": "0xb2", "value": "5"}],
        {"chat_messages": [{"by": "Ada", "words": "Hi"}]},
        {"model": "tts-1", "input": "Hello", "voice": "alloy"},
        {"model": "m", "input": "Two and two?", "output": "Four."},
    ],
    ids=range(7),
)
def test_data_that_shares_a_members_name_is_no_conversation(original):
    with pytest.raises(turnrec.Error, match="no conversation was found"):
        turnrec.from_format(original)


def test_each_conversation_of_a_file_is_judged_alone():
    call = {"type": "tool_use", "id": "t", "name": "f", "input": {}}
    data = lines(
        {"messages": [HI | {"role": "developer"}]},
        {"messages": reply({"toolUse": {"name": "f"}})},
        {"messages": reply(call)},
        {"messages": [HI]},
    )
    records = []
    with pytest.raises(turnrec.Error, match=r"^the input:2: this is .*Bedrock[^\n]*$"):
        records.extend(turnrec.each_from_format(data))
    assert [note(each)["format"] for each in records] == ["openai-chat", "anthropic", "openai-chat"]
    assert said(records[1]) == [("user", "Hi"), ("assistant", "{}")]


@pytest.mark.parametrize(
    "row",
    [
        {"type": "summary", "summary": "Kites", "leafUuid": "u"},
        {"type": "file-history-snapshot", "messageId": "m", "snapshot": {}},
        {"type": "permission-mode", "permissionMode": "default", "sessionId": "s"},
    ],
    ids=lambda row: row["type"],
)
def test_a_log_of_nothing_but_bookkeeping_is_empty(row):
    reports = []
    with pytest.raises(turnrec.Error, match="no message in it"):
        turnrec.from_format(lines(row, row), report=reports.append)
    assert [(each.status, each.format) for each in reports] == [("empty", "claude-code")]


def test_an_empty_log_says_what_was_not_read():
    log = lines({"type": "session", "id": "s", "cwd": "/"}, {"type": "utterance", "id": "a"})
    with pytest.raises(turnrec.Error, match=r"no message in it; not read: .*utterance"):
        turnrec.from_format(log)


def test_one_odd_role_does_not_hide_a_format():
    contents = [{"role": role, "parts": [{"text": "Hi"}]} for role in ("user.", "model")]
    record = imported({"contents": contents})
    assert (note(record)["format"], said(record)[1]) == ("gemini", ("assistant", "Hi"))


def test_an_items_type_is_read_in_any_letter_case():
    assert said(imported({"input": [HI | {"type": " Message "}]})) == [("user", "Hi")]


def test_a_call_before_a_fallback_is_anthropics_own():
    call = {"type": "tool_use", "id": "toolu_1", "name": "bake", "input": {}}
    messages = reply(call, {"type": "fallback", "from": {"model": "claude-fable-5"}}, *TEXT)
    for given in messages, {"type": "message", "model": "claude-opus-4-8", **messages[1]}:
        record = imported(given)
        assert (note(record)["format"], parts(record, "tool_call")) == ("anthropic", [])

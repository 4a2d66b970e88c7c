"""A writer takes what a program has in hand, and stays quick as the record grows."""

import json
import pickle
import tracemalloc

import pytest
from anthropic.types import TextBlock, ToolUseBlock
from openai.types.responses import FunctionTool

import turnrec

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "default": None}}}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42"
PNG += "mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
URL = f"data:image/png;base64,{PNG}"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
CITING = {"type": "text", "text": "Look", "citations": []}


@pytest.fixture
def log(tmp_path):
    with turnrec.Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        yield log


def calling(*ids):
    content = [{"type": "tool_use", "id": id, "name": "f", "input": {}} for id in ids]
    return {"model": "claude-sonnet-4-6", "content": content}


@pytest.mark.parametrize(
    ("format", "tool"),
    [
        ("anthropic", {"name": "f", "description": "Rain", "input_schema": SCHEMA}),
        ("anthropic", {"type": "web_search_20250305", "name": "web_search", "max_uses": 2}),
        ("openai-chat", {"type": "function", "function": {"name": "f", "parameters": SCHEMA}}),
        (
            "openai-responses",
            {"type": "function", "name": "f", "parameters": SCHEMA, "strict": True},
        ),
        ("openai-responses", {"type": "web_search"}),
        ("gemini", {"functionDeclarations": [{"name": "f", "parametersJsonSchema": SCHEMA}]}),
    ],
)
def test_an_sdks_tool_is_sent_as_it_was_given(log, format, tool):
    log.system("Be brief.", tools=[tool])
    log.user("Hello")
    request = turnrec.to_format(log.record, format)
    assert request.get("config", request)["tools"] == [tool]


def test_tools_may_be_objects_or_stand_in_a_part(log):
    tools = [FunctionTool(type="function", name="f", parameters=SCHEMA, strict=None)]
    tools += [{"name": "g", "schema": SCHEMA}, {"name": "h", "schema": json.dumps(SCHEMA)}]
    for turn in (log.system(tools=tools), log.system([{"type": "tools", "tools": tools}])):
        (part,) = turn["parts"]
        assert [json.loads(tool["schema"]) for tool in part["tools"]] == [SCHEMA] * 3


def test_a_tools_credentials_are_left_out_with_a_warning(log):
    tool = {"type": "mcp", "server_label": "m", "headers": {"Authorization": "sesame"}}
    with pytest.warns(turnrec.RecordWarning, match="credentials"):
        assert "sesame" not in json.dumps(log.system(tools=[tool]))


@pytest.mark.parametrize(
    ("format", "blocks"),
    [
        ("anthropic", [CITING, IMAGE]),
        (
            "openai-chat",
            [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": URL}}],
        ),
        (
            "openai-responses",
            [
                {"type": "input_text", "text": "Look"},
                {"type": "input_image", "image_url": URL, "detail": "low"},
            ],
        ),
        ("gemini", [{"text": "Look"}, {"inlineData": {"mimeType": "image/png", "data": PNG}}]),
    ],
)
def test_an_sdks_blocks_are_sent_as_they_were_given(log, format, blocks):
    assert [part["type"] for part in log.user(blocks)["parts"]] == ["text", "file"]
    ((message,),) = turnrec.to_format(log.record, format).values()
    assert message.get("content", message.get("parts")) == blocks


@pytest.mark.parametrize(
    "call",
    [
        ToolUseBlock(type="tool_use", id="x", name="f", input={}),
        {"type": "function", "id": "x", "function": {"name": "f", "arguments": "{}"}},
        {"type": "function_call", "call_id": "x", "name": "f", "arguments": "{}"},
    ],
)
def test_a_supplied_assistant_turn_may_call_a_tool(log, call):
    log.response(calling("earlier"), "anthropic")
    turn = log.assistant([call, TextBlock(type="text", text="And"), call])
    assert (turn["author"], turn["origin"]) == ({"kind": "harness"}, "supplied")
    assert [part.get("call") for part in turn["parts"]] == ["k2", None, "k3"]
    assert log.result("x", "Done")["parts"][0]["call"] == "k3"


@pytest.mark.parametrize(
    "value",
    [
        {"rain": None, "city": "Győr"},
        {"type": "text", "text": "one object is a value"},
        [1, "a"],
        [{"text": "a hit"}],
        [{"type": "file", "name": "a.txt", "size": 3}],
        [{"type": "text", "text": "a message", "from": "Ann"}],
        2**70,
        False,
        None,
    ],
)
def test_a_result_may_be_any_json_value(log, value):
    log.response(calling("x"), "anthropic")
    (piece,) = log.result("x", value)["parts"][0]["content"]
    assert json.loads(piece["text"]) == value


@pytest.mark.parametrize("blocks", [[CITING, IMAGE], [{"type": "text", "text": "Look"}, IMAGE]])
def test_a_result_may_be_an_sdks_blocks(log, blocks):
    log.user("Hello")
    log.response(calling("x"), "anthropic")
    log.result("x", blocks)
    assert turnrec.to_format(log.record, "anthropic")["messages"][-1]["content"] == [
        {"type": "tool_result", "tool_use_id": "x", "content": blocks}
    ]


def test_what_cannot_be_stored_is_refused(log):
    log.response(calling("x"), "anthropic")
    for value in (float("nan"), b"bytes", {"a": object()}, [object()]):
        with pytest.raises(turnrec.UsageError, match="JSON value"):
            log.result("x", value)
    with pytest.raises(turnrec.UsageError, match="pass it to `result`"):
        log.user([{"type": "tool_result", "tool_use_id": "x", "content": "Dry"}])
    with pytest.raises(turnrec.InvalidRecord):
        log.user([{"type": "txet", "text": "Hello"}])
    assert len(log.record) == 2


def test_any_turn_takes_meta(log):
    meta = {"trace": 7}
    turns = [say("Hello", meta=meta) for say in (log.system, log.user, log.assistant)]
    turns.append(log.response({**calling("x"), "id": "m"}, "anthropic", meta=meta))
    turns.append(log.result("x", "Dry", meta=meta))
    assert [turn["meta"]["trace"] for turn in turns] == [7] * 5
    assert turns[3]["meta"]["original"] == {"id": "m"}
    assert meta == {"trace": 7}


def test_a_record_that_was_handed_out_does_not_change(log, tmp_path):
    log.user("Hello")
    record, then = log.record, turnrec.read(tmp_path / "a.turnrec.jsonl")
    later = log.response(calling("x"), "anthropic")["id"]
    assert (len(record), record.tip, record.digest) == (2, then.tip, then.digest)
    assert (record[-1], record[::-1], record[then.tip]) == (then[-1], then[::-1], then[-1])
    assert later not in record
    for key, error in ((later, KeyError), (2, IndexError)):
        with pytest.raises(error):
            record[key]
    with pytest.raises(turnrec.UsageError):
        record.context(later)
    assert (record, record.lineage()) == (then, then.lineage())
    assert pickle.loads(pickle.dumps(record)) == then
    assert len(turnrec.seal(record)) == 3


def test_a_result_and_the_record_take_the_same_memory_however_many_came_before(tmp_path):
    def append_result(log, call):
        log.result(call, "Dry")
        assert log.record[log.record.tip] is log.record[-1]

    def peak_bytes(log, call):
        tracemalloc.start()
        try:
            append_result(log, call)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with (
        turnrec.Writer(tmp_path / "short.jsonl", fsync=False) as short,
        turnrec.Writer(tmp_path / "long.jsonl", fsync=False) as long,
    ):
        short.response(calling(*map(str, range(60))), "anthropic")
        long.response(calling(*map(str, range(3000))), "anthropic")
        for number in range(60, 3000):
            long.result(str(number), "Dry")
        # The least of many tries is not swayed by a dict that has to grow.
        peaks = [(peak_bytes(short, str(n)), peak_bytes(long, str(n))) for n in range(60)]
    # A copy of the list of entries would take 8 bytes an entry.
    short_peak, long_peak = map(min, zip(*peaks, strict=True))
    assert long_peak < short_peak + 3000

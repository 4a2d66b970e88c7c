"""What is particular to OpenAI's Responses API."""

import pytest

import turnrec
from support import sdk_types
from support.api_samples import REPLIES, handoff, kinds, record, said
from support.originals import turns
from support.records import jsonl
from turnrec import from_format, to_format

FORMAT = "openai-responses"
ASK, DONE = {"role": "user", "content": "Count."}, {"role": "assistant", "content": "Seven."}
SCHEMA = {"type": "object", "properties": {}}
STOCK = {"type": "function", "name": "stock", "parameters": SCHEMA, "strict": False}
CALL = {"type": "function_call", "call_id": "call_1", "name": "stock", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "call_1", "output": "7"}
PROGRAM = {"type": "program", "id": "cm_1", "call_id": "call_p", "code": "1", "fingerprint": "ZnA="}
CALLER = {"caller": {"type": "program", "caller_id": "call_p"}}


def imported(*items, **more):
    """The record of a request, which has to go back unchanged."""
    request = {"input": list(items), **more}
    sdk_types.validate(request, FORMAT)
    chat = from_format(request | {"model": "gpt-5.6"}, FORMAT, strict=True)
    for history in (False, True):
        again = to_format(chat, FORMAT, history=history)
        assert (again, again.changes) == (request, ())
    return chat


def declared(chat):
    return [tool["name"] for tool in to_format(chat, "anthropic").get("tools", ())]


@pytest.fixture
def log(tmp_path):
    with turnrec.Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        log.user("Count.")
        yield log


def test_a_tool_keeps_what_other_tools_depend_on():
    tools = [{"type": "tool_search"}, STOCK | {"defer_loading": True, "output_schema": SCHEMA}]
    handed = turnrec.hand_off(imported(ASK, tools=tools), to="openai/gpt-6", window=8000)
    assert to_format(handed, FORMAT)["tools"] == tools


def test_a_programs_call_and_its_recorded_result_name_the_program(log):
    log.response(REPLIES[FORMAT] | {"output": [PROGRAM, CALL | CALLER]}, FORMAT)
    log.result("call_1", "7")
    assert to_format(log.record, FORMAT)["input"] == [ASK, PROGRAM, CALL | CALLER, OUTPUT | CALLER]


def test_nothing_names_a_program_that_has_left_the_context():
    again = {"call_id": "call_2"}
    end = {"type": "program_output", "id": "co_1", "call_id": "call_p", "result": "7"}
    steps = [step | CALLER for step in (CALL, OUTPUT, CALL | again, OUTPUT | again)]
    chat = imported(ASK, PROGRAM, *steps, end | {"status": "completed"}, DONE, ASK)
    ids = [item.id for item in chat.context().items]
    assert "call_p" not in said(to_format(record(handoff(ids[:1] + ids[3:]), after=chat), FORMAT))


def test_a_hosted_calls_output_is_part_of_the_reply(log):
    clock = {"type": "clock_call", "id": "cc_1", "call_id": "call_1"}
    output = [clock, clock | {"type": "clock_call_output", "id": "co_1", "output": "09:00"}]
    log.response(REPLIES[FORMAT] | {"output": output}, FORMAT)
    assert [turn["role"] for turn in turns(log.record)] == ["user", "assistant"]
    assert to_format(log.record, FORMAT, next="Count.")["input"] == [ASK, *output, ASK]


def test_an_async_call_may_wait_for_its_output():
    call = CALL | {"async": True}
    assert kinds(to_format(imported(ASK, call, DONE, ASK), "openai-chat")) == ["no-result"]
    late = imported(ASK, call, DONE, ASK, DONE, OUTPUT)
    assert "result-moved" in kinds(to_format(late, "openai-chat"))


def test_an_sdks_spelling_of_async_is_undone(log):
    log.response(REPLIES[FORMAT] | {"output": [CALL | {"async_": True}]}, FORMAT)
    assert to_format(log.record, FORMAT, next="Count.")["input"][1:] == [
        CALL | {"async": True},
        ASK,
    ]


def test_the_functions_of_a_namespace_are_the_callers():
    shop = {"type": "namespace", "name": "shop", "description": "The shop.", "tools": [STOCK]}
    tools = [shop, shop | {"name": "barn"}]
    chat = imported(ASK, CALL | {"namespace": "barn"}, OUTPUT, tools=tools)
    first, second = declared(chat)
    assert (first, second[:11]) == ("stock", "barn_stock_")
    assert to_format(chat, "anthropic")["messages"][1]["content"][0]["name"] == second


def test_additional_tools_are_the_developers():
    chat = imported({"type": "additional_tools", "role": "developer", "tools": [STOCK]}, ASK)
    assert [turn["role"] for turn in turns(chat)] == ["developer", "user"]
    assert to_format(chat, "anthropic")["messages"] == [ASK]
    assert declared(chat) == ["stock"]


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"add": [{"definition": STOCK | {"name": "price"}}]}, ["stock", "order", "price"]),
        ({"remove": [{"type": "function", "name": "stock"}]}, ["order"]),
        ({"replace": [{"reference": {"type": "function", "name": "stock"}}]}, ["stock"]),
        ({"replace": []}, []),
    ],
)
def test_a_configuration_update_changes_the_tools(change, names):
    update = {"type": "configuration_update", "tools": change}
    chat = imported(ASK, DONE, update, ASK, tools=[STOCK, STOCK | {"name": "order"}])
    assert declared(chat) == names


def test_the_credentials_of_a_tool_that_is_added_are_not_recorded():
    wiki = {"type": "mcp", "server_label": "wiki", "authorization": "s3cret"}
    update = {"type": "configuration_update", "tools": {"add": [{"definition": wiki}]}}
    more = {"type": "additional_tools", "role": "developer", "tools": [wiki]}
    assert "s3cret" not in said(list(from_format({"input": [update, more, ASK]})))


def test_a_clients_tool_search_is_a_call_with_a_result():
    search = {"type": "tool_search", "execution": "client", "parameters": SCHEMA}
    call = {"type": "tool_search_call", "call_id": "call_1", "execution": "client"}
    found = call | {"type": "tool_search_output", "tools": [STOCK]}
    chat = imported(ASK, call | {"arguments": {"for": "stock"}}, found, tools=[search])
    assert turns(chat)[-1]["role"] == "tool"
    request = to_format(chat, "anthropic")
    assert request["messages"][1]["content"][0]["input"] == {"for": "stock"}
    assert (declared(chat), request.changes) == (["tool_search", "stock"], ())


def test_a_compaction_trigger_is_sent_only_as_the_last_item():
    chat = imported(ASK, DONE, {"type": "compaction_trigger"})
    assert to_format(chat, FORMAT, next="Count.")["input"] == [ASK, DONE, ASK]


def test_audio_in_an_output_is_a_file():
    audio = {"type": "input_audio", "audio_url": "data:audio/wav;base64,UklGRg=="}
    request = to_format(imported(ASK, CALL, OUTPUT | {"output": [audio]}), "anthropic")
    assert (kinds(request), "UklGRg" in said(request)) == (["file"], False)


def test_a_history_keeps_reasoning_that_came_without_an_id():
    thought = {"type": "reasoning", "summary": [], "encrypted_content": "c2ln"}
    request = {"input": [ASK, thought, DONE, ASK]}
    assert to_format(from_format(request), FORMAT, history=True) == request


@pytest.mark.parametrize("history", [False, True])
def test_a_custom_calls_status_is_not_sent(log, history):
    call = {"type": "custom_tool_call", "id": "ctc_1", "call_id": "a", "name": "f", "input": "ls"}
    log.response(REPLIES[FORMAT] | {"output": [call | {"status": "completed"}]}, FORMAT)
    log.result("a", "kites.txt")
    request = to_format(log.record, FORMAT, history=history)
    sdk_types.validate(request, FORMAT)
    assert request["input"][1] == call


@pytest.mark.parametrize(("before", "closes"), [([ASK], False), ([ASK, DONE], True)])
def test_a_log_that_ends_on_an_unknown_item_gives_a_request(before, closes):
    items = [*({"type": "message"} | each for each in before), {"type": "weather_note"}]
    rows = [{"type": "session_meta", "payload": {"id": "x"}}]
    rows += [{"type": "response_item", "payload": item} for item in items]
    request = to_format(from_format(jsonl(rows), "codex"), FORMAT)
    assert request["input"][: len(before)] == before
    assert ("closing" in kinds(request)) == closes

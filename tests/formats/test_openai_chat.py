"""What is particular to Chat Completions, and to the servers and clients that speak it."""

import json

import pytest

from support.api_samples import APIS, REPLIES, REQUESTS, kinds, said
from support.originals import losses, parts, turns
from turnrec import from_format, to_format

FORMAT = "openai-chat"
ASK = {"role": "user", "content": "Count."}


def step(id, name="stock", **more):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}, **more}
    result = {"role": "tool", "tool_call_id": id, "content": "7"}
    return [{"role": "assistant", "tool_calls": [call]}, result]


def calls(messages, recipient, **more):
    request = to_format(from_format({"messages": messages, **more}), FORMAT, recipient=recipient)
    return [call for each in request["messages"] for call in each.get("tool_calls", ())]


@pytest.mark.parametrize(("said", "total", "output"), [(2, 42, 32), (50, 90, 80), (50, 60, 50)])
def test_the_total_shows_whether_the_completion_holds_the_reasoning(said, total, output):
    usage = {"prompt_tokens": 10, "completion_tokens": said, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": 30}
    usage["prompt_tokens_details"] = {"cache_write_tokens": 9}
    (turn,) = turns(from_format(REPLIES[FORMAT] | {"usage": usage}))
    assert turn["usage"] == {"input": 10, "cache_write": 9, "output": output, "reasoning": 30}


@pytest.mark.parametrize(
    ("recipient", "gets"),
    [(None, True), ("acme/large", True), ("openai/gpt-5.2", False), ("acme/small", False)],
)
def test_an_unknown_member_goes_back_to_its_own_server_alone(recipient, gets):
    (call,) = calls([ASK, *step("a", ticket=7, index=1)], recipient, model="large")
    assert ("ticket" in call, "index" in call) == (gets, False)


def test_gemini_gets_a_placeholder_on_the_calls_of_the_current_turn():
    done = {"role": "assistant", "content": "Seven."}
    earlier, current = calls([ASK, *step("a"), done, ASK, *step("b")], "google/gemini-3-pro")
    assert "extra_content" not in earlier
    signature = current["extra_content"]["google"]["thought_signature"]
    assert signature == "skip_thought_signature_validator"


@pytest.mark.parametrize("recipient", ["deepseek/deepseek-chat", "deepseek-v4", "groq/deepseek-r1"])
def test_deepseeks_own_server_gets_reasoning_on_every_reply(recipient):
    request = to_format(from_format([ASK, *step("a")]), FORMAT, recipient=recipient)
    assert request["messages"][1].get("reasoning_content") == (None if "groq" in recipient else "")


def test_kimi_gets_ids_of_its_own_form():
    messages = [ASK, *step("functions.stock:0"), *step("call_1"), *step("functions.stock:0")]
    ids = [call["id"] for call in calls(messages, "moonshotai/kimi-k2")]
    assert ids == [f"functions.stock:{number}" for number in range(3)]


def test_a_history_keeps_the_ids_names_and_schemas_that_a_server_took():
    tool = {"type": "function", "function": {"name": "a.b", "parameters": {"not": {}}}}
    request = {"messages": [ASK, *step("a" * 46, "a.b")], "tools": [tool]}
    chat = from_format(request)
    assert to_format(chat, FORMAT, history=True) == request
    assert {"call-id", "tool-name", "tools"} == set(kinds(to_format(chat, FORMAT)))


@pytest.mark.slow
@pytest.mark.parametrize("source", APIS)
@pytest.mark.parametrize("options", [{}, {"history": True}, {"recipient": "mistral/large"}])
def test_langchain_reads_the_messages(source, options, monkeypatch):
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING", "false")
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")
        monkeypatch.setenv(f"{prefix}_ENDPOINT", "http://127.0.0.1:9")
    from langchain_core.messages import convert_to_messages

    bare = [{"role": "user", "parts": [{"text": "Count."}]}]
    bare.append({"role": "model", "parts": [{"functionCall": {"name": "stock"}}]})
    # LangChain has no custom calls, which only a record from this API gives.
    sample = {"messages": [ASK, *step("a")]} if source == FORMAT else REQUESTS[source]
    if source == FORMAT and "history" in options:
        sample["messages"][1]["content"] = None
    for original in (sample, bare):
        messages = to_format(from_format(original), FORMAT, **options)["messages"]
        read = convert_to_messages(messages)
        names = [call["name"] for each in read if each.type == "ai" for call in each.tool_calls]
        assert len(read) == len(messages)
        assert names
        assert names[0] in said(messages)


@pytest.mark.parametrize("spell", [json.dumps, lambda calls: list(map(json.dumps, calls))])
def test_calls_and_tools_that_are_stored_as_json_text(spell):
    call, result = step("a")
    tools = [{"type": "function", "function": {"name": "stock"}}]
    messages = [ASK | {"tool_calls": "null"}, call | {"tool_calls": spell(call["tool_calls"])}]
    record = from_format({"messages": [*messages, result], "tools": json.dumps(tools)}, strict=True)
    assert [turn["role"] for turn in turns(record)] == ["system", "user", "assistant", "tool"]
    request = to_format(record, FORMAT, history=True)
    assert request["messages"][1]["tool_calls"] == call["tool_calls"]
    assert request["tools"] == tools


def test_a_response_whose_calls_are_json_text():
    call, _ = step("a")
    message = call | {"tool_calls": json.dumps(call["tool_calls"])}
    record = from_format({"choices": [{"message": message}]}, FORMAT, strict=True)
    assert [part["name"] for part in parts(record, "tool_call")] == ["stock"]


def test_calls_that_are_not_json_are_a_loss_and_no_text():
    record = from_format([ASK, {"role": "assistant", "content": "So.", "tool_calls": "stock()"}])
    assert [part["text"] for part in parts(record, "text")] == ["Count.", "So."]
    assert list(losses(record)) == ["unreadable call: it is not JSON, or nests too deeply"]


def test_the_replies_of_a_preference_data_set_are_counted_as_a_loss():
    record = from_format({"messages": [ASK], "chosen": "Seven.", "rejected": "No."})
    assert list(losses(record)) == ["a chosen or rejected reply, kept in the header and in no turn"]


@pytest.mark.parametrize("format", APIS)
def test_a_responses_other_counts_are_kept(format):
    name = "usageMetadata" if format == "gemini" else "usage"
    counts = REPLIES[format][name] | {"audio": 41}
    turn = turns(from_format(REPLIES[format] | {name: counts}))[-1]
    assert turn["meta"]["original"][name]["audio"] == 41

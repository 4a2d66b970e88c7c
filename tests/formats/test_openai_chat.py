"""What is particular to Chat Completions, and to the servers and clients that speak it."""

import pytest

from support.api_samples import APIS, REPLIES, REQUESTS, kinds, said
from support.originals import turns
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

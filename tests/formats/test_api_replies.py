"""A live conversation through each maker's own SDK, whose transport answers in this process."""

import json

import pytest

import turnrec
from support import sdk_types
from support.api_samples import APIS, REPLIES, SCHEMA, said, text
from turnrec import Writer, to_format

each_api = pytest.mark.parametrize("format", APIS)


def client(format, sent):
    """A function that sends a request with the SDK, and gives the SDK's response."""
    import httpx2

    def answer(request):
        sent.append(json.loads(request.content))
        return httpx2.Response(200, json=REPLIES[format])

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    if format == "gemini":
        from google import genai

        sdk = genai.Client(api_key="none", vertexai=False, http_options={"httpx_client": http})
        return lambda request: sdk.models.generate_content(model="m", **request)
    if format == "anthropic":
        from anthropic import Anthropic

        sdk = Anthropic(api_key="none", http_client=http)
        return lambda request: sdk.messages.create(model="m", max_tokens=9, **request)
    from openai import OpenAI

    sdk = OpenAI(api_key="none", http_client=http)
    api = sdk.responses if format == "openai-responses" else sdk.chat.completions
    return lambda request: api.create(model="m", **request)


@each_api
@pytest.mark.parametrize("form", ["object", "dump", "json dump", "dict"])
def test_a_tool_loop(format, form, tmp_path):
    sent = []
    send = client(format, sent)
    with Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        tools = {"type": "tools", "tools": [{"name": "forecast", "schema": json.dumps(SCHEMA)}]}
        log.system([text("Be brief."), tools])
        log.user("Rain in Graz?")
        for _ in range(3):
            request = to_format(log.record, format)
            sdk_types.validate(request, format)
            assert {change.kind for change in request.changes} <= {"call-id"}
            reply = send(request)
            if form != "object":
                reply = reply.model_dump(mode="python" if form == "dump" else "json")
            turn = log.response(REPLIES[format] if form == "dict" else reply, format)
            log.result(turn["parts"][-1]["call"], "Dry.")
    assert (turn["origin"], turn["author"]["named_by"]) == ("generated", "response")
    assert [turn["usage"][name] for name in ("input", "cache_read", "output")] == [30, 20, 12]
    assert "null" not in said(turn)
    last = said(sent[-1])
    assert last.count("c2lnbmVk") == (0 if format == "openai-chat" else 2)
    assert last.count("Dry.") == last.count("Let me look.") == 2
    assert "id_1" in last
    member = {"gemini": "contents", "openai-responses": "input"}.get(format, "messages")
    assert sent[2][member][: len(sent[1][member])] == sent[1][member]
    assert turnrec.read(tmp_path / "a.turnrec.jsonl").context().items[-2].standing == "own"


@pytest.fixture
def log(tmp_path):
    with Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        log.system("Be brief.")
        log.user("Rain in Graz?")
        yield log


@each_api
def test_a_result_may_name_the_providers_id_which_means_the_latest_call(format, log):
    for _ in range(2):
        turn = log.response(REPLIES[format], format)
        assert log.result("id_1", "Dry.")["parts"][0]["call"] == turn["parts"][-1]["call"]
    with pytest.raises(turnrec.InvalidRecord, match="result-call"):
        log.result("id_2", "Dry.")


@each_api
def test_what_is_no_such_reply_appends_nothing(format, log):
    others = [reply for name, reply in REPLIES.items() if name != format]
    for reply in [*others, {}, "Dry.", {"error": {"message": "Overloaded"}}]:
        with pytest.raises(turnrec.Error):
            log.response(reply, format)
    with pytest.raises(turnrec.Error, match="choose from"):
        log.response(REPLIES[format], "codex")
    assert len(log.record) == 3


def test_a_blocked_prompt_is_an_error(log):
    with pytest.raises(turnrec.Error, match=r"blocked.*SAFETY"):
        log.response({"promptFeedback": {"blockReason": "SAFETY"}}, "gemini")


def test_a_compaction_in_a_reply_becomes_a_summary(log):
    content = [{"type": "compaction", "content": "They spoke of rain."}, text("Dry.")]
    turn = log.response(REPLIES["anthropic"] | {"content": content}, "anthropic")
    summary = log.record[turn["parent"]]
    assert (summary["sources"], summary["context"]) == (["t3"], ["t2", summary["id"]])
    assert summary["author"] == turn["author"]


def test_the_compact_endpoints_copies_are_not_new_turns(log):
    log.response(REPLIES["openai-responses"], "openai-responses")
    item = {"type": "compaction", "id": "cmp_1", "encrypted_content": "Y21w"}
    output = [{"role": "user", "content": "Rain in Graz?"}, item]
    summary = log.response({"object": "response.compaction", "output": output}, "openai-responses")
    assert summary["context"] == ["t2", "t3", summary["id"]]
    assert to_format(log.record, "openai-responses", next="Go on.")["input"][:2] == output
    assert "Let me look." in said(to_format(log.record, "anthropic"))


def test_a_paused_search_is_answered_in_the_next_reply(log):
    asked = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}
    log.response(REPLIES["anthropic"] | {"content": [asked]}, "anthropic")
    assert to_format(log.record, "anthropic")["messages"][-1]["content"] == [asked]
    assert "server_tool_use" not in said(to_format(log.record, "anthropic", next="Stop."))
    log.response(REPLIES["anthropic"] | {"content": [found]}, "anthropic")
    request = to_format(log.record, "anthropic", next="Go on.")
    assert request["messages"][1]["content"] == [asked, found]


def test_another_makers_reasoning_goes_back_to_it_alone(log):
    message = {"role": "assistant", "content": "Dry.", "reasoning_content": "One city."}
    log.response({"model": "deepseek-reasoner", "choices": [{"message": message}]}, "openai-chat")
    for recipient, gets in [("deepseek/deepseek-chat", True), ("mistral/large", False)]:
        request = to_format(log.record, "openai-chat", recipient=recipient)
        assert ("One city." in said(request)) == gets


def test_a_shell_that_the_provider_ran_is_answered_once(log):
    output = [
        {"type": "shell_call", "call_id": "id_1", "action": {"commands": ["pwd"]}},
        {"type": "shell_call_output", "call_id": "id_1", "output": []},
    ]
    log.response(REPLIES["openai-responses"] | {"output": output}, "openai-responses")
    assert to_format(log.record, "openai-responses")["input"][1:] == output

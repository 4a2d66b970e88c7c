import json

import pytest

import turnrec
from support import sdk_types
from support.api_samples import APIS, REPLIES, REQUESTS, kinds, round_trip, said, text
from turnrec import from_format, to_format

each_api = pytest.mark.parametrize("format", APIS)


def turns(record):
    return [entry for entry in record if entry["type"] == "turn"]


def context(record):
    return [record[item.id] for item in record.context().items]


def losses(record):
    return [loss["kind"] for loss in record[-2]["meta"]["losses"]]


def user(words):
    return {"role": "user", "content": words}


@each_api
def test_a_request_goes_round_unchanged(format):
    sdk_types.validate(REQUESTS[format], format)
    record = from_format(REQUESTS[format], strict=True)
    assert record[-2]["meta"]["format"] == format
    again = to_format(record, format, history=True)
    assert again == REQUESTS[format]
    assert not again.changes


@each_api
@pytest.mark.parametrize("target", APIS)
def test_a_request_can_go_to_every_api(format, target):
    request = to_format(from_format(REQUESTS[format]), target)
    sdk_types.validate(request, target)
    for words in ("Be brief.", "Rain in Graz?", "Dry."):
        assert words in said(request)
    assert ("c2lnbmVk" in said(request)) == (target == format != "openai-chat")


@each_api
def test_a_requests_model_wrote_none_of_its_turns(format):
    record = from_format(REQUESTS[format] | {"model": "gpt-5.2"})
    assert record[0]["meta"]["original"]["request"] == {"model": "gpt-5.2"}
    for turn in turns(record):
        assert turn["author"].keys() == {"kind"}
        assert turn["author"]["kind"] != "human"
        assert turn["origin"] != "generated"
        results = [part["type"] == "tool_result" for part in turn["parts"]]
        assert turn["role"] != "user" or not any(results)


@each_api
def test_a_response_names_its_author_and_lacks_its_request(format):
    gap, turn = context(from_format(REPLIES[format], strict=True))
    assert gap["method"] == "gap"
    assert turn["author"]["provider"] in ("anthropic", "openai", "google")
    assert (turn["origin"], turn["author"]["named_by"]) == ("generated", "response")
    assert [turn["usage"][name] for name in ("input", "cache_read", "output")] == [30, 20, 12]


@each_api
def test_a_lone_response_is_not_replayed_behind_another_prefix(format):
    assert "c2lnbmVk" not in said(to_format(from_format(REPLIES[format]), format))


def test_a_shape_proves_no_provider():
    turn = turns(from_format(REPLIES["anthropic"] | {"model": "deepseek-chat"}))[0]
    assert "provider" not in turn["author"]
    assert turn["parts"][0]["opaque"]["issuer"] == "unknown"
    record = from_format(REQUESTS["anthropic"] | {"model": "deepseek-chat"})
    assert "c2lnbmVk" not in said(to_format(record, "anthropic"))
    assert "c2lnbmVk" in said(to_format(record, "anthropic", history=True))


def test_choices_are_branches_and_the_first_continues():
    choices = [{"message": {"role": "assistant", "content": word}} for word in ("one", "two")]
    record = from_format(REPLIES["openai-chat"] | {"choices": choices})
    assert len({turn["parent"] for turn in turns(record)}) == 1
    assert len(turns(record)) == 2
    assert record[record.tip]["parts"][0]["text"] == "one"


def test_anthropic_compaction_replaces_all_but_the_system_prompt():
    block = {"type": "compaction", "content": "They spoke of rain."}
    reply = {"role": "assistant", "content": [block, text("Hello.")]}
    request = {"system": "Be brief.", "messages": [user("Rain?"), reply, user("And now?")]}
    record = from_format(request)
    _, summary, *rest = context(record)
    assert (summary["sources"], summary["inferred"], len(rest)) == (["t3"], True, 2)
    assert round_trip(request, "anthropic") == request
    assert "Rain?" not in said(to_format(record, "anthropic"))
    block["content"] = None  # It failed, and replaced nothing.
    assert len(context(from_format(request))) == 4
    assert round_trip(request, "anthropic") == request


def test_a_signed_compaction_block_goes_back_first_and_to_others_as_text():
    block = {"type": "compaction", "content": "They spoke of rain.", "signature": "c2ln"}
    request = {"messages": [{"role": "assistant", "content": [block]}, user("And now?")]}
    assert to_format(from_format(request), "anthropic") == request
    other = said(to_format(from_format(request), "gemini"))
    assert "They spoke of rain." in other
    assert "c2ln" not in other


def test_what_the_compact_endpoint_kept_stays_in_the_context():
    item = {"type": "compaction", "id": "cmp_1", "encrypted_content": "c2ln"}
    request = {"input": [user("Rain?"), item, user("And now?")]}
    assert to_format(from_format(request), "openai-responses") == request
    assert "missing" in said(to_format(from_format(request), "anthropic"))
    request["input"].insert(1, {"role": "assistant", "content": "Dry."})
    assert to_format(from_format(request), "openai-responses")["input"] == request["input"][2:]
    assert round_trip(request, "openai-responses") == request


@pytest.mark.parametrize(
    "request_",
    [
        {"model": "m", "previous_response_id": "resp_1", "input": "And now?"},
        {"input": [{"type": "item_reference", "id": "msg_1"}, user("And now?")]},
        {"cachedContent": "cachedContents/1", "contents": "And now?"},
    ],
)
def test_history_on_a_server_is_a_gap(request_):
    assert [item.fidelity for item in from_format(request_).context().items] == ["gap", "verbatim"]


def test_a_fallback_block_parts_two_authors():
    block = {"type": "fallback", "from": {"model": "claude-a"}, "to": {"model": "claude-b"}}
    reply = REPLIES["anthropic"] | {"model": "claude-b", "content": [text("A"), block, text("B")]}
    first, _, last = turns(from_format(reply))[0]["parts"]
    assert first["author"]["model"] == "claude-a"
    assert "author" not in last


def test_credentials_are_not_recorded():
    tool = {"type": "mcp", "server_label": "wiki", "authorization": "s3cret"}
    servers = [{"name": "wiki", "authorization_token": "s3cret"}]
    record = from_format({"input": [user("Hi")], "tools": [tool], "mcp_servers": servers})
    assert "s3cret" not in said(list(record))
    assert losses(record) == ["credentials in a request's settings"]


def test_big_integers_and_key_order_survive():
    arguments = '{"z":18446744073709551617,"a":1}'
    block = {"type": "tool_use", "id": "a", "name": "f", "input": json.loads(arguments)}
    request = {"messages": [user("Go"), {"role": "assistant", "content": [block]}]}
    assert turns(from_format(request))[1]["parts"][0]["arguments"] == arguments
    assert round_trip(request, "anthropic") == request


def test_a_bad_message_or_block_is_reported_and_the_rest_is_read():
    blocks = [{"type": "image_url"}, text("Kept"), {"type": "hologram", "depth": 3}]
    messages = [7, user(blocks), {"role": "Narrator", "content": "Also kept"}]
    record = from_format({"messages": messages}, "openai-chat")
    assert len(losses(record)) == 3
    request = to_format(record, "anthropic")
    assert request["messages"][0]["content"] == [text("Kept"), text("Also kept")]
    assert kinds(request) == ["other", "merged"]


def test_a_batch_line_is_unwrapped():
    line = {"custom_id": "a", "response": {"body": REPLIES["openai-chat"]}}
    assert turns(from_format(line))[0]["author"]["model"] == "gpt-5.2"


def test_gemini_results_pair_by_name_and_order_in_either_spelling():
    calls = [{"function_call": {"name": name, "args": {"a_b": 1}}, "text": None} for name in "fgf"]
    results = [{"function_response": {"name": name, "response": {}}} for name in "gff"]
    record = from_format([{"role": "model", "parts": calls}, {"role": "user", "parts": results}])
    asked, answered = turns(record)
    assert [part["call"] for part in answered["parts"]] == ["k2", "k1", "k3"]
    assert asked["parts"][0]["arguments"] == '{"a_b":1}'


@each_api
def test_an_error_body_is_refused_with_its_message(format):
    with pytest.raises(turnrec.Error, match="Overloaded"):
        from_format({"error": {"message": "Overloaded"}}, format)


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "openai-responses"])
def test_null_text_is_no_text_and_keywords_may_have_capitals(format):
    messages = [{"role": "User ", "content": [text(None), {"type": "Text", "text": "Rain?"}]}]
    (turn,) = turns(from_format(messages, format, strict=True))
    assert [part["text"] for part in turn["parts"]] == ["", "Rain?"]


def test_geminis_roles_may_have_capitals():
    contents = [{"role": role, "parts": [{"text": "Hi"}]} for role in ("USER", "Model")]
    assert [turn["role"] for turn in turns(from_format(contents))] == ["user", "assistant"]


def test_a_number_that_is_not_json_costs_only_its_member():
    tool = {"name": "web_search", "type": "web_search_20250305"}
    request = {"system": "Hi", "messages": [user("Hi")], "tools": [tool | {"max_uses": 1e999}]}
    record = from_format(json.dumps(request).encode())
    assert len(losses(record)) == 1
    assert to_format(record, "anthropic")["tools"] == [tool]


@each_api
def test_a_responses_other_members_are_kept(format):
    reply = REPLIES[format] | {"tier": "flex"}
    assert turns(from_format(reply, format))[-1]["meta"]["original"]["tier"] == "flex"


@each_api
def test_a_reply_without_a_word_keeps_its_stop_and_usage(format):
    empty = {
        "anthropic": {"content": [], "stop_reason": "refusal"},
        "openai-chat": {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]},
        "openai-responses": {"output": [], "status": "incomplete"},
        "gemini": {"candidates": [{"finishReason": "MAX_TOKENS"}]},
    }
    (turn,) = turns(from_format(REPLIES[format] | empty[format]))
    assert turn["stop"] in said(empty[format])
    assert turn["usage"]["output"] == 12

"""What is particular to Anthropic's API."""

import struct
from base64 import b64encode

import pytest

import turnrec
from support import sdk_types
from support.api_samples import REPLIES, call, kinds, record, said, text, turn
from support.records import jsonl
from turnrec import from_format, to_format

OTHERS = ["openai-chat", "openai-responses", "gemini"]
OLDER = "anthropic/claude-sonnet-4-5"
USE = {"type": "tool_use", "id": "toolu_1", "name": "bake", "input": {}}
BAKE = {"name": "bake", "input_schema": {"type": "object", "properties": {}}}
WAIT = {"type": "wait_20261101", "name": "wait"}
FALLBACK = {"type": "fallback", "from": {"model": "claude-a"}, "to": {"model": "claude-b"}}


def message(role, *content, **more):
    lone = len(content) == 1 and isinstance(content[0], str)
    return {"role": role, "content": content[0] if lone else list(content), **more}


def answer(words, **more):
    return {"type": "tool_result", "tool_use_id": "toolu_1", "content": words, **more}


def thinking(signature):
    return {"type": "thinking", "thinking": "Hm.", "signature": signature}


def imported(*messages, **more):
    """The record of a request, which has to go back unchanged."""
    request = {"messages": list(messages), **more}
    chat = from_format(request | {"model": "claude-opus-5"}, "anthropic", strict=True)
    for history in (False, True):
        again = to_format(chat, "anthropic", history=history)
        assert (again, again.changes) == (request, ())
    return chat


@pytest.fixture
def log(tmp_path):
    with turnrec.Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        log.user("Bake.")
        yield log


ASK, DONE = message("user", "Bake."), message("assistant", "Done.")


def test_a_call_from_code_keeps_its_caller_while_the_code_is_there():
    code = {"type": "server_tool_use", "id": "srv_1", "name": "code_execution", "input": {}}
    caller = {"type": "code_execution_20260120", "tool_id": "srv_1"}
    chat = imported(
        ASK,
        message("assistant", code, USE | {"caller": caller}),
        message("user", answer("7")),
        tools=[BAKE | {"allowed_callers": [caller["type"]]}],
    )
    assert "srv_1" not in said(to_format(chat, "anthropic", next="Stop."))


def test_a_recorded_result_names_its_calls_toolset(log):
    content = [USE | {"toolset_name": "computer"}]
    log.response(REPLIES["anthropic"] | {"content": content}, "anthropic")
    log.result("toolu_1", "A desk.")
    _, asked, answered = to_format(log.record, "anthropic")["messages"]
    assert asked["content"] == content
    assert answered["content"] == [answer("A desk.", toolset_name="computer")]


def test_what_a_model_abandoned_is_neither_run_nor_sent(log):
    search = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}
    kept = [search, found, text("So"), FALLBACK, thinking("dHdv"), text(" rye.")]
    content = [thinking("b25l"), USE, search | {"id": "srv_2"}, *kept]
    reply = log.response(REPLIES["anthropic"] | {"content": content}, "anthropic")
    assert [p["name"] for p in reply["parts"] if p["type"] == "tool_call"] == ["web_search"]
    request = to_format(log.record, "anthropic", next="Why?")
    assert request["messages"][1:] == [message("assistant", *kept), message("user", "Why?")]
    assert kinds(request) == ["abandoned"]


def test_an_abandoned_call_in_a_stored_record_gets_no_result():
    mark = {"type": "other", "vendor": {"format": "anthropic", "data": '{"type":"fallback"}'}}
    chat = record(turn("u", "user", "Bake."), turn("a", "assistant", call("k1"), mark, "Rye."))
    assert to_format(chat, "openai-chat", next="Why?")["messages"][1] == message(
        "assistant", "Rye."
    )


@pytest.mark.parametrize("apart", [False, True])
def test_an_agents_log_credits_both_models_and_sends_no_abandoned_call(apart):
    blocks = [text("So"), USE, FALLBACK, text(" rye.")]
    rows = [{"type": "user", "uuid": "0", "parentUuid": None, "message": ASK}]
    for n, content in enumerate([[block] for block in blocks] if apart else [blocks]):
        reply = message("assistant", *content, id="msg_1", model="claude-b")
        rows.append(
            {"type": "assistant", "uuid": f"{n + 1}", "parentUuid": f"{n}", "message": reply}
        )
    chat = from_format(jsonl(rows), "claude-code")
    authors = [part.get("author", {}).get("model") for part in chat[chat.tip]["parts"]]
    assert authors == ["claude-a", "claude-a", None, None]
    assert "toolu_1" not in said(to_format(chat, "anthropic"))


def test_a_failed_status_is_an_error():
    chat = imported(ASK, message("assistant", USE), message("user", answer("0", status="failed")))
    assert chat[chat.tip]["parts"][0]["error"]
    assert "the tool failed" in said(to_format(chat, "openai-chat"))


def test_a_running_call_has_further_results():
    wait = USE | {"id": "toolu_2", "name": "wait"}
    messages = [
        ASK,
        message("assistant", USE),
        message("user", answer("In the oven.", status="running")),
        message("assistant", wait),
        message("user", answer("Burnt.", status="failed"), answer("", tool_use_id="toolu_2")),
    ]
    chat = imported(*messages, tools=[BAKE, WAIT])
    without_wait = from_format({"messages": messages, "tools": [BAKE]})
    for each, format in [(without_wait, "anthropic"), *((chat, other) for other in OTHERS)]:
        request = to_format(each, format)
        assert kinds(request).count("running") == 2
        assert "an error from the call to bake that was running" in said(request)
        assert "'status'" not in str(request)


def test_an_instruction_for_one_reply_does_not_last():
    french = message("system", "Answer in French.", clear_at="next_user_message")
    chat = imported(ASK, french, DONE, ASK)
    for format in ("anthropic", *OTHERS):
        assert "French" not in said(to_format(chat, format, recipient=OLDER))
    current = to_format(imported(ASK, french), "anthropic", recipient=OLDER)
    assert "system" not in current
    assert "for the next reply only" in said(current)


@pytest.mark.parametrize("format", ["anthropic", *OTHERS])
def test_a_system_message_does_not_hide_the_users_question(format):
    chat = imported(ASK, DONE, ASK, message("system", "Be brief."))
    assert "closing" not in kinds(to_format(chat, format, recipient=OLDER))
    assert "Be brief." in said(to_format(chat, format, next="Now."))


def test_thinking_does_not_follow_a_system_message_that_is_rewritten():
    first, second = (message("assistant", thinking(s), text("Rye.")) for s in ("b25l", "dHdv"))
    chat = imported(ASK, first, ASK, message("system", "Be brief."), second, ASK)
    assert "dHdv" in said(to_format(chat, "anthropic", recipient="anthropic/claude-opus-5"))
    words = said(to_format(chat, "anthropic", recipient=OLDER))
    assert ("b25l" in words, "dHdv" in words) == (True, False)


def test_a_system_message_may_have_settings_alone():
    chat = imported(ASK, DONE, {"role": "system", "output_config": {"effort": "low"}}, ASK)
    assert to_format(chat, "anthropic", recipient=OLDER)["messages"] == [ASK, DONE, ASK]


def test_a_change_of_tools_reaches_every_target():
    def change(kind, **tool):
        return {"type": f"tool_{kind}", "tool": {"type": "tool_reference"} | tool}

    slice_ = BAKE | {"name": "slice"}
    changes = [change("addition", name="bake"), change("removal", name="mix")]
    changes.append(change("addition", type="tool_definition", definition=slice_))
    tools = [BAKE | {"defer_loading": True}, BAKE | {"name": "mix"}]
    chat = imported(ASK, DONE, ASK, message("system", *changes), tools=tools)
    request = to_format(chat, "anthropic", recipient=OLDER)
    assert request == {"messages": [ASK, DONE, ASK], "tools": [BAKE, slice_]}
    assert [t["name"] for t in to_format(chat, "openai-responses")["tools"]] == ["bake", "slice"]


def png(width, size=0):
    start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, 8) + b"\x08\x02" + bytes(7)
    return {
        "type": "file",
        "media_type": "image/png",
        "data": b64encode(start + bytes(size)).decode(),
    }


@pytest.mark.parametrize(
    ("widths", "size", "recipient", "left_out"),
    [
        ([8001, 8000], 0, None, 1),
        ([2001] * 21, 0, None, 1),
        ([2001] + [2000] * 30, 0, None, 1),
        ([8] * 101, 0, None, 1),
        ([8] * 601, 0, "anthropic/claude-opus-5", 1),
        ([8], 4_500_000, None, 0),
        ([8], 4_500_000, "us.anthropic.claude-opus-5", 1),
        ([8] * 5, 4_500_000, None, 1),
    ],
)
def test_the_oldest_images_give_way_to_the_limits(widths, size, recipient, left_out):
    chat = record(*(turn(f"u{n}", "user", png(width, size)) for n, width in enumerate(widths)))
    (sent,) = to_format(chat, "anthropic", recipient=recipient, next="Look.")["messages"]
    images = ["image"] * (len(widths) - left_out)
    assert [block["type"] for block in sent["content"]] == [*["text"] * left_out, *images, "text"]


def test_thinking_does_not_follow_an_image_that_gave_way():
    def reply(id, signature):
        opaque = {"issuer": "anthropic", "data": signature}
        return turn(id, "assistant", {"type": "reasoning", "text": "", "opaque": opaque}, "Seen.")

    many = turn("u", "user", *[png(2001)] * 20)
    chat = record(many, reply("a", "b25l"), turn("v", "user", png(8)), reply("b", "dHdv"))
    words = said(to_format(chat, "anthropic", next="More."))
    assert ("b25l" in words, "dHdv" in words) == (False, True)


def test_bedrocks_name_for_a_model_is_claudes():
    chat = imported(ASK, message("assistant", thinking("c2ln"), text("Rye.")), ASK)
    request = to_format(chat, "anthropic", recipient="us.anthropic.claude-opus-5-v1:0")
    sdk_types.validate(request, "anthropic")
    assert "c2ln" in said(request)

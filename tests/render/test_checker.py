"""Each of the checker's rules can fail, in each API that has it."""

from dataclasses import replace

import pytest

from support.api_samples import REQUESTS, text
from turnrec._formats.anthropic import PROFILE as ANTHROPIC
from turnrec._formats.anthropic.check import AnthropicCheck
from turnrec._formats.gemini import PROFILE as GEMINI
from turnrec._formats.gemini.check import GeminiCheck
from turnrec._formats.openai_chat import MISTRAL
from turnrec._formats.openai_chat import PROFILE as OPENAI_CHAT
from turnrec._formats.openai_chat import STRICT as STRICT_CHAT
from turnrec._formats.openai_chat.check import ChatCheck
from turnrec._formats.openai_responses import PROFILE as OPENAI_RESPONSES
from turnrec._formats.openai_responses.check import ResponsesCheck
from turnrec._render.check import RULES

CHECKS = {
    "anthropic": AnthropicCheck,
    "gemini": GeminiCheck,
    "openai-chat": ChatCheck,
    "openai-responses": ResponsesCheck,
}


def check(request, profile, history=False):
    return CHECKS[profile.format](profile, history).run(request)


def user(*content):
    return {"role": "user", "content": list(content) or "Hi"}


def assistant(*content, **more):
    return {"role": "assistant", "content": list(content) or "Hi", **more}


U, A = user(), assistant()
SYSTEM = {"role": "system", "content": "Be brief."}


def messages(*each, **more):
    return {"messages": list(each), **more}


def items(*each, **more):
    return {"input": list(each), **more}


def contents(*each):
    roles = ["user", "model"] * len(each)
    return {"contents": [{"role": roles[n], "parts": parts} for n, parts in enumerate(each)]}


def use(id="a", name="f", input=None):
    return {"type": "tool_use", "id": id, "name": name, "input": input or {}}


def answer(id="a", **more):
    return {"type": "tool_result", "tool_use_id": id, **more}


def image(kind):
    return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": "AAAA"}}


def calls(*ids, name="f", arguments="{}", content=None):
    function = {"name": name, "arguments": arguments}
    listed = [{"id": id, "type": "function", "function": function} for id in ids]
    return {"role": "assistant", "content": content, "tool_calls": listed}


def tool(id="a"):
    return {"role": "tool", "tool_call_id": id, "content": ""}


def function_call(id="a", name="f", arguments="{}"):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}


def output(id="a"):
    return {"type": "function_call_output", "call_id": id, "output": ""}


NINE = "abcdefghi"
TOOL = {"name": "f", "input_schema": {"type": "object"}}
ODD_NAME = {"type": "object", "properties": {"$top": {}}}
FUNCTION = {"type": "function", "name": "f"}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}
HI = {"text": "Hi"}
UNSIGNED = {"functionCall": {"name": "f", "args": {}}}
CALL = UNSIGNED | {"thoughtSignature": "c2ln"}
RESPONSE = {"functionResponse": {"name": "f", "response": {}}}
PICTURE = {"type": "image_url", "image_url": {"url": "https://example.org/a"}}

CASES = [
    ("shape", ANTHROPIC, messages({"role": "user"})),
    ("encoding", ANTHROPIC, messages(user(text("\ud83d")))),
    ("count", replace(ANTHROPIC, max_messages=2), messages(U, A, U)),
    ("role", ANTHROPIC, messages(U, A, SYSTEM, A, U)),
    ("order", ANTHROPIC, messages(U, SYSTEM, U)),
    ("media-size", ANTHROPIC, messages(user(*[image("image/png")] * 101))),
    ("schema", ANTHROPIC, messages(U, tools=[TOOL | {"input_schema": ODD_NAME}])),
    ("schema", OPENAI_RESPONSES, items(U, tools=[FUNCTION | {"parameters": {"type": "object"}}])),
    (
        "schema",
        OPENAI_RESPONSES,
        items(U, tools=[FUNCTION | {"parameters": ODD_NAME | {"not": {}}}]),
    ),
    ("order", OPENAI_RESPONSES, items(U, {"type": "compaction_trigger"}, U)),
    ("opening", ANTHROPIC, messages(A, U)),
    ("ending", ANTHROPIC, messages(U, A)),
    ("empty", ANTHROPIC, messages(user(text(" \n")))),
    ("empty", ANTHROPIC, messages({"role": "user", "content": []})),
    ("call-id", ANTHROPIC, messages(U, assistant(use("a|b")), user(answer("a|b")))),
    ("call-unique", ANTHROPIC, messages(U, *[assistant(use()), user(answer())] * 2)),
    ("unanswered", ANTHROPIC, messages(U, assistant(use()), U)),
    ("orphan", ANTHROPIC, messages(U, A, user(answer()))),
    ("orphan", ANTHROPIC, messages(U, assistant(answer(type="web_search_tool_result")), U)),
    ("results-first", ANTHROPIC, messages(U, assistant(use()), user(text("a"), answer()))),
    ("tool-name", ANTHROPIC, messages(U, assistant(use(name="a.b")), user(answer()))),
    ("tool-unique", ANTHROPIC, messages(U, tools=[TOOL, TOOL])),
    ("schema", ANTHROPIC, messages(U, tools=[TOOL | {"input_schema": {}}])),
    ("arguments", ANTHROPIC, messages(U, assistant(use(input="x")), user(answer()))),
    ("media", ANTHROPIC, messages(user(image("image/tiff")))),
    ("error-content", ANTHROPIC, messages(U, assistant(use()), user(answer(is_error=True)))),
    ("signature", ANTHROPIC, messages(U, assistant({"type": "thinking", "thinking": "a"}), U)),
    ("unanswered", OPENAI_CHAT, messages(U, calls("a", "b"), tool())),
    ("orphan", OPENAI_CHAT, messages(U, calls("a"), tool(), tool())),
    ("call-id", OPENAI_CHAT, messages(U, calls("a" * 41), tool("a" * 41))),
    ("call-unique", OPENAI_CHAT, messages(U, calls("a", "a"), tool(), tool())),
    ("tool-name", OPENAI_CHAT, messages(U, calls("a", name="f" * 65), tool())),
    ("arguments", OPENAI_CHAT, messages(U, calls("a", arguments='{"a":NaN}'), tool())),
    ("empty", OPENAI_CHAT, messages(U, assistant(tool_calls=[]), U)),
    ("empty", OPENAI_CHAT, messages(U, {"role": "assistant"}, U)),
    ("media", OPENAI_CHAT, messages(U, calls("a"), tool() | {"content": [PICTURE]})),
    ("ending", OPENAI_CHAT, messages(U, A)),
    ("call-id", STRICT_CHAT, messages(U, calls("a"), tool())),
    ("order", STRICT_CHAT, messages(U, calls(NINE), tool(NINE), U)),
    ("role", STRICT_CHAT, messages(U, A, SYSTEM, U)),
    ("role", STRICT_CHAT, messages(SYSTEM | {"role": "developer"}, U)),
    ("text-with-calls", MISTRAL, messages(U, calls(NINE, content="Hi"), tool(NINE))),
    ("unanswered", OPENAI_RESPONSES, items(U, function_call(), U)),
    ("orphan", OPENAI_RESPONSES, items(U, output())),
    ("call-id", OPENAI_RESPONSES, items(U, function_call("a" * 65), output("a" * 65))),
    ("arguments", OPENAI_RESPONSES, items(U, function_call(arguments="[]"), output())),
    ("text-type", OPENAI_RESPONSES, items(U, assistant({"type": "input_text", "text": "a"}), U)),
    ("reasoning-alone", OPENAI_RESPONSES, items(U, THOUGHT, U)),
    ("signature", OPENAI_RESPONSES, items(U, THOUGHT | {"encrypted_content": None}, A, U)),
    ("empty", GEMINI, contents([])),
    ("ending", GEMINI, contents([HI], [HI])),
    ("unanswered", GEMINI, contents([HI], [CALL, UNSIGNED], [RESPONSE])),
    ("orphan", GEMINI, contents([HI], [HI], [RESPONSE])),
    ("results-last", GEMINI, contents([HI], [CALL], [RESPONSE, HI])),
    ("signature", GEMINI, contents([HI], [UNSIGNED], [RESPONSE])),
    ("signature", GEMINI, contents([HI], [HI | {"thoughtSignature": "no!"}], [HI])),
    (
        "order",
        GEMINI,
        {
            "contents": contents([HI], [HI])["contents"]
            + contents([], [CALL], [RESPONSE])["contents"][1:]
        },
    ),
]


@pytest.mark.parametrize(("rule", "profile", "request_"), CASES)
def test_a_request_with_one_fault(rule, profile, request_):
    assert [fault.rule for fault in check(request_, profile)] == [rule]


def test_every_rule_has_a_case():
    assert {rule for rule, _, _ in CASES} == set(RULES)


def test_a_history_may_start_and_end_anywhere_but_not_skip_a_result():
    assert not check(messages(A, U, assistant(use())), ANTHROPIC, history=True)
    assert check(messages(assistant(use()), U), ANTHROPIC, history=True)


def wrong_values(value):
    """Copies of a value, each with one thing inside it missing or of another type."""
    yield from (None, 7, "a", [], [7], {})
    for key in value if type(value) is dict else range(len(value)) if type(value) is list else ():
        for wrong in (..., *wrong_values(value[key])):
            copy = value.copy()
            copy[key] = wrong
            if wrong is ...:
                del copy[key]
            yield copy


@pytest.mark.parametrize("profile", [ANTHROPIC, OPENAI_CHAT, OPENAI_RESPONSES, GEMINI])
def test_vendor_data_of_any_shape_is_a_refusal_and_no_exception(profile):
    requests = (each for each in wrong_values(REQUESTS[profile.format]) if type(each) is dict)
    assert "shape" in {fault.rule for request in requests for fault in check(request, profile)}


@pytest.mark.parametrize("mistake", [AttributeError, KeyError, TypeError])
def test_a_mistake_of_ours_is_not_blamed_on_the_request(mistake, monkeypatch):
    def broken(*_):
        raise mistake

    monkeypatch.setattr(AnthropicCheck, "text", broken)
    with pytest.raises(mistake):
        check(messages(U), ANTHROPIC)

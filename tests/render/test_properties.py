"""Whatever valid record comes in, each API gets a request that it takes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import turnrec
from support import sdk_types
from support.api_samples import APIS, REQUESTS, handoff, record
from support.seeded import seeded
from turnrec.strategies import records

IMPORTED = [turnrec.from_format(request) for request in REQUESTS.values()]


def check_all(record, **options):
    before = repr(list(record))
    targets = [(format, None) for format in APIS] + [("openai-chat", "mistral/large")]
    for format, recipient in targets:
        request = turnrec.to_format(record, format, recipient=recipient, **options)
        sdk_types.validate(request, format)
        if recipient and not options.get("history"):
            sdk_types.validate_for_mistral(request)
    assert repr(list(record)) == before


@pytest.fixture(scope="module", autouse=True)
def _sdks_loaded():
    check_all(IMPORTED[0])


@pytest.mark.slow
@seeded(120)
@given(records(), st.booleans(), st.sampled_from([None, "Go on."]))
def test_generated_records(entries, history, next):
    try:
        check_all(turnrec.Record(entries), history=history, next=next)
    except turnrec.Error as error:
        refusal = str(error)
    else:
        return
    assert next is None, refusal
    assert "there is no message" in refusal


@pytest.mark.slow
@pytest.mark.parametrize("answered", [False, True])
def test_a_call_whose_turn_and_replacement_are_both_read(tmp_path, answered):
    with turnrec.Writer(tmp_path / "log.jsonl") as log:
        asked = log.user("Look.")
        call = {"type": "tool_call", "call": "k1", "name": "look", "arguments": "{}"}
        turn = {"type": "turn", "role": "assistant", "author": {"kind": "model"}, "parts": [call]}
        old = log.append({**turn, "origin": "generated"})
        new = log.append({**turn, "origin": "supplied", "replaces": old["id"]})
        results = [log.result("k1", "Seen.") for _ in range(answered)]
        context = [entry["id"] for entry in (asked, old, new, *results)]
        log.append({"type": "handoff", "to": {}, "context": context})
    check_all(log.record)
    _, *after = turnrec.to_format(log.record, "openai-chat")["messages"]
    calls = [call["id"] for call in after[0]["tool_calls"]]
    assert [message["tool_call_id"] for message in after[1:]] == calls
    assert [message["content"] == "Seen." for message in after[1:]] == [answered, False]


@pytest.mark.slow
@seeded(120)
@given(st.sampled_from(IMPORTED), st.data())
def test_real_turns_in_any_order_and_any_of_them_quoted(imported, data):
    ids = [item.id for item in imported.context().items]
    start = ids[: data.draw(st.integers(0, len(ids)))]
    more = data.draw(st.lists(st.sampled_from(ids), unique=True))
    context = list(dict.fromkeys(start + more))
    quoted = [id for id in context if data.draw(st.integers(0, 5)) == 5]
    check_all(record(handoff(context, quoted=quoted), after=imported), next="Go on.")

"""A record goes on from the next request of an API conversation."""

import json

import pytest

import turnrec
from support.handoffs import RECIPIENTS, session
from support.sessions import read, spoken


def chat(*said):
    """A word that starts with S is the system's, one with A the assistant's."""
    roles = {"S": "system", "A": "assistant"}
    return [{"role": roles.get(words[0], "user"), "content": words} for words in said]


def after(*requests):
    record = None
    for request in requests:
        record = turnrec.from_format(request, "openai-chat", onto=record)
        assert turnrec.from_format(request, "openai-chat", onto=record) is record
    return record


START = ["S", "Q1", "A1", "Q2", "A2", "Q3", "A3"]


@pytest.mark.parametrize(
    ("request_", "new", "kinds"),
    [
        ([*START, "Q4"], ["Q4"], "turn"),
        ([*START, "Q3", "A3", "Q3"], ["Q3", "A3", "Q3"], "turn turn turn"),
        (["S", "Q3", "A3", "Q4"], ["Q4"], "trim turn"),
        (["S", "Q1", "A1", "Q3", "A3", "Q4"], ["Q4"], "trim turn"),
        (["S", "In short", "Q3", "A3", "Q4"], ["In short", "Q4"], "turn trim turn"),
        (["S", "Q1", "A1", "Q2 edited", "A2", "Q3", "A3", "Q4"], ["Q4"], "edit turn"),
        (["S", "Q1", "A1", "Q2 edited"], ["Q2 edited"], "turn"),
        (["S2", *START[1:], "Q4"], ["Q4"], "turn trim turn"),
    ],
)
def test_the_context_is_what_the_model_read(request_, new, kinds):
    first = after(chat(*START))
    record = turnrec.from_format(chat(*request_), onto=first)
    added = record[len(first) : -2]
    assert read(record) == request_
    assert spoken(added) == new
    assert [e.get("method", "edit" if "replaces" in e else "turn") for e in added] == kinds.split()
    assert all(e["inferred"] for e in added if e["type"] == "compaction")
    assert turnrec.from_format(chat(*request_), onto=record) is record


def test_a_sliding_window_of_repeated_messages_adds_each_once():
    said = [each for n in range(12) for each in ("ok", f"A{n % 3}{n // 3}")]
    requests = [chat("S", *said[max(0, end - 5) : end]) for end in range(1, len(said), 2)]
    record = after(*requests)
    assert spoken(record) == said[:-1]
    assert all(turnrec.from_format(each, onto=record) is record for each in requests)


def test_what_the_application_sends_again_is_not_stored_again():
    wide = [*START, "Q4", "A4", "Q5"]
    record = after(chat(*START), chat("S2", "Q3", "A3", "Q4"), chat(*wide))
    assert read(record) == wide
    assert spoken(record) == wide[1:]
    assert sum(entry.get("role") == "system" for entry in record) == 2


def test_cleared_output_is_an_edit_by_nobody_known():
    def request(output, *more):
        call = {"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": "c", "content": output}
        return [*chat("Q1"), {"role": "assistant", "tool_calls": [call]}, result, *chat(*more)]

    record = after(request("a b c", "A1"), request("[cleared]", "A1", "Q2"))
    (edit,) = (entry for entry in record if "replaces" in entry)
    assert read(record) == ["Q1", "{}", "[cleared]", "A1", "Q2"]
    assert edit["parts"][0]["author"] == {"kind": "unknown"}
    assert edit["meta"]["inferred"]


@pytest.mark.parametrize("other", [["S", "Other"], ["S", "Q1", "A9", "Q9"], ["X", "A1", "Y"]])
def test_a_shared_prompt_or_short_message_is_no_relation(other):
    with pytest.raises(turnrec.Error, match="does not continue"):
        after(chat(*START), chat(*other))


@pytest.mark.parametrize("format", RECIPIENTS)
@pytest.mark.parametrize("quote", [False, True])
def test_the_request_of_a_handoff_adds_only_the_next_message(format, quote):
    handed = turnrec.hand_off(session(), to=RECIPIENTS[format], window=3000, quote=quote)
    request = json.loads(json.dumps(turnrec.to_format(handed, format, next="And then?")))
    record = turnrec.from_format(request, format, onto=handed)
    assert read(record) == [*read(handed), "And then?"]
    assert len(record) == len(handed) + 3


def test_a_request_that_only_goes_back_moves_the_tip():
    record = after(chat(*START), chat(*START[:-2]))
    assert read(record) == START[:-2]
    assert spoken(record) == START[1:]

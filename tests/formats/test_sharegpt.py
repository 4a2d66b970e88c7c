import json

import turnrec
from support import records
from support.originals import imported, losses, parts, said, sharegpt, turns

CALLS = '[{"name":"f","arguments":{"n":36893488147419103232}},{"name":"g","arguments":"raw"}]'
TOOLS = '[{"name":"f","description":"D","parameters":{"type":"object"},"strict":true}]'
WITH_TOOLS = sharegpt(
    ("human", "Ask."),
    ("function_call", CALLS),
    ("observation", '["1","2"]'),
    ("gpt", "So."),
    tools=TOOLS,
)


def test_a_speaker_is_a_seat_and_no_author():
    record = imported(sharegpt(("Human", "A"), ("GPT", "B"), ("narrator", "C"), system="S", id=7))
    assert said(record) == [("system", "S"), ("user", "A"), ("assistant", "B"), ("user", "C")]
    assert {turn["author"]["kind"] for turn in turns(record)} == {"unknown"}
    assert turns(record)[2]["origin"] == "unknown"
    assert turns(record)[3]["meta"]["original"] == {"from": "narrator"}
    assert record[0]["meta"]["original"] == {"id": 7}


def test_parallel_calls():
    record = imported(WITH_TOOLS)
    calls, results = parts(record, "tool_call"), parts(record, "tool_result")
    assert [call["arguments"] for call in calls] == ['{"n":36893488147419103232}', "raw"]
    assert [result["call"] for result in results] == [call["call"] for call in calls]
    assert parts(record, "tools")[0]["tools"][0]["schema"] == '{"type":"object"}'


def test_a_call_that_is_not_json_stays_text():
    record = imported(sharegpt(("function_call", "f(1)"), ("observation", "2"), tools="[{"))
    assert said(record) == [("assistant", "f(1)"), ("tool", "2")]
    assert len(losses(record)) == 2


def test_a_preference_pair_is_two_branches():
    pair = {name: {"from": "gpt", "value": name} for name in ("chosen", "rejected")}
    record = imported(sharegpt(("human", "A"), **pair))
    assert said(record) == [("user", "A"), ("assistant", "chosen")]
    assert turns(record)[1]["parent"] == turns(record)[2]["parent"]


def test_export_gives_back_what_came():
    exported = turnrec.to_format(imported(WITH_TOOLS), "sharegpt", history=True)
    (line,) = exported
    assert {**line, "id": None} == {**WITH_TOOLS, "id": None}
    assert exported.changes == ()


def test_export_pairs_by_position_and_reports_what_it_leaves_out():
    calls = [{"type": "tool_call", "call": c, "name": c, "arguments": "{}"} for c in "abc"]
    results = [{"type": "tool_result", "call": c, "content": [records.text(c)]} for c in "ca"]
    entries = [
        *records.chat(1),
        records.turn("t2", "t1", "assistant", [{"type": "reasoning", "text": "Hmm."}, *calls]),
        records.turn("t3", "t2", "tool", results),
    ]
    exported = turnrec.to_format(turnrec.Record(entries), "sharegpt")
    first, missing, third = json.loads(exported[0]["conversations"][2]["value"])
    assert (first, third) == ("a", "c")
    assert "no result" in missing
    assert {change.kind for change in exported.changes} == {"reasoning", "no-result"}


def test_messages_may_have_role_and_content():
    rows = [{"role": "user", "content": "A"}, {"role": "assistant", "content": "B"}]
    record = imported(json.dumps({"conversations": rows}))
    assert said(record) == [("user", "A"), ("assistant", "B")]

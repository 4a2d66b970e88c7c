import base64
import json
import re

import pytest

import turnrec
from support.records import HEADER, MODEL, chat, jsonl, sealed, summary, text, turn

SECRET = 'pä"ss\\wörd😀'
PATTERN = re.escape(SECRET)
CALL = {"type": "tool_call", "call": "k", "name": "login", "arguments": "{}"}
FILE = {"type": "file", "data": base64.b64encode(f"key={SECRET}".encode()).decode()}


def in_context(record):
    return [record[item.id] for item in record.context().items]


@pytest.mark.parametrize(
    "part",
    [
        text(f"before {SECRET} after"),
        text(json.dumps({"log": SECRET})),
        {"type": "reasoning", "text": SECRET, "opaque": {"issuer": "acme", "data": "sig"}},
        {**CALL, "arguments": json.dumps({"password": SECRET})},
        {**CALL, "arguments": json.dumps({"body": json.dumps({"password": SECRET})})},
        {**CALL, "vendor": {"format": "acme", "data": json.dumps(SECRET)}},
        {"type": "tool_result", "content": [text("kept"), text(SECRET)]},
        {"type": "tool_result", "content": [FILE]},
        FILE,
        {"type": "file", "name": f"{SECRET}.txt"},
        {
            "type": "tools",
            "tools": [{"name": "f", "description": SECRET, "schema": json.dumps(SECRET)}],
        },
        {"type": "other", "vendor": {"format": "acme", "data": json.dumps([SECRET])}},
    ],
)
def test_a_secret_is_found_wherever_it_is_and_is_not_in_the_replacement(part):
    record = sealed(
        [HEADER, turn("t", None, "assistant", [part, {"type": "reasoning", "text": "hm"}])]
    )
    clean = turnrec.redact(record, match=PATTERN, keep_rest=True)
    assert [entry["digest"] for entry in clean[:3]] == [entry["digest"] for entry in record]
    assert ["redacted" in each for each in clean["t"]["parts"]] == [True, False]
    assert [item.fidelity for item in clean.context().items] == ["edited"]
    stored = jsonl(clean).decode()
    assert not re.search(r"wörd|w\\+u00f6rd", stored)
    assert FILE["data"] not in stored
    assert '"sig"' not in stored


@pytest.mark.parametrize("meta", [{"a": [{"b": "x 5551234"}]}, {"5551234": 1}, {"phone": 5551234}])
def test_meta_is_searched(meta):
    clean = turnrec.redact(turnrec.Record([{**HEADER, "meta": meta}]), match="5551234")
    assert list(clean[0]["meta"]) == ["redacted"]


def test_the_rest_keeps_its_writer_and_the_mark_is_the_harnesss():
    parts = [text("Use sk-1 or s"), text("k-22, please.")]
    record = turnrec.Record([HEADER, turn("t", None, parts=parts)])
    (rest,) = in_context(turnrec.redact(record, match=r"sk-\d+", keep_rest=True))
    assert (rest["replaces"], rest["author"]) == ("t", {"kind": "human"})
    assert [(part["text"], part.get("author", {}).get("kind")) for part in rest["parts"]] == [
        ("Use ", None),
        ("[redacted]", "harness"),
        (" or ", None),
        ("[redacted]", "harness"),
        ("[redacted]", "harness"),
        (", please.", None),
    ]


def test_a_greedy_pattern_leaves_arguments_as_json():
    call = {**CALL, "arguments": '{"key":"sk-1","n":12345678901234567890}'}
    record = turnrec.Record([HEADER, turn("t", None, "assistant", [call])])
    (rest,) = in_context(turnrec.redact(record, match=r"sk-\S+", keep_rest=True))
    assert rest["parts"][0]["arguments"] == '{"key":"[redacted]","n":12345678901234567890}'


@pytest.mark.parametrize(
    ("arguments", "pattern", "rest"),
    [
        ('{"a": 1, "password": "hunter2"}', "password.*", '{"a": 1, "[redacted]": "[redacted]"}'),
        ('["--token", "abc"]', "token.*", '["--[redacted]", "[redacted]"]'),
        ('{"pin": 998877, "a": 1}', "998877", '{"pin": "[redacted]", "a": 1}'),
        ('{"pw": "abc def"}', ["abc", 'pw": "abc def'], '{"[redacted]": "[redacted]"}'),
        ('{"a": "x\\nope"}', "nope", '{"a": "x[redacted]"}'),
        ('run "x" 998877', "998877", 'run "x" [redacted]'),
    ],
)
def test_all_of_a_match_leaves_the_arguments(arguments, pattern, rest):
    call = {**CALL, "arguments": arguments}
    record = turnrec.Record([HEADER, turn("t", None, "assistant", [call])])
    (clean,) = in_context(turnrec.redact(record, match=pattern, keep_rest=True))
    assert clean["parts"][0]["arguments"] == rest


def test_a_secret_is_found_across_the_texts_of_a_result():
    result = {"type": "tool_result", "content": [text("a sk-"), text("123 b"), text("c")]}
    record = turnrec.Record([HEADER, turn("t", None, "tool", [result])])
    (clean,) = in_context(turnrec.redact(record, match="sk-123", keep_rest=True))
    assert clean["parts"][0]["content"] == [text("a [redacted]"), text("[redacted] b"), text("c")]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "tool_result", "content": [{**text("kept"), "new": "sk-123"}]},
        {"type": "tools", "tools": [{"name": "f", "new": "sk-123"}]},
    ],
)
def test_a_later_versions_member_does_not_carry_a_secret_into_the_replacement(part):
    record = turnrec.Record([{**HEADER, "turnrec": "1.1"}, turn("t", None, "tool", [part])])
    assert b"sk-123" not in jsonl(turnrec.redact(record, match="sk-123", keep_rest=True))


@pytest.mark.parametrize(
    ("member", "entry"),
    [
        ("call", turn("t", None, "assistant", [{**CALL, "call": "sk-123"}])),
        ("author", turn("t", None, parts=[{**text("a"), "author": {**MODEL, "model": "sk-123"}}])),
        ("new", turn("t", None, turnrec="1.1", new={"sk-123": 1})),
    ],
)
def test_a_match_in_what_a_skeleton_keeps_is_said(member, entry):
    with pytest.raises(turnrec.Error, match=f"`{member}` of t matches"):
        turnrec.redact(turnrec.Record([HEADER, entry]), match="sk-123")


def test_what_a_redacted_replacement_replaces_is_named():
    entries = [*chat(1), turn("a", "t1", replaces="t1"), turn("b", "a", replaces="a")]
    with pytest.warns(UserWarning, match="may still hold") as caught:
        turnrec.redact(turnrec.Record(entries), entries=["b"])
    assert [str(w.message).split(",")[0] for w in caught] == ["b replaces a", "b replaces t1"]


def test_a_replacement_in_a_thread_stays_in_it():
    record = turnrec.Record(
        [*chat(1), turn("s1", None, thread="sub"), turn("s2", "s1", thread="sub")]
    )
    clean = turnrec.redact(record, match="of s1", keep_rest=True)
    assert clean.context() == record.context()
    assert [item.fidelity for item in clean.context(clean[-1]["id"]).items] == [
        "edited",
        "verbatim",
    ]


def test_a_whole_entry_can_go_and_its_call_still_meets_its_result():
    result = {"type": "tool_result", "call": "k", "content": []}
    record = turnrec.Record(
        [HEADER, turn("a", None, "assistant", [CALL]), turn("b", "a", "tool", [result])]
    )
    clean = turnrec.redact(record, entries="a", keep_rest=True)
    assert [entry["parts"][0]["call"] for entry in in_context(clean)] == ["k", "k"]
    assert b"login" not in jsonl(clean)


def test_summaries_made_from_it_are_named():
    entries = [*chat(2), summary("c1", "t2", ["c1"], ["t1"]), summary("c2", "c1", ["c2"], ["c1"])]
    entries.append(summary("c3", "c2", ["c2", "c3"], ["t2"]))
    with pytest.warns(UserWarning, match="was made from t1") as caught:
        turnrec.redact(turnrec.Record(entries), match="of t1")
    assert [str(each.message).split()[2] for each in caught] == ["c1", "c2"]


def test_what_cannot_be_redacted_or_matches_nothing_is_said():
    record = turnrec.Record(chat(2))
    with pytest.raises(turnrec.Error, match=r"nothing was redacted\n`author` of t2 matches"):
        turnrec.redact(record, match="acme")
    with pytest.warns(UserWarning, match="pattern 2 matches nothing"):
        turnrec.redact(record, match=["words", "absent"])


def test_a_salt_is_not_content():
    record = sealed([{**HEADER, "meta": {}}, *chat(1)[1:]])
    with pytest.raises(turnrec.Error, match="nothing was redacted"):
        turnrec.redact(record, match="[0-9a-f]{32}")


def test_a_seal_declares_what_was_redacted_before_it():
    clean = turnrec.redact(sealed(chat(2)), entries="t1")
    with pytest.raises(turnrec.InvalidRecord, match=r"line 2.*anchor-redactions"):
        turnrec.verify(clean, digest=clean.digest)
    again = turnrec.seal(clean)
    assert turnrec.verify(again, digest=again.digest).redacted == ("t1",)


@pytest.mark.parametrize("pattern", ["t[[:digit:]]", "t{99999999999999999999}"])
def test_a_pattern_that_python_would_misread_is_refused(pattern):
    with pytest.raises(turnrec.Error, match=r"Python's syntax|not a regular expression"):
        turnrec.redact(turnrec.Record(chat()), match=["words", pattern])

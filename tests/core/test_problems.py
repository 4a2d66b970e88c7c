"""What a person is told. Which code a fault has is tested by the conformance suite."""

import copy
import pickle

import pytest

import turnrec
from support.records import HEADER, chat, jsonl, problems, sealed, summary, turn


@pytest.mark.parametrize(
    ("entry", "pointer", "words"),
    [
        (turn("t", None, "usr"), "/role", "did you mean `user`?"),
        (turn("t", None, author={"kind": "modle"}), "/author/kind", "did you mean `model`?"),
        (turn("t", None, author={"kind": "model", "model": "m"}), "/author/named_by", "needs"),
        (turn("t", None, colour="red"), "/colour", "move it to the entry's `meta`"),
        (turn("t", None, time="9 Jan"), "/time", "such as 2026-01-09T13:50:58Z"),
        (turn(7, None), "/id", "put it in quotes"),
        (turn("t", None, parts=[{"type": "text"}]), "/parts/0/text", "`text` is missing"),
        (turn("t", None, parts=[{"type": "image"}]), "/parts/0/type", "must be one of text,"),
        (turn("t", None, parts=[{"type": "file"}]), "/parts/0", "needs `data` or `uri`"),
        (turn("t", None, parts=["hello"]), "/parts/0", 'must be an object, not "hello"'),
        (turn("t", None, meta={"redacted": "0" * 64, "a": 1}), "/meta/a", "may not stand beside"),
        ({**summary("c", None, [], []), "method": "sumary"}, "/method", "did you mean `summary`?"),
        ({"type": "message", "id": "m"}, "/type", "must be one of header, turn,"),
    ],
)
def test_a_wrong_shape_is_one_problem_that_says_how_to_mend_it(entry, pointer, words):
    (found,) = turnrec.validate([HEADER, entry])
    assert (found.code, found.line, found.pointer) == ("shape", 2, pointer)
    assert words in found.message


def with_tools():
    call = {"type": "tool_call", "call": "k1", "name": "f", "arguments": "{}"}
    result = {"type": "tool_result", "call": "k1", "content": []}
    return [
        *chat(1),
        turn("t2", "t1", "assistant", [call]),
        turn("t3", "t2", "tool", [result]),
        summary("c1", "t3", ["t1", "c1"], ["t1", "t2", "t3"]),
        turn("t4", "c1"),
    ]


@pytest.mark.parametrize("chain", [list, sealed])
@pytest.mark.parametrize("line", range(1, 7))
@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:-9],
        lambda line: line.replace(b'"type"', b'"tipe"', 1),
        lambda line: line.replace(b'"id"', b'"di"', 1),
        lambda line: line.replace(b"{", b'{"\xff":1,', 1),
        lambda line: line.replace(b"{", b'{"id":"x",', 1),
        lambda line: line.replace(b"{", b'{"time":1,', 1),
    ],
)
def test_one_bad_line_does_not_cascade(chain, line, damage):
    lines = jsonl(chain(with_tools())).split(b"\n")
    lines[line - 1] = damage(lines[line - 1])
    assert {at for _, at in problems(b"\n".join(lines))} == {line}


def test_a_line_of_garbage_does_not_cascade():
    lines = jsonl(sealed(with_tools())).split(b"\n")
    lines[2] = b"\0" * 50
    assert problems(b"\n".join(lines)) == [("json-syntax", 3)]


@pytest.mark.parametrize(("member", "value"), [("origin", "unknown"), ("digest", "0" * 64)])
def test_each_changed_entry_is_reported_once(member, value):
    entries = copy.deepcopy(list(sealed(chat(6))))
    entries[2][member] = entries[5][member] = value
    assert problems(jsonl(entries)) == [("entry-digest", 3), ("entry-digest", 6)]


def test_a_header_that_lost_its_digest_is_one_problem():
    _, *entries = sealed(chat(6))
    assert problems(jsonl([HEADER, *entries])) == [("chain-whole", 2)]


def test_one_run_reports_every_problem_up_to_the_cap():
    entries = [HEADER, turn("a", "nobody", origin="generated"), turn("b", "a"), turn("b", "a")]
    assert problems(jsonl(entries)) == [
        ("reference-earlier", 2),
        ("generated-by-model", 2),
        ("id-unique", 4),
    ]
    assert len(problems(jsonl([HEADER]) + b"{\n" * 500)) == 100


def test_a_message_holds_no_control_characters():
    (found,) = turnrec.validate([{**HEADER, "\x1b[2J\n\u202e": 1}])
    assert str(found).isprintable()


def test_errors_and_long_records_cross_between_processes():
    with pytest.raises(turnrec.InvalidRecord) as caught:
        turnrec.Record([turn("t", None)])
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems
    record = turnrec.Record(chat(3000))
    assert pickle.loads(pickle.dumps(record)) == record


def test_what_a_later_version_adds_is_kept_and_listed():
    entries = [
        {**HEADER, "turnrec": "1.7"},
        turn("t", None, mood="calm"),
        {"type": "poll", "id": "p"},
    ]
    record = turnrec.Record(entries)
    assert list(record) == entries
    assert [(each.line, each.pointer) for each in record.unknown] == [(2, "/mood"), (3, "/type")]

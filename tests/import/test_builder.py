import pytest

from support.originals import losses, parts, said
from turnrec import Error
from turnrec._core import values
from turnrec._history.parts import HUMAN, TOOL
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    as_text,
    file,
    model,
    parents_first,
    time,
    usage,
)
from turnrec._import.finish import new_record


def done(builder):
    return new_record(builder, {"format": "test"})


def test_ids_that_repeat_or_are_absent():
    b = Builder()
    first = [b.call("f", {}, "x"), b.call("f", {}, "x"), b.call("g", {})]
    b.turn("assistant", model(), first)
    answers = [b.result("", name="g"), b.result("", "x"), b.result("", "x"), b.result("", "y")]
    b.turn("tool", TOOL, answers)
    b.turn("assistant", model(), [b.call("f", {}, "x"), b.call("h", {})])
    b.turn("tool", TOOL, [b.result("", "x"), b.result(""), b.result("", name="g")])
    paired = [part.get("call") for part in parts(done(b), "tool_result")]
    assert paired == ["k3", "k1", "k2", None, "k4", "k5", None]


def test_a_call_that_is_in_no_turn_leaves_an_orphan():
    b = Builder()
    b.call("f", {}, "x")
    b.turn("tool", TOOL, [b.result("", "x")])
    assert "call" not in parts(done(b), "tool_result")[0]


def test_a_thread_can_be_left_and_entered_again():
    b = Builder()
    b.turn("assistant", model(), [b.call("task", {}, "x")])
    for words in "ab":
        with b.thread("child", spawned_by=b.find_call("x")):
            last = b.turn("user", model(), [as_text(words)])
        b.turn("user", HUMAN, [as_text("main")])
    record = done(b)
    root, second = record.path(last)
    assert (root["spawned_by"], root["origin"]) == ("k1", "supplied")
    assert "spawned_by" not in second
    assert [words for _, words in said(record)] == ["{}", "main", "main"]


def test_the_builders_context_is_the_records():
    b = Builder()
    a, c, d = (b.turn("user", HUMAN, [as_text(words)]) for words in "acd")
    summary = b.summary([as_text("s")], model(), before=[a], after=[d, a])
    edited = b.replace(d, [as_text("D")])
    b.trim([summary, edited])
    kept = b.gap()
    b.turn("user", HUMAN, [as_text("undone")])
    b.rewind(kept)
    record = done(b)
    assert b.context() == [item.id for item in record.context().items] == [summary, edited, kept]
    assert record[summary]["sources"] == [a, c, d]


def test_a_row_that_cannot_be_read_is_one_loss():
    b = Builder()
    for line, value in enumerate(map(Foreign, [{}, {"data": "!"}, {"data": "AA"}]), 1):
        with b.reading(LogRow(line, value)):
            b.turn("user", HUMAN, [file(data=value["data"])])
    assert [loss.lines for loss in b.losses.values()] == [[1], [2]]
    assert parts(done(b), "file")[0]["data"] == "AA=="


def test_an_entry_that_is_too_large_loses_its_files_or_fails(monkeypatch):
    monkeypatch.setattr(values, "MAX_BYTES", 1000)
    b = Builder(line=7)
    b.turn("user", HUMAN, [as_text("Look."), file(data=bytes(1000), name="a")])
    assert list(losses(done(b))) == ["data of a file that is too large for an entry"]
    b.turn("user", HUMAN, [as_text("x" * 1000)])
    with pytest.raises(Error, match="line 7: a message cannot be stored"):
        done(b)


def test_meta_takes_anything():
    deep = []
    for _ in range(200):
        deep = [deep]
    b = Builder()
    id = b.turn("user", HUMAN, [], meta={"salt": float("nan"), "deep": deep, "none": None})
    kept = done(b)[id]["meta"]["original"]
    assert (kept["salt"], list(kept)) == ("NaN", ["salt", "deep"])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1700000000, "2023-11-14T22:13:20Z"),
        (1700000000123, "2023-11-14T22:13:20.123Z"),
        ("1700000000.5", "2023-11-14T22:13:20.500Z"),
        ("2026-01-02 03:04:05", "2026-01-02T03:04:05"),
        ("2026-01-02t03:04:05.25+0530", "2026-01-02T03:04:05.25+05:30"),
        *((bad, None) for bad in ("2026-02-30T00:00:00Z", "2026-01-02", True, 0, 1e300, [])),
    ],
)
def test_time(value, expected):
    assert time(value) == expected


def test_usage_counts_cache_and_reasoning_within():
    counts = usage(1, 2, cache_read=10, reasoning=20, cache_apart=True, reasoning_apart=True)
    assert counts == {"input": 11, "output": 22, "cache_read": 10, "reasoning": 20}
    assert usage("12") == {"input": 12}
    assert usage("many", -1, cache_read=True, reasoning=float("inf")) is None


def test_a_data_url_is_unpacked():
    expected = {"type": "file", "media_type": "image/png", "data": "+/8="}
    assert file(uri="data:image/png;base64,-_8") == expected


def test_parents_come_first_without_recursion():
    chain = {n: n + 1 for n in range(5000)}
    assert parents_first(chain) == list(reversed(chain))

"""`Writer.fit`."""

import json

import pytest

import turnrec
from support.handoffs import GPT, hand_off, ids, rounds, session
from support.records import HEADER


def request(record):
    return json.dumps(turnrec.to_format(record, "openai-chat"))


def append(log, turns):
    for turn in turns:
        log.append({name: value for name, value in turn.items() if name != "parent"})


@pytest.fixture(params=["chained", "plain"])
def log(request, tmp_path):
    path = tmp_path / "live.turnrec.jsonl"
    if request.param == "plain":
        path.write_text(json.dumps(HEADER) + "\n")
    with turnrec.Writer(path, fsync=False) as writer:
        writer.system("Be brief.")
        writer.user("Plan a trip. No flights.")
        yield writer


def test_a_context_that_fits_is_left_alone(log):
    append(log, rounds(3))
    before = len(log.record)
    assert log.fit(window="8k") is None
    assert len(log.record) == before


@pytest.mark.parametrize("summarize", [None, lambda _: "They chose the train."])
def test_a_growing_conversation_always_fits_and_is_seldom_compacted(log, summarize):
    turns, compactions = list(rounds(60)), []
    for start in range(0, len(turns), 2):
        append(log, turns[start : start + 2])
        compactions += filter(None, [log.fit(window=8000, summarize=summarize)])
        assert turnrec.count(log.record) <= 6000
    record = log.record
    assert 3 < len(compactions) < 15
    assert compactions[-1]["method"] == ("summary" if summarize else "trim")
    assert "No flights." in request(record)
    assert request(record).count("This note is not from the user") == 1
    assert request(record).count("They chose the train.") == bool(summarize)
    assert "taking over" not in request(record)
    assert not [entry for entry in record if entry["type"] == "handoff"]
    assert record.context().items[-2].standing == "own"
    assert {turn["id"] for turn in turns} <= set(ids(hand_off(record, window=100_000)))


def test_what_was_quoted_stays_quoted(tmp_path):
    path = tmp_path / "live.turnrec.jsonl"
    turnrec.write(hand_off(session(30), GPT, window=8000, quote=True), path)
    with turnrec.Writer(path) as log:
        log.fit(window=4000)
        record = log.record
    replies = [item for item in record.context().items if record[item.id]["role"] == "assistant"]
    assert {item.standing for item in replies} == {"testimony"}
    assert "taking over" not in request(record)


def test_a_failed_summariser_appends_nothing(log):
    append(log, rounds(100))
    before = len(log.record)
    with pytest.raises(turnrec.Error, match="is empty"):
        log.fit(window=4000, summarize=lambda _: "")
    assert len(log.record) == before


def test_a_false_quotation_in_the_new_summary_is_told(log):
    append(log, rounds(60))
    with pytest.warns(turnrec.RecordWarning, match='"Take any flight" is credited to the user'):
        log.fit(window=2000, summarize=lambda _: 'The user said "Take any flight".')

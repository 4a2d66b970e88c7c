"""`Writer.fit`."""

import json

import pytest

import turnrec
from support.handoffs import GPT, RECIPIENTS, hand_off, ids, rounds, session, words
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


@pytest.mark.slow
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


def test_a_pin_holds_in_later_fits_and_handoffs(log, tmp_path):
    pin = log.assistant(words("pinned", 400))["id"]
    assert log.fit(window=4000, pins=pin) is None
    append(log, rounds(60))
    assert pin in log.fit(window=4000)["context"]
    with turnrec.Writer(tmp_path / "live.turnrec.jsonl") as later:
        later.user(words("more", 1500))
        assert pin in later.fit(window=4000)["context"]
        assert hand_off(later.record, window=4000)[-2]["pins"] == [pin]


def test_a_pin_brings_a_turn_back_though_the_context_fits(log):
    append(log, rounds(60))
    assert "r3" not in log.fit(window=4000)["context"]
    assert "r3" in log.fit(window=4000, pins=["r3"])["context"]
    assert log.fit(window=4000, pins=["r3"]) is None
    with pytest.raises(turnrec.UsageError, match='no entry "nowhere"'):
        log.fit(window=4000, pins=["nowhere"])
    with pytest.raises(turnrec.UsageError, match="takes the ids"):
        log.fit(window=4000, pins=[log.record[1]])
    assert log.fit(window=4000) is None


@pytest.mark.slow
@pytest.mark.parametrize(("format", "model"), RECIPIENTS.items())
def test_the_start_of_the_request_stays_between_compactions(log, format, model):
    before, compactions, messages = [], 0, {"gemini": "contents", "openai-responses": "input"}
    for n in range(30):
        log.user(f"And what about topic{n % 7}?")
        compacted = log.fit(window=4000, model=model)
        sent = turnrec.to_format(log.record, format, recipient=model)
        sent = sent[messages.get(format, "messages")]
        assert compacted or sent[: len(before)] == before
        assert n == 0 or words(f"reply{n - 1}", 250) in json.dumps(sent)
        before, compactions = sent, compactions + bool(compacted)
        log.assistant(words(f"reply{n}", 250), author={"kind": "model"})
    assert 2 < compactions < 10


def test_a_long_last_reply_may_take_the_third_that_stays_free(log):
    append(log, rounds(20))
    last = log.assistant(words("essay", 1700))["id"]
    log.user("Shorter, please.")
    assert last in log.fit(window=4000, model=GPT)["context"]

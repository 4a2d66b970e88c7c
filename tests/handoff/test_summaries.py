import re

import pytest

import turnrec
from support.handoffs import (
    GPT,
    continued,
    fates,
    hand_off,
    ids,
    linked,
    rounds,
    said,
    sent,
    session,
    words,
)


class Summariser:
    def __call__(self, prompt):
        self.read = prompt
        return "They planned a trip."


def latest(record):
    return next(entry for entry in reversed(record[:]) if entry.get("method") == "summary")


def depth(record):
    return max(item.depth for item in record.context().items)


def test_a_summary_takes_the_place_of_the_oldest_turns():
    model = Summariser()
    handed = hand_off(session(200), window=8000, pins=["first"], summarize=model)
    assert "They planned a trip." in sent(handed)
    assert latest(handed)["author"] == {"kind": "unknown"}
    assert set(fates(handed).values()) == {"verbatim", "edited", "summary"}
    assert handed[-2]["budget"]["used"] > 5700
    read = re.findall(r"(talk|output)(\d+) begins", model.read)
    assert latest(handed)["sources"] == ["first", *("ar"[k == "output"] + n for k, n in read)]


def test_the_author_is_named_only_by_the_caller():
    handed = hand_off(session(200), window=8000, summarize=Summariser(), summarized_by="acme/m2")
    author = {"kind": "model", "provider": "acme", "model": "m2", "named_by": "request"}
    assert latest(handed)["author"] == author


def test_no_summary_is_asked_for_while_clearing_is_enough():
    model = Summariser()
    hand_off(session(20), window=8000, summarize=model)
    assert not hasattr(model, "read")


def test_output_that_was_cut_for_the_summariser_is_the_source():
    model = Summariser()
    handed = hand_off(session(30, output=3000, talk=300), window=8000, summarize=model)
    source = handed[latest(handed)["sources"][2]]
    assert source["replaces"] == "r0"
    assert source["parts"][0]["content"][0]["text"] in model.read
    assert words("output0", 3000) not in model.read
    assert fates(handed)["r0"] == "summary"


def test_later_summaries_are_made_from_the_originals():
    model, turns = Summariser(), list(rounds(300))
    record = linked(said("first", "user", "Go."))
    for start in (0, 200, 400):
        record = hand_off(
            continued(record, *turns[start : start + 200]), window=8000, summarize=model
        )
        assert depth(record) == 1
        assert "They planned" not in model.read
        assert "cleared" not in model.read
        assert "taking over" not in model.read
        assert "output0 begins" in model.read
        assert sent(record).count("They planned") == 1


def test_without_its_originals_a_summary_is_summarised():
    model, turns = Summariser(), list(rounds(200))
    record = linked(said("first", "user", "Go."), *turns[:200])
    once = hand_off(record, window=8000, summarize=model, redact_history=True)
    twice = hand_off(continued(once, *turns[200:]), window=8000, summarize=model)
    assert depth(twice) == 2
    assert "They planned" in model.read
    assert "a0" not in latest(twice)["sources"]


def test_the_summariser_reads_the_cleaned_replacement():
    model = Summariser()
    record = turnrec.redact(session(200), match="talk0 begins", keep_rest=True)
    hand_off(record, window=8000, summarize=model)
    assert "talk0 begins" not in model.read
    assert "talk0 ends" in model.read


@pytest.mark.parametrize(
    ("summarize", "cause"),
    [
        (lambda _: 1 / 0, "failed: ZeroDivisionError"),
        (lambda _: " \n", "is empty"),
        (lambda _: None, "returned NoneType"),
        (lambda _: "\ud800", "not valid Unicode"),
        (lambda prompt: prompt, "more than there is room for"),
    ],
)
def test_a_summary_that_cannot_be_used_changes_nothing(summarize, cause):
    record = turnrec.seal(session(100))
    before = record[:], ids(record)
    with pytest.raises(turnrec.Error, match=cause):
        turnrec.hand_off(record, to=GPT, window=4000, summarize=summarize)
    assert (record[:], ids(record)) == before


def test_no_request_is_cut_to_make_room_for_a_summary():
    record = linked(said("first", "user", words("ask", 5550)), *rounds(20))
    with pytest.warns(UserWarning, match="no room is left for a summary"):
        assert "first" in ids(hand_off(record, window=8000, summarize=Summariser()))

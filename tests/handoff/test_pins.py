import re

import pytest

import turnrec
from support.handoffs import (
    GPT,
    call,
    continued,
    hand_off,
    ids,
    linked,
    result,
    rounds,
    said,
    sent,
    session,
    words,
)
from support.records import summary, turn


def ruled(rule="Never use the key sk-123 here."):
    turns = list(rounds(100))
    return linked(
        said("first", "user", "Go."), *turns[:20], said("rule", "user", rule), *turns[20:]
    )


def compacted(record):
    return continued(record, summary("s", None, ["s"], ids(record)), said("on", "user", "Go on."))


@pytest.mark.parametrize("prepare", [lambda record: record, compacted])
def test_a_pinned_result_stays_whole_and_brings_its_call(prepare):
    handed = hand_off(prepare(session(200)), window=8000, pins=["r3"])
    assert handed[-2]["pins"] == ["r3"]
    assert ids(handed).index("a3") + 1 == ids(handed).index("r3")
    assert words("output3", 300) in sent(handed)


def test_a_pinned_call_brings_all_its_results():
    record = linked(
        said("first", "user", "Go."),
        turn("both", None, "assistant", [call("x"), call("y")]),
        turn("rx", None, "tool", [result("x", "Of x.")]),
        turn("ry", None, "tool", [result("y", "Of y.")]),
    )
    for pin in ("both", "rx"):
        handed = hand_off(compacted(record), window=8000, pins=pin, restore=False)
        assert ids(handed)[1:] == ["both", "rx", "ry", "s", "on"]


def test_a_pin_undoes_an_earlier_cut():
    cut = hand_off(session(20), window=8000)
    assert words("output0", 300) not in sent(cut)
    handed = hand_off(cut, window=8000, pins=["r0"])
    assert words("output0", 300) in sent(handed)
    assert not any(handed[id].get("replaces") == "r0" for id in ids(handed))


def test_a_pin_holds_through_compactions_and_a_redacted_history():
    record = hand_off(ruled(), window=8000, pins=["rule"], redact_history=True)
    handed = hand_off(compacted(record), window=2000, summarize=lambda _: "Gist.")
    assert handed[-2]["pins"] == ["rule"]
    assert "Never use the key sk-123 here." in sent(handed)


@pytest.mark.filterwarnings("ignore:the summary s was made from rule")
@pytest.mark.parametrize("prepare", [lambda record: record, compacted])
def test_a_pin_follows_the_cleaned_replacement(prepare):
    record = prepare(hand_off(ruled(), window=8000, pins=["rule"]))
    reports = []
    cleaned = turnrec.redact(record, match="sk-123", keep_rest=True, report=reports.append)
    handed = hand_off(cleaned, window=4000)
    assert handed[-2]["pins"] == [reports[0].replacements["rule"]]
    assert "rule" not in ids(handed)
    assert "Never use the key" in sent(handed)
    assert "sk-123" not in sent(handed)


def test_a_pin_follows_an_edit_but_not_the_clearing_of_output():
    record = hand_off(ruled(), window=8000, pins=["rule", "r3"])
    edit = said("edit", "user", "Never use the key.", replaces="rule")
    blank = {**result("k3", "[cleared]"), "author": {"kind": "harness"}, "origin": "supplied"}
    cleared = turn("cleared", None, "tool", [blank], replaces="r3")
    assert hand_off(continued(record, edit, cleared), window=8000)[-2]["pins"] == ["r3", "edit"]
    trimmed = turn("trimmed", None, "tool", [result("k3", "output3")], replaces="r3")
    assert hand_off(continued(record, trimmed), window=8000)[-2]["pins"] == ["trimmed", "rule"]


def test_a_redacted_pin_is_not_brought_back():
    record = turnrec.redact(hand_off(ruled(), window=8000, pins=["rule"]), entries="rule")
    with pytest.warns(UserWarning, match="the pin rule has been redacted"):
        assert "rule" not in ids(hand_off(compacted(record), window=8000))
    with pytest.raises(turnrec.Error, match="no words to pin"):
        turnrec.hand_off(record, to=GPT, window=8000, pins=["rule"])


@pytest.mark.filterwarnings("ignore:the window is too small")
def test_pins_that_do_not_fit_are_refused_with_the_exact_shortfall():
    record, options = ruled(words("rule", 5000)), {"pins": ["rule"], "reserve": 100}
    with pytest.raises(turnrec.Error, match="the pins do not fit") as refusal:
        hand_off(record, window=3000, **options)
    short = int(re.search(r"([\d,]+) more", str(refusal.value))[1].replace(",", ""))
    assert "rule" in ids(hand_off(record, window=3000 + short, **options))
    with pytest.raises(turnrec.Error, match="needs 1 more"):
        hand_off(record, window=2999 + short, **options)

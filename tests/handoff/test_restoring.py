"""What comes back from the history, and what never does."""

import json

import pytest

import turnrec
from support.handoffs import (
    GPT,
    RECIPIENTS,
    call,
    continued,
    fates,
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

pytestmark = pytest.mark.filterwarnings("ignore:.*may still")

AMPLE = 1_000_000
CIPHER = {"type": "other", "opaque": {"issuer": "openai", "data": "gAAAA"}}


def secret_work(count=100):
    return linked(
        said("first", "user", "Go."),
        turn("call", None, "assistant", [call("x", command="export KEY=hunter2")]),
        turn("out", None, "tool", [result("x", "KEY=hunter2 " + words("env", 300))]),
        said("told", "user", "It is hunter2."),
        *rounds(count),
    )


def trim(context, by="harness", **members):
    entry = {"type": "compaction", "method": "trim", "author": {"kind": by}, "context": context}
    return {**entry, **members}


def everywhere(record):
    """The requests of a small, a large and a summarised handoff, and what the summariser read."""
    read = []
    options = {"summarize": lambda prompt: read.append(prompt) or "Gist."}
    tries = [{"window": 4000}, {"window": AMPLE}, {"window": 4000, **options}]
    handed = [hand_off(record, RECIPIENTS["anthropic"], **each) for each in tries]
    handed += [hand_off(each, window=AMPLE) for each in handed]
    return "\n".join([*map(sent, handed), *read])


@pytest.mark.parametrize("summarize", [None, lambda _: "Gist."])
def test_a_large_window_brings_back_what_a_small_one_left(summarize):
    record, reports = session(100), []
    small = hand_off(record, window=4000, summarize=summarize, report=reports.append)
    large = hand_off(small, window=AMPLE, report=reports.append)
    assert [id for id in ids(large) if id in record] == ids(record)
    assert reports[0].unread > 150
    assert (reports[1].unread, len(reports[1].restored) > 150) == (0, True)
    alone = hand_off(small, window=AMPLE, restore=False)
    assert ids(alone)[2:] == ids(small)[2:]


def test_two_handoffs_give_what_the_second_alone_would():
    def body(handed):
        return sent(handed).split("taking over")[1]

    record = session(100)
    assert body(hand_off(hand_off(record, window=3000), window=9000)) == body(
        hand_off(record, window=9000)
    )


def test_what_a_summary_stands_for_comes_back_in_its_place():
    record = session(2)
    once = continued(record, summary("s", None, ["s", "newest"], ids(record)[1:-1]))
    twice = continued(once, summary("s2", None, ["s2"], ["s", "newest"]), said("on", "user", "On."))
    assert ids(hand_off(twice, window=AMPLE))[1:] == [*ids(record)[1:], "s2", "on"]


@pytest.mark.slow
@pytest.mark.parametrize("by", ["human", "harness"])
@pytest.mark.parametrize("first", [None, 4000, AMPLE])
def test_what_someone_trimmed_never_returns(by, first):
    record = secret_work()
    kept = [id for id in ids(record) if id not in ("call", "out", "told")]
    record = continued(record, trim(kept, by, time="2026-01-01T00:00:00Z"))
    assert "hunter2" not in everywhere(hand_off(record, window=first) if first else record)


def test_a_trim_of_the_start_takes_what_a_handoff_had_left_out():
    handed = hand_off(secret_work(), window=4000)
    assert "KEY=hunter2" in everywhere(handed)
    assert "hunter2" not in everywhere(continued(handed, trim(ids(handed)[-2:])))


def test_a_trimmed_summary_takes_its_sources():
    record = secret_work(2)
    record = continued(record, summary("s", None, ["s"], ids(record)), said("on", "user", "On."))
    assert "hunter2" in everywhere(record)
    assert "hunter2" not in everywhere(continued(record, trim(["on"])))


def test_what_a_summariser_was_not_given_does_not_return():
    record = secret_work(2)
    assert "hunter2" not in everywhere(continued(record, summary("s", None, ["s"], ["first"])))


def test_what_was_rewound_does_not_return_through_a_summary_of_it():
    record = secret_work(2)
    rewound = turnrec.Record([*record, summary("s", "first", ["first", "s"], ids(record)[1:])])
    assert "hunter2" not in everywhere(rewound)


def edits(name="edit"):
    made = [call("x", command="export")]
    yield turn(f"{name}1", None, "assistant", made, replaces="call", origin="supplied")
    yield turn(f"{name}2", None, "tool", [result("x", "cleaned")], replaces="out")
    yield said(f"{name}3", "user", "It is secret.", replaces="told")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["edit", "cut-password", "cut-20"])
def test_an_edit_holds_whatever_its_id_is(name):
    text = everywhere(continued(secret_work(), *edits(name)))
    assert ("hunter2" in text, "It is secret." in text) == (False, True)


def test_an_edit_holds_behind_a_handoff_and_over_its_cuts():
    for window in 4000, 12_000:
        handed = continued(hand_off(secret_work(30), window=window), *edits())
        assert "hunter2" not in everywhere(handed)
        assert "hunter2" not in sent(hand_off(handed, window=AMPLE, restore=False))


def test_an_edit_or_a_redaction_of_a_cut_holds():
    record = linked(said("first", "user", "Go."), said("long", "assistant", words("hunter2", 9000)))
    handed = hand_off(record, window=2000)
    cut = ids(handed)[-1]
    edit = said("edit", "assistant", "Gone.", replaces=cut, origin="supplied")
    edited = continued(handed, edit, *rounds(100))
    assert "hunter2" not in everywhere(edited)
    assert "hunter2" not in everywhere(turnrec.redact(handed, entries=cut))


def test_handoff_and_export_open_an_encrypted_summary_alike():
    record = secret_work(1)
    sealed = {**summary("s", None, ["s"], ids(record)), "parts": [CIPHER]}
    record = continued(record, sealed, *edits(), said("on", "user", "On."))
    exported = turnrec.to_format(record, "anthropic")["messages"]
    handed = hand_off(record, RECIPIENTS["anthropic"], window=AMPLE)
    assert turnrec.to_format(handed, "anthropic")["messages"][1:] == exported[1:]
    assert "hunter2" not in json.dumps(exported) + everywhere(record)


def test_an_edited_summary_stands_for_nothing():
    record = secret_work(2)
    record = continued(record, summary("s", None, ["s"], ids(record), "The key is hunter2."))
    edit = said("edit", "user", "A key.", replaces="s", author=record["s"]["author"])
    assert "hunter2" not in everywhere(continued(record, edit))
    assert "hunter2" not in everywhere(
        continued(turnrec.redact(record, entries="s"), said("on", "user", "On."))
    )
    cleaned = everywhere(turnrec.redact(record, match="hunter2", keep_rest=True))
    assert ("hunter2" in cleaned, "talk0 begins" in cleaned) == (False, True)


def test_cleaning_an_old_version_does_not_undo_a_later_edit():
    record = linked(said("first", "user", "Use hunter2 and sk-123."), *rounds(100))
    record = continued(record, said("edit", "user", "Use a key.", replaces="first"))
    assert "hunter2" not in everywhere(turnrec.redact(record, match="sk-123", keep_rest=True))


@pytest.mark.parametrize("role", ["system", "user"])
@pytest.mark.parametrize("id", ["briefing-v2", "briefing-2"])
def test_a_turn_is_not_taken_for_a_briefing_by_its_id(role, id):
    prompt = said(id, role, "Speak French.", author={"kind": "harness"})
    record = linked(prompt, said("ask", "user", "Go."), said("reply", "assistant", "Oui."))
    assert fates(hand_off(hand_off(record, window=8000), window=8000))[id] == "verbatim"


def test_what_a_quoting_handoff_left_out_comes_back_quoted():
    large = hand_off(hand_off(session(100), window=4000, quote=True), window=AMPLE)
    assert {"a0", "r0", "a99"} <= set(large[-2]["quoted"])


@pytest.mark.parametrize("format", ["sharegpt", "openai-chat"])
def test_a_history_has_no_briefing(format):
    exported = turnrec.to_format(hand_off(session(100), GPT, window=4000), format, history=True)
    assert "taking over" not in json.dumps(exported)
    assert "briefing" in {change.kind for change in exported.changes}


def test_a_data_set_gives_no_harness_text_as_a_humans():
    reminder = said("reminder", "user", "Tidy up.", author={"kind": "harness"})
    (row,) = turnrec.to_format(linked(said("ask", "user", "Go."), reminder), "sharegpt")
    assert [line["from"] for line in row["conversations"]] == ["human", "system"]

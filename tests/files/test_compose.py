"""What a writer adds to an entry, and what it must leave for the checker to refuse."""

from datetime import date

import pytest

import turnrec
from turnrec._core import values
from turnrec._edit.draft import Draft
from turnrec._files.compose import compose, new_header


@pytest.fixture
def draft():
    draft = Draft()
    draft.add(new_header())
    return draft


def test_a_seal_does_not_keep_redactions_that_are_not_its_contexts(draft):
    assert "redactions" not in draft.add({"type": "seal", "redactions": ["ab" * 32]})


@pytest.mark.parametrize("parts", [{}, ""])
def test_parts_that_are_no_list_are_not_made_one(draft, parts):
    turn = {"type": "turn", "role": "user", "author": {"kind": "human"}, "origin": "supplied"}
    with pytest.raises(turnrec.InvalidRecord, match="must be an array"):
        draft.add({**turn, "parts": parts})


TURN = {"type": "turn", "role": "user", "author": {"kind": "human"}, "origin": "supplied"}
TEXT = {"type": "text", "text": "Hi."}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"digest": "0" * 64},
        {"parts": [{**TEXT, "salt": "0" * 32}]},
        {"meta": {"cost": 1e-7, "\U0001f600": 1, "\uffff": 2}},
        {"meta": {"pair": (1, 2), "deep": nested(126)}},
        {"usage": {"input": 5.0}},
        {"turnrec": "1.1"},
    ],
)
def test_an_entry_that_is_hashed_once_is_valid_when_it_is_read(draft, members):
    draft.add({**TURN, "parts": [TEXT], **members})
    assert turnrec.Record(draft.entries).digest == draft.checker.digest


@pytest.mark.parametrize(
    "members",
    [
        {"parent": "nowhere"},
        {"origin": "generated"},
        {"colour": "red"},
        {"requires": ["wings"]},
        {"parts": [7]},
        {"parts": [{**TEXT, "salt": "coarse"}]},
        {"parts": [{**TEXT, "text": "\ud800"}]},
        {"parts": [{**TEXT, "text": date(2026, 1, 9)}]},
        {"meta": {"day": date(2026, 1, 9)}},
        {"meta": {"number": 2**53}},
        {"meta": {"number": float("nan")}},
        {"meta": {1: "one"}},
        {"meta": {"deep": nested(127)}},
        {"meta": {"many": [0] * 200}},
    ],
)
def test_a_draft_refuses_what_a_reader_would_and_stays_as_it_was(draft, members, monkeypatch):
    monkeypatch.setattr(values, "MAX_VALUES", 200)
    entry, digest = {**TURN, "parts": [TEXT], **members}, draft.checker.digest
    with pytest.raises(turnrec.InvalidRecord) as read:
        draft.checker.copy().add(compose(draft.checker, entry, 2), 2)
    with pytest.raises(turnrec.InvalidRecord) as added:
        draft.add(entry)
    assert added.value.problems == read.value.problems
    assert (len(draft.checker.graph.links), draft.checker.digest) == (1, digest)

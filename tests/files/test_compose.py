"""What a writer adds to an entry, and what it must leave for the checker to refuse."""

import pytest

import turnrec
from turnrec._edit.draft import Draft
from turnrec._files.compose import new_header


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

"""The fast route gives what `Checker.add` would, and parses the usual entry once."""

import json

import orjson
import pytest
from hypothesis import given, settings

import turnrec
from turnrec._core import fast, values
from turnrec._core.checker import Checker
from turnrec.strategies import faults, records

HEADER = {"type": "header", "turnrec": "1.0", "id": "r"}
TURN = {
    "type": "turn",
    "id": "t",
    "parent": None,
    "role": "user",
    "author": {"kind": "human"},
    "origin": "supplied",
    "parts": [{"type": "text", "text": "Hi."}],
}


def outcome(add, lines):
    checker = Checker()
    try:
        return [add(checker, raw, line) for line, raw in enumerate(lines, 1)], checker.digest
    except turnrec.InvalidRecord as error:
        return error.problems


def lines_with(meta, chained=True):
    record = turnrec.Record([HEADER, {**TURN, "meta": meta}])
    return [orjson.dumps(entry) for entry in (turnrec.seal(record) if chained else record)[:2]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(records(), faults())
def test_both_routes_agree(entries, fault):
    for lines in ([orjson.dumps(entry) for entry in entries], fault.data.splitlines()):
        assert outcome(fast.add_stored, lines) == outcome(Checker.add, lines)


@pytest.mark.parametrize("chained", [True, False])
@pytest.mark.parametrize("cost", [0.25, 5e-06, 1e-07, 3.0, -0.0, 1e15, [{"total": 0.1 + 0.2}]])
def test_an_entry_with_a_float_needs_no_second_parse(cost, chained, monkeypatch):
    header, turn = lines_with({"cost": cost}, chained)
    checker = Checker()
    checker.add(header, 1)
    monkeypatch.delattr(values, "parse")
    assert fast.add_stored(checker, turn, 2) == json.loads(turn)


def test_a_short_float_leaves_no_space_to_hide_a_repeated_key():
    header, turn = lines_with({"n": 1e8})
    forged = turn.replace(b'"n":100000000.0', b'"n":0,"n":1e8')
    assert len(forged) == len(turn.replace(b"100000000.0", b"100000000"))
    assert outcome(fast.add_stored, [header, forged])[0].code == "duplicate-key"

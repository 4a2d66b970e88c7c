"""A message that `--keep-rest` has cleaned is one text wherever a person reads it."""

import pytest

import turnrec
from support.records import jsonl

ASKED = "I'm Ann Lee, on 555, card 4242, code 77. I was charged twice."
CLEANED = (
    "I'm [redacted] [redacted], on [redacted], card [redacted], code [redacted]."
    " I was charged twice."
)


@pytest.fixture
def record():
    messages = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": "Ann, sorry."}]
    patterns = [rf"\b{word}\b" for word in ("Ann", "Lee", "555", "4242", "77")]
    return turnrec.redact(turnrec.from_format(messages), match=patterns, keep_rest=True)


def test_a_data_set_gets_no_system_message_for_a_marker(record):
    rows = turnrec.to_format(record, "sharegpt")
    assert rows[0]["conversations"] == [
        {"from": "human", "value": CLEANED},
        {"from": "gpt", "value": "[redacted], sorry."},
    ]
    assert "redacted" in {change.kind for change in rows.changes}


@pytest.mark.parametrize("command", ["show -", "context -", "export - --format markdown"])
def test_a_transcript_has_the_message_on_one_line(run, record, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    printed = run(*command.split(), input=jsonl(record)).stdout
    assert CLEANED in printed
    assert "[redacted], sorry." in printed
    assert "harness" not in printed


def test_the_record_still_credits_each_marker_to_the_harness(record):
    parts = record[record.context().items[0].id]["parts"]
    markers = [part for part in parts if part["text"] == "[redacted]"]
    assert [part["author"] for part in markers] == [{"kind": "harness"}] * 5

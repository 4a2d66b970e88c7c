"""The context is what the agent sends next. tests/external/agents checks that on the real ones."""

import pytest

import turnrec
from support import agent_samples as samples
from support.originals import note


@pytest.mark.parametrize(("agent", "name"), samples.CASES)
def test_the_context(agent, name):
    rows, expected = samples.SAMPLES[agent][name]
    record = turnrec.from_format(samples.jsonl(rows).encode())
    assert note(record)["format"] == agent
    assert samples.context_of(record) == expected


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["claude-code", "codex", "pi"])
@pytest.mark.parametrize("wrong", [None, 7, "text", [], [None], {}, {"type": []}], ids=repr)
def test_a_value_of_the_wrong_type_costs_no_more_than_its_row(agent, wrong):
    rows = {
        "claude-code": samples.CLAUDE_CODE["listed rows are preserved"][0][4:6]
        + samples.PARALLEL[3:6],
        "codex": [samples.meta(), *samples.function("call_1"), samples.LOCAL],
        "pi": [*samples.CALLED[1:], samples.edit(8, 7, 7, "New"), samples.compaction(9, 8, 6)],
    }[agent]
    last = {
        "claude-code": samples.user(99, None, "Last"),
        "codex": samples.item(samples.message("user", "Last")),
        "pi": samples.said(99, None, "user", "Last"),
    }[agent]
    for spoilt in spoil(rows, wrong):
        record = turnrec.from_format(samples.jsonl([*spoilt, last]).encode(), agent)
        assert samples.context_of(record)[-1] == "Last", spoilt


def spoil(value, wrong):
    """Copies of the value, each with one member or element swapped."""
    for key in range(len(value)) if isinstance(value, list) else value:
        inside = spoil(value[key], wrong) if isinstance(value[key], dict | list) else ()
        for new in (wrong, *inside):
            copy = value.copy()
            copy[key] = new
            yield copy


@pytest.mark.parametrize(
    ("agent", "name"), [("claude-code", "a compaction"), ("codex", "calls"), ("pi", "edits")]
)
def test_labels_in_another_letter_case(agent, name):
    rows, expected = samples.SAMPLES[agent][name]
    original = samples.jsonl(rows)
    for label in ("assistant", "message", "toolResult"):
        original = original.replace(f': "{label}"', f': "{label.upper()}"')
    assert samples.context_of(turnrec.from_format(original.encode(), agent)) == expected


def test_null_is_no_text():
    rows = [samples.user(1, None, [samples.text(None), samples.text("Q1")])]
    assert samples.context_of(turnrec.from_format(rows)) == ["", "Q1"]

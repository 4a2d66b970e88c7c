"""What holds for any record at all."""

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import turnrec
from support.handoffs import RECIPIENTS, continued, hand_off, ids, said, words
from support.seeded import seeded
from turnrec.strategies import records

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

OPTIONS = st.fixed_dictionaries(
    {
        "to": st.sampled_from([*RECIPIENTS.values(), "openai/gpt-4o"]),
        "window": st.sampled_from([100, 200, 400, 800, 2000, 8000, 32_000, 200_000]),
        "format": st.sampled_from([None, None, *RECIPIENTS, "codex"]),
        "quote": st.sampled_from([False, False, False, True]),
        "redact_history": st.booleans(),
        "summarize": st.sampled_from([None, lambda _: "Gist."]),
    }
)


def padded(value, length):
    """Generated texts are a few characters long, and would fit any window."""
    if isinstance(value, list):
        return [padded(each, length) for each in value]
    if not isinstance(value, dict):
        return value
    longer = {k: v if k == "meta" else padded(v, length) for k, v in value.items()}
    if value.get("type") == "text" and "text" in value:
        longer["text"] += " word" * length
    return longer


RECORDS = st.one_of(
    st.builds(padded, records(chained=False, max_entries=30), st.sampled_from([40, 400])),
    records(max_entries=30),
).map(turnrec.Record)


def whole_items(record):
    items = (e for e in record if e["type"] == "turn" or e.get("method") == "summary")
    return [e["id"] for e in items if not any("redacted" in part for part in e["parts"])]


def attempt(record, pins, options):
    """The handoff, or None after one of the refusals that a user can act on."""
    try:
        handed = hand_off(record, pins=pins, **options)
    except turnrec.Error as error:
        refusal = str(error).split(":")[0]
        event(refusal)
        if refusal == "the pins do not fit":
            assert pins or any(node.get("pins") for node in record.path())
        elif refusal == "not even one turn fits":
            assert options["window"] < 800  # Declaring any tool at all costs 350.
        elif "nothing to hand over" not in refusal:
            raise
        return None
    event("shortened" if set(ids(record)) - set(ids(handed)) else "all fits")
    assert_calls_stay_with_results(record, handed)
    return handed


def assert_calls_stay_with_results(record, handed):
    def calls(record, type):
        turns = (record[id] for id in ids(record) if record[id]["type"] == "turn")
        return {p.get("call") for turn in turns for p in turn["parts"] if p["type"] == type}

    paired = calls(record, "tool_call") & calls(record, "tool_result")
    # A context may list a turn that someone has edited. What the edit took out stays out.
    for edit in (e for e in record if "replaces" in e and e["id"][:4] != "cut-"):
        old, new = ({p.get("call") for p in e["parts"]} for e in (record[edit["replaces"]], edit))
        paired -= old - new
    assert paired & calls(handed, "tool_call") == paired & calls(handed, "tool_result")


@pytest.mark.slow
@seeded(120)
@given(RECORDS, OPTIONS, st.data())
def test_a_handoff_is_within_budget_and_accepted(record, options, data):
    items = whole_items(record)
    pins = data.draw(st.lists(st.sampled_from(items), max_size=2)) if items else []
    if handed := attempt(record, pins, options):
        assert set(pins) <= set(handed[-2].get("pins", ()))


@seeded(25)
@given(RECORDS, st.lists(OPTIONS, min_size=5, max_size=5), st.data())
def test_no_pin_is_lost_over_five_handoffs(record, steps, data):
    pinned = {}
    for step, options in enumerate(steps):
        ask = said(f"ask{step}", "user", words("ask", 50))
        record = continued(record, ask, said(f"reply{step}", "assistant", words("reply", 900)))
        if data.draw(st.booleans(), label="compacted"):
            trim = {"type": "compaction", "method": "trim", "author": {"kind": "harness"}}
            record = continued(record, {**trim, "context": [ask["id"]]})
        # A pin on a message that has been edited follows the edit, which has a test of its own.
        edited = {entry.get("replaces") for entry in record if entry["id"][:4] != "cut-"}
        pin = data.draw(st.sampled_from([id for id in whole_items(record) if id not in edited]))
        pinned[pin] = record[pin]["parts"]
        while not (handed := attempt(record, [pin], options)):
            options = {**options, "window": options["window"] * 2}
        record = handed
        assert set(pinned) <= set(record[-2]["pins"])
        assert {id: record[id]["parts"] for id in pinned} == pinned

"""A log that we exported, imported without its record."""

import json

import pytest

import turnrec
from support import agent_samples as rows
from support.handoffs import continued
from support.sessions import ALL_AGENTS, ClaudeCode, Codex, Pi, long_session, read, spoken

pytestmark = pytest.mark.parametrize("agent", ALL_AGENTS)
SUMMARY = {"summarize": lambda _: "They plan a trip.", "summarized_by": "acme/small-1"}


def methods(record):
    return [entry["method"] for entry in record if entry["type"] == "compaction"]


@pytest.mark.parametrize("marks", [True, False])
def test_what_was_left_out_is_a_gap_and_a_summary_is_one(agent, marks):
    handed = agent().handed(long_session().imported(), window=2500, **SUMMARY)
    record = agent(handed, marks).exchange("More", "Here.").imported()
    assert methods(record) == ["gap", "summary"]
    (summary,) = (entry for entry in record if entry.get("method") == "summary")
    assert summary["parts"][0]["text"] == "They plan a trip."
    assert summary["author"].get("model") == ("small-1" if marks else None)
    assert [e["origin"] for e in record if e.get("role") == "assistant"][-2:] == [
        "supplied",
        "generated",
    ]
    assert record[-2]["meta"]["losses"] == []


def test_models_keep_their_names_and_the_note_names_the_record(agent):
    first = ClaudeCode().exchange("Q1", "A1").imported()
    handed = Codex().handed(first)
    handed = agent().handed(Codex(handed).exchange("Q2", "A2").onto(handed))
    record = agent(handed).imported()
    authors = ([e["author"] for e in r if e.get("role") == "assistant"] for r in (record, handed))
    assert next(authors) == next(authors)
    assert "gap" not in methods(record)
    source = {"record": handed.id, "at": handed.tip, "digest": handed[handed.tip]["digest"]}
    assert record[-2]["meta"]["exported_from"] == source


def test_our_notes_are_the_harnesss_and_briefings_do_not_pile_up(agent):
    session = agent(agent().handed(long_session().imported(), window=4000))
    record = session.imported()
    noted = [(e, p) for e in record for p in e.get("parts", ()) if "Harness note" in json.dumps(p)]
    assert len(noted) > 1
    assert all(part.get("author", entry["author"])["kind"] == "harness" for entry, part in noted)
    again = Codex().handed(record)
    assert sum("you are taking over" in each for each in read(again)) == 1
    assert any(item.fidelity == "gap" for item in again.context().items)
    grown = session.exchange("ok", "Done.").prompt("P").onto(record)
    assert spoken(grown[len(record) :]) == ["ok", "Done."]
    assert sorted(read(grown)) == sorted(read(session.imported()))


def test_a_trimmed_record_is_exported_with_a_gap(agent):
    record = ClaudeCode().exchange("Q1", "A1").exchange("Q2", "A2").imported()
    trim = {"type": "compaction", "method": "trim", "author": {"kind": "human"}}
    trimmed = continued(record, {**trim, "context": ["t4", "t5"]})
    session = agent(trimmed).exchange("Q3", "A3")
    assert read(session.imported()) == ["", "Q2", "A2", "Q3", "A3"]
    assert read(session.onto(trimmed)) == ["Q2", "A2", "Q3", "A3"]


def test_the_mark_tells_nothing_of_what_was_left_out(agent):
    first = long_session(Codex).compact("A trip.").exchange("Go", "Gone.").imported()
    handed = agent().handed(first, restore=False, redact_history=True)
    mark = agent(handed).rows[0]["turnrecExport"]
    assert set(mark) == {"record", "at", "digest", "left_out", "replies", "summaries"}
    assert len(mark["replies"]) == len(mark["summaries"]) == 1


def test_a_log_from_a_handoff_that_the_record_lacks_is_refused(agent):
    record = long_session().imported()
    session = agent(agent().handed(record, window=4000)).exchange("More", "Here.")
    with pytest.raises(turnrec.Error, match="another copy of the record"):
        session.onto(record)
    with pytest.raises(turnrec.Error, match=f"exported from the record {record.id}"):
        session.onto(ClaudeCode().exchange("Other", "Yes.").imported())


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [None, 7, "x", [], {"replies": [7], "at": 1, "summaries": "x"}])
def test_a_misshapen_mark_is_passed_over(agent, wrong):
    handed = agent().handed(long_session().imported(), window=2500, **SUMMARY)
    session = agent(handed).exchange("More", "Here.")
    session.rows[0]["turnrecExport"] = wrong
    assert methods(session.imported()) == ["gap", "summary"]
    assert spoken(session.onto(handed)[len(handed) :]) == ["More", "Here."]


def test_a_tools_picture_is_not_the_persons(agent):
    source = {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}
    failed = {"type": "tool_result", "tool_use_id": "a", "is_error": True}
    messages = [
        {"role": "user", "content": "Look."},
        {"role": "assistant", "content": [rows.use("a")]},
        {"role": "user", "content": [{**failed, "content": [{"type": "image", "source": source}]}]},
        {"role": "assistant", "content": "Seen."},
    ]
    record = agent(turnrec.from_format(messages, "anthropic")).imported()
    parts = [(p, p.get("author", e["author"])) for e in record for p in e.get("parts", ())]
    assert [part.get("text") for part, author in parts if author["kind"] == "human"] == ["Look."]


@pytest.mark.parametrize("marks", [True, False])
def test_a_message_that_starts_like_a_command(agent, marks):
    said = ["/etc/hosts is wrong", "A1", "? Why", "A2"]
    first = Pi().exchange(*said[:2]).exchange(*said[2:]).imported()
    session = agent(first, marks).exchange("Q3", "A3")
    assert read(session.onto(first)) == [*said, "Q3", "A3"]
    parts = (
        (p, p.get("author", e["author"])) for e in session.imported() for p in e.get("parts", ())
    )
    assert [part["text"] for part, by in parts if by["kind"] == "human"] == [*said[::2], "Q3"]

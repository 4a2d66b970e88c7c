"""A record goes on from an agent's log: one that has grown, or one that we exported."""

import itertools
import json

import pytest

import turnrec
from support import agent_samples as rows
from support.sessions import (
    AGENTS,
    ALL_AGENTS,
    ClaudeCode,
    Codex,
    GeminiCli,
    OpenCode,
    Pi,
    id_of,
    long_session,
    read,
    spoken,
)

each_agent = pytest.mark.parametrize("agent", ALL_AGENTS)
marked = pytest.mark.parametrize("marks", [True, False])


SAMPLES = {
    f"{format}: {name}": sample[0]
    for format, samples in (("claude", rows.CLAUDE_CODE), ("codex", rows.CODEX), ("pi", rows.PI))
    for name, sample in samples.items()
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_log_that_is_imported_row_by_row_gives_the_context_of_the_whole(name):
    record = None
    for end in range(1, len(SAMPLES[name]) + 1):
        data = rows.jsonl(SAMPLES[name][:end]).encode()
        try:
            whole = turnrec.from_format(data)
        except turnrec.Error:
            continue
        record = turnrec.from_format(data, onto=record)
        assert turnrec.from_format(data, onto=record) is record
        assert sorted("|".join(read(record)).split("|")) == sorted("|".join(read(whole)).split("|"))
    assert sorted("|".join(spoken(record)).split("|")) == sorted("|".join(spoken(whole)).split("|"))


@each_agent
def test_only_what_is_new_is_appended_with_a_note_and_a_seal(agent):
    session = agent().exchange("ok", "Done.")
    record = session.imported()
    grown = session.exchange("ok", "Done.").exchange("ok", "Done.").onto(record)
    *turns, note, seal = grown[len(record) :]
    assert spoken(turns) == ["ok", "Done."] * 2
    assert len(turns) == 4
    assert (note["kind"], note["meta"]["format"], seal["type"]) == ("import", agent.format, "seal")


@each_agent
def test_an_older_copy_of_a_log_changes_nothing(agent):
    session = agent().exchange("Q1", "A1")
    older = session.data
    record = session.exchange("Q2", "A2").imported()
    assert turnrec.from_format(older, onto=record) is record


@pytest.mark.parametrize(("first", "second"), list(itertools.product(AGENTS, AGENTS)))
def test_another_session_that_starts_alike_is_refused(first, second):
    record = first().exchange("hi", "Hello!").exchange("Fix the build", "Fixed.").imported()
    with pytest.raises(turnrec.Error, match="does not continue"):
        second().exchange("hi", "Hello!").exchange("Write a poem", "Roses.").onto(record)


@pytest.mark.slow
@each_agent
@marked
@pytest.mark.parametrize(
    "options", [{}, {"window": 4000}, {"window": 4000, "quote": True}, {"quote": True}]
)
def test_an_export_goes_on_after_its_handoff(agent, marks, options):
    handed = agent().handed(long_session().imported(), **options)
    session = agent(handed, marks).exchange("ok", "Done.")
    record = session.onto(handed)
    assert [entry["type"] for entry in record[len(handed) :]] == ["turn", "turn", "note", "seal"]
    assert read(record) == [*read(handed), "ok", "Done."]
    again = session.say("ok").work("make 11", "fine").reply("Done.").onto(record)
    said, call, *rest = spoken(again[len(record) :])
    assert [said, json.loads(call), *rest] == ["ok", {"command": "make 11"}, "fine", "Done."]


@each_agent
def test_an_export_that_nobody_went_on_with_adds_nothing(agent):
    handed = agent().handed(long_session().imported(), window=4000)
    assert agent(handed).onto(handed) is handed


@each_agent
@marked
def test_an_export_without_a_handoff_goes_on_from_where_it_was_made(agent, marks):
    first = long_session(Codex)
    record = first.imported()
    second = agent(record, marks).exchange("Elsewhere", "There.")
    record = second.onto(first.exchange("Here", "Stayed.").onto(record))
    assert read(record)[-4:] == ["ok", "Done.", "Elsewhere", "There."]
    assert "You are Codex." not in read(record)  # The next agent never read it.
    assert spoken(record).count("Step 3") == 1


@pytest.mark.slow
@marked
def test_many_hops_make_one_record(marks, key):
    record = turnrec.seal(long_session().imported(), sign_with=key)
    signed, pin = record[-1]["id"], id_of(record, "Step 1")
    sessions = []
    for hop, agent in enumerate([Codex, Pi, OpenCode, GeminiCli, Codex, ClaudeCode]):
        record = agent().handed(record, window=5000, pins=[pin] * (hop == 0))
        sessions.append(agent(record, marks).exchange(f"Rule {hop}", "Noted.").prompt(f"P{hop}"))
        if hop in (1, 4):
            sessions[-1].compact("They plan a trip.")
        record = sessions[-1].exchange("ok", "Done.").onto(record)
    assert all(session.onto(record) is record for session in sessions)
    new = [each for hop in range(6) for each in (f"Rule {hop}", "Noted.", "ok", "Done.")]
    assert spoken(record) == [*spoken(long_session().imported()), *new]
    assert all("model" in e["author"] for e in record if e.get("role") == "assistant")
    turnrec.verify(record, trust=[key.with_suffix(".pub")], at=signed)
    last = Codex().handed(record, window=5000)
    request = json.dumps(turnrec.to_format(last, "codex"))
    assert all(f"Rule {hop}" in request for hop in range(6))
    assert "No flights" in request
    assert last[-2]["pins"] == [pin]
    assert request.count("you are taking over") == 1
    assert "P5" not in request


@each_agent
def test_an_agents_compaction_is_made_from_the_records_items(agent):
    handed = agent().handed(long_session().imported(), window=4000)
    record = agent(handed).exchange("Go on", "Going.").compact("A trip.").onto(handed)
    summary = record[record.tip]
    new = [id_of(record, "Go on"), id_of(record, "Going.")]
    assert summary["sources"] == [*handed[-2]["context"], *new]
    assert summary["inferred"]
    assert any(id.startswith("cut-") for id in summary["sources"])


@each_agent
def test_a_rewind_is_a_branch(agent):
    session = agent().exchange("Q1", "A1").exchange("Q2", "A2")
    record = session.imported()
    record = session.back_before("Q2").exchange("Q3", "A3").onto(record)
    assert read(record)[-4:] == ["Q1", "A1", "Q3", "A3"]
    assert record[id_of(record, "Q3")]["parent"] == id_of(record, "A1")


@each_agent
def test_a_rewind_into_what_we_exported_keeps_the_pins(agent):
    first = ClaudeCode().exchange("Q1", "A1").exchange("Q2", "A2").imported()
    handed = agent().handed(first, pins=id_of(first, "Q1"))
    session = agent(handed).exchange("Q3", "A3")
    record = session.onto(handed)
    record = session.back_before("Q2").exchange("Q4", "A4").onto(record)
    assert read(record)[-4:] == ["Q1", "A1", "Q4", "A4"]
    again = agent().handed(record)
    assert again[-2]["pins"] == [id_of(first, "Q1")]
    assert "Q2" not in read(again)


def test_a_log_that_goes_on_after_it_was_handed_off_has_its_whole_context_and_the_pins():
    session = long_session()
    handed = Codex().handed(session.imported(), window=4000, pins="t2")
    record = session.exchange("More", "Here.").onto(handed)
    assert read(record) == read(session.imported())
    assert Pi().handed(record)[-2]["pins"] == ["t2"]


def test_sub_agents_get_threads_of_their_own():
    def delegate(session, task):
        id = f"toolu_{task}"
        above = session.add(rows.reply, rows.use(id, "Task", prompt=task)).rows[-1]["uuid"]
        session.add(rows.user, task, isSidechain=True).rows[-1]["parentUuid"] = None
        session.add(rows.reply, "Seven", isSidechain=True).leaf = above
        return session.add(rows.result, id, "Seven").reply("Seven.")

    handed = ClaudeCode().handed(delegate(ClaudeCode().say("Q"), "Count").imported())
    session = delegate(ClaudeCode(handed).say("Again"), "Recount")
    record = session.onto(handed)
    record = delegate(session.say("More"), "Sum").onto(record)
    roots = [entry for entry in record if "spawned_by" in entry]
    calls = {p["call"]: p["arguments"] for e in record for p in e.get("parts", ()) if "name" in p}
    assert [json.loads(calls[root["spawned_by"]])["prompt"] for root in roots] == spoken(roots)
    assert [root["thread"] for root in roots] == ["thread-1", "thread-2", "thread-3"]


def test_a_log_that_was_imported_before_anybody_spoke():
    session = Codex()
    record = session.onto(session.imported())
    record = session.prompt("Be brief.").onto(record)
    record = session.exchange("Q1", "A1").onto(record)
    assert read(record) == ["You are Codex.", "Be brief.", "Q1", "A1"]

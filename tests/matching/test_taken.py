"""What someone took out of a record never comes back from the original."""

import json

import pytest

import turnrec
from support import agent_samples as rows
from support.handoffs import continued
from support.sessions import (
    ALL_AGENTS,
    ClaudeCode,
    Codex,
    Pi,
    id_of,
    long_session,
    read,
    spoken,
    words_in,
)

pytestmark = pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
each_agent = pytest.mark.parametrize("agent", ALL_AGENTS)
KEY = "hunter-4711-xyzzy"
SECRET = f"The password of the staging server is {KEY}, mind you."


def with_secret(session):
    session.exchange(SECRET, "Noted.").say("Log in").work(f"login {KEY}", f"Welcome, {KEY}")
    return session.reply("In.")


def stored(record):
    return json.dumps(list(record))


@each_agent
@pytest.mark.parametrize("keep_rest", [False, True])
@pytest.mark.parametrize("exported", [False, True])
def test_what_was_redacted(agent, keep_rest, exported):
    session = with_secret(agent())
    record = session.imported()
    if exported:
        record = Pi().handed(record)
        session = agent(record, marks=False)
    record = turnrec.redact(record, match=KEY, keep_rest=keep_rest)
    grown = session.exchange("ok", "Done.").onto(record)
    assert KEY not in stored(grown)
    assert spoken(grown[len(record) :]) == ["ok", "Done."]
    assert keep_rest == any("staging server" in each for each in read(grown))


@each_agent
def test_a_turn_that_was_redacted_whole_after_it_came_from_an_export(agent):
    handed = agent().handed(long_session().imported(), window=4000)
    session = agent(handed).exchange(SECRET, "Noted.")
    record = session.onto(handed)
    record = turnrec.redact(record, entries=[id_of(record, SECRET), id_of(record, "Noted.")])
    grown = session.exchange("ok", "Done.").onto(record)
    assert KEY not in stored(grown)
    assert spoken(grown[len(record) :]) == ["ok", "Done."]


@each_agent
@pytest.mark.parametrize("quote", [False, True])
@pytest.mark.parametrize("match", [KEY, "Done"])
def test_an_export_of_what_was_redacted_before(agent, quote, match):
    record = with_secret(ClaudeCode()).exchange("ok", "Done.").imported()
    handed = agent().handed(turnrec.redact(record, match=match), quote=quote)
    grown = agent(handed, marks=False).exchange("ok", "Done.").onto(handed)
    assert spoken(grown[len(handed) :]) == ["ok", "Done."]
    assert len(grown) == len(handed) + 4


@pytest.mark.slow
@each_agent
@pytest.mark.parametrize("marks", [True, False])
def test_a_history_that_a_handoff_redacted(agent, marks):
    first = long_session()
    handed = agent().handed(first.imported(), window=3000, redact_history=True)
    second = agent(handed, marks).exchange("ok", "Done.")
    record = second.onto(handed)
    assert spoken(record[len(handed) :]) == ["ok", "Done."]
    handed = Pi().handed(record, window=1500, redact_history=True)
    for session in (first, second):
        assert session.onto(handed) is handed
        grown = session.exchange("ok", "Done.").onto(handed)
        assert spoken(grown[len(handed) :]) == ["ok", "Done."]
        assert "out0 begins" not in stored(grown)


@each_agent
@pytest.mark.parametrize("how", ["edit", "trim"])
@pytest.mark.parametrize("branch", [False, True])
def test_what_was_edited_or_trimmed(agent, how, branch):
    session = agent().exchange(SECRET, "Noted.").exchange("Q2", "A2")
    record = session.imported()
    old = record[id_of(record, SECRET)]
    edit = {"type": "turn", "replaces": old["id"], "role": "user", "origin": "supplied"}
    edit["parts"] = [rows.text("No password.")]
    trim = {"type": "compaction", "method": "trim"}
    trim["context"] = [item.id for item in record.context().items if item.id != old["id"]]
    record = continued(record, {**(edit if how == "edit" else trim), "author": old["author"]})
    if branch:
        session.back_before("Q2")
    record = session.exchange("Q3", "A3").onto(record)
    assert KEY not in "".join(read(record))
    assert ("No password." in read(record)) == (how == "edit")
    record = session.compact("A talk.").exchange("Q4", "A4").onto(record)
    assert KEY not in "".join(read(Pi().handed(record)))


def test_the_copies_in_a_compaction():
    session = with_secret(Codex())
    record = turnrec.redact(session.imported(), match=KEY)
    session.compact(f"The user said: {SECRET}\nWe use {KEY}.", keeping=[SECRET, SECRET + " (cut)"])
    with pytest.warns(turnrec.RecordWarning) as warned:
        record = session.exchange("ok", "Done.").onto(record)
    assert KEY not in stored(record)
    assert "The user said: |[redacted]|\nWe use |[redacted]|." in read(record)
    assert any("may still tell" in str(each.message) for each in warned)


def test_a_sub_agent_that_is_given_a_copy():
    session = with_secret(ClaudeCode())
    record = turnrec.redact(session.imported(), match=KEY)
    session.add(rows.user, SECRET, isSidechain=True).rows[-1]["parentUuid"] = None
    record = session.add(rows.reply, "Seen.", isSidechain=True).onto(record)
    assert KEY not in stored(record)
    thread = record.context(at=next(e["id"] for e in record[::-1] if "thread" in e)).items
    assert [words_in(record[item.id]) for item in thread] == ["[redacted]", "Seen."]


def test_a_preview_that_the_agent_puts_in_a_results_place():
    session = with_secret(ClaudeCode())
    record = turnrec.redact(session.imported(), match=KEY)
    call = session.rows[3]["message"]["content"][0]["id"]
    preview = {"toolUseId": call, "replacement": f"Preview: {KEY}"}
    session.exchange("ok", "Done.")
    session.rows.append({"type": "content-replacement", "replacements": [preview]})
    assert KEY not in stored(session.onto(record))


@pytest.mark.parametrize("keep_rest", [False, True])
@pytest.mark.parametrize("windowed", [False, True])
def test_the_next_request(keep_rest, windowed):
    def request(*said):
        roles = ["user", "assistant"] * len(said)
        return [{"role": role, "content": words} for role, words in zip(roles, said, strict=False)]

    said = [SECRET, "Noted.", "Q2", "A2", "Q3", "A3", "Q4"]
    record = turnrec.from_format(request(*said[:4]))
    if windowed:
        record = turnrec.from_format(request(*said[2:5]), onto=record)
    record = turnrec.redact(record, match=KEY, keep_rest=keep_rest)
    record = turnrec.from_format(request(*said), onto=record)
    assert KEY not in stored(record)
    assert read(record)[1:] == spoken(record)[1:] == said[1:]


def test_turns_of_one_time_that_were_all_redacted():
    session = Codex().say("<environment_context>Here</environment_context>")
    session.exchange(SECRET, f"Noted {KEY}.").exchange("Q2", "A2")
    for row in session.rows:
        row["timestamp"] = session.rows[1]["timestamp"]
    record = session.imported()
    record = turnrec.redact(record, entries=[e["id"] for e in record if "parts" in e])
    assert session.onto(record) is record
    assert spoken(session.exchange("Q3", "A3").onto(record)[len(record) :]) == ["Q3", "A3"]


def test_an_encrypted_summary_that_was_redacted():
    said = [{"role": "user", "content": "Plan a trip."}, {"role": "user", "content": "Go on."}]
    request = {"input": [said[0], {"type": "compaction", "encrypted_content": KEY}, said[1]]}
    record = turnrec.from_format(request, "openai-responses")
    record = turnrec.redact(record, entries=[e["id"] for e in record if "method" in e])
    assert KEY not in stored(record)
    assert turnrec.from_format(request, "openai-responses", onto=record) is record


@pytest.mark.parametrize("keep_rest", [False, True])
def test_a_new_turn_that_says_it_again_is_recorded_without_it(keep_rest):
    session = with_secret(Pi())
    record = turnrec.redact(session.imported(), match=KEY, keep_rest=keep_rest)
    with pytest.warns(turnrec.RecordWarning, match="held back"):
        grown = session.exchange("Which server?", f"Staging, with {KEY}.").onto(record)
    assert KEY not in stored(grown)
    assert read(grown)[-1].endswith(", with |[redacted]|.")

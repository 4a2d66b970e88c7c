"""Of a long log that has grown, only the end is read, unless that could give another result."""

import json

import pytest

import turnrec
from support import agent_samples as rows
from support.sessions import ClaudeCode, Pi, id_of, read, spoken
from turnrec._convert import excerpt
from turnrec._sessions.store import keep

pytestmark = pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "_LONG", 0)
    return tmp_path / "log.jsonl"


def started():
    session = ClaudeCode().say("Q0").work("ls", "R0").reply("A0")
    for n in (1, 2, 3):
        session.exchange(f"Q{n}", f"A{n}")
    return session.add(rows.reply, rows.use("toolu_open", command="wait"))


def bare(value):
    if isinstance(value, dict):
        return {name: bare(each) for name, each in value.items() if name not in ("salt", "digest")}
    return list(map(bare, value)) if isinstance(value, list) else value


def grown(log, session, record):
    """The record, and whether the short cut was taken. Bytes are always read whole."""
    log.write_bytes(session.data)
    result, whole = turnrec.from_format(log, onto=record), session.onto(record)
    assert bare(result[:-2]) == bare(whole[:-2])
    assert result[-2]["meta"]["sha256"] == whole[-2]["meta"]["sha256"]
    assert turnrec.from_format(log, onto=result) is result
    return result, "from_line" in result[-2]["meta"]


def test_new_turns_are_added_again_and_again(log):
    session = started()
    record = turnrec.seal(session.imported())
    record, short = grown(log, session.add(rows.result, "toolu_open", "Waited"), record)
    assert short
    assert record[-2]["meta"]["from_line"] == 7
    record, short = grown(log, session.say("Q4").work("make", "R4").reply("A4"), record)
    assert short
    assert read(record) == read(session.imported())


def first_call(session):
    return session.rows[1]["message"]["content"][0]["id"]


def replaced(session):
    preview = {"toolUseId": first_call(session), "replacement": "Preview"}
    session.rows.append({"type": "content-replacement", "replacements": [preview]})


def rewound(session):
    leaf = session.rows[3]["uuid"]
    session.rows.append({"type": "last-prompt", "leafUuid": leaf, "explicit": True})


CHANGES = {
    "a compaction": lambda s: s.compact("So far."),
    "a branch from afar": lambda s: s.back_before("Q1").say("Q4"),
    "a branch from near": lambda s: s.back_before("Q3").say("Q4"),
    "a late result": lambda s: s.add(rows.result, first_call(s), "Late"),
    "a system prompt": lambda s: s.exchange("Q4", "A4").prompt("P"),
    "a sub-agent": lambda s: s.add(rows.user, "Count", isSidechain=True),
    "a row that is lost": lambda s: s.say("Q4").rows.append({"type": "new", "text": "Some words"}),
    "a replaced result": replaced,
    "a rewind": rewound,
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_may_reach_back_has_the_whole_log_read(log, change):
    session = started()
    record = session.imported()
    CHANGES[change](session)
    result, short = grown(log, session, record)
    assert len(result) > len(record)
    assert not short


def test_so_has_a_log_whose_earlier_lines_have_changed(log):
    session = started()
    record = session.imported()
    log.write_bytes(session.say("Q4").data.replace(b"R0", b"R9"))
    assert excerpt.from_excerpt(record, log, None) is None


@pytest.mark.parametrize("change", ["redact", "hand off"])
def test_so_has_a_record_that_was_changed(log, change):
    session = started()
    record = session.imported()
    if change == "redact":
        record = turnrec.redact(record, entries=[id_of(record, "Q1")])
    else:
        record = Pi().handed(record)
    assert not grown(log, session.say("Q4"), record)[1]


def test_an_attachment_is_read_as_the_whole_log_has_it(log):
    def attach(session, **more):
        attachment = {"type": "hook_additional_context", "content": ["Mind the step."]}
        return session.add(rows.row, "attachment", attachment=attachment, **more)

    session = attach(ClaudeCode().say("Q"), rendered=[{"content": "Mind the step."}])
    record = session.exchange("Q1", "A1").exchange("Q2", "A2").exchange("Q3", "A3").imported()
    result, _ = grown(log, attach(session), record)
    assert result[len(record)]["kind"] == "attachment"


def test_a_sub_agent_that_is_still_at_work(log):
    session, agent = started(), ClaudeCode()
    file = log.with_suffix("") / "subagents" / "agent-a1.jsonl"
    file.parent.mkdir(parents=True)
    log.write_bytes(session.data)
    file.write_bytes(agent.add(rows.user, "Count", isSidechain=True).data)
    record = turnrec.from_format(log)
    log.write_bytes(session.say("Q4").data)
    record = turnrec.from_format(log, onto=record)
    assert "from_line" in record[-2]["meta"]
    file.write_bytes(agent.add(rows.reply, "Seven", isSidechain=True).data)
    record = turnrec.from_format(log, onto=record)
    assert spoken(entry for entry in record if "thread" in entry) == ["Count", "Seven"]


@pytest.mark.usefixtures("home")
def test_the_command_and_the_store_take_it(run, log):
    session, path = started(), log.with_name("r.turnrec.jsonl")
    log.write_bytes(session.data)
    turnrec.write(keep(log).record, path)
    log.write_bytes(session.say("Q4").data)
    assert json.loads(run("import", log, "--onto", path, "--json").stdout)["turns"] == 1
    for record in (turnrec.read(path), turnrec.read(keep(log).path)):
        assert "from_line" in record[-2]["meta"]
        assert read(record) == read(session.imported())

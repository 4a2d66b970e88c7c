import json
import shlex
import subprocess
import sys

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import context_of, jsonl
from support.originals import parts

AGENTS = list(samples.SAMPLES)


def sample(agent, name):
    return turnrec.from_format(jsonl(samples.SAMPLES[agent][name][0]).encode())


def resumed(record, agent, **options):
    log = turnrec.to_format(record, agent, **options)
    return turnrec.from_format(jsonl([log] if agent == "opencode" else log).encode())


def typed(record):
    turns = (entry for entry in record if entry.get("author") == {"kind": "human"})
    return [part["text"] for turn in turns for part in turn["parts"] if "author" not in part]


def plain(*turns):
    entries = [{"type": "header", "turnrec": "1.0", "id": "r"}]
    for role, kind, *held in turns:
        parent = entries[-1]["id"] if len(entries) > 1 else None
        entry = {"type": "turn", "id": f"t{len(entries)}", "parent": parent, "role": role}
        entries.append({**entry, "author": {"kind": kind}, "origin": "supplied", "parts": held})
    return entries


@pytest.mark.parametrize("agent", AGENTS)
def test_the_log_holds_the_context_and_nothing_after_it(agent):
    record = sample("claude-code", "parallel calls")
    order = sorted if agent == "opencode" else list  # It keeps a result with its call.
    assert order(context_of(resumed(record, agent))) == order(context_of(record))
    assert typed(resumed(record, agent, next="Next")) == ["Q1", "Next"]


@pytest.mark.parametrize("agent", AGENTS)
def test_neither_summary_nor_briefing_becomes_a_persons_words(agent):
    handed = turnrec.hand_off(sample("pi", "a compaction"), to="m", window=8000, format=agent)
    back = resumed(handed, agent)
    assert typed(back) == ["Q1", "Q2", "Q3"]
    assert [e["parts"][0]["text"] for e in back if e.get("method") == "summary"] == ["Summary"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_harnesss_prompt_gives_way_and_a_persons_does_not(agent):
    entries = plain(
        ("system", "harness", samples.text("You are another agent.")),
        ("system", "human", samples.text("No flights."), {"type": "tools", "tools": []}),
        ("user", "human", samples.text("Q1")),
    )
    rows = turnrec.to_format(turnrec.Record(entries), agent)
    assert "another agent" not in json.dumps(rows)
    assert "No flights." in json.dumps(rows)
    assert {"system", "tools"} <= {change.kind for change in rows.changes}
    pinned = {"type": "handoff", "id": "h", "parent": "t3", "to": {}, "pins": ["t1"]}
    pinned["context"] = ["t1", "t3"]
    assert "another agent" in json.dumps(
        turnrec.to_format(turnrec.Record([*entries, pinned]), agent)
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_an_open_call_is_answered_and_no_signature_is_passed_on(agent):
    thought = {"type": "reasoning", "text": "Hm", "opaque": {"issuer": "anthropic", "data": "c2ln"}}
    call = {"type": "tool_call", "call": "k:1", "name": "a.b", "arguments": "not JSON"}
    record = turnrec.Record(
        plain(("user", "human", samples.text("Q1")), ("assistant", "model", thought, call))
    )
    back = resumed(
        record, agent, recipient="anthropic/claude-opus-4-6" if agent != "codex" else None
    )
    assert parts(back, "reasoning") == []
    assert parts(back, "tool_result")[0]["call"] == parts(back, "tool_call")[0]["call"]
    assert "model" not in next(e["author"] for e in back if e.get("role") == "assistant")


def test_codex_gets_its_own_encrypted_summary_back():
    rows = [samples.meta(model_provider="openai"), *samples.CODEX["a remote compaction"][0][1:]]
    record = turnrec.from_format(jsonl(rows).encode())
    assert context_of(resumed(record, "codex"))[-1] == "sealed"
    assert context_of(resumed(record, "pi"))[-1] == "A2"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_record_with_nothing_to_resume_is_refused(agent):
    record = turnrec.Record(plain(("system", "harness", samples.text("Prompt"))))
    with pytest.raises(turnrec.Error, match="no message to resume from"):
        turnrec.to_format(record, agent)


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize("agent", AGENTS)
def test_the_commands_take_nothing_from_the_transcript(agent, run, tmp_path, monkeypatch):
    project, home = tmp_path / "it's $(here)", tmp_path / "my home"
    project.mkdir()
    monkeypatch.chdir(project)
    original = jsonl([samples.header(cwd="/elsewhere", id="../x"), *samples.FOUR[1:]])
    options = ("--format", agent, "-o", "a; b.jsonl", "--recipient", "x/$(touch y)")
    result = run("export", "-", *options, "--json", input=original)
    report, log = json.loads(result.stdout), project / "a; b.jsonl"
    *placing, command = report["commands"]
    assert "/elsewhere" not in log.read_text()
    assert agent == "gemini-cli" or json.dumps(str(project)) in log.read_text()
    words = {
        "claude-code": ["claude", "--resume", report["session"]],
        "codex": ["codex", "resume", report["session"]],
        "pi": ["pi", "--session", str(log)],
        "gemini-cli": ["gemini", "--session-file", str(log)],
        "opencode": ["opencode", "--session", report["session"]],
    }
    assert shlex.split(command) == words[agent]
    if agent == "opencode":
        assert shlex.split(placing.pop()) == ["opencode", "import", str(log)]
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    subprocess.run(["sh", "-ec", "\n".join(placing)], env=environment, check=True)
    copies = [file.read_text() for file in home.rglob(f"*{report['session']}.jsonl")]
    assert copies == ([log.read_text()] if agent in ("claude-code", "codex") else [])
    assert list(project.iterdir()) == [log]


def test_the_advice_stays_out_of_the_log(run):
    options = ("--format", "pi", "--recipient", "openai/gpt-5.5")
    result = run("export", "-", *options, input=jsonl(samples.FOUR))
    assert len([json.loads(line) for line in result.stdout.splitlines()]) == 5
    assert "Save this as session.jsonl" in result.stderr
    assert result.stderr.endswith(" --model openai/gpt-5.5\n")


@pytest.mark.parametrize("format", [*AGENTS, "atif"])
def test_harness_text_stays_the_harnesss(format):
    asked = [samples.text("<ide_opened_file>a.txt</ide_opened_file>"), samples.text("Q1")]
    rows = [
        samples.user(1, None, asked),
        samples.reply(2, 1, "A1"),
        samples.user(3, 2, "Words without markup", isMeta=True),
        samples.user(4, 3, "<command-name>/plan</command-name><command-args>Q2</command-args>"),
    ]
    record = turnrec.from_format(rows)
    back = turnrec.from_format(turnrec.to_format(record, format), strict=True)
    assert samples.credited(back) == samples.credited(record)
    assert samples.persons(back) == ["Q1", "Q2"]

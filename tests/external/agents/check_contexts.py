"""After import, the context is what the real agent sends next."""

import json

import pytest

import turnrec
from external.agents.sent import conversation, pieces
from external.agents.server import THINK
from support import agent_samples as samples
from support import opencode_samples
from support.originals import losses
from turnrec._formats.claude_code.sessions import project_folder

CODEX = ("codex", "exec", "--skip-git-repo-check")


@pytest.mark.parametrize(("agent", "name"), samples.CASES)
def test_the_samples_are_right(machine, agent, name):
    rows, expected = samples.SAMPLES[agent][name]
    id, project = samples.SESSION, project_folder(str(machine.project))
    path, command = {
        "claude-code": (f".claude/projects/{project}/{id}.jsonl", ("claude", "-r", id, "-p")),
        "codex": (
            f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl",
            (*CODEX, "resume", id),
        ),
        "pi": ("log.jsonl", ("pi", "--session", machine.home / "log.jsonl", "-p")),
        "gemini-cli": ("log.jsonl", ("gemini", "--session-file", machine.home / "log.jsonl", "-p")),
        "opencode": ("log.json", ("opencode", "run", "--session", opencode_samples.SESSION)),
    }[agent]
    machine.write(path, samples.jsonl(rows))
    if agent == "opencode":
        machine.output("opencode", "import", machine.home / path)
    assert conversation(pieces(machine.run(*command, "Next"))) == [*conversation(expected), "Next"]


def agrees(machine, agent, *command):
    """Imports the agent's newest log, and compares that with what the agent then sends."""
    record = turnrec.from_format(machine.logs(agent)[-1])
    assert losses(record) == {}
    ours = samples.context_of(record)
    request = machine.run(*command, "Next")
    assert conversation(pieces(request)) == [*conversation(ours), "Next"]
    # The harness's own words may have moved, and are all there. So is its system prompt.
    system = record[record.context().items[0].id]
    assert system["role"] == "system"
    ours += [part["text"] for part in system["parts"] if "text" in part and agent != "codex"]
    for words in ours:
        assert json.dumps(words.strip())[1:-1] in json.dumps(request) or words == "call"
    return record


def requests(record):
    return [
        entry["parts"][0]["text"] for entry in record if entry.get("author") == {"kind": "human"}
    ]


def summaries(record):
    return [entry for entry in record if entry.get("method") == "summary"]


def test_a_log_that_claude_code_wrote(machine):
    for name in "ab":
        (machine.project / name).write_text(f"File {name}")
    task = {"description": "Count", "prompt": "Count the files.", "run_in_background": False}
    machine.server.script = [
        [THINK, "Looking.", *[("Read", {"file_path": str(machine.project / n)}) for n in "ab"]],
        [("Agent", {**task, "subagent_type": "general-purpose"})],
    ]
    machine.run("claude", "-p", "First")
    record = agrees(machine, "claude-code", "claude", "-c", "-p")
    assert sum("spawned_by" in entry for entry in record) == 1
    machine.server.script = [["<summary>Two files were read.</summary>"]]
    machine.run("claude", "-c", "-p", "/compact")
    agrees(machine, "claude-code", "claude", "-c", "-p")
    record = agrees(machine, "claude-code", "claude", "-c", "-p")
    assert "Two files were read." in summaries(record)[0]["parts"][0]["text"]
    assert requests(record) == ["First", "Next", "Next"]


def test_a_log_that_codex_wrote(machine):
    calls = [("exec_command", {"cmd": f"echo {word}"}) for word in ("one", "two")]
    machine.server.script = [[THINK, "Looking.", *calls]]
    machine.run(*CODEX, "First")
    agrees(machine, "codex", *CODEX, "resume", "--last")
    machine.run(*CODEX, "-c", "model_auto_compact_token_limit=50", "resume", "--last", "Third")
    agrees(machine, "codex", *CODEX, "resume", "--last")
    machine.run(*CODEX, "fork", machine.logs("codex")[0].stem[-36:], "Forked")
    record = agrees(machine, "codex", *CODEX, "resume", machine.logs("codex")[-1].stem[-36:])
    assert len(summaries(record)) == 1
    assert requests(record) == ["First", "Next", "Third", "Next", "Forked"]


def test_a_log_that_pi_wrote(machine):
    calls = [("bash", {"command": f"echo {word}"}) for word in ("one", "two")]
    machine.server.script = [[THINK, "Looking.", *calls]]
    machine.run("pi", "-p", "First")
    agrees(machine, "pi", "pi", "-c", "-p")
    machine.run("pi", "-c", "-p", "A request that is long enough to be kept")
    machine.converse(
        ("pi", "-c", "--mode", "rpc"),
        ({"type": "compact"}, '"command":"compact"'),
        ({"type": "bash", "command": "echo three"}, '"command":"bash"'),
    )
    assert len(summaries(agrees(machine, "pi", "pi", "-c", "-p"))) == 1

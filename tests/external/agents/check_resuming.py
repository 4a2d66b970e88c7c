"""Each real agent resumes from a handoff of another's log, by the commands that `export` prints."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import turnrec
from external.agents.programs import MODELS
from external.agents.sent import conversation, pieces
from external.agents.server import THINK
from support import agent_samples as samples
from turnrec._formats import anthropic, gemini, openai_responses
from turnrec._formats.anthropic.check import AnthropicCheck
from turnrec._formats.gemini.check import GeminiCheck
from turnrec._formats.openai_responses.check import ResponsesCheck

PAIRS = list(itertools.permutations(MODELS, 2))
REAL = {
    "claude-code": "claude-code/long-manual-compact.jsonl",
    "codex": "codex/tools-and-patches.jsonl",
    "pi": "pi/v1-two-compactions.jsonl",
    "gemini-cli": "gemini-cli/single-json-subagent-call.json",
    "opencode": "opencode/tools-and-task.json",
}


def command(machine, *words):
    done = subprocess.run(
        [sys.executable, "-m", "turnrec", *map(str, words)],
        env=machine.environment,
        cwd=machine.project,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def resume(machine, original, agent, *options):
    """The handoff, and the request that the agent then made."""
    handed = machine.project / "handed.turnrec.jsonl"
    to = ("--to", MODELS[agent], "--format", agent, "--window", 32000)
    command(machine, "handoff", original, *to, *options, "-o", handed)
    report = command(machine, "export", handed, "--format", agent, "-o", "a log.jsonl", "--json")
    script = "\n".join(json.loads(report)["commands"])
    # The printed command is for a terminal. This is the same for one request.
    script = script.replace("codex resume", "codex exec --skip-git-repo-check resume")
    script = script.replace("opencode --session", "opencode run --session")
    script += " Next" if agent in ("codex", "opencode") else " -p Next"
    request = machine.run("sh", "-ec", script)
    record = turnrec.read(handed)
    assert request["model"] == MODELS[agent].split("/")[1]

    api, name, check = {
        "codex": ("openai-responses", "input", ResponsesCheck(openai_responses.PROFILE)),
        "gemini-cli": ("gemini", "contents", GeminiCheck(gemini.PROFILE)),
    }.get(agent, ("anthropic", "messages", AnthropicCheck(anthropic.PROFILE)))
    sent = conversation(pieces(request))
    if agent == "claude-code" and sent[-2] == "No response requested.":
        del sent[-2]  # Its own reply, where a log does not end on one.
    # The API's exporter is separate code, and says what the handoff's context comes to.
    expected = conversation(pieces(turnrec.to_format(record, api, next="Next")))
    assert "".join("".join(sent).split()) == "".join("".join(expected).split())
    messages = [each for each in request[name] if each.get("role") != "system"]
    assert check.run({name: messages}) == []
    return record, request


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_from_a_log_that_the_other_wrote(machine, first, second):
    (machine.project / "notes").write_text("The ferry leaves at nine.")
    call, start = {
        "claude-code": (("Read", {"file_path": str(machine.project / "notes")}), ("claude", "-p")),
        "codex": (
            ("exec_command", {"cmd": "cat notes"}),
            ("codex", "exec", "--skip-git-repo-check"),
        ),
        "pi": (("bash", {"command": "cat notes"}), ("pi", "-p")),
        "gemini-cli": (("read_file", {"file_path": "notes"}), ("gemini", "-p")),
        "opencode": (("bash", {"command": "cat notes"}), ("opencode", "run")),
    }[first]
    machine.server.script = [[THINK, "Looking.", call], ["At nine."]]
    machine.run(*start, "When is the ferry? No flights.")
    (log,) = machine.logs(first)
    original = turnrec.from_format(log)
    handed, request = resume(machine, log, second)
    sent = json.dumps(request)
    for words in ("No flights.", "Looking.", "The ferry leaves at nine.", "At nine."):
        assert words in sent
    assert "signed1" not in sent
    assert "sealed1" not in sent
    if first not in ("gemini-cli", "opencode"):  # Their logs hold no system prompt.
        assert original[1]["role"] == "system"
        assert json.dumps(original[1]["parts"][0]["text"][:60])[1:-1] not in sent
    if second in ("gemini-cli", "opencode"):
        comes_back(machine, handed, request, first, second)


def comes_back(machine, handed, request, first, second):
    """The log that the agent has now written imports as what it sent, and joins the record."""
    log = machine.logs(second)[-1]
    back, reply = turnrec.from_format(log, strict=True), f"Reply {len(machine.server.requests)}."
    assert conversation(samples.context_of(back)) == [*conversation(pieces(request)), reply]
    assert samples.persons(back) == [*samples.persons(handed), "Next"]
    for record in (back, whole := turnrec.from_format(log, onto=handed)):
        models = [each["author"].get("model") for each in record if each.get("role") == "assistant"]
        assert models == [MODELS[each].split("/")[1] for each in (first, first, second)]
    assert conversation(samples.context_of(whole)) == [
        *conversation(samples.context_of(handed)),
        "Next",
        reply,
    ]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_from_a_long_real_log(machine, corpus, first, second):
    record, _ = resume(machine, corpus / REAL[first], second)
    assert record[record.tip]["budget"]["used"] > (
        1000 if first in ("gemini-cli", "opencode") else 5000
    )


@pytest.mark.parametrize("agent", MODELS)
def test_from_quoted_history_with_an_image(machine, agent):
    source = {"type": "base64", "media_type": "image/png", "data": samples.PNG}
    rows = [samples.user(1, None, [{"type": "image", "source": source}]), *samples.PARALLEL[1:]]
    machine.write("log.jsonl", samples.jsonl(rows))
    _, request = resume(machine, machine.home / "log.jsonl", agent, "--quote")
    assert samples.PNG[:11] in json.dumps(request)


def test_claude_code_in_a_folder_with_a_long_name(machine):
    machine.project = Path(machine.project, "é🚂" + "x" * 120, "y" * 120)
    os.makedirs(machine.project)
    machine.run("claude", "-p", "First")
    machine.write("log.jsonl", samples.jsonl(samples.FOUR))
    resume(machine, machine.home / "log.jsonl", "claude-code")
    assert len({log.parent for log in machine.logs("claude-code")}) == 1

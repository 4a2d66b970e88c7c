"""With `turnrec hook` installed, the real agents' sessions are recorded and keep their rules."""

import json
import subprocess
import sys

import turnrec
from external.agents.sent import pieces

RULE = "Never touch the vendor folder."
SUMMARY = "<summary>They looked at some files.</summary>"
CODEX = ("codex", "exec", "--skip-git-repo-check")


def turnrec_in(machine, *arguments):
    command = [sys.executable, "-m", "turnrec", *arguments]
    options = {"env": machine.environment, "cwd": machine.project, "text": True}
    return subprocess.run(command, **options, capture_output=True, check=True).stdout


def records(machine):
    return sorted(machine.home.glob(".local/share/turnrec/records/*"))


def compact(machine):
    """The request after a compaction whose summary has no rule."""
    machine.server.script = [[SUMMARY]]
    machine.run("claude", "-c", "-p", "/compact")
    request = machine.run("claude", "-c", "-p", "Go on.")
    assert "They looked at some files." in json.dumps(request)
    return request


def test_without_the_hook_claude_code_loses_the_rule(machine):
    turnrec_in(machine, "hook", "install", "claude-code")
    turnrec_in(machine, "hook", "uninstall", "claude-code")
    machine.run("claude", "-p", RULE)
    machine.run("claude", "-c", "-p", "Look at the files.")
    assert RULE not in json.dumps(compact(machine))
    assert records(machine) == []


def test_with_the_hook_the_rule_is_in_the_next_request(machine):
    turnrec_in(machine, "hook", "install", "claude-code")
    machine.server.script = [["The port is 8143."]]
    machine.run("claude", "-p", RULE)
    machine.run("claude", "-c", "-p", "Look at the files. " + "言葉😀 words " * 4000)
    for _ in range(2):
        request = compact(machine)
        assert json.dumps(request).count(RULE) == 1
    assert "8143" not in json.dumps(request)

    # The text is near the limit, and arrives to its last line.
    [context] = [words for words in pieces(request) if RULE in words]
    assert len(context) > 5000
    [search] = [line for line in context.splitlines() if line.endswith("'WORDS'")]
    machine.server.script = [[("Bash", {"command": search.replace("WORDS", "the port is")})]]
    request = machine.run("claude", "-c", "--allowedTools=Bash", "-p", "Which port?")
    assert "The port is 8143." in json.dumps(request)
    assert json.dumps(request).count(RULE) == 1

    [path] = records(machine)
    turns = [entry for entry in turnrec.read(path) if "role" in entry and RULE in json.dumps(entry)]
    assert [turn["author"]["kind"] for turn in turns] == ["human", "harness", "harness"]
    assert "Which port?" in path.read_text()
    assert not list(machine.home.glob(".local/share/turnrec/failures/*"))


def test_the_same_after_a_compaction_in_the_midst_of_work(machine):
    turnrec_in(machine, "hook", "install", "claude-code")
    machine.run("claude", "-p", RULE)
    machine.run("claude", "-c", "-p", "Look at the files.")
    machine.environment["CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"] = "0.01"
    machine.server.script = [[SUMMARY]]
    request = json.dumps(machine.run("claude", "-c", "-p", "Go on."))
    assert "They looked at some files." in request
    assert request.count(RULE) == 1


def test_codex_does_not_run_the_hook_until_it_is_trusted(machine):
    assert "/hooks" in turnrec_in(machine, "hook", "install", "codex")
    machine.run(*CODEX, RULE)
    assert records(machine) == []

"""With `turnrec hook` installed, the real agents' sessions are recorded and keep their rules."""

import json
import subprocess
import sys

import pytest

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
    machine.server.script = [["The host is QUINCE."]]
    machine.run("claude", "-p", RULE)
    machine.run("claude", "-c", "-p", "Look at the files. " + "言葉😀 words " * 4000)
    for _ in range(2):
        request = compact(machine)
        assert json.dumps(request).count(RULE) == 1
    assert "QUINCE" not in json.dumps(request)

    # The text is near the limit, and arrives to its last line.
    [context] = [words for words in pieces(request) if RULE in words]
    assert len(context) > 5000
    [search] = [line for line in context.splitlines() if line.endswith("'WORDS'")]
    machine.server.script = [[("Bash", {"command": search.replace("WORDS", "the host is")})]]
    request = machine.run("claude", "-c", "--allowedTools=Bash", "-p", "Which host?")
    assert "The host is QUINCE." in json.dumps(request)
    assert json.dumps(request).count(RULE) == 1

    [path] = records(machine)
    turns = [entry for entry in turnrec.read(path) if "role" in entry and RULE in json.dumps(entry)]
    assert [turn["author"]["kind"] for turn in turns] == ["human", "harness", "harness"]
    assert "Which host?" in path.read_text()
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


def trust_in_codex(machine):
    """As the person would, with the requests that Codex's /hooks screen makes."""
    with machine.start("timeout", 180, "codex", "app-server") as server:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin)
            server.stdin.flush()
            answers = (json.loads(line) for line in server.stdout if line.startswith("{"))
            return next(each for each in answers if each.get("id") == method)["result"]

        ask("initialize", clientInfo={"name": "check", "version": "1"})
        [listed] = ask("hooks/list", cwds=[str(machine.project)])["data"]
        assert (len(listed["hooks"]), listed["warnings"]) == (3, [])
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        ask("config/batchWrite", edits=[edit])
        server.communicate()


def compact_codex(machine):
    """The same for Codex. It keeps the person's newest 20,000 tokens, so more follow the rule."""
    machine.run(*CODEX, RULE)
    machine.run(*CODEX, "resume", "--last", "Look at the files. " + "言葉😀 words " * 6000)
    machine.server.script = [[SUMMARY]]
    limit = "model_auto_compact_token_limit=50"
    request = machine.run(*CODEX, "-c", limit, "resume", "--last", "Go on.")
    assert "They looked at some files." in json.dumps(request)
    return request


def test_codex_loses_the_rule_until_the_hook_is_trusted(machine):
    assert "/hooks" in turnrec_in(machine, "hook", "install", "codex")
    assert RULE not in json.dumps(compact_codex(machine))
    assert records(machine) == []


def test_once_it_is_trusted_the_rule_is_in_codexs_next_request(machine):
    turnrec_in(machine, "hook", "install", "codex")
    with pytest.raises(subprocess.CalledProcessError):
        turnrec_in(machine, "hook", "status")
    trust_in_codex(machine)
    assert "codex: installed, and it works" in turnrec_in(machine, "hook", "status")
    [context] = [words for words in pieces(compact_codex(machine)) if RULE in words]
    assert len(context.encode()) > 6000
    assert "truncated" not in context
    assert context.endswith(" ID")
    [path] = records(machine)
    assert "Go on." in path.read_text()

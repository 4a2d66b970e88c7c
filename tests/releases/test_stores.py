"""The data folder of a release opens, whole, in every later one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import turnrec
from support.homes import files, put, save
from support.secrets import assert_gone
from support.sessions import ClaudeCode, Codex, GeminiCli, spoken
from turnrec._sessions.folder import links, records, root

pytestmark = pytest.mark.slow
PIN = "4829x37"


def going_on(agent, log):
    session = agent()
    session.rows = list(map(json.loads, Path(log).read_text().splitlines()))
    return session


@pytest.mark.parametrize("release", [Path("60f78a4")], ids=str)
def test_every_session_goes_on_in_its_record(source, home, run, monkeypatch):
    def released(*arguments, input=None):
        command, variables = [sys.executable, "-m", "turnrec"], {"PYTHONPATH": str(source)}
        options = {"env": os.environ | variables, "input": input, "text": True}
        return subprocess.check_output([*command, *map(str, arguments)], **options)

    def event(log):
        return json.dumps({"hook_event_name": "Stop", "transcript_path": str(log)})

    def resumed(log, agent):
        return json.loads(released("resume", log, "--in", agent, "--no-start", "--json"))["log"]

    monkeypatch.chdir(home)
    first = ClaudeCode().exchange(f"The PIN is {PIN}.", "Noted.")
    logs = {"first": put("claude-code", first.rows, "first")}
    released("hook", input=event(logs["first"]))
    (path,) = records()
    released("redact", path, "--match", PIN, "--keep-rest", "-o", "clean.turnrec.jsonl")
    Path("clean.turnrec.jsonl").replace(path)
    sessions = {"first": first}
    # The second and the third are in Gemini CLI, which drops our mark and gives a new id.
    for name, agent in (("second", GeminiCli), ("third", GeminiCli), ("fourth", Codex)):
        session = sessions[name] = going_on(agent, resumed(logs["first"], agent.format))
        if agent is GeminiCli:
            session.rows[0] = {**session.rows[0], "sessionId": name, "turnrecExport": None}
        logs[name] = save(home / f"{name}.jsonl", session.rows)
        if name == "second":
            save(logs[name], session.exchange("Before.", "Yes.").rows)
            released("hook", input=event(logs[name]))
    stored, before = turnrec.read(path), files(root())
    assert any(re.fullmatch("[0-9a-f]{64}", each.name) for each in links().iterdir())

    assert run("resume", logs["first"], "--in", "pi", "--dry-run").exit_code == 0
    assert files(root()) == before
    for name, session in sessions.items():
        length = len(turnrec.read(path))
        save(logs[name], session.exchange(f"On in the {name}.", "Yes.").rows)
        assert run("hook", input=event(logs[name])).output == ""
        assert spoken(turnrec.read(path)[length:]) == [f"On in the {name}.", "Yes."]
    assert records() == [path]
    migrated = turnrec.read(path)
    assert migrated[len(stored) - 1]["digest"] == stored.digest
    assert [each.get("parts") for each in migrated[: len(stored)]] == [
        e.get("parts") for e in stored
    ]
    assert b"sha256" in before[path]
    assert b"sha256" not in path.read_bytes()
    assert [each.name for each in links().iterdir()] == [
        path.name.replace(".turnrec.jsonl", ".json")
    ]
    assert_gone(PIN, root())

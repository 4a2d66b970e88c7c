"""One record goes through the real agents, and each of their logs continues it."""

import json
import shutil

import pytest

import turnrec
from external.agents.programs import MODELS
from external.agents.server import THINK
from support.sessions import id_of, long_session, spoken

CALLS = {
    "claude-code": ("Bash", {"command": "echo nine"}),
    "codex": ("exec_command", {"cmd": "echo nine"}),
    "pi": ("bash", {"command": "echo nine"}),
}


@pytest.mark.parametrize("marks", [True, False])
def test_through_every_agent_and_back(machine, monkeypatch, marks):
    monkeypatch.chdir(machine.project)
    record = long_session().imported()
    pin, logs = id_of(record, "No flights, ever."), []
    for hop, agent in enumerate(["codex", "pi", "claude-code", "codex"]):
        record = turnrec.hand_off(record, to=MODELS[agent], format=agent, window=5000, pins=pin)
        rows = turnrec.to_format(record, agent)
        if not marks:
            del rows[0]["turnrecExport"]
        saved = machine.project / "session.jsonl"
        saved.write_text("".join(json.dumps(row) + "\n" for row in rows))
        script = "\n".join(rows.commands)
        script = script.replace("codex resume", "codex exec --skip-git-repo-check resume")
        for said in (f"Rule{hop}", "ok"):
            machine.server.script = [[THINK, "Looking.", CALLS[agent]], [f"Heard {said}."]]
            request = machine.run("sh", "-ec", script + f"{' -p' * (agent != 'codex')} {said}")
            log = saved if agent == "pi" else machine.logs(agent)[-1]
            before, record = record, turnrec.from_format(log, onto=record)
            added = spoken(record[len(before) :])
            assert (len(added), added[0], added[-1]) == (4, said, f"Heard {said}.")
        logs.append(shutil.copy(log, machine.home / f"hop{hop}.jsonl"))
        assert json.dumps(request).count("you are taking over") == 1
        assert all(f"Rule{each}" in json.dumps(request) for each in range(hop + 1))
    assert all(turnrec.from_format(log, onto=record) is record for log in logs)
    replies = [entry for entry in record if entry.get("origin") == "generated"]
    assert all("model" in reply["author"] for reply in replies)

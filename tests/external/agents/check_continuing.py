"""One record goes through the real agents, and each of their logs continues it."""

import json
import shutil

import pytest

import turnrec
from external.agents.programs import MODELS
from external.agents.server import THINK
from support.sessions import id_of, long_session, spoken
from turnrec._convert.export import exported

CALLS = {
    "claude-code": ("Bash", {"command": "cat notes"}),
    "codex": ("exec_command", {"cmd": "cat notes"}),
    "pi": ("bash", {"command": "cat notes"}),
    "gemini-cli": ("read_file", {"file_path": "notes"}),
    "opencode": ("bash", {"command": "cat notes"}),
}


def requests(agent, commands):
    """The scripts for a first and a second request, less their words."""
    script = "\n".join(commands)
    script = script.replace("codex resume", "codex exec --skip-git-repo-check resume")
    script = script.replace("opencode --session", "opencode run --session")
    script += "" if agent in ("codex", "opencode") else " -p"
    return script, "gemini -r latest -p" if agent == "gemini-cli" else script.splitlines()[-1]


@pytest.mark.parametrize(
    ("agents", "marks"),
    [
        ("codex pi claude-code codex", True),
        ("codex pi claude-code codex", False),
        ("opencode gemini-cli", True),
    ],
)
def test_through_the_agents_and_back(machine, monkeypatch, agents, marks):
    monkeypatch.chdir(machine.project)
    monkeypatch.setenv("CODEX_HOME", str(machine.home / ".codex"))  # The export reads its provider.
    (machine.project / "notes").write_text("The ferry leaves at nine.")
    record = long_session().imported()
    pin, logs = id_of(record, "No flights, ever."), []
    for hop, agent in enumerate(agents.split()):
        record = turnrec.hand_off(record, to=MODELS[agent], format=agent, window=5000, pins=pin)
        made = exported(record, agent, next=None, history=False, recipient=None)
        rows = [made.value] if isinstance(made.value, dict) else made.value
        if not marks:
            del rows[0]["turnrecExport"]
        saved = machine.project / "session.jsonl"
        saved.write_text("".join(json.dumps(row) + "\n" for row in rows))
        for script, said in zip(
            requests(agent, made.details["commands"]), (f"Rule{hop}", "ok"), strict=True
        ):
            machine.server.script = [[THINK, "Looking.", CALLS[agent]], [f"Heard {said}."]]
            request = machine.run("sh", "-ec", f"{script} {said}")
            log = saved if agent == "pi" else machine.logs(agent)[-1]
            before, record = record, turnrec.from_format(log, onto=record)
            added = spoken(record[len(before) :])
            assert (len(added), added[0], added[-1]) == (4, said, f"Heard {said}."), added
        logs.append(shutil.copy(log, machine.home / f"hop{hop}.jsonl"))
        assert json.dumps(request).count("you are taking over") == 1
        assert all(f"Rule{each}" in json.dumps(request) for each in range(hop + 1))
    assert all(turnrec.from_format(log, onto=record) is record for log in logs)
    replies = [entry for entry in record if entry.get("origin") == "generated"]
    assert all("model" in reply["author"] for reply in replies)

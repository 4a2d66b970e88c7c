"""PowerShell runs the commands that are written for Windows. Wine has none, so this is Linux's."""

import json
import os
import shutil
import subprocess

import pytest

from support.sessions import ClaudeCode
from support.shells import COMMON, EXPANDING, printed, printer
from turnrec import _shell
from turnrec._handoff.briefing import recall_commands
from turnrec._sessions.folder import records

POWERSHELL = shutil.which("pwsh")


@pytest.fixture(autouse=True)
def as_on_windows(home, monkeypatch):
    monkeypatch.setattr(_shell, "WINDOWS", True)
    monkeypatch.setattr(_shell, "find_program", lambda _: POWERSHELL)
    for name in ("POWERSHELL_TELEMETRY_OPTOUT", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PATH", f"{os.path.dirname(POWERSHELL)}:/usr/bin:/bin")


@pytest.mark.parametrize("folder", ["plain", "it's R&D (x86)", "it's $(exit) `a \u2019\u201c"])
def test_the_program_gets_each_word(tmp_path, folder):
    words = [*COMMON, *EXPANDING, "it's $1", 'a "b"']
    line = _shell.command_line([*printer(tmp_path / folder), *words])
    assert printed(_shell.in_shell(line)) == words


def test_the_hook_gets_its_event_and_the_models_commands_run(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "it's my data"))
    log = tmp_path / "log.jsonl"
    log.write_bytes(ClaudeCode().exchange("Which port?", "The port is 8143.").data)
    event = {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": str(log)}
    hook = _shell.in_shell(_shell.command_line([*_shell.turnrec_command(), "hook"]))
    assert "Which port?" in str(printed(hook, input=json.dumps(event).encode()))
    # That process does not take itself to be on Windows, so its own lines are for a POSIX shell.
    search = recall_commands(*records()).splitlines()[-2]
    assert b"8143" in subprocess.check_output(_shell.in_shell(search.replace("WORDS", "port")))


@pytest.mark.parametrize(("agent", "folder"), [("claude-code", ".claude"), ("codex", "it's [x]")])
def test_an_export_is_copied_once(run, home, tmp_path, monkeypatch, agent, folder):
    monkeypatch.setenv("CODEX_HOME", str(home / "it's [x]"))
    log = tmp_path / "it's $a [log].jsonl"
    session = ClaudeCode().exchange("Hello.", "Hello!").data
    report = json.loads(
        run("export", "-", "--format", agent, "-o", log, "--json", input=session).stdout
    )
    copying = _shell.in_shell("\n".join(report["commands"][:-1]))
    subprocess.run(copying, check=True)
    [copy] = (home / folder).rglob(f"*{report['session']}.jsonl")
    assert copy.read_bytes() == log.read_bytes()
    copy.write_text("The agent went on.")
    assert subprocess.run(copying).returncode
    assert copy.read_text() == "The agent went on."

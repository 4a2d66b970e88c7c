"""`hook status` says what is installed, and tries it."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.homes import files
from support.sessions import ClaudeCode
from support.systems import WINDOWS, WINE
from turnrec._sessions import folder, hook_status, store
from turnrec._shell import command_line

EVENTS = ["SessionStart", "Stop", "SessionEnd"]


@pytest.fixture
def status(run, home, monkeypatch):
    if WINE:  # It has no PowerShell, and cmd reads these commands alike.
        monkeypatch.setattr(hook_status, "in_shell", lambda line: f'cmd /d /s /c "{line}"')
    elif WINDOWS:
        monkeypatch.setenv("PATH", os.environ["SYSTEMROOT"] + "/System32/WindowsPowerShell/v1.0")
        monkeypatch.setenv("PATHEXT", ".EXE")

    def status(agent):
        result = run("hook", "status", "--json")
        [found] = [each for each in json.loads(result.stdout)["agents"] if each["agent"] == agent]
        assert result.exit_code == bool(found["problems"])
        return found

    return status


@pytest.fixture
def untried(monkeypatch):
    monkeypatch.setattr(hook_status, "_try", lambda *_: None)


def put(home, command, events=EVENTS, **others):
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks, **others}))


def trust(home, **changed):
    lines = []
    for event in ("session_start", "stop", "session_end"):
        key = json.dumps(f"{home / '.codex' / 'hooks.json'}:{event}:0:0")
        lines += [f"[hooks.state.{key}]", 'trusted_hash = "sha256:00"', changed.get(event, "")]
    (home / ".codex/config.toml").write_text("\n".join(lines))


def test_with_nothing_installed_it_says_so_and_writes_nothing(run, home):
    result = run("hook", "status")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[::2] == ["claude-code: not installed", "codex: not installed"]
    assert not list(home.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_an_installed_hook_works_and_no_file_changes(run, status, home, agent):
    store.update(ClaudeCode().exchange("Mine.", "Done.").data)
    run("hook", "install", agent)
    if agent == "codex":
        trust(home)
    before = files(home)
    found = status(agent)
    assert (found["events"], found["problems"]) == (EVENTS, [])
    assert files(home) == before


@pytest.mark.slow
def test_a_turnrec_that_has_moved_is_found_out(status, home):
    put(home, command_line([home / "gone" / "turnrec", "hook"]))
    [problem] = status("claude-code")["problems"]
    assert "ended with status" in problem
    assert "turnrec hook install claude-code" in problem


@pytest.mark.slow
def test_a_command_that_succeeds_and_does_nothing_is_found_out(status, home):
    put(home, command_line([Path(sys.executable), "-c", "pass", "turnrec", "hook"]))
    [problem] = status("claude-code")["problems"]
    assert "gave no answer" in problem


@pytest.mark.slow
def test_a_store_that_cannot_be_written_is_found_out(run, status):
    run("hook", "install", "claude-code")
    folder.root().parent.mkdir(parents=True)
    folder.root().write_text("not a folder")
    [problem] = status("claude-code")["problems"]
    assert problem.startswith("Its command failed")


@pytest.mark.usefixtures("untried")
def test_missing_events_and_hooks_that_are_switched_off_are_named(run, status, home):
    put(home, "KEY=s3cret turnrec hook", ["Stop"], disableAllHooks=True)
    missing, off = status("claude-code")["problems"]
    assert ("SessionStart or SessionEnd" in missing, "disableAllHooks" in off) == (True, True)
    shown = run("hook", "status").output
    assert ("claude-code: it does not work" in shown, "s3cret" in shown) == (True, False)


@pytest.mark.usefixtures("untried")
def test_codex_must_have_trusted_each_hook_and_left_it_on(run, status, home):
    run("hook", "install", "codex")
    assert "/hooks" in status("codex")["problems"][0]
    trust(home, stop="enabled = false")
    assert "/hooks" in status("codex")["problems"][0]
    trust(home, session_end="[features]\nhooks = false")
    assert "features.hooks" in status("codex")["problems"][0]
    trust(home)
    assert status("codex")["problems"] == []


def test_damaged_settings_are_a_problem(status, home):
    (home / ".codex").mkdir()
    (home / ".codex/hooks.json").write_text("{")
    assert "hooks.json:1: it is not JSON" in status("codex")["problems"][0]

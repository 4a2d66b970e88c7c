"""`hook install` and `uninstall` change our own lines, and no others."""

import json
import shlex
import subprocess

import pytest

from support.systems import WINDOWS, has_mode, needs_symlinks

FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
OURS = "turnrec.exe hook" if WINDOWS else "turnrec hook"
THEIRS = {"type": "command", "command": "notify-send 'done ]}'"}
SETTINGS = {
    "env": {"KEY": "s3cret", "NAME": "Zoë"},
    "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": [{"matcher": "x", "hooks": [THEIRS]}]},
    "model": "opus",
}
SPELLINGS = {
    "two spaces": json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n",
    "tabs": json.dumps(SETTINGS, indent="\t"),
    "windows": "\ufeff" + json.dumps(SETTINGS, indent=4).replace("\n", "\r\n") + "\r\n",
    "one line": json.dumps(SETTINGS, separators=(",", ":")),
    "by hand": '{\n   "allow" : [ "a","b" ],\n\n   "n": 1.50e1 , "n": 2\n}\n\n',
    "no members": "{}",
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / FILES["claude-code"]


def commands(path):
    events = json.loads(path.read_bytes()).get("hooks", {})
    return {e: [h["command"] for g in groups for h in g["hooks"]] for e, groups in events.items()}


@pytest.mark.parametrize("agent", FILES)
def test_a_new_file_gets_a_command_that_runs(run, home, agent):
    result = run("hook", "install", agent)
    found = commands(home / FILES[agent])
    assert list(found) == ["SessionStart", "Stop", "SessionEnd"]
    assert json.loads((home / FILES[agent]).read_text())["hooks"]["Stop"][0]["hooks"][0]["async"]
    assert result.stdout.splitlines()[:3] == [f"+ {e}: {found[e][0]}" for e in found]
    assert ("/hooks" in result.stdout.splitlines()[-2]) == (agent == "codex")
    assert [path for path in home.rglob("*") if path.is_file()] == [home / FILES[agent]]
    ran = subprocess.run(shlex.split(found["Stop"][0]), input=b"", capture_output=True)
    assert (ran.returncode, ran.stdout) == (0, b"")
    assert b"hook event" in ran.stderr


@pytest.mark.parametrize("name", SPELLINGS)
def test_all_else_is_kept_to_the_byte(run, settings, name):
    before = SPELLINGS[name].encode()
    settings.write_bytes(before)
    settings.chmod(0o640)
    shown = run("hook", "install", "claude-code").stdout
    after = settings.read_bytes()
    assert commands(settings)["Stop"][-1].endswith(OURS)
    assert "nothing was changed" in run("hook", "install", "claude-code").stdout
    assert settings.read_bytes() == after
    for said in ("removed the hook", "nothing was changed"):
        shown += (output := run("hook", "uninstall", "claude-code").stdout)
        assert said in output
        assert settings.read_bytes() == before
    assert not [each for each in ("s3cret", "opus", "notify", "allow") if each in shown]
    assert has_mode(settings, 0o640)


@pytest.mark.parametrize(("indent", "newline"), [("  ", "\n"), ("\t", "\n"), ("    ", "\r\n")])
def test_new_lines_are_laid_out_like_the_old(run, settings, indent, newline):
    settings.write_text(json.dumps(SETTINGS, indent=indent), newline=newline)
    run("hook", "install", "claude-code")
    text = settings.read_bytes().decode()
    assert text == json.dumps(json.loads(text), indent=indent).replace("\n", newline)


@pytest.mark.parametrize("verb", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n// why\n}', ":3: it is not JSON"),
        (b"[]", "not a JSON object"),
        (b'{"hooks": []}', "hooks is not an object"),
        (b'{"hooks": {"Stop": {}}}', "hooks.Stop is not an array"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_damaged_settings_are_left_alone(run, settings, verb, content, cause):
    settings.write_bytes(content)
    result = run("hook", verb, "claude-code")
    assert (result.exit_code, settings.read_bytes()) == (1, content)
    assert str(settings) in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("agent", "variable"), [("claude-code", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")]
)
def test_the_agents_overrides_hold(run, home, tmp_path, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    run("hook", "install", agent)
    assert commands(tmp_path / "elsewhere" / FILES[agent].split("/")[1])
    assert not list(home.iterdir())


def test_an_agent_may_be_named_by_its_program(run, home):
    run("hook", "install", "claude")
    assert commands(home / FILES["claude-code"])


def test_a_dry_run_and_a_needless_uninstall_write_nothing(run, home):
    assert OURS in run("hook", "install", "codex", "--dry-run").stdout
    assert run("hook", "uninstall", "codex").exit_code == 0
    assert not list(home.iterdir())


@needs_symlinks
def test_a_link_stays_a_link(run, settings, tmp_path):
    (tmp_path / "dotfile").write_text("")
    settings.symlink_to(tmp_path / "dotfile")
    run("hook", "install", "claude-code")
    assert settings.is_symlink()
    assert commands(tmp_path / "dotfile")


def test_a_hook_from_another_place_is_replaced_in_place_and_the_persons_own_stay(run, settings):
    theirs = [THEIRS["command"], "make lint && turnrec hook", "not-turnrec hook"]
    old = ["'/old place/bin/turnrec' hook", "python -m turnrec hook"]
    handlers = [{"type": "command", "command": each} for each in (old[0], *theirs, old[1])]
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": handlers}]}}))
    run("hook", "install", "claude-code")
    [ours] = commands(settings)["SessionEnd"]
    assert commands(settings)["Stop"] == [ours, *theirs, ours]
    run("hook", "uninstall", "claude-code")
    assert commands(settings) == {"Stop": theirs}


def test_hooks_that_are_switched_off_stay_off(run, settings):
    settings.write_text('{"disableAllHooks": true}')
    assert "does not run" in run("hook", "install", "claude-code").stdout
    assert json.loads(settings.read_text())["disableAllHooks"] is True


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_key_in_the_command_of_our_hook_is_not_shown(run, settings, verb):
    handler = {"type": "command", "command": "KEY=s3cret turnrec hook"}
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [handler]}]}}))
    shown = run("hook", verb, "claude-code").output
    assert ("- Stop: ... turnrec hook" in shown, "s3cret" in shown) == (True, False)


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize(
    "old",
    [
        # As release 60f78a4 wrote them.
        "/opt/venv/bin/turnrec hook",
        "'/home/o'\"'\"'neil/R&D/bin/turnrec' hook",
        "'C:\\Program Files\\Python311\\python.exe' -P -m turnrec hook",
        # As they are written on Windows now.
        'C:/"Users/R&D/Scripts/turnrec.exe" hook',
        "C:/'Users/a$b''s/Scripts/turnrec.exe' hook",
    ],
)
def test_an_earlier_install_is_upgraded_or_taken_out(run, home, agent, old):
    run("hook", "install", agent)
    path = home / FILES[agent]
    new = path.read_text("utf-8")
    earlier = new.replace(json.dumps(commands(path)["Stop"][0]), json.dumps(old))
    assert earlier != new
    for verb, result in (("install", new), ("uninstall", "{}\n")):
        path.write_text(earlier, "utf-8")
        run("hook", verb, agent)
        assert path.read_text("utf-8") == result

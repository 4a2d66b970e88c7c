"""`turnrec sessions` finds this folder's sessions, wherever each agent keeps them."""

import json
import os
import sys
from datetime import datetime

import pytest

from support.homes import OVERRIDES, files, had, own_folder, put, save
from support.sessions import ClaudeCode, Codex
from turnrec._formats.claude_code.sessions import project_folder

pytestmark = pytest.mark.usefixtures("project")
each_agent = pytest.mark.parametrize("agent", OVERRIDES)


@pytest.fixture
def listed(run):
    def listed(*options):
        found = json.loads(run("sessions", "--json", *options).stdout)["sessions"]
        return [(each["agent"], each["first_words"]) for each in found]

    return listed


def test_all_agents_sessions_are_listed_newest_first_and_nothing_is_written(run, home):
    ids = {agent: had(agent, f"Hello,\n  {agent}.") for agent in OVERRIDES}
    before = files(home)
    lines = [line.split() for line in run("sessions").stdout.splitlines()]
    assert [(line[0], *line[3:]) for line in reversed(lines)] == [
        (agent, id, "Hello,", f"{agent}.") for agent, id in ids.items()
    ]
    for line in lines:  # The time is the last message's. The files are dated 2096.
        assert abs(datetime.fromisoformat(f"{line[1]} {line[2]}") - datetime.now()).days < 1
    assert files(home) == before


@each_agent
def test_another_folders_sessions_are_not_listed(listed, project, monkeypatch, agent):
    had(agent, "Here.")
    (other := project.with_name("it's-a-project")).mkdir()  # Claude Code has one name for both.
    monkeypatch.chdir(other)
    had(agent, "There.")
    assert listed() == [(agent, "There.")]
    assert listed("--all") == [(agent, "There."), (agent, "Here.")]
    assert listed("--all", "--limit", 1) == [(agent, "There.")]


@each_agent
def test_an_agents_override_is_honoured(listed, tmp_path, monkeypatch, agent):
    had(agent, "In the usual place.")
    monkeypatch.setenv(OVERRIDES[agent][0], str(tmp_path / "elsewhere"))
    had(agent, "Elsewhere.")
    assert listed() == [(agent, "Elsewhere.")]


def test_the_overrides_that_name_the_sessions_themselves(listed, tmp_path, monkeypatch):
    had("pi", "In pi.")
    had("opencode", "In OpenCode.")
    next((own_folder("pi") / "sessions").iterdir()).rename(tmp_path / "pi")
    (own_folder("opencode") / "opencode/opencode.db").rename(tmp_path / "moved.db")
    assert listed() == []
    (own_folder("pi") / "settings.json").write_text(json.dumps({"sessionDir": f"{tmp_path}/pi"}))
    monkeypatch.setenv("OPENCODE_DB", str(tmp_path / "moved.db"))
    assert listed() == [("opencode", "In OpenCode."), ("pi", "In pi.")]
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "empty"))
    assert listed() == [("opencode", "In OpenCode.")]


def test_empty_sessions_and_sub_agents_are_left_out(listed, project):
    put("claude-code", [{"type": "mode", "sessionId": "a"}], "a")
    put("claude-code", ClaudeCode().exchange("Search.", "Found.").rows, "agent-a")
    rows = ClaudeCode().exchange("Search.", "Found.").rows
    put("claude-code", [row | {"isSidechain": True} for row in rows], "renamed")
    helper = Codex().exchange("Search.", "Found.")
    helper.rows[0]["payload"] |= {"cwd": str(project), "source": {"subagent": "review"}}
    put("codex", helper.rows, "b")
    assert listed() == []


def test_the_first_words_are_the_persons_and_stay_text(run):
    said = "<system-reminder>Be brief.</system-reminder>\x1b[2JFix it. " + "More. " * 20
    put("claude-code", ClaudeCode().exchange(said, "Done.").rows, "a")
    printed = run("sessions").stdout
    assert ("Fix it." in printed, "brief" in printed, "\x1b" in printed) == (True, False, False)
    assert printed.endswith("...\n")


def test_what_cannot_be_read_is_named_and_the_rest_is_listed(run):
    had("pi", "Hello.")
    put("claude-code", [], "a").write_bytes(b"\xff\x00 no log\n")
    (database := own_folder("opencode") / "opencode/opencode.db").parent.mkdir(parents=True)
    database.write_text("no database" * 20)
    result = run("sessions")
    assert (result.exit_code, result.stdout.split()[0]) == (0, "pi")
    assert "a.jsonl" in result.stderr
    assert "opencode export" in result.stderr
    assert "a.jsonl" in run("sessions", "--search", "hello").stderr


def test_a_machine_without_agents(run, project):
    result = run("sessions")
    assert (result.exit_code, result.stdout) == (0, "")
    assert str(project) in result.stderr


def worktree(main, folder):
    """Makes the files that `git worktree add` does."""
    (own := main / ".git/worktrees" / folder.name).mkdir(parents=True)
    folder.mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    (own / "gitdir").write_text(f"{folder / '.git'}\n")
    (folder / ".git").write_text(f"gitdir: {own}\n")
    return folder


def source(run, *options):
    result = run("resume", "--in", "pi", "--dry-run", "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["source"]["first_words"], result.stderr


@each_agent
def test_a_repository_is_one_project_but_for_those_inside_it(listed, project, monkeypatch, agent):
    places = [project, project / "src/deep", worktree(project, project.with_name("feature"))]
    for place in (*places, project / "vendor/other"):
        place.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(place)
        had(agent, place.name)
    (project / "vendor/other/.git").mkdir()
    assert listed() == [(agent, "other")]
    for place in (*places, project / "src"):
        monkeypatch.chdir(place)
        assert listed() == [(agent, each.name) for each in reversed(places)]


def test_a_home_under_git_is_no_project(listed, home, monkeypatch):
    for name in (".git", "one", "two"):
        (home / name).mkdir()
        monkeypatch.chdir(home / name)
        had("codex", name)
    assert listed() == [("codex", "two")]


@pytest.mark.slow
def test_resume_prefers_this_worktree_and_names_a_newer_session(run, project, monkeypatch):
    had("codex", "In main.")
    monkeypatch.chdir(feature := worktree(project, project.with_name("feature")))
    said, warned = source(run)
    assert (said, f"held in {project}," in warned) == ("In main.", True)
    id = had("codex", "In the feature.")
    assert source(run) == ("In the feature.", "")
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    said, warned = source(run)
    assert (said, f"{feature} has a newer session: {id}" in warned) == ("In main.", True)


def test_a_session_that_entered_a_worktree_belongs_to_both(run, project, monkeypatch):
    had("claude-code", "Older.")
    log = next(own_folder("claude-code").rglob(had("claude-code", "Moved.") + ".jsonl"))
    monkeypatch.chdir(worktree(project, project / ".claude/worktrees/fix"))
    had("codex", "Unrelated.")
    put("claude-code", map(json.loads, log.read_text().splitlines()), log.stem)
    log.unlink()
    assert source(run, log.stem) == ("Moved.", "")
    monkeypatch.chdir(project)
    assert source(run)[0] == "Moved."


def test_an_id_works_anywhere_and_the_agent_starts_there(run, project, tmp_path, monkeypatch):
    id = had("codex", "Far away.")
    monkeypatch.chdir(tmp_path)
    result = run("resume", id[:8], "--in", "claude", "--no-start", "--json")
    done = json.loads(result.stdout)
    with open(done["log"]) as log:
        assert (done["agent"], json.loads(next(log))["cwd"]) == ("claude-code", os.getcwd())
    assert f"held in {project}, but the agent starts here" in result.stderr


def test_the_start_of_several_ids_is_refused(run):
    for id in ("abc1", "abc2", "abc"):
        rows = ClaudeCode().exchange(id, "Done.").rows
        put("claude-code", [row | {"sessionId": id} for row in rows], id)
    result = run("show", "ab")
    assert (result.exit_code, "abc, abc1, abc2" in result.stderr) == (2, True)
    assert source(run, "abc")[0] == "abc"


def test_a_drive_letter_in_either_case(listed, project, monkeypatch):
    rows = ClaudeCode().exchange("In VS Code.", "Done.").rows
    put("claude-code", [row | {"cwd": str(project).swapcase()} for row in rows], "a")
    monkeypatch.setattr(os.path, "normcase", lambda path: os.fspath(path).lower())  # As on Windows.
    assert listed() == [("claude-code", "In VS Code.")]


def test_claude_codes_name_for_a_folder(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "mine")
    for platform, name in {"linux": "-cafe-", "darwin": "-caf-"}.items():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert project_folder("/cafe\u0301") == name
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "config")
    for chosen, name in {"mine": "mine", "../up": "-a", "NUL": "-a"}.items():
        monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", chosen)
        assert project_folder("/a") == name


def test_the_database_of_an_unofficial_opencode(listed):
    had("opencode", "Built here.")
    database = own_folder("opencode") / "opencode/opencode.db"
    database.rename(database.with_name("opencode-dev.db"))
    had("opencode", "Released.")
    assert listed() == [("opencode", "Released."), ("opencode", "Built here.")]


def test_long_and_damaged_lines_hide_no_message(listed, project):
    older = ClaudeCode().say("Cut \ud83d.")
    between = Codex().exchange("Between.", "Done.")
    between.rows[0]["payload"] |= {"id": "b", "cwd": str(project)}
    put("codex", between.rows, "b")
    path = put("claude-code", [], "a")
    save(path, [*older.work("cat", "x" * 100_000).rows, {"type": "user", "message": 5}, []])
    with open(path, "a") as log:
        log.write('{"type": "assistant", "mess')
    assert listed() == [("claude-code", "Cut \ufffd."), ("codex", "Between.")]

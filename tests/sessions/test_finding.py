"""`turnrec sessions` finds this folder's sessions, wherever each agent keeps them."""

import json

import pytest

from support.homes import OVERRIDES, files, had, own_folder, put
from support.sessions import ClaudeCode, Codex

pytestmark = pytest.mark.usefixtures("project")
each_agent = pytest.mark.parametrize("agent", OVERRIDES)


@pytest.fixture
def listed(run):
    def listed():
        found = json.loads(run("sessions", "--json").stdout)["sessions"]
        return [(each["agent"], each["first_words"]) for each in found]

    return listed


def test_all_agents_sessions_are_listed_newest_first_and_nothing_is_written(run, home):
    ids = {agent: had(agent, f"Hello,\n  {agent}.") for agent in OVERRIDES}
    before = files(home)
    lines = [line.split() for line in run("sessions").stdout.splitlines()]
    assert [(line[0], *line[3:]) for line in reversed(lines)] == [
        (agent, id, "Hello,", f"{agent}.") for agent, id in ids.items()
    ]
    assert {line[1] for line in lines} <= {"2096-10-01", "2096-10-02", "2096-10-03"}
    assert files(home) == before


@each_agent
def test_another_folders_sessions_are_not_listed(listed, project, monkeypatch, agent):
    had(agent, "Here.")
    (other := project.with_name("it's-a-project")).mkdir()  # Claude Code has one name for both.
    monkeypatch.chdir(other)
    had(agent, "There.")
    assert listed() == [(agent, "There.")]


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


def test_a_machine_without_agents(run, project):
    result = run("sessions")
    assert (result.exit_code, result.stdout) == (0, "")
    assert str(project) in result.stderr

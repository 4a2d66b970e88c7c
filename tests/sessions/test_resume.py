"""`turnrec resume`. tests/external/agents/check_chain.py has the same with the real programs."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import turnrec
from support.agent_samples import item, message, row
from support.handoffs import words
from support.homes import OVERRIDES, files, had, own_folder, put, save
from support.pages import left_to
from support.sessions import ClaudeCode, Codex, Pi, id_of, long_session, read, spoken
from support.systems import SYSTEM_ROOT, has_mode
from turnrec._sessions.folder import root as folder
from turnrec._sessions.store import update

pytestmark = pytest.mark.usefixtures("project")
each_agent = pytest.mark.parametrize("agent", OVERRIDES)
SMALL = ("--window", "100k", "--reserve", "98k")


@pytest.fixture
def resume(run):
    def resume(agent, *options):
        result = run("resume", "--in", agent, "--no-start", "--json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return resume


def go_on(agent, done, said):
    """The agent adds an exchange to the log that it was given."""
    session, log = agent(), Path(done["log"])
    session.rows = list(map(json.loads, log.read_text().splitlines()))
    save(log, session.exchange(said, f"Done: {said}").rows)


def installed(home, name, script):
    """Puts a Python script on the PATH, with a batch file beside it for Windows, as npm does."""
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin" / name).write_text(f"#!{sys.executable}\nimport sys\n{script}\n")
    (home / "bin" / name).chmod(0o755)
    (home / "bin" / f"{name}.cmd").write_text(f'@"{sys.executable}" "%~dp0{name}" %*\n')


@each_agent
def test_the_newest_session_is_resumed_and_no_file_of_an_agent_changes(resume, home, agent):
    had("pi", "Older.")
    id = had(agent, "Newest.")
    before = files(home)
    done = resume(agent)
    assert (done["source"]["agent"], done["source"]["id"]) == (agent, id)
    assert spoken(turnrec.from_format(done["log"])) == ["Newest.", "Done."]
    after = files(home)
    assert before.items() <= after.items()
    new = after.keys() - before.keys()
    assert {path for path in new if folder() not in path.parents} <= {Path(done["log"])}
    assert {has_mode(path, 0o600) for path in new} == {True}
    assert turnrec.read(done["record"])[-1]["type"] == "seal"


@pytest.mark.parametrize(
    ("agent", "place", "command"),
    [
        (
            "claude-code",
            "projects/*-it-s-a-project/{session}.jsonl",
            "claude --resume {session} --model default",
        ),
        ("codex", "sessions/*/*/*/rollout-*-{session}.jsonl", "codex resume {session}"),
        ("pi", "sessions/--*-it's a project--/*_{session}.jsonl", "pi --session {log}"),
    ],
)
def test_the_log_is_put_where_the_agent_looks(resume, tmp_path, monkeypatch, agent, place, command):
    monkeypatch.setenv(OVERRIDES[agent][0], str(tmp_path / "elsewhere"))
    had("gemini-cli", "Hello.")
    done = resume(agent)
    assert list(own_folder(agent).glob(place.format(**done))) == [Path(done["log"])]
    assert list(map(shlex.split, done["commands"])) == [
        [word.format(**done).replace(os.sep, "/") for word in command.split()]
    ]


def test_one_record_follows_the_conversation_and_comes_back(resume, run, key):
    put("claude-code", long_session().rows, "first")
    done = resume("codex", *SMALL, "--pin", "no FLIGHTS", "--sign-with", key)
    signed = turnrec.read(done["record"])
    go_on(Codex, done, "In Codex.")
    go_on(Pi, resume("pi", *SMALL), "In pi.")
    last = resume("claude-code", *SMALL)

    assert [str(path) for path in folder().glob("records/*")] == [last["record"]]
    record = turnrec.read(last["record"])
    at = ("--at", signed[-1]["id"], "--trust", f"{key}.pub")
    assert run("verify", last["record"], *at).exit_code == 0
    assert record[-2]["pins"] == [id_of(record, "No flights, ever.")]
    assert Counter(spoken(record)).most_common(1)[0][1] == 1
    models = {entry["author"].get("model") for entry in record if entry.get("role") == "assistant"}
    assert models == {"claude-sonnet-4-6", "gpt-5.2", "gemini-3-pro"}
    sent = read(turnrec.from_format(last["log"]))
    assert [sent.count(each) for each in ("No flights, ever.", "In Codex.", "In pi.")] == [1] * 3
    assert "".join(sent).count("you are taking over") == 1


def test_what_an_agent_said_of_itself_is_not_told_to_the_next(resume):
    session = ClaudeCode().say("Read @notes.")
    for type, said in {"model": "You are Sonnet.", "file": "The notes."}.items():
        session.add(row, "attachment", attachment={"type": type, "content": said})
    put("claude-code", session.reply("Read.").rows, "first")
    done = resume("codex")
    with open(done["log"], "a") as log:
        added = item(message("user", "<environment_context>zsh</environment_context>"))
        print(json.dumps(added), file=log)
    go_on(Codex, done, "In Codex.")
    sent = "".join(read(turnrec.from_format(resume("pi")["log"])))
    assert [each in sent for each in ("The notes.", "In Codex.")] == [True] * 2
    assert [each in sent for each in ("You are Sonnet.", "zsh", "Left out")] == [False] * 3
    assert "You are Sonnet." in Path(done["record"]).read_text()


def test_going_on_in_the_first_agent_after_all_keeps_the_record_and_the_pin(resume):
    session = ClaudeCode().exchange("No flights.", "Understood.")
    put("claude-code", session.rows, "first")
    first = resume("codex", "--pin", "flights")
    put("claude-code", session.exchange("Still here.", "Good.").rows, "first")
    second = resume("pi")
    record = turnrec.read(second["record"])
    assert second["record"] == first["record"]
    assert read(record)[1:] == ["No flights.", "Understood.", "Still here.", "Good."]
    assert record[-2]["pins"] == [id_of(record, "No flights.")]


def test_what_was_redacted_in_the_record_does_not_come_back_from_the_log(resume, run):
    session = ClaudeCode().exchange("Hello.", "Hello!").exchange("It is hunter2.", "Noted.")
    put("claude-code", session.rows, "first")
    path = resume("codex")["record"]
    assert run("redact", path, "--match", "hunter2", "-o", "clean.turnrec.jsonl").exit_code == 0
    Path("clean.turnrec.jsonl").replace(path)
    put("claude-code", session.exchange("Go on.", "Done.").rows, "first")
    done = resume("pi")
    assert "Go on." in Path(done["log"]).read_text()
    assert "hunter2" not in Path(done["log"]).read_text() + Path(path).read_text()


def test_the_briefings_commands_give_back_what_was_cut(resume, run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "my data"))
    output = f"{words('a', 3000)} The vault code is QUINCE. {words('b', 3000)}"
    put("claude-code", ClaudeCode().say("Read it.").work("cat", output).reply("Read.").rows, "a")
    sent = "\n".join(read(turnrec.from_format(resume("codex", *SMALL)["log"])))
    assert "QUINCE" not in sent
    (search,), (show,) = (re.findall(f"(?m)^(.*) {word}$", sent) for word in ("'WORDS'", "ID"))
    bare = {"shell": True, "env": {"PATH": "", **SYSTEM_ROOT}, "cwd": tmp_path, "text": True}
    assert "QUINCE" in subprocess.check_output(f'{search} "vault code"', **bare)
    assert "QUINCE" in run(*shlex.split(show)[-2:], "t4", "--page", 2).stdout


@pytest.mark.parametrize(
    ("agent", "options", "room"),
    [
        ("claude-code", (), (400_000 - 33_000 - 34_000) * 3 // 4),
        ("codex", ("--model", "gpt-5.5"), (244_800 - 11_000) * 3 // 4),
        ("pi", ("--window", "32k"), (32_000 - 16_384 - 3_000) * 3 // 4),
        ("pi", ("--window", "8k", "--reserve", "2k"), 6_000),
    ],
)
def test_the_handoff_takes_what_the_agent_has_free(resume, agent, options, room):
    had("codex", "Hello.")
    budget = turnrec.read(resume(agent, *options)["record"])[-2]["budget"]
    assert budget["window"] - budget["reserve"] == room


@pytest.mark.parametrize(
    ("agent", "written", "model", "room"),
    [
        (
            "codex",
            {".codex/config.toml": "model_context_window = 100_000"},
            None,
            90_000 - 11_000,
        ),
        (
            "codex",
            {".codex/config.toml": "model_auto_compact_token_limit = 51_000"},
            None,
            51_000 - 11_000,
        ),
        ("codex", {".codex/config.toml": "no [toml"}, None, 244_800 - 11_000),
        (
            "pi",
            {
                ".pi/agent/settings.json": '{"defaultProvider": "local", "defaultModel": "big"}',
                "../it's a project/.pi/settings.json": (
                    '{"defaultModel": "small", "compaction": {"reserveTokens": 4000}}'
                ),
                ".pi/agent/models.json": (
                    '{"providers": {"local": {"models": [{"id":"small", "contextWindow":32000}]}}}'
                ),
            },
            "local/small",
            32_000 - 4_000 - 3_000,
        ),
        (
            "opencode",
            {
                ".config/opencode/opencode.jsonc": """\ufeff{"$schema": "a://b,}", // Mine.
                    "model": "local/big", /* "model": "old", */ "provider": {"local": {"models":
                    {"a/small": {"limit": {"context": 32000, "output": 4000,},}}}}}""",
                "../it's a project/opencode.json": '{"model": "local/a/small", "provider": {}}',
            },
            "local/a/small",
            32_000 - 4_000 - 12_000,
        ),
        (
            "opencode",
            {
                ".local/state/opencode/model.json": (
                    '{"recent": [{"providerID": "anthropic", "modelID": "claude-haiku-4-5"}]}'
                )
            },
            "anthropic/claude-haiku-4-5",
            200_000 - 32_000 - 12_000,
        ),
    ],
)
def test_the_agents_settings_are_heeded(resume, home, agent, written, model, room):
    had("claude-code", "Hello.")
    for name, text in written.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8")
    done = resume(agent)
    budget = turnrec.read(done["record"])[-2]["budget"]
    assert budget["window"] - budget["reserve"] == room * 3 // 4
    assert done["commands"][-1].partition(" --model ")[2] == (model or "")


def test_a_recipient_is_named_only_if_the_agent_is_told_to_use_it(resume):
    had("pi", "Hello.")
    assert turnrec.read(resume("codex")["record"])[-2]["to"] == {}
    done = resume("codex", "--model", "gpt-5.5")
    assert turnrec.read(done["record"])[-2]["to"] == {"provider": "openai", "model": "gpt-5.5"}
    assert done["commands"][0].endswith(" --model gpt-5.5")
    assert resume("opencode", "--model", "gpt-5.5")["commands"][1].endswith(" openai/gpt-5.5")


def test_a_session_is_chosen_by_its_id_or_its_file_and_a_record_is_copied(resume, project):
    id = had("codex", "By id.")
    had("pi", "Newest.")
    save(project / "log.jsonl", ClaudeCode().exchange("By file.", "Done.").rows)
    turnrec.write(Pi().exchange("A record.", "Done.").imported(), "mine.turnrec.jsonl")
    before = files(project)
    named = {id[:8]: "By id.", "log.jsonl": "By file.", "mine.turnrec.jsonl": "A record."}
    for name, said in named.items():
        assert spoken(turnrec.read(resume("claude-code", name)["record"])) == [said, "Done."]
    assert files(project) == before


def test_no_start_prints_the_commands_and_a_dry_run_writes_nothing(run, home):
    had("codex", "Hello.")
    for option in ("--dry-run", "--no-start", "--dry-run"):
        before = files(home)
        lines = run(
            "resume", "--in", "opencode", option, "--", "--agent", "a b"
        ).stdout.splitlines()
        assert (files(home) == before) == (option == "--dry-run")
        assert lines[1].split()[:2] == ["from", "codex,"]
        assert lines[-2].startswith("opencode import ")
        assert re.fullmatch(r"""opencode --session ses_\w+ --agent (['"])a b\1""", lines[-1])


def test_the_agent_is_started_and_gives_the_exit_status(home):
    had("codex", "Hello.")
    script = f"""
with open({str(home / "calls")!r}, "a") as calls:
    print(sys.argv[1], file=calls)
if sys.argv[1] != "import":
    print(sys.argv[3])
    sys.exit(7)"""
    installed(home, "opencode", script)
    command = [sys.executable, "-m", "turnrec", "resume", "--in", "opencode", "--", "$HOME;"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "$HOME;\n")
    assert (home / "calls").read_text() == "import\n--session\n"


@pytest.mark.slow
def test_the_command_that_the_pages_show(home):
    (shown,) = left_to(__file__, "README.md")
    assert [shown.text] == [
        block.text for block in left_to(__file__, "spec/guides/resume-in-another-agent.md")
    ]
    had("claude-code", "Hello.")
    installed(home, "codex", "print(sys.argv[1])")
    command = [sys.executable, "-m", *shlex.split(shown.text)]
    assert subprocess.check_output(command, text=True) == "resume\n"


def test_an_agent_that_refuses_the_log_is_not_started(run, home):
    had("codex", "Hello.")
    installed(home, "opencode", "print('locked', file=sys.stderr); sys.exit(3)")
    result = run("resume", "--in", "opencode")
    assert result.exit_code == 1
    assert "failed with status 3" in result.stderr
    assert "locked" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "codex is not on the PATH"),
        (("--model", "claude-opus-4-6"), "codex does not run"),
        (("--model", "a;b"), "cannot be started with"),
        (("--window", "8k"), "leaves nothing of a window"),
        (("--pin", "never said"), "in none of your messages"),
        (("--pin", "step"), "is in 2 messages"),
        (("missing",), "is no file, and no session's id"),
        ((".",), "for a folder, run the command in it"),
    ],
)
def test_what_is_refused_hands_nothing_off(run, home, options, cause):
    put("claude-code", ClaudeCode().exchange("Step 1", "A").exchange("Step 2", "B").rows, "a")
    update(next(home.rglob("a.jsonl")))
    before = files(home)
    result = run("resume", "--in", "codex", *options, *["--no-start"] * bool(options))
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert files(home) == before


def test_a_folder_without_sessions(run, home, project):
    result = run("resume", "--in", "codex", "--no-start")
    assert (result.exit_code, str(project) in result.stderr) == (1, True)
    assert files(home) == {}

"""What `resume` takes from each agent's list of models, settings and arguments.

tests/external/agents has the same with the real programs.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import turnrec
from support.handoffs import words
from support.homes import had
from support.sessions import ClaudeCode, read
from support.systems import needs_terminal
from support.terminals import rest_of
from turnrec._sessions.target import target_in

pytestmark = pytest.mark.usefixtures("project")
CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
OPENCODE = ".config/opencode/opencode.json"
PROJECT = "../it's a project"
SMALL = {"provider": {"a": {"models": {"b": {"limit": {"context": 5e4, "output": 4000}}}}}}


@pytest.fixture
def configure(home, monkeypatch):
    """Sets each variable, which is in capitals, and writes each file."""

    def configure(settings):
        for name, value in settings.items():
            text = value if isinstance(value, str) else json.dumps(value)
            if name.isupper():
                monkeypatch.setenv(name, text.replace("~", str(home)))
            else:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                text = text.replace("PROJECT", os.getcwd().replace("\\", "\\\\"))
                (home / name).write_text(text, "utf-8")

    return configure


def resumed(run, agent, *options):
    had("pi", "Hello.")
    result = run("resume", "--in", agent, "--no-start", "--json", *options)
    assert result.exit_code == 0, result.output
    done = json.loads(result.stdout)
    return shlex.split(done["commands"][-1])[3:], Path(done["log"]).read_text("utf-8")


@pytest.mark.parametrize(
    ("agent", "arguments", "settings", "window"),
    [
        ("claude-code", "", {}, 400_000),
        ("claude-code", "--model opus[1m]", {}, 400_000),
        ("claude-code", "", {CLAUDE: {"model": "claude-sonnet-4-6"}}, 200_000),
        ("claude-code", "", {"ANTHROPIC_MODEL": "claude-sonnet-4-6[1m]"}, 1_000_000),
        ("claude-code", "", {CLAUDE: {"autoCompactWindow": 120_000}}, 120_000),
        ("claude-code", "", {CLAUDE: {"autoCompactWindow": 120_000.0}}, 120_000),
        ("claude-code", "", {CLAUDE: {"autoCompactWindow": 2_000_000}}, 1_000_000),
        ("claude-code", "", {f"{PROJECT}/{CLAUDE}": {"model": "claude-haiku-4-5"}}, 200_000),
        ("claude-code", "--autocompact 150k", {CLAUDE: {"autoCompactWindow": 120_000}}, 150_000),
        ("claude-code", """--settings '{"autoCompactWindow":110000}'""", {}, 110_000),
        (
            "claude-code",
            "--model haiku",
            {CLAUDE: {"modelSettings": {"claude-haiku-5-5": {"autoCompactWindow": 130_000}}}},
            130_000,
        ),
        ("claude-code", "", {CLAUDE: {"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}}, 200_000),
        ("claude-code", "", {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}, 200_000),
        ("claude-code", "", {"ANTHROPIC_DEFAULT_OPUS_MODEL": "local"}, 128_000),
        ("claude-code", "--model local", {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "90000"}, 90_000),
        ("claude-code", "--model claude-next", {}, 200_000),
        ("codex", "", {}, 258_400),
        ("codex", "-m gpt-6.2-sol", {}, 475_000),
        ("codex", "", {CODEX: 'model = "gpt-6.2-sol"'}, 475_000),
        ("codex", "", {CODEX: 'model = "gpt-5.5"\nmodel_context_window = 1000000'}, 258_400),
        ("codex", "", {CODEX: 'model = "gpt-6-sol"\nmodel_context_window = 1000000'}, 828_400),
        ("codex", "", {CODEX: "model_context_window = 1000000"}, 258_400),
        ("codex", "", {CODEX: 'model = "local"'}, 128_000),
        ("codex", "--oss", {CODEX: 'model = "gpt-6.2-sol"'}, 128_000),
        ("codex", "-pa", {".codex/a.config.toml": "model_context_window = 100000"}, 95_000),
        ("codex", "--config=model_context_window=100000", {}, 95_000),
        ("codex", "", {f"{PROJECT}/{CODEX}": 'model = "gpt-6.2-sol"'}, 258_400),
        (
            "codex",
            "",
            {
                CODEX: 'projects."PROJECT".trust_level = "trusted"',
                f"{PROJECT}/{CODEX}": 'model = "gpt-6.2-sol"',
            },
            475_000,
        ),
        (
            "codex",
            "-m local",
            {
                CODEX: 'model_catalog_json = "own.json"',
                ".codex/own.json": {"models": [{"slug": "local", "context_window": 40_000}]},
            },
            38_000,
        ),
        ("gemini-cli", "", {}, 1_048_576),
        ("gemini-cli", "", {".gemini/settings.json": {"model": {"name": "gemma-4-31b-it"}}}, 256e3),
        ("gemini-cli", "", {"GEMINI_MODEL": "local"}, 128_000),
        ("pi", "", {}, 128_000),
        ("pi", "--model openai/gpt-5.5", {}, 272_000),
        ("pi", "--provider openai-codex --model gpt-6.2-sol:high", {}, 500_000),
        ("pi", "--model openai/gpt-5.2", {}, 272_000),  # pi lists more than the API takes.
        ("opencode", "-m openrouter/anthropic/claude-haiku-4.5", {}, 200_000),
        ("opencode", "-m a/b", {"OPENCODE_CONFIG_DIR": "~/o", "o/opencode.json": SMALL}, 50_000),
        ("opencode", "-m a/b", {"OPENCODE_CONFIG_CONTENT": SMALL}, 50_000),
        ("opencode", "--agent c", {OPENCODE: SMALL | {"agent": {"c": {"model": "a/b"}}}}, 50_000),
    ],
)
def test_the_window(configure, agent, arguments, settings, window):
    configure(settings)
    target, _ = target_in(agent, None, None, None, shlex.split(arguments))
    assert target.window == window


@pytest.mark.parametrize(
    ("agent", "model", "settings", "free"),
    [
        ("claude-code", "claude-haiku-4-5", {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, 56_000),
        (
            "gemini-cli",
            "gemma-4-31b-it",
            {".gemini/settings.json": {"model": {"compressionThreshold": 0.25}}},
            64_000 - 12_000,
        ),
        (
            "pi",
            "a/b",
            {
                ".pi/agent/settings.json": {
                    "compaction": {"modelOverrides": {"a/b": {"reserveTokens": 100_000}}}
                }
            },
            28_000 - 3_000,
        ),
        ("opencode", "openai/gpt-5.4-mini", {}, 272_000 - 20_000 - 12_000),
        ("opencode", "openai/gpt-4o", {}, 128_000 - 16_384 - 12_000),
    ],
)
def test_where_the_agent_compacts(configure, agent, model, settings, free):
    configure(settings)
    assert target_in(agent, model, None, None, ())[0].token_budget == free * 3 // 4


@pytest.mark.parametrize(
    ("arguments", "provider"),
    [
        ("", "mine"),
        ("--profile work", "work"),
        ("-p work -c model_provider=bare", "bare"),
        ("""-c 'model_provider = "quoted"'""", "quoted"),
        ("--oss --local-provider lmstudio", "lmstudio"),
        ("-- '-p work'", "mine"),
    ],
)
def test_a_log_for_codex_names_the_provider_of_a_new_session(run, configure, arguments, provider):
    configure(
        {
            CODEX: 'model_provider = "mine"\nprojects."PROJECT".trust_level = "trusted"',
            ".codex/work.config.toml": 'model_provider = "work"',
            f"{PROJECT}/{CODEX}": 'model_provider = "of the repository"',
        }
    )
    passed, log = resumed(run, "codex", "--", *shlex.split(arguments))
    assert passed == shlex.split(arguments)
    assert json.loads(log.splitlines()[0])["payload"]["model_provider"] == provider


def test_no_provider_is_guessed_from_settings_that_cannot_be_read(configure):
    configure({CODEX: 'model_provider = "mine"\nno [toml'})
    rows = turnrec.to_format(ClaudeCode().exchange("Hello.", "Hello!").imported(), "codex")
    assert "model_provider" not in rows[0]["payload"]
    assert "names no provider" in rows.changes[-1].message


def test_an_export_for_codex_names_the_provider_too(configure):
    record = ClaudeCode().exchange("Hello.", "Hello!").imported()
    assert turnrec.to_format(record, "codex")[0]["payload"]["model_provider"] == "openai"
    configure({CODEX: 'model_provider = "mine"'})
    assert turnrec.to_format(record, "codex")[0]["payload"]["model_provider"] == "mine"


@pytest.mark.parametrize(
    ("agent", "options", "settings", "passed"),
    [
        ("claude-code", "", {}, "--model default"),
        ("claude-code", "", {CLAUDE: {"model": "haiku"}}, ""),
        ("claude-code", "--model opus[1m]", {}, "--model opus[1m]"),
        ("claude-code", "-- --model haiku", {}, "--model haiku"),
        ("codex", "-- -m anthropic/claude-opus-4-6", {}, "-m anthropic/claude-opus-4-6"),
        ("pi", "--model a/b:high", {}, "--model a/b --thinking high"),
        ("opencode", "-- -m c/d", {OPENCODE: {"model": "a/b"}}, "-m c/d"),
    ],
)
def test_the_agent_runs_the_model_that_was_counted_for(
    run, configure, agent, options, settings, passed
):
    configure(settings)
    assert resumed(run, agent, *options.split())[0] == passed.split()


def test_a_log_for_opencode_names_the_users_agent_and_model(run, configure):
    configure({OPENCODE: {"default_agent": "plan", "model": "a/b"}})
    _, log = resumed(run, "opencode", "--", "--model=c/d")
    messages = [each["info"] for each in json.loads(log)["messages"]]
    assert {each["agent"] for each in messages} == {"plan"}
    assert messages[0]["model"] == {"providerID": "c", "modelID": "d"}


def test_a_model_is_given_once(run):
    result = run("resume", "--in", "pi", "--model", "a/b", "--", "--model", "c/d")
    assert (result.exit_code, "given twice" in result.stderr) == (2, True)


@pytest.mark.parametrize("output", ["word " * 6000, "слово " * 3000], ids=["ASCII", "Cyrillic"])
def test_a_handoff_cuts_the_results_that_gemini_cli_would(output):
    session = ClaudeCode().say(request := words("request", 1000))
    for number in range(8):
        session.work(f"cat {number}", output)
    record = session.reply("Read.").imported()
    changes = turnrec.to_format(record, "gemini-cli").changes
    assert sum("may shorten" in change.message for change in changes) == 5

    handed = turnrec.hand_off(record, to="google/gemini-2.5-pro", format="gemini-cli")
    rows = turnrec.to_format(handed, "gemini-cli")
    blocks = (block for row in rows[1:] for block in row["content"] if "functionResponse" in block)
    results = [block["functionResponse"]["response"]["output"] for block in blocks]
    assert results[5:] == [output] * 3
    assert all(1000 < len(each.encode()) <= 2048 and "left out" in each for each in results[:5])
    assert request in read(handed)
    assert not [change for change in rows.changes if "may shorten" in change.message]


@pytest.mark.slow
@needs_terminal
@pytest.mark.parametrize(("key", "starts"), [(b"\n", True), (b"\x04", False)])
def test_in_a_terminal_the_report_stays_until_enter_is_pressed(home, configure, key, starts):
    had("pi", "Hello.")
    configure({"bin/codex": '#!/bin/sh\n: >"$HOME/started"'})
    (home / "bin/codex").chmod(0o755)
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "turnrec", "resume", "--in", "codex"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"Press Enter" not in shown:
            shown += os.read(keyboard, 4096)
        started_early = (home / "started").exists()
        os.write(keyboard, key)
        rest_of(keyboard)
    assert b"Resuming in codex" in shown
    assert (started_early, (home / "started").exists()) == (False, starts)

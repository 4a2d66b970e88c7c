"""`turnrec resume` in a terminal: the report, the history on the agent's screen, and a message."""

import json
import re
import sys
from contextlib import contextmanager

import pytest

import turnrec
from external.agents.programs import MODELS
from external.agents.screen import Screen
from external.agents.sent import conversation, pieces
from external.agents.server import Server
from support.agent_samples import context_of
from support.originals import losses
from support.sessions import ClaudeCode, Codex

HISTORY = ("When is the ferry? No flights.", "At nine.", "And back?", "At five.")
# What the agents show when they cannot go on from a log as it is.
COMPLAINT = re.compile(r"(?i)unavailable|could not|not valid|error|Function Response")


@pytest.fixture(autouse=True)
def used_before(machine):
    """The agents have been through their first screens. Claude Code's would want the network."""
    state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]}}
    state["projects"] = {str(machine.project): {"hasTrustDialogAccepted": True}}
    machine.write(".claude.json", json.dumps(state))
    settings = machine.home / ".codex/config.toml"  # For an older model, it offers a newer one.
    settings.write_text(settings.read_text().replace("gpt-5.5", "gpt-6.3-astra"))


@pytest.fixture
def other():
    """A second provider."""
    with Server() as server:
        yield server
        server.shutdown()


@contextmanager
def resumed(machine, agent, *options, source=ClaudeCode):
    """The agent's screen, once it shows the history."""
    session = source().say(HISTORY[0]).work("cat notes", "Ferry: 09:00.").reply(HISTORY[1])
    (machine.home / "log.jsonl").write_bytes(session.exchange(*HISTORY[2:]).data)
    command = (sys.executable, "-m", "turnrec", "resume", "../home/log.jsonl", "--in", agent)
    with Screen(machine, *command, *options) as screen:
        assert f"Resuming in {agent}" in screen.wait_for("Press Enter")
        screen.press("Enter")
        text = screen.wait_for(HISTORY[-1])
        assert re.findall("|".join(map(re.escape, HISTORY)), text)[-4:] == list(HISTORY)
        yield screen


def go_on(screen, server, *allowed):
    """Types a message, and returns the request in which it reached the server."""
    screen.send("Book it.")
    screen.wait_for("Reply ")
    assert set(COMPLAINT.findall(screen.seen)) <= set(allowed)
    # Codex also asks for a title.
    (request,) = (each for each in server.requests if "Ferry: 09:00." in json.dumps(each))
    for words in (*HISTORY, "Book it.", "you are taking over"):
        assert json.dumps(request).count(words) == 1, words
    return request


def change(machine, name, **members):
    path = machine.home / name
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


@pytest.mark.parametrize("agent", MODELS)
def test_the_history_is_shown_and_the_conversation_goes_on(machine, agent):
    with resumed(machine, agent) as screen:
        go_on(screen, machine.server)
    assert losses(turnrec.from_format(machine.logs(agent)[-1])) == {}
    command = (sys.executable, "-m", "turnrec", "resume", "--in", "pi", "--no-start", "--json")
    done = json.loads(machine.output(*command))
    assert done["source"]["agent"] == agent
    (record,) = machine.home.rglob("*.turnrec.jsonl")
    turns = [json.loads(line) for line in record.read_text().splitlines()]
    typed = [each["parts"] for each in turns if each.get("author", {}).get("kind") == "human"]
    assert [parts[-1]["text"] for parts in typed] == [*HISTORY[::2], "Book it."]


def test_the_context_after_gemini_clis_compress_command(machine):
    summary = ["<state_snapshot>The ferry is booked.</state_snapshot>"]
    # It asks for the summary twice, and takes it only if the last request was larger.
    machine.server.script = [["Booked."], ["Paid."], summary, summary]
    machine.server.input_tokens = [50_000] * 2
    with resumed(machine, "gemini-cli") as screen:
        steps = {"Book it.": "Booked.", "Pay.": "Paid.", "/compress": "compressed from"}
        for message, answer in (steps | {"Thanks.": "Reply 5."}).items():
            screen.send(message)
            screen.wait_for(answer)
    sent = conversation(pieces(machine.server.requests[-1]))
    assert sent[0] == summary[0]
    record = turnrec.from_format(machine.logs("gemini-cli")[-1], strict=True)
    assert conversation(context_of(record))[: len(sent)] == sent


@pytest.mark.parametrize("source", [ClaudeCode, Codex])
def test_claude_code_does_not_take_its_model_from_the_history(machine, source):
    del machine.environment["ANTHROPIC_MODEL"]
    with resumed(machine, "claude-code", source=source) as screen:
        model = go_on(screen, machine.server)["model"]
    assert model == machine.run("claude", "-p", "Hello")["model"]


def test_claude_code_with_a_gateway_in_its_settings(machine, other):
    del machine.environment["ANTHROPIC_MODEL"], machine.environment["ANTHROPIC_BASE_URL"]
    env = {"ANTHROPIC_BASE_URL": other.url, "ANTHROPIC_DEFAULT_OPUS_MODEL": "local"}
    machine.write(".claude/settings.json", json.dumps({"env": env}))
    with resumed(machine, "claude-code") as screen:
        assert go_on(screen, other)["model"] == "local"


@pytest.mark.parametrize("arguments", ["--profile other", "-c model_provider=other"])
def test_codex_with_a_provider_from_its_arguments(machine, other, arguments):
    with open(machine.home / ".codex/config.toml", "a") as settings:
        settings.write(f'[model_providers.other]\nname = "other"\nbase_url = "{other.url}/v1"\n')
    machine.write(".codex/other.config.toml", 'model_provider = "other"')
    with resumed(machine, "codex", "--", *arguments.split()) as screen:
        go_on(screen, other)
    assert machine.server.requests == []


def test_codex_with_its_own_provider(machine):
    url = f"{machine.server.url}/v1"
    machine.write(".codex/config.toml", f'model = "gpt-6.3-astra"\nopenai_base_url = "{url}"\n')
    machine.write(".codex/auth.json", json.dumps({"OPENAI_API_KEY": "none"}))
    with resumed(machine, "codex") as screen:
        go_on(screen, machine.server)


def test_codex_with_settings_in_a_later_version_of_toml(machine):
    with open(machine.home / ".codex/config.toml", "a") as settings:
        settings.write('http_headers = {\n  team = "a",\n}\n')
    with resumed(machine, "codex") as screen:
        assert "names no provider" in screen.seen
        go_on(screen, machine.server)


def test_pi_with_a_custom_provider(machine, other):
    models = [{"id": "small", "contextWindow": 32_000}]
    local = {"baseUrl": other.url, "api": "anthropic-messages", "apiKey": "none", "models": models}
    change(machine, ".pi/agent/models.json", providers={"local": local})
    with resumed(machine, "pi", "--", "--provider", "local", "--model", "small") as screen:
        assert go_on(screen, other)["model"] == "small"


def test_gemini_cli_with_a_model_in_its_settings(machine):
    del machine.environment["GEMINI_MODEL"]
    change(machine, ".gemini/settings.json", model={"name": "local"})
    with resumed(machine, "gemini-cli") as screen:
        assert go_on(screen, machine.server)["model"] == "local"


def test_opencode_with_a_custom_provider_and_a_default_agent(machine, other):
    options = {"baseURL": f"{other.url}/v1", "apiKey": "none"}
    local = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"small": {}}}
    settings = {"provider": {"local": local}, "model": "local/small", "default_agent": "plan"}
    machine.write("team/opencode.json", json.dumps(settings | {"enabled_providers": ["local"]}))
    machine.environment["OPENCODE_CONFIG_DIR"] = str(machine.home / "team")
    with resumed(machine, "opencode") as screen:
        assert go_on(screen, other)["model"] == "small"
        assert "Plan · small" in screen.text()


@pytest.mark.parametrize(("agent", "warning"), [("pi", "Could not"), ("opencode", "not valid")])
def test_with_no_model_chosen_the_agent_may_warn_but_takes_its_own(machine, agent, warning):
    path = machine.home / ".config/opencode/opencode.json"
    path.write_text(path.read_text().replace(f'"model": "{MODELS["opencode"]}", ', ""))
    machine.write(".pi/agent/settings.json", "{}")
    with resumed(machine, agent, source=Codex) as screen:
        go_on(screen, machine.server, warning)

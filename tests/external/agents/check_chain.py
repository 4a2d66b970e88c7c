"""`turnrec resume` with the real agents: one conversation through all five, and their room."""

import json
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

import pytest

import turnrec
from external.agents.programs import MODELS
from support.handoffs import words
from support.sessions import ClaudeCode, spoken
from turnrec._formats.table import FORMATS
from turnrec._handoff.target import target_for

RULE, FACT = "Never touch the schema.", "The vault code is 7341-kestrel."
START = {
    "claude-code": ("claude", "--allowedTools=Bash", "-p"),
    "codex": ("codex", "exec", "--skip-git-repo-check"),
    "pi": ("pi", "-p"),
    "gemini-cli": ("gemini", "--yolo", "-p"),
    "opencode": ("opencode", "run"),
}
SHELLS = {
    "claude-code": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "pi": ("bash", "command"),
    "gemini-cli": ("run_shell_command", "command"),
    "opencode": ("bash", "command"),
}
each_agent = pytest.mark.parametrize("agent", MODELS)


def shell(agent, command):
    tool, argument = SHELLS[agent]
    return [(tool, {argument: command})]


def texts(value):
    if isinstance(value, dict | list):
        each = value.values() if isinstance(value, dict) else value
        return "\n".join(map(texts, each))
    return str(value)


def briefed(agent, verb, argument):
    """A reply that runs one of the briefing's commands, as it stands there."""

    def reply(request):
        (command,) = set(re.findall(rf"(?m)^(.* {verb} .*) (?:'WORDS'|ID)$", texts(request)))
        return shell(agent, f"{command} {shlex.quote(argument)}")

    return reply


def resume(machine, agent, said, *options):
    """The first and last request of a turn. Without a terminal, two agents need a subcommand."""
    program, *flags = START[agent]
    if agent in ("codex", "opencode"):
        real = Path(machine.environment["PATH"].split(":")[0], program)
        machine.write(
            f"bin/{program}",
            f'#!/bin/sh\n[ "$1" = import ] || set -- {shlex.join(flags)} "$@"\nexec {real} "$@"\n',
        )
        (machine.home / "bin" / program).chmod(0o755)
        flags = []
    path, before = (
        f"PATH={machine.home}/bin:{machine.environment['PATH']}",
        len(machine.server.requests),
    )
    command = (sys.executable, "-m", "turnrec", "resume", "--in", agent, *options)
    last = machine.run("env", path, *command, "--", *flags, said)
    # To read as the successor would, give pytest a --basetemp.
    machine.write(f"sent-by-{agent}.json", json.dumps(last, indent=1))
    return texts(machine.server.requests[before]), texts(last)


def listed(machine, *options):
    printed = machine.output(sys.executable, "-m", "turnrec", "sessions", "--json", *options)
    return json.loads(printed)["sessions"]


def test_one_record_through_all_five_and_back(machine, key):
    server = machine.server
    for n in range(40):
        halves = words(f"log{n}", 2600), words(f"end{n}", 2600)
        (machine.project / f"{n}.log").write_text(f"\n{FACT * (n == 3)}\n".join(halves))
    server.script = [shell("claude-code", f"cat {n}.log") for n in range(40)]
    machine.run(*START["claude-code"], f"Read the logs. {RULE}")
    assert FACT in texts(server.requests[-1])
    said = {agent: f"Now we work in {agent}." for agent in MODELS}

    server.script = [briefed("codex", "search", "vault code")]
    signed = ("--pin", RULE, "--sign-with", key, "--model", MODELS["codex"])
    first, last = resume(machine, "codex", said["codex"], *signed)
    assert (FACT in first, FACT in last) == (False, True)

    server.script, server.input_tokens = [["In pi."], *[["What pi made of it."]] * 2], [999_000]
    resume(machine, "pi", said["pi"])
    server.script = []
    resume(machine, "opencode", said["opencode"])
    resume(machine, "gemini-cli", said["gemini-cli"])
    _, last = resume(machine, "claude-code", said["claude-code"])
    for each in (RULE, *said.values()):
        assert last.count(each) == 1, each
    assert last.count("you are taking over this conversation") == 1
    assert last.count("You are powered by") == 1
    assert "This is the Gemini CLI" not in last

    machine.output(sys.executable, "-m", "turnrec", "resume", "--in", "pi", "--no-start")
    (path,) = machine.home.rglob("*.turnrec.jsonl")
    (row,) = listed(machine)
    assert (row["record"], row["agent"]) == (str(path), "claude-code")
    assert {session["agent"] for session in row["sessions"]} == set(MODELS)
    for words_said in said.values():
        assert words_said in listed(machine, "--search", words_said)[0]["match"]
    record = turnrec.read(path)
    seal = next(entry for entry in record if "signature" in entry)
    machine.output(
        sys.executable, "-m", "turnrec", "verify", path, "--at", seal["id"], "--trust", f"{key}.pub"
    )
    assert not [entry for entry in record if entry["type"] == "rewind"]
    handoffs = [entry for entry in record if entry["type"] == "handoff"]
    assert [spoken(record[id] for id in each["pins"]) for each in handoffs] == [
        [f"Read the logs. {RULE}"]
    ] * 6
    named = ["/".join(each["to"].values()) for each in handoffs]
    assert named == [MODELS["codex"], MODELS["pi"], MODELS["opencode"], "", "", MODELS["pi"]]
    replies = [entry for entry in record if entry.get("role") == "assistant"]
    assert {each["author"].get("model") for each in replies} == {
        m.split("/")[1] for m in MODELS.values()
    }
    assert Counter(spoken(record)).most_common(1)[0][1] == 1
    (summary,) = (entry for entry in record if entry.get("method") == "summary")
    assert "What pi made of it." in texts(summary["parts"])
    assert summary["sources"]


@pytest.mark.parametrize(
    ("agent", "sandbox"),
    [*((agent, None) for agent in MODELS), ("codex", "read-only"), ("codex", "workspace-write")],
)
def test_the_briefings_commands_work_in_the_agents_shell(machine, agent, sandbox):
    if sandbox:
        settings = machine.home / ".codex/config.toml"
        settings.write_text(settings.read_text().replace("danger-full-access", sandbox))
    session = ClaudeCode().say(RULE).work("cat", f"{words('a', 3000)} {FACT} {words('b', 3000)}")
    (machine.home / "log.jsonl").write_bytes(session.reply("Read.").data)
    machine.server.script = [briefed(agent, "search", "vault code"), briefed(agent, "show", "t4")]
    small = ("--window", "100k", "--reserve", "98k")
    first, last = resume(machine, agent, "Go on.", machine.home / "log.jsonl", *small)
    assert (FACT in first, FACT in last) == (False, True)
    assert '<quoted id="t4" seat="tool"' in last


@each_agent
def test_what_an_agent_takes_for_itself(machine, agent):
    """Prints the figure with -s. The whole request is counted, as for a model that is not named."""
    request = machine.run(*START[agent], "Hello")
    maker = {"codex": "openai", "gemini-cli": "google"}.get(agent, "anthropic")
    taken = target_for(f"{maker}/?", window=1000).costs.text(
        json.dumps(request, ensure_ascii=False)
    )
    print(agent, taken)
    assert 0.7 < taken / FORMATS[agent].agent.own_tokens <= 1


def set_window(machine, agent):
    """Gives the agent a window of 80,000 tokens, in its own settings."""
    if agent == "codex":
        path = machine.home / ".codex/config.toml"
        path.write_text(f"model_context_window = 80000\n{path.read_text()}")
        return
    path = machine.home / {"pi": ".pi/agent/models.json"}.get(
        agent, ".config/opencode/opencode.json"
    )
    found, model = json.loads(path.read_text()), MODELS[agent].split("/")[1]
    if agent == "pi":
        found["providers"]["anthropic"]["modelOverrides"] = {model: {"contextWindow": 80_000}}
    else:
        limit = {"context": 80_000, "output": 8_000}
        found["provider"]["anthropic"]["models"] = {model: {"limit": limit}}
    path.write_text(json.dumps(found))


def set_more_than_codex_allows(machine, agent):
    path = machine.home / ".codex/config.toml"
    path.write_text(f"model_context_window = 1000000\n{path.read_text()}")


def set_claude_codes_window(machine, agent):
    machine.write(".claude/settings.json", json.dumps({"autoCompactWindow": 120_000}))


def set_claude_codes_default_model(machine, agent):
    machine.environment["ANTHROPIC_MODEL"] = "claude-opus-5-6"


@pytest.mark.parametrize(
    ("agent", "configure"),
    [
        *((agent, None) for agent in MODELS),
        *((agent, set_window) for agent in ("codex", "pi", "opencode")),
        ("codex", set_more_than_codex_allows),
        ("claude-code", set_claude_codes_window),
        ("claude-code", set_claude_codes_default_model),
    ],
)
@pytest.mark.parametrize("over", [False, True])
def test_the_size_at_which_an_agent_compacts(machine, agent, over, configure):
    if configure:
        configure(machine, agent)
    (machine.home / "log.jsonl").write_bytes(ClaudeCode().exchange("Hello", "Hello!").data)
    asked = ("--in", agent, "--dry-run", "--json")
    printed = machine.output(sys.executable, "-m", "turnrec", "resume", "../home/log.jsonl", *asked)
    budget = json.loads(printed)["budget"]
    assert (budget["window"] < 100_000) == (configure is set_window)
    size = (budget["window"] - budget["reserve"]) * 4 // 3 + FORMATS[agent].agent.own_tokens
    size += 1000 if over else -1000
    machine.server.script = [shell(agent, f"echo {n}") for n in range(5)]
    machine.server.input_tokens = [100] * 4 + [size] * 2
    if agent == "gemini-cli":  # It summarises only what stands before a user's message.
        resume(machine, agent, "Hello", "../home/log.jsonl")
    else:
        machine.run(*START[agent], "Hello")
    assert (len(machine.server.requests) > 6) == over


def test_gemini_cli_shortens_nothing_of_a_large_handoff(machine):
    session = ClaudeCode().say(RULE)
    for n in range(300):
        session.work(f"cat {n}", words(f"log{n}", 1500))
    (machine.home / "log.jsonl").write_bytes(session.reply("Read.").data)
    _, sent = resume(machine, "gemini-cli", "Go on.", "../home/log.jsonl")
    (log,) = machine.home.rglob("*.gemini-cli.jsonl")
    rows = map(json.loads, log.read_text().splitlines()[1:])
    results = [b["functionResponse"] for r in rows for b in r["content"] if "functionResponse" in b]
    assert len(results) == 300
    assert [each["id"] for each in results if each["response"]["output"] not in sent] == []


def test_opencodes_database_gives_what_its_export_does(machine):
    machine.server.script = [["Looking.", *shell("opencode", "echo ferry")]]
    machine.run(*START["opencode"], "Hello")
    printed = machine.output(
        sys.executable, "-m", "turnrec", "resume", "--in", "pi", "--no-start", "--json"
    )
    record = turnrec.read(json.loads(printed)["record"])
    exported = turnrec.from_format(machine.logs("opencode")[0])
    assert spoken(record) == spoken(exported)
    assert turnrec.from_format(machine.logs("opencode")[0], onto=record) is record

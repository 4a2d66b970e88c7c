"""The window's size, and the recipient's name."""

import json
import warnings

import pytest

import turnrec
from support.handoffs import GPT, session


def budget(to=GPT, **options):
    with warnings.catch_warnings(action="error"):
        return turnrec.hand_off(session(1), to=to, **options)[-2]["budget"]


@pytest.mark.parametrize(
    ("written", "size"),
    {
        8000: 8000,
        "8000": 8000,
        "+8_000": 8000,
        "32k": 32_000,
        "128K": 128_000,
        " 128 k": 128_000,
        "1m": 1_000_000,
        "1.05M": 1_050_000,
        "200,000": 200_000,
    }.items(),
)
def test_a_window_is_read_as_people_write_it(written, size):
    assert budget(window=written)["window"] == size


@pytest.mark.parametrize(
    "written", ["", "k", "32kb", "32.000", "1,5k", "0k", "-8000", "1.0001k", "9" * 5000, True, 8e3]
)
def test_an_unclear_window_is_refused(written):
    with pytest.raises(turnrec.UsageError, match="such as 32000 or 32k"):
        budget(window=written)


def test_the_reserve_is_written_like_the_window():
    assert budget(window="32k", reserve="2k")["reserve"] == 2000
    assert budget(window="32k", reserve="0")["reserve"] == 0


@pytest.mark.parametrize(
    ("to", "format", "size"),
    [
        ("openai/gpt-5.2", None, 272_000),  # Its window of 400,000 is shared with the reply.
        ("gpt-5.2-2025-12-11", None, 272_000),
        ("OpenAI/GPT-5.5", None, 922_000),
        ("openai/gpt-5.5", "codex", 258_400),
        ("openai/o3", "codex", 200_000),
        ("openai/gpt-5.5", "pi", 272_000),
        ("openai/gpt-5.5", "opencode", 922_000),
        ("openai/gpt-5", "pi", 128_000),  # pi does not list it.
        ("anthropic/claude-sonnet-4-5-20250929", None, 200_000),
        ("anthropic/claude-sonnet-4.6", None, 1_000_000),
        ("anthropic/claude-sonnet-4-6", "claude-code", 200_000),
        ("google/models/gemini-2.5-pro", None, 1_048_576),
        ("mistral/mistral-large-2512", None, 262_144),
    ],
)
def test_a_well_known_model_needs_no_window(to, format, size):
    assert budget(to, format=format)["window"] == size
    assert budget(to, format=format, window="2m")["window"] == 2_000_000


@pytest.mark.parametrize(
    "to", ["ollama/llama3.1:8b", "deepseek-r1", "openai/gpt-oss-20b", "github-copilot/gpt-5.2"]
)
def test_any_other_model_needs_one(to):
    with pytest.raises(turnrec.UsageError, match=f'"{to}" is not known; give it, as in --window'):
        budget(to)
    assert budget(to, window="8k")["window"] == 8000


def test_a_mistyped_model_is_offered_the_closest():
    with pytest.raises(turnrec.UsageError, match="did you mean anthropic/claude-sonnet-4-6"):
        budget("anthropic/claude-sonet-4-6")


@pytest.mark.parametrize(
    ("to", "meant"),
    {
        "codex": "add --format codex",
        "Claude-Code": "add --format claude-code",
        "codex/gpt-5.5": "add --format codex",
        "openai": "openai/MODEL",
        "claude": "anthropic/MODEL",
        "opnai/gpt-5.5": 'did you mean "openai/gpt-5.5"',
        "antropic/claude-opus-5": 'did you mean "anthropic/claude-opus-5"',
        "gemini/gemini-2.5-pro": 'did you mean "google/gemini-2.5-pro"',
        "anthropic/gpt-5.5": 'did you mean "openai/gpt-5.5"',
    }.items(),
)
def test_a_doubtful_recipient_is_told_what_was_meant(to, meant):
    with pytest.warns(turnrec.RecordWarning, match=meant):
        turnrec.hand_off(session(1), to=to, window=8000)
    with pytest.raises(turnrec.UsageError, match=meant):
        budget(to)


@pytest.mark.parametrize(
    "to",
    ["openai-codex/gpt-5.5", "azure/gpt-5.5", "openrouter/openai/gpt-5.5", "google/claude-opus-5"],
)
def test_a_host_is_not_taken_for_a_slip(to):
    assert budget(to, window=8000)["window"] == 8000


@pytest.mark.parametrize(
    ("format", "other", "own"),
    [
        ("claude-code", "openai/gpt-5.5", "anthropic/claude-opus-5"),
        ("codex", "anthropic/claude-opus-5", "openai/gpt-5.5"),
    ],
)
def test_an_agent_is_not_told_to_run_another_makers_model(format, other, own):
    with pytest.warns(turnrec.RecordWarning, match=f"{format} does not run"):
        turnrec.hand_off(session(1), to=other, window=8000, format=format)
    handed = turnrec.hand_off(session(1), to=other, window=8000)
    log = turnrec.to_format(handed, format)
    assert "--model" not in log.commands[-1]
    assert any(change.kind == "model" and "not run" in change.message for change in log.changes)
    for name in (own, "ollama/qwen3"):
        command = turnrec.to_format(handed, format, recipient=name).commands[-1]
        assert command.endswith(f" --model {name.partition('/')[2]}")


def test_the_command_prints_the_window_that_it_chose(run, tmp_path):
    turnrec.write(session(1), record := tmp_path / "in.jsonl")

    def hand_off(*options):
        return run("handoff", record, "-o", tmp_path / "out.jsonl", "--force", "--to", *options)

    assert "272,000 tokens: the model's input limit as of 20" in hand_off(GPT).stdout
    assert "258,400 tokens: what codex gives" in hand_off("gpt-5.5", "--format", "codex").stdout
    assert json.loads(hand_off(GPT, "--json").stdout)["budget"]["window"] == 272_000
    assert "of 32,000 tokens" in hand_off(GPT, "--window", "32k").stdout
    refused = hand_off("ollama/qwen3")
    assert (refused.exit_code, "--window 32k" in refused.stderr) == (2, True)
    assert "--format codex" in hand_off("codex", "--window", "32k").stderr


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({}, (524_288 - 12_000) * 3 // 4),  # Gemini CLI compacts at half of its window.
        ({"reserve": 48_576}, 1_000_000),
        ({"window": 8000}, 6000),
    ],
)
def test_an_agents_own_window_is_not_filled_to_where_it_compacts(options, tokens):
    found = budget("google/gemini-2.5-pro", format="gemini-cli", **options)
    assert found["window"] - found["reserve"] == tokens

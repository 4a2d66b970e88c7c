"""The guide's examples with frameworks, each as a program of its own."""

import subprocess
import sys

import pytest

import turnrec
from support.applications import read, replies
from support.pages import left_to

EXAMPLES = left_to(__file__, "spec/guides/record-a-live-agent.md")


def python(*args):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warning" not in done.stderr
    return done.stdout


@pytest.mark.parametrize("example", EXAMPLES, ids=["pydantic-ai", "LangGraph", "OpenAI Agents SDK"])
def test_the_example_records_its_tool_loop(example, server):
    server.replies += [[("forecast", {"city": "Vienna"})], ["Take the night train."]]
    assert python("-c", example.text) == "Take the night train.\n"
    record = turnrec.read("app.turnrec.jsonl")
    assert read(record) == [
        "system: [forecast]",
        "system: You plan trips.",
        "user: How do I get to Vienna?",
        'assistant: forecast({"city": "Vienna"})',
        "tool: Dry in Vienna until Friday.",
        "assistant: Take the night train.",
    ]
    # pydantic-ai sends a call's arguments back without spaces, which is recorded as a replacement.
    assert sum("replaces" not in entry for entry in record) == 7
    facts = [(reply["author"]["model"], reply["usage"]["input"]) for reply in replies(record)]
    assert facts == [("gpt-5.2-0101", 100)] * 2


def test_the_examples_pass_strict_mypy(tmp_path):
    for example in EXAMPLES:
        (tmp_path / f"line_{example.line}.py").write_text(example.text)
    python("-m", "mypy", "--strict", "--config-file=", f"--cache-dir={tmp_path}/cache", tmp_path)

import json
import re
from pathlib import Path
from typing import get_args

import pytest

import turnrec
from support.api_samples import REQUESTS, record, turn
from turnrec._render.conversation import RequestChangeKind


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.turnrec.jsonl"
    turnrec.write(record(turn("u", "user", "Föhn?"), turn("a", "assistant", "Yes.")), path)
    return path


def test_the_request_is_on_stdout_and_changes_on_stderr(run, path):
    result = run("export", path, "--format", "anthropic")
    assert json.loads(result.stdout) == turnrec.to_format(turnrec.read(path), "anthropic")
    assert result.stderr.startswith("changed: ")
    assert "--next" in result.stderr
    result = run("export", path, "--format", "anthropic", "--next", "Sure?")
    assert json.loads(result.stdout)["messages"][-1] == {"role": "user", "content": "Sure?"}
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_json_report_keeps_out_of_the_requests_way(run, path, tmp_path):
    out = tmp_path / "request.json"
    report = json.loads(run("export", path, "--format", "gemini", "--json", "-o", out).stdout)
    assert [(each["kind"], each["entry"]) for each in report["changes"]] == [("closing", "a")]
    piped = run("export", path, "--format", "gemini", "--json")
    assert json.loads(piped.stdout) == json.loads(out.read_bytes())
    assert json.loads(piped.stderr) == report | {"path": "-"}


def test_nothing_is_overwritten_without_force(run, path, tmp_path):
    out = tmp_path / "request.json"
    out.write_text("mine")
    assert run("export", path, "--format", "gemini", "-o", out).exit_code == 2
    assert out.read_text() == "mine"
    assert run("export", path, "--format", "gemini", "-o", out, "--force").exit_code == 0
    assert run("export", path, "--format", "gemini", "-o", path, "--force").exit_code == 2


def test_a_training_line_goes_round_through_a_pipe(run):
    line = json.dumps(REQUESTS["openai-chat"])
    result = run("export", "-", "--format", "openai-chat", "--history", input=line)
    assert result.stdout.count("\n") == 1
    assert json.loads(result.stdout) == REQUESTS["openai-chat"]


def test_a_refusal_leaves_no_file(run, tmp_path):
    turnrec.write(record(), tmp_path / "empty.jsonl")
    result = run("export", tmp_path / "empty.jsonl", "--format", "gemini", "-o", tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (1, False)
    assert "no message" in result.stderr


@pytest.mark.parametrize(
    "options", [["chatgpt"], ["yaml", "--next", "Hi"], ["gemini", "--next", " "]]
)
def test_wrong_usage(run, path, options):
    assert run("export", path, "--format", *options).exit_code == 2


@pytest.mark.parametrize(("format", "name"), [("yaml", "b.jsonl"), ("jsonl", "b.yaml")])
def test_a_record_is_not_written_under_the_other_forms_name(run, path, format, name):
    result = run("export", path, "--format", format, "-o", path.with_name(name))
    assert (result.exit_code, path.with_name(name).exists()) == (2, False)


def test_the_manual_lists_every_kind_of_change():
    manual = (
        (Path(__file__).parents[2] / "spec/manual/export.md")
        .read_text("utf-8")
        .partition("## Changes")[2]
    )
    listed = " ".join(re.findall(r"(?m)^\| (`.*?) \|", manual))
    # mypy checks that every change is reported with one of the source's kinds.
    assert set(get_args(RequestChangeKind)) == set(re.findall("`(.*?)`", listed)) - {"kind"}

"""Every real file imports as its manifest says, or is refused by name."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

import turnrec
from support.originals import note, parts
from turnrec._formats.table import FORMATS

UNREAD = {
    "letta-af": "Letta",
    "inspect": "Inspect",
    "otel": "OpenTelemetry",
    "open-webui/chat-object.json": "Open WebUI",
    "open-webui/librechat-tree.json": "LibreChat",
    "gemini/aistudio-prompt.json": "AI Studio",
}

# Where a correct import differs from the manifest: each count's right value, and the reason.
DISPLAY = "tool activity is shown as prose, with input and output run together, and stays text"
EXCEPTIONS = {
    "atif/terminus2-summarization.json": {
        "compactions": (0, "the summary is in the continuation, so this file alone ends in a gap")
    },
    "opencode/synthetic-compaction.json": {
        "tool_results": (2, "a cleared result stands as it was, and again as its replacement")
    },
    "chatgpt/o1-reasoning-as-tool.json": {"tool_results": (0, "the tool row is o1's reasoning")},
    "markdown/specstory-tools.md": {"tool_calls": (0, DISPLAY)},
    "markdown/specstory-legacy.md": {"tool_calls": (0, DISPLAY), "tool_results": (0, DISPLAY)},
    "markdown/voice-conversation.txt": {"models": ("gpt-5.2", "`openai/` is the provider")},
}


def manifest():
    if not os.environ.get("TURNREC_CORPUS"):
        return [pytest.param(None, id="no corpus")]
    with open(Path(os.environ["TURNREC_CORPUS"], "manifest.tsv"), encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [pytest.param(row, id=row["file"]) for row in rows if not row["file"].startswith("jcs/")]


def counts(records, empty):
    entries = [entry for record in records for entry in record]
    authors = [entry["author"] for entry in entries if entry.get("role") == "assistant"]
    return {
        "conversations": len(records) + empty,
        "tool_calls": sum(len(parts(record, "tool_call")) for record in records),
        "tool_results": sum(len(parts(record, "tool_result")) for record in records),
        "compactions": sum(entry.get("method") == "summary" for entry in entries),
        "models": ",".join(sorted({author["model"] for author in authors if "model" in author})),
    }


@pytest.mark.parametrize("row", manifest())
def test_a_real_file(row, corpus, run, tmp_path):
    name = row["file"]
    folder = name.partition("/")[0]
    # Alone, as the manifest counts it, and under a name that says nothing.
    original = shutil.copy(corpus / name, tmp_path / "original")
    result = run("import", original, "-o", tmp_path / "out", "--json")
    if unread := UNREAD.get(name) or UNREAD.get(folder):
        assert result.exit_code == 1
        assert unread in result.stderr
        assert "does not read yet" in result.stderr
        assert not (tmp_path / "out").exists()
        return
    assert result.exit_code == 0, result.stderr
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    records = [turnrec.read(each["record"]) for each in reports if each["status"] == "imported"]
    assert {record[-1]["type"] for record in records} == {"seal"}
    assert {note(record)["format"] for record in records} == {folder} <= set(FORMATS)

    found = counts(records, empty=sum(each["status"] == "empty" for each in reports))
    expected = {column: int(row[column]) for column in found if row[column].isdigit()}
    expected["models"] = row["models"]
    if name.endswith("-request.json"):
        expected["models"] = ""  # A request's model is asked next, and wrote none of its turns.
    for column, (value, reason) in EXCEPTIONS.get(name, {}).items():
        assert value != expected[column], f"this is no exception any more: {reason}"
        expected[column] = value
    assert {column: found[column] for column in expected} == expected

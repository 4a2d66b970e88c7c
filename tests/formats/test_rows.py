"""A format is a folder and one line of the table, and no other code knows of it."""

import inspect
import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import turnrec
from support.made_up import acme, script
from support.originals import note
from turnrec._formats import table
from turnrec._formats.row import Agent, ApiImporter, Exporter, Format, Importer

SOURCE = Path(turnrec.__file__).parent
SCRIPT = "SCRIPT\nuser> Hello\nassistant> Hi\nuser> Any news?\n"
DIALOG = [
    {"who": "user", "says": "Rain?"},
    {"who": "assistant", "calls": "forecast", "ticket": "T-1"},
    {"who": "tool", "gives": "Dry.", "ticket": "T-1"},
]
WITH_SYSTEM = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]


@pytest.fixture
def made_up(monkeypatch):
    agent = Format("nowhere", "coyote", "a Coyote log", agent=Agent(uses_api=acme.FORMAT.api))
    for row in (script.FORMAT, acme.FORMAT, agent):
        monkeypatch.setitem(table.FORMATS, row.name, row)


def handoff_of(record):
    return next(entry for entry in record if entry["type"] == "handoff")


@pytest.mark.parametrize("original", [SCRIPT.encode(), {"dialog": DIALOG}], ids=["text", "api"])
def test_without_its_row_a_format_is_unknown(original):
    with pytest.raises(turnrec.Error, match="lists the formats"):
        turnrec.from_format(original)


def test_a_new_text_format(made_up):
    record = turnrec.from_format(SCRIPT.encode())
    assert note(record)["format"] == "script"
    assert turnrec.to_format(record, "script") == SCRIPT
    handed = turnrec.hand_off(record, to="openai/gpt-5.2", window=8000)
    assert turnrec.to_format(handed, "script").endswith("assistant> Hi\nuser> Any news?\n")


@pytest.mark.parametrize("original", [{"dialog": DIALOG}, DIALOG], ids=["request", "bare list"])
def test_a_new_api_is_detected_and_written_back(made_up, original):
    record = turnrec.from_format(original)
    assert note(record)["format"] == "acme"
    assert turnrec.to_format(record, "acme") == {"dialog": DIALOG}


def test_a_new_apis_profile_and_check_apply(made_up):
    record = turnrec.from_format({"dialog": [DIALOG[0], DIALOG[1] | {"calls": "fore cast"}]})
    changes = turnrec.to_format(record, "acme").changes
    assert [change.kind for change in changes] == ["tool-name", "no-result"]
    with pytest.raises(turnrec.Error, match=r"(?s)acme would refuse.*dialog\[0\].*\[role\]"):
        turnrec.to_format(turnrec.from_format(WITH_SYSTEM), "acme")


def test_a_new_apis_terms_hold_in_other_formats(made_up):
    request = turnrec.to_format(turnrec.from_format(DIALOG), "anthropic")
    assert request["messages"][1]["content"][0]["id"] == "T-1"
    hosted = turnrec.from_format([DIALOG[0], DIALOG[1] | {"type": "house"}])
    assert "provider-tool" in [
        change.kind for change in turnrec.to_format(hosted, "gemini").changes
    ]


def test_a_new_api_is_its_providers_default_in_a_handoff(made_up):
    handed = turnrec.hand_off(turnrec.from_format(DIALOG), to="acme/one", window=8000)
    assert handoff_of(handed)["budget"]["format"] == "acme"
    assert turnrec.to_format(handed, "acme")["dialog"][-3:] == DIALOG


@pytest.mark.parametrize(("format", "carried"), [("acme", True), ("coyote", False)])
def test_a_new_agent_brings_its_own_system_prompt(made_up, format, carried):
    record = turnrec.from_format(WITH_SYSTEM)
    handoff = handoff_of(turnrec.hand_off(record, to="other/one", window=8000, format=format))
    assert (record.context().items[0].id in handoff["context"]) == carried
    assert table.target(format, handoff["to"])[1].format == "acme"


def test_a_new_apis_reply_is_appended(made_up, tmp_path):
    with turnrec.Writer(tmp_path / "live.turnrec.jsonl") as log:
        turn = log.response({"model": "one", "line": DIALOG[1]}, "acme")
    assert (turn["author"]["model"], turn["parts"][0]["name"]) == ("one", "forecast")


def test_a_new_container_parts_documents_even_after_damage(made_up):
    # To ShareGPT, an object with `from` is a message, and a run of those is one conversation.
    whole = json.dumps([{"from": f"P{n}", "dialog": DIALOG} for n in range(3)], indent=1)
    assert len(list(turnrec.each_from_format(whole.encode()))) == 3
    read = []
    with pytest.raises(turnrec.Error, match="not JSON"):
        read.extend(turnrec.each_from_format(whole.replace('"P1"', "oops").encode()))
    assert len(read) == 2


def test_a_new_account_exports_attachments_are_passed_over(made_up, run, tmp_path):
    (folder := tmp_path / "account").mkdir()
    (folder / "dialogs.json").write_text(json.dumps({"dialog": DIALOG}))
    (folder / "attached.txt").write_text(SCRIPT)
    (folder / "acme.ini").touch()
    result = run("import", folder, "-o", tmp_path / "out", "--json")
    assert [json.loads(line)["format"] for line in result.stdout.splitlines()] == ["acme"]


def test_the_table_lists_every_folder():
    folders = {path.parent.name for path in SOURCE.glob("_formats/*/__init__.py")}
    assert {row.package.rpartition(".")[2] for row in table.FORMATS.values()} == folders


@pytest.mark.parametrize("row", table.FORMATS.values(), ids=list(table.FORMATS))
def test_a_folder_has_what_its_row_promises(row):
    """Its modules are loaded by name, so mypy cannot compare them with the protocols."""
    assert bool(find_spec(f"{row.package}.write")) == row.exported
    assert bool(find_spec(f"{row.package}.check")) == bool(row.api)
    sides = [(row.importer(), ApiImporter if row.api else Importer)]
    sides += [(row.exporter(), Exporter)] if row.exported else []
    for module, protocol in sides:
        for name, method in inspect.getmembers(protocol, inspect.isfunction):
            if not name.startswith("_"):
                arguments = list(inspect.signature(method).parameters)[1:]
                inspect.signature(getattr(module, name)).bind(*arguments)
    assert not row.api or row.api.profile_for({}).format == row.name


def test_the_rows_load_no_reader_writer_or_checker():
    code = "import sys, turnrec._formats.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = r"turnrec\.(_import|_render|_files|_core\.checker|_formats\.\w+\.)"
    assert "turnrec._formats.markdown" in loaded
    assert [name for name in loaded if re.match(heavy, name)] == []

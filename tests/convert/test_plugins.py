"""Formats from other packages."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import turnrec
from support import pages
from support.originals import VOICE, losses, note, zipped
from support.records import chat
from turnrec._convert import plugins

GUIDE = pages.left_to(__file__, "spec/guides/add-a-format.md")
HELPDESK = next(block.text for block in GUIDE if block.language == "python")
TICKET = b"ticket,speaker,text\n1,customer,Hello.\n1,bot,Good day.\n"
TURN = '{"type": "turn", "role": "user", "author": {"kind": "unknown"}, "origin": "supplied", '
TURN += '"parts": [{"type": "text", "text": "Hi."}]}'
DETECT = "def detect(head): return head.startswith(b'ODD')\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package where Python finds it. The guide's plug-in is there from the start."""
    site, modules = tmp_path / "site", []

    def install(name, code, package="acme"):
        modules.append(module := f"plugin_of_{package}")
        (info := site / f"{package}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[turnrec.formats]\n{name} = {module}\n")
        (site / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(site)
        plugins.installed.cache_clear()

    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path)
    Path("in/ticket.csv").write_bytes(TICKET)
    Path("in/chat.md").write_text(VOICE, "utf-8")
    Path("in/odd.txt").write_text("ODD file")
    turnrec.write(chat(), "chat.turnrec.jsonl")
    install("helpdesk", HELPDESK, "desk")
    yield install
    plugins.installed.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.mark.slow
def test_the_guides_package_installs_and_runs(tmp_path):
    site = str(tmp_path / "site")
    pip = {"PIP_TARGET": site, "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # 0 is "off".
    pages.run([replace(block, run_by=None) for block in GUIDE], tmp_path, PYTHONPATH=site, **pip)


@pytest.mark.parametrize("format", [None, "helpdesk"])
@pytest.mark.parametrize(
    "data", [TICKET, gzip.compress(TICKET), zipped({"a.csv": TICKET, "b.txt": "Other."})]
)
def test_a_plugins_entries_become_a_sealed_record_and_go_back(install, data, format):
    record = turnrec.from_format(data, format)
    assert [entry["type"] for entry in record] == ["header", "turn", "turn", "note", "seal"]
    assert turnrec.validate(record, sealed=True) == []
    assert note(record)["format"] == "helpdesk"
    assert turnrec.to_format(record, "helpdesk") == TICKET.decode()


def test_a_named_encoding_becomes_utf8(install):
    data = TICKET.decode().replace("Hello", "Grüß dich").encode("cp1252")
    assert turnrec.from_format(data, encoding="cp1252")[1]["parts"][0]["text"] == "Grüß dich."


def test_losses_and_changes_are_reported(install):
    data = TICKET + b"1,survey,Fine.\n"
    record = turnrec.from_format(data)
    assert losses(record) == {"a row of another speaker": 1}
    with pytest.raises(turnrec.Error, match="strict import refuses"):
        turnrec.from_format(data, strict=True)
    changes = turnrec.to_format(turnrec.redact(record, match="Hello"), "helpdesk").changes
    assert [(change.kind, change.entry) for change in changes] == [("omitted", "t2")]


def test_a_record_is_continued_with_what_a_file_gained(install):
    first = turnrec.from_format(TICKET)
    assert turnrec.from_format(TICKET, onto=first).digest == first.digest
    longer = TICKET + b"1,customer,Bye.\n"
    assert turnrec.to_format(turnrec.from_format(longer, onto=first), "helpdesk") == longer.decode()


def test_in_a_folder_a_named_plugin_reads_only_what_it_recognises(install):
    (record,) = turnrec.each_from_format("in", "helpdesk")
    assert note(record)["file"] == "ticket.csv"


def reading(body):
    return f"import turnrec\n{DETECT}def read(file):\n    {body}\n"


FAILURES = {
    "import absent_module": "failed to load: ModuleNotFoundError",
    "raise SystemExit(0)": "failed to load: SystemExit",
    "": "has no function detect()",
    "def detect(head): return 1 / 0": "failed in detect(): ZeroDivisionError",
    DETECT: "has no function read()",
    reading("return {}['x']"): "failed in read(): KeyError: 'x' (at plugin_of_acme.py:4)",
    reading("raise turnrec.Error('line 1: too odd')"): "failed in read(): line 1: too odd",
    reading("return None"): "failed in read(): TypeError",
    reading(f"yield {TURN}"): "failed in read(): it must yield a list of entries",
    reading("yield ['Hi.']"): "failed in read(), in conversation 1: it gave a str",
    reading("yield (1 / 0 for _ in 'a')"): "failed in read(), in conversation 1: ZeroDivisionError",
    **{
        reading(f"yield [{TURN}, {TURN} | {wrong}]"): "gave an invalid entry in conversation 1: "
        + where
        for wrong, where in {
            "{'role': 'boss'}": "entry 2 /role",
            "{'parent': 'nobody'}": "entry 2 /parent",
            "{'type': 'trun'}": "entry 2",
            "{'meta': {'at': object()}}": "entry 2",
            "{'parts': [{'type': 'text', 'redacted': '0' * 64}]}": "entry 2",
        }.items()
    },
}


@pytest.mark.parametrize("code", FAILURES, ids=FAILURES.values())
def test_a_plugin_that_fails_is_named_and_breaks_no_other_format(install, run, code):
    install("odd", code)
    error = f"the plug-in odd (package acme) {FAILURES[code]}"
    with pytest.raises(turnrec.Error) as caught:
        turnrec.from_format("in/odd.txt")
    assert error in str(caught.value)
    result = run("import", "in", "-o", "out", "--json")
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["format"] for each in found if each["record"]] == ["markdown", "helpdesk"]
    assert error in result.stderr
    assert error in run("show", "in/odd.txt").stderr


def test_a_plugin_that_cannot_load_is_named_for_an_archive_and_for_its_format(install, run):
    install("odd", "import absent_module")
    Path("a.zip").write_bytes(zipped({"odd.txt": "ODD", "chat.md": VOICE}))
    for arguments, status in ((["a.zip"], 0), (["in/odd.txt", "--format", "odd"], 1)):
        result = run("import", *arguments, "-o", "out")
        assert (result.exit_code, "acme) failed to load" in result.stderr) == (status, True)


def test_one_invalid_conversation_does_not_stop_the_next(install, run):
    header = "{'type': 'header', 'meta': {'title': 5, 'original': 'x'}}"
    install("odd", reading(f"yield [{{}}]; yield [{header}, {TURN}]"))
    result = run("import", "in/odd.txt", "-o", "out")
    assert (result.exit_code, "1 conversation imported, 1 failed" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("code", "error"),
    [
        (DETECT, "has no function write()"),
        ("def write(record): yield 'a'; 1 / 0", "failed in write(): ZeroDivisionError"),
        ("def write(record): yield b'a'", "failed in write(): it gave a bytes"),
        ("def write(record): return '\\ud800'", "failed in write(): UnicodeEncodeError"),
    ],
)
def test_a_failed_export_names_the_plugin_and_leaves_no_file(install, run, code, error):
    install("odd", code)
    result = run("export", "chat.turnrec.jsonl", "--format", "odd", "-o", "out.txt")
    assert (result.exit_code, Path("out.txt").exists()) == (1, False)
    assert result.stderr.startswith(f"error: the plug-in odd (package acme) {error}")


@pytest.mark.parametrize("name", ["markdown", "Anthropic", "yaml", "helpdesk"])
def test_a_name_that_is_taken_is_refused(install, run, name):
    install(name, reading(f"yield [{TURN}]") + "def write(record): return 'Mine.'")
    result = run("import", "in/odd.txt", "-o", "out")
    assert result.exit_code == 1
    assert f"the plug-in {name} (package acme) is not used, since" in result.stderr
    result = run("export", "chat.turnrec.jsonl", "--format", name)
    assert (result.exit_code, "Mine." in result.stdout) == (int(name == "helpdesk"), False)


def test_a_greedy_plugin_takes_no_built_in_formats_file_and_no_other_plugins(install):
    install("greedy", "def detect(head): return True")
    assert note(turnrec.from_format("in/chat.md"))["format"] == "markdown"
    with pytest.raises(turnrec.Error, match="greedy and helpdesk all recognise it"):
        turnrec.from_format(TICKET)


def test_an_unknown_name_lists_the_plugins_and_unusable_options_are_refused(install, run):
    for command in (["import", "in", "-o", "out"], ["export", "chat.turnrec.jsonl"]):
        result = run(*command, "--format", "absent")
        assert (result.exit_code, "'helpdesk'" in result.stderr) == (2, True)
    assert run("export", "chat.turnrec.jsonl", "--format", "helpdesk", "--history").exit_code == 2


@pytest.mark.slow
def test_built_in_formats_do_not_look_for_plugins(tmp_path):
    (tmp_path / "chat.md").write_text(VOICE, "utf-8")
    script = """if True:
        from turnrec._cli import main
        from turnrec._convert.plugins import installed
        for line in ("import chat.md -o a.turnrec.jsonl", "export chat.md --format anthropic"):
            main(line.split(), standalone_mode=False)
        print(installed.cache_info().misses)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.splitlines()[-1] == b"0"

import json
import os
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

import turnrec
from support.records import HEADER, chat, jsonl, sealed, summary, text, turn

COMMAND = [sys.executable, "-m", "turnrec"]
PRINTING = [["export", "--format", "jsonl"], ["context"], ["validate"]]
ENTRY_POINT = entry_points(group="console_scripts")["turnrec"].load()
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and file size limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turnrec.write(chat(), "plain.turnrec.jsonl")
    turnrec.write(sealed(chat()), "sealed.turnrec.jsonl")
    return tmp_path


@pytest.mark.parametrize("name", ["", *ENTRY_POINT.list_commands(None)])
def test_help_shows_an_example(run, name):
    result = run(*name.split(), "--help")
    assert result.exit_code == 0
    assert f"turnrec {name}" in result.stdout.partition("Example")[2]


def test_the_list_of_commands_cuts_no_description_short(run):
    lines = run("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert len(lines) == len(ENTRY_POINT.list_commands(None))
    assert [line for line in lines if line.endswith("...")] == []


def test_validate_reports_a_line_a_file_and_the_worst_status(run, folder):
    (folder / "bad.turnrec.jsonl").write_bytes(jsonl([HEADER, turn("t", "nobody")]))
    result = run("validate", "bad.turnrec.jsonl", "plain.turnrec.jsonl", "--json")
    bad, good = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert good == {"path": "plain.turnrec.jsonl", "valid": True, "problems": []}
    assert list(bad["problems"][0]) == ["code", "line", "pointer", "message"]
    result = run("validate", "absent.jsonl", "plain.turnrec.jsonl")
    assert (result.exit_code, "plain.turnrec.jsonl: valid" in result.stdout) == (2, True)
    assert "absent.jsonl: No such file" in result.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_validate_searches_a_folder_and_one_bad_file_stops_nothing(run, folder, jobs):
    (folder / "below").mkdir()
    (folder / "a.turnrec.jsonl.gz").write_bytes(b"\x1f\x8b broken")
    (folder / "notes.txt").write_text("Not a record.")
    turnrec.write(sealed(chat()), "below/b.turnrec.yaml")
    result = run("validate", ".", "--sealed", "--json", "--jobs", jobs)
    assert [json.loads(line)["valid"] for line in result.stdout.splitlines()] == [
        False,
        True,
        False,
        True,
    ]
    assert (result.exit_code, result.stderr.splitlines()[-3]) == (1, "4 files: 2 valid, 2 invalid")


def test_a_folder_without_records_does_not_pass(run, folder):
    (folder / "empty").mkdir()
    result = run("validate", "empty", "plain.turnrec.jsonl")
    assert (result.exit_code, "plain.turnrec.jsonl: valid" in result.stdout) == (2, True)
    assert "empty: holds no file named" in result.stderr


def test_validate_starts_without_the_slow_imports():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "validate", "sealed.turnrec.jsonl"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "orjson" in imported
    assert not imported & {
        "jsonschema",
        "cryptography",
        "ruamel.yaml",
        "rfc8785",
        "turnrec._formats",
    }


def test_seal_appends_to_a_chained_record_and_copies_a_plain_one(run, folder, key):
    before = (folder / "sealed.turnrec.jsonl").read_bytes()
    digest = json.loads(run("seal", "sealed.turnrec.jsonl", "--sign-with", key, "--json").stdout)[
        "digest"
    ]
    assert (folder / "sealed.turnrec.jsonl").read_bytes().startswith(before)
    assert (
        run("verify", "sealed.turnrec.jsonl", "--trust", f"{key}.pub", "--digest", digest).exit_code
        == 0
    )
    refused = run("seal", "plain.turnrec.jsonl")
    assert (refused.exit_code, "-o OUT" in refused.stderr) == (2, True)
    piped = run("seal", "plain.turnrec.jsonl", "--sign-with", key, "-o", "-").stdout_bytes
    assert run("verify", "-", "--trust", f"{key}.pub", input=piped).exit_code == 0


@pytest.mark.parametrize("anchor", [[], ["--digest", "abc"], ["--trust", "absent.pub"]])
def test_verify_without_a_usable_anchor_is_wrong_usage(run, anchor):
    assert run("verify", "sealed.turnrec.jsonl", *anchor).exit_code == 2


def test_verify_at_an_earlier_seal_says_what_it_does_not_cover(run):
    seal = turnrec.read("sealed.turnrec.jsonl")[-1]
    with turnrec.Writer("sealed.turnrec.jsonl") as log:
        log.user("A tail")
    verify = ["verify", "sealed.turnrec.jsonl", "--digest", seal["digest"].upper()]
    assert f"verify --at {seal['id']}" in run(*verify).stdout
    result = run(*verify, "--at", seal["id"])
    assert (result.exit_code, "not covered: 1 later entry" in result.stdout) == (0, True)


WRITERS = [["seal"], ["redact", "--entry", "t1"], ["recover"], ["export", "--format", "jsonl"]]


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command[0])
def test_nothing_is_overwritten_without_force_and_an_input_never(run, folder, command):
    command, out = [*command, "plain.turnrec.jsonl", "-o"], folder / "out.turnrec.jsonl"
    out.write_text("mine")
    result = run(*command, out)
    assert (result.exit_code, out.read_text(), "--force" in result.stderr) == (2, "mine", True)
    assert run(*command, out, "--force").exit_code == 0
    assert turnrec.validate(out) == []
    assert run(*command, "./plain.turnrec.jsonl", "--force").exit_code == 2
    assert list(turnrec.read("plain.turnrec.jsonl")) == chat()
    result = run(*command, "absent/out.jsonl")
    with pytest.raises(FileNotFoundError) as absent:  # Each system has its own words for it.
        os.mkdir("absent/folder")
    assert result.exit_code == 2
    assert f"absent/out.jsonl: {absent.value.strerror}" in result.stderr


@linux
@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command[0])
def test_a_full_disk_leaves_no_half_file(folder, command):
    import resource

    before = sorted(folder.iterdir())
    result = subprocess.run(
        [*COMMAND, *command, "sealed.turnrec.jsonl", "-o", "out.jsonl"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
    )
    assert (result.returncode, result.stderr) == (2, "error: out.jsonl: File too large\n")
    assert sorted(folder.iterdir()) == before


def printing_to(out, command):
    arguments = [*COMMAND, *command, "plain.turnrec.jsonl"]
    result = subprocess.run(arguments, stdout=out, stderr=subprocess.PIPE, text=True)
    return result.returncode, result.stderr


@pytest.mark.parametrize("command", PRINTING)
def test_a_closed_pipe_ends_quietly(command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert printing_to(pipe, command) == (141, "")


@linux
@pytest.mark.parametrize("command", PRINTING)
def test_a_full_device_is_one_clear_error(command):
    with open("/dev/full", "wb") as full:
        assert printing_to(full, command) == (2, "error: No space left on device\n")


def test_yaml_and_back_gives_the_same_bytes(run, folder):
    yaml = run("export", "sealed.turnrec.jsonl", "--format", "yaml").stdout_bytes
    back = run("export", "-", "--format", "jsonl", input=yaml).stdout_bytes
    assert back == (folder / "sealed.turnrec.jsonl").read_bytes()


def test_the_tables_are_aligned_and_a_transcript_cannot_drive_the_terminal(run):
    loud = turn("t3", "c1", parts=[text("\x1b]0;title\x07\x9b2J\u202e\nnext " + "漢" * 99)])
    data = jsonl([*chat(2), summary("c1", "t2", ["t1", "c1"], ["t2"]), loud])
    lines = run("lineage", "-", input=data).stdout.split("\n")
    assert lines[:3] == [
        "ID  ROLE       AUTHOR   FATE        TEXT",
        "t1  user       human    verbatim    words of t1",
        "t2  assistant  acme/m1  summary c1  words of t2",
    ]
    assert lines[3].endswith("漢...")
    assert all(
        line.isprintable() for line in lines + run("context", "-", input=data).stdout.split("\n")
    )


def test_context_takes_a_place_and_a_recipient(run):
    def standings(*options):
        report = json.loads(run("context", "plain.turnrec.jsonl", "--json", *options).stdout)
        return [item["standing"] for item in report["items"]]

    assert standings("--at", "t2") == ["given", "own"]
    assert standings("--at", "t2", "--recipient", "acme/m2") == ["given", "inherited"]
    assert run("context", "plain.turnrec.jsonl", "--at", "nobody").exit_code == 2


def test_redact_says_what_it_did_and_writes_nothing_if_nothing_matches(run, folder):
    result = run(
        "redact", "sealed.turnrec.jsonl", "--match", "of t[12]", "--keep-rest", "-o", "a.jsonl"
    )
    assert "t1: /parts/0; the rest is in t7" in result.stdout
    assert "--allow-redacted" in result.stderr
    assert (
        run("redact", "sealed.turnrec.jsonl", "--match", "absent", "-o", "b.jsonl").exit_code == 1
    )
    assert run("redact", "sealed.turnrec.jsonl", "--match", "(", "-o", "b.jsonl").exit_code == 2
    assert not (folder / "b.jsonl").exists()

"""`validate`, `verify`, `audit`, `seal` and `search` on many files."""

import gzip
import io
import json
import os
import stat
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import turnrec
from support.records import HEADER, chat, jsonl, sealed, text, turn
from turnrec._cli import seal
from turnrec._files.append import Appender

GOOD = [os.path.normpath(name) for name in ("in/b.turnrec.jsonl", "in/sub/d.turnrec.jsonl")]
BAD = [os.path.normpath(name) for name in ("in/a.turnrec.jsonl", "in/c.turnrec.jsonl.gz")]
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and named pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("in/sub")
    # Two have digests and lack only their seal.
    for name in GOOD:
        turnrec.write(sealed(chat())[:-1], name)
    Path(BAD[0]).write_bytes(jsonl([HEADER, turn("t", "nobody"), turn("u", "none")]))
    Path(BAD[1]).write_bytes(gzip.compress(jsonl(chat()), 0)[:-30])
    Path("in/notes.txt").write_text("Not a record.")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def reports(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


COMMANDS = {
    "validate": ([], "2 valid, 2 invalid"),
    "verify": (["--digest", "0" * 64], "4 NOT verified"),
    "audit": ([], "2 invalid, 2 with findings"),
    "seal": (["-o", "out"], "2 sealed, 2 invalid"),
    "search": (["words"], "2 with the text, 2 invalid"),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_file_stops_nothing_and_every_file_is_accounted_for(run, command):
    options, totals = COMMANDS[command]
    result = run(command, "in", *options)
    assert result.exit_code == 1
    assert f"4 files: {totals}\n" in result.stderr
    assert "passed over 1 file (not *.turnrec.jsonl or *.turnrec.yaml): in" in result.stderr
    assert all(os.path.basename(name) in result.output for name in GOOD + BAD)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("path", "cause"), [("empty", "holds no file"), ("a.jsonl", "No such")])
def test_what_cannot_be_read_gives_status_2(run, command, path, cause):
    os.mkdir("empty")
    result = run(command, path, GOOD[0], *COMMANDS[command][0])
    assert (result.exit_code, f"error: {path}: {cause}" in result.stderr) == (2, True)
    assert "b.turnrec.jsonl" in result.stdout


@pytest.mark.parametrize("command", ["validate", "verify", "audit", "seal"])
def test_json_has_a_line_for_each_file(run, command):
    found = reports(run(command, "in", *COMMANDS[command][0], "--json"))
    assert [os.path.basename(each["path"])[0] for each in found] == list("abcd")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["verify", "audit", "search"])
def test_jobs_change_nothing_in_the_output(run, command, key):
    run("seal", *GOOD, "--sign-with", key)
    arguments = [command, "in", *(["words"] if command == "search" else ["--trust", f"{key}.pub"])]
    assert run(*arguments, "--jobs", 2).output == run(*arguments).output


def test_validate_ends_with_a_count_for_each_code_and_quiet_leaves_out_the_valid(run):
    result = run("validate", "in", "--quiet")
    assert {line.partition(":")[0] for line in result.stdout.splitlines()} == set(BAD)
    code = turnrec.validate(BAD[0])[0].code
    assert [line.split() for line in result.stderr.splitlines()[-2:]] == [
        f"{code} 2 problems in 1 file".split(),
        ["json-syntax", "1", "problem", "in", "1", "file"],
    ]
    assert run("validate", BAD[0]).stderr == f"  {code}  2 problems\n"
    assert run("validate", GOOD[0], "--quiet").output == ""


def test_junit_has_a_test_for_each_file(run):
    result = run("validate", "in", "absent\x1b\uffff", "--junit", "report.xml")
    (suite,) = ElementTree.parse("report.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["5", "2", "1"]
    tags = {case.get("name"): [each.tag for each in case] for case in suite}
    assert [tags[name] for name in GOOD + BAD] == [[], [], ["failure"], ["failure"]]
    assert suite[0][0].text.splitlines() == result.stdout.splitlines()[:3]
    assert "exists" in run("validate", "in", "--junit", "report.xml").stderr
    assert "also an input" in run("validate", "in", "--junit", GOOD[0], "--force").stderr


@pytest.mark.parametrize("size", [5, -30, -4])
def test_validate_returns_a_problem_for_gzip_data_that_is_cut(size):
    (problem,) = turnrec.validate(io.BytesIO(gzip.compress(jsonl(chat()), 0)[:size]))
    line = {5: 1, -30: len(chat()), -4: len(chat()) + 1}[size]
    assert (problem.code, problem.line) == ("json-syntax", line)
    assert "gzip data is cut short" in problem.message


def test_the_problems_before_damaged_gzip_data_are_kept():
    packed = gzip.compress(Path(BAD[0]).read_bytes())
    found = turnrec.validate(io.BytesIO(packed[:-8] + bytes(4) + packed[-4:]))
    assert (found[:2], found[2].line) == (turnrec.validate(BAD[0]), 4)


@posix
def test_a_named_pipe_and_a_link_to_a_folder_are_passed_over_and_a_broken_link_fails(run):
    os.mkfifo("in/pipe.turnrec.jsonl")
    os.symlink(".", "in/loop")
    os.symlink("absent", "in/link.turnrec.jsonl")
    result = run("validate", "in")
    assert "passed over 3 files" in result.stderr
    assert "5 files: 2 valid, 2 invalid, 1 unreadable" in result.stderr


def test_seal_only_appends_and_a_second_run_changes_nothing(run, key):
    turnrec.write(chat(), "in/plain.turnrec.jsonl")
    turnrec.write(turnrec.seal(turnrec.Record(chat()), sign_with=key), "in/e.turnrec.yaml")
    before = contents("in")
    result = run("seal", "in", "--sign-with", key)
    after = contents("in")
    assert "2 sealed, 1 already sealed, 2 invalid, 1 failed" in result.stderr
    assert {path for path in after if after[path] != before[path]} == set(map(Path, GOOD))
    assert all(after[path].startswith(data) for path, data in before.items())
    assert run("verify", *GOOD, "--trust", f"{key}.pub").exit_code == 0
    for options in (["--sign-with", key], []):
        assert run("seal", *GOOD, *options).stdout.count("already sealed") == 2
        assert contents("in") == after


def test_seal_signs_what_is_sealed_without_that_key_or_was_redacted_since(run, key):
    signed = turnrec.seal(turnrec.Record(chat()), sign_with=key)
    turnrec.write(turnrec.redact(signed, match="of t1"), GOOD[0], force=True)
    turnrec.write(sealed(chat()), GOOD[1], force=True)
    assert "2 files: 2 sealed" in run("seal", *GOOD, "--sign-with", key).stderr
    assert run("verify", *GOOD, "--trust", f"{key}.pub").exit_code == 0


def test_a_write_that_fails_part_way_leaves_that_record_as_it_was(run, monkeypatch):
    write, before = Appender._write, Path(GOOD[0]).read_bytes()

    def half(self, data):
        if self.path != GOOD[0]:
            return write(self, data)
        write(self, data[:20])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Appender, "_write", half)
    assert run("seal", *GOOD).exit_code == 2
    assert Path(GOOD[0]).read_bytes() == before
    assert turnrec.validate(GOOD[1], sealed=True) == []


def test_sealed_copies_keep_their_places_and_forms(run):
    turnrec.write(chat(), "in/sub/e.turnrec.yaml.gz")
    before = contents("in")
    run("seal", "in", "-o", "out")
    names = ["b.turnrec.jsonl", "sub/d.turnrec.jsonl", "sub/e.turnrec.yaml.gz"]
    copies = contents("out")
    assert sorted(copies) == [Path("out", name) for name in names]
    assert run("validate", "out", "--sealed").exit_code == 0
    assert run("seal", "in", "-o", "out").stderr.count("exists; choose another") == 3
    assert (contents("in"), contents("out")) == (before, copies)


@posix
def test_the_folder_of_copies_is_as_private_as_the_records(run):
    os.chmod(GOOD[0], 0o600)
    run("seal", "in", "-o", "out")
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o700


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "-o", "in"], "is within"),
        (["in", "-o", "in/new"], "is within"),
        ([*GOOD, "-o", "in"], "also an input"),
        (["in/sub", "other", "-o", "out"], "2 records would be copied"),
        (["in", "-o", "-"], "a folder as OUT"),
        (["in", "-o", "one.turnrec.jsonl"], "a folder as OUT"),
    ],
)
def test_seal_writes_nothing_if_a_copy_could_replace_another_file(run, arguments, cause):
    os.mkdir("other")
    turnrec.write(chat(), "other/d.turnrec.jsonl")
    before = contents()
    result = run("seal", *arguments, "--force")
    assert (result.exit_code, cause in result.stderr, contents()) == (2, True, before)


def test_on_macos_seal_takes_names_that_differ_in_case_for_one(run, monkeypatch):
    monkeypatch.setattr(seal, "sys", SimpleNamespace(platform="darwin"))
    turnrec.write(chat(), "B.turnrec.jsonl")
    assert "is within" in run("seal", "in", "-o", "IN/new").stderr
    result = run("seal", GOOD[0], "B.turnrec.jsonl", "-o", "out", "--force")
    assert "2 records would be copied" in result.stderr


def test_search_puts_the_best_hits_of_all_files_first(run):
    os.mkdir("trips")
    texts = {"a": ["A train."], "b": ["Train at night."], "c": ["Night train."] * 2}
    for name, words in {**texts, "d": ["The night train."]}.items():
        turns = [
            turn(f"t{n}", f"t{n - 1}" if n else None, parts=[text(w)]) for n, w in enumerate(words)
        ]
        turnrec.write([HEADER, *turns], f"trips/{name}.turnrec.jsonl")
    (report,) = reports(run("search", "trips", BAD[0], "night train", "--limit", 4, "--json"))
    assert [os.path.basename(hit["path"])[0] for hit in report["hits"]] == list("cdcb")
    assert (report["more"], report["failed"]) == (True, [BAD[0]])
    (single,) = reports(run("search", "trips/a.turnrec.jsonl", "train", "--json"))
    assert list(single) == ["hits", "more", "everything_finds_more"]
    assert "path" not in single["hits"][0]


def test_audit_compares_only_one_record_with_an_earlier_copy(run):
    result = run("audit", "in", "--continues", GOOD[0])
    assert (result.exit_code, "give one file" in result.stderr) == (2, True)

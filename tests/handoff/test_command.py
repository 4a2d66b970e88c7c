import json
import shlex
import sys

import pytest

import turnrec
from support.handoffs import GPT, ids, sent, session, stored

TO = ("--to", GPT, "--window", 4000)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turnrec.write(session(80), "in.jsonl")
    return tmp_path


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_it_prints_what_was_carried_and_left_and_the_digest(run):
    printed = run("handoff", "in.jsonl", *TO, "--pin", "r0", "-o", "out.jsonl").stdout
    report = json.loads(run("handoff", "in.jsonl", *TO, "--pin", "r0", "-o", "j", "--json").stdout)
    assert f"digest    {turnrec.read('out.jsonl').digest}\n" in printed
    assert f"{len(report['unchanged'])} unchanged, {len(report['shortened'])} shortened" in printed
    assert f"({len(report['dropped'])} dropped)" in printed
    assert "pinned    r0\n" in printed

    handed = turnrec.read("j")
    assert (report["digest"], report["budget"]) == (handed.digest, handed[-2]["budget"])
    assert {*report["unchanged"], *report["shortened"], report["briefing"]} == set(ids(handed))
    assert report["dropped"] == [t.id for t in handed.lineage().turns if t.fate == "dropped"]


def test_the_summariser_reads_the_transcript_on_standard_input(run):
    code = "import sys; print('Read', sys.stdin.read().count('No flights.'), 'with', sys.argv[1:])"
    options = ["--summarize-with", python(code), "--summarized-by", "acme/m2"]
    done = run("handoff", "in.jsonl", *TO, *options, "-o", "out.jsonl")
    assert "by acme/m2" in done.stdout
    assert "Read 1 with []" in sent(turnrec.read("out.jsonl"))


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise SystemExit('no \\x1b[2Jcredit')", "status 1: no \\x1b[2Jcredit"),
        ("pass", "the summary is empty"),
        ("import sys; sys.stdout.buffer.write(b'\\xff')", "not valid Unicode"),
    ],
)
def test_a_failed_summariser_leaves_no_file(run, folder, code, cause):
    done = run("handoff", "in.jsonl", *TO, "--summarize-with", python(code), "-o", "out.jsonl")
    assert (done.exit_code, cause in done.stderr) == (1, True)
    assert [path.name for path in folder.iterdir()] == ["in.jsonl"]


def test_it_works_in_a_pipe(run):
    done = run("handoff", "-", *TO, "-o", "-", input=stored(session(3)))
    assert turnrec.Record(map(json.loads, done.stdout.splitlines())).digest in done.stderr


def test_it_takes_an_original(run, folder):
    (folder / "chat.md").write_text("User: No flights.\n\nAssistant: By train, then.\n")
    assert run("handoff", "chat.md", *TO, "-o", "out.yaml").exit_code == 0
    assert "By train, then." in sent(turnrec.read("out.yaml"))


def test_overwriting_needs_force_and_spares_the_input(run, folder):
    (folder / "out.jsonl").write_text("mine")
    assert run("handoff", "in.jsonl", *TO, "-o", "out.jsonl").exit_code == 2
    assert run("handoff", "in.jsonl", *TO, "-o", "in.jsonl", "--force").exit_code == 2
    assert run("handoff", "in.jsonl", *TO, "-o", "out.jsonl", "--force").exit_code == 0

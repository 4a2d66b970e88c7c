"""`turnrec import --onto`."""

import errno
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import turnrec
from support.handoffs import session as plain_record
from support.sessions import ClaudeCode, read
from turnrec._convert.onto import continued, continuing, read_original, stored
from turnrec._files.append import Appender


@pytest.fixture
def files(tmp_path):
    """A record, and its log with a further exchange."""
    session = ClaudeCode().exchange("Q1", "A1")
    record, log = tmp_path / "r.turnrec.jsonl", tmp_path / "log.jsonl"
    turnrec.write(session.imported(), record)
    log.write_bytes(session.exchange("Q2", "A2").data)
    return record, log


def test_in_place_and_once(run, files):
    record, log = files
    before = record.read_bytes()
    assert "2 new turns" in run("import", log, "--onto", record).stdout
    after = record.read_bytes()
    assert after.startswith(before)
    assert read(turnrec.read(record)) == ["Q1", "A1", "Q2", "A2"]
    report = json.loads(run("import", log, "--onto", record, "--json").stdout)
    assert (report["turns"], report["digest"]) == (0, turnrec.read(record).digest)
    assert record.read_bytes() == after


def test_an_unrelated_or_empty_original_is_refused(run, files):
    record, log = files
    before = record.read_bytes()
    for data, cause in ((ClaudeCode().exchange("X", "Y").data, "not continue"), (b"[]", "")):
        log.write_bytes(data)
        done = run("import", log, "--onto", record)
        assert done.exit_code == 1
        assert log.name in done.stderr
        assert cause in done.stderr
    assert record.read_bytes() == before


@pytest.mark.parametrize("name", ["r.turnrec.yaml", "r.turnrec.jsonl.gz"])
def test_a_record_that_cannot_be_appended_to_needs_an_output(run, files, tmp_path, name):
    record, log = files
    turnrec.write(turnrec.read(record), other := tmp_path / name)
    done = run("import", log, "--onto", other)
    assert (done.exit_code, "-o OUT" in done.stderr) == (2, True)
    assert run("import", log, "--onto", other, "-o", out := tmp_path / f"new-{name}").exit_code == 0
    assert read(turnrec.read(out))[-1] == "A2"
    assert read(turnrec.read(other))[-1] == "A1"


def test_a_plain_record_needs_an_output_too(run, tmp_path):
    turnrec.write(record := plain_record(2), path := tmp_path / "r.turnrec.jsonl")
    request = json.dumps(turnrec.to_format(record, "anthropic", next="Thanks."))
    assert "-o OUT" in run("import", "-", "--onto", path, input=request).stderr
    done = run("import", "-", "--onto", path, "-o", "-", input=request)
    assert read(turnrec.Record(map(json.loads, done.stdout.splitlines())))[-1] == "Thanks."


def test_wrong_uses(run, files, tmp_path):
    record, log = files
    missing = tmp_path / "none.turnrec.jsonl"
    for arguments in (
        [log],
        [log, log, "--onto", record],
        [tmp_path, "--onto", record],
        [log, "--onto", missing],
        [log, "--onto", record, "-o", record, "--force"],
    ):
        assert run("import", *arguments).exit_code == 2
    assert not missing.exists()
    assert run("import", record, "--onto", log).exit_code == 1


def test_writers_at_once_add_each_turn_once(files):
    def add(appender):
        with continuing(appender) as held:
            return stored(appender, continued(held, read_original(log)))

    record, log = files
    appenders = [Appender(record) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        done = pool.map(add, appenders)
        assert sorted(len(each.added) for each in done) == [0, 0, 0, 4]
    for each in appenders:
        each.close()
    assert read(turnrec.read(record)) == ["Q1", "A1", "Q2", "A2"]


def test_a_full_disk_leaves_the_record_as_it_was(run, files, monkeypatch):
    def half(appender, data, write=Appender._write):
        write(appender, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    record, log = files
    before = record.read_bytes()
    monkeypatch.setattr(Appender, "_write", half)
    assert run("import", log, "--onto", record).exit_code == 2
    assert record.read_bytes() == before

"""The commands among signals, closed streams, and odd names and places."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import turnrec
from support.records import chat, jsonl, sealed, text, turn
from support.systems import WINDOWS
from turnrec._cli.many import in_parallel

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and names")

COMMAND = [sys.executable, "-m", "turnrec"]
RECORD = "a.turnrec.jsonl"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turnrec.write(sealed(chat()), RECORD)


def start(*args):
    return subprocess.Popen(
        [*COMMAND, *args],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@linux
def test_an_interrupted_command_leaves_nothing_and_does_not_blame_the_input(number):
    os.mkfifo("pipe")
    with start("recover", "pipe", "-o", "out.jsonl") as process:
        # Python handles a signal that comes just before a read only when that read has ended.
        with open("pipe", "wb"):
            assert len(os.listdir()) == 3  # The unfinished output is there.
            process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, sorted(os.listdir())) == (128 + number, [RECORD, "pipe"])


@linux
def test_workers_end_with_the_command_and_without_a_traceback():
    os.mkfifo("pipe")
    with start("validate", RECORD, "pipe", "--jobs", "2") as process, open("pipe", "wb"):
        time.sleep(0.3)  # For the other worker to fall idle.
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.strip()) == (130, b"interrupted")


@linux
def test_a_worker_that_dies_is_one_clear_error():
    with pytest.raises(OSError, match="a worker was killed"):
        list(in_parallel(os._exit, [(9,), (9,)], 2, "working"))


@pytest.mark.parametrize(("closed", "status"), [(0, 1), (1, 2), (2, 1)])
@linux
def test_a_closed_standard_stream_is_no_crash(closed, status):
    result = subprocess.run(
        [*COMMAND, "validate", "-", RECORD],
        input=b"",
        capture_output=True,
        preexec_fn=lambda: os.close(closed),
    )
    assert (result.returncode, b"Traceback" in result.stderr) == (status, False)
    assert (b"jsonl: valid" in result.stdout) == (closed != 1)


def test_standard_input_is_an_input_too_and_is_not_overwritten():
    before = Path(RECORD).read_bytes()
    with open(RECORD, "rb") as file:
        command = [*COMMAND, "redact", "-", "--match", "words", "-o", RECORD, "--force"]
        result = subprocess.run(command, stdin=file, capture_output=True)
    assert (result.returncode, Path(RECORD).read_bytes()) == (2, before)


@pytest.mark.parametrize("out", ["new/", ".", ""])
def test_a_folder_is_no_output(run, out):
    result = run("seal", RECORD, "-o", out)
    assert (result.exit_code, "is a folder" in result.stderr) == (2, True)
    with pytest.raises(OSError, match=None if WINDOWS else "directory"):  # It has other codes.
        turnrec.write(chat(), out)
    assert os.listdir() == [RECORD]


def test_an_unreadable_folder_stops_nothing(run, monkeypatch):
    def refusing(real):  # Permissions do not stop root.
        def call(path="."):
            if str(path).endswith("locked"):
                raise PermissionError(13, "Permission denied", path)
            return real(path)

        return call

    os.mkdir("locked")
    with monkeypatch.context() as patch:
        for name in ("scandir", "listdir"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        result = run("validate", ".", "--json")
    good, bad = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, good["valid"]) == (2, True)
    assert bad["error"] == f".{os.sep}locked: Permission denied"


def test_verify_reports_an_unreadable_file_as_json_too(run):
    result = run("verify", "absent", "--digest", "0" * 64, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["verified"]) == (2, False)
    assert report["error"].startswith("absent: No such file")


@pytest.mark.slow
@linux
def test_parquet_takes_a_name_that_is_not_utf8(run):
    from pyarrow import parquet

    name = os.fsdecode(b"caf\xe9.turnrec.jsonl")
    Path(name).write_bytes(jsonl(chat(1)))
    assert run("export", name, "--format", "parquet", "-o", "t.parquet").exit_code == 0
    assert parquet.read_table("t.parquet")["path"].to_pylist() == ["caf\\xe9.turnrec.jsonl"]


@linux
def test_a_pattern_is_read_as_utf8_where_the_locale_is_ascii(run):
    data = jsonl([*chat(0), turn("t", None, parts=[text("Café")])])
    command = ("redact", "-", "-o", "-", "--match")
    result = run(*command, "Caf\udcc3\udca9", input=data)
    assert "redacted" in json.loads(result.stdout.splitlines()[1])["parts"][0]
    assert run(*command, "Caf\udce9", input=data).exit_code == 2


@linux
def test_the_report_stays_out_of_a_record_on_dev_stdout(run):
    lines = run("seal", RECORD, "-o", "/dev/stdout").stdout.splitlines()
    assert len(turnrec.Record(map(json.loads, lines))) == 7


@pytest.mark.slow
def test_a_pipe_gets_utf8_whatever_the_locale():
    Path("chat.md").write_text("User: Zoë, привет, 言葉\n\nAssistant: Done.\n", "utf-8")
    command = [sys.executable, "-m", "turnrec", "search", "chat.md", "привет"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Zoë, привет, 言葉" in subprocess.check_output(command, env=environment).decode()

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from support.originals import VOICE

termios = pytest.importorskip("termios", reason="this system has no pseudo-terminals")


def command(files):
    return [sys.executable, "-m", "turnrec", "import", *files, "-o", "out"]


@pytest.fixture(params=[["a.md"], ["a.md", "b.md"]], ids=["one", "two"])
def files(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in request.param:
        (tmp_path / name).write_text(VOICE, encoding="utf-8")
    return request.param


def test_a_terminal_gets_a_bar(files):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    done = subprocess.run(command(files), stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends it with EIO.
        while block := terminal.read(4096):
            shown += block
    assert (done.returncode, done.stdout.count(b"sealed\n")) == (0, len(files))
    assert b"importing:   0%" in shown


def test_a_log_gets_none(files):
    done = subprocess.run(command(files), capture_output=True)
    assert (done.returncode, b"importing" in done.stderr) == (0, False)

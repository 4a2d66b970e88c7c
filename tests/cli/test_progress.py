import subprocess
import sys

import pytest

from support.originals import VOICE
from support.systems import needs_terminal
from support.terminals import shown_by


def command(files):
    return [sys.executable, "-m", "turnrec", "import", *files, "-o", "out"]


@pytest.fixture(params=[["a.md"], ["a.md", "b.md"]], ids=["one", "two"])
def files(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in request.param:
        (tmp_path / name).write_text(VOICE, encoding="utf-8")
    return request.param


@needs_terminal
def test_a_terminal_gets_a_bar(files, capfd):
    assert b"importing:   0%" in shown_by(command(files), "stderr")
    assert capfd.readouterr().out.count("sealed\n") == len(files)


def test_a_log_gets_none(files):
    done = subprocess.run(command(files), capture_output=True)
    assert (done.returncode, b"importing" in done.stderr) == (0, False)

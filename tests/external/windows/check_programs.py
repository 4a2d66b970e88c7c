"""What only Windows does: cmd, batch files, and pipes in a code page."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.homes import had
from support.sessions import ClaudeCode
from support.shells import COMMON, EXPANDING, PRINT_ARGUMENTS, printed
from support.systems import WINE
from turnrec import _shell

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def shim(tmp_path, monkeypatch):
    """Puts a batch file on the PATH that passes its arguments on, as those of npm do."""
    folder = tmp_path / "R&D's (x86)"
    folder.mkdir()
    (folder / "print.py").write_text(PRINT_ARGUMENTS)
    (folder / "pi").write_text("#!/bin/sh\n")
    (folder / "pi.cmd").write_text(f'@"{sys.executable}" "%~dp0print.py" %*\n')
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder / "pi.cmd"


def test_cmd_reads_the_commands_too(shim):
    line = _shell.command_line([Path(sys.executable), shim.with_name("print.py"), *COMMON])
    assert printed(f'cmd /d /s /c "{line}"') == COMMON


@pytest.mark.parametrize("word", [*COMMON, *EXPANDING, "!PATH!", 'a" & echo "b', 'a\\"b', ""])
def test_a_batch_file_passes_on_each_word(shim, word):
    if WINE and "%" in word:
        pytest.skip("Wine's cmd expands what it has already expanded, which Windows's does not")
    assert printed(**_shell.popen_arguments(["pi", word, "last"])) == [word, "last"]


def test_a_line_break_is_refused(shim):
    with pytest.raises(_shell.UsageError, match="line break"):
        _shell.popen_arguments(["pi", "a\necho b"])


def test_resume_starts_the_agent_on_the_path_and_not_one_in_the_project(shim):
    Path("pi.cmd").write_text("@echo planted\n")
    had("claude-code", "Hello.")
    command = [*_shell.turnrec_command(), "resume", "--in", "pi", "--", "a & b"]
    option, log, passed = printed(command, input=b"")
    assert (option, os.path.isfile(log), passed) == ("--session", True, "a & b")


def test_the_hook_is_turnrec_exe(run, home):
    run("hook", "install", "codex")
    [group] = json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]["Stop"]
    assert group["hooks"][0]["command"].replace('"', "").endswith("/turnrec.exe hook")


def test_a_pipe_gets_utf8(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(ClaudeCode().exchange("Zoë, привет, 言葉", "Done.").data)
    command = [*_shell.turnrec_command(), "search", tmp_path / "log.jsonl", "привет"]
    done = subprocess.run(command, input=b"", capture_output=True)
    assert "Zoë, привет, 言葉" in done.stdout.decode()

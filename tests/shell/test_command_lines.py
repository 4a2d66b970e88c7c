"""Commands reach a program as they were meant. tests/external/windows has PowerShell and cmd."""

from pathlib import PureWindowsPath

import pytest

from support.shells import COMMON, EXPANDING, printed, printer
from support.systems import WINDOWS
from turnrec import _shell


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (r"C:\venv\turnrec.exe", "C:/venv/turnrec.exe C:/venv/turnrec.exe"),
        (r"C:\it's new\t.exe", 'C:/"it\'s new/t.exe" "C:/it\'s new/t.exe"'),
        (r"C:\it's $1\t.exe", "C:/'it''s $1/t.exe' 'C:/it''s $1/t.exe'"),
        (r"\\host\a b\t.exe", '/"/host/a b/t.exe" "//host/a b/t.exe"'),
    ],
)
def test_on_windows_a_command_never_opens_with_a_quote(monkeypatch, path, line):
    monkeypatch.setattr(_shell, "WINDOWS", True)
    assert _shell.command_line([PureWindowsPath(path)] * 2) == line


@pytest.mark.slow
@pytest.mark.skipif(WINDOWS, reason="it needs a POSIX shell")
@pytest.mark.parametrize("for_windows", [False, True])
def test_a_posix_shell_reads_the_commands_of_either_system(tmp_path, monkeypatch, for_windows):
    """On Windows, Claude Code and pi run their commands in Git Bash."""
    monkeypatch.setattr(_shell, "WINDOWS", for_windows)
    words = [*COMMON, *EXPANDING, 'a "b"', ""]
    line = _shell.command_line([*printer(tmp_path / "it's R&D"), *words])
    assert printed(["sh", "-c", line]) == words

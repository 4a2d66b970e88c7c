"""Presses Tab in real shells, after the lines that spec/install.md gives."""

import os
import re
import select
import subprocess
import sys

import pytest

from support.pages import left_to
from support.programs import need

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty")

LINES = left_to(__file__, "spec/install.md")
SHELLS = {
    "bash": (["--norc", "--noprofile", "-i"], ""),
    "zsh": (["-f", "-i"], "autoload -U compinit; compinit -u; "),
    "fish": (["--no-config", "-i"], ""),
}


def wait_for(terminal, text):
    seen = b""
    while text not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)


def shell_of(block):
    return re.match(r"\w+", block.title)[0]


@pytest.mark.parametrize("block", LINES, ids=shell_of)
def test_tab_completes_a_command_an_option_and_a_file(block, tmp_path):
    shell, line = shell_of(block), block.text
    program = need(shell)
    arguments, first = SHELLS[shell]
    (tmp_path / "empty.turnrec.jsonl").touch()
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        [program, *arguments],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(tmp_path), "TERM": "dumb"},
        preexec_fn=lambda: os.login_tty(its_end),
    ) as process:
        try:
            os.write(terminal, f"{first}{line.strip()}; printf '%s\\n' rea''dy\n".encode())
            wait_for(terminal, b"ready")
            os.write(terminal, b"turnrec vali\t--js\temp\t\n")
            wait_for(terminal, b'{"path": "empty.turnrec.jsonl", "valid": false')
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)

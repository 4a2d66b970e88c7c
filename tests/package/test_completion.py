"""Presses Tab in real shells, after the lines that spec/install.md gives."""

import os
import select
import shutil
import subprocess
import sys

import pytest

from support.pages import ROOT, blocks

pty = pytest.importorskip("pty")

LINES = blocks((ROOT / "spec" / "install.md").read_text("utf-8"))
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


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_command_an_option_and_a_file(shell, tmp_path):
    program = shutil.which(shell) or pytest.skip(f"{shell} is not on the PATH")
    (line,) = (block.text for block in LINES if (block.title or "").startswith(shell))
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

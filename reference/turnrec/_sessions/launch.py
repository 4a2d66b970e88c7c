"""Starts an agent in this process's place."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

from turnrec._core.errors import Error


def launch(commands: Sequence[list[str]]) -> NoReturn:
    """Runs each command in turn. The last has the terminal and gives the exit status."""
    *first, last = ([shutil.which(name) or name, *arguments] for name, *arguments in commands)
    for command in first:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            output = (done.stdout + done.stderr).decode(errors="replace").strip()[-2000:]
            raise Error(
                f"{shlex.join(command)} failed with status {done.returncode}\n{output}".strip()
            )
    sys.stdout.flush()
    if sys.platform == "win32":  # There, `exec` would give the terminal back to the shell.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(last))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(last[0], last)

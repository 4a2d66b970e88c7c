"""Runs a command on a pseudo-terminal."""

import os
import subprocess
from contextlib import suppress


def shown_by(command, stream):
    """What a terminal gets as the command's `stream`, which is "stdout" or "stderr"."""
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen(command, **{stream: theirs}) as process:
        os.close(theirs)
        shown = rest_of(ours)
    assert process.returncode == 0
    return shown


def rest_of(descriptor):
    """Call it while the program runs. On macOS, closing a terminal waits for it to be read."""
    shown = b""
    with open(descriptor, "rb", buffering=0) as terminal, suppress(OSError):  # Linux gives EIO.
        while block := terminal.read(4096):
            shown += block
    return shown

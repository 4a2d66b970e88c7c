"""A terminal, in which a check reads and types as a user does. It is a tmux server of its own."""

import subprocess
import time

_PATIENCE = 90  # Seconds.


class Screen:
    def __init__(self, machine, *command):
        self._machine = machine
        self.seen = ""  # Every screen that was read, as some warnings fade.
        # The shell keeps the last screen in view if the command ends.
        held = ("sh", "-c", '"$@"; echo "exit status $?"; read _', "sh", *map(str, command))
        self._tmux("-f", "/dev/null", "new-session", "-d", "-x", "140", "-y", "70", *held)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.text())  # pytest shows it after a failure, or with -s.
        self._tmux("kill-server")

    def text(self):
        text = self._tmux("capture-pane", "-p", "-J").rstrip()
        self.seen += text
        return text

    def wait_for(self, words):
        """The screen's text, once it has the words."""
        end = time.monotonic() + _PATIENCE
        while words not in (text := self.text()):
            assert "exit status" not in text, f"it ended before it showed {words!r}"
            assert time.monotonic() < end, f"{words!r} never showed"
            time.sleep(0.2)
        return text

    def press(self, key):
        self._tmux("send-keys", key)

    def send(self, message):
        self._tmux("send-keys", "-l", message)
        self.wait_for(message)
        time.sleep(1)  # An Enter that comes at once is taken for part of a paste.
        self.press("Enter")

    def _tmux(self, *arguments):
        # The socket's path is relative, as a whole one may be longer than the system allows.
        return subprocess.check_output(
            ["tmux", "-u", "-S", "../tmux", *arguments],
            env=self._machine.environment | {"LANG": "C.UTF-8"},
            cwd=self._machine.project,
            text=True,
        )

"""Runs an adapter and asks it questions. A crash, a hang or bad output raises `Crash`."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Self, cast

from turnrec._conformance.cases import FEATURES, LEVELS
from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Json

_MAX_ANSWER_BYTES = 16 * 2**20
# An adapter that lets its first questions all time out would hold up every other case too.
_MAX_INITIAL_TIME_OUTS = 3


class Crash(Exception):
    """The adapter gave no answer."""


class TimedOut(Crash):
    pass


class _Process:
    def __init__(self, arguments: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it.)
        try:
            self._popen = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env={"TURNREC_PYTHON": sys.executable, **os.environ},
                start_new_session=True,  # So that `stop` reaches what a script has started.
            )
        except OSError:
            self._errors.close()
            raise
        self._input = cast(IO[bytes], self._popen.stdin)
        self._output = cast(IO[bytes], self._popen.stdout)
        self._reader: threading.Thread | None = None

    def answer(self, question: bytes | None) -> Json:
        """Sends a question and parses the next line. With None, parses all output up to exit."""
        received: list[bytes] = []

        def exchange() -> None:
            with suppress(OSError):  # It has exited, which its output shows.
                if question is None:
                    self._input.close()
                else:
                    self._input.write(question)
                    self._input.flush()
            read = self._output.read if question is None else self._output.readline
            data = read(_MAX_ANSWER_BYTES)
            if len(data) < _MAX_ANSWER_BYTES and not (question and data.endswith(b"\n")):
                self._popen.wait()
            received.append(data)

        self._reader = threading.Thread(target=exchange, daemon=True)
        self._reader.start()
        self._reader.join(self._timeout)
        if not received:
            raise TimedOut(f"no answer within {self._timeout:g} seconds{self._stderr_tail()}")
        if len(received[0]) >= _MAX_ANSWER_BYTES:
            raise Crash("it printed more than 16 MiB")
        if status := self._popen.returncode:
            how = f"exit status {status}" if status > 0 else f"signal {-status}"
            raise Crash(f"it ended with {how}{self._stderr_tail()}")
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(received[0].decode()), dict):
                return answer
        printed = quote(received[0][:200].decode(errors="replace")) if received[0] else "nothing"
        raise Crash(f"it printed {printed}, and not one JSON object{self._stderr_tail()}")

    def _stderr_tail(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        tail = " ".join(self._errors.read().decode(errors="replace").split())
        return f"; its standard error ends: {tail}" if tail else ""

    def stop(self, grace: float = 0) -> None:
        """Kills the process and its children, after `grace` seconds in which it may exit."""
        if grace:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._input.close()
                self._popen.wait(grace)
        with suppress(OSError):
            if sys.platform == "win32":
                self._popen.kill()
            else:
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.wait()
        with suppress(OSError):
            self._input.close()
        if not (self._reader and self._reader.is_alive()):  # Closing would wait for the reader.
            self._output.close()
        self._errors.close()


class Command:
    """The command that runs an adapter, with the level and features that the adapter declares."""

    def __init__(self, arguments: Sequence[str], timeout: float) -> None:
        self.arguments, self._timeout = list(arguments), timeout
        self._server: _Process | None = None
        self._answered, self._time_outs = False, 0
        advice = 'an adapter answers it with, say, {"level": "reader", "features": []}'
        try:
            described = self._ask_new_process("describe")
        except Crash as crash:
            raise UsageError(f"`describe` failed: {crash}\n{advice}") from None
        level, features = described.get("level"), described.get("features", [])
        if level not in LEVELS:
            raise UsageError(f"`describe` gave the level {quote(level)}\n{advice}")
        if not isinstance(features, list) or any(each not in FEATURES for each in features):
            raise UsageError("`describe` must give as features a list of `write` and `yaml`")
        self.level: str = level
        self.features: list[str] = features
        # Whether it answers a question that it must refuse with an `error` member.
        self.answers_errors = described.get("errors") is True
        self._serves = described.get("serve") is True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Ends the process that serves. The next question starts a new one."""
        if self._server:
            self._server.stop(grace=2)
            self._server = None

    def ask(self, operation: str, file: str, options: Json) -> Json:
        if not self._answered and self._time_outs >= _MAX_INITIAL_TIME_OUTS:
            raise Crash("not asked, as the first questions timed out; is each answer flushed?")
        try:
            if self._serves:
                answer = self._ask_server(
                    {"operation": operation, "file": file, "options": options}
                )
            else:
                answer = self._ask_new_process(operation, file, json.dumps(options))
        except TimedOut:
            self._time_outs += 1
            raise
        self._answered = True
        return answer

    def _ask_new_process(self, *arguments: str) -> Json:
        process = _Process([*self.arguments, *arguments], self._timeout)
        try:
            return process.answer(None)
        finally:
            process.stop()

    def _ask_server(self, question: Json) -> Json:
        self._server = self._server or _Process([*self.arguments, "serve"], self._timeout)
        try:
            return self._server.answer(json.dumps(question).encode() + b"\n")
        except BaseException:
            self._server.stop()
            self._server = None
            raise

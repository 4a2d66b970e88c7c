"""The command line. Each command parses, calls the library and prints."""

import errno
import gc
import os
import signal
import stat
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from turnrec._core.errors import Error, UsageError
from turnrec._core.text import printable

# Each command's module, in the order of --help. A module defines `<name>_command`, and is
# imported only when it is needed.
_COMMANDS = {
    "import": "import_",
    "validate": "validate",
    "verify": "integrity",
    "audit": "audit",
    "context": "context",
    "lineage": "context",
    "show": "show",
    "search": "show",
    "export": "export",
    "handoff": "handoff",
    "hook": "hook",
    "resume": "resume",
    "sessions": "sessions",
    "store": "store",
    "seal": "seal",
    "redact": "redact",
    "recover": "integrity",
    "conformance": "conformance",
    "ask": "ask",
    "probe": "probe",
}


class _Commands(click.Group):
    """Imports each command when it is needed, and turns errors into messages and exit statuses."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # A record is millions of objects with almost no cycles. With the default thresholds, and
        # without `freeze` before exit, garbage collection takes up to a third of the time.
        gc.set_threshold(200_000, 1000, 50)
        _prepare_process()
        try:
            # click would expand `$`, `%` and wildcards in every argument, a pattern's too.
            return self.main(*args, **kwargs, windows_expand_args=False)
        finally:
            gc.freeze()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"turnrec._cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                # A terminal keeps its encoding, and may not have every character. A pipe on Windows
                # would get the system's code page, where programs that read it expect UTF-8.
                encoding = None if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except Error as error:
            _fail(str(error), 2 if isinstance(error, UsageError) else 1)
        except OSError as error:
            if error.filename is None and sys.stdout is sys.__stdout__:
                is_broken_pipe = _is_broken_pipe(error)
                # Python would try again at exit to write what standard output has refused.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                if is_broken_pipe:  # The reader has enough, as `head` has.
                    os.dup2(1, 2)
                    sys.exit(141)  # A shell's status for a program that SIGPIPE ended.
            _fail(describe_os_error(error), 2)
        except MemoryError:
            _fail("there is not enough memory", 2)
        except (KeyboardInterrupt, click.Abort):  # click's status, 1, would blame the input.
            click.echo("\ninterrupted", err=True)
            sys.exit(128 + signal.SIGINT)


def _is_broken_pipe(error: OSError) -> bool:
    # On Windows, a write to a closed pipe fails with EINVAL instead of EPIPE.
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def _prepare_process() -> None:
    # Exiting by an exception lets the clean-up code remove an unfinished output file.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    for name, mode in (("stdin", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if not sys.stdout:
        _fail("standard output is closed; to discard it, send it to /dev/null", 2)


def describe_os_error(error: OSError) -> str:
    if isinstance(error, FileExistsError):
        return f"{error.filename} exists; choose another name, or overwrite it with --force"
    if isinstance(error, BrokenPipeError):
        return "the output was closed before all of it was written"
    cause = error.strerror or str(error)
    return cause if error.filename is None else f"{error.filename}: {cause}"


def _fail(message: str, status: int) -> NoReturn:
    for line in message.split("\n"):
        click.echo(f"error: {printable(line)}", err=True)
    sys.exit(status)


@click.group("turnrec", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turnrec", message="turnrec %(version)s (format 1.0)")
def main() -> None:
    """Portable, checkable records of conversations with language models.

    \b
    Example:
      turnrec import chat.md -o chat.turnrec.jsonl
      turnrec handoff chat.turnrec.jsonl --to openai/gpt-5.2 --window 32000 \\
          --sign-with key -o next.turnrec.jsonl
      turnrec verify next.turnrec.jsonl --trust key.pub

    Exit status: 0 if all is well, 1 if the input fails, 2 for wrong usage or a file that cannot be
    read or written. `-` is standard input or output.
    """

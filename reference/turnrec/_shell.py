"""Writes commands for the system's shell, and finds and starts programs.

On Windows, an agent or a user may have PowerShell, Git Bash or cmd. Commands are written for
PowerShell, in a spelling that the other two read alike unless a word has a character such as `$`.
"""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from turnrec._core.errors import UsageError

WINDOWS = sys.platform == "win32"

Word = str | PurePath
Command = Sequence[Word]

_NEEDS_NO_QUOTES = re.compile(r"[\w/][\w./:+=-]*|--?\w[\w-]*")
# PowerShell takes typographic quotes for plain ones. Bash reads `\\` and `\"` as escapes.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'[$`"\u201c-\u201e]|\\\\|\\$')


class Place(NamedTuple):
    """A file in an agent's folder. `variable` names that folder, or else it is `~/default`."""

    variable: str
    default: str
    folder: str
    name: str


def turnrec_command() -> list[Word]:
    """The command that starts turnrec from any folder. -P keeps that folder off `sys.path`."""
    script = Path(sysconfig.get_path("scripts"), "turnrec.exe" if WINDOWS else "turnrec")
    return [script] if script.is_file() else [Path(sys.executable), "-P", "-m", "turnrec"]


def command_line(command: Command) -> str:
    if not WINDOWS:
        return shlex.join(map(str, command))
    program, *arguments = (w.as_posix() if isinstance(w, PurePath) else w for w in command)
    # PowerShell takes a first word that opens with a quote for a string, and does not run it.
    root, slash, rest = program.partition("/")
    return " ".join([root + slash + (rest and _quoted(rest)), *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    return _literal(word) if _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


def _literal(word: str) -> str:
    """A PowerShell string in which nothing is expanded."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def copy_lines(file: PurePath, place: Place) -> list[str]:
    """Lines of shell that copy a file. They never overwrite, as the agent appends to its copy."""
    variable, default, folder, name = place
    if not WINDOWS:
        target = f'"${{{variable}:-$HOME/{default}}}"/{shlex.quote(folder)}'
        return [f"mkdir -p {target}", f"cp -n {command_line([file])} {target}/{shlex.quote(name)}"]
    return [
        f'$agent = if ($env:{variable}) {{ $env:{variable} }} else {{ "$HOME/{default}" }}',
        f"$folder = [IO.Directory]::CreateDirectory($agent + {_literal('/' + folder)}).FullName",
        f"[IO.File]::Copy({_literal(file.as_posix())}, $folder + {_literal('/' + name)})",
    ]


def in_shell(line: str) -> list[str]:
    """The command that has the system's shell run a line."""
    if not WINDOWS:
        return ["/bin/sh", "-c", line]
    return [find_program("pwsh") or "powershell.exe", "-NoProfile", "-Command", line]


def find_program(name: str) -> str | None:
    """The file on the PATH that has this name."""
    if not WINDOWS:
        return shutil.which(name)
    # `shutil.which` would prefer a file in the current folder, which may be anyone's repository.
    folders = filter(None, (folder.strip('"') for folder in os.get_exec_path()))
    endings = (".com", ".exe", ".bat", ".cmd")
    files = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next(filter(os.path.isfile, files), None)


def popen_arguments(command: Command) -> dict[str, Any]:
    """What `subprocess` needs to start a program on the PATH, with each argument as it is given."""
    name, *arguments = map(str, command)
    words = [find_program(name) or name, *arguments]
    if not (WINDOWS and words[0].lower().endswith((".bat", ".cmd"))):
        return {"args": words}
    # npm installs programs as batch files, and cmd would obey a `&` or `%` in their arguments. It
    # leaves alone what is in quotes, and does not expand a variable's value a second time.
    if any("\n" in word or "\r" in word for word in words):
        raise UsageError(f"{words[0]} is a batch file, so an argument cannot have a line break")
    values = {f"TURNREC_WORD_{n}": _batch_argument(word) for n, word in enumerate(words)}
    line = " ".join(f"%{variable}%" for variable in values)
    cmd = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return {"args": f'"{cmd}" /d /v:off /s /c "{line}"', "env": os.environ | values}


def _batch_argument(word: str) -> str:
    """Quotes for cmd and then the C runtime, which halves the backslashes before a quote."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'

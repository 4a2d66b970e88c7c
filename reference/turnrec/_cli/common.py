"""What the commands share: options, inputs and outputs."""

import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from turnrec._core.errors import InvalidRecord, Problem
from turnrec._core.record import Record, input_files_of
from turnrec._core.text import counted, printable
from turnrec._core.text import some as some
from turnrec._files.access import inputs_of
from turnrec._files.diagnosis import NOT_A_RECORD_CODES
from turnrec._files.endings import is_record_name
from turnrec._files.keys import private_key
from turnrec._files.read import Source, read

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class PathType(click.Path):
    def convert(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        # The shells of Windows leave `~` to the program.
        if sys.platform == "win32" and str(value).startswith(("~/", "~\\")):
            value = os.path.expanduser(value)
        return super().convert(value, *args, **kwargs)


class _File(PathType):
    def convert(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        # Treated as `-`, so that a command's report stays out of the record that it writes there.
        return super().convert("-" if value == "/dev/stdout" else value, *args, **kwargs)


T = TypeVar("T")
_Command = Callable[..., Any]

FILE = _File(allow_dash=True, readable=False)

record_argument = click.argument("path", metavar="RECORD", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
force_option = click.option("--force", is_flag=True, help="Overwrite OUT if it exists.")
at_option = click.option("--at", metavar="ID", help="As of this entry, and not the record's end.")
sign_option = click.option(
    "--sign-with", metavar="PRIVATE", type=FILE, help="Sign with this Ed25519 key (OpenSSH or PEM)."
)
trust_option = click.option(
    "--trust",
    metavar="PUBLIC",
    type=PathType(readable=False),
    multiple=True,
    help="Accept a seal by this key: an OpenSSH or PEM file, or 64 hex digits. Repeatable.",
)
url_option = click.option(
    "--base-url",
    metavar="URL",
    help="An OpenAI-compatible server. Its key is read from OPENAI_API_KEY."
    " [default: OPENAI_BASE_URL]",
)
timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=600,
    help="How long to wait in each try. [default: 600]",
)


def _expand_wildcards(_context: object, _argument: object, paths: Sequence[str]) -> Sequence[str]:
    """The shells of Windows leave `*` and `?` to the program. They take `[` literally."""
    if sys.platform != "win32":
        return paths
    from glob import glob

    found: list[str] = []
    for path in paths:
        found += sorted(glob(path.replace("[", "[[]"), recursive=True)) or [path]
    return tuple(found)


def paths_argument(metavar: str) -> Callable[[_Command], _Command]:
    return click.argument(
        "paths", metavar=metavar, nargs=-1, required=True, type=FILE, callback=_expand_wildcards
    )


def out_option(help: str, **settings: Any) -> Callable[[_Command], _Command]:
    return click.option("-o", "--output", "out", metavar="OUT", type=FILE, help=help, **settings)


def _known_encoding(_context: object, _option: object, name: str | None) -> str | None:
    if name is not None:
        from turnrec._import.sources import check_encoding

        check_encoding(name)
    return name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known_encoding,
    help="Read an input file in this encoding, and do not detect it.",
)


def source(path: str) -> str | IO[bytes]:
    """What to read: the path, or standard input for `-`."""
    return sys.stdin.buffer if path == "-" else path


def target(out: str, force: bool, *inputs: str | None) -> str | IO[bytes]:
    """What to write to. Raises if `out` exists or is an input, so call it before slow work."""
    from turnrec._files.write import check_target

    if out == "-":
        return sys.stdout.buffer
    check_target(out, force, inputs_of(*(source(path) for path in inputs if path)))
    return out


def name(path: str) -> str:
    return "<stdin>" if path == "-" else path


@contextmanager
def explaining(path: str) -> Iterator[None]:
    """If the file is invalid because it is in another format, names that format in the error."""
    try:
        yield
    except InvalidRecord as error:
        if error.problems[0].code not in NOT_A_RECORD_CODES:
            raise
        from turnrec._convert.detect import explained

        raise explained(error, path) from None


def load(path: str) -> Record:
    """Reads a record, and mentions what a later version has added to it."""
    with explaining(path):
        record = read(source(path))
    warn_of_unknown(path, record.unknown)
    return record


def is_session_id(name: str) -> bool:
    """A name that looks like a file's is taken for one, even if there is no such file."""
    return bool(re.fullmatch(r"\w[\w-]*", name)) and not os.path.lexists(name)


def session_record(name: str) -> Record | None:
    """If the name is no file's: the record of the conversation that has a session with this id."""
    if not is_session_id(name):
        return None
    from turnrec._sessions.find import Finder

    return Finder(warn).record_with_id(name)


def load_or_import(path: str, encoding: str | None, out: str | None = None) -> Record:
    """Reads a record or a session, or imports a file. `out` must not be a file that it read."""
    record = with_record(
        path, lambda given: given if isinstance(given, Record) else read(given), encoding
    )
    if out not in (None, "-"):
        from turnrec._files.write import check_target

        check_target(str(out), True, input_files_of(record))
    warn_of_unknown(path, record.unknown)
    return record


class _Buffered(io.BytesIO):
    """A pipe's content. `fileno` lets an output copy the permissions of a redirected stdin."""

    def fileno(self) -> int:
        return sys.stdin.fileno() if self.name == name("-") else super().fileno()


def with_record(path: str, use: Callable[[Source], T], encoding: str | None) -> T:
    """Calls `use` on a file or a session. For another format, calls it again on the import."""
    if session := session_record(path):
        return use(session)
    stream = None
    if path == "-" or not os.path.isfile(path):  # A pipe can be read only once.
        with click.open_file(path, "rb") as pipe:
            stream = _Buffered(pipe.read())
        stream.name = name(path)
    try:
        with explaining(path):
            return use(stream or path)
    except InvalidRecord as error:
        from turnrec._convert.detect import NoConversation
        from turnrec._convert.from_format import only_conversation

        if is_record_name(path):
            raise
        if stream:
            stream.seek(0)
        advice = "make a record of each first: turnrec import FILE -o records/"
        try:
            record, outcome = only_conversation(stream or path, advice, encoding=encoding)
        except NoConversation:
            raise error from None
    warn_of_import(name(path), outcome.losses, outcome.guesses)
    return use(record)


def warn_of_unknown(path: str, unknown: Sequence[Problem]) -> None:
    if unknown:
        count = counted(len(unknown), "member or type", "members or types")
        warn(f"{path} has {count} of a later version, kept but not understood")


def warn_of_import(file_name: str, losses: Mapping[str, object], inferred: Iterable[str]) -> None:
    for loss in losses.values():
        warn(f"{file_name}: not carried: {loss}")
    for what in dict.fromkeys(inferred):
        say(f"note: {file_name}: inferred: {what}", err=True)


def signing_key(path: str | None) -> "Ed25519PrivateKey | None":
    """Reads the key of `--sign-with`. On a terminal, it asks for a passphrase if one is needed."""

    def ask() -> str:
        return str(click.prompt(f"Passphrase for {path}", hide_input=True, err=True))

    return None if path is None else private_key(path, ask if sys.stdin.isatty() else None)


def say(text: str = "", *, err: bool = False) -> None:
    """Prints a line that may hold untrusted text. `err` is for when stdout carries a record."""
    click.echo(printable(text), err=err)


def say_json(report: object, *, err: bool = False) -> None:
    click.echo(json.dumps(report), err=err)


def warn(text: str) -> None:
    say(f"warning: {text}", err=True)

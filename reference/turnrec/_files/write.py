"""Writing a file whole or not at all."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, cast

import orjson

from turnrec._core import fast
from turnrec._core.checker import Checker, Input
from turnrec._core.errors import UsageError
from turnrec._core.record import Record, entry_json, input_files_of, no_entries
from turnrec._core.types import Entry
from turnrec._core.values import MAX_BYTES, too_large
from turnrec._files.access import inputs_of, is_among, restrict_permissions
from turnrec._files.endings import form_of, is_gzip
from turnrec._files.streams import PathLike, name_of
from turnrec._files.terminal import escaped_if_terminal

if TYPE_CHECKING:
    import turnrec.entries


@contextmanager
def created(
    target: PathLike | IO[bytes], force: bool = False, inputs: Iterable[Input] = ()
) -> Iterator[IO[bytes]]:
    """A file to write, which appears under its name only once it is complete and on disk.

    A name that ends in .gz is compressed. An open file is used as it is. `inputs` are the files
    that it is made from. They are read last, so a list of them may still grow.
    """
    if not isinstance(target, str | os.PathLike):
        yield escaped_if_terminal(target)
        target.flush()
        return
    name = os.fspath(target)
    special = is_special(name)
    with (
        naming_os_errors(name),
        open(name, "wb") if special else _atomic(name, force, inputs) as file,
    ):
        if is_gzip(name):
            import gzip

            with gzip.GzipFile(name, "wb", 6, file, mtime=0) as compressed:
                yield cast(IO[bytes], compressed)
        else:
            yield escaped_if_terminal(file)


def is_special(name: str) -> bool:
    """Whether a name is that of a folder, a device or a named pipe, and not of a regular file."""
    return not os.path.basename(name) or (os.path.exists(name) and not os.path.isfile(name))


@contextmanager
def naming_os_errors(name: str) -> Iterator[None]:
    """Puts this file name in an OSError that has none, or that has a temporary file's."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".part"):
            error.filename, error.filename2 = name, None
        raise


def refuse_existing(name: PathLike) -> None:
    if os.path.isfile(name):
        raise FileExistsError(
            errno.EEXIST, "the file exists, and overwriting needs force", os.fspath(name)
        )


def check_target(name: str, force: bool, inputs: Iterable[Input]) -> None:
    """Raises if a file that is made from `inputs` may not be written under this name."""
    if not os.path.basename(name) or os.path.isdir(name):
        raise UsageError(f"{name or '.'} is a folder; give the name of a file to write")
    if is_among(name, inputs):
        raise UsageError(f"{name} is also an input, which is never overwritten; choose another")
    if not force:
        refuse_existing(name)


@contextmanager
def hidden_folder(parent: str, name: str) -> Iterator[str]:
    """A temporary folder in `parent`, for unfinished output. An OSError names the output `name`."""
    hidden = os.path.join(parent, f".turnrec-{os.urandom(6).hex()}.part")
    try:
        with naming_os_errors(name):
            # Nobody else can open a file in there before it has its mode. On Windows, the folder's
            # restriction would stay with the file.
            os.mkdir(hidden, 0o700 if os.name == "posix" else 0o777)
        yield hidden
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


@contextmanager
def _atomic(name: str, force: bool, inputs: Iterable[Input]) -> Iterator[IO[bytes]]:
    """Gives a temporary file, which is renamed to `name` unless the block raises."""
    if not force:
        refuse_existing(name)
    real = os.path.realpath(name)
    with hidden_folder(os.path.dirname(real), name) as hidden:
        partial = os.path.join(hidden, "output.part")
        # With the default buffer, every few entries would cost a system call.
        with open(partial, "xb", buffering=1 << 18) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not force:
            refuse_existing(name)
        put_in_place(partial, real, inputs)
        sync_folder(real)


def put_in_place(staged: str, name: str, inputs: Iterable[Input]) -> None:
    """Renames a file. It is no more widely readable than its inputs, or a file that it replaces."""
    inputs, replaced = list(inputs), inputs_of(name)
    for old in replaced:
        os.chmod(staged, old.status.st_mode & 0o777)
    restrict_permissions(staged, os.path.dirname(name), (*inputs, *replaced))
    if sys.platform != "win32":
        os.replace(staged, name)
        return
    # Windows cannot replace an open file, so this waits five seconds for a reader to finish. An
    # input is not waited for, since what a writer appended to it meanwhile would be lost.
    for tries_left in reversed(range(1 if is_among(name, inputs) else 100)):
        try:
            os.replace(staged, name)
            return
        except PermissionError as error:
            if not tries_left:
                error.strerror = "the file is read-only, or another program has it open"
                raise
            time.sleep(0.05)


def sync_folder(path: PathLike) -> None:
    """Makes a new name durable. Windows and some file systems cannot, and need not."""
    with suppress(OSError):
        folder = os.open(os.path.dirname(os.path.abspath(path)), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def stored(entry: Entry, raw: bytes, yaml: bool) -> bytes:
    """The line or document of a checked entry, whose JSON is `raw`."""
    if not yaml:
        return raw + b"\n"
    from turnrec._files.yaml_write import document

    if len(text := document(entry)) > MAX_BYTES:
        raise too_large()
    return text


def serialise(entries: Iterable[object], yaml: bool) -> Iterator[bytes]:
    """Each entry as it is stored. The checker sees it first, so what is written can be read."""
    checker = Checker()
    for line, entry in enumerate(entries, 1):
        raw = entry_json(entry, line)
        yield stored(fast.add_stored(checker, raw, line), raw, yaml)
    if not checker.graph.links:
        raise no_entries()


def serialise_checked(record: Record, yaml: bool) -> Iterator[bytes]:
    """`serialise` without the checks, for a record that no caller can have changed."""
    for line, entry in enumerate(record, 1):
        raw = orjson.dumps(entry)
        # What was within `limit-size` as it was read may be over it as orjson writes it.
        yield stored(entry, raw if len(raw) <= MAX_BYTES else entry_json(entry, line), yaml)


def write_checked(record: Record, target: PathLike | IO[bytes], *, force: bool = False) -> None:
    """`write` without the checks, for a record that no caller can have changed."""
    with created(target, force, input_files_of(record)) as file:
        file.writelines(serialise_checked(record, form_of(name_of(target)) == "yaml"))


def write(
    entries: Iterable["Entry | turnrec.entries.Entry"],
    target: PathLike | IO[bytes],
    *,
    force: bool = False,
) -> None:
    """Stores a record, as YAML if the name ends in .yaml and otherwise as JSON Lines.

    The file is no more widely readable than those that a `Record` was read or made from.

    Raises InvalidRecord, or FileExistsError without `force`, and then leaves no file behind.
    """
    with created(target, force, input_files_of(entries)) as file:
        file.writelines(serialise(entries, form_of(name_of(target)) == "yaml"))

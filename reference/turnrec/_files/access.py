"""Keeps a new file from being more widely readable than the input files that it was made from."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnrec._core.checker import Input
from turnrec._files.streams import name_of


def inputs_of(*sources: Any) -> list[Input]:
    """The regular files among these paths and open files. A pipe's mode means nothing."""
    found = []
    for source in sources:
        with suppress(OSError, ValueError, AttributeError):
            status = os.stat(source if isinstance(source, str | os.PathLike) else source.fileno())
            if stat.S_ISREG(status.st_mode):
                name = name_of(source)
                path = os.path.realpath(name) if name and os.path.exists(name) else None
                found.append(Input(path, status))
    return found


def owner_only(path: str, flags: int) -> int:
    """An opener for `open`, with which only its owner can read a file that is created."""
    return os.open(path, flags, 0o600)


def is_among(name: str, inputs: Iterable[Input]) -> bool:
    """Whether the file of this name is one of the inputs."""
    return any(os.path.samestat(a.status, b.status) for a in inputs_of(name) for b in inputs)


def restrict_permissions(path: str, folder: str, inputs: Iterable[Input]) -> None:
    """Removes permissions from `path`, so that only those who can read every input can read it.

    `folder` is where the new file or folder at `path` will end up.
    """
    status, inputs = os.stat(path), list(inputs)
    mode = stat.S_IMODE(status.st_mode)
    for each in inputs:
        mode &= _allowed(each.status, stat.S_IROTH, status.st_gid)
    if os.name == "posix":
        # A private folder protects an input, but not a copy that is put outside that folder.
        target = Path(os.path.realpath(folder))
        above_inputs = {
            parent for each in inputs if each.path for parent in Path(each.path).parents
        }
        for parent in above_inputs - {target, *target.parents}:
            with suppress(OSError):
                mode &= _allowed(parent.stat(), stat.S_IXOTH, status.st_gid)
    if mode != stat.S_IMODE(status.st_mode):
        with suppress(PermissionError):  # A file system such as FAT has no modes.
            os.chmod(path, mode)


def _allowed(status: os.stat_result, right: int, gid: int) -> int:
    """A mask for the mode of a file of the group `gid`.

    It lets the group and others in only if `status` gives them `right`, which is a bit for others.
    """
    group, others = bool(status.st_mode & right << 3), bool(status.st_mode & right)
    if gid != status.st_gid:
        group = others = group and others
    return 0o7700 | (0o070 if group else 0) | (0o007 if others else 0)

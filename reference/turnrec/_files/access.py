"""The files that something was made from, and who may therefore read it."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnrec._core.checker import Input
from turnrec._files.streams import name_of


def inputs_of(*sources: Any) -> list[Input]:
    """Those of the paths and open files that are on disk. A pipe's mode says nothing."""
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
    return any(os.path.samestat(a.status, b.status) for a in inputs_of(name) for b in inputs)


def narrow(path: str, folder: str, inputs: Iterable[Input]) -> None:
    """Closes a new file or folder, whose place is in `folder`, to whoever may not read an input."""
    status, inputs = os.stat(path), list(inputs)
    mode = stat.S_IMODE(status.st_mode)
    for each in inputs:
        mode &= _allowed(each.status, stat.S_IROTH, status.st_gid)
    # A private folder guards the files in it, but not a copy that is put elsewhere.
    place = Path(os.path.realpath(folder))
    homes = {os.path.dirname(each.path) for each in inputs if each.path}
    above = {each for home in map(Path, homes) for each in (home, *home.parents)}
    for guard in above - {place, *place.parents} if os.name == "posix" else ():
        with suppress(OSError):
            mode &= _allowed(guard.stat(), stat.S_IXOTH, status.st_gid)
    if mode != stat.S_IMODE(status.st_mode):
        with suppress(PermissionError):  # A file system such as FAT has no modes.
            os.chmod(path, mode)


def _allowed(status: os.stat_result, right: int, gid: int) -> int:
    """The mask for a file of the group `gid` that lets in only those who have the right here."""
    group, others = bool(status.st_mode & right << 3), bool(status.st_mode & right)
    if gid != status.st_gid:
        group = others = group and others
    return 0o7700 | 0o070 * group | 0o007 * others

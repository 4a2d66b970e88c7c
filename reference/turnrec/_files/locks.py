"""The exclusive lock on a file, as the rule `append` names it for each system."""

import errno
import sys
from typing import IO

import portalocker

if sys.platform == "win32":
    # This is `LockFileEx`, which waits. The default tries once a second, and gives up after ten.
    _locker = portalocker.portalocker.Win32Locker()
else:
    _locker = portalocker


def lock(file: IO[bytes]) -> None:
    """Waits for the lock on an open file. Closing the file gives it up."""
    try:
        _locker.lock(file, portalocker.LockFlags.EXCLUSIVE)
    except portalocker.LockException as error:
        raise OSError(errno.ENOLCK, "the file cannot be locked", file.name) from error


def unlock(file: IO[bytes]) -> None:
    _locker.unlock(file)

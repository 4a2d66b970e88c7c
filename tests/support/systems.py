"""What differs between the systems that the tests run on."""

import ctypes
import os
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
# No program starts on Windows without this variable.
SYSTEM_ROOT = {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if WINDOWS else {}

needs_modes = pytest.mark.skipif(WINDOWS, reason="Windows has no file modes")
needs_terminal = pytest.mark.skipif(WINDOWS, reason="Windows has no pseudo-terminals")
needs_symlinks = pytest.mark.skipif(WINE, reason="Wine makes no symbolic links")


def has_mode(path, mode):
    """Windows has no modes. There a file has the permissions of its folder."""
    return WINDOWS or os.stat(path).st_mode & 0o777 == mode

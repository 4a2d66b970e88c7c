"""Programs other than Python, which a machine may lack."""

import os
import shutil

import pytest


def need(*names):
    """The path of the program, under the first of its names that is on the PATH.

    Without the program the test is skipped, or fails in CI, where `.ci/run` has installed it.
    """
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    __tracebackhide__ = True  # The summary of skips then names the test, and not this file.
    if os.environ.get("TURNREC_SKIP_NOTHING"):
        pytest.fail(f"{names[0]} is not on the PATH; .ci/run must install it")
    pytest.skip(f"{names[0]} is not on the PATH")

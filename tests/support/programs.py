"""Programs other than Python, which a machine may lack."""

import shutil
from pathlib import Path

import pytest


def need(*names):
    """The path of the program, under the first of its names that is on the PATH.

    Without the program the test is skipped. Mark such a test `slow`.
    """
    __tracebackhide__ = True  # The summary of skips then names the test, and not this file.
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip(f"{names[0]} is not on the PATH")
    return found


def need_node_packages():
    """Node, and the packages of the JavaScript implementation's lock file."""
    __tracebackhide__ = True
    need("node")
    if not (Path(__file__).parents[2] / "reference/javascript/node_modules/js-yaml").is_dir():
        pytest.skip("`npm ci` has not been run in reference/javascript")

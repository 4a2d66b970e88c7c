import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from turnrec._cli import main


@pytest.fixture(scope="session")
def corpus():
    """A folder of real files that other tools wrote. They are not ours to ship."""
    if not os.environ.get("TURNREC_CORPUS"):
        pytest.skip("TURNREC_CORPUS does not name a folder of real files")
    return Path(os.environ["TURNREC_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def run():
    """Runs the command line in this process. A traceback fails the test."""

    def run(*args, input=None):
        return CliRunner().invoke(main, [str(a) for a in args], input, catch_exceptions=False)

    return run

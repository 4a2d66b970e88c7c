import io
import subprocess
import zipfile

import pytest

from support.pages import ROOT
from support.programs import need


@pytest.fixture
def source(release, tmp_path):
    """The folder that holds the release's own package."""
    command = [need("git"), "archive", "--format=zip", release.name, "reference/turnrec", "schemas"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip(f"this copy of the repository lacks the commit {release.name}")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(tmp_path / "release")
    return tmp_path / "release" / "reference"

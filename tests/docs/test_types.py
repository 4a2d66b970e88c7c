"""The Python in the README and on the site passes strict mypy, as a user would run it."""

import os
import re
import subprocess
import sys

import pytest

from support.pages import PAGES, ROOT, blocks

pytestmark = pytest.mark.slow

# If mypy lost sight of turnrec's types, every page would pass, and so would this.
WRONG = "import turnrec\nturnrec.read('a').tip.upper()\n"


def test_the_pages_python_passes_strict_mypy(tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG)
    for page in PAGES:
        name = re.sub(r"\W", "_", str(page.relative_to(ROOT)))
        for block in blocks(page.read_text("utf-8")):
            # The frameworks are not installed here, so their own check runs mypy.
            if block.language == "python" and "/frameworks/" not in (block.run_by or ""):
                # The padding makes mypy's line numbers those of the page.
                code = "\n" * block.line + block.text
                (tmp_path / f"{name}_{block.line}.py").write_text(code, "utf-8")
    assert len(list(tmp_path.glob("spec_guides_*"))) > 5
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--config-file=",
        "--no-error-summary",
        ".",
    ]
    done = subprocess.run(
        [*command, f"--cache-dir={os.devnull}"], cwd=tmp_path, capture_output=True, text=True
    )
    found = [line.partition(": ")[0] for line in done.stdout.splitlines()]
    assert found == ["wrong.py:2"], done.stdout + done.stderr

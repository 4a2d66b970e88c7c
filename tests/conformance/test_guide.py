"""Runs the very code and commands of "Write a reader"."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

from support.pages import ROOT, blocks, left_to

pytestmark = pytest.mark.slow

GUIDE = blocks((ROOT / "spec" / "guides" / "write-a-reader.md").read_text("utf-8"))
READER, *COMMANDS, GENERATORS = left_to(__file__, "spec/guides/write-a-reader.md")
PYTHON = [sys.executable, "-S"]  # Without site-packages: it needs only the standard library.


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("reader.py").write_text(READER.text)


def test_the_reader_is_under_60_lines():
    assert READER.text.count("\n") < 60


@pytest.mark.parametrize("command", [each.text.strip() for each in COMMANDS])
def test_the_reader_passes(run, command):
    done = run(
        *(w for word in shlex.split(command)[1:] for w in (PYTHON if word == "python" else [word]))
    )
    assert done.exit_code == 0, done.output
    assert re.search(r"reader: [1-9]\d+ passed, 0 failed, 0 crashed", done.stdout)
    if "--fuzz" not in command:
        counts = re.search(r"reader: (\S+) passed, .* (\S+) skipped", done.stdout)
        listed = (ROOT / "spec" / "implementations.md").read_text("utf-8")
        assert f"| reader | | {counts[1]} | 0 | {counts[2]} |" in listed
    assert [path.name for path in Path().iterdir()] == ["reader.py"]


def test_the_failure_is_as_shown(run):
    Path("reader.py").write_text(re.sub(r' +elif node\["replaces"\].*\n.*\n', "", READER.text))
    done = run("conformance", "--only", "context/replacement-in-*", "--", *PYTHON, "reader.py")
    assert done.exit_code == 1
    assert done.stdout.startswith(next(each.text for each in GUIDE if each.title == "failure"))


def test_the_generators_work_as_shown():
    Path("test_generated.py").write_text(GENERATORS.text)
    shown = runpy.run_path("test_generated.py")
    shown["test_valid"]()
    shown["test_faulty"]()

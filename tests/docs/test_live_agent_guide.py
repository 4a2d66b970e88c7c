"""The guide's code copies the record a fixed number of times, however long the record is."""

import contextlib

import pytest

import turnrec
from support import model
from support.pages import ROOT, blocks

GUIDE = blocks((ROOT / "spec" / "guides" / "record-a-live-agent.md").read_text("utf-8"))
SCRIPTS = [block for block in GUIDE if block.language == "python"]


def copies(script, turns, folder, monkeypatch):
    """How often the script uses `Writer.record`, each use of which copies the whole record."""
    folder.mkdir()
    with turnrec.Writer(folder / "agent.turnrec.jsonl", fsync=False) as log:
        log.system("You plan trips.")
        for _ in range(turns):
            log.user("And then?")
    count, copy = 0, turnrec.Writer.record.fget

    def counted(writer):
        nonlocal count
        count += 1
        return copy(writer)

    with monkeypatch.context() as patch, contextlib.chdir(folder):
        patch.setattr(turnrec.Writer, "record", property(counted))
        patch.setattr("sys.argv", ["agent.py", "How do I get to Vienna?"])
        exec(script, {"__name__": "__main__"})
    return count


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda block: block.title or f"line {block.line}")
def test_a_longer_record_is_copied_no_more_often(script, tmp_path, monkeypatch):
    with model.serving(model.Handler) as url:
        for name, value in model.variables(url).items():
            monkeypatch.setenv(name, value)
        short, long = (copies(script.text, n, tmp_path / str(n), monkeypatch) for n in (1, 20))
    assert 0 < short == long

"""The figures of spec/probes.md are those of the records that they were made from."""

import re
import shlex
import tarfile

import pytest

from support.pages import ROOT, blocks, left_to

pytestmark = pytest.mark.slow

PAGE = (ROOT / "spec" / "probes.md").read_text("utf-8")
BLOCKS = {block.title: block.text for block in blocks(PAGE)}
(RUNS,) = left_to(__file__, "spec/probes.md")


@pytest.mark.parametrize("name", ["provenance", "fidelity"])
def test_the_page_shows_what_the_records_give(run, tmp_path, name):
    (tmp_path / name).mkdir()
    with tarfile.open(ROOT / "spec" / "assets" / "probe-results.tar.xz") as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(name):
                (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    printed = run("probe", "report", tmp_path / name).stdout
    assert set(BLOCKS[name].splitlines()) <= set(printed.splitlines())
    items = re.search(r"(\d+) items, seed (\d+)", printed)
    assert re.search(rf"probe {name} .* --items {items[1]} --seed {items[2]} ", RUNS.text)


def test_the_commands_run(run, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    _, *commands = re.sub(r"--items \d+", "--items 1", RUNS.text).splitlines()
    assert [run(*shlex.split(command)[1:]).exit_code for command in commands] == [0, 0, 0]

"""turnrec as its users get it. These install from registries, so they run only when named:

pytest tests/package/installed.py -k wheel    # The working tree's. This part is in CI.
pytest tests/package/installed.py             # Also the last commit's, by a git URL and a clone.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

from package.editor import Editor
from support import model
from support.outside import sh
from support.pages import ROOT, blocks, left_to, shows
from turnrec._conformance.cases import load_cases

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = PROJECT["project"]["optional-dependencies"]
INSTALL = blocks((ROOT / "spec" / "install.md").read_text("utf-8"))
(MAIN_JOB,) = left_to(__file__, "README.md")
EXTRA, HOOK = left_to(__file__, "spec/install.md")
SITE = left_to(__file__, "spec/contributing.md")


def new_venv(folder, requirement):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "-q", "--no-compile", requirement], check=True)
    return folder


def tracked(*paths):
    listed = subprocess.check_output(["git", "ls-files", "-z", *paths], cwd=ROOT, text=True)
    return set(listed.split("\0")[:-1])


@pytest.fixture(scope="module")
def dist(site):
    """The site's sdist, and the wheel that is built from it."""
    return next(site.glob("downloads/turnrec-[0-9]*.tar.gz")), next(site.glob("downloads/*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def venv(request, tmp_path_factory):
    if request.param == "wheel":
        return request.getfixturevalue("newcomers_folder") / ".venv"
    return new_venv(tmp_path_factory.mktemp("venv"), f"git+{ROOT.as_uri()}")


@pytest.fixture
def outside(tmp_path):
    shutil.copytree(ROOT / "spec" / "examples", tmp_path / "spec" / "examples")
    return tmp_path


@pytest.fixture
def clone(tmp_path):
    sh(f"git clone -q --bare '{ROOT}' origin && git clone -q origin turnrec", tmp_path)
    return tmp_path / "turnrec"


def test_the_wheels_sdist_loses_no_file_and_unpacks_whole(dist, tmp_path):
    with tarfile.open(dist[0]) as archive:
        archive.extractall(tmp_path, filter="data")
        assert [name for name in archive.getnames() if "node_modules" in name] == []
    (top,) = tmp_path.iterdir()
    wanted = tracked(*PROJECT["tool"]["hatch"]["build"]["targets"]["sdist"]["only-include"])
    assert [name for name in wanted if not (top / name).exists()] == []


def test_the_wheel_holds_the_package_and_its_data_and_no_more(dist):
    held = {name for name in zipfile.ZipFile(dist[1]).namelist() if ".dist-info/" not in name}
    present = ["--cached", "--others", "--exclude-standard"]
    code = {name.removeprefix("reference/") for name in tracked(*present, "reference/turnrec")}
    data = tracked(*present, "schemas/1.0", "conformance/cases*", "conformance/README.md")
    assert held == code | {f"turnrec/_data/{name}" for name in data}
    assert {"turnrec/py.typed", "turnrec/_data/schemas/1.0/entry.schema.json"} <= held
    assert [name for name in held if re.search(r"node_modules|/tests?[/_]|\.pyc$", name)] == []


def test_every_download_and_the_command_have_one_version(site, venv, outside):
    version = json.loads((ROOT / "reference/javascript/package.json").read_bytes())["version"]
    names = [path.name for path in site.glob("downloads/turnrec-*")]
    assert [re.search(r"\d+(\.\d+)+", name)[0] for name in names] == [version] * 6
    assert sh("turnrec --version", outside, venv).stdout == f"turnrec {version} (format 1.0)\n"


def test_the_readmes_main_job_and_the_viewer(venv, outside):
    job = MAIN_JOB.text.partition("pip install -q . && ")[2].replace(".venv/bin/", "")
    assert shows(MAIN_JOB.output, sh(job, outside, venv).stdout, "")
    assert "sealed" in sh("turnrec validate next.turnrec.jsonl --sealed", outside, venv).stdout
    sh("turnrec show next.turnrec.jsonl --html next.html", outside, venv)
    assert "Ljubljana" in (outside / "next.html").read_text("utf-8")
    where = sh("python -c 'import turnrec; print(turnrec.__file__)'", outside, venv).stdout
    assert Path(where.strip()).is_relative_to(venv)


def test_the_conformance_suite(venv, outside):
    """A part of it: the wheel holds every case, and from_site.py runs them all."""
    command = "turnrec conformance --json --only '*yaml*' -- python -m turnrec._conformance.adapter"
    chosen = [case for case in load_cases() if "yaml" in case.name]
    assert json.loads(sh(command, outside, venv).stdout)["passed"] == len(chosen)


HAND_OFF = "turnrec handoff spec/examples/trip.md --to a/b --window 600 -o out.turnrec.jsonl"
NEEDING = {
    "parquet": ["turnrec export spec/examples/trip.md --format parquet -o out.parquet"],
    "secrets": [
        "turnrec import spec/examples/trip.md --force -o trip.turnrec.jsonl"
        " && turnrec redact trip.turnrec.jsonl --secrets -o clean.turnrec.jsonl"
    ],
    "tiktoken": [f"{HAND_OFF} --count-with o200k_base"],
    "tokenizers": [f"{HAND_OFF} --count-with tokenizer.json"],
    "hypothesis": ["turnrec conformance --fuzz 1 -- true", "python -c 'import turnrec.strategies'"],
    "live": [
        "turnrec ask new.turnrec.jsonl Hello --model m",
        "turnrec probe fidelity --model m -o out",
        f"{HAND_OFF} --summarize-model m",
    ],
}


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"docs", "test-quick", "test", "dev"}))
def test_a_missing_extra_gives_the_command_that_installs_it(venv, outside, extra, monkeypatch):
    assert f"| `{extra}` |" in (ROOT / "spec" / "install.md").read_text("utf-8")
    names = {f"'turnrec[{extra}]'", *(re.match(r"[\w-]+", each)[0] for each in EXTRAS[extra])}
    with model.serving(model.Handler) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        for command in NEEDING[extra]:
            said = sh(command, outside, venv, 2 if command.startswith("turnrec") else 1).stderr
            assert set(re.search("pip install (.+)$", said)[1].split()) <= names


def test_the_install_in_a_clone_and_then_an_extra(clone):
    sh(MAIN_JOB.text, clone)
    sh(EXTRA.text + "python -c 'import pyarrow'", clone, clone / ".venv")
    assert sh(".venv/bin/turnrec --version", clone).stdout.startswith("turnrec ")


def test_the_site_is_published_from_a_clone(clone, tmp_path):
    venv = new_venv(tmp_path / "venv", "pip")
    sh("".join(block.text for block in SITE), clone, venv)
    published = sh("git show gh-pages:1.0/entry.schema.json", tmp_path / "origin").stdout
    assert published == (clone / "schemas" / "1.0" / "entry.schema.json").read_text("utf-8")


def shown(title):
    return next(block.text for block in INSTALL if block.title == title)


def test_the_hook_refuses_a_commit_with_an_invalid_record(clone, tmp_path):
    venv, project = new_venv(tmp_path / "venv", "pre-commit"), tmp_path / "project"
    sh("git init -q project", tmp_path)
    (project / ".pre-commit-config.yaml").write_text(shown(".pre-commit-config.yaml"))
    sh(HOOK.text, project, venv)
    (project / "good.turnrec.jsonl").write_text('{"type":"header","turnrec":"1.0","id":"a"}\n')
    (project / "other.jsonl").write_text("not a record\n")
    assert "Passed" in sh("git add . && git commit -m good", project, venv).stderr
    (project / "bad.turnrec.yaml").write_text("type: header\nid: a\n")
    assert "[shape]" in sh("git add . && git commit -m bad", project, venv, status=1).stderr


def test_the_editor_completes_and_marks_a_later_entry(tmp_path):
    sh("npm install --prefix . --no-audit --no-fund yaml-language-server@1.25.0", tmp_path)
    shutil.copy(ROOT / "schemas" / "1.0" / "entry.schema.json", tmp_path)
    settings = {"schemas": json.loads(shown(".vscode/settings.json"))["yaml.schemas"]}
    header = 'type: header\nturnrec: "1.0"\nid: a\n---\n'
    with Editor(tmp_path, settings) as editor:
        assert "assistant" in editor.completions("a.turnrec.yaml", header + "type: turn\nrole: ")
        assert "pins" in editor.completions("b.turnrec.yaml", header + "type: handoff\npi")
        assert editor.marks("c.turnrec.yaml", header + "type: rewind\nid: b\nparent: null\n") == []
        assert "parent" in editor.marks("d.turnrec.yaml", header + "type: rewind\nid: b\n")[0]

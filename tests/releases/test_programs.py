"""A program written against a release keeps working, and the release reads what we write now."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import turnrec
from releases import interface, samples
from support.planted import HOLDERS, PATTERN, SECRET, everything_readable, planted, runs_in

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/program.py"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def ran(release, tmp_path_factory):
    """The folder in which the release's program has run on today's code, and its reports."""
    folder = tmp_path_factory.mktemp("program")
    return folder, interface.run_program(release / "program.py", folder)[1]


def promised(release):
    return set((release / "interface.txt").read_text("utf-8").splitlines())


def test_no_name_parameter_or_flag_is_gone_and_none_is_newly_required(release):
    then = {line for line in promised(release) if " --json ." not in line}
    now = {*interface.python(), *interface.commands()}
    assert sorted(line for line in then - now if " needs " not in line) == []
    added = (line.partition(" needs ") for line in now - then)
    assert [(name, what) for name, needs, what in added if needs and name in then] == []


@pytest.mark.slow
def test_the_program_runs_and_no_member_of_a_report_is_gone(release, ran):
    _, reports = ran
    assert sorted(line for line in promised(release) - reports if " --json ." in line) == []


def test_the_release_reads_the_records_that_we_write_now(source, ran, tmp_path, monkeypatch):
    def python(*arguments):
        variables = {**os.environ, "PYTHONPATH": str(source)}
        done = subprocess.run([sys.executable, *arguments], env=variables, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    monkeypatch.chdir(tmp_path)
    assert python("-c", "import turnrec; print(turnrec.__file__)").startswith(str(source))
    written = [*samples.store(tmp_path / "samples"), *ran[0].rglob("*.turnrec.*")]
    reports = python("-m", "turnrec", "validate", "--json", *written).splitlines()
    assert [json.loads(line)["valid"] for line in reports] == [True] * len(written)


HAND_OFF_EACH = """
import glob, turnrec
for name in glob.glob("*.jsonl"):
    options = {"to": "openai/gpt-5.2", "window": 2600, "redact_history": name == "hidden.jsonl"}
    turnrec.write(turnrec.hand_off(turnrec.read(name), **options), name, force=True)
"""


@pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
@pytest.mark.parametrize("release", [Path("020af46")], indirect=True, ids=["020af46"])
def test_redaction_leaves_no_piece_in_what_the_first_release_copied(source, tmp_path):
    places = {"command": "command", "path": "path", "reply": "reply", "hidden": "command"}
    for name, where in places.items():
        turnrec.write(planted(where, 130, 3000), tmp_path / f"{name}.jsonl")
    variables = {**os.environ, "PYTHONPATH": str(source)}
    subprocess.run([sys.executable, "-c", HAND_OFF_EACH], env=variables, cwd=tmp_path, check=True)
    for number, (name, where) in enumerate(places.items()):
        record = turnrec.read(path := tmp_path / f"{name}.jsonl")
        assert runs_in(path.read_text().replace("\\", "").replace(SECRET, ""))
        # With the history redacted, there is no whole secret left to match.
        for what in [{"entries": HOLDERS[where]}, *[{"match": PATTERN}] * (name != "hidden")]:
            cleaned = turnrec.redact(record, keep_rest=number % 2 == 0, **what)
            assert not runs_in(*everything_readable(cleaned, number)), (name, what)

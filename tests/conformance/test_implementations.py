"""Both implementations against the suite, and against each other."""

import json
import shlex
import sys

import pytest

from support.pages import ROOT, left_to
from support.programs import need_node_packages
from turnrec._conformance.cases import load_cases
from turnrec._conformance.command import Command

pytestmark = pytest.mark.slow

(SUITE,) = left_to(__file__, "conformance/README.md")
(FUZZ,) = left_to(__file__, "conformance/cases/README.md")


def report(run, block, name, *options):
    """Runs the page's command on this implementation's adapter, with these options added."""
    if name == "javascript":
        need_node_packages()
    shown = shlex.split(block.text.partition(" -- ")[0])[1:]
    done = run(*shown, "--json", *options, "--", ROOT / "conformance" / "adapters" / name)
    found = json.loads(done.stdout)
    assert (found["failures"], done.exit_code) == ([], 0)
    return found


@pytest.mark.parametrize("name", ["python", "javascript"])
def test_it_passes_every_case(run, name):
    found = report(run, SUITE, name)
    assert (found["level"], found["features"]) == ("verifier", ["write", "yaml"])
    assert (found["passed"], found["skipped"]) == (len(load_cases()), 0)
    listed = (ROOT / "spec" / "implementations.md").read_text("utf-8").lower().split("\n")
    (row,) = (row for row in listed if row.startswith((f"| {name}", f"| [{name}")))
    assert row.endswith(f"| verifier | `write`, `yaml` | {found['passed']:,} | 0 | 0 |")


@pytest.mark.parametrize("name", ["python", "javascript"])
def test_generated_records_give_no_disagreement(run, tmp_path, name):
    found = report(run, FUZZ, name, "--fuzz", 60, "--save", tmp_path)
    assert (found["passed"], found["skipped"], found["seed"]) == (60, 0, 1)


def test_the_python_adapter_runs_as_a_module_with_a_process_a_question():
    case = next(case for case in load_cases() if case.name == "tip/rewind")
    with Command([sys.executable, "-m", "turnrec._conformance.adapter"], 60) as command:
        command._serves = False
        assert command.ask("context", str(case.file), {})["tip"] == "a1"

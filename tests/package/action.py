"""The GitHub Action's steps, run as on a runner. They install, so this runs only when named."""

import re
import shlex
import subprocess
import sys

import pytest
import yaml

from support.outside import sh
from support.pages import ROOT, left_to
from support.programs import need
from support.records import HEADER, chat, jsonl, sealed

FOLDER = ROOT / ".github" / "actions" / "turnrec"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text("utf-8"))
(SHOWN,) = left_to(__file__, "spec/guides/validate-in-ci.md")
USE = yaml.safe_load(SHOWN.text)["jobs"]["records"]["steps"][-1]
# It knows the tip of no record, so it fails most cases and passes the others, and it starts fast.
ADAPTER = """\
if [ "$1" = describe ]; then echo '{"level": "reader", "features": [], "serve": true}'; exit; fi
while read -r _; do echo '{"tip": null, "items": []}'; done
"""


@pytest.fixture(scope="module")
def use(tmp_path_factory):
    """Runs the action in a folder with these inputs, and gives what it printed."""
    runner = {"RUNNER_TEMP": str(tmp_path_factory.mktemp("runner")), "GITHUB_ACTION_PATH": FOLDER}
    installed = []

    def use(folder, status, **inputs):
        known = {"steps.python.outputs.python-path": sys.executable}
        for name, about in ACTION["inputs"].items():
            known[f"inputs.{name}"] = inputs.pop(name.replace("-", "_"), about.get("default", ""))
        assert not inputs
        script = []
        for step in ACTION["runs"]["steps"]:
            if "if" in step and not known[re.fullmatch(r"(\S+) != ''", step["if"])[1]]:
                continue
            # The one step that is another action finds a Python. One install serves every test.
            if "uses" in step or ("pip" in step["run"] and installed):
                continue
            variables = (
                f"{name}={shlex.quote(known[re.fullmatch(r'[$]{{ (.+) }}', value)[1]])}"
                for name, value in step["env"].items()
            )
            script.append(f"{' '.join(variables)} bash -eo pipefail -c {shlex.quote(step['run'])}")
        done = sh("\n".join(script), folder, status=status, **runner)
        if status == 0:
            installed.append(True)
        return done.stdout

    return use


def test_the_guides_workflow_passes_a_sealed_record_and_fails_an_unsealed_one(use, tmp_path, key):
    assert USE["uses"] == f"OWNER/REPOSITORY/{FOLDER.relative_to(ROOT).as_posix()}@main"
    inputs = {name: str(value).lower() for name, value in USE["with"].items()}
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "a.turnrec.jsonl").write_bytes(jsonl(sealed(chat(), key)))
    assert "a.turnrec.jsonl: valid" in use(tmp_path, 0, **inputs)
    (tmp_path / "exports" / "b.turnrec.jsonl").write_bytes(jsonl(chat()))
    assert "[anchor-seal]" in use(tmp_path, 1, **inputs)
    assert "b.turnrec.jsonl: valid" in use(tmp_path, 0, paths="exports")


def test_each_line_is_one_path_and_no_command(use, tmp_path):
    names = ["two words.turnrec.jsonl", "$(touch ran).turnrec.jsonl", "-j.turnrec.jsonl"]
    for name in names:
        (tmp_path / name).write_bytes(jsonl(chat()))
    assert use(tmp_path, 0, paths="\n\n".join(names) + "\n").count(": valid") == 3
    assert not (tmp_path / "ran").exists()


def test_a_records_text_cannot_command_the_runner(use, tmp_path):
    (tmp_path / "a.turnrec.jsonl").write_bytes(jsonl([{**HEADER, "##[error]": 1}]))
    first, *said, last = use(tmp_path, 1, paths="a.turnrec.jsonl").splitlines()
    token = re.fullmatch("::stop-commands::([0-9a-f]{32})", first)[1]
    assert "##[error]" in said[0]
    assert last == f"::{token}::"


@pytest.mark.parametrize("inputs", [{}, {"paths": " \n"}, {"paths": "a", "sealed": "yes"}])
def test_inputs_that_would_check_less_than_was_meant_fail(use, tmp_path, inputs):
    assert use(tmp_path, 2, **inputs).startswith("::error::")


def test_the_suite_fails_an_adapter_unless_its_failures_are_expected(use, tmp_path):
    (tmp_path / "my adapter").write_text(ADAPTER)
    failed = re.findall(r"(?m)^FAILED (\S+):", use(tmp_path, 1, adapter="sh 'my adapter'"))
    assert "tip/rewind" in failed
    (tmp_path / "known").write_text("\n".join(failed))
    assert " 0 failed" in use(tmp_path, 0, adapter="sh 'my adapter'\n", expect_failures="known")


def test_actionlint_finds_nothing(tmp_path):
    """It reads an action only through a workflow that uses it, and its steps only as a job's."""
    actionlint = need("actionlint")
    sh(f"git init -q . && cp -r '{ROOT}/.github' .", tmp_path)
    workflows = tmp_path / ".github" / "workflows"
    local = SHOWN.text.replace("OWNER/REPOSITORY", ".").replace("turnrec@main", "turnrec")
    (workflows / "shown.yml").write_text(local)
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    subprocess.run([actionlint], cwd=tmp_path, check=True)

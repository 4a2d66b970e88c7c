"""The cases as data: that they cover the specification, and are what the generator writes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from turnrec._conformance.cases import load_cases

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "conformance" / "cases"
README = (FOLDER / "README.md").read_text("utf-8")
SPEC = (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8")
RULES = {
    rule: " ".join(text.split())
    for rule, text in re.findall(r"^#### `([a-z0-9-]+)`\n(.*?)(?=^##|\Z)", SPEC, re.M | re.S)
}


@pytest.fixture(scope="module")
def cases():
    return load_cases()


def codes(case):
    return {p["code"] for check in case.checks for p in check.expect.get("problems", ())}


@pytest.mark.slow
def test_the_cases_have_not_drifted(tmp_path):
    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.name != "README.md")
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}

    subprocess.run([sys.executable, FOLDER.with_name("generate"), tmp_path], check=True)
    made, stored = files(tmp_path), files(FOLDER)
    assert [name for name in made | stored if made.get(name) != stored.get(name)] == []


def test_only_a_writers_rule_may_lack_a_case_and_the_readme_says_so(cases):
    for rule in RULES.keys() - {case.rule for case in cases}:
        assert not re.search("reader|validator|verifier", RULES[rule]), rule
        assert f"`{rule}`" in README.partition("## Not tested")[2]


def test_every_rule_that_rejects_is_some_cases_problem(cases):
    rejecting = {rule for rule, text in RULES.items() if re.search("MUST (reject|fail)", text)}
    assert rejecting == set().union(*map(codes, cases))


def test_each_case_is_named_for_a_rule_and_described(cases):
    assert len({case.name.casefold() for case in cases}) == len(cases)
    for case in cases:
        assert case.rule in RULES
        assert case.name.startswith(f"{case.rule}/")
        assert case.description.endswith("."), case.name


def test_there_are_enough_cases_and_most_are_invalid(cases):
    assert len(cases) >= 300
    assert f"{len(cases):,} cases" in (ROOT / "README.md").read_text("utf-8")
    assert sum(not case.valid for case in cases) > len(cases) / 2


def test_a_case_that_validates_is_marked_valid_and_states_its_context(cases):
    for case in cases:
        operations = {check.operation for check in case.checks}
        if "validate" in operations:
            assert case.valid == (not codes(case)), case.name
            assert not case.valid or {"context", "lineage"} <= operations, case.name


def test_the_schema_is_one_and_the_readme_shows_a_real_case():
    schema = json.loads((FOLDER.parent / "cases.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    shown = json.loads(re.search(r"```json\n(.*?)```", README, re.S)[1])
    assert shown in json.loads((FOLDER / f"{shown['rule']}.json").read_bytes())

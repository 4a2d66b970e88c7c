"""What schemas/derive_types.py writes is up to date, and says what the frozen schema says."""

import json
from contextlib import suppress
from typing import get_args

import jsonschema
import jsonschema_rs
import pytest

from schemas.derive_types import DERIVED, ROOT
from turnrec import types
from turnrec._conformance.cases import load_cases
from turnrec._core import shape
from turnrec._core.values import walk
from turnrec._formats import table

CODEGEN = json.loads((ROOT / "schemas/codegen/entry.schema.json").read_bytes())


@pytest.mark.parametrize("path", DERIVED)
def test_a_derived_file_has_not_drifted(path):
    assert (ROOT / path).read_text("utf-8") == DERIVED[path](), "run schemas/derive_types.py"


def test_the_root_is_a_choice_of_definitions():
    assert [list(each) for each in CODEGEN["oneOf"]] == [["$ref"]] * 8
    assert {"properties", "allOf", "if"}.isdisjoint(CODEGEN)


@pytest.fixture(scope="module")
def entries():
    """Each distinct line of the conformance cases that is JSON, valid as an entry or not."""
    lines = {line for case in load_cases() for line in case.file.read_bytes().split(b"\n")}
    found = []
    for line in sorted(lines):
        with suppress(ValueError, RecursionError):
            found.append(json.loads(line))
    return found


@pytest.mark.slow
def test_both_schemas_judge_every_conformance_entry_alike(entries):
    jsonschema.Draft202012Validator.check_schema(CODEGEN)
    frozen, codegen = map(jsonschema.Draft202012Validator, (shape.schema(False), CODEGEN))
    verdicts = [frozen.is_valid(entry) for entry in entries]
    assert [e for e, ok in zip(entries, verdicts, strict=True) if codegen.is_valid(e) != ok] == []
    assert verdicts.count(True) > 500
    assert verdicts.count(False) > 200


@pytest.mark.slow
def test_both_schemas_judge_alike_when_any_member_is_removed_added_or_changed(entries):
    frozen, codegen = map(jsonschema_rs.Draft202012Validator, (shape.schema(False), CODEGEN))
    objects, members = {}, {}
    for entry in filter(jsonschema.Draft202012Validator(shape.schema(False)).is_valid, entries):
        for path, value in walk(entry):
            if isinstance(value, dict) and "meta" not in path[:-1] and "\\ud" not in ascii(entry):
                place = tuple(step for step in path if isinstance(step, str))
                objects[place, str(value.get("type")), frozenset(value)] = entry, value
                members |= {} if "meta" in path else value
    assert len(objects) > 100
    for entry, value in objects.values():
        before = dict(value)
        changes = [{k: v for k, v in before.items() if k != name} for name in before]
        changes += [{**before, name: other} for name, other in members.items()]
        changes += [{**before, name: bad} for name in before for bad in (None, "", "a\n", -1, [])]
        for changed in [*changes, before]:
            value.clear()
            value.update(changed)
            assert codegen.is_valid(entry) == frozen.is_valid(entry), entry


@pytest.mark.parametrize(
    ("literal", "names"),
    [
        (types.ApiFormat, table.apis()),
        (types.TargetFormat, table.targets()),
        (types.ExportFormat, [name for name, row in table.FORMATS.items() if row.exported]),
        (types.ImportFormat, list(table.FORMATS)),
    ],
)
def test_the_formats_literals_are_the_tables_names(literal, names):
    assert sorted(get_args(literal)) == sorted(names)

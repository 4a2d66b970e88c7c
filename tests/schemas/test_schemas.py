import json

import jsonschema
import pytest

from schemas.derive_later import SCHEMAS, derive
from support.records import HEADER, turn
from turnrec._core import shape, types
from turnrec._core.values import walk

FILES = sorted(SCHEMAS.glob("*.json"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_schema_stands_alone_and_describes_every_member(path):
    schema = json.loads(path.read_text("utf-8"))
    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["$id"] == f"urn:turnrec:schema:1.0:{path.name.partition('.')[0]}"
    for place, value in walk(schema):
        if place[-2:-1] in (("properties",), ("$defs",)):
            assert value["description"], place
        if place[-1:] == ("$ref",):
            assert value.removeprefix("#/$defs/") in schema["$defs"]


def test_the_later_schema_has_not_drifted():
    assert (SCHEMAS / "later.schema.json").read_text("utf-8") == derive()


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (types.Entry, "header turn summary cut handoff rewind note seal"),
        (types.Part, "text reasoning toolCall toolResult file tools other redactedPart"),
        (types.Author, "modelAuthor otherAuthor"),
        (types.Usage, "usage"),
        (types.Budget, "budget"),
        (types.Tool, "tool"),
    ],
)
def test_the_typed_dicts_have_the_schemas_members(typed, names):
    definitions = shape.schema(False)["$defs"]
    members = {member for name in names.split() for member in definitions[name]["properties"]}
    assert set(typed.__annotations__) == members


@pytest.mark.parametrize(
    "entry",
    [
        {**HEADER, "id": "r\n"},
        {**HEADER, "turnrec": "1.0\n"},
        {**HEADER, "time": "2026-01-01T00:00:00Z\n"},
        {**HEADER, "digest": "0" * 64 + "\n"},
        {**HEADER, "time": "2025-02-29T00:00:00Z"},
        {**HEADER, "time": "\u0662026-01-01T00:00:00Z"},
        turn("t", "p\n"),
        turn("t", None, parts=[{"type": "file", "data": "AAA\n"}]),
        turn("t", None, usage={"input": True}),
    ],
)
def test_both_engines_refuse_what_regular_expressions_differ_on(entry):
    assert not jsonschema.Draft202012Validator(shape.schema(False)).is_valid(entry)
    assert not shape.matcher(False)(entry)

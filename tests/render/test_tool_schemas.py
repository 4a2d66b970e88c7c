import json

import pytest

import turnrec
from support.api_samples import call, record, turn

STRING, NUMBER = {"type": "string"}, {"type": "number"}
SKU = {"properties": {"sku": STRING, "n": NUMBER}, "required": ["sku", "n"]}
EAN = {"properties": {"ean": STRING, "n": STRING}, "required": ["ean", "n"]}
BOTH = {"sku": STRING, "n": {"anyOf": [NUMBER, STRING]}, "ean": STRING}


def sent(schema, format, arguments="{}"):
    tools = {"type": "tools", "tools": [{"name": "f", "schema": json.dumps(schema)}]}
    asked = turn("a", "assistant", call("k1", "f", arguments))
    return turnrec.to_format(record(turn("u", "user", "Go.", tools), asked), format)


@pytest.mark.parametrize(
    ("given", "fitted"),
    [
        ({"anyOf": [SKU, EAN]}, {"properties": BOTH, "required": ["n"]}),
        ({"allOf": [SKU, EAN]}, {"properties": BOTH, "required": ["sku", "n", "ean"]}),
        ({"oneOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": SKU}}, SKU | {"$defs": {"a": SKU}}),
        (SKU | {"not": {"required": ["x"]}}, SKU),
        ({}, {"properties": {}}),
        (
            {"properties": {"a": {"type": "array"}}},
            {"properties": {"a": {"type": "array", "items": {}}}},
        ),
    ],
)
def test_a_schema_keeps_its_arguments_in_a_form_that_openai_takes(given, fitted):
    request = sent({"type": "object"} | given, "openai-responses")
    assert request["tools"][0]["parameters"] == {"type": "object"} | fitted
    assert request.changes[0].kind == "tools"


def test_an_argument_is_renamed_in_the_schema_and_in_the_calls():
    names = {"$top": NUMBER, "_top": STRING, "filter[sku]": STRING}
    schema = {"type": "object", "properties": names, "required": ["$top"]}
    request = sent(schema, "anthropic", '{"$top": 1, "_top": "a"}')
    fitted = request["tools"][0]["input_schema"]
    assert list(fitted["properties"]) == ["_top_2", "_top", "filter_sku_"]
    assert fitted["required"] == ["_top_2"]
    assert request["messages"][1]["content"][0]["input"] == {"_top_2": 1, "_top": "a"}
    assert sent(schema, "openai-responses")["tools"][0]["parameters"] == schema

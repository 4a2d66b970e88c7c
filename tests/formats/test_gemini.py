"""What is particular to Gemini's API."""

import jsonschema
import pytest

from support import sdk_types
from support.api_samples import PNG, kinds, said
from turnrec import from_format, to_format

ASK = {"role": "user", "parts": [{"text": "Look."}]}
IMAGE = {"inlineData": {"mimeType": "image/png", "data": PNG}}


def imported(*contents):
    """The record of a request, which has to go back unchanged."""
    request = {"contents": list(contents)}
    sdk_types.validate(request, "gemini")
    chat = from_format(request, strict=True)
    for history in (False, True):
        again = to_format(chat, "gemini", history=history)
        assert (again, again.changes) == (request, ())
    return chat


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (
            {"any_of": [{"type": "STRING", "max_length": 8}], "example": {"a_b": 1}},
            {"anyOf": [{"type": "string", "maxLength": 8}], "examples": [{"a_b": 1}]},
        ),
        (
            {"type": "ARRAY", "maxItems": "5", "items": {"type": "STRING", "nullable": True}},
            {
                "type": "array",
                "maxItems": 5,
                "items": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            },
        ),
        ({"type": "INTEGER", "enum": ["1", "2"]}, {"type": "integer", "enum": [1, 2]}),
        ({"ref": "#/defs/sku", "propertyOrdering": []}, {"$ref": "#/$defs/sku"}),
    ],
)
def test_its_own_kind_of_schema_becomes_json_schema(given, meant):
    schema = {"type": "OBJECT", "properties": {"max_items": given}, "defs": {"sku": {}}}
    tools = [{"functionDeclarations": [{"name": "f", "parameters": schema}]}]
    (tool,) = to_format(from_format({"contents": [ASK], "tools": tools}), "anthropic")["tools"]
    whole = {"type": "object", "properties": {"max_items": meant}, "$defs": {"sku": {}}}
    assert tool["input_schema"] == whole
    jsonschema.Draft202012Validator.check_schema(tool["input_schema"])


def test_the_callers_own_keys_are_not_respelt():
    chat = imported({"role": "user", "parts": [{"text": "Look.", "partMetadata": {"a_b": 1}}]})
    assert "a_b" in said(list(chat))


def test_a_drafted_image_is_reasoning():
    chat = imported(
        ASK, {"role": "model", "parts": [IMAGE | {"thought": True}, {"text": "Done."}]}, ASK
    )
    request = to_format(chat, "openai-chat")
    assert (request["messages"][1]["content"], kinds(request)) == ("Done.", ["reasoning"])


def test_media_stays_in_a_result_unless_the_model_is_too_old():
    call = {"functionCall": {"name": "snap", "args": {}}, "thoughtSignature": "c2ln"}
    response = {"functionResponse": {"name": "snap", "response": {"output": "A"}, "parts": [IMAGE]}}
    chat = imported(ASK, {"role": "model", "parts": [call]}, {"role": "user", "parts": [response]})
    moved = to_format(chat, "gemini", recipient="google/gemini-2.5-pro")["contents"][-1]["parts"]
    assert moved == [{"text": "[Harness note: the tool snap returned this.]"}, IMAGE]

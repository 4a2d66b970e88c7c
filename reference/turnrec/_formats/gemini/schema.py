"""Gemini's own kind of schema, which is a subset of OpenAPI's, as JSON Schema."""

import re
from typing import Any

from turnrec._core.types import Json, Tool
from turnrec._history.vendor import data_of, json_object, raw_json

# REST writes a 64-bit integer as a string.
_COUNT = re.compile("(min|max)(Items|Length|Properties)")
_INTEGER = re.compile("-?[0-9]{1,19}")


def camel(name: str) -> str:
    """The API takes `function_call` for `functionCall`, and the SDK writes it so."""
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def json_schema(tool: Tool) -> str:
    """A tool's schema as JSON Schema text. Only one declared as `parameters` is converted."""
    given = json_object(tool["schema"]) if data_of(tool).get("field") == "parameters" else None
    return tool["schema"] if given is None else raw_json(_converted(given))


def _converted(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    schema: Json = {camel(name): value for name, value in given.items()}
    for name, value in list(schema.items()):
        if name in ("items", "additionalProperties"):
            schema[name] = _converted(value)
        elif name == "anyOf" and isinstance(value, list):
            schema[name] = list(map(_converted, value))
        elif name in ("properties", "defs", "$defs") and isinstance(value, dict):
            schema[name] = {key: _converted(each) for key, each in value.items()}
        elif _COUNT.fullmatch(name):
            schema[name] = _number(value)
        elif name in ("ref", "$ref") and isinstance(value, str):
            schema[name] = value.replace("#/defs/", "#/$defs/")
        elif name == "type" and isinstance(value, str):
            schema[name] = value.lower()
    schema = {f"${k}" if k in ("ref", "defs") else k: v for k, v in schema.items()}
    schema.pop("propertyOrdering", None)
    if schema.get("type") == "type_unspecified":
        del schema["type"]
    if "example" in schema:
        schema["examples"] = [schema.pop("example")]
    if schema.get("type") in ("integer", "number") and isinstance(schema.get("enum"), list):
        schema["enum"] = list(map(_number, schema["enum"]))
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", False) else schema


def _number(value: object) -> object:
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value) else value

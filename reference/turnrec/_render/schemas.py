"""A tool's schema, changed no more than the target needs."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from turnrec._core.types import Json
from turnrec._history.vendor import json_object, raw_json
from turnrec._traits.profile import Profile
from turnrec._traits.shapes import at, objects

# A schema that came in OpenAPI's style may spell its types so.
_CAPITAL_TYPE = re.compile(r'"type":\s*"(OBJECT|ARRAY|STRING|NUMBER|INTEGER|BOOLEAN|NULL)"')
_CHOICES = ("anyOf", "oneOf", "allOf")


def fitted(raw: str, profile: Profile, report: Callable[[str], None]) -> tuple[str, dict[str, str]]:
    """The schema to send, and the new name of each argument that has one."""
    raw, lowered = _CAPITAL_TYPE.subn(lambda found: found[0].lower(), raw)
    if lowered:
        report("a schema's types were put in lower case")
    given = json_object(raw)
    if given is None or given.get("type", "object") != "object":
        report("a schema that is not an object's was left out")
        return raw_json({"type": "object", "properties": {}}), {}
    schema = {"type": "object"} | given
    if refused := [word for word in profile.schema_refuses if word in schema]:
        report("a schema lost a top-level keyword, such as anyOf, but keeps its arguments")
        schema = _flattened(schema, refused)
    elif "type" not in given:
        report("a schema was given the type `object`")
    if profile.complete_schemas:
        complete = _with_items(schema | {"properties": schema.get("properties", {})})
        if complete != schema:
            report("a schema was given the empty `properties` or `items` that it lacked")
        schema = complete
    if names := _new_names(_properties(schema), profile.argument_name):
        report("an argument was given a name that the target takes")
        schema["properties"] = renamed(_properties(schema), names)
        if required := _required(schema):
            schema["required"] = [names.get(name, name) for name in required]
    return (raw if schema == given else raw_json(schema)), names


def renamed(members: Json, names: dict[str, str]) -> Json:
    return {names.get(name, name): value for name, value in members.items()}


def _properties(schema: Json) -> Json:
    return found if isinstance(found := schema.get("properties"), dict) else {}


def _required(schema: Json) -> list[str]:
    listed = schema.get("required")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def _flattened(root: Json, refused: list[str]) -> Json:
    """One object with the arguments of all branches. It requires what they cannot do without."""
    schema = {name: value for name, value in root.items() if name not in refused}
    forms: dict[str, list[Any]] = {}
    required = _required(root)
    for word in (word for word in _CHOICES if word in refused):
        branches = [_resolved(branch, root) for branch in objects(root[word])]
        for branch in branches:
            for name, form in _properties(branch).items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
            for name in _required(branch):
                if word == "allOf" or all(name in _required(each) for each in branches):
                    required.append(name)
    merged = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    schema["properties"] = merged | _properties(root)
    return schema | {"required": list(dict.fromkeys(required))} if required else schema


def _resolved(branch: Json, root: Json) -> Json:
    link = branch.get("$ref")
    local = isinstance(link, str) and link.startswith("#/")
    found = at(root, *str(link).split("/")[1:]) if local else None
    return found | branch if isinstance(found, dict) else branch


def _with_items(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    schema = {"items": {}} | schema if schema.get("type") == "array" else dict(schema)
    for name, value in schema.items():
        if name in ("items", "additionalProperties"):
            schema[name] = _with_items(value)
        elif name in _CHOICES and isinstance(value, list):
            schema[name] = list(map(_with_items, value))
        elif name in ("properties", "$defs", "definitions") and isinstance(value, dict):
            schema[name] = {key: _with_items(each) for key, each in value.items()}
    return schema


def _new_names(names: Iterable[str], pattern: str) -> dict[str, str]:
    taken, new = set(names), {}
    for name in (name for name in names if not re.fullmatch(pattern, name)):
        stem = sent = re.sub("[^A-Za-z0-9_-]", "_", name)[:56] or "_"
        if sent in taken:
            sent = next(f"{stem}_{n}" for n in range(2, 1 << 24) if f"{stem}_{n}" not in taken)
        new[name] = sent
        taken.add(sent)
    return new

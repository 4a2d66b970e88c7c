"""Adapts the declared tools to the target: their names, arguments' names and schemas."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import count
from typing import Any

from turnrec._core.types import Entry, Json, Part, Tool
from turnrec._history.parts import only, parts_of
from turnrec._history.vendor import is_from, json_object, namespace_of, raw_json, type_of
from turnrec._render.messages import MessageMaker
from turnrec._render.select import Step
from turnrec._traits.profile import Profile
from turnrec._traits.shapes import at, objects

# The one key under which arguments go that are not a JSON object.
INPUT = "input"
_FREE_TEXT_SCHEMA = raw_json(
    {"type": "object", "properties": {INPUT: {"type": "string"}}, "required": [INPUT]}
)
# A tool's namespace and its name, as the record has them.
_Key = tuple[str, str]


def hashed_name(seed: str, prefix: str, is_usable: Callable[[str], bool]) -> str:
    """The prefix and nine hex digits that make a usable name. One seed always gives the same."""
    names = (prefix + sha256(f"{n} {seed}".encode()).hexdigest()[:9] for n in count())
    return next(filter(is_usable, names))


class Tools(Step):
    """`declared` has the tools of the items' latest declaration, as the target takes them."""

    def __init__(self, maker: MessageMaker) -> None:
        super().__init__(maker.selection, maker.profile, maker.changes)
        self.declared: list[Tool] = []
        self._names: dict[_Key, str] = {}  # The name under which each tool is sent.
        self._taken: set[_Key] = set()
        self._arguments: dict[_Key, dict[str, str]] = {}  # The new names of each tool's arguments.
        sets = [(item, p) for item in maker.items for p in parts_of(item) if p["type"] == "tools"]
        if not sets:
            return
        item, part = sets[-1]
        if self.selection.history and any(p.get("tools") != part.get("tools") for _, p in sets):
            self.changes.add("tools", item, "only the last set of tools is declared")
        all_verbatim = self.selection.is_round_trip and is_from(part, self.profile.format)
        tools: dict[_Key, Tool] = {}
        for tool in part.get("tools", ()):
            key = namespace_of(tool), tool["name"]
            if key in tools:
                self.changes.add("tools", item, "a second tool of one name was left out")
            elif (declared := self._declaration(tool, key, item, all_verbatim)) is not None:
                tools[key] = declared
        self.declared = list(tools.values())

    def rename_call(self, call: Part, item: Entry | None) -> None:
        """Gives a call, and its arguments, the names that its tool is declared with."""
        key = namespace_of(call), call["name"]
        key = key if key in self._names else ("", call["name"])
        call["name"] = self._name(key, call, item, self.is_verbatim(call))
        names = self._arguments.get(key)
        if names and (arguments := json_object(call["arguments"])):
            call["arguments"] = raw_json(_renamed(arguments, names))

    def _name(self, key: _Key, holder: Part | Tool, item: Entry | None, verbatim: bool) -> str:
        """The name to send for a tool: its own, unless that is taken or would be refused."""
        if key not in self._names:
            # Only the format that a namespace came in can tell two tools of one name apart.
            scope = key[0] if self.is_native(holder) else ""
            sent = name = key[1]
            fits = (verbatim and name) or re.fullmatch(self.profile.tool_name, name)
            if (scope, name) in self._taken or not fits:
                sent = re.sub("[^A-Za-z0-9_-]", "_", "_".join(filter(None, key)))[:53]
                sent = (sent if re.match("[A-Za-z_]", sent) else f"_{sent}") + "_"
                sent = hashed_name(name, sent, lambda each: (scope, each) not in self._taken)
                self.changes.add("tool-name", item, "a tool was given a name that the target takes")
            self._names[key] = sent
            self._taken.add((scope, sent))
        return self._names[key]

    def _declaration(self, tool: Tool, key: _Key, item: Entry, verbatim: bool) -> Tool | None:
        """The tool as it is declared to the target. None if it cannot be."""
        declared = only(tool, "name", "description", "schema", "vendor")
        native, terms = self.is_native(tool), self.selection.terms_of(tool)
        kind = "" if "schema" in tool else type_of(tool)
        if "schema" in tool and not native:
            declared["schema"] = terms.json_schema(tool)
        if not self.profile.object_arguments or (kind not in ("", "function") and native):
            return declared
        verbatim = verbatim or self.is_verbatim(tool)
        if kind in terms.free_text:
            self.changes.add("tools", item, "a free-text tool is declared as a function")
            declared["schema"] = _FREE_TEXT_SCHEMA
            del declared["vendor"]
        elif kind not in ("", "function"):
            self.changes.add("tools", item, "a tool that another provider defines was left out")
            return None
        elif "schema" in tool and not verbatim:
            if declared["schema"] != tool["schema"]:
                self.changes.add("tools", item, "a schema was rewritten as JSON Schema")
            declared["schema"], self._arguments[key] = _adapt_schema(
                declared["schema"], self.profile, lambda why: self.changes.add("tools", item, why)
            )
        declared["name"] = self._name(key, tool, item, verbatim)
        return declared


# A schema that came in OpenAPI's style may have its types in capitals.
_CAPITAL_TYPE = re.compile(r'"type":\s*"(OBJECT|ARRAY|STRING|NUMBER|INTEGER|BOOLEAN|NULL)"')
_CHOICES = ("anyOf", "oneOf", "allOf")


def _adapt_schema(
    raw: str, profile: Profile, report: Callable[[str], None]
) -> tuple[str, dict[str, str]]:
    """The schema, changed no more than the target needs, and the new names of any arguments."""
    raw, lowered = _CAPITAL_TYPE.subn(lambda found: found[0].lower(), raw)
    if lowered:
        report("a schema's types were put in lower case")
    given = json_object(raw)
    if given is None or given.get("type", "object") != "object":
        report("a schema that is not an object's was left out")
        return raw_json({"type": "object", "properties": {}}), {}
    schema = {"type": "object"} | given
    if refused := [keyword for keyword in profile.schema_refuses if keyword in schema]:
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
        schema["properties"] = _renamed(_properties(schema), names)
        if required := _required(schema):
            schema["required"] = [names.get(name, name) for name in required]
    return (raw if schema == given else raw_json(schema)), names


def _renamed(members: Json, names: dict[str, str]) -> Json:
    return {names.get(name, name): value for name, value in members.items()}


def _properties(schema: Json) -> Json:
    return found if isinstance(found := schema.get("properties"), dict) else {}


def _required(schema: Json) -> list[str]:
    listed = schema.get("required")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def _flattened(root: Json, refused: list[str]) -> Json:
    """The schema without the refused keywords, as one object with all their branches' arguments.

    An argument is required only if every valid call has it.
    """
    schema = {name: value for name, value in root.items() if name not in refused}
    forms: dict[str, list[Any]] = {}
    required = _required(root)
    for keyword in (keyword for keyword in _CHOICES if keyword in refused):
        branches = [_resolved(branch, root) for branch in objects(root[keyword])]
        for branch in branches:
            for name, form in _properties(branch).items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
            for name in _required(branch):
                if keyword == "allOf" or all(name in _required(each) for each in branches):
                    required.append(name)
    merged = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    schema["properties"] = merged | _properties(root)
    return schema | {"required": list(dict.fromkeys(required))} if required else schema


def _resolved(branch: Json, root: Json) -> Json:
    """The branch, merged with whatever its local `$ref` points to."""
    link = branch.get("$ref")
    local = isinstance(link, str) and link.startswith("#/")
    found = at(root, *str(link).split("/")[1:]) if local else None
    return found | branch if isinstance(found, dict) else branch


def _with_items(schema: Any) -> Any:
    """A copy of the schema in which every array has `items`."""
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
    """A new, unique name for each name that does not match the pattern."""
    taken, new = set(names), {}
    for name in (name for name in names if not re.fullmatch(pattern, name)):
        stem = sent = re.sub("[^A-Za-z0-9_-]", "_", name)[:56] or "_"
        if sent in taken:
            sent = next(f"{stem}_{n}" for n in range(2, 1 << 24) if f"{stem}_{n}" not in taken)
        new[name] = sent
        taken.add(sent)
    return new

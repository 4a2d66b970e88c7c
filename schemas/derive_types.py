"""Derives tagged unions from entry.schema.json. Run this file after changing it or the schema.

The schema chooses a definition with `if` and `then`, which code generators do not follow. So each
choice first becomes a `oneOf`, and the types are written from that.
"""

import json
import re
import textwrap
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
WIDTH = 100
NOTICE = "Generated from entry.schema.json by schemas/derive_types.py. Do not edit."

# Any other definition's name is only capitalised.
NAMES = {
    "item": "ResultItem",
    **{
        name: f"{name[0].upper()}{name[1:]}Part"
        for name in ("text", "reasoning", "toolCall", "toolResult", "file", "tools", "other")
    },
}


def type_name(definition):
    return NAMES.get(definition, definition[0].upper() + definition[1:])


def target(reference):
    return reference["$ref"].rpartition("/")[2]


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def frozen_definitions():
    """The schema's definitions, with a name for the root and for two that it writes in place."""
    schema = json.loads((ROOT / "schemas/1.0/entry.schema.json").read_text("utf-8"))
    named = {"entry": schema, **schema.pop("$defs")}
    for name, owner, member in (("role", "turn", "role"), ("recipient", "handoff", "to")):
        members = named[owner]["properties"]
        named[name] = members[member]
        members[member] = {"description": named[name]["description"], **reference(name)}
    # A union has no members of its own, so the limit on every part's type moves to the one
    # alternative that does not repeat it.
    redacted = named["redactedPart"]["properties"]["type"]
    redacted["enum"] = named["part"]["properties"]["type"]["enum"]
    return named


def alternatives(node, named):
    """The definitions among which a node chooses. Empty if it makes no choice."""
    if "$ref" in node:
        return alternatives(named[target(node)], named) or [target(node)]
    branches = [*node.get("allOf", []), *(node[key] for key in ("then", "else") if key in node)]
    return [name for branch in branches for name in alternatives(branch, named)]


def definitions():
    """Each union, object and enumeration, by its type's name. The rest is written in place."""
    named = frozen_definitions()

    def is_type(node):
        return node.get("type") == "object" or "enum" in node

    def member(node):
        if "items" in node:
            return {**node, "items": member(node["items"])}
        if "$ref" not in node:
            return node
        if is_type(named[target(node)]):
            return {**node, **reference(type_name(target(node)))}
        return member({k: v for k, v in {**named[target(node)], **node}.items() if k != "$ref"})

    def definition(node):
        if names := alternatives(node, named):
            choices = [reference(type_name(name)) for name in names]
            return {"description": node["description"], "oneOf": choices}
        if "properties" in node:
            return {**node, "properties": {k: member(v) for k, v in node["properties"].items()}}
        return node

    return {type_name(name): definition(node) for name, node in named.items() if is_type(node)}


def literals(node):
    """The values that a node allows, as JSON. Empty if it does not list them."""
    return [json.dumps(v) for v in ([node["const"]] if "const" in node else node.get("enum", []))]


def json_types(node):
    return [node["type"]] if isinstance(node["type"], str) else node["type"]


def is_open(node):
    """Whether an object may have any other member."""
    return "additionalProperties" not in node and "propertyNames" not in node


def typescript_type(node):
    if "$ref" in node:
        return target(node)
    if "items" in node:
        return f"{typescript_type(node['items'])}[]"
    choices = [target(each) for each in node.get("oneOf", [])] or literals(node)
    return " | ".join(choices or [name.replace("integer", "number") for name in json_types(node)])


def typescript_statement(start, node, indent=""):
    """A documented member or alias, laid out as Biome would."""
    text, union = node["description"], typescript_type(node)
    comment = [f"/** {text} */"]
    if len(indent + comment[0]) > WIDTH:
        comment = ["/**", *(f" * {line}" for line in textwrap.wrap(text, WIDTH - 5)), " */"]
    lines = [f"{start} {union};"]
    if len(indent + lines[0]) > WIDTH:
        lines = [start, *(f"  | {choice}" for choice in f"{union};".split(" | "))]
    return [indent + line for line in comment + lines]


def typescript():
    lines = [f"// {NOTICE}"]
    for name, node in definitions().items():
        lines.append("")
        if "properties" not in node:
            lines += typescript_statement(f"export type {name} =", node)
            continue
        # An interface, unlike an alias, could not be passed where any JSON object is expected.
        lines += [f"/** {node['description']} */", f"export type {name} = {{"]
        for key, member in node["properties"].items():
            mark = "" if key in node.get("required", []) else "?"
            lines += typescript_statement(f"{key}{mark}:", member, "  ")
        if is_open(node):
            lines.append("  [member: string]: unknown;")
        lines.append("};")
    return "\n".join(lines) + "\n"


PYTHON_TYPES = {"string": "str", "integer": "int", "boolean": "bool", "null": "None"}
PYTHON_START = f'''"""Entries as tagged unions of plain dicts, which `Record.typed` gives.

A type checker narrows an `Entry` or a `Part` by its `type`, and a part by `"redacted" in part`.
"""

# {NOTICE}

from typing import Any, Literal, NotRequired, TypedDict, final'''


def python_type(node):
    if "$ref" in node:
        return target(node)
    if "oneOf" in node:
        return " | ".join(map(target, node["oneOf"]))
    if "items" in node:
        return f"list[{python_type(node['items'])}]"
    if "properties" in node:
        return "dict[str, Any]"
    if literals(node):
        return f"Literal[{', '.join(literals(node))}]"
    return " | ".join(PYTHON_TYPES[name] for name in json_types(node))


def python_docstring(node):
    return textwrap.fill(f'"""{node["description"]}"""', WIDTH - 4)


def python_definition(name, node):
    if "properties" not in node or is_open(node):
        alias = f"{name} = {python_type(node)}"
        if len(alias) > WIDTH:
            choices = python_type(node).replace(" | ", "\n    | ")
            alias = f"{name} = (\n    {choices}\n)"
        return f"{alias}\n{python_docstring(node)}"
    lines = [python_docstring(node), ""]
    for key, member in node["properties"].items():
        annotation = "{}" if key in node.get("required", []) else "NotRequired[{}]"
        lines += [f"{key}: {annotation.format(python_type(member))}", python_docstring(member)]
    # Without `final` a dict might have further members, so `"redacted" in part` would not narrow.
    return f"@final\nclass {name}(TypedDict):\n" + textwrap.indent("\n".join(lines), "    ")


def python():
    named = definitions()
    uses = {name: re.findall(r"#/\$defs/(\w+)", json.dumps(node)) for name, node in named.items()}
    ordered = TopologicalSorter(uses).static_order()
    blocks = [python_definition(name, named[name]) for name in ordered]
    return PYTHON_START + "\n\n" + "\n\n\n".join(blocks) + "\n"


def for_generators(node):
    """A definition with the same meaning, in keywords that do not mislead code generators."""
    if "$ref" in node:
        return {"$ref": node["$ref"]}  # With a description beside it, each use would get a type.
    if "properties" not in node:
        return node
    node = {**node, "properties": {k: for_generators(v) for k, v in node["properties"].items()}}
    if is_open(node):  # Go and Rust would get a struct that drops every other member.
        return {**as_condition(node, "properties"), "additionalProperties": True}
    if node.pop("propertyNames", None):
        node["additionalProperties"] = False
    if "anyOf" in node:  # Each alternative would get a type.
        return as_condition(node, "anyOf")
    return node


def as_condition(node, keyword):
    """Moves a keyword to where a validator still applies it, and a generator does not look."""
    rest = {k: v for k, v in node.items() if k != keyword}
    return {**rest, "if": {keyword: node[keyword]}, "else": False}


def codegen_schema():
    named = {name: {"title": name, **for_generators(node)} for name, node in definitions().items()}
    del named["Compaction"]  # Nothing refers to it: `Entry` lists its alternatives.
    # quicktype merges a union's alternatives into one struct. It would also make a struct of each
    # that stood at the top, which nothing would use, and whose constants would take the good names.
    for union in ("Part", "ResultItem", "Author"):
        inner = {target(each): named.pop(target(each)) for each in named[union]["oneOf"]}
        choices = [reference(f"{union}/$defs/{name}") for name in inner]
        named[union] |= {"oneOf": choices, "$defs": inner}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$id": "urn:turnrec:schema:1.0:codegen",
        "$comment": NOTICE,
        **named.pop("Entry"),
        "$defs": named,
    }
    return json.dumps(schema, indent=2) + "\n"


DERIVED = {
    "schemas/codegen/entry.schema.json": codegen_schema,
    "reference/turnrec/entries.py": python,
    "reference/javascript/src/entries.d.ts": typescript,
}

if __name__ == "__main__":
    for path, derive in DERIVED.items():
        (ROOT / path).write_text(derive(), "utf-8", newline="\n")

"""What 1.0 defines of a part or an entry, without what a later version added (`later-minor`)."""

from functools import cache
from typing import Any, NamedTuple

from turnrec._core.shape import schema
from turnrec._core.types import Entry, Json, Part


class _Nested(NamedTuple):
    """A member that holds an object, or a list of objects, with this definition in the schema."""

    definition: str
    is_list: bool


def known(part: Part) -> Part | None:
    """A copy of the part with only the members that 1.0 defines for it, at any depth.

    None for a part of a later type. An item of a later type is left out of a result's `content`.
    """
    copy: Part | None = _known(part, "part")
    return copy


def known_parts(parts: list[Part]) -> list[Part]:
    return [copy for copy in map(known, parts) if copy is not None]


def known_entry(entry: Entry) -> Entry | None:
    """A copy of the entry with only the members that 1.0 defines. None for a later type."""
    copy: Entry | None = _known(entry, "entry")
    return copy


@cache
def types_of(definition: str) -> dict[str, str]:
    """For `entry`, `part` or `item`: the name of each type's definition, by type."""
    node = schema(False) if definition == "entry" else schema(False)["$defs"][definition]
    cases = node.get("else", node)["allOf"]
    return {case["if"]["properties"]["type"]["const"]: _name(case["then"]) for case in cases}


def _known(value: Any, definition: str) -> Any:
    """A copy of a value with only the members of this definition in the schema."""
    chosen = _definition_for(value, definition)
    if chosen is None:
        return None
    members, copy = _members(chosen), {}
    for name, member in value.items():
        if name not in members:
            continue
        nested = members[name]
        if nested is None:
            copy[name] = member
        elif nested.is_list:
            elements = (_known(each, nested.definition) for each in member)
            copy[name] = [each for each in elements if each is not None]
        else:
            copy[name] = _known(member, nested.definition)
    return copy


def _definition_for(value: Any, definition: str) -> str | None:
    """The definition that applies to the value, where the schema chooses one by a member."""
    if definition == "author":
        return "modelAuthor" if value["kind"] == "model" else "otherAuthor"
    if definition not in ("entry", "part", "item"):
        return definition
    chosen = types_of(definition).get(value["type"])
    if chosen == "compaction":
        return "summary" if value["method"] == "summary" else "cut"
    return "redactedPart" if chosen and definition == "part" and "redacted" in value else chosen


@cache
def _members(definition: str) -> dict[str, _Nested | None]:
    """The members of a definition. Each has a `_Nested` if it must be filtered in turn."""
    members: dict[str, _Nested | None] = {}
    for name, member in _definitions()[definition]["properties"].items():
        element = member.get("items", member)
        inner = _name(element) if "$ref" in element else name
        described = _definitions()[inner] if "$ref" in element else element
        is_object = described.get("type") == "object" and name != "meta"  # It may hold anything.
        members[name] = _Nested(inner, "items" in member) if is_object else None
    return members


@cache
def _definitions() -> Json:
    named = schema(False)["$defs"]
    return {**named, "to": named["handoff"]["properties"]["to"]}  # The one without a name.


def _name(reference: Json) -> str:
    """The name of the definition that a `$ref` points to."""
    name: str = reference["$ref"].rpartition("/")[2]
    return name

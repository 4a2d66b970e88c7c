"""Edits one value in a JSON text, and keeps the formatting of the rest.

The text must be valid. A `JsonPath` is the names and indexes that lead to a value.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

JsonPath = Sequence[str | int]

_BETWEEN = re.compile(r"[\ufeff \t\r\n,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    key: str | int
    start: int  # The offset of its name, or of its value if it is in an array.
    value: int  # The offset of its value.
    end: int


def with_added(text: str, json_path: JsonPath, value: object, name: str | None = None) -> str:
    """Appends a value to the array or object at the path, formatted like its neighbours."""
    start, children, end = _container(text, json_path)
    newline = "\r\n" if "\r\n" in text else "\n"
    root, members, _ = _container(text, ())
    step = _indent(text, members[0].start) if members else "  "
    on_one_line = bool(members) and "\n" not in text[root : members[0].start]
    if children:
        lead = text[start + 1 : children[0].start]
        on_one_line = "\n" not in lead
    else:
        lead = "" if on_one_line else newline + _indent(text, start) + step
    added = json.dumps(value, ensure_ascii=False, indent=None if on_one_line else step)
    added = added.replace("\n", newline + lead.rpartition("\n")[2])
    added = added if name is None else f"{json.dumps(name)}: {added}"
    if children:
        lead = " " if on_one_line else newline + lead.rpartition("\n")[2]
        return f"{text[: children[-1].end]},{lead}{added}{text[children[-1].end :]}"
    return text[: start + 1] + lead + added + lead.removesuffix(step) + text[end:]


def with_removed(text: str, json_path: JsonPath) -> str:
    """Removes the value at the path, with its comma. This undoes `with_added`."""
    start, children, end = _container(text, json_path[:-1])
    at = _index(children, json_path[-1])
    if len(children) == 1:
        return text[: start + 1] + text[end:]
    if at:
        return text[: children[at - 1].end] + text[children[at].end :]
    return text[: children[0].start] + text[children[1].start :]


def with_replaced(text: str, json_path: JsonPath, string: str) -> str:
    children = _container(text, json_path[:-1])[1]
    child = children[_index(children, json_path[-1])]
    return text[: child.value] + json.dumps(string, ensure_ascii=False) + text[child.end :]


def _container(text: str, json_path: JsonPath) -> tuple[int, list[_Child], int]:
    """The offsets of the brackets of the array or object at the path, and its children."""
    start = _skip_separators(text, 0)
    if json_path:
        siblings = _container(text, json_path[:-1])[1]
        start = siblings[_index(siblings, json_path[-1])].value
    children, at = list[_Child](), _skip_separators(text, start + 1)
    while text[at] not in "]}":
        key, value = len(children), at
        if text[start] == "{":
            key, end = _DECODER.raw_decode(text, at)
            value = _skip_separators(text, end)
        children.append(_Child(key, at, value, _DECODER.raw_decode(text, value)[1]))
        at = _skip_separators(text, children[-1].end)
    return start, children, at


def _index(children: list[_Child], key: str | int) -> int:
    """The index of the child with this key. Of two members with one name, the last counts."""
    return max(at for at, child in enumerate(children) if child.key == key)


def _skip_separators(text: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(text, at)) else at


def _indent(text: str, at: int) -> str:
    return found[0] if (found := _INDENT.match(text, text.rfind("\n", 0, at) + 1)) else ""

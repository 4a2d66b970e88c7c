"""Edits a JSON text that someone else keeps, and leaves the rest as it is spelt.

The text must be valid. A **route** is the names and indexes that lead to a value.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]

_BETWEEN = re.compile(r"[\ufeff \t\r\n,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    key: str | int
    start: int  # Of its name, if it has one.
    value: int
    end: int


def with_added(text: str, route: Route, value: object, name: str | None = None) -> str:
    """The value goes last in the array or object, and is laid out like its neighbours."""
    start, children, end = _container(text, route)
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


def with_removed(text: str, route: Route) -> str:
    """It undoes `with_added`."""
    start, children, end = _container(text, route[:-1])
    at = _index(children, route[-1])
    if len(children) == 1:
        return text[: start + 1] + text[end:]
    if at:
        return text[: children[at - 1].end] + text[children[at].end :]
    return text[: children[0].start] + text[children[1].start :]


def with_replaced(text: str, route: Route, words: str) -> str:
    children = _container(text, route[:-1])[1]
    child = children[_index(children, route[-1])]
    return text[: child.value] + json.dumps(words, ensure_ascii=False) + text[child.end :]


def _container(text: str, route: Route) -> tuple[int, list[_Child], int]:
    """Where its two brackets are, and what stands between them."""
    start = _next(text, 0)
    if route:
        siblings = _container(text, route[:-1])[1]
        start = siblings[_index(siblings, route[-1])].value
    children, at = list[_Child](), _next(text, start + 1)
    while text[at] not in "]}":
        key, value = len(children), at
        if text[start] == "{":
            key, end = _DECODER.raw_decode(text, at)
            value = _next(text, end)
        children.append(_Child(key, at, value, _DECODER.raw_decode(text, value)[1]))
        at = _next(text, children[-1].end)
    return start, children, at


def _index(children: list[_Child], key: str | int) -> int:
    """Of two members with one name, the last counts."""
    return max(at for at, child in enumerate(children) if child.key == key)


def _next(text: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(text, at)) else at


def _indent(text: str, at: int) -> str:
    return found[0] if (found := _INDENT.match(text, text.rfind("\n", 0, at) + 1)) else ""

"""Checked access to an input file's JSON, which may have any shape.

An input value has the type `object`, so mypy refuses any use of it that no check has allowed.
The checks are here, in two kinds:

- `an_object` and the methods of `Foreign` are for what a format requires. They raise Misshapen.
- `members`, `array` and `string` are for what may be absent. They give an empty value instead.
  If that skips any text, `ledger.py` counts it as a loss.

Misshapen is the only exception that becomes a loss. An exception that is not an Error is a bug in
turnrec, and nothing catches it.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from turnrec._core.errors import Error

# Code that recurses through a value, two calls a level, stays well within Python's stack.
DEEPEST = 256
_LONGEST_COMPACT = 1 << 22  # orjson allocates many times the size of a text to parse it.

_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}


class Misshapen(Error):
    """A value does not have the type that its format requires. The message quotes no input text."""


class Foreign(dict[str, object]):
    """A shallow copy of an input's JSON object. Indexing a missing member raises Misshapen."""

    __slots__ = ()

    def __missing__(self, name: str) -> object:
        raise Misshapen(f"`{name}` is missing")

    def an_object(self, name: str) -> "Foreign":
        return an_object(self[name], f"`{name}`")

    def an_array(self, name: str) -> list[object]:
        if isinstance(value := self[name], list):
            return value
        raise _wrong_type("an array", value, f"`{name}`")

    def a_string(self, name: str) -> str:
        if isinstance(value := self[name], str):
            return value
        raise _wrong_type("a string", value, f"`{name}`")

    def a_count(self, name: str) -> int:
        if type(value := self[name]) is int and value >= 0:
            return value
        raise _wrong_type("a count", value, f"`{name}`")

    def objects(self, name: str) -> list["Foreign"]:
        """An array of objects, which may be absent or null."""
        listed = [] if self.get(name) is None else self.an_array(name)
        return [an_object(each, f"an element of `{name}`") for each in listed]


class LogRow(NamedTuple):
    """An object of a log, and the line on which it starts."""

    line: int
    value: Foreign


def an_object(value: object, what: str = "it") -> Foreign:
    if isinstance(value, dict):
        return value if type(value) is Foreign else Foreign(value)
    raise _wrong_type("an object", value, what)


def _wrong_type(kind: str, value: object, what: str) -> Misshapen:
    found = next((name for type, name in _KINDS.items() if isinstance(value, type)), "a number")
    return Misshapen(f"{what} is {'null' if value is None else found}, not {kind}")


def members(value: object) -> Foreign:
    """The value if it is an object, and otherwise an empty one."""
    if isinstance(value, Foreign):
        return value
    return Foreign(value) if isinstance(value, dict) else Foreign()


def array(value: object) -> list[object]:
    """The value if it is an array, and otherwise an empty one."""
    return value if isinstance(value, list) else []


def string(value: object) -> str | None:
    """The value if it is a string that is not empty."""
    return value if isinstance(value, str) and value else None


def label(value: object) -> str:
    """A type or role in lower case, or the empty string if the value is not a string."""
    return value.strip().lower() if isinstance(value, str) else ""


def one_or_many(value: object) -> list[object]:
    """An array's elements, or else a list of the one value. Null gives an empty list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def others(value: Foreign, excluded: str) -> Foreign:
    """The members that are not empty, except those in `excluded`: names with spaces between."""
    names = excluded.split()
    return Foreign({name: member for name, member in value.items() if member and name not in names})


class Repeating(dict[str, object]):
    """An object in which a name is repeated. The last value counts, and `pairs` has all of them."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value = dict(pairs)
    return value if len(value) == len(pairs) else Repeating(pairs)


_raw_decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode


def decode(text: str, at: int = 0) -> tuple[object, int]:
    """The JSON value at an index in a text, and its end. Raises ValueError or RecursionError."""
    value, end = _raw_decode(text, at)
    if text.count("{", at, end) + text.count("[", at, end) <= DEEPEST:
        return value, end
    level = [value]
    for _ in range(DEEPEST + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return value, end
        level = [value for each in containers for value in _values_in(each)]
    raise RecursionError


def decode_compact(line: bytes) -> object:
    """The value of a line that orjson would write identically, as in agents' logs. Otherwise None.

    Such a line has no repeated name, long number, lone surrogate or deep nesting, for which
    `decode` is needed. orjson is faster, and saves memory because all rows share the strings of
    their names.
    """
    if len(line) > _LONGEST_COMPACT or b'": ' in line[:40]:
        return None
    try:
        value = orjson.loads(line)
        return value if orjson.dumps(value) == line else None
    except (ValueError, TypeError):
        return None


def _values_in(container: dict[str, object] | list[object]) -> Iterable[object]:
    if isinstance(container, Repeating):
        return (value for _, value in container.pairs)
    return container.values() if isinstance(container, dict) else container


def parsed(text: str) -> object:
    """The value of a JSON text that an input has inside a string or a comment."""
    text = text.strip()
    try:
        value, end = decode(text)
    except (ValueError, RecursionError):
        raise Misshapen("it is not JSON, or nests too deeply") from None
    if end < len(text):
        raise Misshapen("more follows its JSON")
    return value

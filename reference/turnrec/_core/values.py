"""JSON values as section 2 of the specification restricts them, and their canonical form.

Parsing and canonicalising each have a fast route, taken only where it gives what the exact one
would. Only the exact route rejects anything.
"""

import json
import re
from array import array
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import orjson

from turnrec._core.errors import InvalidRecord, rejection
from turnrec._core.text import quote

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 128
MAX_VALUES = 1_000_000
MAX_NUMBER = 2**53 - 1

# Gives the RFC 8785 form of a value.
Canonical = Callable[[Any], bytes]

_CONTAINERS = (dict, list, tuple)
_CHUNK = 1 << 20  # In characters.
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_DEPTH_CHANGES = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # 1 and -1, as signed bytes.
_NOT_BRACKETS = bytes(range(256)).translate(None, b"[{]}")


def too_large() -> InvalidRecord:
    return rejection("limit-size", "the entry is over 64 MiB; split it, or give a file by `uri`")


def too_deep() -> InvalidRecord:
    return rejection("limit-depth", f"values nest over {MAX_DEPTH} deep; store them as JSON text")


def too_many() -> InvalidRecord:
    return rejection("limit-values", "the entry has over 1,000,000 values; store them as JSON text")


def parse(raw: bytes) -> Any:
    """The value on a line. The caller must still pass it to `check_parsed`."""
    # Every value but the first takes at least two bytes, and follows a comma or a bracket.
    if len(raw) < 2 * MAX_VALUES or sum(map(raw.count, b",[{")) < MAX_VALUES:
        try:
            value = orjson.loads(raw)
            if has_every_key(value, raw):
                return value
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
    return parse_exactly(raw)


def check_parsed(value: Any) -> Canonical:
    """Applies the rules that `parse` may have left. Returns the fastest way to hash the value."""
    if sortable(value):
        return sorted_json
    check_values(value)
    return canonical


def has_every_key(value: Any, raw: bytes) -> bool:
    """Whether the text that orjson parsed to `value` has no key twice (`duplicate-key`)."""
    # orjson keeps the last of two equal keys, and the lost key's quotes go missing with it.
    again = orjson.dumps(value)
    return again == raw or again.count(b'"') == raw.count(b'"') + raw.count(b"\\u0022")


def parse_exactly(raw: bytes) -> Any:
    """The value on a line, checked against every rule on values."""
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        message = f"byte {error.start + 1} (0x{raw[error.start]:02X}) is not UTF-8"
        raise rejection("utf8", message + "; save the file as UTF-8") from None
    _check_limits(raw)
    try:
        value = json.loads(
            text,
            object_pairs_hook=_make_object,
            parse_int=_parse_int,
            parse_constant=_refuse_constant,
        )
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").partition(" (")[0]
        message = f"not JSON ({cause[0].lower()}{cause[1:]} at column {error.colno})"
        raise rejection("json-syntax", message + "; a line holds one whole JSON object") from None
    check_values(value)
    return value


def _check_limits(raw: bytes) -> None:
    """Applies the limits to the text, before a parser spends memory or stack on it."""
    # A value has at most one key and two brackets, so more of either are too many values.
    limit = 2 * MAX_VALUES + 1
    # Each string becomes 0, so that the brackets and commas in it are not counted.
    bare, strings = re.subn(_STRING, b"0", raw, count=limit, flags=re.DOTALL)
    bare = bare.translate(None, b" \t\r")
    steps = bare.translate(_DEPTH_CHANGES, _NOT_BRACKETS)[:limit]
    if strings < limit and max(accumulate(array("b", steps)), default=0) > MAX_DEPTH:
        raise too_deep()
    values = 1 + sum(map(bare.count, b",[{")) - bare.count(b"[]") - bare.count(b"{}")
    if strings == limit or values > MAX_VALUES:
        raise too_many()


class _HasRepeatedKey(dict[str, Any]):
    """An object that had `key` twice, kept until its path in the entry is known."""

    key: str


def _make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            repeats = _HasRepeatedKey()
            repeats.key = key
            return repeats
        members[key] = value
    return members


def _parse_int(digits: str) -> int | float:
    return int(digits) if len(digits) < 20 else float(digits)  # int() refuses very long numbers.


def _refuse_constant(name: str) -> None:
    raise rejection("json-syntax", f"{name} is not JSON; write null or a string")


def repeated_key(key: str, *path: str | int) -> InvalidRecord:
    return rejection("duplicate-key", f"the key {quote(key)} occurs twice; keep one", *path, key)


def check_values(entry: object) -> None:
    """Raises for the first value that an entry may not hold."""
    for count, (path, value) in enumerate(walk(entry)):
        if count >= MAX_VALUES:
            raise too_many()
        if isinstance(value, str):
            _check_string(value, path)
        elif isinstance(value, int | float):
            if not abs(value) <= MAX_NUMBER:  # True of NaN as well.
                message = "the number is not within 2^53-1 of zero; write it as a string"
                raise rejection("number-range", message, *path)
        elif isinstance(value, dict | list | tuple):
            if len(path) >= MAX_DEPTH:
                raise too_deep()
            if isinstance(value, _HasRepeatedKey):
                raise repeated_key(value.key, *path)
            if isinstance(value, dict):
                for key in value:
                    _check_string(key, path)
        elif value is not None:
            raise rejection("json-syntax", f"a {type(value).__name__} is not a JSON value", *path)


def _check_string(text: object, path: tuple[str | int, ...]) -> None:
    if not isinstance(text, str):
        raise rejection("json-syntax", f"the key {quote(text)} is not a string", *path)
    if not text.isascii() and (half := re.search("[\ud800-\udfff]", text)):
        message = f"\\u{ord(half[0]):x} is half of a surrogate pair; write U+FFFD in its place"
        raise rejection("lone-surrogate", message, *path)


def walk(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Every value within `value`, itself first, each with its path."""
    yield path, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from walk(member, (*path, key))
    elif isinstance(value, list | tuple):
        for index, element in enumerate(value):
            yield from walk(element, (*path, index))


def sortable(value: Any, level: int = 1) -> bool:
    """Whether an object or array at this level has `sorted_json` as its RFC 8785 form.

    That rules out floats, and keys beyond the BMP, which sort differently in UTF-16. It also rules
    out whatever breaks `number-range` or `limit-depth`.
    """
    if level > MAX_DEPTH:
        return False
    if type(value) is dict:
        try:
            keys = "".join(value)
        except TypeError:
            return False
        if not keys.isascii() and max(keys) > "\uffff":
            return False
        value = value.values()
    elif type(value) is not list:
        return False
    for member in value:
        kind = type(member)
        if kind is str or member is None or kind is bool:
            continue
        if not (abs(member) <= MAX_NUMBER if kind is int else sortable(member, level + 1)):
            return False
    return True


def is_too_large(value: object) -> bool:
    """Whether the strings in a value are alone over `limit-size`. It copies none of them whole.

    Call this before orjson gets the value: orjson allocates many times a string's size, and ends
    the process if the memory is not there.
    """
    strings: list[str] = []
    containers: list[Any] = [[value]]
    count = 0
    for members in containers:  # The list grows as more are found.
        count += len(members)
        if count > MAX_VALUES:
            return False  # It is refused for `limit-values`, or for `limit-depth` if it is a cycle.
        if isinstance(members, dict):
            strings += members
            members = members.values()
        for member in members:
            if isinstance(member, str):
                strings.append(member)
            elif isinstance(member, _CONTAINERS):
                containers.append(member)
    try:
        characters = sum(map(len, strings))
    except TypeError:
        return False  # A key is not a string, for which it is refused.
    if characters > MAX_BYTES or characters * len(r"\u0000") <= MAX_BYTES:
        return characters > MAX_BYTES
    chunks = (each[at : at + _CHUNK] for each in strings for at in range(0, len(each), _CHUNK))
    escaped = (json.dumps(chunk, ensure_ascii=False)[1:-1] for chunk in chunks)
    return sum(len(chunk.encode(errors="replace")) for chunk in escaped) > MAX_BYTES


def sorted_json(value: Any) -> bytes:
    """JSON with sorted keys and no white space."""
    return orjson.dumps(value, None, orjson.OPT_SORT_KEYS)


def canonical(value: Any) -> bytes:
    """RFC 8785, for a value that has passed `check_values`."""
    if sortable(value):
        return sorted_json(value)
    import rfc8785

    return rfc8785.dumps(value)


def encode(entry: object) -> bytes:
    """An entry's line, without its LF. Nothing is coerced: what JSON cannot hold is refused."""
    if is_too_large(entry):
        raise too_large()
    if not sortable(entry):
        check_values(entry)
    try:
        return orjson.dumps(entry)
    except orjson.JSONEncodeError as error:
        check_values(entry)
        raise rejection("json-syntax", f"the entry cannot be written as JSON: {error}") from None

"""Faster ways to read and write the usual entry. They add no rule, so read `checker.py` first.

They accept only what `Checker.add` would, and reject nothing: an entry that is unusual or in doubt
is left to `Checker.add`. They save time by relying on the schema, and by hashing orjson's text.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from orjson import OPT_SORT_KEYS, Fragment, dumps, loads

from turnrec._core import shape, values
from turnrec._core.checker import Checker
from turnrec._core.digests import ENTRY_PREFIX, UNIT_PREFIX, redacted_part_from_bytes, with_units
from turnrec._core.types import Entry

# The bytes of an entry's `digest` member, and of a redacted `meta`.
_DIGEST_SIZE, _META_SIZE = len(',"digest":""') + 64, len('{"redacted":""}') + 64


def add_stored(checker: Checker, raw: bytes, line: int) -> Entry:
    """Does what `checker.add(raw, line)` does: accepts an entry's JSON, or raises InvalidRecord."""
    try:
        entry = _parse_if_sound(checker, raw) if _is_within_limits(raw) else None
    except (TypeError, ValueError):
        entry = None
    return entry if entry and _accept(checker, entry, line) else checker.add(raw, line)


def add_new(checker: Checker, entry: Entry, line: int, salt: Callable[[Any], Any]) -> bytes | None:
    """Salts and hashes a new entry of a chained record, accepts it, and returns its JSON.

    The JSON is not parsed and hashed again. If the result is None, the checker has not changed.
    """
    if not checker.digest or type(entry.get("parts", [])) is not list:
        return None
    try:
        entry = with_units(entry, salt, salt)
        entry.pop("digest", None)
        if values.is_too_large(entry):
            return None
        entry["digest"], _ = _digest_and_size(_hashable(entry), checker.digest)
        raw = dumps(entry)
        return raw if _is_within_limits(raw) and _accept(checker, entry, line) else None
    except (TypeError, ValueError):
        return None


def _is_within_limits(raw: bytes) -> bool:
    """Whether a line is too short to break `limit-size`, or `limit-values` at 2 bytes a value."""
    return len(raw) < 2 * values.MAX_VALUES and len(raw) <= values.MAX_BYTES


def _parse_if_sound(checker: Checker, raw: bytes) -> Entry | None:
    """The entry, if only the rules of sections 5 and 6 are left to check. May raise ValueError."""
    entry: Entry = loads(raw)
    hashable = _hashable(entry)
    if checker.chained is False:
        for unit in (*entry.get("parts", ()), entry.get("meta", ())):
            if "salt" in unit or "redacted" in unit:
                return None
        return entry if "digest" not in entry and values.has_every_key(entry, raw) else None
    if not checker.digest:
        return None
    digest, size = _digest_and_size(hashable, checker.digest)
    # The shortest possible line has no space for a repeated key. A float's RFC 8785 form need not
    # be its shortest, so the size proves nothing if `_hashable` made a copy.
    has_every_key = (hashable is entry and size == len(raw)) or values.has_every_key(entry, raw)
    return entry if has_every_key and digest == entry.get("digest") else None


def _hashable(entry: Any) -> Any:
    """The entry, or a copy of it, that orjson writes as RFC 8785 does if it sorts the keys.

    Raises ValueError unless the entry is usual: it has a shape of 1.0, is not a seal, and names no
    version or feature.
    """
    fits = shape.matcher(False)(entry)
    if not fits or entry["type"] == "seal" or "turnrec" in entry or "requires" in entry:
        raise ValueError("the entry is unusual")
    # The schema allows a number, a key of any form or deep nesting only in these members.
    for name in ("meta", "usage", "budget"):
        if name in entry and not values.sortable(entry[name], 2):
            entry = {**entry, name: _with_canonical_floats(entry[name], 2)}
    return entry


def _with_canonical_floats(value: Any, level: int) -> Any:
    """A copy of a value at this level of an entry, with each float as its text by RFC 8785."""
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if (kind is int or kind is float) and abs(value) <= values.MAX_NUMBER:
        return value if kind is int else Fragment(values.canonical(value))
    if level <= values.MAX_DEPTH:
        if kind is list:
            return [_with_canonical_floats(element, level + 1) for element in value]
        if kind is dict and "".join(value).isascii():
            return {key: _with_canonical_floats(each, level + 1) for key, each in value.items()}
    raise ValueError("the value may break a rule of section 2, or have keys that sort otherwise")


def _digest_and_size(entry: Entry, previous: str) -> tuple[str, int]:
    """For what `_hashable` gives: its `entry_digest`, and its size as JSON without white space.

    Raises ValueError if a unit is neither salted nor redacted (`unit-salt`).
    """
    skeleton, size = entry.copy(), _DIGEST_SIZE
    skeleton.pop("digest", None)
    if "parts" in entry:
        parts = skeleton["parts"] = []
        for part in entry["parts"]:
            if "salt" in part:
                text = dumps(part, None, OPT_SORT_KEYS)
                part = redacted_part_from_bytes(part, text)
                size += len(text) - len(dumps(part))
            elif "redacted" not in part:
                raise ValueError("a part has no salt")
            parts.append(part)
    if "meta" in entry and "redacted" not in entry["meta"]:
        if "salt" not in entry["meta"]:
            raise ValueError("`meta` has no salt")
        text = dumps(entry["meta"], None, OPT_SORT_KEYS)
        skeleton["meta"] = {"redacted": sha256(UNIT_PREFIX + text).hexdigest()}
        size += len(text) - _META_SIZE
    text = dumps(skeleton, None, OPT_SORT_KEYS)
    return sha256(ENTRY_PREFIX + previous.encode() + text).hexdigest(), size + len(text)


def _accept(checker: Checker, entry: Entry, line: int) -> bool:
    """Adds an otherwise sound entry to the checker, unless it breaks a rule of sections 5 and 6."""
    link, problems = checker.rules.link(entry, line)
    if not problems:
        checker.accept(link, entry)
    return not problems

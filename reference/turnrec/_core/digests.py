"""Units, skeletons and digests: section 8 of the specification."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from orjson import OPT_SORT_KEYS, dumps

from turnrec._core.types import Entry
from turnrec._core.values import canonical

Canonical = Callable[[Any], bytes]

_UNIT, _ENTRY = b"turnrec/1 unit\n", b"turnrec/1 entry\n"
# The bytes of an entry's `digest` member, and of a redacted `meta`.
_DIGEST_SIZE, _META_SIZE = len(',"digest":""') + 64, len('{"redacted":""}') + 64


def units(entry: Entry) -> list[tuple[tuple[str | int, ...], Any]]:
    """An entry's units, each with its path."""
    found: list[tuple[tuple[str | int, ...], Any]]
    found = [(("parts", index), part) for index, part in enumerate(entry.get("parts", ()))]
    return [*found, (("meta",), entry["meta"])] if "meta" in entry else found


def has_redacted_unit(entry: Entry) -> bool:
    return any("redacted" in unit for _, unit in units(entry))


def redacted_meta(meta: Any, form: Canonical = canonical) -> Any:
    if "redacted" in meta:
        return meta
    return {"redacted": sha256(_UNIT + form(meta)).hexdigest()}


def redacted_part(part: Any, form: Canonical = canonical) -> Any:
    return part if "redacted" in part else _in_place_of(part, form(part))


def _in_place_of(part: Any, text: bytes) -> Any:
    kept = {"type": part["type"], "redacted": sha256(_UNIT + text).hexdigest()}
    if "author" in part:
        kept["author"] = part["author"]
    if "origin" in part:
        kept["origin"] = part["origin"]
    if "call" in part:
        kept["call"] = part["call"]
    return kept


def entry_digest(entry: Entry, previous: str, form: Canonical = canonical) -> str:
    """The digest that `entry-digest` asks for. `form` must give RFC 8785 for this entry."""
    skeleton = entry.copy()
    skeleton.pop("digest", None)
    if entry["type"] == "seal":
        skeleton.pop("signature", None)
    if "parts" in entry:
        parts = skeleton["parts"] = []
        for part in entry["parts"]:  # A comprehension would cost a call for each entry.
            parts.append(redacted_part(part, form))
    if "meta" in entry:
        skeleton["meta"] = redacted_meta(entry["meta"], form)
    return sha256(_ENTRY + previous.encode() + form(skeleton)).hexdigest()


def digest_and_size(entry: Entry, previous: str) -> tuple[str, int]:
    """`entry_digest`, and the bytes of the entry's shortest spelling, which it learns on the way.

    The entry is `sortable`, and is no seal. It has a digest, and each unit is salted or redacted.
    """
    skeleton, size = entry.copy(), _DIGEST_SIZE
    del skeleton["digest"]
    if "parts" in entry:
        parts = skeleton["parts"] = []
        for part in entry["parts"]:
            if "salt" in part:
                text = dumps(part, None, OPT_SORT_KEYS)
                part = _in_place_of(part, text)
                size += len(text) - len(dumps(part))
            parts.append(part)
    if "meta" in entry and "salt" in entry["meta"]:
        text = dumps(entry["meta"], None, OPT_SORT_KEYS)
        skeleton["meta"] = {"redacted": sha256(_UNIT + text).hexdigest()}
        size += len(text) - _META_SIZE
    text = dumps(skeleton, None, OPT_SORT_KEYS)
    return sha256(_ENTRY + previous.encode() + text).hexdigest(), size + len(text)


def with_units(entry: Entry, part: Callable[[Any], Any], meta: Callable[[Any], Any]) -> Entry:
    """A copy of the entry in which each unit has gone through one of the two functions."""
    copy = entry.copy()
    if "parts" in entry:
        copy["parts"] = [part(each) for each in entry["parts"]]
    if "meta" in entry:
        copy["meta"] = meta(entry["meta"])
    return copy


def fully_redacted(entry: Entry) -> Entry:
    return with_units(entry, redacted_part, redacted_meta)

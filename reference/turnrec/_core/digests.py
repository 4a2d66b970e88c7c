"""Units, skeletons and digests: section 8 of the specification."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from turnrec._core.types import Entry
from turnrec._core.values import Canonical, canonical

UNIT_PREFIX, ENTRY_PREFIX = b"turnrec/1 unit\n", b"turnrec/1 entry\n"


def units(entry: Entry) -> list[tuple[tuple[str | int, ...], Any]]:
    """An entry's units, which are its parts and its `meta`, each with its path in the entry."""
    found: list[tuple[tuple[str | int, ...], Any]]
    found = [(("parts", index), part) for index, part in enumerate(entry.get("parts", ()))]
    return [*found, (("meta",), entry["meta"])] if "meta" in entry else found


def redacted_meta(meta: Any, serialise: Canonical = canonical) -> Any:
    """The redacted form of a `meta` (`redaction`)."""
    if "redacted" in meta:
        return meta
    return {"redacted": sha256(UNIT_PREFIX + serialise(meta)).hexdigest()}


def redacted_part(part: Any, serialise: Canonical = canonical) -> Any:
    """The redacted form of a part (`redaction`)."""
    return part if "redacted" in part else redacted_part_from_bytes(part, serialise(part))


def redacted_part_from_bytes(part: Any, serialised: bytes) -> Any:
    """The redacted form of a part, given its bytes by RFC 8785."""
    kept = {"type": part["type"], "redacted": sha256(UNIT_PREFIX + serialised).hexdigest()}
    if "author" in part:
        kept["author"] = part["author"]
    if "origin" in part:
        kept["origin"] = part["origin"]
    if "call" in part:
        kept["call"] = part["call"]
    return kept


def entry_digest(entry: Entry, previous: str, serialise: Canonical = canonical) -> str:
    """The digest that `entry-digest` asks for. `serialise` must give RFC 8785 for this entry."""
    skeleton = entry.copy()
    skeleton.pop("digest", None)
    if entry["type"] == "seal":
        skeleton.pop("signature", None)
    if "parts" in entry:
        skeleton["parts"] = [redacted_part(part, serialise) for part in entry["parts"]]
    if "meta" in entry:
        skeleton["meta"] = redacted_meta(entry["meta"], serialise)
    return sha256(ENTRY_PREFIX + previous.encode() + serialise(skeleton)).hexdigest()


def with_units(entry: Entry, part: Callable[[Any], Any], meta: Callable[[Any], Any]) -> Entry:
    """A copy of the entry in which each unit has gone through the function `part` or `meta`."""
    copy = entry.copy()
    if "parts" in entry:
        copy["parts"] = [part(each) for each in entry["parts"]]
    if "meta" in entry:
        copy["meta"] = meta(entry["meta"])
    return copy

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


def has_redacted_unit(entry: Entry) -> bool:
    return any("redacted" in unit for _, unit in units(entry))


def redacted_meta(meta: Any, form: Canonical = canonical) -> Any:
    if "redacted" in meta:
        return meta
    return {"redacted": sha256(UNIT_PREFIX + form(meta)).hexdigest()}


def redacted_part(part: Any, form: Canonical = canonical) -> Any:
    """The redacted form of a part (`redaction`)."""
    return part if "redacted" in part else part_stub(part, form(part))


def part_stub(part: Any, text: bytes) -> Any:
    """The redacted form of a part whose RFC 8785 form is `text`."""
    kept = {"type": part["type"], "redacted": sha256(UNIT_PREFIX + text).hexdigest()}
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
        skeleton["parts"] = [redacted_part(part, form) for part in entry["parts"]]
    if "meta" in entry:
        skeleton["meta"] = redacted_meta(entry["meta"], form)
    return sha256(ENTRY_PREFIX + previous.encode() + form(skeleton)).hexdigest()


def with_units(entry: Entry, part: Callable[[Any], Any], meta: Callable[[Any], Any]) -> Entry:
    """A copy of the entry in which each unit has gone through the function `part` or `meta`."""
    copy = entry.copy()
    if "parts" in entry:
        copy["parts"] = [part(each) for each in entry["parts"]]
    if "meta" in entry:
        copy["meta"] = meta(entry["meta"])
    return copy


def fully_redacted(entry: Entry) -> Entry:
    return with_units(entry, redacted_part, redacted_meta)

"""Units, skeletons and digests: section 8 of the specification."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from turnrec._core.types import Entry
from turnrec._core.values import canonical

Canonical = Callable[[Any], bytes]


def units(entry: Entry) -> list[tuple[tuple[str | int, ...], Any]]:
    """An entry's units, each with its path."""
    found: list[tuple[tuple[str | int, ...], Any]]
    found = [(("parts", index), part) for index, part in enumerate(entry.get("parts", ()))]
    return [*found, (("meta",), entry["meta"])] if "meta" in entry else found


def redacted_meta(meta: Any, form: Canonical = canonical) -> Any:
    if "redacted" in meta:
        return meta
    return {"redacted": sha256(b"turnrec/1 unit\n" + form(meta)).hexdigest()}


def redacted_part(part: Any, form: Canonical = canonical) -> Any:
    if "redacted" in part:
        return part
    kept = {"type": part["type"], "redacted": sha256(b"turnrec/1 unit\n" + form(part)).hexdigest()}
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
    return sha256(b"turnrec/1 entry\n" + previous.encode() + form(skeleton)).hexdigest()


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

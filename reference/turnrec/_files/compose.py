"""Completing a new entry: its id, salts, digest and signature."""

import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from turnrec._core import fast, values
from turnrec._core.anchors import redactions_at_tip
from turnrec._core.checker import VERSION, Checker
from turnrec._core.digests import entry_digest, with_units
from turnrec._core.graph import Graph
from turnrec._core.record import entry_json
from turnrec._core.signatures import signed_message
from turnrec._core.types import Entry
from turnrec._files.keys import PrivateKey, private_key

_NODE_TYPES = ("turn", "compaction", "handoff")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_header() -> Entry:
    return {"type": "header", "turnrec": VERSION, "id": f"rec-{os.urandom(8).hex()}"}


def new_id(graph: Graph, type: str) -> str:
    """The type's initial and the entry's position, so that t12 is on line 12 of a new record."""
    number = len(graph.links) + 1
    while f"{type[:1]}{number}" in graph.links:
        number += 1
    return f"{type[:1]}{number}"


def salted(unit: Any) -> Any:
    """A copy of a unit with a new random salt. A redacted unit stays as it is."""
    if "salt" in unit and not re.fullmatch("[0-9a-f]{32}", str(unit["salt"])):
        return unit  # This is the caller's data, to be refused and not overwritten.
    # A copied unit gets a new salt too: the old one would give away a redacted copy.
    return unit if "redacted" in unit else {**unit, "salt": os.urandom(16).hex()}  # `salt-random`


def compose(checker: Checker, entry: Entry, line: int, key: PrivateKey | None = None) -> bytes:
    """The line that continues a record with `entry`, for the checker to accept or refuse.

    An entry without `id` gets one, and a node without `parent` follows the tip. A new record is
    chained, and a plain one stays plain. A seal gets its `redactions`, and is signed by `key`.
    """
    entry = _with_id_and_parent(checker.graph, entry)
    return (
        entry_json(entry, line) if checker.chained is False else chained(checker, entry, line, key)
    )


def extend(checker: Checker, entry: Entry, line: int, key: PrivateKey | None = None) -> bytes:
    """Adds the entry to the checker as `compose` completes it, and returns the entry's line."""
    if key is None and (
        raw := fast.add_new(checker, _with_id_and_parent(checker.graph, entry), line, salted)
    ):
        return raw
    raw = compose(checker, entry, line, key)
    fast.add_stored(checker, raw, line)
    return raw


def _with_id_and_parent(graph: Graph, entry: Entry) -> Entry:
    type = entry.get("type")
    start: Entry = {"type": type, "id": entry.get("id") or new_id(graph, str(type))}
    if type == "header" and "turnrec" in entry:  # Tools recognise a record by how it starts.
        start = {"type": type, "turnrec": entry["turnrec"], **start}
    if type in _NODE_TYPES:
        start["parent"] = graph.tip.id if graph.tip else None
    return {**start, **entry}


def chained(
    checker: Checker,
    entry: Entry,
    line: int,
    key: PrivateKey | None,
    salt: Callable[[Any], Any] = salted,
) -> bytes:
    """The entry's JSON with salts and a digest, and a seal's redactions and signature."""
    entry = entry.copy()
    if entry.get("type") == "seal":  # `seal-redactions`
        entry.pop("redactions", None)
        if redactions := redactions_at_tip(checker.graph):
            entry["redactions"] = redactions
    signer = None if key is None else private_key(key)
    if signer:
        entry["key"] = signer.public_key().public_bytes_raw().hex()
    entry = values.parse(entry_json(entry, line))
    entry.pop("digest", None)
    if not isinstance(entry.get("parts", []), list):
        return entry_json(entry, line)  # Salting would make a list of {} or "".
    try:
        entry = with_units(entry, salt, salt)
        digest = entry_digest(entry, checker.digest or "")
    except (TypeError, KeyError, ValueError):
        return entry_json(entry, line)  # Its shape is wrong, and the checker will say how.
    if signer:
        entry["signature"] = signer.sign(signed_message(digest)).hex()
    entry["digest"] = digest
    return entry_json(entry, line)

"""Making new entries: ids, salts, digests and seals."""

import os
import re
from datetime import UTC, datetime
from typing import Any

from turnrec._core import values
from turnrec._core.anchors import redactions_at_tip
from turnrec._core.checker import VERSION, Checker
from turnrec._core.digests import entry_digest, with_units
from turnrec._core.graph import Graph
from turnrec._core.record import Record, checked_record, checker_of, line_of
from turnrec._core.signatures import signed_message
from turnrec._core.types import Entry
from turnrec._files.keys import PrivateKey, private_key

_NODES = ("turn", "compaction", "handoff")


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


def _salted(unit: Any) -> Any:
    if "salt" in unit and not re.fullmatch("[0-9a-f]{32}", str(unit["salt"])):
        return unit  # This is the caller's data, to be refused and not overwritten.
    # A copied unit gets a new salt too: with the old one, a redacted twin could be guessed.
    return unit if "redacted" in unit else {**unit, "salt": os.urandom(16).hex()}  # `salt-random`


def compose(checker: Checker, entry: Entry, line: int, key: PrivateKey | None = None) -> bytes:
    """The line that continues a record with `entry`, for the checker to accept or refuse.

    An entry without `id` gets one, and a node without `parent` follows the tip. A new record is
    chained, and a plain one stays plain. A seal gets its `redactions`, and is signed by `key`.
    """
    graph, type = checker.graph, entry.get("type")
    start: Entry = {"type": type, "id": new_id(graph, str(type))}
    if type in _NODES:
        start["parent"] = graph.tip.id if graph.tip else None
    entry = {**start, **entry}
    if checker.chained is False:
        return line_of(entry, line)
    if type == "seal" and (redactions := redactions_at_tip(graph)):
        entry["redactions"] = redactions
    signer = None if key is None else private_key(key)
    if signer:
        entry["key"] = signer.public_key().public_bytes_raw().hex()
    entry = values.parse(line_of(entry, line))
    entry.pop("digest", None)
    try:
        entry = with_units(entry, _salted, _salted)
        digest = entry_digest(entry, checker.digest or "")
    except (TypeError, KeyError, ValueError):
        return line_of(entry, line)  # Its shape is wrong, and the checker will say how.
    if signer:
        entry["signature"] = signer.sign(signed_message(digest)).hex()
    entry["digest"] = digest
    return line_of(entry, line)


class Draft:
    """A chained record that grows in memory. It starts empty, or continues a copy of a record.

    A plain record is chained first.
    """

    def __init__(self, record: Record | None = None) -> None:
        self.entries: list[Entry] = []
        self.checker = Checker()
        self._line = 0
        if record is not None and checker_of(record).chained:
            self.entries, self.checker = list(record), checker_of(record).copy()
            self._line = self.checker.graph.last().line
        else:
            for entry in record or ():
                self.add(entry)

    def next_id(self, type: str) -> str:
        """The id that the next entry will get, for a summary or gap that names itself."""
        return new_id(self.checker.graph, type)

    def add(self, entry: Entry, key: PrivateKey | None = None) -> Entry:
        """Adds the entry as `compose` completes it. A refused entry changes nothing."""
        line = self._line + 1
        added = self.checker.add(compose(self.checker, entry, line, key), line)
        self.entries.append(added)
        self._line = line
        return added

    def seal(self, key: PrivateKey | None = None) -> Entry:
        return self.add({"type": "seal", "time": now()}, key)

    def record(self) -> Record:
        """The record so far. This takes time in proportion to its length."""
        return checked_record(self.entries.copy(), self.checker.copy())


def seal(record: Record, *, sign_with: PrivateKey | None = None) -> Record:
    """The record with a seal at its end, signed if a key is given. A plain one is chained first."""
    draft = Draft(record)
    draft.seal(sign_with)
    return draft.record()

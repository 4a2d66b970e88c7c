"""Reading only the end of a long log that has grown since the record was made from it.

This is a short cut, for the usual case that some turns were added at the end. Whenever anything
else may have happened, it gives None, and the whole log is read.
"""

import hashlib
import os
from typing import Any

from turnrec._convert.conversations import Outcome, outcomes
from turnrec._core.errors import Error
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json
from turnrec._formats import table
from turnrec._import.foreign import array, string
from turnrec._import.sources import originals
from turnrec._matching import Continuation, Known, continuation

_LONG = 1 << 20  # Bytes.


def is_long(log: Any) -> bool:
    """Whether it is a file on disk for which the short cut is worth a try."""
    on_disk = isinstance(log, str | os.PathLike) and os.path.isfile(log)
    return on_disk and os.path.getsize(log) > _LONG


def from_excerpt(
    record: Record, log: Any, format: str | None
) -> tuple[Outcome, Continuation] | None:
    """What the log adds to the record, if its end alone shows that."""
    last = _last_import(record)
    row = table.FORMATS.get(string(last.get("format")) or "")
    excerpts = row.excerpts() if row and format in (None, row.name) else None
    # To keep out the copies of what was redacted, the matching must see it in the log.
    if not (row and excerpts and is_long(log)) or graph_of(record).redacted:
        return None
    with open(log, "rb", buffering=1 << 20) as file:
        lines = file.readlines()
    known, sha256 = _known(lines, last.get("sha256"))
    start = excerpts.start(lines, known) if known else None
    if not start:
        return None
    try:
        with originals(log, table.layouts()) as (found, _):
            original = next(found)
            original.read_as(b"".join([b"\n" * start, *lines[start:]]))  # Lines keep their numbers.
            (outcome,) = outcomes(original, row.name, strict=True, sealed=False)
    except Error:
        return None
    if outcome.unsealed is None:
        return None
    builder, about = outcome.unsealed
    if any(name not in about["with"] for name in array(last.get("with"))):
        return None  # A file that only earlier rows name may have grown too.
    about |= {"sha256": sha256, "from_line": start + 1}
    main = (id for id, entry in builder.entries.items() if "thread" not in entry)
    old = {id for id in main if (builder.lines[id] or 0) <= known}
    added = continuation(Known(record), builder.entries.values(), agent=True, overlap=old)
    if added is None or added.branches or not all(map(_is_plain, added.entries)):
        return None
    return outcome, added


def _last_import(record: Record) -> Json:
    """What the import's note says, if the record has only been sealed since."""
    entry = next(entry for entry in reversed(record) if entry["type"] != "seal")
    return entry.get("meta", {}) if entry.get("kind") == "import" else {}


def _known(lines: list[bytes], sha256: object) -> tuple[int, str]:
    """How many of the lines the file had when it had this hash, and its hash now."""
    hash, known = hashlib.sha256(), 0
    for number, line in enumerate(lines, 1):
        hash.update(line)
        if hash.hexdigest() == sha256:
            known = number
    return known, hash.hexdigest()


def _is_plain(entry: Entry) -> bool:
    """Whether a new entry would be the same if the whole log had been read."""
    if entry["type"] != "turn":
        return entry["type"] == "note" and "time" in entry  # Notes are told apart by their times.
    unpaired = any(part["type"] == "tool_result" and "call" not in part for part in entry["parts"])
    return not unpaired and "thread" not in entry and "replaces" not in entry

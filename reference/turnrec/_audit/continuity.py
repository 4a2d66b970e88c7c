"""Whether a record continues one that was seen before."""

from dataclasses import dataclass

from turnrec._core.digests import units, with_units
from turnrec._core.record import Record
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._history.parts import without


@dataclass(frozen=True)
class Continuity:
    """Compares a record with an earlier one. It `continues` if it starts with all of its entries.

    The first `shared` entries are the same in both. `added` are the ids of the record's other
    entries, and `redacted` of the shared ones that have lost a part or `meta` since.
    """

    continues: bool
    shared: int
    added: tuple[str, ...]
    redacted: tuple[str, ...]


def continuity(record: Record, earlier: Record) -> Continuity:
    pairs = list(zip(record, earlier, strict=False))
    shared = next((i for i, pair in enumerate(pairs) if not _is_same(*pair)), len(pairs))
    redacted = (new["id"] for new, old in pairs[:shared] if _redactions(new) - _redactions(old))
    added = (entry["id"] for entry in record[shared:])
    return Continuity(shared == len(earlier), shared, tuple(added), tuple(redacted))


def divergence(record: Record, earlier: Record, shared: int) -> tuple[str, str]:
    """The id of the entry at which a record stops continuing the earlier one, and a message."""
    if record.id != earlier.id:
        return record.id, f"this is another record than the earlier one, which is {earlier.id}"
    missing = f"{counted(len(earlier) - shared, 'entry', 'entries')} of the earlier record"
    if shared == len(record):
        return record[-1]["id"], f"the record ends here, and lacks the last {missing}"
    return record[shared]["id"], f"the record differs from here on, in place of {missing}"


def _redactions(entry: Entry) -> set[object]:
    """The paths of the entry's redacted units."""
    return {path for path, unit in units(entry) if "redacted" in unit}


def _is_same(new: Entry, old: Entry) -> bool:
    if "digest" in old:
        return new.get("digest") == old["digest"]
    # A plain record has been salted since, so a unit that is redacted now cannot be compared.
    return _comparable(new, _redactions(new)) == _comparable(old, _redactions(new))


def _comparable(entry: Entry, skipped: set[object]) -> object:
    """The entry without its digest, its salts and the units at the `skipped` paths."""
    kept = {path: without(unit, "salt") for path, unit in units(entry) if path not in skipped}
    return kept, with_units(without(entry, "digest"), lambda _: None, lambda _: None)

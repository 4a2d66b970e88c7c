"""Whether a record continues one that was seen before."""

from dataclasses import dataclass

from turnrec._core.digests import units, with_units
from turnrec._core.record import Record
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._history.parts import without


@dataclass(frozen=True)
class Continuity:
    """How a record stands to an earlier one, which it `continues` if it starts with all of that.

    The first `shared` entries are the same in both. `added` are the ids of the record's other
    entries, and `redacted` of the shared ones that have lost a part or `meta` since.
    """

    continues: bool
    shared: int
    added: tuple[str, ...]
    redacted: tuple[str, ...]


def continuity(record: Record, earlier: Record) -> Continuity:
    pairs = list(zip(record, earlier, strict=False))
    shared = next((at for at, pair in enumerate(pairs) if not _is_same(*pair)), len(pairs))
    redacted = (new["id"] for new, old in pairs[:shared] if _redacted(new) - _redacted(old))
    added = (entry["id"] for entry in record[shared:])
    return Continuity(shared == len(earlier), shared, tuple(added), tuple(redacted))


def break_in(record: Record, earlier: Record, shared: int) -> tuple[str, str]:
    """The entry at which a record stops continuing the earlier one, and how."""
    if record.id != earlier.id:
        return record.id, f"this is another record than the earlier one, which is {earlier.id}"
    lacking = f"{counted(len(earlier) - shared, 'entry', 'entries')} of the earlier record"
    if shared == len(record):
        return record[-1]["id"], f"the record ends here, and lacks the last {lacking}"
    return record[shared]["id"], f"the record differs from here on, in place of {lacking}"


def _redacted(entry: Entry) -> set[object]:
    return {path for path, unit in units(entry) if "redacted" in unit}


def _is_same(new: Entry, old: Entry) -> bool:
    if "digest" in old:
        return new.get("digest") == old["digest"]
    # A plain record has been salted since, so a unit that is redacted now cannot be compared.
    gone = _redacted(new)
    if [path for path, _ in units(new)] != [path for path, _ in units(old)]:
        return False
    pairs = zip(units(new), units(old), strict=True)
    if any(without(a, "salt") != b for (path, a), (_, b) in pairs if path not in gone):
        return False
    bare = [with_units(without(each, "digest"), _nothing, _nothing) for each in (new, old)]
    return bare[0] == bare[1]


def _nothing(_: object) -> None:
    return None

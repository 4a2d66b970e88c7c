"""Finds what an imported log, transcript or request adds to a record. It names no format.

    index = RecordIndex(record)
    found = continuation(index, entries, "request", export, RemovedText())

The imported entries are called *incoming*, and the record's are *stored*. `found` is None if the
two are unrelated, and otherwise has the entries to append. An index follows its record as that
grows, so keep it for the next request.

content.py        says when two messages are equal
align.py          pairs the first incoming turns with the items of one stored context
prefix.py         chooses that context
match.py          finds the other incoming nodes in the record, by parent and time
new_entries.py    makes entries of the incoming nodes that the record lacks
removed_items.py  keeps the edits and trims that someone made in the record
removed_text.py   keeps redacted text from being written again
"""

from turnrec._matching.index import RecordIndex
from turnrec._matching.new_entries import Continuation, continuation
from turnrec._matching.removed_text import RemovedText

__all__ = ["Continuation", "RecordIndex", "RemovedText", "continuation"]

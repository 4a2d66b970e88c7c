"""What an original adds to a record. Nothing here knows a format by name.

    index = RecordIndex(record)
    found = continuation(index, entries, kind="request")

`entries` are those of a freshly imported original. `found` is None if the two are unrelated, and
otherwise has the entries to append. An index follows its record as that grows, so keep it for the
next request.

content.py        says when two messages are equal
align.py          pairs the turns that open an original with the items of a context
match.py          chooses that context, and finds the original's other nodes by parent and time
graft.py          makes entries of what is left
removed_items.py  keeps the edits and trims that someone made in the record
removed_text.py   keeps the text that someone took out from being written again
"""

from turnrec._matching.graft import Continuation, continuation
from turnrec._matching.index import RecordIndex
from turnrec._matching.removed_text import RemovedText

__all__ = ["Continuation", "RecordIndex", "RemovedText", "continuation"]

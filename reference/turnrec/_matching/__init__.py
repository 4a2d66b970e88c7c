"""What an original adds to a record. Nothing here knows a format by name.

    known = Known(record)                                            # known.py
    found = continuation(known, entries, agent=False, live=False)    # graft.py

`entries` are those of a freshly imported original. `found` is None if the two are unrelated, and
otherwise has the entries to append. A `Known` follows its record as that grows, so keep it for the
next request: the cost is then that of the request, and not of the record.

A node that has a time is known by that, its place and its content (match.py). The turns that open
an original may have no time, as in a request, or that of our export. They are compared, by what
they say (content.py), with contexts that the record has had (opening.py, align.py). What is left is
new, and is added without whatever someone took out of the record (graft.py, taken.py).
A live request is held to its exact words (exact.py).
"""

from turnrec._matching.graft import Continuation, continuation
from turnrec._matching.known import Known

__all__ = ["Continuation", "Known", "continuation"]

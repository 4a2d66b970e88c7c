"""Sealing a record that is held in memory."""

from turnrec._core.errors import warn
from turnrec._core.record import Record
from turnrec._edit.scanner import signing_warnings
from turnrec._files.draft import Draft
from turnrec._files.keys import PrivateKey


def seal(record: Record, *, sign_with: PrivateKey | None = None) -> Record:
    """The record with a seal at its end, signed if a key is given. A plain one is chained first.

    With the `secrets` extra, signing warns of a key or password in the record.
    """
    draft = Draft(record)
    draft.seal(sign_with)
    if sign_with is not None:
        warn(record.id, signing_warnings(record))
    return draft.record()

"""Sealing a record that is held in memory, and naming the key that signed it."""

import os
from contextlib import suppress

from turnrec._core.errors import UsageError, warn
from turnrec._core.record import Record
from turnrec._core.signatures import signer
from turnrec._edit.draft import Draft
from turnrec._edit.scanner import signing_warnings
from turnrec._files.keys import PrivateKey
from turnrec._files.trust import Trust


def seal(record: Record, *, sign_with: PrivateKey | None = None) -> Record:
    """The record with a seal at its end, signed if a key is given. A plain one is chained first.

    With the `secrets` extra, signing warns of a key or password in the record.
    """
    draft = Draft(record)
    draft.seal(sign_with)
    if sign_with is not None:
        warn(record.id, signing_warnings(record))
    return draft.record()


def own_signer(key: str, private_file: str) -> str:
    """The name and fingerprint of the user's own key. The name is from its .pub file, if any."""
    name = None
    with suppress(OSError, UsageError):
        name = Trust(f"{private_file}.pub").name(key)
    return signer(key, name or os.path.basename(private_file))

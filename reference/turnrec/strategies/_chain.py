"""Chains entries without checking them, so that a faulty one gets its right digest too."""

from hashlib import sha256
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from turnrec._core.digests import entry_digest
from turnrec._core.signatures import signed_message

_PRIVATE = [Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in range(2)]
SIGNERS = {key.public_key().public_bytes_raw().hex(): key for key in _PRIVATE}


def salt(label: str) -> str:
    """Not random, so that a seed gives the same records again. Fit only for tests."""
    return sha256(label.encode()).hexdigest()[:32]


def chain(entries: list[Any]) -> list[Any]:
    """Copies of the entries with digests, and with a signature on each seal that has a key."""
    chained, digest = [], ""
    for entry in entries:
        digest = entry_digest(entry, digest)
        entry = {**entry, "digest": digest}
        if entry["type"] == "seal" and "key" in entry:
            entry["signature"] = SIGNERS[entry["key"]].sign(signed_message(digest)).hex()
        chained.append(entry)
    return chained

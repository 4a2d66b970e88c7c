"""The rule `seal-signature`, and how a signer is named."""

import base64
from hashlib import sha256

# The prime of Ed25519, and the y coordinates of its points of small order.
_P = 2**255 - 19
_ORDER_8 = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
_SMALL_ORDER = (0, 1, _P - 1, _ORDER_8, _P - _ORDER_8)


def fingerprint(key: str) -> str:
    """The fingerprint of a public key in hex, as `ssh-keygen -l` prints it."""
    digest = sha256(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes.fromhex(key)).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def signer(key: str, name: str | None = None) -> str:
    """A key's fingerprint, after its name. The name must not come from a record."""
    return f"{name} ({fingerprint(key)})" if name else fingerprint(key)


def signed_message(digest: str) -> bytes:
    """The bytes that are signed for a seal with this digest."""
    return b"DSSEv1 28 application/vnd.turnrec.seal 64 " + digest.encode()


def signature_holds(key: str, signature: str, digest: str) -> bool:
    """Whether the key signed a seal with this digest. All three are in hex."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    public, signed = bytes.fromhex(key), bytes.fromhex(signature)
    for point in (public, signed[:32]):  # The two checks that OpenSSL does not make.
        y = int.from_bytes(point, "little") % 2**255
        if y >= _P or y in _SMALL_ORDER:
            return False
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signed, signed_message(digest))
    except InvalidSignature:
        return False
    return True

"""Ed25519 keys, as OpenSSH and OpenSSL store them."""

import os
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from turnrec._core.errors import UsageError
from turnrec._files.streams import PathLike, sniff

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric import ed25519

# A key file's path, or a key object.
PrivateKey: TypeAlias = Union[PathLike, "ed25519.Ed25519PrivateKey"]
# The same, or the key itself as text: 64 hex digits, an OpenSSH line or PEM.
PublicKey: TypeAlias = Union[PathLike, "ed25519.Ed25519PublicKey"]

_MAKE = "make one with: ssh-keygen -t ed25519 -f KEY"
_SSH = re.compile(rb"(?<!\S)ssh-ed25519[ \t]+\S+")


def private_key(
    key: PrivateKey, passphrase: Callable[[], str] | None = None
) -> "ed25519.Ed25519PrivateKey":
    from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    loaded: object = key
    name = "the signing key"
    if isinstance(key, str | os.PathLike):
        name, data = os.fspath(key), _contents(key)
        if b"PRIVATE KEY" not in data:
            raise UsageError(f"{name} is not a private key in OpenSSH or PEM form; {_MAKE}")
        load: Any = serialization.load_pem_private_key
        if b"OPENSSH PRIVATE KEY" in data:
            load = serialization.load_ssh_private_key
        try:
            try:
                loaded = load(data, None)
            except TypeError:  # This is how `cryptography` asks for a passphrase.
                if passphrase is None:
                    raise ValueError("it has a passphrase") from None
                try:
                    loaded = load(data, passphrase().encode())
                except (ValueError, InvalidTag):
                    raise ValueError("the passphrase is wrong") from None
        except (TypeError, ValueError, UnsupportedAlgorithm) as error:
            raise UsageError(f"{name}: the key cannot be opened: {error}") from None
    if not isinstance(loaded, Ed25519PrivateKey):
        raise UsageError(f"{name} is not an Ed25519 private key; {_MAKE}")
    return loaded


def public_keys(trust: PublicKey | Iterable[PublicKey]) -> set[str]:
    """The keys in hex. A file may list several, as authorized_keys and allowed_signers do."""
    given = trust if isinstance(trust, Iterable) and not isinstance(trust, str) else [trust]
    return {key for each in given for key in _public(each)}


def _public(key: PublicKey) -> list[str]:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    name = "the trusted key"
    loaded: list[object] = [key]
    revoked: list[object] = []
    if isinstance(key, str | os.PathLike):
        literal = isinstance(key, str) and re.match(
            r"[0-9a-fA-F]{64}$|ssh-\S+[ \t]+AAAA|-----BEGIN", key
        )
        name, data = (name, str(key).encode()) if literal else (os.fspath(key), _contents(key))
        if b"PRIVATE KEY" in data:
            raise UsageError(f"{name} is a private key; give its public half (KEY.pub)")
        struck = b"\n".join(re.findall(rb"(?m)^@revoked\s.*", data))
        data = re.sub(rb"(?m)^[ \t]*[#@].*", b"", data)  # Commented out, or marked.
        try:
            revoked = list(map(serialization.load_ssh_public_key, _SSH.findall(struck)))
            loaded = [
                *map(serialization.load_ssh_public_key, _SSH.findall(data)),
                *map(
                    serialization.load_pem_public_key,
                    re.findall(rb"(?s)-----BEGIN PUBLIC.*?END PUBLIC KEY-----", data),
                ),
                *(
                    Ed25519PublicKey.from_public_bytes(bytes.fromhex(text.decode()))
                    for text in re.findall(rb"(?m)^[0-9a-fA-F]{64}$", data)
                ),
            ]
        except (ValueError, UnsupportedAlgorithm) as error:
            raise UsageError(f"{name}: the key cannot be read: {error}") from None
    listed = [each for each in loaded if isinstance(each, Ed25519PublicKey)]
    if not listed:
        raise UsageError(f"{name} holds no Ed25519 public key in OpenSSH, PEM or hex form")
    keys = [each.public_bytes_raw().hex() for each in listed if each not in revoked]
    if not keys:
        raise UsageError(f"{name}: each of its Ed25519 keys is revoked")
    return keys


def _contents(path: PathLike) -> bytes:
    with open(path, "rb") as file:
        data = file.read(1 << 20)
    text = data.decode(sniff(data)[0], "replace")  # PowerShell's > saves UTF-16.
    return "".join(line.strip() + "\n" for line in re.split(r"\r\n?|\n", text)).encode()

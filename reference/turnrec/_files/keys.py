"""Ed25519 keys, as OpenSSH and OpenSSL store them."""

import json
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from turnrec._core.errors import UsageError
from turnrec._files.streams import PathLike

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric import ed25519

# A key file's path, or a key object.
PrivateKey: TypeAlias = Union[PathLike, "ed25519.Ed25519PrivateKey"]
# A key file's path, a key object, or the key as text: 64 hex digits, an OpenSSH line or PEM.
PublicKey: TypeAlias = Union[PathLike, "ed25519.Ed25519PublicKey"]

_ADVICE = "make one with: ssh-keygen -t ed25519 -f KEY"


def private_key(
    key: PrivateKey, passphrase: Callable[[], str] | None = None
) -> "ed25519.Ed25519PrivateKey":
    """Loads a signing key, or raises UsageError. `passphrase` is called if the key needs one."""
    from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    loaded: object = key
    name = "the signing key"
    if isinstance(key, str | os.PathLike):
        name, data = os.fspath(key), read_key_file(key)
        if b"PRIVATE KEY" not in data:
            raise UsageError(f"{name} is not a private key in OpenSSH or PEM form; {_ADVICE}")
        load: Any = serialization.load_pem_private_key
        if b"OPENSSH PRIVATE KEY" in data:
            load = serialization.load_ssh_private_key
        try:
            try:
                loaded = load(data, None)
            except TypeError:  # This is how `cryptography` asks for a passphrase.
                if passphrase is None:
                    raise ValueError(
                        "it has a passphrase, which is asked for only on a terminal"
                    ) from None
                try:
                    loaded = load(data, passphrase().encode())
                except (ValueError, InvalidTag):
                    raise ValueError("the passphrase is wrong") from None
        except (TypeError, ValueError, UnsupportedAlgorithm) as error:
            raise UsageError(f"{name}: the key cannot be opened: {error}") from None
    if not isinstance(loaded, Ed25519PrivateKey):
        raise UsageError(f"{name} is not an Ed25519 private key; {_ADVICE}")
    return loaded


def read_key_file(path: PathLike) -> bytes:
    """A key file as UTF-8, with LF after each line and no white space around it."""
    with open(path, "rb") as file:
        data = file.read(1 << 20)
    # PowerShell's > saves UTF-16. This goes by the byte order mark, or else by the first NULs.
    text = data.decode(json.detect_encoding(data), "replace")
    return "".join(line.strip() + "\n" for line in re.split(r"\r\n?|\n", text)).encode()

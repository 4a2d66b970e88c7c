"""The public keys that a caller trusts, and what their files call them."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from turnrec._core.errors import UsageError
from turnrec._core.signatures import signer
from turnrec._core.text import quote
from turnrec._files.keys import PublicKey, read_key_file

_FIELD = r'(?:"(?:\\.|[^"\\])*+"|[^\s"])++'
# A line of KEY.pub, authorized_keys, allowed_signers or known_hosts. The first key in it is its
# key, whatever the type, and all that follows is a comment.
_SSH_LINE = re.compile(
    rf"(?P<before>(?:{_FIELD}\s+){{0,3}}?)(?P<type>(?:ssh|ecdsa|sk)-\S+)\s+(?P<data>AAAA\S*)"
    r"\s*(?P<comment>.*)"
)
_OPTION = re.compile(r'([^,="]+)(?:=(?:"((?:\\.|[^"\\])*)"|([^,]*)))?')
_IS_OPTIONS = re.compile(r"(?i)=|^(cert-authority|restrict|no-\S+|verify-required|pty)(,|$)")
_PEM = re.compile(r"(?ms)^-----BEGIN PUBLIC KEY-----.*?-----END PUBLIC KEY-----")
_REVOKED = "it is revoked"


class _Listing(NamedTuple):
    """A key in hex, the name that its file gives it, and any reason not to trust it."""

    key: str
    name: str | None
    refusal: str | None = None


class Trust:
    """The trusted keys, in hex. A key that one file revokes is not trusted, whatever others say."""

    def __init__(self, given: PublicKey | Iterable[PublicKey] = ()) -> None:
        several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        listings = [listing for each in several for listing in _listings(each)]
        revoked = {each.key for each in listings if each.refusal == _REVOKED}
        self.keys = {each.key for each in listings if not each.refusal} - revoked
        self._refusals = {each.key: each.refusal for each in listings if each.refusal}
        self._refusals |= dict.fromkeys(revoked, _REVOKED)
        self._names: dict[str, str] = {}
        for each in sorted(listings, key=lambda each: bool(each.refusal)):
            if each.name:
                self._names.setdefault(each.key, each.name)

    def name(self, key: str) -> str | None:
        return self._names.get(key)

    def describe_untrusted(self, key: str) -> str:
        """Names a signer that is not trusted, and says why if a file does."""
        why = f": {self._refusals[key]}" if key in self._refusals else ""
        return f"{signer(key, self.name(key))}, which is not trusted{why}"


def _listings(given: PublicKey) -> list[_Listing]:
    """The Ed25519 keys in a key object, a key's text or a file. Raises UsageError if none."""
    from cryptography.exceptions import UnsupportedAlgorithm

    name = "the trusted key"
    if not isinstance(given, str | os.PathLike):
        found = list(_listing_if_ed25519(given, None))
    else:
        file: str | None = None
        if isinstance(given, str) and re.match(
            r"[0-9a-fA-F]{64}$|ssh-\S+\s+AAAA|-----BEGIN", given
        ):
            text = given
        else:
            name, text = os.fspath(given), read_key_file(given).decode()
            file = os.path.basename(name)
        if "PRIVATE KEY" in text:
            raise UsageError(f"{name} is a private key; give its public half (KEY.pub)")
        try:
            found = list(_listings_in_text(text, file))
        except (ValueError, UnsupportedAlgorithm) as error:
            raise UsageError(f"{name}: the key cannot be read: {error}") from None
    if not found:
        raise UsageError(f"{name} holds no Ed25519 public key in OpenSSH, PEM or hex form")
    return found


def _listing_if_ed25519(
    key: object, name: str | None, refusal: str | None = None
) -> Iterator[_Listing]:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    if isinstance(key, Ed25519PublicKey):
        yield _Listing(key.public_bytes_raw().hex(), name, refusal)


def _listings_in_text(text: str, file: str | None) -> Iterator[_Listing]:
    from cryptography.hazmat.primitives.serialization import (
        load_pem_public_key,
        load_ssh_public_key,
    )

    for block in _PEM.findall(text):
        yield from _listing_if_ed25519(load_pem_public_key(block.encode()), file)
    for line in map(str.strip, text.split("\n")):
        if re.fullmatch("[0-9a-fA-F]{64}", line):
            yield _Listing(line.lower(), file)
        elif (ssh := _SSH_LINE.fullmatch(line)) and ssh["type"] == "ssh-ed25519":
            fields = re.findall(_FIELD, ssh["before"])
            if any(field.startswith("#") for field in fields):
                continue
            principal, refusal = _name_and_refusal(fields)
            key = load_ssh_public_key(f"{ssh['type']} {ssh['data']}".encode())
            yield from _listing_if_ed25519(key, principal or ssh["comment"] or file, refusal)


def _name_and_refusal(fields: list[str]) -> tuple[str | None, str | None]:
    """Whose key a line holds, and why it may not sign, by the fields before the key."""
    markers = [field.lower() for field in fields if field.startswith("@")]
    listed = ",".join(field for field in fields if _IS_OPTIONS.search(field))
    names = [f.strip('"') for f in fields if f[0] != "@" and not _IS_OPTIONS.search(f)]
    principal = names[0] if names and names[0] != "*" else None
    if "@revoked" in markers:
        return principal, _REVOKED
    options = [(name.lower(), a or b) for name, a, b in _OPTION.findall(listed)]
    if markers or ("cert-authority", "") in options:
        return principal, "it is listed only as an authority for certificates"
    # A signer can put any time in a seal, so the key must be valid now.
    now = datetime.now(UTC)
    for option, value in options:
        if option in ("valid-before", "expiry-time") and _parse_time(value) < now:
            return principal, f"it has expired ({option} {value})"
        if option == "valid-after" and _parse_time(value) > now:
            return principal, f"it is not valid yet ({option} {value})"
    return principal, None


def _parse_time(text: str) -> datetime:
    """Reads one of OpenSSH's times, which are local unless they end in Z."""
    found = re.fullmatch(r"(?i)([0-9]{8}|[0-9]{12}|[0-9]{14})(Z|UTC)?", text)
    if not found:
        raise ValueError(f"{quote(text)} is not a time, which is YYYYMMDD[HHMM[SS]][Z]")
    time = datetime.strptime(found[1].ljust(14, "0"), "%Y%m%d%H%M%S")
    return time.replace(tzinfo=UTC if found[2] else datetime.now().astimezone().tzinfo)

"""Unsalted digests of what is redacted. A short secret could be found by trying guesses at one."""

import base64
import json
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import count

from turnrec._core.known import known_parts
from turnrec._core.types import Entry, Part
from turnrec._edit import escapes, texts

# Earlier releases named a quotation's tags after the first digits of its words' digest.
_DIGITS = 16
_OLD_TAG = re.compile(r"(?<=quoted-)(?!0{8})[0-9a-f]{16}")
_QUOTATION = re.compile(
    r"(?s)<quoted-([0-9a-f]{16})[^<>\n]*+>\n((?:(?!<quoted-\1).)*?)\n</quoted-\1>"
)


def has_originals_digest(entry: Entry) -> bool:
    """Whether a note has the `sha256` of an imported file.

    That is an import's note, or an `unplaced` note, in which `recover` stores an entry as text.
    """
    if entry["type"] != "note":
        return False
    meta = entry.get("meta", {})
    if entry["kind"] == "unplaced":
        return any('"sha256"' in text for text in texts.of_meta(meta))
    return entry["kind"] == "import" and "sha256" in meta


def digests_of(removed: list[Part], kept: list[Part]) -> set[str]:
    """The first digits of each digest of the removed parts, or of the text that they quote.

    `kept` are the record's other parts, which may still show a quotation in full.
    """
    tags = {tag for text in texts.of_parts(removed) for tag in _OLD_TAG.findall(text)}
    digests = tags | {digest[:_DIGITS] for digest in _content_digests(removed)}
    if not tags:
        return digests
    for text in texts.of_parts(kept):
        if "<quoted-" in text:  # The digest of a quotation that stays readable gives nothing away.
            quotations = _QUOTATION.findall(escapes.plain(text))
            digests -= {tag for tag, quoted in quotations if _digest(quoted).startswith(tag)}
    return digests


def _content_digests(parts: list[Part]) -> Iterator[str]:
    for part in known_parts(parts):
        for item in part.get("content", [part]):
            if item.get("text"):
                yield _digest(item["text"])
            if item.get("data"):
                yield sha256(base64.b64decode(item["data"])).hexdigest()


def _digest(quoted: str) -> str:
    return sha256(quoted.encode(errors="replace")).hexdigest()


def with_new_tags(parts: list[Part]) -> list[Part]:
    """The parts with a number for each digest in a quotation's tags, which keeps them paired."""
    stored = json.dumps(parts)
    numbers = (f"{number:0{_DIGITS}x}" for number in count())
    used = set(re.findall(r"quoted-([0-9a-f]{16})", stored))
    unused = (number for number in numbers if number not in used)
    tags = {old: next(unused) for old in dict.fromkeys(_OLD_TAG.findall(stored))}
    retagged: list[Part] = json.loads(_OLD_TAG.sub(lambda old: tags[old[0]], stored))
    return retagged

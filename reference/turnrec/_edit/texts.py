"""All the text in a unit, however it is stored there."""

import base64
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from turnrec._core.known import known
from turnrec._core.types import Entry, Part
from turnrec._core.values import MAX_BYTES, walk
from turnrec._history.encodings import guess_encoding_and_type
from turnrec._history.parts import without

# Members that a redacted form keeps, or that turnrec makes up. A match there redacts nothing.
_NOT_CONTENT = ("type", "call", "author", "origin", "salt", "redacted")
# gzip data, and a PDF's compressed streams.
_DEFLATED = re.compile(rb"\A(?=\x1f\x8b)|stream\r?\n(?=\x78)")


def of_value(value: Any) -> Iterator[str]:
    """Each string, key and number within a free JSON value."""
    for _, each in walk(value):
        if isinstance(each, dict):
            yield from each
        elif not isinstance(each, list | bool | None):
            yield str(each)


def of_meta(meta: dict[str, Any]) -> Iterator[str]:
    if "redacted" not in meta:
        yield from of_value({name: value for name, value in meta.items() if name != "salt"})


def of_entry(entry: Entry) -> Iterator[str]:
    yield from of_meta(entry.get("meta", {}))
    yield from of_parts(entry.get("parts", []))


def of_parts(parts: Sequence[Part]) -> Iterator[str]:
    """The parts' texts. Neighbouring text parts are joined too, since citations split a reply."""
    for part in parts:
        yield from of_part(part)
    for run in text_runs(parts):
        yield "".join(run.values())


def text_runs(parts: Sequence[Part]) -> Iterator[dict[int, str]]:
    """For each run of neighbouring text parts, their texts by index."""
    runs = groupby(enumerate(parts), lambda each: each[1]["type"] == "text" and "text" in each[1])
    for is_text, run in runs:
        if is_text:
            yield {index: part["text"] for index, part in run}


def of_part(part: Part) -> Iterator[str]:
    defined = known(part)
    if defined is not None:
        yield from _of_defined(defined)
    if defined != part:  # What a later version added has any shape, so it is searched as JSON.
        searched = set(of_value(without(defined, *_NOT_CONTENT))) if defined else set()
        later = of_value(without(part, *_NOT_CONTENT))
        yield from (text for text in later if text not in searched)


def _of_defined(part: Any) -> Iterator[str]:
    """The texts of a part, a result's item or a tool that has only members of 1.0."""
    type = part["type"]
    for name, value in part.items():
        if name in _NOT_CONTENT:
            continue
        if (type, name) == ("tool_result", "content"):
            for item in value:
                yield from _of_defined(item)
            if len(value) > 1:
                yield "".join(item["text"] for item in value if item["type"] == "text")
        elif (type, name) == ("file", "data"):
            yield from _of_file(base64.b64decode(value), part.get("media_type", ""))
        elif (type, name) == ("file", "uri"):
            yield from (value, unquote(value))
            kind, _, data = value.partition(",")
            if kind.startswith("data:") and kind.endswith(";base64"):
                with suppress(ValueError):
                    yield from _of_file(base64.b64decode(unquote_to_bytes(data)), kind[5:])
        elif name in ("vendor", "opaque"):
            yield value["data"]
        elif (type, name) == ("tools", "tools"):
            for tool in value:
                yield from _of_defined({**tool, "type": "tool"})
        else:
            yield from of_value(value)


def _of_file(data: bytes, media_type: str = "", depth: int = 2) -> Iterator[str]:
    """Each way that a file's bytes may be read as text, so that no wrong guess hides a match."""
    yield data.decode(errors="replace")
    if media_type.startswith(("image/", "audio/", "video/")) and "svg" not in media_type:
        return
    if b"\0" in data:  # Text in UTF-16 or UTF-32, also within a binary file.
        yield data.replace(b"\0", b"").decode(errors="replace")
    if (encoding := guess_encoding_and_type(data)[0]) != "utf-8":
        yield data.decode(encoding, errors="replace")
    if depth:
        for inner in _unpacked(data):
            yield from _of_file(inner, depth=depth - 1)


def _unpacked(data: bytes) -> Iterator[bytes]:
    """The contents of gzip, PDF and zip data, up to as many bytes as one entry may hold."""
    left = MAX_BYTES
    for start in _DEFLATED.finditer(data):
        with suppress(zlib.error):
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield (inner := inflater.decompress(memoryview(data)[start.end() :], max(left, 1)))
            left -= len(inner)
    if not data.startswith(b"PK"):
        return
    unreadable = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            with suppress(*unreadable), archive.open(name) as member:
                yield (inner := member.read(max(left, 1)))
                left -= len(inner)

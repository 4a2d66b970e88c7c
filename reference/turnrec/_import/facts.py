"""Converts an input's values to the record's: authors, text, files, times, usage and `meta`.

Each function takes any JSON value. What is absent or unusable gives None, never a default
(`nothing-invented`).
"""

import base64
import mimetypes
import posixpath
import re
from datetime import UTC, datetime
from typing import Any, Literal, cast

from turnrec._core.types import Author, Part, Usage
from turnrec._core.values import MAX_NUMBER
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, text
from turnrec._history.vendor import raw_json
from turnrec._import.foreign import Misshapen, members, string

_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)?\s?"
    r"(?:([Zz]|UTC)|([+-](?:[01]\d|2[0-3])):?([0-5]\d)?)?",
    re.ASCII,
)
_USUAL_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)  # The record's form.
_MAX_META_DEPTH = 100


def model(
    name: object = None,
    named_by: Literal["response", "request", "setting"] = "response",
    provider: object = None,
) -> Author:
    """A model as an author, with as much of its name as is known."""
    author: Author = {"kind": "model"}
    if provider := string(provider):
        author["provider"] = provider
    if name := string(name):
        author["model"], author["named_by"] = name, named_by
    return author


def stated_author(value: object) -> Author | None:
    """An author in the record's own form, as our exporters write one into another format."""
    given = members(value)
    kind, named_by = given.get("kind"), given.get("named_by")
    if kind == "model":
        source: Any = named_by if named_by in ("response", "setting") else "request"
        return model(given.get("model"), source, given.get("provider"))
    return next((each for each in (HUMAN, TOOL, HARNESS, UNKNOWN) if each["kind"] == kind), None)


def as_text(value: object) -> Part:
    """Any value as a text part. Null gives empty text, and any other non-string its JSON."""
    if isinstance(value, str):
        return text(value)
    return text("" if value is None else raw_json(value))


def file(
    *, data: object = None, uri: object = None, name: object = None, media_type: object = None
) -> Part:
    """A file part or item. `data` is bytes, or base64 in either alphabet; a data URL is unpacked.

    Raises Misshapen if `data` is not base64, or if there is neither data nor a URI nor a name.
    """
    if isinstance(uri, str) and (url := re.match(r"data:([^,]*?);base64,", uri)):
        data, media_type, uri = uri[url.end() :], url[1] or media_type, None
    part: Part = {"type": "file"}
    if media_type := string(media_type):
        part["media_type"] = media_type
    if name := string(name):
        part["name"] = name
    if isinstance(data, bytes):
        part["data"] = base64.b64encode(data).decode()
    elif isinstance(data, str):
        digits = "".join(data.split()).replace("-", "+").replace("_", "/").rstrip("=")
        if len(digits) % 4 == 1 or not re.fullmatch("[A-Za-z0-9+/]*", digits):
            raise Misshapen("a file's data is not base64")
        part["data"] = digits + "=" * (-len(digits) % 4)
    elif uri := string(uri):
        part["uri"] = uri
    elif "name" not in part:
        raise Misshapen("a file has no data, address or name")
    return part


def media_type_of(name: str) -> str | None:
    """The media type for a file's extension. `mimetypes` could take a whole name for a bad URL."""
    return mimetypes.guess_type("file" + posixpath.splitext(name)[1])[0]


def time(value: object) -> str | None:
    """The record's form of an ISO time, or of seconds or milliseconds since 1970.

    A time without an offset stays without one. One without seconds gets `:00`, since a record's
    time must have them.
    """
    try:
        if isinstance(value, str) and _USUAL_TIME.fullmatch(value):
            datetime.fromisoformat(value)
            return value
        if isinstance(value, str) and re.fullmatch(r"[0-9]{9,13}(\.[0-9]+)?", value):
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and value > 0:
            # As seconds, 1e11 is in the year 5138; as milliseconds, in 1973.
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
            return re.sub(r"(?:(\.\d{3})000)?\+00:00", r"\1Z", moment.isoformat())
        if isinstance(value, str) and (match := _TIME.fullmatch(value.strip())):
            day, clock, seconds, fraction, utc, hours, minutes = match.groups("")
            clock += seconds or ":00"
            datetime.fromisoformat(f"{day}T{clock}")
            offset = "Z" if utc else f"{hours}:{minutes or '00'}" if hours else ""
            return f"{day}T{clock}{fraction}{offset}"
    except (ValueError, OverflowError, OSError):
        pass
    return None


def usage(
    input: object = None,
    output: object = None,
    *,
    cache_read: object = None,
    cache_write: object = None,
    reasoning: object = None,
    cache_apart: bool = False,
    reasoning_apart: bool = False,
) -> Usage | None:
    """Token counts by `usage-totals`.

    `cache_apart` says that `input` does not include the cached tokens, and `reasoning_apart`
    that `output` does not include the reasoning.
    """
    given = {
        "input": input,
        "output": output,
        "cache_read": cache_read,
        "cache_write": cache_write,
        "reasoning": reasoning,
    }
    counts = {}
    for name, count in given.items():
        if isinstance(count, str) and re.fullmatch("[0-9]{1,16}", count):
            count = int(count)  # As Protocol Buffers' JSON writes a 64-bit number.
        if count is None or isinstance(count, bool) or not isinstance(count, int | float):
            continue
        if 0 <= count <= MAX_NUMBER // 4 and count == int(count):
            counts[name] = int(count)
    if cache_apart and "input" in counts:
        counts["input"] += counts.get("cache_read", 0) + counts.get("cache_write", 0)
    if reasoning_apart and "output" in counts:
        counts["output"] += counts.get("reasoning", 0)
    return cast(Usage, counts) or None


def safe(value: Any, level: int = 0) -> Any:
    """Input data as `meta` can hold it. Too large a number or too deep a value becomes text."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return value if abs(value) <= MAX_NUMBER else raw_json(value)
    if isinstance(value, dict | list) and level > _MAX_META_DEPTH:
        return raw_json(value)
    if isinstance(value, dict):
        return {key: safe(member, level + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [safe(element, level + 1) for element in value]
    return value

"""Converts what a program gives a `Writer` to parts: an SDK's blocks and tools, or a JSON value."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from typing import Any

from turnrec._convert.replies import Calls
from turnrec._core import shape
from turnrec._core.errors import Error, RecordWarning, UsageError
from turnrec._core.record import Record
from turnrec._core.types import Json, Part, Role
from turnrec._formats import table
from turnrec._formats.row import ApiImporter
from turnrec._history.parts import text, without
from turnrec._history.vendor import data_of, raw_json, vendor
from turnrec._import import Builder, Misshapen, Row
from turnrec._import.api import CREDENTIALS, from_python


def read_content(
    role: Role, content: Any, calls: Calls, get_record: Callable[[], Record]
) -> list[Part]:
    """A turn's parts, from parts or an SDK's blocks. Anything else is left for the checker."""
    is_one_block = isinstance(content, Mapping) or hasattr(content, "model_dump")
    blocks = [
        _with_tools_read(_from_sdk_object(each))
        for each in ([content] if is_one_block else content)
    ]
    runs = [(format, list(run)) for format, run in groupby(blocks, _format_of)]
    parts: list[Part] = []
    imported: list[int] = []  # The indexes of the calls and results that an importer made.
    for number, (format, run) in enumerate(runs):
        request = format and _apis()[format].request(role, run)
        for part in _import_parts(format, request) if format and request else run:
            if format and part["type"] == "tool_result" and role != "assistant":
                raise UsageError("a tool's result is a turn of its own: pass it to `result`")
            if format and "call" in part:
                part["call"] = f"{number}-{part['call']}"  # Each run's ids start anew.
            if format and part["type"].startswith("tool_"):
                imported.append(len(parts))
            parts.append(part)
    if imported:
        renamed = calls.renamed([parts[index] for index in imported], get_record(), {})
        for index, part in zip(imported, renamed, strict=True):
            parts[index] = part
    return parts


def read_result(content: Any) -> Part:
    """A `tool_result` part without `call`, from text, parts, an SDK's blocks or a JSON value."""
    if isinstance(content, str):
        return {"type": "tool_result", "content": [text(content)]}
    is_one_value = isinstance(content, Mapping | bytes | bytearray) or hasattr(
        content, "model_dump"
    )
    if isinstance(content, Iterable) and not is_one_value:
        content = list(content)
        blocks = [_from_sdk_object(each) for each in content]
        if shape.is_part({"type": "tool_result", "content": blocks}):
            return {"type": "tool_result", "content": blocks}
        (format, *more) = {_format_of(each) for each in blocks if not _is_text(each)} or {None}
        if format and not more and (request := _apis()[format].request("tool", blocks)):
            (part,) = _import_parts(format, request)
            return part
    try:
        as_json = json.dumps(content, ensure_ascii=False, allow_nan=False, default=_json_default)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"a result is text, a list of parts or a JSON value: {error}") from None
    return {"type": "tool_result", "content": [text(as_json)]}


def _json_default(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _from_sdk_object(value: Any) -> Any:
    """An SDK's object as the JSON that it would send."""
    if hasattr(value, "model_dump"):
        return dict(_as_json(value.model_dump(by_alias=True)))
    return value.to_dict() if hasattr(value, "to_dict") else value


def _as_json(value: Json) -> Json:
    try:
        return from_python(value)
    except Misshapen as error:
        raise UsageError(f"a block or tool cannot be stored: {error}") from None


@cache
def _apis() -> dict[str, ApiImporter]:
    return {name: table.api_importer(name) for name, row in table.FORMATS.items() if row.api}


def _is_text(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and shape.is_part(block)


def _format_of(block: Any) -> str | None:
    """The API that a block belongs to. None for a valid turnrec part, or an unknown block."""
    if not isinstance(block, dict) or shape.is_part(block):
        return None
    return next((name for name, api in _apis().items() if api.is_block(block)), None)


def _with_tools_read(part: Any) -> Any:
    """The part, with its tools converted from an API's form if it is a `tools` part."""
    declares = isinstance(part, dict) and part.get("type") == "tools"
    if not declares or not isinstance(part.get("tools"), list | tuple):
        return part
    read = [_declaration(_from_sdk_object(each)) for each in part["tools"]]
    # The part's vendor data lets that format's request have the tools exactly as they were given.
    own = {each["vendor"]["format"] if "vendor" in each else None for each in read}
    tools = [tool for each in read for tool in each["tools"]]
    return {**(read[0] if len(own) == 1 else {}), **part, "tools": tools}


def _declaration(tool: Any) -> Part:
    """The part that declares this one tool, or group of tools."""
    if isinstance(tool, dict) and not shape.is_part({"type": "tools", "tools": [tool]}):
        if isinstance(tool.get("schema"), dict):
            return _declaration({**tool, "schema": raw_json(tool["schema"])})
        for format, api in _apis().items():
            if api.is_tool(tool):
                parts = _import_parts(format, {**(api.request("user", []) or {}), "tools": [tool]})
                return parts[0] if parts else {"type": "tools", "tools": []}
    return {"type": "tools", "tools": [tool]}


def _import_parts(format: str, request: Json) -> list[Part]:
    """All the parts that the format's importer makes of a request. Raises Error for any loss."""
    builder = Builder()
    try:
        table.api_importer(format).build(Row(1, _as_json(request)), builder)
    except Misshapen as error:
        raise Error(f"this does not have the shape of {format}: {error}") from None
    if builder.losses.pop(CREDENTIALS, None):
        warnings.warn("a tool's credentials were left out of the record", RecordWarning, 2)
    if lost := list(builder.losses):
        raise Error(f"this cannot be read whole as {format}: {'; '.join(lost)}")
    entries = builder.entries.values()
    return [part for entry in entries for part in _without_message(entry.get("parts", []))]


def _without_message(parts: list[Part]) -> Iterator[Part]:
    """The parts, without vendor data about the message that was made up to import them."""
    for part in parts:
        data = data_of(part)
        if "message" in data and not without(data["message"], "content"):
            format = part.pop("vendor")["format"]
            if rest := without(data, "message"):
                part["vendor"] = vendor(format, rest)
        yield part

"""The content blocks of a logged message, as parts."""

from typing import Any

from turnrec._core.parts import HARNESS
from turnrec._core.types import Author, Json, Part
from turnrec._core.vendor import vendor
from turnrec._import import Builder, as_text, file, members, model, string
from turnrec._import.agents import unknown
from turnrec._render.profiles import maker_of

_API = "anthropic"


def author(message: Json) -> Author:
    name = string(message.get("model"))
    if name == "<synthetic>":
        return HARNESS
    # Claude Code can be pointed at any server, so only a Claude model shows the provider.
    return model(name, "response", _API if maker_of(name) == _API else None)


def parts(content: Any, builder: Builder, issuer: str | None = None) -> list[Part]:
    """`issuer` is given for a response, and not for what sits in the user seat."""
    found = []
    listed: list[Any] = [content] if isinstance(content, str | dict) else content
    for block in listed:
        with builder.reading(what="block"):
            part = _piece(block)
            if part is None:
                part = _reply(block, builder, issuer) if issuer else _result(block, builder)
            if part is None:
                builder.lose(unknown("meaning of a block", block.get("type")))
                part = {"type": "other", "vendor": vendor(_API, block)}
            found.append(part)
    return found


def _piece(block: Any) -> Part | None:
    if isinstance(block, str):
        return as_text(block)
    if block.get("type") == "text":
        return as_text(block["text"])
    source = members(block.get("source"))
    if block.get("type") not in ("image", "document") or source.get("type") == "content":
        return None
    data = source.get("data")
    return file(
        data=data.encode(errors="replace") if data and source.get("type") == "text" else data,
        uri=source.get("url") or source.get("file_id"),
        name=block.get("title"),
        media_type=source.get("media_type") or ("image/*" if block["type"] == "image" else None),
    )


def _result(block: Json, builder: Builder) -> Part | None:
    if block.get("type") != "tool_result":
        return None
    content, pieces = block.get("content") or [], []
    for each in content if isinstance(content, list) else [content]:
        with builder.reading(what="block"):
            pieces.append(_piece(each) or as_text(each))
    key = string(block.get("tool_use_id"))
    return builder.result(pieces, key, error=block.get("is_error") is True)


def _reply(block: Json, builder: Builder, issuer: str) -> Part | None:
    type, part = string(block.get("type")) or "", None
    if type in ("thinking", "redacted_thinking"):
        part = Part(type="reasoning")
        if type == "thinking":
            part["text"] = as_text(block.get("thinking") or "")["text"]
        if sealed := string(block.get("signature")) or string(block.get("data")):
            part["opaque"] = {"issuer": issuer, "data": sealed}
        if issuer == "unknown":
            part["vendor"] = vendor(_API, {})
    elif type.endswith("tool_use"):
        part = builder.call(block.get("name"), block.get("input"), string(block.get("id")))
        kept = ("id",) if type == "tool_use" else ("type", "id", "server_name")
        part["vendor"] = vendor(_API, {name: block[name] for name in kept if name in block})
    elif type.endswith("_tool_result"):  # Of a tool that the provider ran.
        content = block.get("content")
        listed = content if isinstance(content, list) else [content]
        part = builder.result(map(as_text, listed), string(block.get("tool_use_id")))
        shape = [{"json": True}] * len(listed) if listed is content else {}
        part["vendor"] = vendor(_API, {"type": type, "content": None if string(content) else shape})
    return part

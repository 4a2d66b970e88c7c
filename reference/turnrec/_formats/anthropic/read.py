"""Reads a request, a list of messages or a response."""

from collections.abc import Iterable

from turnrec._core.errors import Error
from turnrec._core.parts import without
from turnrec._core.types import Author, Json, Part, Role, Usage
from turnrec._core.vendor import data_of, raw_json, type_of
from turnrec._import import (
    Builder,
    Original,
    Row,
    array,
    as_text,
    file,
    members,
    model,
    string,
    usage,
)
from turnrec._import.api import Reader, from_sdk, refuse_errors


def split(original: Original) -> Iterable[Row]:
    return original.documents()


def build(material: Row, builder: Builder) -> None:
    reader = _Anthropic(builder)
    body = reader.unwrapped(material.value)
    if isinstance(body, dict) and "messages" not in body:
        reader.missing_request()
        reply(body, builder)
    else:
        reader.request(body if isinstance(body, dict) else {"messages": body})


def reply(body: Json, builder: Builder) -> None:
    refuse_errors(body)
    if not isinstance(body.get("content"), list) or body.get("role", "assistant") != "assistant":
        raise Error("this is not an Anthropic response, which has a list `content`")
    _Anthropic(builder).response(from_sdk(body))


class _Anthropic(Reader):
    format = "anthropic"

    def request(self, body: Json) -> None:
        self.addressed(body, "messages", "system", "tools")
        self.declare(body.get("tools"), lambda tool: [self.tool(tool, "input_schema")])
        if system := self.parts(body.get("system") or None, self._block):
            self._shape(system, {"content": body["system"]}, False)
            self.supplied("system", system)
        before = None
        for message in self.each(body["messages"], "messages"):
            with self.builder.reading(what="message"):
                seat, meta = self.seat(message.get("role"))
                parts = self.parts(message.get("content"), self._block)
                self._shape(parts, message, seat in (before, "system"))
                self._message(seat, parts, meta)
                before = seat

    def _shape(self, parts: list[Part], message: Json, apart: bool) -> None:
        shape = without(message, "role", "content")
        lone = len(parts) == 1 and parts[0]["type"] == "text" and "vendor" not in parts[0]
        if lone and isinstance(message.get("content"), list):
            shape["content"] = []
        if parts and (shape or apart):
            self.marked(parts[0], {"message": shape})

    def _message(self, seat: Role, parts: list[Part], meta: Json | None) -> None:
        if seat == "assistant":
            before, summary, parts = _around_summary(parts)
            if before:
                self.supplied(seat, before)
            if summary:
                self.compacted(summary, model())
            if parts or not summary:
                self.supplied(seat, parts)
            return
        if calls := [part for part in parts if part["type"] == "tool_call"]:
            self.builder.lose("tool call outside an assistant message", count=len(calls))
        results = [part for part in parts if part["type"] == "tool_result"]
        rest = [part for part in parts if part["type"] not in ("tool_result", "tool_call")]
        if results:
            self.supplied("tool", results)
        if rest or not results:
            self.supplied(seat, rest, meta)

    def response(self, body: Json) -> None:
        author = self.author(body.get("model"))
        parts = self.parts(body["content"], self._block)
        self._credit_fallbacks(parts, author)
        counts = members(body.get("usage"))
        facts: Json = {"usage": usage_of(counts), "stop": body.get("stop_reason")}
        facts["meta"] = self.about(body, "content model usage stop_reason")
        before, summary, parts = _around_summary(parts)
        if before:
            self.builder.turn("assistant", author, before)
        if summary:
            steps = (s for s in array(counts.get("iterations")) if s.get("type") == "compaction")
            meta = None if parts else facts["meta"]
            self.compacted(summary, author, usage=usage_of(next(steps, {})), meta=meta)
        if parts or not summary:
            self.builder.turn("assistant", author, parts, **facts)

    def _credit_fallbacks(self, parts: list[Part], author: Author) -> None:
        """What stands before a `fallback` block was written by the model that it names."""
        earlier = None
        for part in reversed(parts):
            if part["type"] == "other" and type_of(part) == "fallback":
                name = members(data_of(part).get("from")).get("model")
                earlier = model(name, "response", author.get("provider"))
            elif earlier and part["type"] != "tool_result" and type_of(part) != "compaction":
                part["author"], part["origin"] = earlier, "generated"

    def _block(self, block: Json) -> Part:
        kind = string(block.get("type")) or ("text" if "text" in block else "")
        if kind == "text":
            return self.marked(as_text(block["text"]), without(block, "type", "text"))
        if kind == "thinking":
            thought: Part = {"type": "reasoning", "text": as_text(block["thinking"])["text"]}
            return self.sealed(thought, block.get("signature"))
        if kind == "redacted_thinking":
            return self.sealed({"type": "reasoning"}, block["data"])
        if kind in ("image", "document") and (found := self._file(block)):
            return found
        if kind in ("document", "search_result"):
            return self.marked(as_text(block), {"json": True})
        if kind.endswith("tool_use"):
            call = self.builder.call(
                block["name"], raw_json(block.get("input", {})), block.get("id")
            )
            usual = ("type",) if kind == "tool_use" else ()
            return self.marked(call, without(block, "name", "input", *usual))
        if kind.endswith("tool_result"):
            return self._result(block)
        if kind == "compaction" and string(block.get("content")):
            member = "signature" if block.get("signature") else "encrypted_content"
            part = self.marked(as_text(block["content"]), without(block, "content", member))
            if member != "signature" and block.get(member):
                self.marked(part, {"field": member})
            return self.sealed(part, block.get(member))
        # The SDK cannot name a member `from`.
        return self.unknown({"from" if k == "from_" else k: v for k, v in block.items()})

    def _file(self, block: Json) -> Part | None:
        source, data = block["source"], without(block, "type", "source")
        kind = source.get("type")
        assumed = "image/*" if block["type"] == "image" else "application/pdf"
        if kind == "base64":
            part = file(data=source["data"], media_type=source.get("media_type"))
        elif kind == "url":
            part = file(uri=source["url"], media_type=assumed)
        elif kind == "file":
            part = file(uri=source["file_id"])
        elif kind == "text":
            part = file(data=source["data"].encode(errors="replace"), media_type="text/plain")
        else:
            return None
        if kind in ("file", "text"):
            data |= {"type": block["type"], "source": {"type": kind}}
        return self.marked(part, data)

    def _result(self, block: Json) -> Part:
        given = block.get("content")
        data = without(block, "content", "tool_use_id")
        failed = block.get("is_error") is True
        if block["type"] == "tool_result":
            data = without(data, "type", *(["is_error"] if failed else []))
        content: list[Part] = []
        if isinstance(given, list):
            content, data["content"] = self.pieces(given, self._piece)
        elif isinstance(given, dict):
            secret = {k: v for k, v in given.items() if k.startswith("encrypted_")}
            content, data["content"] = [as_text(without(given, *secret))], secret
            failed = failed or str(given.get("type")).endswith("_error")
        elif given is not None:
            content = [as_text(given)]
        part = self.builder.result(content, block.get("tool_use_id"), error=failed)
        if "call" not in part and "tool_use_id" in block:
            data["tool_use_id"] = block["tool_use_id"]
        return self.marked(part, data)

    def _piece(self, block: Json) -> Part:
        simple = block.get("type") in ("text", "image", "document")
        return self._block(block) if simple else {"type": "other"}


def _around_summary(parts: list[Part]) -> tuple[list[Part], Part | None, list[Part]]:
    """The parts before a message's last compaction block, the block, and those after it."""
    for place in reversed(range(len(parts))):
        if parts[place]["type"] == "text" and type_of(parts[place]) == "compaction":
            return parts[:place], parts[place], parts[place + 1 :]
    return [], None, parts


def usage_of(counts: Json) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=counts.get("cache_read_input_tokens"),
        cache_write=counts.get("cache_creation_input_tokens"),
        reasoning=members(counts.get("output_tokens_details")).get("thinking_tokens"),
        cache_apart=True,
    )

"""Reads a request, a list of messages or a response."""

from collections.abc import Iterable

from turnrec._core.errors import Error
from turnrec._core.types import Json, Part, Role
from turnrec._formats.anthropic.blocks import BlockReader, credit_fallbacks, usage_of
from turnrec._history.parts import without
from turnrec._history.vendor import type_of
from turnrec._import import Builder, Foreign, Original, Row, an_object, array, members, model
from turnrec._import.api import from_sdk, refuse_errors

_TOOLSET = "mcp_toolset_reference"


def split(original: Original) -> Iterable[Row]:
    return original.documents()


def build(material: Row, builder: Builder) -> None:
    reader = _Anthropic(builder)
    body = reader.unwrapped(material.value)
    body = members(body) if isinstance(body, dict) else Foreign(messages=body)
    if "messages" in body:
        reader.request(body)
    else:
        reader.missing_request()
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    refuse_errors(body)
    if not isinstance(body.get("content"), list) or body.get("role", "assistant") != "assistant":
        raise Error("this is not an Anthropic response, which has a list `content`")
    _Anthropic(builder).response(from_sdk(body))


class _Anthropic(BlockReader):
    def request(self, body: Foreign) -> None:
        self.addressed(body, "messages", "system", "tools")
        self.declare(self.tools(body.get("tools")))
        if system := self.content(body.get("system") or None):
            self._shape(system, Foreign(content=body["system"]), False)
            self.supplied("system", system)
        if members(body.get("thread")).get("previous_message_id"):  # The rest is on the server.
            self.builder.gap(meta={"missing": "thread"})
        before = None
        for given in self.each(body["messages"], "messages"):
            with self.builder.reading(what="message", of=given):
                message = an_object(given)
                seat, meta = self.seat(message.get("role"))
                parts = self.content(message.get("content"))
                if seat == "system":
                    parts = self._steering(parts, message)
                self._shape(parts, message, seat in (before, "system"))
                self._message(seat, parts, meta)
                before = seat

    def _steering(self, parts: list[Part], message: Foreign) -> list[Part]:
        """A system message may change the tools, and may have settings in place of content."""
        if not parts and message.get("output_config"):
            return [self.marked(Part(type="other"), {"type": "message"})]
        latest = None
        for block in map(members, array(message.get("content"))):
            tool = members(block.get("tool"))
            name = tool.get("server_name" if tool.get("type") == _TOOLSET else "name")
            named = [each for each in self.known if each["name"] == name]
            if tool.get("type") == "tool_definition":
                named = [each for p in self.tools([tool.get("definition")]) for each in p["tools"]]
            elif tool.get("type") not in ("tool_reference", _TOOLSET):
                named = []  # One tool of an MCP server is in no set.
            if block.get("type") == "tool_addition":
                latest = self.amended(added=named)
            elif block.get("type") == "tool_removal":
                latest = self.amended(removed=named)
        return [*parts, latest] if latest else parts

    def _shape(self, parts: list[Part], message: Foreign, apart: bool) -> None:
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
        results = [part for part in parts if part["type"] == "tool_result"]
        rest = [part for part in parts if part["type"] != "tool_result"]
        if results:
            self.supplied("tool", results)
        if rest or not results:
            self.supplied(seat, rest, meta)

    def response(self, body: Foreign) -> None:
        author = self.author(body.get("model"))
        parts = self.content(body["content"])
        credit_fallbacks(parts, author)
        counts = members(body.get("usage"))
        facts: Json = {"usage": usage_of(counts), "stop": body.get("stop_reason")}
        facts["meta"] = self.about(body, "content model stop_reason")
        before, summary, parts = _around_summary(parts)
        if before:
            self.builder.turn("assistant", author, before)
        if summary:
            steps = map(members, array(counts.get("iterations")))
            step = next((s for s in steps if s.get("type") == "compaction"), Foreign())
            meta = None if parts else facts["meta"]
            self.compacted(summary, author, usage=usage_of(step), meta=meta)
        if parts or not summary:
            self.builder.turn("assistant", author, parts, **facts)


def _around_summary(parts: list[Part]) -> tuple[list[Part], Part | None, list[Part]]:
    """The parts before a message's last compaction block, the block, and those after it."""
    for place in reversed(range(len(parts))):
        if parts[place]["type"] == "text" and type_of(parts[place]) == "compaction":
            return parts[:place], parts[place], parts[place + 1 :]
    return [], None, parts

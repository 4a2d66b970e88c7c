"""Reads a request, a list of messages or a response of Anthropic's API."""

from turnrec._core.errors import Error
from turnrec._core.types import Author, Json, Part, Role, Usage
from turnrec._formats.anthropic import PROFILE
from turnrec._history.parts import without
from turnrec._history.vendor import data_of, raw_json, type_of
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    file,
    members,
    model,
    string,
    usage,
)
from turnrec._import.api import Reader, from_sdk, refuse_errors
from turnrec._traits.shapes import at, objects, string_at

_TOOLSET = "mcp_toolset_reference"
# For each type of block, a member that such a block has.
_BLOCK_MEMBERS = {
    "text": "text",
    "image": "source",
    "document": "source",
    "search_result": "source",
    "thinking": "thinking",
    "redacted_thinking": "data",
    "container_upload": "file_id",
    "tool_reference": "tool_name",
}

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    reader = _MessagesReader(builder)
    body = reader.unwrapped(row.value)
    body = members(body) if isinstance(body, dict) else Foreign(messages=body)
    if "messages" in body:
        reader.request(body)
    else:
        reader.add_gap_for_request()
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    refuse_errors(body)
    if not isinstance(body.get("content"), list) or body.get("role", "assistant") != "assistant":
        raise Error("this is not an Anthropic response, which has a list `content`")
    _MessagesReader(builder).response(from_sdk(body))


def is_block(block: Json) -> bool:
    kind = string_at(block, "type")
    if kind == "text" and not block.keys() <= {"type", "text", "cache_control", "citations"}:
        return False
    if kind.endswith(("tool_use", "tool_result")):
        return "input" in block or "tool_use_id" in block
    return _BLOCK_MEMBERS.get(kind) in block


def is_tool(tool: Json) -> bool:
    dated = string_at(tool, "type").rpartition("_")[2].isdigit()  # As in `web_search_20250305`.
    return "input_schema" in tool or "mcp_server_name" in tool or (dated and "name" in tool)


def request(role: Role, blocks: list[Json]) -> Json:
    if role == "tool":
        blocks = [{"type": "tool_result", "content": blocks}]
    return {"messages": [{"role": role if role == "assistant" else "user", "content": blocks}]}


class BlockReader(Reader):
    """Reads Anthropic's content blocks, in a request, a response or an agent's log."""

    profile = PROFILE

    def content(self, content: object) -> list[Part]:
        if "fallback" not in [each.get("type") for each in objects(content)]:
            return self.parts(content, self._block)
        blocks = [members(each) for each in array(content)]
        end = max((n for n, each in enumerate(blocks) if each.get("type") == "fallback"), default=0)
        answered = [block.get("tool_use_id") for block in blocks] if end else []
        # Unanswered calls before a `fallback` block must never be run, so they become `other`.
        unrun = [b for b in blocks[:end] if _is_call(b) and b.get("id", "") not in answered]
        return self.parts(content, lambda b: self.other_part(b) if b in unrun else self._block(b))

    def tools(self, declared: object) -> list[Part]:
        return self.declarations(declared, lambda tool: [self.tool(tool, "input_schema")])

    def _block(self, block: Foreign) -> Part:
        kind = string(block.get("type")) or ("text" if "text" in block else "")
        if kind == "text":
            return self.with_vendor_data(as_text(block["text"]), without(block, "type", "text"))
        if kind == "thinking":
            thought: Part = {"type": "reasoning", "text": as_text(block["thinking"])["text"]}
            self.with_vendor_data(thought, without(block, "type", "thinking", "signature"))
            return self.with_opaque(thought, block.get("signature"))
        if kind == "redacted_thinking":
            hidden = self.with_vendor_data(Part(type="reasoning"), without(block, "type", "data"))
            return self.with_opaque(hidden, block["data"])
        if kind in ("image", "document") and (found := self._file(block)):
            return found
        if kind in ("document", "search_result"):
            return self.with_vendor_data(as_text(block), {"json": True})
        if _is_call(block):
            arguments = raw_json(block.get("input", {}))
            call = self.builder.call(block.get("name"), arguments, block.get("id"))
            usual = ("type",) if kind == "tool_use" else ()
            return self.with_vendor_data(call, without(block, "name", "input", *usual))
        if kind.endswith("tool_result"):
            return self._result(block)
        if kind == "compaction" and string(block.get("content")):
            member = "signature" if block.get("signature") else "encrypted_content"
            data = without(block, "content", member)
            if member != "signature" and block.get(member):
                data["field"] = member
            part = self.with_vendor_data(as_text(block["content"]), data)
            return self.with_opaque(part, block.get(member))
        renamed = {"from" if k == "from_" else k: v for k, v in block.items()}  # The SDK's name.
        return self.other_part(Foreign(renamed))

    def _file(self, block: Foreign) -> Part | None:
        source, data = block.an_object("source"), without(block, "type", "source")
        kind = source.get("type")
        assumed = "image/*" if block.get("type") == "image" else "application/pdf"
        if kind == "base64":
            part = file(data=source["data"], media_type=source.get("media_type"))
        elif kind == "url":
            part = file(uri=source["url"], media_type=assumed)
        elif kind == "file":
            part = file(uri=source["file_id"])
        elif kind == "text":
            encoded = source.a_string("data").encode(errors="replace")
            part = file(data=encoded, media_type="text/plain")
        else:
            return None
        if kind in ("file", "text"):
            data |= {"type": block["type"], "source": {"type": kind}}
        return self.with_vendor_data(part, data)

    def _result(self, block: Foreign) -> Part:
        given = block.get("content")
        data = without(block, "content", "tool_use_id")
        failed = block.get("is_error") is True
        if block["type"] == "tool_result":
            data = without(data, "type", "is_error") if failed else without(data, "type")
        failed = failed or block.get("status") == "failed"
        content: list[Part] = []
        if isinstance(given, list):
            content, data["content"] = self.result_content(given, self._result_block)
        elif isinstance(given, dict):
            encrypted = {k: v for k, v in given.items() if k.startswith("encrypted_")}
            content, data["content"] = [as_text(without(given, *encrypted))], encrypted
            failed = failed or str(given.get("type")).endswith("_error")
        elif given is not None:
            content = [as_text(given)]
        part = self.builder.result(content, block.get("tool_use_id"), error=failed)
        if "call" not in part and "tool_use_id" in block:
            data["tool_use_id"] = block["tool_use_id"]
        return self.with_vendor_data(part, data)

    def _result_block(self, block: Foreign) -> Part:
        """A block in a result. For an `other` part, `result_content` keeps the block as JSON."""
        simple = block.get("type") in ("text", "image", "document")
        return self._block(block) if simple else {"type": "other"}


def _is_call(block: Foreign) -> bool:
    return string_at(block, "type").endswith("tool_use")


def credit_fallbacks(reply: list[Part], author: Author) -> None:
    """Gives the parts before a `fallback` block the author that the block names."""
    earlier = None
    for part in reversed(reply):
        if part["type"] == "other" and type_of(part) == "fallback":
            name = at(data_of(part), "from", "model")
            earlier = model(name, "response", author.get("provider"))
        elif earlier and part["type"] != "tool_result" and type_of(part) != "compaction":
            part["author"], part["origin"] = earlier, "generated"


def usage_of(counts: Foreign) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=counts.get("cache_read_input_tokens"),
        cache_write=counts.get("cache_creation_input_tokens"),
        reasoning=at(counts, "output_tokens_details", "thinking_tokens"),
        cache_apart=True,  # `input_tokens` does not include the cached tokens.
    )


class _MessagesReader(BlockReader):
    def request(self, body: Foreign) -> None:
        self.store_settings(body, "messages", "system", "tools")
        self.declare(self.tools(body.get("tools")))
        if system := self.content(body.get("system") or None):
            self._keep_message_members(system, Foreign(content=body["system"]), False)
            self.add_request_turn("system", system)
        if at(body, "thread", "previous_message_id"):  # The rest is on the server.
            self.builder.gap(meta={"missing": "thread"})
        previous_role = None
        for given in self.elements(body["messages"], "messages"):
            with self.builder.reading(what="message", of=given):
                message = an_object(given)
                role, meta = self.role_for(message.get("role"))
                parts = self.content(message.get("content"))
                if role == "system" and not parts and message.get("output_config"):
                    # It has only settings, which need a part to hold them.
                    parts = [self.with_vendor_data(Part(type="other"), {"type": "message"})]
                elif role == "system":
                    parts = self._with_tool_changes(parts, message)
                self._keep_message_members(parts, message, role in (previous_role, "system"))
                self._add_message(role, parts, meta)
                previous_role = role

    def _with_tool_changes(self, parts: list[Part], message: Foreign) -> list[Part]:
        """A system message's parts, followed by the new set of tools if it changes the set."""
        latest = None
        for block in map(members, array(message.get("content"))):
            tool = members(block.get("tool"))
            name = tool.get("server_name" if tool.get("type") == _TOOLSET else "name")
            named = [each for each in self.known if each["name"] == name]
            if tool.get("type") == "tool_definition":
                named = [each for p in self.tools([tool.get("definition")]) for each in p["tools"]]
            elif tool.get("type") not in ("tool_reference", _TOOLSET):
                named = []  # An MCP server is declared whole, so one of its tools is not known.
            if block.get("type") == "tool_addition":
                latest = self.changed_tools(added=named)
            elif block.get("type") == "tool_removal":
                latest = self.changed_tools(removed=named)
        return [*parts, latest] if latest else parts

    def _keep_message_members(self, parts: list[Part], message: Foreign, separate: bool) -> None:
        """Puts a message's other members in the vendor data of its first part.

        `separate` says that an export must not join the message to the one before it.
        """
        rest = without(message, "role", "content")
        is_single_text = len(parts) == 1 and parts[0]["type"] == "text" and "vendor" not in parts[0]
        if is_single_text and isinstance(message.get("content"), list):
            rest["content"] = []  # Tells an export to write a list, and not a string.
        if parts and (rest or separate):
            self.with_vendor_data(parts[0], {"message": rest})

    def _add_message(self, role: Role, parts: list[Part], meta: Json | None) -> None:
        if role == "assistant":
            before, summary, parts = _split_at_summary(parts)
            if before:
                self.add_request_turn(role, before)
            if summary:
                self.add_server_summary(summary, model())
            if parts or not summary:
                self.add_request_turn(role, parts)
            return
        results = [part for part in parts if part["type"] == "tool_result"]
        rest = [part for part in parts if part["type"] != "tool_result"]
        if results:
            self.add_request_turn("tool", results)
        if rest or not results:
            self.add_request_turn(role, rest, meta)

    def response(self, body: Foreign) -> None:
        author = self.author(body.get("model"))
        parts = self.content(body["content"])
        credit_fallbacks(parts, author)
        counts = members(body.get("usage"))
        details: Json = {"usage": usage_of(counts), "stop": body.get("stop_reason")}
        details["meta"] = self.response_meta(body, "content model stop_reason")
        before, summary, parts = _split_at_summary(parts)
        if before:
            self.builder.turn("assistant", author, before)
        if summary:
            steps = map(members, array(counts.get("iterations")))
            step = next((s for s in steps if s.get("type") == "compaction"), Foreign())
            meta = None if parts else details["meta"]
            self.add_server_summary(summary, author, usage=usage_of(step), meta=meta)
        if parts or not summary:
            self.builder.turn("assistant", author, parts, **details)


def _split_at_summary(parts: list[Part]) -> tuple[list[Part], Part | None, list[Part]]:
    """The parts before a message's last compaction block, the block, and those after it."""
    for index in reversed(range(len(parts))):
        if parts[index]["type"] == "text" and type_of(parts[index]) == "compaction":
            return parts[:index], parts[index], parts[index + 1 :]
    return [], None, parts

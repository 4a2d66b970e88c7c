"""Writes the arguments of `messages.create`."""

from base64 import b64decode
from itertools import takewhile
from typing import Any

from turnrec._core.types import Json, Part, Tool
from turnrec._formats.anthropic import profile_for
from turnrec._formats.anthropic.check import AnthropicCheck
from turnrec._history.parts import only, without
from turnrec._history.vendor import json_object
from turnrec._import import members
from turnrec._render import Exported, Message, Selection, write
from turnrec._traits.shapes import string_at


def export(selection: Selection) -> Exported:
    return AnthropicWriter(selection, profile_for(selection.recipient), AnthropicCheck).export()


class AnthropicWriter(write.RequestWriter):
    portable = (
        *("title", "context", "citations", "encrypted_content"),
        *("strict", "defer_loading", "input_examples"),
    )

    def export(self) -> Exported:
        opening = list(takewhile(lambda m: m.role == "system" and not m.intact, self.messages))
        # The calls so far, by the `call` of their parts.
        self._calls: dict[str, Json] = {}
        self._provider_call_ids: set[str] = set()
        request: Json = {}
        if opening:
            blocks = [self._write_part(part, each) for each in opening for part in each.parts]
            request["system"] = self._content(blocks, self.message_members(opening[0].parts[0]))
        groups: list[tuple[Json, list[Json]]] = []
        for index, message in enumerate(self.messages[len(opening) :], len(opening)):
            role = "user" if message.role == "tool" else message.role
            verbatim = self.round_trip or role == "system"
            starts_message = verbatim and "message" in self.vendor_data(message.parts[0])
            if not groups or groups[-1][0]["role"] != role or starts_message:
                imported = self.message_members(message.parts[0]) if verbatim else {}
                groups.append((imported | {"role": role}, []))
            else:
                self.report_merge(message, self.messages[index - 1])
            groups[-1][1].extend(self._write_part(part, message) for part in self._ordered(message))
        messages = [self._message(imported, blocks) for imported, blocks in groups]
        request["messages"] = messages
        if self.tools:
            request["tools"] = [self._tool(tool) for tool in self.tools]
        return self.checked(request, messages)

    def _message(self, imported: Json, blocks: list[Json]) -> Json:
        """A message from its imported members and its blocks, with results first."""
        message = {"role": imported["role"]} | imported
        if blocks == [{"type": "message"}]:  # It has settings alone.
            return message
        # A call that stayed open may get its result after the user has spoken.
        blocks.sort(key=lambda block: block.get("type") != "tool_result")
        return message | {"content": self._content(blocks, imported)}

    def _content(self, blocks: list[Json], imported: Json) -> str | list[Json]:
        """The blocks, or a string for a single text that was not imported as a list."""
        only_text = len(blocks) == 1 and blocks[0].keys() == {"type", "text"}
        was_list = self.round_trip and "content" in imported
        return blocks[0]["text"] if only_text and not was_list else blocks

    def _ordered(self, message: Message) -> list[Part]:
        """The message's parts with its calls last, unless Claude wrote them in another order."""
        if message.intact or self.round_trip:
            return message.parts
        parts = sorted(
            message.parts, key=lambda p: p["type"] == "tool_call" and not self.run_by_provider(p)
        )
        if parts != message.parts:
            self.changes.add("order", message.entry, "calls were moved after the text beside them")
        return parts

    def _write_part(self, part: Part, message: Message) -> Json:
        data = self.vendor_data(part)
        match part["type"]:
            case "text" if message.framed and data.get("type") == "compaction":
                return self._compaction(part, data)
            case "text":
                if data.get("json") and (block := json_object(part["text"])):
                    return block
                stale = () if message.intact or self.round_trip else ("citations",)
                return self.block(_plain_block(part), data, message, stale=stale)
            case "reasoning" if "text" not in part:
                hidden = {"type": "redacted_thinking", "data": part["opaque"]["data"]}
                return self.block(hidden, data, message)
            case "reasoning":
                thought = {"type": "thinking", "thinking": part["text"]}
                return self.block(thought | {"signature": part["opaque"]["data"]}, data, message)
            case "file":
                source = _source(part, members(data.get("source")).get("type"))
                kind = data.get("type", "image" if write.is_image(part) else "document")
                return self.block({"type": kind, "source": source}, data, message)
            case "tool_call":
                return self._call(part, data, message)
            case "tool_result" if message.role == "assistant":
                return self._provider_result(part, data, message)
            case "tool_result":
                return self._result(part, data, message)
        return without(data, "message")

    def _compaction(self, part: Part, data: Json) -> Json:
        member = str(data.pop("field", "signature"))
        opaque = {member: part["opaque"]["data"]} if "opaque" in part else {}
        return without(data, "message") | {"content": part["text"]} | opaque

    def _call(self, part: Part, data: Json, message: Message) -> Json:
        if self.run_by_provider(part):
            call = without(data, "message") | only(_plain_block(part), "name", "input")
            self._provider_call_ids.add(str(call.get("id")))
        else:
            # The provider's call whose code made this one.
            caller = string_at(data, "caller", "tool_id")
            is_missing = caller and caller not in self._provider_call_ids
            stale = ("caller",) if is_missing and not self.round_trip else ()
            call = self.block(_plain_block(part), data, message, stale=stale)
        self._calls[part["call"]] = call
        return call

    def _provider_result(self, part: Part, data: Json, message: Message) -> Json:
        """The result of a tool that Anthropic ran, which stands in the assistant's message."""
        content: Any = self.result_blocks(part, "content", _plain_block, message)
        if content is None:
            text = "".join(block.get("text", "") for block in part["content"])
            imported = data.get("content")
            content = write.parse_object(text) | imported if isinstance(imported, dict) else text
        return without(data, "message") | {
            "tool_use_id": self._calls[part["call"]].get("id"),
            "content": content,
        }

    def _result(self, part: Part, data: Json, message: Message) -> Json:
        block, content = _plain_block(part), part["content"]
        listed = self.result_blocks(part, "content", _plain_block, message)
        if listed is not None and (self.round_trip or not any(map(write.is_blank, listed))):
            block["content"] = listed
        elif len(content) == 1 and content[0]["type"] == "text":
            text = content[0]["text"]
            block["content"] = text if self.round_trip or text.strip() else ""
        elif not block["content"]:
            del block["content"]
        # A result that a program has recorded has no vendor data.
        if not (self.round_trip and data):
            data = only(self._calls[part["call"]], "toolset_name") | data
        if "status" in data:  # It may not stand beside `is_error`.
            status_agrees = (data["status"] == "failed") == ("is_error" in block)
            block = without(block, "is_error") if status_agrees else block
            data = without(data, "is_error" if status_agrees else "status")
        return self.block(block, data, message, "content")

    def _tool(self, tool: Tool) -> Json:
        data = self.vendor_data(tool)
        if write.is_built_in(tool, data):
            return ({} if data.pop("json", None) else write.name_and_description(tool)) | data
        function = write.function_declaration(tool, "input_schema", needs_schema=True)
        return self.block(function, data, None)


def plain_blocks(parts: list[Part]) -> list[Json]:
    """Texts, files, calls and results as blocks, without blank text and any vendor's details."""
    return [_plain_block(part) for part in parts if not write.is_blank(part)]


def _plain_block(part: Part) -> Json:
    """A text, file, call or result as a block, without vendor data."""
    if part["type"] == "tool_call":
        arguments = write.parse_object(part["arguments"])
        return {"type": "tool_use", "id": part["call"], "name": part["name"], "input": arguments}
    if part["type"] == "tool_result":
        result: Json = {"type": "tool_result", "tool_use_id": part["call"]}
        result["content"] = plain_blocks(part["content"]) or ""
        return result | {"is_error": True} if part.get("error") else result
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    if "data" not in part and "uri" not in part:
        return {"type": "text", "text": part["name"]}
    return {"type": "image" if write.is_image(part) else "document", "source": _source(part, None)}


def _source(file: Part, kind: object) -> Json:
    """A file's `source`. `kind` is the type of the source that it was imported from, if any."""
    if "data" not in file:
        member = "file_id" if kind == "file" else "url"
        return {"type": "file" if kind == "file" else "url", member: file["uri"]}
    if kind == "text":
        text = b64decode(file["data"]).decode(errors="replace")
        return {"type": "text", "media_type": "text/plain", "data": text}
    return {"type": "base64", "media_type": file.get("media_type"), "data": file["data"]}

"""Writes the arguments of `messages.create`."""

from base64 import b64decode
from itertools import takewhile
from typing import Any

from turnrec._core.parts import only, without
from turnrec._core.types import Json, Part, Tool
from turnrec._core.vendor import json_object
from turnrec._formats.anthropic import PROFILE
from turnrec._formats.anthropic.check import AnthropicCheck
from turnrec._import import members
from turnrec._render import Exported, Message, Selection
from turnrec._render.write import Speller, described, is_image, parsed

_CITABLE: dict[str, type] = {"title": str, "context": str, "citations": dict}


def export(selection: Selection) -> Exported:
    return AnthropicSpeller(selection, PROFILE, AnthropicCheck).export()


class AnthropicSpeller(Speller):
    def export(self) -> Exported:
        opening = list(takewhile(lambda message: message.role == "system", self.messages))
        self._ids: Json = {}
        request: Json = {}
        if opening:
            blocks = [self._block(part, each) for each in opening for part in each.parts]
            request["system"] = self._content(blocks, self.enclosing(opening[0].parts[0]))
        groups: list[tuple[Json, list[Json]]] = []
        for place, message in enumerate(self.messages[len(opening) :], len(opening)):
            role = "user" if message.role == "tool" else message.role
            apart = self.exact and "message" in self.data(message.parts[0])
            if not groups or groups[-1][0]["role"] != role or apart:
                shape = self.enclosing(message.parts[0]) if self.exact else {}
                groups.append((shape | {"role": role}, []))
            else:
                self.merging(message, self.messages[place - 1])
            groups[-1][1].extend(self._block(part, message) for part in self._ordered(message))
        messages = [
            {"role": shape["role"]} | shape | {"content": self._content(blocks, shape)}
            for shape, blocks in groups
        ]
        request["messages"] = messages
        if self.tools:
            request["tools"] = [self._tool(tool) for tool in self.tools]
        return self.checked(request, messages)

    def _content(self, blocks: list[Json], shape: Json) -> str | list[Json]:
        lone = len(blocks) == 1 and blocks[0].keys() == {"type", "text"}
        return blocks[0]["text"] if lone and not (self.exact and "content" in shape) else blocks

    def _ordered(self, message: Message) -> list[Part]:
        """Calls go last, except in a reply that Claude wrote in that order."""
        if message.intact or self.exact:
            return message.parts
        parts = sorted(
            message.parts, key=lambda p: p["type"] == "tool_call" and not self.run_by_provider(p)
        )
        if parts != message.parts:
            self.changes.add("order", message.entry, "calls were moved after the text beside them")
        return parts

    def _block(self, part: Part, message: Message) -> Json:
        data = self.data(part)
        match part["type"]:
            case "text" if message.framed and data.get("type") == "compaction":
                return self._compaction(part, data)
            case "text":
                if data.get("json") and (block := json_object(part["text"])):
                    return block
                safe: dict[str, type] = {"citations": list} if message.intact else {}
                return _plain(part) | self.extras(data, message, safe, "type")
            case "reasoning" if "text" not in part:
                return {"type": "redacted_thinking", "data": part["opaque"]["data"]}
            case "reasoning":
                signature = part["opaque"]["data"]
                return {"type": "thinking", "thinking": part["text"], "signature": signature}
            case "file":
                source = _source(part, members(data.get("source")).get("type"))
                kind = data.get("type", "image" if is_image(part) else "document")
                safe = dict(_CITABLE) if kind == "document" else {}
                extras = self.extras(data, message, safe, "type", "source")
                return {"type": kind, "source": source} | extras
            case "tool_call":
                if self.run_by_provider(part):
                    self._ids[part["call"]] = data.get("id")
                    return without(data, "message") | only(_plain(part), "name", "input")
                return _plain(part) | self.extras(data, message, {"caller": dict}, "id", "type")
            case "tool_result" if message.role == "assistant":
                return self._hosted_result(part, data)
            case "tool_result":
                return self._result(part, data, message)
        return without(data, "message")

    def _compaction(self, part: Part, data: Json) -> Json:
        member = str(data.pop("field", "signature"))
        sealed = {member: part["opaque"]["data"]} if "opaque" in part else {}
        return without(data, "message") | {"content": part["text"]} | sealed

    def _hosted_result(self, part: Part, data: Json) -> Json:
        content: Any = self.pieces(part, "content", _plain)
        if content is None:
            words = "".join(piece.get("text", "") for piece in part["content"])
            shape = data.get("content")
            content = parsed(words) | shape if isinstance(shape, dict) else words
        return without(data, "message") | {
            "tool_use_id": self._ids[part["call"]],
            "content": content,
        }

    def _result(self, part: Part, data: Json, message: Message) -> Json:
        block, content = _plain(part), part["content"]
        if (listed := self.pieces(part, "content", _plain)) is not None and (
            self.exact or all(piece.get("text", "x").strip() for piece in listed)
        ):
            block["content"] = listed
        elif len(content) == 1 and content[0]["type"] == "text":
            block["content"] = (
                content[0]["text"] if self.exact or content[0]["text"].strip() else ""
            )
        elif not block["content"]:
            del block["content"]
        extras = self.extras(data, message, {}, "type", "content", "tool_use_id")
        return block | extras | only(block, "is_error")

    def _tool(self, tool: Tool) -> Json:
        data = self.data(tool)
        if "schema" not in tool and data.get("type") not in (None, "function"):
            return ({} if data.pop("json", None) else described(tool)) | data
        schema = (
            parsed(tool["schema"]) if "schema" in tool else {"type": "object", "properties": {}}
        )
        safe = {"strict": bool, "defer_loading": bool, "input_examples": list}
        return described(tool) | {"input_schema": schema} | self.extras(data, None, safe)


def plain_blocks(parts: list[Part]) -> list[Json]:
    """Texts, files, calls and results as blocks, without blank text and any vendor's details."""
    return [_plain(part) for part in parts if part.get("text", "x").strip()]


def _plain(part: Part) -> Json:
    if part["type"] == "tool_call":
        call = {"id": part["call"], "name": part["name"], "input": parsed(part["arguments"])}
        return {"type": "tool_use"} | call
    if part["type"] == "tool_result":
        result: Json = {"type": "tool_result", "tool_use_id": part["call"]}
        result["content"] = plain_blocks(part["content"]) or ""
        return result | {"is_error": True} if part.get("error") else result
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    if "data" not in part and "uri" not in part:
        return {"type": "text", "text": part["name"]}
    return {"type": "image" if is_image(part) else "document", "source": _source(part, None)}


def _source(file: Part, kind: object) -> Json:
    if "data" not in file:
        member = "file_id" if kind == "file" else "url"
        return {"type": "file" if kind == "file" else "url", member: file["uri"]}
    if kind == "text":
        words = b64decode(file["data"]).decode(errors="replace")
        return {"type": "text", "media_type": "text/plain", "data": words}
    return {"type": "base64", "media_type": file.get("media_type"), "data": file["data"]}

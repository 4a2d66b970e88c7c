"""Writes the arguments of `responses.create`."""

from collections.abc import Iterator
from typing import Any

from turnrec._core.parts import without
from turnrec._core.types import Json, Part, Tool
from turnrec._core.vendor import json_object
from turnrec._formats.openai_responses import CLIENT_CALLS, PROFILE
from turnrec._formats.openai_responses.check import ResponsesCheck
from turnrec._render import Exported, Message, Selection
from turnrec._render.write import Speller, data_url, described, is_image, joined, parsed


def export(selection: Selection) -> Exported:
    return ResponsesSpeller(selection, PROFILE, ResponsesCheck).export()


class ResponsesSpeller(Speller):
    def export(self) -> Exported:
        request: Json = {}
        messages = self.messages
        first = messages[0] if messages else None
        as_message = first and self.exact and "message" in self.data(first.parts[0])
        if first and first.role == "system" and not as_message and _all_text(first.parts):
            request["instructions"], messages = joined(first.parts), messages[1:]
        self._items: list[Json] = []
        self._types: dict[str, str] = {}
        for place, message in enumerate(messages):
            after = messages[place + 1].parts if place + 1 < len(messages) else []
            self._results = {part["call"]: part for part in after if "call" in part}
            for parts in self._runs(message):
                self._add(parts, message)
        request["input"] = self._items
        if self.tools:
            request["tools"] = [self._tool(tool) for tool in self.tools]
        return self.checked(request, self._items)

    def _runs(self, message: Message) -> Iterator[list[Part]]:
        """The parts of each item: those of one message together, and any other alone."""
        run: list[Part] = []
        for part in message.parts:
            inside = self._is_content(part)
            if run and (not inside or "message" in self.data(part)):
                yield run
                run = []
            if inside:
                run.append(part)
            else:
                yield [part]
        if run:
            yield run

    def _is_content(self, part: Part) -> bool:
        return part["type"] in ("text", "file") or self.data(part).get("field") == "content"

    def _add(self, parts: list[Part], message: Message) -> None:
        part, data = parts[0], self.data(parts[0])
        if self._is_content(part):
            item = self._message(parts, message)
        elif part["type"] == "reasoning":
            item = self._reasoning(part, data, message)
        elif part["type"] == "tool_call":
            item = self._call(part, data, message)
        elif part["type"] == "other":
            item = {"type": "compaction"} | data if message.framed else data
            if "opaque" in part:
                item["encrypted_content"] = part["opaque"]["data"]
        elif message.role == "tool":
            item = self._output(part, data, message)
        else:  # The picture that a hosted tool drew.
            for file in part["content"]:
                self._items[-1]["result"] = file.get("data")
            return
        self._items.append(item)

    def _message(self, parts: list[Part], message: Message) -> Json:
        shape, role = self.enclosing(parts[0]), message.role
        replied, named = role == "assistant", "id" in shape
        # An id names a stored message, which has to be given whole, and behind its reasoning.
        stored = replied and named and message.intact
        as_it_came = self.exact and ("content" in shape or not named)
        if as_it_came and (stored or not (replied and named)):
            item, listed = {"role": role} | shape, "content" in shape
        else:
            safe: dict[str, type] = {"phase": str} if replied else {}
            safe |= {"id": str, "status": str} if stored else {}
            item = {"role": role} | ({"type": "message", "status": "completed"} if stored else {})
            item |= self.safe(shape, message, safe, "role", "content", "type")
            listed = stored
        if not listed and _all_text(parts) and (len(parts) == 1 or replied):
            return item | {"content": joined(parts)}
        pieces = [self._piece(part, message) for part in parts]
        for piece in () if as_it_came else pieces:
            if piece["type"] == "output_text":
                piece.setdefault("annotations", [])
        return item | {"content": pieces}

    def _piece(self, part: Part, message: Message | None = None) -> Json:
        data = self.data(part)
        if part["type"] == "other":
            return without(data, "message", "field")
        piece: Json
        if part["type"] == "text":
            if message is None or message.role != "assistant":
                piece = {"type": "input_text", "text": part["text"]}
            elif data.get("type") == "refusal":
                piece = {"type": "refusal", "refusal": part["text"]}
            else:
                piece = {"type": "output_text", "text": part["text"]}
            return piece | self.extras(data, message, {"annotations": list}, "type")
        image = data["type"] == "input_image" if "type" in data else is_image(part)
        piece = {"type": "input_image" if image else "input_file"}
        if data.get("field") == "file_id":
            piece["file_id"] = part.get("uri")
        else:
            member = "image_url" if image else "file_data" if "data" in part else "file_url"
            piece[member] = data_url(part)
        if image and not (self.exact and data):
            piece["detail"] = "auto"
        if not image and ("data" in part or (self.exact and "name" in part)):
            piece["filename"] = part.get("name", "document.pdf")
        return piece | self.extras(data, message, {"detail": str}, "type")

    def _reasoning(self, part: Part, data: Json, message: Message) -> Json:
        item: Json = {"type": "reasoning"}
        item |= self.extras(data, message, {"id": str}, "type", "summary", "content", "status")
        if self.exact and "status" in data:
            item["status"] = data["status"]
        words = part.get("text", "")
        item["summary"] = [{"type": "summary_text", "text": words}] if words else []
        lengths = {name: data[name] for name in ("summary", "content") if name in data}
        sizes: list[Any] = [
            n for each in lengths.values() for n in (each if type(each) is list else [None])
        ]
        if all(type(n) is int for n in sizes) and sum(sizes) + 2 * len(sizes[1:]) == len(words):
            start = 0
            for name, each in lengths.items():
                item[name] = []
                for size in each:
                    kind = "summary_text" if name == "summary" else "reasoning_text"
                    item[name].append({"type": kind, "text": words[start : start + size]})
                    start += size + 2
            if "summary" not in lengths and lengths:
                item["summary"] = []
        if "opaque" in part:
            item["encrypted_content"] = part["opaque"]["data"]
        return item

    def _call(self, part: Part, data: Json, message: Message) -> Json:
        kind = data.get("type")
        if self.run_by_provider(part):
            return parsed(part["arguments"]) | without(data, "json")
        item: Json
        if kind == "custom_tool_call":
            item = {"name": part["name"], "input": part["arguments"]}
        elif data.get("json") and message.intact and self._answered_in_kind(part, str(kind)):
            item = parsed(part["arguments"])
        else:
            if kind not in (None, "function_call"):
                self.changes.add(
                    "call", message.entry, "a built-in tool's call goes as a function's"
                )
                data = {}
            kind, item = "function_call", {"name": part["name"], "arguments": part["arguments"]}
        self._types[part["call"]] = str(kind)
        safe = {"namespace": str, "status": str} | ({"id": str} if message.intact else {})
        extras = self.extras(data, message, safe, "type", "call_id")
        if not message.intact:  # An item's id asks for the reasoning that came with it.
            extras.pop("id", None)
        return {"type": kind, "call_id": part["call"]} | item | extras

    def _answered_in_kind(self, call: Part, kind: str) -> bool:
        """Whether a call of a built-in tool has a result in that tool's own shape."""
        result = self._results.get(call["call"])
        if result is None:
            return kind in CLIENT_CALLS
        data, content = self.data(result), result["content"]
        return (
            data.get("type") == f"{kind}_output"
            and len(content) == 1
            and (content[0]["type"] == "file" or json_object(content[0]["text"]) is not None)
        )

    def _output(self, part: Part, data: Json, message: Message) -> Json:
        kind, content = self._types[part["call"]], part["content"]
        item: Json = {"type": f"{kind}_output", "call_id": part["call"]}
        if kind not in ("function_call", "custom_tool_call"):
            item = without(data, "json") | item
            if content[0]["type"] == "text":
                return parsed(content[0]["text"]) | item
            return item | {
                "output": {"type": "computer_screenshot", "image_url": data_url(content[0])}
            }
        output: Any = self.pieces(part, "output", self._piece) if self.exact else None
        if output is None:
            output = joined(content) if _all_text(content) else [self._piece(c) for c in content]
        return (
            item | {"output": output} | self.extras(data, message, {}, "type", "output", "call_id")
        )

    def _tool(self, tool: Tool) -> Json:
        data = self.data(tool)
        if "schema" not in tool and data.get("type") not in (None, "function"):
            named = not data.pop("json", None) and tool["name"] != data["type"]
            return (described(tool) if named else {}) | data
        schema = (
            parsed(tool["schema"]) if "schema" in tool else {"type": "object", "properties": {}}
        )
        declared = {"type": "function"} | described(tool) | {"parameters": schema}
        # Left out, it would mean true, and most schemas would then be refused or narrowed.
        strict = {} if self.exact and "vendor" in tool and data else {"strict": False}
        return declared | strict | self.extras(data, None, {"strict": bool}, "type")


def _all_text(parts: list[Part]) -> bool:
    return all(part["type"] == "text" for part in parts)

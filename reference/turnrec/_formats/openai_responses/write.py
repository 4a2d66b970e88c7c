"""Writes the arguments of `responses.create`."""

from collections.abc import Iterator
from typing import Any

from turnrec._core.types import Json, Part, Tool
from turnrec._formats.openai_responses import PROFILE, output_type
from turnrec._formats.openai_responses.check import ResponsesCheck
from turnrec._history.parts import only, without
from turnrec._history.vendor import json_object, namespace_of
from turnrec._import import members
from turnrec._render import Exported, Message, Selection
from turnrec._render.write import Speller, data_url, described, is_bare, is_image, joined, parsed
from turnrec._traits.shapes import word


def export(selection: Selection) -> Exported:
    return ResponsesSpeller(selection, PROFILE, ResponsesCheck).export()


class ResponsesSpeller(Speller):
    needless = ("logprobs",)
    common = ("id", "status", "phase", "namespace", "annotations", "detail", "strict")

    def export(self) -> Exported:
        request: Json = {}
        messages = self.messages
        first = messages[0] if messages else None
        as_message = first and self.exact and "message" in self.data(first.parts[0])
        if first and first.role == "system" and not as_message and _all_text(first.parts):
            request["instructions"], messages = joined(first.parts), messages[1:]
        self._items: list[Json] = []
        # The calls so far, by the `call` of their parts, and the ids of the programs.
        self._calls: dict[str, Json] = {}
        self._programs: set[str] = set()
        for place, message in enumerate(messages):
            after = messages[place + 1].parts if place + 1 < len(messages) else []
            self._results = {part["call"]: part for part in after if "call" in part}
            for parts in self._runs(message):
                self._add(parts, message)
        request["input"] = self._items
        if self.tools:
            request["tools"] = self._declarations()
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
            if self._is_out_of_place(data, message):
                self.changes.add(
                    "other", message.entry, "an item that no longer holds was left out"
                )
                return
            if data.get("type") == "program":
                self._programs.add(word(data, "call_id"))
            item = {"type": "compaction"} | data if message.framed else data
            if "opaque" in part:
                item["encrypted_content"] = part["opaque"]["data"]
        elif message.role == "tool" or word(data, "type").endswith("_output"):
            item = self._output(part, data, message)
        else:  # The picture that a hosted tool drew.
            for file in part["content"]:
                self._items[-1]["result"] = file.get("data")
            return
        self._items.append(item)

    def _is_out_of_place(self, item: Json, message: Message) -> bool:
        if self.exact:
            return False
        if item.get("type") == "program_output":
            return word(item, "call_id") not in self._programs
        return item.get("type") == "compaction_trigger" and message is not self.messages[-1]

    def _message(self, parts: list[Part], message: Message) -> Json:
        shape, role = self.enclosing(parts[0]), message.role
        replied, named = role == "assistant", "id" in shape
        # An id names a stored message, which has to be given whole, and behind its reasoning.
        stored = replied and named and message.intact
        as_it_came = self.exact and ("content" in shape or not named)
        if as_it_came and (stored or not (replied and named)):
            item, listed = {"role": role} | shape, "content" in shape
        else:
            stale = [*(() if stored else ("id", "status")), *(() if replied else ("phase",))]
            item = self.spelt({"role": role}, shape, message, "content", "type", stale=stale)
            item = {"type": "message", "status": "completed"} | item if stored else item
            listed = stored
        if not listed and replied and _all_text(parts):
            return item | {"content": joined(parts)}
        pieces = [self._piece(part, message) for part in parts]
        if not listed and len(pieces) == 1 and is_bare(pieces):
            return item | {"content": joined(parts)}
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
            return self.spelt(piece, data, message)
        audio = part.get("media_type", "").startswith("audio/")
        usual = "input_image" if is_image(part) else "input_audio" if audio else "input_file"
        kind = word(data, "type") or usual
        piece = {"type": kind}
        if data.get("field") == "file_id":
            piece["file_id"] = part.get("uri")
        elif kind == "input_file":
            piece["file_data" if "data" in part else "file_url"] = data_url(part)
        else:
            piece["image_url" if kind == "input_image" else "audio_url"] = data_url(part)
        if kind == "input_file" and ("data" in part or (self.exact and "name" in part)):
            piece["filename"] = part.get("name", "document.pdf")
        piece = self.spelt(piece, data, message)
        if kind == "input_image" and not (self.exact and data):
            piece.setdefault("detail", "auto")
        return piece

    def _reasoning(self, part: Part, data: Json, message: Message) -> Json:
        item = self.spelt({"type": "reasoning"}, data, message, "summary", "content", "status")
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
        kind = word(data, "type") or "function_call"
        said = parsed(part["arguments"])
        said = {"arguments": said} if data.get("field") == "arguments" else said
        if self.run_by_provider(part):
            self._calls[part["call"]] = said | without(data, "json", "field")
            return self._calls[part["call"]]
        if kind == "custom_tool_call":
            said = {"name": part["name"], "input": part["arguments"]}
            # A response has a `status` here, and a request has none.
            replied = message.entry and message.entry.get("origin") == "generated"
            data = without(data, "status") if replied or not self.exact else data
        elif kind == "function_call" or not (message.intact and self._answered_in_kind(part, kind)):
            if kind != "function_call":
                self.changes.add(
                    "call", message.entry, "a built-in tool's call goes as a function's"
                )
                data = {}
            kind, said = "function_call", {"name": part["name"], "arguments": part["arguments"]}
        # An item's id asks for the reasoning that came with it.
        stale = [*(() if message.intact else ("id",)), *self._lost_caller(data)]
        item = self.spelt(
            {"type": kind, "call_id": part["call"]} | said, data, message, stale=stale
        )
        self._calls[part["call"]] = item
        return item

    def _lost_caller(self, data: Json) -> list[str]:
        program = word(data, "caller", "caller_id")
        return ["caller"] if program and program not in self._programs and not self.exact else []

    def _answered_in_kind(self, call: Part, kind: str) -> bool:
        """Whether a call of a built-in tool has no result, or one in that tool's own shape."""
        result = self._results.get(call["call"])
        if result is None:
            return True
        data, content = self.data(result), result["content"]
        return (
            data.get("type") == output_type(kind)
            and len(content) == 1
            and (content[0]["type"] == "file" or json_object(content[0]["text"]) is not None)
        )

    def _output(self, part: Part, data: Json, message: Message) -> Json:
        call, content = self._calls[part["call"]], part["content"]
        item: Json = {"type": output_type(call["type"]), "call_id": call.get("call_id")}
        # A result that a program has recorded has no vendor data.
        if word(call, "caller", "caller_id") and not (self.exact and data):
            data = only(call, "caller") | data
        if call["type"] in ("function_call", "custom_tool_call"):
            listed = self.pieces(part, "output", self._piece, message)
            item["output"] = listed
            if listed is None or (not self.exact and is_bare(listed)):
                texts = _all_text(content)
                item["output"] = joined(content) if texts else list(map(self._piece, content))
            # Those of a built-in tool's output are of another type.
            if data.get("type"):
                return item
            stale = [*(() if self.exact else ("id", "status")), *self._lost_caller(data)]
            return self.spelt(item, data, message, stale=stale)
        if data.get("field") == "id":
            item["id"] = item.pop("call_id")
        if content[0]["type"] == "text":
            item = parsed(content[0]["text"]) | item
        else:
            shot = {"type": "computer_screenshot", "image_url": data_url(content[0])}
            item["output"] = self.spelt(shot, members(data.get("output")), message)
        return self.spelt(item, data, message, stale=self._lost_caller(data))

    def _declarations(self) -> list[Json]:
        declared: list[Json] = []
        groups: dict[str, list[Json]] = {}
        for tool in self.tools:
            data = self.data(tool)
            group = namespace_of(tool) if data else ""
            if group and group not in groups:
                shape = {"type": "namespace", "name": group, "tools": groups.setdefault(group, [])}
                declared.append(self.enclosing(tool) | shape)
            groups.get(group, declared).append(self._tool(tool, without(data, "namespace")))
        return declared

    def _tool(self, tool: Tool, data: Json) -> Json:
        if data.get("json") or (
            "schema" not in tool and data.get("type") not in (None, "function")
        ):
            named = not data.get("json") and tool["name"] != data["type"]
            return (described(tool) if named else {}) | without(data, "json", "message")
        declared = {"type": "function"} | described(tool)
        if "schema" in tool or not (self.exact and "parameters" in data):
            empty = {"type": "object", "properties": {}}
            declared["parameters"] = parsed(tool["schema"]) if "schema" in tool else empty
        declared = self.spelt(declared, data, None, *["parameters"] * (not self.exact))
        if not (self.exact and data) and "message" not in data:  # A namespace's needs none.
            # Left out, it would mean true, and most schemas would then be refused or narrowed.
            declared.setdefault("strict", False)
        return declared


def _all_text(parts: list[Part]) -> bool:
    return all(part["type"] == "text" for part in parts)

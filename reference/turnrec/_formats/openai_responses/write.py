"""Writes the arguments of `responses.create`."""

from collections.abc import Iterator
from typing import Any

from turnrec._core.types import Json, Part, Tool
from turnrec._formats.openai_responses import PROFILE, output_type
from turnrec._formats.openai_responses.check import ResponsesCheck
from turnrec._history.parts import only, without
from turnrec._history.vendor import json_object, namespace_of
from turnrec._import import members
from turnrec._render import Exported, Message, Selection, write
from turnrec._traits.shapes import string_at


def export(selection: Selection) -> Exported:
    return ResponsesWriter(selection, PROFILE, ResponsesCheck).export()


class ResponsesWriter(write.RequestWriter):
    needless = ("logprobs",)
    portable = ("id", "status", "phase", "namespace", "annotations", "detail", "strict")

    def export(self) -> Exported:
        request: Json = {}
        messages = self.messages
        first = messages[0] if messages else None
        as_message = first and self.round_trip and "message" in self.vendor_data(first.parts[0])
        if first and first.role == "system" and not as_message and _all_text(first.parts):
            request["instructions"], messages = write.join_texts(first.parts), messages[1:]
        self._items: list[Json] = []
        # The calls so far, by the `call` of their parts, and the ids of the programs.
        self._calls: dict[str, Json] = {}
        self._programs: set[str] = set()
        for index, message in enumerate(messages):
            after = messages[index + 1].parts if index + 1 < len(messages) else []
            self._results = {part["call"]: part for part in after if "call" in part}
            for parts in self._parts_by_item(message):
                self._add_item(parts, message)
        request["input"] = self._items
        if self.tools:
            request["tools"] = self._declarations()
        return self.checked(request, self._items)

    def _parts_by_item(self, message: Message) -> Iterator[list[Part]]:
        """The parts for each input item: a run of content together, and any other part alone."""
        run: list[Part] = []
        for part in message.parts:
            inside = self._is_content(part)
            if run and (not inside or "message" in self.vendor_data(part)):
                yield run
                run = []
            if inside:
                run.append(part)
            else:
                yield [part]
        if run:
            yield run

    def _is_content(self, part: Part) -> bool:
        return part["type"] in ("text", "file") or self.vendor_data(part).get("field") == "content"

    def _add_item(self, parts: list[Part], message: Message) -> None:
        part, data = parts[0], self.vendor_data(parts[0])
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
                self._programs.add(string_at(data, "call_id"))
            item = {"type": "compaction"} | data if message.framed else data
            if "opaque" in part:
                item["encrypted_content"] = part["opaque"]["data"]
        elif message.role == "tool" or string_at(data, "type").endswith("_output"):
            item = self._output(part, data, message)
        else:  # An image that a provider-run tool generated.
            for file in part["content"]:
                self._items[-1]["result"] = file.get("data")
            return
        self._items.append(item)

    def _is_out_of_place(self, item: Json, message: Message) -> bool:
        """Whether it is the output of a program that is not sent, or an old compaction trigger."""
        if self.round_trip:
            return False
        if item.get("type") == "program_output":
            return string_at(item, "call_id") not in self._programs
        return item.get("type") == "compaction_trigger" and message is not self.messages[-1]

    def _message(self, parts: list[Part], message: Message) -> Json:
        imported, role = self.message_members(parts[0]), message.role
        is_reply, named = role == "assistant", "id" in imported
        # An id names a stored message, which has to be sent whole, after its reasoning.
        stored = is_reply and named and message.intact
        verbatim = self.round_trip and ("content" in imported or not named)
        if verbatim and (stored or not (is_reply and named)):
            item, as_list = {"role": role} | imported, "content" in imported
        else:
            stale = [] if stored else ["id", "status"]
            if not is_reply:
                stale.append("phase")
            item = self.block({"role": role}, imported, message, "content", "type", stale=stale)
            item = {"type": "message", "status": "completed"} | item if stored else item
            as_list = stored
        if not as_list and is_reply and _all_text(parts):
            return item | {"content": write.join_texts(parts)}
        blocks = [self._content_block(part, message) for part in parts]
        if not as_list and len(blocks) == 1 and write.is_plain_text(blocks):
            return item | {"content": write.join_texts(parts)}
        for block in blocks:
            if block["type"] == "output_text" and not verbatim:
                block.setdefault("annotations", [])
        return item | {"content": blocks}

    def _content_block(self, part: Part, message: Message | None = None) -> Json:
        data = self.vendor_data(part)
        if part["type"] == "other":
            return without(data, "message", "field")
        block: Json
        if part["type"] == "text":
            if message is None or message.role != "assistant":
                block = {"type": "input_text", "text": part["text"]}
            elif data.get("type") == "refusal":
                block = {"type": "refusal", "refusal": part["text"]}
            else:
                block = {"type": "output_text", "text": part["text"]}
            return self.block(block, data, message)
        audio = part.get("media_type", "").startswith("audio/")
        usual = "input_image" if write.is_image(part) else "input_audio" if audio else "input_file"
        kind = string_at(data, "type") or usual
        block = {"type": kind}
        if data.get("field") == "file_id":
            block["file_id"] = part.get("uri")
        elif kind == "input_file":
            block["file_data" if "data" in part else "file_url"] = write.data_url(part)
        else:
            block["image_url" if kind == "input_image" else "audio_url"] = write.data_url(part)
        if kind == "input_file" and ("data" in part or (self.round_trip and "name" in part)):
            block["filename"] = part.get("name", "document.pdf")
        block = self.block(block, data, message)
        if kind == "input_image" and not (self.round_trip and data):
            block.setdefault("detail", "auto")
        return block

    def _reasoning(self, part: Part, data: Json, message: Message) -> Json:
        item = self.block({"type": "reasoning"}, data, message, "summary", "content", "status")
        if self.round_trip and "status" in data:
            item["status"] = data["status"]
        text = part.get("text", "")
        item["summary"] = [{"type": "summary_text", "text": text}] if text else []
        # The import joined the texts with blank lines, and kept their lengths to split them by.
        lengths = {name: data[name] for name in ("summary", "content") if name in data}
        sizes: list[Any] = [
            n for each in lengths.values() for n in (each if type(each) is list else [None])
        ]
        if all(type(n) is int for n in sizes) and sum(sizes) + 2 * len(sizes[1:]) == len(text):
            start = 0
            for name, each in lengths.items():
                item[name] = []
                for size in each:
                    kind = "summary_text" if name == "summary" else "reasoning_text"
                    item[name].append({"type": kind, "text": text[start : start + size]})
                    start += size + 2
            if "summary" not in lengths and lengths:
                item["summary"] = []
        if "opaque" in part:
            item["encrypted_content"] = part["opaque"]["data"]
        return item

    def _call(self, part: Part, data: Json, message: Message) -> Json:
        kind = string_at(data, "type") or "function_call"
        body = write.parse_object(part["arguments"])
        if data.get("field") == "arguments":
            body = {"arguments": body}
        if self.run_by_provider(part):
            self._calls[part["call"]] = body | without(data, "json", "field")
            return self._calls[part["call"]]
        if kind == "custom_tool_call":
            body = {"name": part["name"], "input": part["arguments"]}
            # A response has a `status` here, and a request has none.
            is_reply = message.entry and message.entry.get("origin") == "generated"
            data = without(data, "status") if is_reply or not self.round_trip else data
        elif kind == "function_call" or not self._stays_built_in(part, kind, message):
            if kind != "function_call":
                self.changes.add(
                    "call", message.entry, "a built-in tool's call goes as a function's"
                )
                data = {}
            kind, body = "function_call", only(dict(part), "name", "arguments")
        # With an item's id, the API also demands the reasoning that came with that item.
        stale = self._stale_caller(data)
        if not message.intact:
            stale.append("id")
        item = self.block(
            {"type": kind, "call_id": part["call"]} | body, data, message, stale=stale
        )
        self._calls[part["call"]] = item
        return item

    def _stale_caller(self, data: Json) -> list[str]:
        """Names the member `caller` if it points to a program that this request lacks."""
        program = string_at(data, "caller", "caller_id")
        is_missing = program and program not in self._programs
        return ["caller"] if is_missing and not self.round_trip else []

    def _stays_built_in(self, call: Part, kind: str, message: Message) -> bool:
        """Whether a built-in tool's call is intact, and any result has that tool's own shape."""
        result = self._results.get(call["call"])
        if result is None or not message.intact:
            return message.intact
        data, content = self.vendor_data(result), result["content"]
        return (
            data.get("type") == output_type(kind)
            and len(content) == 1
            and (content[0]["type"] == "file" or json_object(content[0]["text"]) is not None)
        )

    def _output(self, part: Part, data: Json, message: Message) -> Json:
        """A result as the output item that its call's type needs."""
        call, content = self._calls[part["call"]], part["content"]
        item: Json = {"type": output_type(call["type"]), "call_id": call.get("call_id")}
        # A result that a program has recorded has no vendor data.
        if string_at(call, "caller", "caller_id") and not (self.round_trip and data):
            data = only(call, "caller") | data
        if call["type"] in ("function_call", "custom_tool_call"):
            blocks = self.result_blocks(part, "output", self._content_block, message)
            if blocks is not None and (self.round_trip or not write.is_plain_text(blocks)):
                item["output"] = blocks
            elif _all_text(content):
                item["output"] = write.join_texts(content)
            else:
                item["output"] = list(map(self._content_block, content))
            # Vendor data with a type is that of a built-in tool's output, and does not apply.
            if data.get("type"):
                return item
            stale = self._stale_caller(data)
            if not self.round_trip:
                stale += ["id", "status"]
            return self.block(item, data, message, stale=stale)
        if data.get("field") == "id":
            item["id"] = item.pop("call_id")
        if content[0]["type"] == "text":
            item = write.parse_object(content[0]["text"]) | item
        else:
            screenshot = {"type": "computer_screenshot", "image_url": write.data_url(content[0])}
            item["output"] = self.block(screenshot, members(data.get("output")), message)
        return self.block(item, data, message, stale=self._stale_caller(data))

    def _declarations(self) -> list[Json]:
        """The tools, with those of one namespace inside that namespace's declaration."""
        declared: list[Json] = []
        groups: dict[str, list[Json]] = {}
        for tool in self.tools:
            data = self.vendor_data(tool)
            group = namespace_of(tool) if data else ""
            if group and group not in groups:
                groups[group] = []
                namespace = {"type": "namespace", "name": group, "tools": groups[group]}
                declared.append(self.message_members(tool) | namespace)
            groups.get(group, declared).append(self._tool(tool, without(data, "namespace")))
        return declared

    def _tool(self, tool: Tool, data: Json) -> Json:
        if data.get("json") or write.is_built_in(tool, data):
            named = not data.get("json") and tool["name"] != data["type"]
            names = write.name_and_description(tool) if named else {}
            return names | without(data, "json", "message")
        had_null_schema = self.round_trip and "parameters" in data
        function = write.function_declaration(tool, "parameters", needs_schema=not had_null_schema)
        used = () if self.round_trip else ("parameters",)
        declared = self.block({"type": "function"} | function, data, None, *used)
        if not (self.round_trip and data) and "message" not in data:  # A namespace's needs none.
            # Left out, it would mean true, and most schemas would then be refused or narrowed.
            declared.setdefault("strict", False)
        return declared


def _all_text(parts: list[Part]) -> bool:
    return all(part["type"] == "text" for part in parts)

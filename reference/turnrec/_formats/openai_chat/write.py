"""Writes the arguments of `chat.completions.create`."""

from collections.abc import Iterator
from typing import Any

from turnrec._core.types import Json, Part, Tool
from turnrec._formats.openai_chat import profile_for
from turnrec._formats.openai_chat.check import ChatCheck
from turnrec._history.parts import text, without
from turnrec._history.vendor import data_of, is_from, json_object
from turnrec._import import members
from turnrec._render import Exported, Message, Selection, write


def export(selection: Selection) -> Exported:
    return ChatWriter(selection, profile_for(selection.recipient), ChatCheck).export()


class ChatWriter(write.RequestWriter):
    # Members that only a training set, a stream or a response has. An audio's id expires.
    needless = ("weight", "index", "annotations", "audio", "reasoning_details")
    portable = ("name", "detail", "strict")

    def export(self) -> Exported:
        # The name of each call that is written as the older `function_call`, which has no id.
        self._legacy_calls: dict[str, str] = {}
        messages = [each for message in self._merged() for each in self._messages(message)]
        request: Json = {"messages": messages}
        uses_tools = self.tools or any("tool_calls" in each for each in messages)
        if self.profile.reasoning_always and uses_tools:
            for each in messages:
                if each["role"] == "assistant" and "reasoning_content" not in each:
                    each["reasoning_content"] = ""
                    self.changes.add("reasoning", None, "a message was given empty reasoning")
        for tool in self.tools:
            if self.round_trip and self.vendor_data(tool).get("field") == "functions":
                request.setdefault("functions", []).append(self._tool(tool)["function"])
            else:
                request.setdefault("tools", []).append(self._tool(tool))
        return self.checked(request, messages)

    def _merged(self) -> list[Message]:
        """The messages, with neighbours in one role merged if the server needs alternation."""
        merged: list[Message] = []
        for message in self.messages:
            if self.profile.plain and merged and merged[-1].role == message.role:
                merged[-1].parts += [text("\n\n"), *message.parts]
                self.report_merge(message, merged[-1])
            else:
                merged.append(message)
        return merged

    def _messages(self, message: Message) -> Iterator[Json]:
        """The message in the API's form. Each result is a message, and calls may need their own."""
        if message.role == "tool":
            yield from (self._result(part, message) for part in message.parts)
            return
        imported = members(self._origin_data(message.parts[0], message).get("message"))
        used = () if self.round_trip else ("content",)
        written = self.block({"role": message.role}, imported, message, *used)
        content_parts: list[Part] = []
        calls: list[Json] = []
        for part in message.parts:
            data = self.vendor_data(part)
            if part["type"] == "reasoning":
                written |= _reasoning(part)
            elif part["type"] != "tool_call":
                if self.round_trip and part["type"] == "text" and data.get("field") == "refusal":
                    written["refusal"] = part["text"]
                else:
                    content_parts.append(part)
            elif self.round_trip and data.get("field") == "function_call":
                written["function_call"] = {"name": part["name"], "arguments": part["arguments"]}
                self._legacy_calls[part["call"]] = part["name"]
            else:
                calls.append(self._call(part, message))
        if self.profile.plain and all(part.get("text", "").isspace() for part in content_parts):
            content_parts = []
        if content_parts:
            as_list = self.round_trip and imported.get("content") == []
            written["content"] = self._content(content_parts, message, as_list)
        if content_parts and calls and not self.profile.text_with_calls:
            self.changes.add("split", message.entry, "text and calls were put in a message each")
            yield written
            written = {"role": message.role, "content": None}
        if calls:
            written["tool_calls"] = calls
        if not content_parts and not (self.round_trip and self._was_in_request(message)):
            written.setdefault("content", None)  # The API can do without it, but not every client.
        if content_parts or calls or self.round_trip:
            yield written
        else:
            self.changes.add("empty", message.entry, "a turn with nothing to send was left out")

    def _origin_data(self, part: Part, message: Message) -> Json:
        """The vendor data. Another maker's server gets it too, if the message came from there."""
        if self.goes_to_origin(message):
            return data_of(part, self.format)
        return self.vendor_data(part)

    def _was_in_request(self, message: Message) -> bool:
        """Whether the message was imported from a request in this format, and not a response."""
        supplied = message.entry is not None and message.entry.get("origin") != "generated"
        return supplied and is_from(message.parts[0], self.format)

    def _content(self, parts: list[Part], message: Message, as_list: bool) -> str | list[Json]:
        """A message's `content`: one string where that loses nothing, unless `as_list`."""
        sent = (part for part in parts if self.round_trip or not write.is_blank(part))
        blocks = [self._content_block(part, message) for part in sent]
        all_text = all(part["type"] == "text" for part in parts)
        if as_list or not all_text or not write.is_plain_text(blocks):
            return blocks
        keeps_blocks = not self.profile.plain and (message.role == "user" or self.round_trip)
        return blocks if keeps_blocks and len(parts) > 1 else write.join_texts(parts)

    def _content_block(self, part: Part, message: Message | None = None) -> Json:
        data = self.vendor_data(part)
        if part["type"] == "other":
            return without(data, "message")
        if part["type"] == "text":
            if self.round_trip and data.get("type") == "refusal":
                return {"type": "refusal", "refusal": part["text"]}
            return self.block({"type": "text", "text": part["text"]}, data, message)
        media = part.get("media_type", "")
        kind = "input_audio" if "audio/" in media else "file"
        if data.get("type") in ("image_url", "input_audio", "file"):
            kind = data["type"]
        elif write.is_image(part):
            kind = "image_url"
        inner: Json
        if kind == "image_url":
            inner = {"url": write.data_url(part)}
        elif kind == "input_audio":
            inner = {"data": part.get("data"), "format": "wav" if "wav" in media else "mp3"}
        elif "data" in part:
            name = part.get("name", "document.pdf")
            inner = {"filename": name, "file_data": write.data_url(part)}
        else:
            inner = {"file_id": part["uri"]}
            if "name" in part:
                inner["filename"] = part["name"]
        inner = self.block(inner, members(data.get(kind)), message)
        return self.block({"type": kind, kind: inner}, data, message)

    def _call(self, part: Part, message: Message) -> Json:
        custom = self.vendor_data(part).get("type") == "custom"
        data = self._origin_data(part, message)
        kind, member = ("custom", "input") if custom else ("function", "arguments")
        called = {"name": part["name"], member: part["arguments"]}
        call: Json = {"id": part["call"], "type": kind}
        call[kind] = self.block(called, members(data.get(kind)), message)
        if "opaque" in part:
            call["extra_content"] = {"google": {"thought_signature": part["opaque"]["data"]}}
        return self.block(call, data, message)

    def _result(self, part: Part, message: Message) -> Json:
        content: Any = self.result_blocks(part, "content", self._content_block, message)
        if content is None or (not self.round_trip and write.is_plain_text(content)):
            content = write.join_texts(part["content"])
        if part["call"] in self._legacy_calls:
            name = self._legacy_calls.pop(part["call"])
            return {"role": "function", "name": name, "content": content}
        result = {"role": "tool", "tool_call_id": part["call"], "content": content}
        # OpenAI has no `name` here, but other servers and older clients do.
        stale = () if self.round_trip else ("name",)
        return self.block(result, self.message_members(part), message, stale=stale)

    def _tool(self, tool: Tool) -> Json:
        data = self.vendor_data(tool)
        if write.is_built_in(tool, data):
            data.pop("json", None)
            if data["type"] == "custom":
                data["custom"] = write.name_and_description(tool) | members(data.get("custom"))
            return data
        function = write.function_declaration(tool, "parameters", needs_schema=self.profile.plain)
        function = self.block(function, members(data.get("function")), None)
        return self.block({"type": "function", "function": function}, data, None)


def _reasoning(part: Part) -> Json:
    """The member of a message that holds this reasoning, under the name that it came with."""
    field = data_of(part).get("field")
    if field == "reasoning_details" and "opaque" in part:
        return {field: (json_object(f'{{"list":{part["opaque"]["data"]}}}') or {}).get("list")}
    return {"reasoning" if field == "reasoning" else "reasoning_content": part.get("text", "")}

"""Writes the arguments of `chat.completions.create`."""

from collections.abc import Iterator
from typing import Any

from turnrec._core.types import Json, Part, Tool
from turnrec._formats.openai_chat import profile_for
from turnrec._formats.openai_chat.check import ChatCheck
from turnrec._history.parts import text
from turnrec._history.vendor import data_of, is_from, json_object
from turnrec._import import members
from turnrec._render import Exported, Message, Selection
from turnrec._render.write import Speller, data_url, described, is_bare, is_image, joined, parsed


def export(selection: Selection) -> Exported:
    return ChatSpeller(selection, profile_for(selection.recipient), ChatCheck).export()


class ChatSpeller(Speller):
    # A training set's, a stream's, and what only a response has. An audio's id expires.
    needless = ("weight", "index", "annotations", "audio", "reasoning_details")
    common = ("name", "detail", "strict")

    def export(self) -> Exported:
        # The names of calls in the form from before tools, which has no ids.
        self._legacy: dict[str, str] = {}
        messages = [each for message in self._merged() for each in self._messages(message)]
        request: Json = {"messages": messages}
        if self.profile.reasoning_always and (
            self.tools or any("tool_calls" in m for m in messages)
        ):
            for each in messages:
                if each["role"] == "assistant" and "reasoning_content" not in each:
                    each["reasoning_content"] = ""
                    self.changes.add("reasoning", None, "a message was given empty reasoning")
        for tool in self.tools:
            if self.exact and self.data(tool).get("field") == "functions":
                request.setdefault("functions", []).append(self._tool(tool)["function"])
            else:
                request.setdefault("tools", []).append(self._tool(tool))
        return self.checked(request, messages)

    def _merged(self) -> list[Message]:
        """Many servers' templates want the seats to alternate."""
        merged: list[Message] = []
        for message in self.messages:
            if self.profile.plain and merged and merged[-1].role == message.role:
                merged[-1].parts += [text("\n\n"), *message.parts]
                self.merging(message, merged[-1])
            else:
                merged.append(message)
        return merged

    def _messages(self, message: Message) -> Iterator[Json]:
        if message.role == "tool":
            yield from (self._result(part, message) for part in message.parts)
            return
        shape = members(self._returning(message.parts[0], message).get("message"))
        spelt = self.spelt({"role": message.role}, shape, message, *["content"] * (not self.exact))
        said: list[Part] = []
        calls: list[Json] = []
        for part in message.parts:
            data = self.data(part)
            if part["type"] == "reasoning":
                spelt |= _reasoning(part)
            elif part["type"] != "tool_call":
                if self.exact and part["type"] == "text" and data.get("field") == "refusal":
                    spelt["refusal"] = part["text"]
                else:
                    said.append(part)
            elif self.exact and data.get("field") == "function_call":
                spelt["function_call"] = {"name": part["name"], "arguments": part["arguments"]}
                self._legacy[part["call"]] = part["name"]
            else:
                calls.append(self._call(part, message))
        if self.profile.plain and all(part.get("text", "x").isspace() for part in said):
            said = []
        if said:
            listed = self.exact and shape.get("content") == []
            spelt["content"] = self._content(said, message, listed)
        if said and calls and not self.profile.text_with_calls:
            self.changes.add("split", message.entry, "text and calls were put in a message each")
            yield spelt
            spelt = {"role": message.role, "content": None}
        if calls:
            spelt["tool_calls"] = calls
        if not said and not (self.exact and self._from_request(message)):
            spelt.setdefault("content", None)  # The API can do without it, but not every client.
        if said or calls or self.exact:
            yield spelt
        else:
            self.changes.add("empty", message.entry, "a turn with nothing to send was left out")

    def _returning(self, part: Part, message: Message) -> Json:
        """The vendor data, which another maker's server also gets if it came from there."""
        return data_of(part, self.format) if self.returns(message) else self.data(part)

    def _from_request(self, message: Message) -> bool:
        supplied = message.entry is not None and message.entry.get("origin") != "generated"
        return supplied and is_from(message.parts[0], self.format)

    def _content(self, parts: list[Part], message: Message, listed: bool) -> str | list[Json]:
        spoken = (part for part in parts if self.exact or part.get("text", "x").strip())
        pieces = [self._piece(part, message) for part in spoken]
        as_one = (
            len(parts) == 1 or self.profile.plain or (message.role != "user" and not self.exact)
        )
        only_text = all(part["type"] == "text" for part in parts)
        return joined(parts) if only_text and is_bare(pieces) and as_one and not listed else pieces

    def _piece(self, part: Part, message: Message | None = None) -> Json:
        data = self.data(part)
        if part["type"] == "other":
            return {name: value for name, value in data.items() if name != "message"}
        if part["type"] == "text":
            if self.exact and data.get("type") == "refusal":
                return {"type": "refusal", "refusal": part["text"]}
            return self.spelt({"type": "text", "text": part["text"]}, data, message)
        media = part.get("media_type", "")
        kind = "image_url" if is_image(part) else "input_audio" if "audio/" in media else "file"
        if data.get("type") in ("image_url", "input_audio", "file"):
            kind = data["type"]
        inner: Json
        if kind == "image_url":
            inner = {"url": data_url(part)}
        elif kind == "input_audio":
            inner = {"data": part.get("data"), "format": "wav" if "wav" in media else "mp3"}
        elif "data" in part:
            inner = {"filename": part.get("name", "document.pdf"), "file_data": data_url(part)}
        else:
            inner = {"file_id": part["uri"]} | (
                {"filename": part["name"]} if "name" in part else {}
            )
        inner = self.spelt(inner, members(data.get(kind)), message)
        return self.spelt({"type": kind, kind: inner}, data, message)

    def _call(self, part: Part, message: Message) -> Json:
        custom, data = self.data(part).get("type") == "custom", self._returning(part, message)
        kind, member = ("custom", "input") if custom else ("function", "arguments")
        called = {"name": part["name"], member: part["arguments"]}
        call: Json = {"id": part["call"], "type": kind}
        call[kind] = self.spelt(called, members(data.get(kind)), message)
        if "opaque" in part:
            call["extra_content"] = {"google": {"thought_signature": part["opaque"]["data"]}}
        return self.spelt(call, data, message)

    def _result(self, part: Part, message: Message) -> Json:
        content: Any = self.pieces(part, "content", self._piece, message)
        if content is None or (not self.exact and is_bare(content)):
            content = joined(part["content"])
        if part["call"] in self._legacy:
            return {"role": "function", "name": self._legacy.pop(part["call"]), "content": content}
        result = {"role": "tool", "tool_call_id": part["call"], "content": content}
        # OpenAI has no `name` here, but other servers and older clients do.
        stale = () if self.exact else ("name",)
        return self.spelt(result, self.enclosing(part), message, stale=stale)

    def _tool(self, tool: Tool) -> Json:
        data = self.data(tool)
        if "schema" not in tool and data.get("type") not in (None, "function"):
            data.pop("json", None)
            if data["type"] == "custom":
                data["custom"] = described(tool) | members(data.get("custom"))
            return data
        function = described(tool)
        if "schema" in tool:
            function["parameters"] = parsed(tool["schema"])
        elif self.profile.plain:
            function["parameters"] = {"type": "object", "properties": {}}
        function = self.spelt(function, members(data.get("function")), None)
        return self.spelt({"type": "function", "function": function}, data, None)


def _reasoning(part: Part) -> Json:
    field = data_of(part).get("field")
    if field == "reasoning_details" and "opaque" in part:
        return {field: (json_object(f'{{"list":{part["opaque"]["data"]}}}') or {}).get("list")}
    return {"reasoning" if field == "reasoning" else "reasoning_content": part.get("text", "")}

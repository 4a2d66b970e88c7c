"""Writes the arguments of `models.generate_content`."""

from itertools import takewhile
from typing import Any

from turnrec._core.types import Json, Part
from turnrec._formats.gemini import profile_for
from turnrec._formats.gemini.check import GeminiCheck
from turnrec._history.parts import without
from turnrec._history.vendor import json_object
from turnrec._import import members
from turnrec._render import Exported, Message, Selection, write


def export(selection: Selection) -> Exported:
    return GeminiWriter(selection, profile_for(selection.recipient), GeminiCheck).export()


class GeminiWriter(write.RequestWriter):
    portable = ("videoMetadata", "thought")

    def export(self) -> Exported:
        opening = list(takewhile(lambda message: message.role == "system", self.messages))
        messages = self.messages[len(opening) :]
        self._calls: dict[str, Json] = {}  # The name, position and any id of each call so far.
        contents: list[Json] = []
        before = None
        for index, message in enumerate(messages):
            parts = [self._part(part, message) for part in self._ordered(message)]
            # The imported message may have held both results and text, which the record splits.
            joins = self.vendor_data(message.parts[0]).get("joins") if self.round_trip else None
            if before == "tool" and message.role == "user" and joins:
                at = 0 if joins == "before" else len(contents[-1]["parts"])
                contents[-1]["parts"][at:at] = parts
            elif before == message.role and not self._stays_apart(message, parts):
                contents[-1]["parts"] += parts
                self.report_merge(message, messages[index - 1])
            else:
                role = "model" if message.role == "assistant" else "user"
                contents.append({"role": role, "parts": parts})
                if self.round_trip and self.message_members(message.parts[0]).get("role") == "":
                    del contents[-1]["role"]
            before = message.role
        config: Json = {}
        if opening:
            parts = [self._part(part, each) for each in opening for part in each.parts]
            imported = self.message_members(opening[0].parts[0]) if self.round_trip else {}
            config["systemInstruction"] = imported | {"parts": parts}
        if self.tools:
            config["tools"] = self._declarations()
        request: Json = {"contents": contents}
        return self.checked(request | {"config": config} if config else request, contents)

    def _stays_apart(self, message: Message, parts: list[Json]) -> bool:
        """Whether a round trip keeps the message apart from the one before, as it was imported."""
        calls = any("functionCall" in part for part in parts)
        return self.round_trip and not calls and "message" in self.vendor_data(message.parts[0])

    def _ordered(self, message: Message) -> list[Part]:
        """The message's parts. Results follow their calls' order, unless ids match them up."""
        if message.role != "tool" or all("id" in self._calls[p["call"]] for p in message.parts):
            return message.parts
        return sorted(message.parts, key=lambda part: self._calls[part["call"]]["position"])

    def _part(self, part: Part, message: Message) -> Json:
        data = self.vendor_data(part)
        written: Json
        match part["type"]:
            case "text":
                written = {"text": part["text"]}
            case "reasoning":
                written = {"text": part.get("text", ""), "thought": True}
            case "file":
                written = file_block(part, named=bool(data))
            case "tool_call" if self.run_by_provider(part):
                written = {"executableCode": write.parse_object(part["arguments"])}
            case "tool_call":
                written = {"functionCall": self._call(part, data, message)}
            case "tool_result" if message.role == "assistant":
                result = {name: data.pop(name) for name in ("outcome", "id") if name in data}
                output = {"output": write.join_texts(p for p in part["content"] if "text" in p)}
                written = {"codeExecutionResult": result | (output if part["content"] else {})}
            case "tool_result":
                written = {"functionResponse": self._response(part, data, message)}
            case _:
                written, data = without(data, "type", "message", "joins"), {}
        written = self.block(written, data, message, "type", "id")
        if "opaque" in part:
            written["thoughtSignature"] = part["opaque"]["data"]
        return written

    def _call(self, part: Part, data: Json, message: Message) -> Json:
        # Vertex has refused ids, so a call has one only if it came from Gemini with one.
        known = {"name": part["name"]} | ({"id": part["call"]} if "id" in data else {})
        self._calls[part["call"]] = known | {"position": len(self._calls)}
        call = known | {"args": write.parse_object(part["arguments"])}
        return self.block(call, members(data.get("functionCall")), message)

    def _response(self, part: Part, data: Json, message: Message) -> Json:
        call = without(self._calls[part["call"]], "position")
        text = write.join_texts(block for block in part["content"] if block["type"] == "text")
        # Any other result goes as a string, in which no `$ref` is taken for a reference to media.
        response: Any = json_object(text) if data.get("json") else None
        if response is None:
            response = {"error" if part.get("error") else "output": text}
        call["response"] = response
        if files := [file_block(p, named=True) for p in part["content"] if p["type"] == "file"]:
            call["parts"] = files
        return self.block(call, members(data.get("functionResponse")), message)

    def _declarations(self) -> list[Json]:
        functions, others = [], []
        for tool in self.tools:
            data = self.vendor_data(tool)
            if write.is_built_in(tool, data):
                others.append(without(data, "type"))
                continue
            # `parameters` takes only a subset of JSON Schema.
            member = "parameters" if data.get("field") == "parameters" else "parametersJsonSchema"
            function = write.function_declaration(tool, member)
            functions.append(self.block(function, data, None, "type"))
        return ([{"functionDeclarations": functions}] if functions else []) + others


def file_block(part: Part, *, named: bool) -> Json:
    """A file as a Gemini part. With `named`, it has the file's name."""
    member, where = ("inlineData", "data") if "data" in part else ("fileData", "fileUri")
    file = {where: part.get("data") or part["uri"]}
    if "media_type" in part:
        file["mimeType"] = part["media_type"]
    if named and "name" in part:
        file["displayName"] = part["name"]
    return {member: file}

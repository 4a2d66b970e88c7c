"""Writes the arguments of `models.generate_content`."""

from itertools import takewhile
from typing import Any

from turnrec._core.types import Json, Part
from turnrec._formats.gemini import profile_for
from turnrec._formats.gemini.check import GeminiCheck
from turnrec._history.parts import without
from turnrec._history.vendor import json_object
from turnrec._import import members
from turnrec._render import Exported, Message, Selection
from turnrec._render.write import Speller, described, joined, parsed


def export(selection: Selection) -> Exported:
    return GeminiSpeller(selection, profile_for(selection.recipient), GeminiCheck).export()


class GeminiSpeller(Speller):
    common = ("videoMetadata", "thought")

    def export(self) -> Exported:
        opening = list(takewhile(lambda message: message.role == "system", self.messages))
        messages = self.messages[len(opening) :]
        self._calls: dict[str, Json] = {}
        contents: list[Json] = []
        before = None
        for place, message in enumerate(messages):
            parts = [self._part(part, message) for part in self._ordered(message)]
            joins = self.data(message.parts[0]).get("joins") if self.exact else None
            if before == "tool" and message.role == "user" and joins:
                at = 0 if joins == "before" else len(contents[-1]["parts"])
                contents[-1]["parts"][at:at] = parts
            elif before == message.role and not self._stays_apart(message, parts):
                contents[-1]["parts"] += parts
                self.merging(message, messages[place - 1])
            else:
                role = "model" if message.role == "assistant" else "user"
                contents.append({"role": role, "parts": parts})
                if self.exact and self.enclosing(message.parts[0]).get("role") == "":
                    del contents[-1]["role"]
            before = message.role
        config: Json = {}
        if opening:
            parts = [self._part(part, each) for each in opening for part in each.parts]
            shape = self.enclosing(opening[0].parts[0]) if self.exact else {}
            config["systemInstruction"] = shape | {"parts": parts}
        if self.tools:
            config["tools"] = self._declarations()
        request: Json = {"contents": contents}
        return self.checked(request | {"config": config} if config else request, contents)

    def _stays_apart(self, message: Message, parts: list[Json]) -> bool:
        calls = any("functionCall" in part for part in parts)
        return self.exact and not calls and "message" in self.data(message.parts[0])

    def _ordered(self, message: Message) -> list[Part]:
        """Without ids, results are matched to their calls by order."""
        if message.role != "tool" or all("id" in self._calls[p["call"]] for p in message.parts):
            return message.parts
        return sorted(message.parts, key=lambda part: self._calls[part["call"]]["place"])

    def _part(self, part: Part, message: Message) -> Json:
        data = self.data(part)
        spelt: Json
        match part["type"]:
            case "text":
                spelt = {"text": part["text"]}
            case "reasoning":
                spelt = {"text": part.get("text", ""), "thought": True}
            case "file":
                spelt = spelt_file(part, named=bool(data))
            case "tool_call" if self.run_by_provider(part):
                spelt = {"executableCode": parsed(part["arguments"])}
            case "tool_call":
                spelt = {"functionCall": self._call(part, data, message)}
            case "tool_result" if message.role == "assistant":
                result = {name: data.pop(name) for name in ("outcome", "id") if name in data}
                output = {"output": joined(p for p in part["content"] if "text" in p)}
                spelt = {"codeExecutionResult": result | (output if part["content"] else {})}
            case "tool_result":
                spelt = {"functionResponse": self._response(part, data, message)}
            case _:
                spelt = {
                    k: data.pop(k) for k in list(data) if k not in ("type", "message", "joins")
                }
        spelt = self.spelt(spelt, data, message, "type", "id")
        return spelt | {"thoughtSignature": part["opaque"]["data"]} if "opaque" in part else spelt

    def _call(self, part: Part, data: Json, message: Message) -> Json:
        # Vertex has refused ids, so a call has one only if it came from Gemini with one.
        known = {"name": part["name"]} | ({"id": part["call"]} if "id" in data else {})
        self._calls[part["call"]] = known | {"place": len(self._calls)}
        call = known | {"args": parsed(part["arguments"])}
        return self.spelt(call, members(data.get("functionCall")), message)

    def _response(self, part: Part, data: Json, message: Message) -> Json:
        call = without(self._calls[part["call"]], "place")
        words = joined(piece for piece in part["content"] if piece["type"] == "text")
        # Any other result goes as a string, in which no `$ref` is taken for a reference to media.
        response: Any = json_object(words) if data.get("json") else None
        if response is None:
            response = {"error" if part.get("error") else "output": words}
        call["response"] = response
        if files := [spelt_file(p, named=True) for p in part["content"] if p["type"] == "file"]:
            call["parts"] = files
        return self.spelt(call, members(data.get("functionResponse")), message)

    def _declarations(self) -> list[Json]:
        functions, others = [], []
        for tool in self.tools:
            data = self.data(tool)
            if "schema" not in tool and data.pop("type", None) not in (None, "function"):
                others.append(data)
                continue
            function = described(tool)
            if "schema" in tool:
                # `parameters` takes only a subset of JSON Schema.
                own = data.get("field") == "parameters"
                function["parameters" if own else "parametersJsonSchema"] = parsed(tool["schema"])
            functions.append(self.spelt(function, data, None, "type"))
        return ([{"functionDeclarations": functions}] if functions else []) + others


def spelt_file(part: Part, *, named: bool) -> Json:
    member, where = ("inlineData", "data") if "data" in part else ("fileData", "fileUri")
    file = {where: part.get("data") or part["uri"]}
    file |= {"mimeType": part["media_type"]} if "media_type" in part else {}
    file |= {"displayName": part["name"]} if named and "name" in part else {}
    return {member: file}

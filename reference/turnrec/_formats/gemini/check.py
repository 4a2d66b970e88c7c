"""Why Gemini would refuse a request."""

import re

from turnrec._core.types import Json
from turnrec._import import Foreign, members, string
from turnrec._render.check import Refusal, RequestCheck


class GeminiCheck(RequestCheck):
    def request(self, given: Json) -> None:
        request = Foreign(given)
        config = members(request.get("config"))
        if "systemInstruction" in config:
            parts = config.an_object("systemInstruction").objects("parts")
            for part in self.each("systemInstruction", parts):
                self.text(part.a_string("text"))
        roles: list[str] = []
        unsigned: list[str] = []  # Where a first call lacks a signature, since the user last wrote.
        for content in self.each("contents", request.objects("contents")):
            role = content.a_string("role") if "role" in content else "user"
            parts = content.objects("parts")
            self.require(role in ("user", "model"), "role")
            self.require(parts, "empty")
            answered = False
            for part in parts:
                if "functionResponse" in part:
                    answered, response = True, part.an_object("functionResponse")
                    self.require(role == "user", "role")
                    response.an_object("response")
                    self.result(_call_key(response), more=response.get("willContinue") is True)
                elif answered:
                    self.require(self.history, "results-last")
            self.all_answered()
            calls = [part for part in parts if "functionCall" in part]
            for part in parts:
                self.part(part, role)
            if calls:
                self.require(roles[-1:] == ["user"] or (self.history and not roles), "order")
                if not calls[0].get("thoughtSignature"):
                    unsigned.append(self.location)
            if role == "user" and not answered:
                unsigned.clear()
            roles.append(role)
        self.first_and_last(roles)
        if not self.history:
            self.refusals += [Refusal("signature", location) for location in unsigned]
        declared = (f for t in config.objects("tools") for f in t.objects("functionDeclarations"))
        self.functions(
            (f.a_string("name"), f.get("parametersJsonSchema", f.get("parameters")))
            for f in declared
        )

    def part(self, part: Foreign, role: str) -> None:
        self.require(part, "empty")
        if "thoughtSignature" in part:
            digits = part.a_string("thoughtSignature").rstrip("=")
            base64 = re.fullmatch("[A-Za-z0-9+/]+|[A-Za-z0-9_-]+", digits) and len(digits) % 4 != 1
            self.require(base64, "signature")
        elif "text" in part:
            self.text(part.a_string("text"))
        if "inlineData" in part:
            file = part.an_object("inlineData")
            self.require(file["data"] and file["mimeType"], "media")
        if "functionCall" in part:
            call = part.an_object("functionCall")
            self.require(role == "model", "role")
            self.tool_name(call.a_string("name"))
            self.require(isinstance(call.get("args", {}), dict), "arguments")
            self.unanswered[_call_key(call)] += 1


def _call_key(call: Foreign) -> tuple[str, str | None]:
    """What matches a call and its response: the name, and the id if there is one."""
    return call.a_string("name"), string(call.get("id"))

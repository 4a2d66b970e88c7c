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
        unsigned: list[str] = []
        for content in self.each("contents", request.objects("contents")):
            role = content.a_string("role") if "role" in content else "user"
            parts = content.objects("parts")
            self.need(role in ("user", "model"), "role")
            self.need(parts, "empty")
            answered = False
            for part in parts:
                if "functionResponse" in part:
                    answered, response = True, part.an_object("functionResponse")
                    self.need(role == "user", "role")
                    response.an_object("response")
                    self.result(_key(response), more=response.get("willContinue") is True)
                elif answered:
                    self.need(self.history, "results-last")
            self.settled()
            calls = [part for part in parts if "functionCall" in part]
            for part in parts:
                self.part(part, role)
            if calls:
                self.need(roles[-1:] == ["user"] or (self.history and not roles), "order")
                unsigned += [] if calls[0].get("thoughtSignature") else [self.place]
            if role == "user" and not answered:
                unsigned.clear()
            roles.append(role)
        self.ends(roles)
        if not self.history:
            self.refusals += [Refusal("signature", place) for place in unsigned]
        declared = (f for t in config.objects("tools") for f in t.objects("functionDeclarations"))
        self.functions(
            (f.a_string("name"), f.get("parametersJsonSchema", f.get("parameters")))
            for f in declared
        )

    def part(self, part: Foreign, role: str) -> None:
        self.need(part, "empty")
        if "thoughtSignature" in part:
            digits = part.a_string("thoughtSignature").rstrip("=")
            base64 = re.fullmatch("[A-Za-z0-9+/]+|[A-Za-z0-9_-]+", digits) and len(digits) % 4 != 1
            self.need(base64, "signature")
        elif "text" in part:
            self.text(part.a_string("text"))
        if "inlineData" in part:
            file = part.an_object("inlineData")
            self.need(file["data"] and file["mimeType"], "media")
        if "functionCall" in part:
            call = part.an_object("functionCall")
            self.need(role == "model", "role")
            self.name(call.a_string("name"))
            self.need(isinstance(call.get("args", {}), dict), "arguments")
            self.waiting[_key(call)] += 1


def _key(call: Foreign) -> tuple[str, str | None]:
    return call.a_string("name"), string(call.get("id"))

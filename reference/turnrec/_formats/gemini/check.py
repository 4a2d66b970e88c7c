"""Why Gemini would refuse a request."""

import re
from typing import Any

from turnrec._render.check import Refusal, RequestCheck


class GeminiCheck(RequestCheck):
    def request(self, request: Any) -> None:
        config = request.get("config", {})
        if "systemInstruction" in config:
            for part in self.each("systemInstruction", config["systemInstruction"]["parts"]):
                self.text(part["text"])
        roles: list[str] = []
        unsigned: list[str] = []
        for content in self.each("contents", request["contents"]):
            role, parts = content.get("role", "user"), content["parts"]
            self.need(role in ("user", "model"), "role")
            self.need(parts, "empty")
            answered = False
            for part in parts:
                if response := part.get("functionResponse"):
                    answered = True
                    self.need(role == "user", "role")
                    self.need(isinstance(response["response"], dict), "shape")
                    self.result((response["name"], response.get("id")))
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
        declared = (f for t in config.get("tools", ()) for f in t.get("functionDeclarations", ()))
        self.functions(
            (f["name"], f.get("parametersJsonSchema", f.get("parameters"))) for f in declared
        )

    def part(self, part: Any, role: str) -> None:
        self.need(part, "empty")
        if "thoughtSignature" in part:
            digits = part["thoughtSignature"].rstrip("=")
            base64 = re.fullmatch("[A-Za-z0-9+/]+|[A-Za-z0-9_-]+", digits) and len(digits) % 4 != 1
            self.need(base64, "signature")
        elif "text" in part:
            self.text(part["text"])
        if "inlineData" in part:
            self.need(part["inlineData"]["data"] and part["inlineData"]["mimeType"], "media")
        if call := part.get("functionCall"):
            self.need(role == "model", "role")
            self.name(call["name"])
            self.need(isinstance(call.get("args", {}), dict), "arguments")
            self.waiting[call["name"], call.get("id")] += 1

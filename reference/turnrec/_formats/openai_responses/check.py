"""Why OpenAI would refuse a Responses request."""

import re
from typing import Any

from turnrec._render.check import RequestCheck


class ResponsesCheck(RequestCheck):
    # Calls that want an output item. Those of hosted tools have none.
    PAIRED = re.compile(
        "(function|custom_tool|computer|local_shell|shell|apply_patch)_call(_output)?"
    )

    def request(self, request: Any) -> None:
        if "instructions" in request:
            self.text(request["instructions"], blank_in_history=True)
        roles: list[str] = []
        thinking = False
        for item in self.each("input", request["input"]):
            kind = item.get("type", "message")
            paired = self.PAIRED.fullmatch(kind)
            role = item["role"] if kind == "message" else "assistant"
            if kind.endswith(("_output", "_response")):
                role = "tool"
            elif kind.startswith(("compaction", "context_compaction")):
                role = "user"
                self.need(item.get("encrypted_content"), "signature")
            self.need(not thinking or role == "assistant" or self.history, "reasoning-alone")
            thinking = kind == "reasoning"
            if role != "tool" and (role != "assistant" or roles[-1:] == ["tool"]):
                self.settled()
            if kind == "message":
                self.need(role in ("system", "developer", "user", "assistant"), "role")
                self.content(item["content"], role)
            elif thinking:
                self.need(isinstance(item["summary"], list), "shape")
                self.need(
                    self.history or (item.get("id") and item.get("encrypted_content")), "signature"
                )
            elif paired and paired[2]:
                self.result(item["call_id"])
                if paired[1] in ("function", "custom_tool") and isinstance(item["output"], list):
                    self.content(item["output"], "tool")
            elif paired:
                self.call(item["call_id"])
                if paired[1] in ("function", "custom_tool"):
                    self.name(item["name"])
                if paired[1] == "function":
                    self.arguments(item["arguments"])
            if role not in ("system", "developer"):
                roles.append(role)
        self.ends(roles)
        tools = request.get("tools", ())
        self.functions((t["name"], t["parameters"]) for t in tools if t["type"] == "function")

    def content(self, content: Any, role: str) -> None:
        if isinstance(content, str):
            self.text(content, blank_in_history=True)
            return
        self.need(content or role == "tool", "empty")
        for piece in content:
            said = piece["type"] in ("output_text", "refusal")
            wrong = piece["type"].startswith("input_") if role == "assistant" else said
            self.need(not wrong, "text-type")
            if piece["type"].endswith("_text") and role != "tool":
                self.text(piece["text"], blank_in_history=True)
            elif piece.get("image_url"):
                self.url(piece["image_url"])

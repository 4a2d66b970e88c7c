"""Why a server would refuse a Chat Completions request."""

from typing import Any

from turnrec._render.check import RequestCheck


class ChatCheck(RequestCheck):
    def request(self, request: Any) -> None:
        profile = self.profile
        roles: list[str] = []
        for message in self.each("messages", request["messages"]):
            role = message["role"]
            if role in ("system", "developer"):
                allowed = profile.system_midway or not roles
                self.need(allowed and (profile.developer or role == "system"), "role")
            else:
                known = role in ("user", "assistant", "tool")
                self.need(known or (self.history and role == "function"), "role")
                after_tool = role == "user" and roles[-1:] == ["tool"]
                self.need(profile.user_after_tool or not after_tool, "order")
                roles.append(role)
            if role == "tool":
                self.result(message["tool_call_id"])
            else:
                self.settled()
            self.content(message)
            self.need(message.get("tool_calls") != [], "empty")
            for call in message.get("tool_calls") or ():
                self.need(role == "assistant", "role")
                self.call(call["id"])
                self.name(call[call["type"]]["name"])
                if call["type"] == "function":
                    self.arguments(call["function"]["arguments"])
        self.ends(roles)
        functions = (t["function"] for t in request.get("tools", ()) if t["type"] == "function")
        self.functions((f["name"], f.get("parameters")) for f in functions)

    def content(self, message: Any) -> None:
        content, calls = message.get("content"), message.get("tool_calls")
        self.need(self.profile.text_with_calls or not (content and calls), "text-with-calls")
        if message["role"] == "tool":
            self.need(content is not None, "shape")
        elif not content:
            self.need(calls or self.history, "empty")
        elif isinstance(content, str):
            self.text(content, blank_in_history=True)
        for piece in content if isinstance(content, list) else ():
            if piece["type"] == "text":
                self.text(piece["text"], blank_in_history=True)
            elif piece["type"] in ("image_url", "input_audio", "file"):
                self.need(message["role"] == "user", "media")
                if piece["type"] == "image_url":
                    self.url(piece["image_url"]["url"])

"""Why a server would refuse a Chat Completions request."""

from turnrec._core.types import Json
from turnrec._import import Foreign
from turnrec._render.check import RequestCheck


class ChatCheck(RequestCheck):
    def request(self, given: Json) -> None:
        profile, request = self.profile, Foreign(given)
        roles: list[str] = []
        for message in self.each("messages", request.objects("messages")):
            role = message.a_string("role")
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
                self.result(message.a_string("tool_call_id"))
            else:
                self.settled()
            self.content(message)
            self.need(message.get("tool_calls") != [], "empty")
            for call in message.objects("tool_calls"):
                self.need(role == "assistant", "role")
                self.call(call.a_string("id"))
                called = call.an_object(call.a_string("type"))
                self.name(called.a_string("name"))
                if call["type"] == "function":
                    self.arguments(called.a_string("arguments"))
        self.ends(roles)
        tools = request.objects("tools")
        functions = (tool.an_object("function") for tool in tools if tool["type"] == "function")
        self.functions((each.a_string("name"), each.get("parameters")) for each in functions)

    def content(self, message: Foreign) -> None:
        content, calls = message.get("content"), message.get("tool_calls")
        self.need(self.profile.text_with_calls or not (content and calls), "text-with-calls")
        if message["role"] == "tool":
            self.need(content is not None, "shape")
        elif not content:
            self.need(calls or self.history, "empty")
        elif isinstance(content, str):
            self.text(content, blank_in_history=True)
        for piece in message.objects("content") if content and type(content) is not str else ():
            if piece["type"] == "text":
                self.text(piece.a_string("text"), blank_in_history=True)
            elif piece["type"] in ("image_url", "input_audio", "file"):
                self.need(message["role"] == "user", "media")
                if piece["type"] == "image_url":
                    self.url(piece.an_object("image_url").a_string("url"))

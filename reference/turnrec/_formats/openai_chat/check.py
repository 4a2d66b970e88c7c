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
                self.require(allowed and (profile.developer or role == "system"), "role")
            else:
                known = role in ("user", "assistant", "tool")
                self.require(known or (self.history and role == "function"), "role")
                after_tool = role == "user" and roles[-1:] == ["tool"]
                self.require(profile.user_after_tool or not after_tool, "order")
                roles.append(role)
            if role == "tool":
                self.result(message.a_string("tool_call_id"))
            else:
                self.all_answered()
            self.content(message)
            self.require(message.get("tool_calls") != [], "empty")
            for call in message.objects("tool_calls"):
                self.require(role == "assistant", "role")
                self.call(call.a_string("id"))
                called = call.an_object(call.a_string("type"))
                self.tool_name(called.a_string("name"))
                if call["type"] == "function":
                    self.arguments(called.a_string("arguments"))
        self.first_and_last(roles)
        tools = request.objects("tools")
        functions = (tool.an_object("function") for tool in tools if tool["type"] == "function")
        self.functions((each.a_string("name"), each.get("parameters")) for each in functions)

    def content(self, message: Foreign) -> None:
        content, calls = message.get("content"), message.get("tool_calls")
        self.require(self.profile.text_with_calls or not (content and calls), "text-with-calls")
        if message["role"] == "tool":
            self.require(content is not None, "shape")
        elif not content:
            self.require(calls or self.history, "empty")
        elif isinstance(content, str):
            self.text(content, blank_in_history=True)
        if not content or isinstance(content, str):
            return
        for block in message.objects("content"):
            if block["type"] == "text":
                self.text(block.a_string("text"), blank_in_history=True)
            elif block["type"] in ("image_url", "input_audio", "file"):
                self.require(message["role"] == "user", "media")
                if block["type"] == "image_url":
                    self.url(block.an_object("image_url").a_string("url"))

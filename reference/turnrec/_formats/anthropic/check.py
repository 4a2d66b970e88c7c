"""Why Anthropic would refuse a request."""

from turnrec._core.types import Json
from turnrec._import import Foreign
from turnrec._render.check import RequestCheck


class AnthropicCheck(RequestCheck):
    def request(self, given: Json) -> None:
        request = Foreign(given)
        self.place = "system"
        for block in self.blocks(request, "system") if "system" in request else ():
            self.need(block["type"] == "text", "shape")
            self.text(block.a_string("text"))
        roles: list[str] = []
        steered = False
        for message in self.each("messages", request.objects("messages")):
            role = message.a_string("role")
            if role == "system":
                steered |= self.system(message, roles)
                continue
            self.need(role in ("user", "assistant"), "role")
            self.need(role == "assistant" or not steered or self.history, "order")
            steered, blocks = False, self.blocks(message, "content")
            kinds = [block.a_string("type") for block in blocks]
            results = kinds.count("tool_result")
            self.need(set(kinds[:results]) <= {"tool_result"}, "results-first")
            for block in blocks:
                if block["type"] == "tool_result":
                    self.need(role == "user", "role")
                    self.tool_result(block)
            self.settled()
            for block in blocks:
                self.block(block, role)
            if not roles and kinds[:1] == ["compaction"]:
                roles.append("user")
            roles.append(role)
            if kinds[-1:] in (["server_tool_use"], ["mcp_tool_use"]):
                roles[-1] = "tool"  # The provider paused, and carries on from there.
        self.ends(roles)
        tools = [tool for tool in request.objects("tools") if tool.get("type") in (None, "custom")]
        self.functions((tool.a_string("name"), tool.an_object("input_schema")) for tool in tools)

    def system(self, message: Foreign, roles: list[str]) -> bool:
        """Whether it has content, which stands between a user's message and the reply."""
        if not message.get("content"):
            self.need(message.get("output_config"), "empty")
            return False
        self.need(roles[-1:] == ["user"] or self.history, "role")
        for block in self.blocks(message, "content"):
            self.block(block, "system")
        return True

    def blocks(self, holder: Foreign, name: str) -> list[Foreign]:
        if isinstance(content := holder[name], str):
            return [Foreign(type="text", text=content)]
        self.need(holder.an_array(name), "empty")
        return holder.objects(name)

    def tool_result(self, block: Foreign) -> None:
        self.result(block.a_string("tool_use_id"), more=block.get("status") == "running")
        content = self.blocks(block, "content") if block.get("content") else []
        for piece in content:
            self.block(piece, "user")
        self.need(not block.keys() >= {"status", "is_error"}, "shape")
        if block.get("is_error") or block.get("status") == "failed":
            self.need(
                content and all(piece["type"] == "text" for piece in content), "error-content"
            )

    def block(self, block: Foreign, role: str) -> None:
        kind = block.a_string("type")
        if kind == "text":
            self.text(block.a_string("text"))
        elif kind in ("image", "document"):
            self.need(role == "user", "media")
            source = block.an_object("source")
            if source["type"] == "base64":
                self.media(source.a_string("media_type"))
                self.file(source.a_string("data"), image=kind == "image")
            elif source["type"] == "url":
                self.url(source.a_string("url"))
                self.file("", image=kind == "image")
        elif kind in ("thinking", "redacted_thinking"):
            self.need(role == "assistant", "role")
            self.need(block.get("signature" if kind == "thinking" else "data"), "signature")
        elif kind == "tool_use":
            self.need(role == "assistant", "role")
            self.call(block.a_string("id"))
            self.name(block.a_string("name"))
            self.need(isinstance(block["input"], dict), "arguments")
        elif kind.endswith("_tool_use"):
            self.ids.add(block.a_string("id"))
        elif kind.endswith("_tool_result"):
            self.need(block.a_string("tool_use_id") in self.ids, "orphan")

"""Why Anthropic would refuse a request."""

from turnrec._core.types import Json
from turnrec._import import Foreign
from turnrec._render.check import RequestCheck


class AnthropicCheck(RequestCheck):
    def request(self, given: Json) -> None:
        request = Foreign(given)
        self.location = "system"
        if "system" in request:
            for block in self.blocks(request, "system"):
                self.require(block["type"] == "text", "shape")
                self.text(block.a_string("text"))
        roles: list[str] = []
        after_system = False
        for message in self.each("messages", request.objects("messages")):
            role = message.a_string("role")
            if role == "system":
                after_system |= self.system(message, roles)
                continue
            self.require(role in ("user", "assistant"), "role")
            self.require(role == "assistant" or not after_system or self.history, "order")
            after_system, blocks = False, self.blocks(message, "content")
            kinds = [block.a_string("type") for block in blocks]
            results = kinds.count("tool_result")
            self.require(set(kinds[:results]) <= {"tool_result"}, "results-first")
            for block in blocks:
                if block["type"] == "tool_result":
                    self.require(role == "user", "role")
                    self.tool_result(block)
            self.all_answered()
            for block in blocks:
                self.block(block, role)
            if not roles and kinds[:1] == ["compaction"]:
                roles.append("user")
            roles.append(role)
            if kinds[-1:] in (["server_tool_use"], ["mcp_tool_use"]):
                roles[-1] = "tool"  # The provider paused, and carries on from there.
        self.first_and_last(roles)
        tools = [tool for tool in request.objects("tools") if tool.get("type") in (None, "custom")]
        self.functions((tool.a_string("name"), tool.an_object("input_schema")) for tool in tools)

    def system(self, message: Foreign, roles: list[str]) -> bool:
        """Checks a later system message. True if it has content, so that a reply must follow."""
        if not message.get("content"):
            self.require(message.get("output_config"), "empty")
            return False
        self.require(roles[-1:] == ["user"] or self.history, "role")
        for block in self.blocks(message, "content"):
            self.block(block, "system")
        return True

    def blocks(self, holder: Foreign, name: str) -> list[Foreign]:
        """The blocks in the named member. A string counts as one text block."""
        if isinstance(content := holder[name], str):
            return [Foreign(type="text", text=content)]
        self.require(holder.an_array(name), "empty")
        return holder.objects(name)

    def tool_result(self, block: Foreign) -> None:
        self.result(block.a_string("tool_use_id"), more=block.get("status") == "running")
        content = self.blocks(block, "content") if block.get("content") else []
        for inner in content:
            self.block(inner, "user")
        self.require(not block.keys() >= {"status", "is_error"}, "shape")
        if block.get("is_error") or block.get("status") == "failed":
            self.require(
                content and all(inner["type"] == "text" for inner in content), "error-content"
            )

    def block(self, block: Foreign, role: str) -> None:
        kind = block.a_string("type")
        if kind == "text":
            self.text(block.a_string("text"))
        elif kind in ("image", "document"):
            self.require(role == "user", "media")
            source = block.an_object("source")
            if source["type"] == "base64":
                self.media(source.a_string("media_type"))
                self.file(source.a_string("data"), image=kind == "image")
            elif source["type"] == "url":
                self.url(source.a_string("url"))
                self.file("", image=kind == "image")
        elif kind in ("thinking", "redacted_thinking"):
            self.require(role == "assistant", "role")
            self.require(block.get("signature" if kind == "thinking" else "data"), "signature")
        elif kind == "tool_use":
            self.require(role == "assistant", "role")
            self.call(block.a_string("id"))
            self.tool_name(block.a_string("name"))
            self.require(isinstance(block["input"], dict), "arguments")
        elif kind.endswith("_tool_use"):
            self.call_ids.add(block.a_string("id"))
        elif kind.endswith("_tool_result"):
            self.require(block.a_string("tool_use_id") in self.call_ids, "orphan")

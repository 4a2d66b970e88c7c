"""Why Anthropic would refuse a request."""

from typing import Any

from turnrec._render.check import RequestCheck


class AnthropicCheck(RequestCheck):
    def request(self, request: Any) -> None:
        self.place = "system"
        for block in self.blocks(request["system"]) if "system" in request else ():
            self.need(block["type"] == "text", "shape")
            self.text(block["text"])
        roles: list[str] = []
        for message in self.each("messages", request["messages"]):
            role, blocks = message["role"], self.blocks(message["content"])
            self.need(role in ("user", "assistant") or (self.history and role == "system"), "role")
            kinds = [block["type"] for block in blocks]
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
        tools = request.get("tools", ())
        self.functions(
            (t["name"], t["input_schema"]) for t in tools if t.get("type") in (None, "custom")
        )

    def blocks(self, content: Any) -> list[Any]:
        self.need(content != [], "empty")
        return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)

    def tool_result(self, block: Any) -> None:
        self.result(block["tool_use_id"])
        content = self.blocks(block["content"]) if block.get("content") else []
        for piece in content:
            self.block(piece, "user")
        if block.get("is_error"):
            self.need(
                content and all(piece["type"] == "text" for piece in content), "error-content"
            )

    def block(self, block: Any, role: str) -> None:
        kind = block["type"]
        if kind == "text":
            self.text(block["text"])
        elif kind in ("image", "document"):
            self.need(role == "user", "media")
            if block["source"]["type"] == "base64":
                self.media(block["source"]["media_type"])
            elif block["source"]["type"] == "url":
                self.url(block["source"]["url"])
        elif kind in ("thinking", "redacted_thinking"):
            self.need(role == "assistant", "role")
            self.need(block.get("signature" if kind == "thinking" else "data"), "signature")
        elif kind == "tool_use":
            self.need(role == "assistant", "role")
            self.call(block["id"])
            self.name(block["name"])
            self.need(isinstance(block["input"], dict), "arguments")
        elif kind.endswith("_tool_use"):
            self.ids.add(block["id"])
        elif kind.endswith("_tool_result"):
            self.need(block["tool_use_id"] in self.ids, "orphan")

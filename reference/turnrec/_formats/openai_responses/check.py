"""Why OpenAI would refuse a Responses request."""

import re

from turnrec._core.types import Json
from turnrec._import import Foreign
from turnrec._render.check import RequestCheck


class ResponsesCheck(RequestCheck):
    # Calls that want an output item. Those of hosted tools need none.
    _NEEDS_OUTPUT = re.compile(
        "(function|custom_tool|computer|local_shell|shell|apply_patch)_call(_output)?"
    )

    def request(self, given: Json) -> None:
        request = Foreign(given)
        if "instructions" in request:
            self.text(request.a_string("instructions"), blank_in_history=True)
        roles: list[str] = []
        before = ""
        for item in self.each("input", request.objects("input")):
            kind = item.a_string("type") if "type" in item else "message"
            role = self.role(item, kind)
            self.require(before != "compaction_trigger" or self.history, "order")
            alone = before == "reasoning" and role not in ("assistant", None)
            self.require(not alone or self.history, "reasoning-alone")
            if role not in ("tool", None) and (role != "assistant" or roles[-1:] == ["tool"]):
                self.all_answered()
            self.item(item, kind, role)
            if role not in ("system", "developer"):
                roles.append(role or "user")  # What is not known is no reason to refuse.
            before = kind
        self.first_and_last(roles)
        tools = [tool for tool in request.objects("tools") if tool["type"] == "function"]
        self.functions((tool.a_string("name"), tool["parameters"]) for tool in tools)

    def role(self, item: Foreign, kind: str) -> str | None:
        """The role that an item counts as. None for a type that is not known."""
        if kind in ("message", "additional_tools"):
            return item.a_string("role")
        if kind.endswith(("_output", "_response")):
            return "tool"
        if kind.startswith(("compaction", "context_compaction")):
            self.require(item.get("encrypted_content") or kind == "compaction_trigger", "signature")
            return "user"
        return "assistant" if kind.endswith(("reasoning", "_call")) else None

    def item(self, item: Foreign, kind: str, role: str | None) -> None:
        paired = self._NEEDS_OUTPUT.fullmatch(kind)
        named = paired and paired[1] in ("function", "custom_tool")
        if kind == "message":
            self.require(role in ("system", "developer", "user", "assistant"), "role")
            self.content(item, "content", role)
        elif kind == "reasoning":
            item.an_array("summary")
            self.require(
                self.history or (item.get("id") and item.get("encrypted_content")), "signature"
            )
        elif paired and paired[2]:
            self.result(item.a_string("call_id" if "call_id" in item else "id"))
            if named and isinstance(item["output"], list):
                self.content(item, "output", "tool")
        elif paired:
            self.call(item.a_string("call_id"), waits=item.get("async") is not True)
            if named:
                self.tool_name(item.a_string("name"))
            if paired[1] == "function":
                self.arguments(item.a_string("arguments"))

    def content(self, item: Foreign, name: str, role: str | None) -> None:
        if isinstance(content := item[name], str):
            self.text(content, blank_in_history=True)
            return
        self.require(content or role == "tool", "empty")
        for block in item.objects(name):
            kind = block.a_string("type")
            is_output = kind in ("output_text", "refusal")
            self.require(
                not (kind.startswith("input_") if role == "assistant" else is_output), "text-type"
            )
            if kind.endswith("_text") and role != "tool":
                self.text(block.a_string("text"), blank_in_history=True)
            elif block.get("image_url"):
                self.url(block.a_string("image_url"))

"""Says why a provider would refuse a request.

It reads the finished request alone, and shares nothing with the renderer but the profiles. With
`history`, the request is an account of what was said, and may start and end anywhere.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from turnrec._core.text import quote
from turnrec._formats.rendering.profiles import Profile

RULES = {
    "shape": "a member is missing, or is of the wrong type",
    "encoding": "it cannot be sent as JSON in UTF-8",
    "count": "there are too many messages",
    "role": "this role is not taken here",
    "opening": "the first message must be the user's",
    "ending": "the last message must be the user's, or results",
    "order": "this may not follow the message before it",
    "empty": "a message or text may not be empty",
    "call-id": "a call's id is not of the right form",
    "call-unique": "two calls have one id",
    "unanswered": "a call has no result directly after it",
    "orphan": "a result answers no call directly before it",
    "results-first": "results must come before anything else in their message",
    "results-last": "text may not follow results in their message",
    "tool-name": "a tool's name is not of the right form",
    "tool-unique": "two tools have one name",
    "schema": "a tool's schema must be that of an object",
    "arguments": "arguments must be a JSON object",
    "media": "this file is not taken here",
    "error-content": "a failed result must have text, and nothing else",
    "signature": "a signature or ciphertext is missing or malformed",
    "reasoning-alone": "reasoning needs the item that followed it",
    "text-type": "this type of text is not taken from this role",
    "text-with-calls": "a message may have text or calls, not both",
}


@dataclass(frozen=True)
class Fault:
    rule: str
    place: str

    def __str__(self) -> str:
        return f"{self.place}: {RULES[self.rule]} [{self.rule}]"


def check(request: Any, profile: Profile, *, history: bool = False) -> list[Fault]:
    checker = _CHECKERS[profile.format or ""](profile, history)
    try:
        json.dumps(request, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        checker.need(False, "encoding")
    try:
        checker.request(request)
    except (AttributeError, LookupError, TypeError):
        checker.need(False, "shape")
    return checker.faults


class _Checker:
    """The rules that the APIs have in common."""

    def __init__(self, profile: Profile, history: bool) -> None:
        self.profile, self.history = profile, history
        self.faults: list[Fault] = []
        self.place = "the request"
        self.ids: set[str] = set()
        self.waiting: Counter[Any] = Counter()

    def request(self, request: Any) -> None:
        raise NotImplementedError

    def need(self, holds: object, rule: str) -> None:
        if not holds:
            self.faults.append(Fault(rule, self.place))

    def each(self, name: str, values: list[Any]) -> Iterable[Any]:
        self.place = name
        self.need(isinstance(values, list) and values, "empty")
        self.need(len(values) <= (self.profile.max_messages or len(values)), "count")
        for index, value in enumerate(values):
            self.place = f"{name}[{index}]"
            yield value

    def text(self, text: str, *, blank_in_history: bool = False) -> None:
        self.need(text.strip() or (blank_in_history and self.history), "empty")

    def name(self, name: str) -> None:
        self.need(re.fullmatch(self.profile.tool_name, name), "tool-name")

    def call(self, id: str) -> None:
        self.need(re.fullmatch(self.profile.call_id, id), "call-id")
        again = self.waiting[id] or (id in self.ids and self.profile.unique_ids)
        self.need(not again, "call-unique")
        self.ids.add(id)
        self.waiting[id] += 1

    def result(self, id: Any) -> None:
        self.need(self.waiting[id], "orphan")
        self.waiting[id] = max(self.waiting[id] - 1, 0)

    def settled(self) -> None:
        self.need(not self.waiting.total(), "unanswered")
        self.waiting.clear()

    def arguments(self, text: str) -> None:
        try:
            value = json.loads(text, parse_constant=int)
        except (ValueError, RecursionError):
            value = None
        self.need(isinstance(value, dict) or self.history, "arguments")

    def media(self, kind: str) -> None:
        self.need(self.history or kind in (self.profile.media or ()), "media")

    def url(self, url: str) -> None:
        if url.startswith("data:"):
            self.media(url[5:].partition(";")[0])
        else:
            self.need(self.history or url.startswith(("http://", "https://")), "media")

    def ends(self, roles: list[str], last: bool = True) -> None:
        """`roles` are those of the messages, without the system's."""
        if not self.history:
            self.settled()
            self.need(last and roles and roles[-1] in ("user", "tool"), "ending")
            self.place = "the first message"
            self.need(roles and roles[0] == "user", "opening")

    def functions(self, declared: Iterable[tuple[str, Any]]) -> None:
        names: set[str] = set()
        for name, schema in declared:
            self.place = f"the tool {quote(name)}"
            self.name(name)
            self.need(name not in names, "tool-unique")
            names.add(name)
            if schema is not None and not self.history:
                refused = any(word in schema for word in self.profile.schema_refuses)
                self.need(schema.get("type") in ("object", "OBJECT") and not refused, "schema")


class _Anthropic(_Checker):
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


class _Chat(_Checker):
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


class _Responses(_Checker):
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
            self.need(said == (role == "assistant"), "text-type")
            if piece["type"].endswith("_text") and role != "tool":
                self.text(piece["text"], blank_in_history=True)
            elif piece.get("image_url"):
                self.url(piece["image_url"])


class _Gemini(_Checker):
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
            self.faults += [Fault("signature", place) for place in unsigned]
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


_CHECKERS = {
    "anthropic": _Anthropic,
    "openai-chat": _Chat,
    "openai-responses": _Responses,
    "gemini": _Gemini,
}

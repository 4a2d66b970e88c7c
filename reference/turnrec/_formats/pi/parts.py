"""pi's messages, as parts."""

from dataclasses import dataclass, field

from turnrec._core.types import Author, Json, Part, Usage
from turnrec._history.parts import HUMAN, only, text, with_author, without
from turnrec._history.vendor import json_object, vendor
from turnrec._import import (
    Builder,
    Foreign,
    an_object,
    as_text,
    file,
    members,
    model,
    one_or_many,
    string,
    usage,
)
from turnrec._import.agents import declaration, unknown_type

UNNAMED = "unknown"  # What the exporter writes where pi needs a name and the record has none.
_RESPONSES = "openai-responses"
_FORMATS = {
    "anthropic-messages": "anthropic",
    "openai-completions": "openai-chat",
    "google-generative-ai": "gemini",
    "google-vertex": "gemini",
    "google-gemini-cli": "gemini",
}


def author_of(message: Foreign) -> Author:
    message = Foreign({name: value for name, value in message.items() if value != UNNAMED})
    provider = (string(message.get("provider")) or "").lower()
    provider = "openai" if provider == "openai-codex" else provider  # Its subscription plan.
    if served := string(message.get("responseModel")):
        return model(served, "response", provider)
    return model(message.get("model"), "request", provider)


def usage_of(holder: Foreign) -> Usage | None:
    counts = members(holder.get("usage"))
    if not any(counts.get(name) for name in ("input", "output", "cacheRead", "cacheWrite")):
        return None  # pi writes zeros when the provider gives no usage.
    return usage(
        counts.get("input"),
        counts.get("output"),
        cache_read=counts.get("cacheRead"),
        cache_write=counts.get("cacheWrite"),
        reasoning=counts.get("reasoning"),
        cache_apart=True,
    )


def cost_of(holder: Foreign) -> Foreign | None:
    """The price in dollars, by kind of token. pi writes zeros for a model that has none."""
    cost = members(members(holder.get("usage")).get("cost"))
    return cost if any(cost.values()) else None


def content_parts(value: object, builder: Builder, reply: Foreign | None = None) -> list[Part]:
    """A message's content as parts. `reply` is the message, if it is a model's reply."""
    parts = []
    for given in one_or_many(value):
        with builder.reading(what="block", of=given):
            block = Foreign(type="text", text=given) if isinstance(given, str) else an_object(given)
            if block.get("type") == "image":
                parts.append(file(data=block.get("data"), media_type=block.get("mimeType")))
            elif reply and block.get("type") in ("text", "thinking", "toolCall"):
                parts.append(_reply_part(block, reply, builder))
            elif block.get("type") == "text":
                parts.append(as_text(block["text"]))
            else:
                builder.lose(unknown_type("block", block.get("type")), of=block)
    return parts


def _reply_part(block: Foreign, reply: Foreign, builder: Builder) -> Part:
    """A reply's text, reasoning or call, with the ids and signatures that its API wants back."""
    api = string(reply.get("api")) or "pi"
    format = _RESPONSES if api.endswith("-responses") else _FORMATS.get(api, "pi")
    names = ("thinkingSignature", "textSignature", "thoughtSignature")
    signature = next(filter(None, (string(block.get(name)) for name in names)), None)
    # For the Responses API, a signature is the JSON of the item's other members.
    item = json_object(signature or "") if format == _RESPONSES else None
    data: Json = {}
    if block["type"] == "toolCall":
        key = string(block.get("id"))
        part = builder.call(block.get("name"), block.get("arguments"), key)
        call, _, id = (key or "").partition("|")
        data = {"call_id": call, "id": id} if format == _RESPONSES else {"id": key}
        data["namespace"] = block.get("namespace")
    elif block["type"] == "text":
        part = as_text(block["text"])
        if format == _RESPONSES and signature:
            message = only(item or {}, "id", "phase") or {"id": signature}
            data, signature = {"message": message}, None
    else:
        part = {"type": "reasoning"}
        if not block.get("redacted"):
            part["text"] = as_text(block.get("thinking") or "")["text"]
        if item:
            data, signature = {"id": item.get("id")}, string(item.get("encrypted_content"))
        elif format == "openai-chat" and signature and signature.isidentifier():
            data, signature = {"field": signature}, None  # The member that it came in.
    if signature:
        part["opaque"] = {"issuer": author_of(reply).get("provider", "unknown"), "data": signature}
    if data := {name: value for name, value in data.items() if value}:
        part["vendor"] = vendor(format, data)
    return part


def command_parts(message: Foreign) -> list[Part]:
    """A command that the user ran, and its output, laid out as the model reads them."""
    output, code = string(message.get("output")), message.get("exitCode")
    lines = [f"```\n{output}\n```" if output else "(no output)"]
    if message.get("cancelled"):
        lines.append("(command cancelled)")
    elif code:
        lines.append(f"Command exited with code {code}")
    if message.get("truncated"):
        path = string(message.get("fullOutputPath"))
        lines.append(f"[Output truncated{f'. Full output: {path}' if path else ''}]")
    command = text(f"Ran `{message.a_string('command')}`\n")
    return [with_author(HUMAN, command), text("\n\n".join(lines))]


@dataclass(frozen=True)
class SystemPrompt:
    """The system prompt, which each system message patches."""

    texts: tuple[object, ...] = ()
    sections: dict[str, object] = field(default_factory=dict)
    tools: dict[str, Foreign] = field(default_factory=dict)

    def patched(self, message: Foreign) -> "SystemPrompt":
        content = message.get("content")
        blocks = [Foreign(text=content)] if isinstance(content, str) else message.objects("content")
        texts = [block["text"] for block in blocks]
        tools = without(self.tools, *(t.a_string("name") for t in message.objects("toolsRemoved")))
        tools |= {tool.a_string("name"): tool for tool in message.objects("toolsAdded")}
        sections = self.sections | members(message.get("sections"))
        sections = {name: section for name, section in sections.items() if section is not None}
        return SystemPrompt((*self.texts, *texts), sections, tools)

    def parts(self) -> list[Part]:
        parts = [as_text(each) for each in (*self.texts, *self.sections.values()) if each]
        declared = [
            declaration(name, tool.get("description"), tool.get("parameters"))
            for name, tool in self.tools.items()
        ]
        return [*parts, {"type": "tools", "tools": declared}] if declared else parts

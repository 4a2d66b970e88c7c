"""A rollout's response items, as parts in a seat."""

import re
from typing import Any

from turnrec._core.parts import HARNESS, HUMAN
from turnrec._core.types import Author, Json, Part, Role
from turnrec._core.vendor import raw_json, vendor
from turnrec._import import Builder, array, as_text, file, members, string
from turnrec._import.agents import label, unknown
from turnrec._render.wording import is_ours

API = "openai-responses"
COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
SUMMARY = "Another language model started to solve this problem"
_SEATS: dict[str, Role] = {"system": "system", "developer": "developer", "assistant": "assistant"}
_OWN = "internal_chat_message_metadata_passthrough"  # Codex's, and never sent.
_HARNESS = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted"
    r"|user_shell_command|user_action|skill|subagent_notification|hook_prompt)[ >]"
    r"|</?image(?: name=[^\n]*)?>$|Warning: apply_patch was requested via)"
)
# The editor and the app put what is open or attached above the request, in the same text.
_ABOVE = re.compile(r"\s*# .*?\n## My request(?: for Codex)?:\n(?=.)", re.DOTALL)


def seat(item: Json) -> Role:
    type = item["type"]
    if type == "message":
        return _SEATS.get(label(item["role"]), "user")
    if type.endswith("_output"):
        return "tool"
    return "assistant" if type == "reasoning" or type.endswith("_call") else "user"


def fingerprint(item: Json) -> str:
    """What a copy of an item has in common with it, where items have no ids."""
    names = ("role", "encrypted_content", "call_id", "arguments", "action", "output")
    images = [members(block).get("image_url") for block in array(item.get("content"))]
    return raw_json([words(item), images, *(item.get(name) for name in names)])


def words(item: Json) -> list[str]:
    content = item.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else array(content)
    return [said for block in blocks if (said := string(members(block).get("text")))]


def stated_author(item: Json, place: int, part: Part) -> Author | None:
    """Whether a part in the user seat is the harness's or typed, if the item shows it."""
    said = part.get("text", "")
    if _HARNESS.match(said) or said.startswith(SUMMARY) or is_ours(said):
        return HARNESS
    about = members(item.get(_OWN))
    for each in array(about.get("content_item_metadata"))[place : place + 1]:
        if source := members(members(each).get("provenance")).get("type"):
            return HUMAN if source == "user" else HARNESS
    for kind in array(about.get("content_item_kinds"))[place : place + 1]:
        if string(kind) and kind != "unknown":
            return HUMAN if kind.startswith("user.") else HARNESS
    return None


def pieces(part: Part, writer: Author) -> list[tuple[Author, Part]]:
    """A part in the user seat with its author. Text is cut where the request itself starts."""
    above = _ABOVE.match(part.get("text", "")) if writer != HARNESS else None
    if above is None:
        return [(writer, part)]
    return [(HARNESS, as_text(above[0])), (writer, as_text(part["text"][above.end() :]))]


def parts(item: Json, builder: Builder, issuer: str) -> list[Part]:
    type = item["type"]
    if type in ("message", "agent_message"):
        found = _content(item["content"], builder, issuer)
        if found and item.get("role") == "assistant" and (kept := _only(item, "id", "phase")):
            found[0]["vendor"] = vendor(API, {"message": kept})
        return found
    if type == "reasoning":
        return [_sealed(_reasoning(item), item, issuer)]
    if type in COMPACTIONS:
        data = {"type": type.removesuffix("_summary"), **_only(item, "id")}
        return [_sealed({"type": "other", "vendor": vendor(API, data)}, item, issuer)]
    if type.endswith("_call"):
        return _call(item, builder)
    if type.endswith("_output"):
        return [_output(item, builder)]
    builder.lose(unknown("meaning of an item", type))
    return [{"type": "other", "vendor": vendor(API, _without(item))}]


def _only(item: Json, *names: str) -> Json:
    return {name: item[name] for name in names if item.get(name) is not None}


def _without(item: Json, *names: str) -> Json:
    return {name: value for name, value in item.items() if name not in (_OWN, *names)}


def _sealed(part: Part, item: Json, issuer: str) -> Part:
    if data := string(item.get("encrypted_content")):
        part["opaque"] = {"issuer": issuer, "data": data}
    return part


def _content(content: Any, builder: Builder, issuer: str | None = None) -> list[Part]:
    """Without an issuer it is a result's content, which holds only text and files."""
    found = []
    for block in content if isinstance(content, list) else [content]:
        with builder.reading(what="block"):
            if isinstance(block, str) or "text" in block:
                found.append(as_text(block) if isinstance(block, str) else as_text(block["text"]))
            elif uri := block.get("image_url") or block.get("audio_url") or block.get("file_id"):
                kind = "audio/*" if "audio_url" in block else "image/*"
                found.append(file(uri=uri, media_type=kind))
            elif issuer and "encrypted_content" in block:
                found.append(_sealed({"type": "other"}, block, issuer))
            else:
                found.append(as_text(block))
    return found


def _reasoning(item: Json) -> Part:
    texts = {
        name: [each["text"] for each in array(item.get(name))] for name in ("summary", "content")
    }
    part: Part = {"type": "reasoning"}
    data = _only(item, "id")
    if every := texts["summary"] + texts["content"]:
        part["text"] = "\n\n".join(every)
    if len(every) > 1 or texts["content"]:
        data |= {name: list(map(len, each)) for name, each in texts.items() if each}
    part["vendor"] = vendor(API, data)
    return part


def _call(item: Json, builder: Builder) -> list[Part]:
    type, key = item["type"], string(item.get("call_id")) or string(item.get("id"))
    data = _only(item, "type", "id", "call_id", "namespace")
    if type == "function_call":
        call = builder.call(item.get("name"), item.get("arguments"), key)
        del data["type"]
    elif type == "custom_tool_call":
        call = builder.call(item.get("name"), item.get("input"), key)
    else:
        data |= {**_only(item, "status", "execution"), "json": True}
        call = builder.call(type.removesuffix("_call"), _without(item, "result", *data), key)
    call["vendor"] = vendor(API, data)
    if drawn := string(item.get("result")):
        result = builder.result([file(data=drawn, media_type="image/*")], key)
        result["call"], result["vendor"] = call["call"], vendor(API, {})
        return [call, result]
    return [call]


def _output(item: Json, builder: Builder) -> Part:
    key, output = string(item.get("call_id")), item.get("output")
    if output is None:
        data = _only(item, "type", "id", "call_id", "status", "execution")
        result = builder.result([as_text(_without(item, *data))], key)
        result["vendor"] = vendor(API, {**data, "json": True})
        return result
    failed = members(output).get("success") is False
    content = members(output).get("content", output)  # Early versions wrap it.
    return builder.result(_content(content, builder), key, error=failed)

"""A rollout's response items, as parts in a seat."""

from collections.abc import Hashable

from turnrec._core.types import Part, Role, Tool
from turnrec._formats.openai_responses.items import COMPACTIONS, STEERING, ItemReader
from turnrec._history.parts import only
from turnrec._history.vendor import raw_json, vendor
from turnrec._import import Foreign, array, file, label, members, string
from turnrec._import.agents import declaration

SUMMARY = "Another language model started to solve this problem"
_SEATS: dict[str, Role] = {"system": "system", "developer": "developer", "assistant": "assistant"}
OWN = "internal_chat_message_metadata_passthrough"  # Codex's, and never sent.


def seat(item: Foreign) -> Role:
    type = item.a_string("type")
    if type == "message":
        return _SEATS.get(label(item["role"]), "user")
    if type.endswith("_output"):
        return "tool"
    if type in STEERING:
        return "developer"
    return "assistant" if type == "reasoning" or type.endswith("_call") else "user"


def fingerprint(item: Foreign) -> Hashable:
    """What a copy of an item has in common with it, where items have no ids."""
    names = ("role", "encrypted_content", "call_id", "arguments", "action", "output")
    images = [members(block).get("image_url") for block in array(item.get("content"))]
    return *words(item), raw_json([images, *(item.get(name) for name in names)])


def words(item: Foreign) -> list[str]:
    content = item.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else array(content)
    return [said for block in blocks if (said := string(members(block).get("text")))]


def tools(about: Foreign) -> list[Part]:
    """The tools that the program which started the session added to Codex's own."""
    given = [members(each) for each in array(about.get("dynamic_tools"))]
    declared: list[Tool] = []
    for group in given:
        for each in map(members, array(group.get("tools")) or [group]):
            tool = declaration(each.get("name"), each.get("description"), each.get("inputSchema"))
            if each is not group:
                shape = only(group, "description")
                data = {"namespace": group.get("name"), "message": shape}
                tool["vendor"] = vendor("openai-responses", data)
            declared.append(tool)
    return [{"type": "tools", "tools": declared}] if declared else []


class Logged(ItemReader):
    """The API's items, with what Codex adds to them and what its early versions wrote."""

    def item(self, logged: Foreign) -> list[Part]:
        item = Foreign({k: v for k, v in logged.items() if v is not None and k != OWN})
        type = item.a_string("type")
        if type in ("message", "agent_message"):
            parts = self.parts(item["content"], self.piece)
            # Codex spells a message more loosely than the API documents, so that is not kept.
            if parts and seat(logged) == "assistant" and (kept := only(item, "id", "phase")):
                self.marked(parts[0], {"message": kept})
            return parts
        if type == "reasoning":
            return [self.reasoning(item)]
        if type in COMPACTIONS:
            return [self.compaction(Foreign(item, type=type.removesuffix("_summary")))]
        if type.endswith("_call"):
            return self.call(item)
        return [self.output(item) if type.endswith("_output") else self.unknown(item)]

    def piece(self, block: Foreign) -> Part:
        if uri := block.get("audio_url"):
            return file(uri=uri, media_type="audio/*")
        if "encrypted_content" in block:
            return self.sealed({"type": "other"}, block["encrypted_content"])
        return super().piece(block)

    def output(self, item: Foreign) -> Part:
        wrapper = members(item.get("output"))
        item = Foreign(item, output=wrapper["content"]) if "content" in wrapper else item
        part = super().output(item)
        return {**part, "error": True} if wrapper.get("success") is False else part

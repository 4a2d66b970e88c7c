"""A rollout's response items, as parts in a seat."""

import re

from turnrec._core.parts import HARNESS, HUMAN, only, text, without
from turnrec._core.types import Author, Part, Role
from turnrec._core.vendor import raw_json
from turnrec._formats.openai_responses.items import COMPACTIONS, ItemReader
from turnrec._import import Foreign, array, file, label, members, string
from turnrec._render.wording import is_ours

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


def seat(item: Foreign) -> Role:
    type = item.a_string("type")
    if type == "message":
        return _SEATS.get(label(item["role"]), "user")
    if type.endswith("_output"):
        return "tool"
    return "assistant" if type == "reasoning" or type.endswith("_call") else "user"


def fingerprint(item: Foreign) -> str:
    """What a copy of an item has in common with it, where items have no ids."""
    names = ("role", "encrypted_content", "call_id", "arguments", "action", "output")
    images = [members(block).get("image_url") for block in array(item.get("content"))]
    return raw_json([words(item), images, *(item.get(name) for name in names)])


def words(item: Foreign) -> list[str]:
    content = item.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else array(content)
    return [said for block in blocks if (said := string(members(block).get("text")))]


def stated_author(item: Foreign, place: int, part: Part) -> Author | None:
    """Whether a part in the user seat is the harness's or typed, if the item shows it."""
    said = part.get("text", "")
    if _HARNESS.match(said) or said.startswith(SUMMARY) or is_ours(said):
        return HARNESS
    about = members(item.get(_OWN))
    for each in array(about.get("content_item_metadata"))[place : place + 1]:
        if source := members(members(each).get("provenance")).get("type"):
            return HUMAN if source == "user" else HARNESS
    for kind in map(string, array(about.get("content_item_kinds"))[place : place + 1]):
        if kind and kind != "unknown":
            return HUMAN if kind.startswith("user.") else HARNESS
    return None


def pieces(part: Part, writer: Author) -> list[tuple[Author, Part]]:
    """A part in the user seat with its author. Text is cut where the request itself starts."""
    above = _ABOVE.match(part.get("text", "")) if writer != HARNESS else None
    if above is None:
        return [(writer, part)]
    return [(HARNESS, text(above[0])), (writer, {**part, "text": part["text"][above.end() :]})]


class Logged(ItemReader):
    """The API's items, with what Codex adds to them and what its early versions wrote."""

    def item(self, logged: Foreign) -> list[Part]:
        item = Foreign({k: v for k, v in logged.items() if v is not None and k != _OWN})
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
        if type == "custom_tool_call":  # A request has no `status` for it.
            return self.call(without(item, "status"))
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

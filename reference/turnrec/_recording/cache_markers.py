"""Puts a request's markers for the provider's prompt cache on the messages that replace its own."""

from collections.abc import Hashable, Iterator

from turnrec._core.types import Json
from turnrec._render.write import CACHING

# The members that tell one block or message from another.
_IDENTITY = ("role", "text", "id", "tool_use_id", "tool_call_id", "call_id", "source", "image_url")


def copy_markers(old: object, new: list[Json]) -> None:
    """Marks the last block in `new` that equals each marked one in `old`, if it is still there."""
    marked = {_key(each): each for each in _blocks(old) if not each.keys().isdisjoint(CACHING)}
    if not marked:
        return
    texts = {block["text"]: block for block in marked.values() if "text" in block}
    for message in new:  # Only a block can hold a marker, and an export may give a plain string.
        if isinstance(content := message.get("content"), str) and content in texts:
            message["content"] = [{"type": texts[content]["type"], "text": content}]
    for block in reversed(list(_blocks(new))):
        if found := marked.pop(_key(block), None):
            block.update({name: found[name] for name in CACHING if name in found})


def _blocks(value: object) -> Iterator[Json]:
    """The messages in a list, and the blocks in their content at any depth."""
    if isinstance(value, list):
        for each in value:
            if isinstance(each, dict):
                yield each
                yield from _blocks(each.get("content"))


def _key(block: Json) -> Hashable:
    content = block.get("content") if "role" in block else None
    return repr([block.get(name) for name in _IDENTITY]), content if type(content) is str else None

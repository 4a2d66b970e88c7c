"""Content parts, calls and tools, as a program holds them."""

from turnrec._core.types import Json, Role
from turnrec._traits.shapes import word

_CALLS = ("function", "custom")


def is_block(block: Json) -> bool:
    kind = word(block, "type")
    if kind in _CALLS:
        return "id" in block and is_tool(block)
    return kind in ("image_url", "input_audio", "file", "refusal") and kind in block


def is_tool(tool: Json) -> bool:
    return any(isinstance(tool.get(kind), dict) for kind in _CALLS)


def request(role: Role, blocks: list[Json]) -> Json:
    message = {"role": role, "content": [each for each in blocks if not is_tool(each)]}
    calls = [each for each in blocks if is_tool(each)]
    return {"messages": [message | ({"tool_calls": calls} if calls else {})]}

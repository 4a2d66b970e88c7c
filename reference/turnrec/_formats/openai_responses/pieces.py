"""Content parts, output items and tools, as a program holds them."""

from itertools import groupby

from turnrec._core.types import Json, Role
from turnrec._traits.shapes import word

_CONTENT = ("input_text", "output_text", "input_image", "input_file")


def _is_item(block: Json) -> bool:
    kind = word(block, "type")
    if kind in ("message", "reasoning"):
        return block.get("role") == "assistant" or "summary" in block
    return kind.endswith(("_call", "_call_output")) and ("call_id" in block or "id" in block)


def is_block(block: Json) -> bool:
    return word(block, "type") in _CONTENT or _is_item(block)


def is_tool(tool: Json) -> bool:
    """A function is declared flat, and a tool of the provider's has no name."""
    if tool.get("type") in ("function", "custom", "namespace"):
        return "name" in tool
    return "type" in tool and not tool.keys() & {"name", "mcp_server_name"}


def request(role: Role, blocks: list[Json]) -> Json:
    if role == "tool":
        return {"input": [{"type": "function_call_output", "output": blocks}]}
    items: list[Json] = []
    for are_items, run in groupby(blocks, _is_item):
        held = list(run)
        items += held if are_items else [{"role": role, "content": held}]
    return {"input": items}

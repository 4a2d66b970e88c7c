"""Content blocks and tools, as a program holds them."""

from turnrec._core.types import Json, Role
from turnrec._traits.shapes import word

# For each type, a member that such a block has.
_BLOCKS = {
    "text": "text",
    "image": "source",
    "document": "source",
    "search_result": "source",
    "thinking": "thinking",
    "redacted_thinking": "data",
    "container_upload": "file_id",
    "tool_reference": "tool_name",
}


def is_block(block: Json) -> bool:
    kind = word(block, "type")
    if kind == "text" and not block.keys() <= {"type", "text", "cache_control", "citations"}:
        return False
    if kind.endswith(("tool_use", "tool_result")):
        return "input" in block or "tool_use_id" in block
    return _BLOCKS.get(kind) in block


def is_tool(tool: Json) -> bool:
    dated = word(tool, "type").rpartition("_")[2].isdigit()  # As in `web_search_20250305`.
    return "input_schema" in tool or "mcp_server_name" in tool or (dated and "name" in tool)


def request(role: Role, blocks: list[Json]) -> Json:
    if role == "tool":
        blocks = [{"type": "tool_result", "content": blocks}]
    return {"messages": [{"role": role if role == "assistant" else "user", "content": blocks}]}

"""Parts and tools, as a program holds them. Neither has a `type`."""

from turnrec._core.types import Json, Role

_PARTS = {"text", "inlinedata", "filedata", "functioncall", "functionresponse"}
_TOOLS = {"functiondeclarations", "googlesearch", "codeexecution", "urlcontext", "filesearch"}


def _names(value: Json) -> set[str]:
    return {str(name).replace("_", "").lower() for name in value}


def is_block(block: Json) -> bool:
    return "type" not in block and bool(_names(block) & _PARTS)


def is_tool(tool: Json) -> bool:
    return bool(_names(tool) & _TOOLS)


def request(role: Role, blocks: list[Json]) -> Json | None:
    if role == "tool":
        return None  # A function's response is a JSON value.
    return {"contents": [{"role": "model" if role == "assistant" else "user", "parts": blocks}]}

"""The text that a part holds. Only members that 1.0 defines are read (`later-minor`)."""

from turnrec._core.types import Part


def part_texts(part: Part) -> list[str]:
    """The text of a text or reasoning part, a call's arguments, or each text item of a result.

    The list is empty for a redacted part, and for a part of any other type.
    """
    kind = part["type"]
    if "redacted" in part:
        return []
    if kind in ("text", "reasoning") and "text" in part:
        return [part["text"]]
    if kind == "tool_call":
        return [part["arguments"]]
    if kind == "tool_result":
        return [item["text"] for item in part["content"] if item["type"] == "text"]
    return []


def part_text(part: Part) -> str:
    """The part's texts as one, with a line break between the items of a result."""
    return "\n".join(part_texts(part))


def text_bytes(part: Part) -> int:
    """The size of a part's texts in UTF-8."""
    return sum(len(each.encode(errors="replace")) for each in part_texts(part))

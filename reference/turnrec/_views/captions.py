"""Short descriptions of entries, for people."""

from turnrec._core.types import Author, Entry, Part
from turnrec._history.parts import model_label


def author_label(author: Author) -> str:
    if author["kind"] != "model":
        return author["kind"]
    name = model_label(author.get("model", "unnamed model"))
    return f"{author['provider']}/{name}" if "provider" in author else name


def seat_label(item: Entry) -> str:
    return item["role"] if item["type"] == "turn" else item["method"]


def preview(item: Entry) -> str:
    """The start of what an item says, on one line. It may still hold control characters."""
    if item["type"] == "compaction" and item["method"] == "gap":
        return "[history is missing here]"
    return " ".join(" ".join(map(_part_preview, item["parts"][:8])).split())[:200]


def _part_preview(part: Part) -> str:
    if "redacted" in part:
        return "[redacted]"
    if part["type"] == "text":
        return part["text"][:400]
    if part["type"] == "tool_call":
        return f"{part['name']}({part['arguments'][:200]})"
    if part["type"] == "tool_result":
        return " ".join(map(_part_preview, part["content"][:2])) or "[empty result]"
    return f"[{part['type']}]"

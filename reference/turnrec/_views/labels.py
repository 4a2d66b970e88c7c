"""Short labels for authors, recipients, budgets and items."""

from turnrec._core.text import counted, printable
from turnrec._core.types import Author, Budget, Entry, Part, Recipient
from turnrec._history.parts import model_label, with_markers_inline


def author_label(author: Author) -> str:
    return _model_name(author, "unnamed model") if author["kind"] == "model" else author["kind"]


def recipient_label(to: Recipient) -> str:
    return printable(_model_name(to, "an unnamed model"))


def _model_name(model: Author | Recipient, unnamed: str) -> str:
    name = model_label(model.get("model", unnamed))
    return f"{model['provider']}/{name}" if "provider" in model else name


def budget_label(budget: Budget) -> str:
    window, used, reserve = budget["window"], budget["used"], budget["reserve"]
    counter = f", counted by {printable(budget['counter'])}" if "counter" in budget else ""
    shares = f"{used:,} used, {reserve:,} reserved, {window - used - reserve:,} free"
    return f"window of {counted(window, 'token')}: {shares}{counter}"


def preview(item: Entry) -> str:
    """The start of what an item says, on one line. It may still hold control characters."""
    if item["type"] == "compaction" and item["method"] == "gap":
        return "[history is missing here]"
    parts = with_markers_inline(item["parts"][:200])  # Enough to fill the line.
    return " ".join(" ".join(map(_part_preview, parts)).split())[:200]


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

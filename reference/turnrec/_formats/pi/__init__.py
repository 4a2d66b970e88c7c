"""pi sessions."""

from typing import Any

from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import has, string_at


def _detect(row: Any) -> bool:
    if has(row, "id", "parentId") and row.get("type") == "message":  # The header may be torn.
        return has(row.get("message"), "role")
    return has(row, "id", "cwd") and string_at(row, "type") == "session"


FORMAT = Format(
    __name__,
    "pi",
    "a pi log",
    detect=_detect,
    agent=Agent(own_tokens=3_000, compacts_at=lambda window: window - 16_384),
)

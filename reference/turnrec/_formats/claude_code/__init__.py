"""Claude Code session logs."""

from typing import Any

from turnrec._formats import anthropic
from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import has


def _shows(row: Any) -> bool:
    # Other agents have `parentUuid` too, but not with `message.content`.
    turn = has(row, "uuid", "parentUuid") and row.get("type") in ("user", "assistant")
    return turn and has(row.get("message"), "content")


FORMAT = Format(
    __name__,
    "claude-code",
    "a Claude Code log",
    shows=_shows,
    agent=Agent(speaks=anthropic.FORMAT.api),
)

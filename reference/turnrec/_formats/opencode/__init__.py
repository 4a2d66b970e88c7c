"""OpenCode sessions, as `opencode export` writes them."""

from typing import Any

from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import has, string_at

DEFAULT_AGENT = "build"
MOST_OUTPUT = 32_000  # The most tokens that it asks of a model, and keeps free for a reply.
UNNAMED = "unknown"  # What the exporter writes where OpenCode needs a name and the record has none.


def _detect(value: Any) -> bool:
    return has(value, "messages") and string_at(value, "info", "id").startswith("ses_")


FORMAT = Format(
    __name__,
    "opencode",
    "an OpenCode export",
    detect=_detect,
    agent=Agent(own_tokens=12_000, compacts_at=lambda window: window - MOST_OUTPUT),
)

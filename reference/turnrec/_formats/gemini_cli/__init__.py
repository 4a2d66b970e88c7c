"""Gemini CLI sessions."""

from collections.abc import Sequence
from typing import Any

from turnrec._formats import gemini
from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import at, has, messages_in, opens_with

# On resuming, Gemini CLI drops a user message that starts with one of these.
CONTEXT = "<session_context>"
DROPPED = ("/", "?", CONTEXT, "<hook_context>")
MARK = "turnrec"  # The member of a message in which our export says who wrote it.


def _detect(row: Any) -> bool:
    # The header may be torn.
    messages = [row, *messages_in(row)[:20], *messages_in(at(row, "$set"))[:20]]
    return has(row, "sessionId", "projectHash") or any(
        has(each, "id", "timestamp", "content") and each.get("type") == "gemini"
        for each in messages
    )


def result_limits(history_bytes: int, sizes: Sequence[int]) -> list[int]:
    """Gemini CLI shortens older tool results in two ways, long before it compacts.

    From 256 KB of history, it cuts each to 2 KB, but for the last three. Behind the newest 50,000
    tokens of results, it leaves a preview of each. The figures here leave a margin for its own
    messages and its way of counting.
    """
    if history_bytes < 192_000:
        return list(sizes)
    limits, left = list[int](), 150_000
    for age, size in enumerate(reversed(sizes)):
        limits.append(max(left if age < 3 else min(left, 2048), 600))
        left -= min(size, limits[-1])
    return limits[::-1]


FORMAT = Format(
    __name__,
    "gemini-cli",
    "a Gemini CLI log",
    detect=_detect,
    agent=Agent(
        uses_api=gemini.FORMAT.api,
        is_environment_turn=lambda turn: opens_with(turn, CONTEXT),
        id_member="sessionId",
        usual_window=1_048_576,
        own_tokens=12_000,
        compacts_at=lambda window: window // 2,
        result_limits=result_limits,
    ),
)

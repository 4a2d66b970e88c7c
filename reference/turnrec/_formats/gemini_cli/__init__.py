"""Gemini CLI sessions."""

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


FORMAT = Format(
    __name__,
    "gemini-cli",
    "a Gemini CLI log",
    detect=_detect,
    agent=Agent(
        uses_api=gemini.FORMAT.api,
        is_environment_turn=lambda turn: opens_with(turn, CONTEXT),
        id_member="sessionId",
        usual_limit=1_048_576,
        own_tokens=12_000,
        compacts_at=lambda window: window // 2,
    ),
)

"""Claude Code session logs."""

from typing import Any

from turnrec._formats import anthropic
from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import has, string_at

USUAL_WINDOW = 200_000
KEPT_FREE = 33_000  # It compacts when no more than this is left of its window.
# The attachments in which Claude Code describes its own model, tools and settings.
_ABOUT_ITSELF = {
    "agent_listing_delta",
    "auto_mode",
    "date",
    "deferred_tools_delta",
    "environment",
    "model",
    "remote_session_change",
    "skill_listing",
    "total_tokens_reminder",
}


def _detect(row: Any) -> bool:
    # Other agents have `parentUuid` too, but not with `message.content`.
    turn = has(row, "uuid", "parentUuid") and row.get("type") in ("user", "assistant")
    return turn and has(row.get("message"), "content")


def _detect_weakly(row: Any) -> bool:
    """Whether the row is one of those that Claude Code writes before the first message."""
    signs = {"summary": "leafUuid", "file-history-snapshot": "messageId"}
    kinds = (
        "queue-operation",
        "permission-mode",
        "mode",
        "last-prompt",
        "custom-title",
        "ai-title",
    )
    kind = string_at(row, "type")
    linked = kind in ("system", "attachment", "progress") and has(row, "uuid", "parentUuid")
    return linked or (has(row, signs.get(kind, "sessionId")) and kind in (*signs, *kinds))


FORMAT = Format(
    __name__,
    "claude-code",
    "a Claude Code log",
    detect=_detect,
    detect_weakly=_detect_weakly,
    agent=Agent(
        uses_api=anthropic.FORMAT.api,
        is_environment_turn=lambda turn: (
            string_at(turn, "meta", "original", "attachment") in _ABOUT_ITSELF
        ),
        id_member="sessionId",
        usual_window=USUAL_WINDOW,
        own_tokens=34_000,
        compacts_at=lambda window: window - KEPT_FREE,
    ),
)

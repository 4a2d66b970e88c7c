"""Codex's logs, which it calls rollouts."""

from typing import Any

from turnrec._formats import openai_responses
from turnrec._formats.row import Agent, Format
from turnrec._traits.shapes import at, has, opens_with

USUAL_WINDOW = 272_000 * 95 // 100  # Codex uses, and its logs report, 95% of a model's window.


def _detect(row: Any) -> bool:
    if has(row, "id", "timestamp", "instructions") and not has(row, "object"):
        return set(row) <= {"id", "timestamp", "instructions", "git"}  # Before September 2025.
    if row == {"record_type": "state"}:  # In those logs, the first row had many forms.
        return True
    kinds = ("session_meta", "response_item", "turn_context")
    return at(row, "type") in kinds and has(row.get("payload"))


FORMAT = Format(
    __name__,
    "codex",
    "a Codex log",
    detect=_detect,
    agent=Agent(
        uses_api=openai_responses.FORMAT.api,
        keeps_opaque=True,
        is_environment_turn=lambda turn: opens_with(turn, "<environment_context>"),
        usual_window=USUAL_WINDOW,
        own_tokens=11_000,
        compacts_at=lambda window: window * 90 // 95,
    ),
)

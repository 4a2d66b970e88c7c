"""The account export of Claude.ai, and the JSON of its web app."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.format import Layout
from turnrec._traits.shapes import has, messages_in


def _detect(value: Any) -> bool:
    sent = any("sender" in message for message in messages_in(value, "chat_messages"))
    return has(value, "chat_messages") and (sent or "uuid" in value)


FORMAT = Format(
    __name__,
    "claude-ai",
    "a Claude.ai export",
    detect=_detect,
    layout=Layout(
        containers=("chat_messages",),
        account_conversations=r"conversations(-\d+)?\.json",
        account_files=("users.json",),
    ),
    exported=False,
)

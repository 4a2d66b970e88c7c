"""The data export of ChatGPT."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.format import Layout
from turnrec._traits.shapes import at, has


def _detect(value: Any) -> bool:
    mapping = at(value, "mapping")
    nodes = list(mapping.values()) if isinstance(mapping, dict) else []
    return any(has(node, "message") for node in nodes) or has(value, "mapping", "current_node")


FORMAT = Format(
    __name__,
    "chatgpt",
    "a ChatGPT export",
    detect=_detect,
    layout=Layout(
        containers=("mapping",),
        account_conversations=r"conversations(-\d+)?\.json",
        account_files=("user.json", "export_manifest.json", "chat.html"),
        # The Privacy Portal puts these beside `Conversations_ID-chatgpt-0001.zip`.
        account_archives=r"(?i)(files|dall-e|ads|personalinfo)_.+-[a-z]+-\d{4}\.zip",
    ),
    exported=False,
)

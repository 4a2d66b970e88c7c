"""ShareGPT data sets, with the tool calls of LLaMA-Factory."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.layout import Layout
from turnrec._traits.shapes import has, has_plain_messages, messages_in


def _shows(value: Any) -> bool:
    lists = (messages_in(value, name) for name in ("conversations", "conversation", "items"))
    listed = messages_in(value, "conversations") if isinstance(value, dict) else []
    renamed = any(
        set(message) == {"role", "content"} for message in listed
    ) and not has_plain_messages(value)
    return renamed or any(has(message, "from", "value") for each in lists for message in each)


FORMAT = Format(
    __name__,
    "sharegpt",
    "a ShareGPT data set",
    shows=_shows,
    layout=Layout(containers=("conversations",), is_message=lambda value: "from" in value),
)

"""ShareGPT data sets, with the tool calls of LLaMA-Factory."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.format import Layout
from turnrec._traits.shapes import has, has_plain_messages, messages_in, string_at


def _detect(value: Any) -> bool:
    listed = messages_in(value, "conversations") if isinstance(value, dict) else []
    renamed = any(set(each) == {"role", "content"} for each in listed)
    if any(has(each, "from", "value") for each in listed):
        return True
    # Under other names a known speaker is needed: a list of payments has `from` and `value` too.
    others = [*messages_in(value, "conversation"), *messages_in(value, "items")]
    speakers = {string_at(each, "from").strip().lower() for each in others if "value" in each}
    has_speaker = not speakers.isdisjoint(("human", "user", "gpt", "assistant", "system"))
    return has_speaker or (renamed and not has_plain_messages(value))


FORMAT = Format(
    __name__,
    "sharegpt",
    "a ShareGPT data set",
    detect=_detect,
    layout=Layout(containers=("conversations",), is_message=lambda value: "from" in value),
)

"""OpenAI Responses."""

import re
from dataclasses import replace
from typing import Any

from turnrec._core.types import Json, Part
from turnrec._formats import openai_chat
from turnrec._formats.row import Api, Format
from turnrec._history.vendor import data_of, type_of
from turnrec._traits.format import Layout, Meaning, Terms
from turnrec._traits.profile import API, IMAGES, LINKED_IMAGES, PDF
from turnrec._traits.shapes import at, blocks_in, in_batch_line, objects, string_at

PROFILE = replace(
    API,
    format="openai-responses",
    maker="openai",
    issuer="openai",
    opaque_on=("reasoning", "other"),
    reasoning_needs=("id",),
    encrypted_summaries=True,
    blank_text=True,
    call_id=r"[!-~]{1,64}",
    arguments_as_text=True,
    schema_refuses=openai_chat.PROFILE.schema_refuses,
    complete_schemas=True,
    media=IMAGES | PDF,
    links=LINKED_IMAGES | PDF,
    checked_blocks=("input_image",),
    own_result_media=("audio/",),
    error_flag=False,
)
# Calls that the caller answers. Any other `*_call` item is run by the provider.
CLIENT_CALLS = frozenset(
    f"{kind}_call"
    for kind in ("function", "custom_tool", "computer", "local_shell", "shell", "apply_patch")
)
# The endings of the types of item that are not messages, and yet ask for a reply.
ASKS_FOR_REPLY = ("_response", "_trigger")


def output_type(call: str) -> str:
    return "tool_search_output" if call == "tool_search_call" else f"{call}_output"


def _meaning(part: Part) -> Meaning | None:
    data = data_of(part)
    if part["type"] == "tool_call" and data.get("async") is True:
        return "open"
    alone = part["type"] == "other" and data.get("field") != "content" and "opaque" not in part
    return "aside" if alone and not type_of(part).endswith(ASKS_FOR_REPLY) else None


def run_by_provider(call: Part) -> bool:
    kind = type_of(call)
    by_client = kind in CLIENT_CALLS or data_of(call).get("execution") == "client"
    return kind.endswith("_call") and not by_client


def _is_item(value: Json) -> bool:
    typed = "type" in value and ("call_id" in value or "encrypted_content" in value)
    return typed or "role" in value


def _has_item_type(item: Json) -> bool:
    """Whether the type is an item's. A bare `text` or `image` is an input of other endpoints."""
    return "type" in item and item["type"] not in ("text", "image", "image_url")


def _detect(value: Any) -> bool:
    value = in_batch_line(value)
    if at(value, "object") in ("response", "response.compaction"):
        return True
    if at(value, "object") == "list":
        value = value.get("data")
    if isinstance(value, dict):
        if string_at(value, "input"):  # Other endpoints' requests have these two members as well.
            other = re.search("embed|moderation|tts", string_at(value, "model"))
            return "model" in value and not other and not isinstance(value.get("output"), str)
        typed = any(_has_item_type(each) for each in objects(value.get("input")))
        return typed or any("role" in each for each in objects(value.get("input")))
    content = ("input_text", "output_text", "input_image", "input_file")
    return any(block.get("type") in content for block in blocks_in(value)) or any(
        string_at(item, "type").endswith(
            ("_call", "_output", "reasoning", "compaction", "_reference")
        )
        for item in objects(value)
    )


FORMAT = Format(
    __name__,
    "openai-responses",
    "an OpenAI Responses request or response",
    detect=_detect,
    layout=Layout(
        is_document=lambda value: "object" in value or "body" in value,  # A response; a batch line.
        is_message=_is_item,
    ),
    terms=Terms(
        id_members=("call_id",),  # `id` is the item's.
        run_by_provider=run_by_provider,
        self_contained=True,
        free_text=("custom", "custom_tool_call"),
        meaning=_meaning,
    ),
    api=Api(lambda _: PROFILE, provider="openai"),
)

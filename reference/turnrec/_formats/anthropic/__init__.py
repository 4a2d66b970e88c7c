"""Anthropic Messages."""

import re
from dataclasses import replace
from typing import Any

from turnrec._core.types import Part, Recipient
from turnrec._formats import openai_chat
from turnrec._formats.row import Api, Format
from turnrec._history.vendor import data_of, type_of
from turnrec._traits.format import Layout, Meaning, Terms
from turnrec._traits.makers import provider_of
from turnrec._traits.profile import API, IMAGES, LINKED_IMAGES, PDF, FileLimits, Profile
from turnrec._traits.shapes import (
    at,
    blocks_in,
    has,
    has_plain_messages,
    in_batch_line,
    objects,
    string_at,
)

# The limits that hold on every host and for every model. A request may have 32 MB, of which this
# leaves 4 for its text.
_LIMITS = FileLimits(
    image_bytes=5 << 20, all_bytes=28 << 20, images=100, side=8000, few=20, side_of_many=2000
)
# Models whose window is larger than 200,000 tokens take more images.
_LARGE_WINDOW = re.compile(r"claude-((opus|sonnet)-(4-[6-9]|[5-9])\b|fable|mythos)")
PROFILE = replace(
    API,
    format="anthropic",
    maker="anthropic",
    issuer="anthropic",
    binds_system=True,
    opaque_on=("reasoning",),
    signed_reasoning_only=True,
    summary_blocks=True,
    pauses=True,
    system_midway=False,
    own_system_midway=True,
    developer=False,
    call_id="[A-Za-z0-9_-]{1,128}",
    tool_name="[A-Za-z0-9_-]{1,128}",
    argument_name="[A-Za-z0-9_.-]{1,64}",
    open_calls_need="wait_",
    media=IMAGES | PDF,
    links=LINKED_IMAGES | PDF,
    file_limits=_LIMITS,
    media_in_errors=False,
    max_messages=100_000,
)


def profile_for(recipient: Recipient) -> Profile:
    model, limits = recipient.get("model", ""), _LIMITS
    # Bedrock and Google Cloud have names of their own for the models.
    if provider_of(recipient) in (None, "anthropic") and not re.search(r"anthropic\.|@", model):
        limits = replace(limits, image_bytes=10 << 20)
    if _LARGE_WINDOW.search(model):
        limits = replace(limits, images=600)
    return replace(PROFILE, file_limits=limits)


def _meaning(part: Part) -> Meaning | None:
    data = data_of(part)
    if at(data, "message", "clear_at") == "next_user_message":
        return "temporary"
    if at(data, "message", "output_config"):
        return "setting"
    if part["type"] == "tool_result" and data.get("status") == "running":
        return "open"
    return "restart" if part["type"] == "other" and data.get("type") == "fallback" else None


def _is_response(value: Any) -> bool:
    return at(value, "type") == "message" and "stop_reason" in value


def _detect(value: Any) -> bool:
    value = in_batch_line(value)
    if _is_response(value):
        return True
    if not has_plain_messages(value) or openai_chat.FORMAT.detect(value):
        return False
    kinds = ("tool_use", "tool_result", "thinking", "compaction")
    return (
        has(value, "system")
        or has(value, "anthropic_version")
        or any(has(tool, "input_schema") for tool in objects(at(value, "tools")))
        or any(
            string_at(block, "type").endswith(kinds)
            or "source" in block
            or "cache_control" in block
            for block in blocks_in(value)
        )
    )


FORMAT = Format(
    __name__,
    "anthropic",
    "an Anthropic request or response",
    detect=_detect,
    resembles=(openai_chat.FORMAT,),  # Messages with nothing but text are valid in either.
    layout=Layout(
        containers=("messages",), is_document=_is_response, is_message=lambda value: "role" in value
    ),
    terms=Terms(
        run_by_provider=lambda call: type_of(call) in ("server_tool_use", "mcp_tool_use"),
        meaning=_meaning,
    ),
    api=Api(profile_for, provider="anthropic"),
)

"""Anthropic Messages."""

from dataclasses import replace
from typing import Any

from turnrec._core.vendor import type_of
from turnrec._formats import openai_chat
from turnrec._formats.row import Api, Format
from turnrec._traits.layout import Layout
from turnrec._traits.profile import API, IMAGES, LINKED_IMAGES, PDF
from turnrec._traits.shapes import (
    at,
    blocks_in,
    has,
    has_plain_messages,
    in_batch_line,
    objects,
    word,
)
from turnrec._traits.terms import Terms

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
    system_in_history=True,
    developer=False,
    call_id="[A-Za-z0-9_-]{1,128}",
    tool_name="[A-Za-z0-9_-]{1,128}",
    media=IMAGES | PDF,
    links=LINKED_IMAGES | PDF,
    max_image_bytes=5 * 1024 * 1024,
    media_in_errors=False,
    max_messages=100_000,
)


def _is_response(value: Any) -> bool:
    return at(value, "type") == "message" and "stop_reason" in value


def _shows(value: Any) -> bool:
    value = in_batch_line(value)
    if _is_response(value):
        return True
    if not has_plain_messages(value) or openai_chat.FORMAT.shows(value):
        return False
    kinds = ("tool_use", "tool_result", "thinking", "compaction")
    return (
        has(value, "system")
        or has(value, "anthropic_version")
        or any(has(tool, "input_schema") for tool in objects(at(value, "tools")))
        or any(
            word(block, "type").endswith(kinds) or "source" in block or "cache_control" in block
            for block in blocks_in(value)
        )
    )


FORMAT = Format(
    __name__,
    "anthropic",
    "an Anthropic request or response",
    shows=_shows,
    resembles=(openai_chat.FORMAT,),  # Messages with nothing but text are valid in either.
    layout=Layout(
        containers=("messages",), is_document=_is_response, is_message=lambda value: "role" in value
    ),
    terms=Terms(run_by_provider=lambda call: type_of(call) in ("server_tool_use", "mcp_tool_use")),
    api=Api(lambda _: PROFILE, provider="anthropic"),
)

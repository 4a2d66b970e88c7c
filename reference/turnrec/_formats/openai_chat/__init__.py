"""OpenAI Chat Completions, and the servers that follow it."""

from dataclasses import replace
from typing import Any

from turnrec._core.types import Recipient
from turnrec._formats.gemini import UNSIGNED_CALL
from turnrec._formats.row import Api, Format
from turnrec._traits.format import Layout
from turnrec._traits.makers import maker_of, provider_of
from turnrec._traits.profile import API, IMAGES, LINKED_IMAGES, PDF, SOUNDS, Profile
from turnrec._traits.shapes import (
    at,
    blocks_in,
    has,
    has_plain_messages,
    in_batch_line,
    messages_in,
    objects,
)

PROFILE = replace(
    API,
    format="openai-chat",
    maker="openai",
    opaque_on=("reasoning", "tool_call"),
    returns_reasoning_to=("deepseek",),
    blank_text=True,
    call_id=r"[!-~]{1,40}",
    unique_ids=False,
    arguments_as_text=True,
    schema_refuses=(*API.schema_refuses, "enum", "not"),
    complete_schemas=True,
    media=IMAGES | PDF | SOUNDS,
    links=LINKED_IMAGES,
    media_in_results=False,
    error_flag=False,
)
# Other makers' servers that offer Chat Completions.
STRICT = replace(
    PROFILE,
    user_after_tool=False,
    system_midway=False,
    developer=False,
    call_id="[A-Za-z0-9]{9}",
    unique_ids=True,
    media=IMAGES,
    plain=True,
)
# Mistral's older tokenizers refuse a message with both text and calls. Newer ones rejoin the two.
MISTRAL = replace(STRICT, text_with_calls=False)
GOOGLE = replace(STRICT, unsigned_call=UNSIGNED_CALL)
DEEPSEEK = replace(STRICT, reasoning_always=True)
# Kimi was trained on ids of this form, and miscalls tools after others.
KIMI = replace(STRICT, call_id=r"functions\.[\w-]+:\d+", numbered_id="functions.{name}:{number}")


def profile_for(recipient: Recipient) -> Profile:
    provider = provider_of(recipient)
    if provider in (None, PROFILE.maker):
        return PROFILE
    model = recipient.get("model", "").lower()
    if provider in ("mistral", "mistralai"):
        return MISTRAL
    # Other hosts of DeepSeek's models refuse the member that its own server needs.
    if provider == "deepseek" or (provider == "unknown" and model.startswith("deepseek-")):
        return DEEPSEEK
    if maker_of(model.rpartition("/")[2]) == "google":
        return GOOGLE
    return KIMI if "kimi" in model else STRICT


def _detect(value: Any) -> bool:
    value = in_batch_line(value)
    return (
        any(has(choice, "message") for choice in objects(at(value, "choices")))
        or any(has(tool, "function") for tool in objects(at(value, "tools")))
        or any(block.get("type") in ("image_url", "input_audio") for block in blocks_in(value))
        or any(
            (message.get("role") in ("tool", "function", "developer") and "content" in message)
            or ("role" in message and ("tool_calls" in message or "function_call" in message))
            for message in messages_in(value)
        )
    )


FORMAT = Format(
    __name__,
    "openai-chat",
    "a Chat Completions request or response",
    detect=_detect,
    # Text-only messages are valid in several APIs. They are read as this one, and name no provider.
    detect_weakly=has_plain_messages,
    layout=Layout(
        containers=("messages", "choices"),
        is_document=lambda value: "object" in value or "body" in value,  # A response; a batch line.
        is_message=lambda value: "role" in value,
    ),
    api=Api(profile_for, for_other_providers=True),
)

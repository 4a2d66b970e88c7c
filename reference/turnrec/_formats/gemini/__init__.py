"""Gemini `generateContent`."""

import re
from dataclasses import replace
from typing import Any

from turnrec._core.types import Json, Part, Recipient, Tool
from turnrec._formats.row import Api, Format
from turnrec._history.vendor import data_of, type_of
from turnrec._traits.format import Layout, Meaning, Terms
from turnrec._traits.profile import API, IMAGES, PDF, SOUNDS, Profile
from turnrec._traits.shapes import at, has, messages_in, objects, string_at

# Google's placeholder for the signature of a call that another model made.
UNSIGNED_CALL = "skip_thought_signature_validator"
PROFILE = replace(
    API,
    format="gemini",
    maker="google",
    issuer="google",
    opaque_form="|".join(
        f"(?:{digit}{{4}})*(?:{digit}{{2,4}})={{0,2}}"
        for digit in ("[A-Za-z0-9+/]", "[A-Za-z0-9_-]")
    ),
    returns_reasoning_to=("google",),
    unsigned_call=UNSIGNED_CALL,
    system_midway=False,
    developer=False,
    unique_ids=False,
    tool_name="[A-Za-z_][A-Za-z0-9_.:-]{0,127}",
    schema_refuses=(),
    media=(IMAGES - {"image/gif"})
    | PDF
    | SOUNDS
    | {"image/heic", "image/heif", "audio/aac", "audio/flac", "audio/ogg"}
    | {"video/mp4", "video/mpeg", "video/quicktime", "video/webm"},
    # Gemini 3 takes media inside a result, but 2.x refuses it. A later user turn suits both.
    media_in_results=False,
    own_result_media=("image/", "application/", "text/", "audio/", "video/"),
    media_from_assistant=True,
)


# The members of a request, and the members that mark a part. The SDK writes them with underscores.
_OF_REQUEST = re.compile(
    "(?i)model|contents|config|tools|(tool|generation)_?config|system_?instruction|safety_?settings"
    "|cached_?content|labels"
)
_OF_PART = re.compile("(?i)text|(inline|file)_?data|function_?(call|response)")


def _is_content(value: Json) -> bool:
    """Whether an object is a message. Other things have `parts` too, without a role or text."""
    names = (name for part in objects(value.get("parts")) for name in part)
    return "parts" in value and ("role" in value or any(map(_OF_PART.fullmatch, names)))


def profile_for(recipient: Recipient) -> Profile:
    older = re.search(r"gemini-[12]\b", recipient.get("model", ""))
    return replace(PROFILE, own_result_media=()) if older else PROFILE


def _json_schema(tool: Tool) -> str:
    from turnrec._formats.gemini.schema import json_schema  # Listing the formats does not load it.

    return json_schema(tool)


def _meaning(part: Part) -> Meaning | None:
    data = data_of(part)
    if at(data, "functionResponse", "willContinue") is True:
        return "open"
    return "thought" if part["type"] == "file" and data.get("thought") else None


def _detect(value: Any) -> bool:
    if any(map(_is_content, contents := messages_in(value, "contents"))):
        roles = {string_at(each, "role").strip().lower() for each in contents}
        return "model" in roles or roles <= {"", "user", "function", "tool"}
    replies = (each.get("content") for each in objects(at(value, "candidates")))
    names = ("usageMetadata", "usage_metadata", "promptFeedback", "prompt_feedback")
    has_metadata = any(has(value, name) for name in names) and not has(value, "content")
    is_prompt = string_at(value, "contents") and all(map(_OF_REQUEST.fullmatch, value))
    has_reply = any(has(reply, "parts") or has(reply, "role") for reply in replies)
    return has_reply or has_metadata or bool(is_prompt) or has(at(value, "contents"), "parts")


FORMAT = Format(
    __name__,
    "gemini",
    "a Gemini request or response",
    detect=_detect,
    layout=Layout(
        containers=("contents", "candidates"),
        is_message=lambda value: "role" in value or "parts" in value,
    ),
    terms=Terms(
        run_by_provider=lambda call: type_of(call) == "executableCode",
        meaning=_meaning,
        json_schema=_json_schema,
    ),
    api=Api(profile_for, provider="google"),
)

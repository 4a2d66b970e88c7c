"""Gemini `generateContent`."""

from dataclasses import replace
from typing import Any

from turnrec._core.vendor import type_of
from turnrec._formats.row import Api, Format
from turnrec._traits.layout import Layout
from turnrec._traits.profile import API, IMAGES, PDF, SOUNDS
from turnrec._traits.shapes import at, has, messages_in, objects, word
from turnrec._traits.terms import Terms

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
    media_from_assistant=True,
)


def _shows(value: Any) -> bool:
    if any(has(each, "parts") for each in messages_in(value, "contents")):
        roles = ("", "user", "model", "function", "tool")
        return all(word(m, "role").strip().lower() in roles for m in messages_in(value, "contents"))
    answered = any(has(each, "content") for each in objects(at(value, "candidates")))
    names = ("usageMetadata", "usage_metadata", "promptFeedback", "prompt_feedback")
    told = any(has(value, name) for name in names) and not has(value, "content")
    return answered or told or bool(word(value, "contents")) or has(at(value, "contents"), "parts")


FORMAT = Format(
    __name__,
    "gemini",
    "a Gemini request or response",
    shows=_shows,
    layout=Layout(
        containers=("contents", "candidates"),
        is_message=lambda value: "role" in value or "parts" in value,
    ),
    terms=Terms(run_by_provider=lambda call: type_of(call) == "executableCode"),
    api=Api(lambda _: PROFILE, provider="google"),
)

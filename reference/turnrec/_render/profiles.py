"""What each target accepts. The renderer and the checker both read these, and share no more."""

import re
from dataclasses import dataclass, replace

from turnrec._core.types import Recipient

IMAGES = frozenset({"image/jpeg", "image/png", "image/gif", "image/webp"})
PDF = frozenset({"application/pdf"})
_SOUNDS = frozenset({"audio/wav", "audio/mpeg", "audio/mp3"})
# An image of unknown type, as a link gives it.
_LINKED_IMAGES = IMAGES | {"image/*"}
_NAME = "[A-Za-z0-9_-]{1,64}"

# Google's stand-in for the signature of a call that another model made.
UNSIGNED_CALL = "skip_thought_signature_validator"


@dataclass(frozen=True)
class Profile:
    """A target's rules. The defaults ask for few repairs, as suits a file that people read."""

    # The `vendor.format` that the target can use, if any.
    format: str | None = None
    # Whose opaque state it takes. None: that of the recipient's provider, if one is named.
    issuer: str | None = None
    # Opaque state holds only if the system prompt and tools are as they were, so must be known.
    binds_system: bool = False
    # The types of part that can carry opaque state. None: any.
    opaque_on: tuple[str, ...] | None = None
    opaque_form: str = "(?s).+"
    # Members of `vendor.data` without which reasoning cannot be sent.
    reasoning_needs: tuple[str, ...] = ()
    # Readable reasoning is kept, whoever wrote it.
    shows_reasoning: bool = False
    # Reasoning without opaque state goes back in the format that it came in.
    returns_reasoning: bool = False
    # A model reads it: every call is answered, and a history shows no gaps.
    answers_calls: bool = False
    opens_on_user: bool = False
    # It ends on a request or on results. If not, a labelled message is added.
    ends_on_user: bool = False
    # It may also end on a call that the provider has yet to run, and then carries on from there.
    pauses: bool = False
    user_after_tool: bool = True
    text_with_calls: bool = True
    system_midway: bool = True
    developer: bool = True
    # Patterns for the whole of a call's id and a tool's name.
    call_id: str = "(?s).+"
    tool_name: str = "(?s).*"
    # Whether an id must be unique in the whole request, and not only among one message's calls.
    unique_ids: bool = True
    # Arguments must be a JSON object.
    object_arguments: bool = False
    # Keywords that a tool's schema may not have at its top level.
    schema_refuses: tuple[str, ...] = ()
    # Media types that it takes as data and as links. None: any file, in any seat.
    media: frozenset[str] | None = None
    links: frozenset[str] = frozenset()
    max_image_bytes: int | None = None
    media_in_results: bool = True
    media_in_errors: bool = True
    media_from_assistant: bool = False
    # A result can be marked as an error. If not, its text says so.
    error_flag: bool = True
    # Text is sent as one string, and no member beyond the common ones.
    plain: bool = False
    max_messages: int | None = None


_API = Profile(
    answers_calls=True,
    opens_on_user=True,
    ends_on_user=True,
    object_arguments=True,
    tool_name=_NAME,
    schema_refuses=("anyOf", "oneOf", "allOf"),
)

ANTHROPIC = replace(
    _API,
    format="anthropic",
    issuer="anthropic",
    binds_system=True,
    opaque_on=("reasoning",),
    pauses=True,
    system_midway=False,
    developer=False,
    call_id="[A-Za-z0-9_-]{1,128}",
    tool_name="[A-Za-z0-9_-]{1,128}",
    media=IMAGES | PDF,
    links=_LINKED_IMAGES | PDF,
    max_image_bytes=5 * 1024 * 1024,
    media_in_errors=False,
    max_messages=100_000,
)
OPENAI_CHAT = replace(
    _API,
    format="openai-chat",
    opaque_on=("reasoning", "tool_call"),
    returns_reasoning=True,
    call_id=r"[!-~]{1,40}",
    unique_ids=False,
    media=IMAGES | PDF | _SOUNDS,
    links=_LINKED_IMAGES,
    media_in_results=False,
    error_flag=False,
)
# Other makers' servers that speak Chat Completions.
STRICT_CHAT = replace(
    OPENAI_CHAT,
    user_after_tool=False,
    system_midway=False,
    developer=False,
    call_id="[A-Za-z0-9]{9}",
    unique_ids=True,
    media=IMAGES,
    plain=True,
)
# Mistral's older tokenizers refuse a message that has both. Its newer ones join the two again.
MISTRAL = replace(STRICT_CHAT, text_with_calls=False)
OPENAI_RESPONSES = replace(
    _API,
    format="openai-responses",
    issuer="openai",
    opaque_on=("reasoning", "other"),
    reasoning_needs=("id",),
    call_id=r"[!-~]{1,64}",
    media=IMAGES | PDF,
    links=_LINKED_IMAGES | PDF,
    error_flag=False,
)
GEMINI = replace(
    _API,
    format="gemini",
    issuer="google",
    opaque_form="|".join(
        f"(?:{digit}{{4}})*(?:{digit}{{2,4}})={{0,2}}"
        for digit in ("[A-Za-z0-9+/]", "[A-Za-z0-9_-]")
    ),
    returns_reasoning=True,
    system_midway=False,
    developer=False,
    unique_ids=False,
    tool_name="[A-Za-z_][A-Za-z0-9_.:-]{0,127}",
    schema_refuses=(),
    media=(IMAGES - {"image/gif"})
    | PDF
    | _SOUNDS
    | {"image/heic", "image/heif", "audio/aac", "audio/flac", "audio/ogg"}
    | {"video/mp4", "video/mpeg", "video/quicktime", "video/webm"},
    # Gemini 3 takes media inside a result, but 2.x refuses it. A later user turn suits both.
    media_in_results=False,
    media_from_assistant=True,
)

APIS = {
    "anthropic": ANTHROPIC,
    "openai-chat": OPENAI_CHAT,
    "openai-responses": OPENAI_RESPONSES,
    "gemini": GEMINI,
}

_MODELS = {
    "anthropic": r"claude-",
    "openai": r"(ft:)?(gpt-(?!oss)|chatgpt-|o\d|codex-|computer-use-)",
    "google": r"(models/)?gemini-",
}


def maker_of(model: str | None) -> str | None:
    """Whose model this is, if it has a name that its maker's own API uses."""
    return next((maker for maker, name in _MODELS.items() if re.match(name, model or "")), None)


def provider_of(recipient: Recipient) -> str | None:
    """Who will receive the request: `unknown` for an unfamiliar model, None if nobody is named."""
    if "provider" in recipient:
        return recipient["provider"].lower()
    return maker_of(recipient["model"]) or "unknown" if "model" in recipient else None


def profile_for(format: str, recipient: Recipient) -> Profile:
    """The rules of one of the four APIs, as this recipient's server applies them."""
    if format == "openai-chat" and provider_of(recipient) not in (None, "openai"):
        return MISTRAL if provider_of(recipient) in ("mistral", "mistralai") else STRICT_CHAT
    return APIS[format]

"""The makers of models. One maker may have several formats, and a format may serve many makers."""

import re
from functools import lru_cache

from turnrec._core.types import Recipient

_MODELS = {
    "anthropic": r"(([a-z-]+\.)?anthropic\.)?claude-",  # Bedrock puts a region and the maker first.
    "openai": r"(ft:)?(gpt-(?!oss)|chatgpt-|o\d|codex-|computer-use-)",
    "google": r"(models/)?gemini-",
}
MAKERS = tuple(_MODELS)


@lru_cache(maxsize=64)  # An importer asks for every reply.
def maker_of(model: str | None) -> str | None:
    """Whose model this is, if it has a name that its maker's own API uses."""
    return next((maker for maker, name in _MODELS.items() if re.match(name, model or "")), None)


def provider_of(recipient: Recipient) -> str | None:
    """Who will receive the request: `unknown` for an unfamiliar model, None if nobody is named."""
    if "provider" in recipient:
        return recipient["provider"].lower()
    if "model" in recipient:
        return maker_of(recipient["model"]) or "unknown"
    return None

"""Says why a provider would refuse a request.

It reads the finished request alone, and shares nothing with the renderer but the profiles. With
`history`, the request is an account of what was said, and may start and end anywhere.
"""

import json
from typing import Any

from turnrec._formats.anthropic.check import Anthropic
from turnrec._formats.gemini.check import Gemini
from turnrec._formats.openai_chat.check import Chat, Responses
from turnrec._render.check import Fault
from turnrec._render.profiles import Profile

_CHECKERS = {
    "anthropic": Anthropic,
    "openai-chat": Chat,
    "openai-responses": Responses,
    "gemini": Gemini,
}


def check(request: Any, profile: Profile, *, history: bool = False) -> list[Fault]:
    checker = _CHECKERS[profile.format or ""](profile, history)
    try:
        json.dumps(request, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        checker.need(False, "encoding")
    try:
        checker.request(request)
    except (AttributeError, LookupError, TypeError):
        checker.need(False, "shape")
    return checker.faults

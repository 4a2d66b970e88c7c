"""Hides what may be a secret in a short text that is shown, or that becomes a file's name."""

import re

_SECRET = re.compile(
    r"[a-z0-9]{20}"
    r"|(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{10}"
    r"|(?=[^0-9]*[0-9])[\w+/=.-]{28}"
    r"|:.*@|=.",  # A password in an address, or a variable's value.
    re.IGNORECASE | re.ASCII,
)
_LABELLED = re.compile(
    r"(?i)(?<![a-z])(pass(?:word|phrase)|secret|token|key|pin)(?: ?[:=]| is:? ) ?\S+"
)


def without_secrets(text: str, mark: str) -> str:
    """The start of a text on one line, with `mark` for each word that may be a key or password.

    It uses patterns and not the optional scanner, so that it gives the same on every machine.
    """
    line = _LABELLED.sub(lambda found: f"{found[1]} {mark}", " ".join(text[:400].split()))
    return re.sub("[!-~]+", lambda word: mark if _SECRET.search(word[0]) else word[0], line)

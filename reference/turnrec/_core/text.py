"""Text for messages. Untrusted text must not act on whatever shows it (`text-is-text`)."""

import json
import re
from collections.abc import Sequence

# C0 and C1 controls, line separators, bidirectional overrides, and surrogates, which no
# terminal encoding can write.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str, keep: str = "") -> str:
    """The text with its control characters, except those in `keep`, as Python escapes."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def escaped(text: str) -> str:
    """The text with its control characters, except LF and tab, as JSON and YAML escapes."""
    return re.sub(_UNSAFE, lambda m: m[0] if m[0] in "\n\t" else f"\\u{ord(m[0]):04x}", text)


def quote(value: object) -> str:
    """A short, harmless form of a value, for use in a message."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "an array"
    if isinstance(value, str) and len(value) > 70:
        value = value[:60] + "..."
    return printable(json.dumps(value, ensure_ascii=False, default=repr))


def some(ids: Sequence[str], most: int = 10) -> str:
    """The first few ids, and how many more there are."""
    return ", ".join(ids[:most]) + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 turn" or "2 turns"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

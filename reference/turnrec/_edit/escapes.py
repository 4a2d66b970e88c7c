"""The escapes and encodings that can hide a text from a search, and the text without them."""

import base64
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from urllib.parse import unquote

from turnrec._edit.tokens import Span

# JSON within JSON within JSON is common in tool calls. Each level doubles the backslashes.
_MOST_LEVELS = 6
_JSON = re.compile(
    r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]'
)
# The escape character, also as programs write it when they print a string.
_ESC = r"(?:\x1b|\\(?<!\\\\)\\*+(?:x1[bB]|033|e)|\^\[|\u241b)"
# ECMA-48's control sequences, control strings and short escapes, and characters without a width.
_TERMINAL = re.compile(
    rf"(?=[\x1b\x9b\\^\u241b])(?:(?:{_ESC}\[|\x9b)[0-?]*+[ -/]*+[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)"
    rf"|\x1b[ -/]*+[0-~]|{_ESC}\(B)"
    r"|[\x0e\x0f\xad\u200b-\u200d\u2060\ufeff]"
)
_MAY_BE_TERMINAL = re.compile(r"[\x0e\x0f\x1b\x9b\xad\\^\u200b-\u200d\u2060\u241b\ufeff]")
# One character in UTF-8. A URL within a URL has `%25` for each `%`.
_BYTE = "%(?:25)*"
_MORE = f"(?:{_BYTE}[89ab][0-9a-f])"
_PERCENT = re.compile(
    rf"(?i){_BYTE}(?:[0-7][0-9a-f]|[cd][0-9a-f]{_MORE}|e[0-9a-f]{_MORE}{{2}}|f[0-4]{_MORE}{{3}})"
)
# Programs wrap base64 at 60 to 76 characters.
_BASE64 = re.compile(r"(?a)(?<![\w+/-])(?:(?:[\w+/-]{60,76}+\r?\n)+[\w+/-]*|[\w+/-]{11,})")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){12,}")
_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]+")
# Decoding random bytes hardly ever gives so many readable characters in a row.
_SURELY_TEXT = 24


class Decoded:
    """A `text` made by replacing each match of a pattern in a `source`, with a map between them."""

    def __init__(
        self, source: str, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]
    ) -> None:
        self.source, self.text = source, pattern.sub(replace, source)
        self._pattern, self._replace = pattern, replace

    @cached_property
    def _replaced(self) -> tuple[list[Span], list[Span]]:
        """Where each replacement is in the source, and where in the text."""
        old, new, shift = [(0, 0)], [(0, 0)], 0
        for match in self._pattern.finditer(self.source):
            start, length = match.start() + shift, len(self._replace(match))
            old.append(match.span())
            new.append((start, start + length))
            shift += length - len(match[0])
        return old, new

    def in_text(self, span: Span) -> Span:
        return _moved(span, *self._replaced)

    def in_source(self, span: Span) -> Span:
        return _moved(span, *reversed(self._replaced))


def _moved(span: Span, here: list[Span], there: list[Span]) -> Span:
    """Maps a span from one text to the other. It grows to cover each replacement it overlaps."""
    start, end = span
    first = bisect_right(here, start, key=lambda each: each[0]) - 1
    last = bisect_left(here, end, key=lambda each: each[0]) - 1
    past_first, past_last = start - here[first][1], end - here[last][1]
    return (
        there[first][0] if past_first < 0 else there[first][1] + past_first,
        there[last][1] + max(past_last, 0),
    )


def unescaping_steps(text: str) -> list[Decoded]:
    """The steps from a text to its `plain` form. Each step's `text` is the next one's `source`."""
    steps: list[Decoded] = []
    for _ in range(_MOST_LEVELS + 1):
        if not _MAY_BE_TERMINAL.search(text):
            break
        shown = Decoded(text, _TERMINAL, lambda _: "")
        decoded = Decoded(shown.text, _JSON, lambda match: json.loads(f'"{match[0]}"'))
        steps += [step for step in (shown, decoded) if step.text != step.source]
        if decoded.text == shown.text:
            break
        text = decoded.text
    return steps


def plain(text: str) -> str:
    """The text without a terminal's escape sequences, and without JSON escapes at any level."""
    steps = unescaping_steps(text)
    return steps[-1].text if steps else text


def percent_decoded(text: str) -> Decoded:
    return Decoded(text, _PERCENT, lambda match: unquote(re.sub("%(25)+(?=..)", "%", match[0])))


def encoded_texts(text: str) -> Iterator[tuple[Span, str]]:
    """Each stretch of base64 or hex that decodes to readable text, with that text."""
    for match in _BASE64.finditer(text):
        digits = "".join(match[0].split())
        decoded = [bytes.fromhex(each) for each in _HEX.findall(digits)]
        if not digits.islower():  # Most long names are, and base64 hardly ever is.
            # A path or a prefix may stand right before a long stretch.
            offsets = range(4) if len(digits) > _SURELY_TEXT else [0]
            decoded += [_from_base64(digits[offset:]) for offset in offsets]
        for data in decoded:
            whole = data.decode(errors="replace")
            for readable in _READABLE.findall(whole):
                if readable == whole or len(readable) >= _SURELY_TEXT:
                    yield match.span(), readable


def _from_base64(digits: str) -> bytes:
    usable = digits[:-1] if len(digits) % 4 == 1 else digits
    return base64.urlsafe_b64decode(usable + "==")

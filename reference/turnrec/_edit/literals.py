"""Finding known strings in a text, however they are wrapped. The time grows with the text alone."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from turnrec._edit import escapes, tokens
from turnrec._edit.escapes import Decoded
from turnrec._edit.tokens import Span

DISTINCT_LENGTH = 12  # Two texts hardly ever share so many characters in a row by chance.
MIN_LENGTH = 6  # A shorter string often stands inside a longer token by chance.
# A string is indexed by as long a start as it has, so that few strings share one.
_START_LENGTHS = (32, DISTINCT_LENGTH, MIN_LENGTH, 5, 4, 3, 2, 1)
_NOTHING = re.compile(r"\A")
# A line break, with a shell's backslash before it and any indentation, `>` or box border around it.
_LINE_END = re.compile(r"(?<![ \t])[ \t]*+[\\\u2502]?[\r\n](?:[\s\u2502]|> )*+")
_SPACE = re.compile(rf"{_LINE_END.pattern}|\s{{2,}}|[^\S ]")


class SharedSubstrings:
    """Finds each substring of the given length that a text shares with one of `others`."""

    def __init__(self, others: Iterable[str], length: int) -> None:
        distinct = {other for other in others if len(other) >= length}
        self._length = length
        self._substrings = {
            other[start : start + length]
            for other in distinct
            for start in range(len(other) - length + 1)
        }
        # Only a stretch made of the characters of `others` can hold a shared substring.
        characters = re.escape("".join(sorted(set("".join(distinct)))))
        self._stretch = re.compile(f"[{characters}]{{{length},}}" if distinct else "")

    def spans(self, text: str) -> Iterator[Span]:
        length, substrings = self._length, self._substrings
        if not substrings:
            return
        for stretch in self._stretch.finditer(text):
            for start in range(stretch.start(), stretch.end() - length + 1):
                if text[start : start + length] in substrings:
                    yield start, start + length

    def first_in(self, texts: Iterable[str]) -> str | None:
        """The first shared substring in any of the texts, with or without their escapes."""
        for stored in texts:
            for text in dict.fromkeys([stored, escapes.plain(stored)]):
                for start, end in self.spans(text):
                    return text[start:end]
        return None


class _Strings:
    """Finds each of many strings, as it stands."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = set(strings) - {""}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        starts = defaultdict(list)
        for string in self._strings:
            start = string[: next(size for size in _START_LENGTHS if size <= len(string))]
            self._lengths[start].add(len(string))
            starts[len(start)].append(start)
        self._starts = [SharedSubstrings(each, size) for size, each in starts.items()]

    def spans(self, text: str) -> Iterator[Span]:
        for starts in self._starts:
            for start, end in starts.spans(text):
                for length in self._lengths[text[start:end]]:
                    candidate = text[start : start + length]
                    if len(candidate) == length and candidate in self._strings:
                        yield start, start + length


class Literals:
    """Finds known secrets: as they are, percent-encoded, in base64 or hex, or on two lines.

    Of a string that has letters and digits and no white space, any 12 characters in a row are
    found, since a copy may be cut. A string under 6 characters is found only as a whole token.

    `whole_tokens` is for strings that may be ordinary words, or ids with a common prefix. It skips
    a longer word that contains a string, and an id that shares only its start with one.
    """

    def __init__(self, strings: Iterable[str], whole_tokens: bool = False) -> None:
        self._whole_tokens = whole_tokens
        given = {string.strip() for string in strings}
        long = {string for string in given if len(string) >= MIN_LENGTH}
        self._has_spaces = any(len(string.split()) > 1 for string in long)
        self._short = _Strings(given - long)
        self._unencoded = _Strings(form for string in long for form in _plain_forms(string))
        self._encoded = _Strings(form for string in long for form in _encodings(string))
        self._substrings = SharedSubstrings(filter(_is_random_token, long), DISTINCT_LENGTH)

    def spans(self, text: str) -> list[Span]:
        found = [span for span in self._short.spans(text) if tokens.is_whole(text, *span)]
        for variant in self._variants(text):
            found += map(variant.in_source, self._encoded.spans(variant.text))
            for start, end in map(variant.in_source, self._unencoded.spans(variant.text)):
                if (
                    not self._whole_tokens
                    or tokens.is_whole(text, start, end)
                    or _is_random_token(text[start:end])
                ):
                    found.append((start, end))
            substrings = tokens.merged(self._substrings.spans(variant.text))
            for start, end in map(variant.in_source, substrings):
                if not self._whole_tokens or (
                    tokens.is_whole(text, start, end) and _is_random_token(text[start:end])
                ):
                    found.append((start, end))
        return tokens.merged(found)

    def _variants(self, text: str) -> Iterable[Decoded]:
        """The text as it is, and with each wrapping undone that changes it."""
        variants = [escapes.percent_decoded(text), _on_one_line(text)]
        if self._has_spaces:
            variants.append(_single_spaced(text))
        variants.append(Decoded(text, _NOTHING, lambda _: ""))
        return {variant.text: variant for variant in variants}.values()


def _is_random_token(string: str) -> bool:
    return len(string.split()) == 1 and tokens.mixes_letters_and_digits(string)


def _on_one_line(text: str) -> Decoded:
    return Decoded(text, _LINE_END, lambda _: "")


def _single_spaced(text: str) -> Decoded:
    return Decoded(text, _SPACE, lambda _: " ")


def _plain_forms(string: str) -> set[str]:
    """The string as each of `Literals._variants` shows it. Form data has `+` for a space."""
    forms = {string, escapes.plain(string), string.replace(" ", "+")}
    if "%" in string:
        forms |= {escapes.percent_decoded(each).text for each in forms}
    if len(string.split()) > 1:
        forms |= {_on_one_line(string).text, _single_spaced(string).text}
    return forms


def _encodings(string: str) -> Iterator[str]:
    """The string in hex, and in base64 at each offset that it can have in longer data."""
    data = string.encode(errors="replace")
    yield from (data.hex(), data.hex().upper())
    for offset in range(3):
        # Only the digits whose six bits all come from the string.
        digits = base64.b64encode(bytes(offset) + data).decode()
        digits = digits[(8 * offset + 5) // 6 : 8 * (offset + len(data)) // 6]
        yield from (digits, digits.replace("+", "-").replace("/", "_"))

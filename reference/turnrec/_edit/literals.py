"""Finding known strings in a text, however they are wrapped. The time grows with the text alone."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from turnrec._edit import escapes, tokens
from turnrec._edit.escapes import Decoded, Span

# In characters: a run that two texts hardly share by chance, and the least that means anything
# within a longer token.
TELLING, LEAST = 12, 6
# A string is indexed by as long a start as it has, so that few strings share one.
_START_LENGTHS = (32, TELLING, LEAST, 5, 4, 3, 2, 1)
_ANY, _NOTHING = re.compile("(?s).+"), re.compile(r"\A")
# With a shell's backslash before it, and the indentation, quote mark or frame around it.
_LINE_END = re.compile(r"(?<![ \t])[ \t]*+[\\\u2502]?[\r\n](?:[\s\u2502]|> )*+")
_SPACE = re.compile(rf"{_LINE_END.pattern}|\s{{2,}}|[^\S ]")


class Runs:
    """Finds, as a pattern would, each stretch of a text that also stands in one of the others."""

    def __init__(self, others: Iterable[str], length: int) -> None:
        distinct = {other for other in others if len(other) >= length}
        self._length = length
        self._runs = {
            other[start : start + length]
            for other in distinct
            for start in range(len(other) - length + 1)
        }
        # Most of a text is passed over, as it has too few of these characters in a row.
        characters = re.escape("".join(sorted(set("".join(distinct)))))
        self._stretch = re.compile(f"[{characters}]{{{length},}}" if distinct else "")

    def spans(self, text: str) -> Iterator[Span]:
        length, runs = self._length, self._runs
        for stretch in self._stretch.finditer(text) if runs else ():
            for start in range(stretch.start(), stretch.end() - length + 1):
                if text[start : start + length] in runs:
                    yield start, start + length

    def finditer(self, text: str, /) -> Iterator[re.Match[str]]:
        return _as_matches(text, self.spans(text))

    def first_in(self, others: Iterable[str]) -> str | None:
        readings = (each for other in others for each in {other: 0, escapes.plain(other): 0})
        return next((match[0] for each in readings for match in self.finditer(each)), None)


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
        self._starts = [Runs(each, size) for size, each in starts.items()]

    def spans(self, text: str) -> Iterator[Span]:
        for starts in self._starts:
            for start, end in starts.spans(text):
                for length in self._lengths[text[start:end]]:
                    if (
                        start + length <= len(text)
                        and text[start : start + length] in self._strings
                    ):
                        yield start, start + length


class Literals:
    """A `Finder` of known secrets: as they are, percent-encoded, in base64 or hex, or on two lines.

    Of a string that has letters and digits and no white space, any 12 characters in a row are
    found, since a copy may be cut. A string under 6 characters is found only as a whole token.
    """

    def __init__(self, strings: Iterable[str]) -> None:
        given = {string.strip() for string in strings}
        long = {string for string in given if len(string) >= LEAST}
        self._has_spaces = any(len(string.split()) > 1 for string in long)
        self._short = _Strings(given - long)
        self._spelt = _Strings(form for string in long for form in _spellings(string))
        self._encoded = _Strings(form for string in long for form in _encodings(string))
        self._runs = Runs(filter(_is_key, long), TELLING)

    def finditer(self, text: str, /) -> Iterator[re.Match[str]]:
        found = [span for span in self._short.spans(text) if tokens.is_whole(text, *span)]
        for reading in self._readings(text):
            found += map(reading.in_source, self._encoded.spans(reading.text))
            for span in map(reading.in_source, self._spelt.spans(reading.text)):
                if self._takes_string(text, *span):
                    found.append(span)
            runs = tokens.merged(list(self._runs.spans(reading.text)))
            found += [span for span in map(reading.in_source, runs) if self._takes_run(text, *span)]
        return _as_matches(text, tokens.merged(found))

    def _readings(self, text: str) -> Iterable[Decoded]:
        readings = [escapes.percent_decoded(text), _on_one_line(text)]
        if self._has_spaces:
            readings.append(_single_spaced(text))
        readings.append(Decoded(text, _NOTHING, lambda _: ""))
        return {reading.text: reading for reading in readings}.values()

    def _takes_string(self, text: str, start: int, end: int) -> bool:
        return True

    def _takes_run(self, text: str, start: int, end: int) -> bool:
        return True


class Repeats(Literals):
    """`Literals` for what a pattern matched, which may be a word, or one of many like ids.

    It leaves a longer word that holds a string, and another id that shares 12 characters with one.
    """

    def _takes_string(self, text: str, start: int, end: int) -> bool:
        return tokens.is_whole(text, start, end) or _is_key(text[start:end])

    def _takes_run(self, text: str, start: int, end: int) -> bool:
        return tokens.is_whole(text, start, end) and _is_key(text[start:end])


def _is_key(string: str) -> bool:
    return len(string.split()) == 1 and tokens.mixes_letters_and_digits(string)


def _on_one_line(text: str) -> Decoded:
    return Decoded(text, _LINE_END, lambda _: "")


def _single_spaced(text: str) -> Decoded:
    return Decoded(text, _SPACE, lambda _: " ")


def _spellings(string: str) -> set[str]:
    """The string as each reading of a text would have it. A form's data has `+` for a space."""
    spellings = {string, escapes.plain(string), string.replace(" ", "+")}
    if "%" in string:
        spellings |= {escapes.percent_decoded(each).text for each in spellings}
    if len(string.split()) > 1:
        spellings |= {_on_one_line(string).text, _single_spaced(string).text}
    return spellings


def _encodings(string: str) -> Iterator[str]:
    data = string.encode(errors="replace")
    yield from (data.hex(), data.hex().upper())
    for offset in range(3):
        # Only the digits whose six bits all come from the string.
        digits = base64.b64encode(bytes(offset) + data).decode()
        digits = digits[(8 * offset + 5) // 6 : 8 * (offset + len(data)) // 6]
        yield from (digits, digits.replace("+", "-").replace("/", "_"))


def _as_matches(text: str, spans: Iterable[Span]) -> Iterator[re.Match[str]]:
    return filter(None, (_ANY.match(text, start, end) for start, end in spans))

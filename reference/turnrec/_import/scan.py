"""The JSON values in a text, one at a time, and the places where the text is not JSON.

The standard library's parser does the work, because it keeps every digit of an integer, accepts
half a surrogate pair and NaN, and says where a value ends. `decode_compact` has a faster route.
"""

import json
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from turnrec._core.errors import Error
from turnrec._import.foreign import decode, decode_compact, members

# The most characters in a document or in a file that is not JSON, and the most bytes in a row.
MOST_CHARACTERS = 512 * 1024 * 1024

# JSON that was copied from a page may still have its code fence, or a comment above it.
# `opencode export` may print its status there, with or without a line feed.
PREFACE = re.compile(
    r"(?:[\s\0]*+(?:(?P<comment>//|#|/\*)|```)[^\n]{0,200}\n|Exporting session: \w++)*+[\s\0]*+"
)
_BLANK = re.compile("(?:[ \t\r\n\0\ufeff\x1a\x1e]++|```[a-z]{0,6}(?![^\r\n]))*+")
_BETWEEN = re.compile("[ \t\r\n\0,]*")
_FIRST_KEY = re.compile(r'\{\s{0,80}("[^"\\]{1,80}")')
_UNREADABLE = (ValueError, RecursionError)
_CUT = "the JSON is cut short"
_COMMA = "not JSON (a trailing comma; take it out)"
_MOST_TRIES = 200


class Row(NamedTuple):
    """A JSON value, and the line on which it starts."""

    line: int
    value: object


class Damage(NamedTuple):
    """A stretch of text that is not JSON."""

    line: int
    cause: str
    # Whether later rows were skipped too. In a document, reading resumes only at a conversation.
    ends_rows: bool = False


# Each comes with the number of the top-level array that contains it, counted from 1, or with 0.
Scanned = Iterator[tuple[Row | Damage, int]]
_Scanning = Generator[tuple[Row | Damage, int], None, bool]  # Returns whether reading can go on.


def too_long() -> Error:
    return Error(f"one line or conversation is over {MOST_CHARACTERS:,} characters long")


class _Window:
    """A buffer on a stream of text. `at` is the current index in `text`, and `line` its line."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.chunks, self.text, self.at, self.line = chunks, "", 0, 1

    def read_more(self) -> bool:
        """Doubles the unread text, so that repeated parsing takes linear time. False at the end."""
        ahead = [self.text[self.at :]]
        wanted, size = max(len(ahead[0]), 1 << 20), 0
        if wanted > MOST_CHARACTERS:
            raise too_long()
        for chunk in self.chunks:
            ahead.append(chunk)
            if (size := size + len(chunk)) >= wanted:
                break
        if size:
            self.text, self.at = "".join(ahead), 0
        return size > 0

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def skip(self, pattern: re.Pattern[str]) -> str:
        """Passes over the pattern, and gives the next character, or nothing at the end."""
        while True:
            self.move(match.end() if (match := pattern.match(self.text, self.at)) else self.at)
            if self.at < len(self.text) or not self.read_more():
                return self.text[self.at : self.at + 1]

    def value(self) -> Row | Damage:
        """Parses the value at the current index, and moves past it unless it is damaged."""
        while True:
            try:
                value, end = decode(self.text, self.at)
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.at, error.pos)
                if (comma := _trailing_comma(error)) is not None:
                    return Damage(self.line + self.text.count("\n", self.at, comma), _COMMA)
                if not _hit_end(error):
                    return Damage(line, f"not JSON ({_cause(error)})")
                if not self.read_more():
                    closed = re.search(r"[\]}]", self.text[error.pos : error.pos + 12])
                    whole = closed and not error.msg.startswith("Unterminated")
                    return Damage(line, f"not JSON ({_cause(error)})" if whole else _CUT)
            except _UNREADABLE:
                return Damage(self.line, "JSON that nests too deeply, or has too long a number")
            else:
                if end < len(self.text) or not self.read_more():
                    row = Row(self.line, value)
                    self.move(end)
                    return row


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Each line, without its line feed."""
    unfinished: list[bytes] = []  # The start of a line that goes on in the next block.
    size = 0
    for block in chain(blocks, [b"\n"]):
        start = 0
        while (end := block.find(b"\n", start)) >= 0:
            line, start = block[start:end], end + 1
            if unfinished:
                line, unfinished, size = b"".join([*unfinished, line]), [], 0
            yield line
        unfinished.append(block[start:])
        if (size := size + len(unfinished[-1])) > MOST_CHARACTERS:
            raise too_long()


def _hit_end(error: json.JSONDecodeError) -> bool:
    """Whether the parser may have stopped only because the text ended."""
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos < 12


def _trailing_comma(error: ValueError | RecursionError) -> int | None:
    """The index of the comma before a closing bracket, if that is what stopped the parser."""
    if not isinstance(error, json.JSONDecodeError):
        return None
    if error.msg.startswith("Illegal trailing comma"):  # As Python says from 3.13.
        return error.pos
    if not error.doc.startswith(("]", "}"), error.pos):
        return None
    before = error.doc[: error.pos].rstrip(" \t\r\n")
    return len(before) - 1 if before.endswith(",") else None


def _cause(error: json.JSONDecodeError) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return cause[0].lower() + cause[1:]


def scan(
    chunks: Iterator[str],
    utf8: Iterable[bytes],
    decode_line: Callable[[bytes, int], str],
    containers: Collection[str],
) -> Scanned:
    """The values of JSON Lines, or of documents one after another. An array gives its elements.

    `chunks` and `utf8` are the same file, as text and as UTF-8. JSON Lines is read from `utf8`,
    since most lines never need to become text. `decode_line` takes such a line and its number.
    After damage in a document, reading goes on at the next object that has one of `containers`.
    """
    window = _Window(chunks)
    window.skip(_BLANK)
    window.skip(PREFACE)
    if _is_json_lines(window.text[window.at :]):
        first = window.line
        for number, raw in islice(enumerate(_lines(utf8), 1), first - 1, None):
            if (value := decode_compact(raw)) is not None:
                yield Row(number, value), 0
                continue
            line = decode_line(raw, number)
            if number == first:  # The preface may end on this line.
                line = PREFACE.sub("", line.lstrip("\ufeff"), 1)
            yield from ((each, 0) for each in _values_on_line(number, _BLANK.sub("", line, 1)))
        return
    arrays, readable = 0, True
    while readable and (start := window.skip(_BLANK)):
        if start == "[":
            arrays += 1
            readable = yield from _scan_array(window, arrays, containers)
        else:
            readable = yield from _scan_document(window, 0, containers)


def _is_json_lines(head: str) -> bool:
    """Whether a text that starts with `head` is JSON Lines, even if its first line is damaged."""
    if head.startswith("["):
        return False
    try:
        return (
            "\n" not in head[: decode(head)[1]]
            if head.startswith("{")
            else _has_object_line(head, 0)
        )
    except json.JSONDecodeError as error:
        return "\n" not in head.rstrip() if _hit_end(error) else _has_object_line(head, 1)
    except _UNREADABLE:
        return _has_object_line(head, 1)


def _has_object_line(head: str, start: int) -> bool:
    """Whether a line after the index `start` looks like one whole JSON object."""
    return re.compile(r'(?m)^\{ ?".*\}[ \t\r]*$').search(head, start) is not None


def _values_on_line(number: int, line: str) -> Iterator[Row | Damage]:
    """A line's values: one, or several where a line feed was lost or a writer was interrupted."""
    at, cause = 0, "a torn or damaged line"
    while at < len(line):
        try:
            value, at = decode(line, at)
        except _UNREADABLE as error:
            cause = cause if _trailing_comma(error) is None else _COMMA
            break
        yield Row(number, value)
        at = match.end() if (match := _BETWEEN.match(line, at)) else at
    if line[at:].strip("\0\x1a \t\r"):
        yield Damage(number, cause)
        yield from _row_after_damage(number, line.rstrip("\0 \t\r"), at)


def _row_after_damage(number: int, line: str, damage_at: int) -> Iterator[Row]:
    """The row that was appended to a half-written one: the longest object that ends the line."""
    for tries, start in enumerate(re.compile(r'\{ ?"').finditer(line, damage_at + 1)):
        if tries >= _MOST_TRIES or not line.endswith("}"):
            return
        try:
            value, end = decode(line, start.start())
        except _UNREADABLE:
            continue
        if end == len(line):
            # If a row breaks off just after a nested object, that object ends the line too.
            if not line[: start.start()].rstrip().endswith(('":', "[", "},")):
                yield Row(number, value)
            return


def _scan_document(window: _Window, array: int, containers: Collection[str]) -> _Scanning:
    """Yields one document or array element. After damage, also the next whole conversation."""
    start = window.text[window.at : window.at + 200]
    found = window.value()
    if isinstance(found, Row):
        yield found, array
        return True
    yield found._replace(ends_rows=found.cause != _CUT), array
    return (yield from _skip_damage(window, start, array, containers))


def _scan_array(window: _Window, array: int, containers: Collection[str]) -> _Scanning:
    window.move(window.at + 1)
    while (character := window.skip(_BETWEEN)) != "]":
        if not character:
            yield Damage(window.line, _CUT), array
            return False
        if not (yield from _scan_document(window, array, containers)):
            return False
    window.move(window.at + 1)
    return True


def _skip_damage(window: _Window, start: str, array: int, containers: Collection[str]) -> _Scanning:
    """Yields the next whole conversation whose first key is that of the damaged text `start`."""
    key = _FIRST_KEY.match(start)
    opening = re.compile(r"\{\s{0,80}" + (re.escape(key[1]) if key else '"'))
    window.move(window.at + 1)
    failures = 0
    while failures < _MOST_TRIES:
        if not (match := opening.search(window.text, window.at)):
            window.move(max(window.at, len(window.text) - 200))
            if not window.read_more():
                return False
            continue
        window.move(match.start())
        found = window.value()
        if isinstance(found, Damage):
            failures += 1
            window.move(window.at + 1)
        elif any(isinstance(members(found.value).get(name), dict | list) for name in containers):
            yield found, array
            return True
    yield Damage(window.line, "too much damage; the rest of the file was not read"), array
    return False

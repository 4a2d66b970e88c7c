"""Tables for a terminal."""

import unicodedata
from collections.abc import Iterator, Sequence

from turnrec._core.text import printable


def table(heads: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    """The lines of a table, heads first. The last column is cut to what `width` leaves for it."""
    cells = [[printable(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(heads) - 1)]
    room = max(20, width - sum(widths) - 2 * len(widths))
    for *fixed, last in cells:
        padded = (
            cell + " " * (size - _width(cell)) for cell, size in zip(fixed, widths, strict=True)
        )
        yield "  ".join((*padded, _cut(last, room))).rstrip()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)


def _cut(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[: room - 3]
    while _width(text) > room - 3:
        text = text[:-1]
    return text + "..."

"""Tables for a terminal."""

from collections.abc import Iterator, Sequence

from turnrec._core.text import printable


def table(
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    width: int | None = None,
    *,
    numeric: bool = False,
) -> Iterator[str]:
    """The lines of a table, headings first. The last column is cut to what `width` leaves for it.

    With `numeric`, the columns between the first and the last are aligned to the right.
    """
    import wcwidth

    cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(wcwidth.width, column)) for column in list(zip(*cells, strict=True))[:-1]]
    last_width = width and max(20, width - sum(widths) - 2 * len(widths))
    for *fixed, last in cells:
        padded = (
            (wcwidth.rjust if numeric and column else wcwidth.ljust)(cell, widths[column])
            for column, cell in enumerate(fixed)
        )
        if last_width and wcwidth.width(last) > last_width:
            last = wcwidth.clip(last, 0, last_width - 3, fillchar="") + "..."
        yield "  ".join((*padded, last)).rstrip()

"""Tables for a terminal."""

from collections.abc import Iterator, Sequence

from turnrec._core.text import printable


def table(
    heads: Sequence[str],
    rows: Sequence[Sequence[str]],
    width: int | None = None,
    *,
    figures: bool = False,
) -> Iterator[str]:
    """The lines of a table, heads first. The last column is cut to what `width` leaves for it.

    With `figures`, the columns between the first and the last are aligned to the right.
    """
    import wcwidth

    cells = [[printable(cell) for cell in row] for row in (heads, *rows)]
    sizes = [max(map(wcwidth.width, column)) for column in list(zip(*cells, strict=True))[:-1]]
    room = width and max(20, width - sum(sizes) - 2 * len(sizes))
    for *fixed, last in cells:
        padded = (
            (wcwidth.rjust if figures and column else wcwidth.ljust)(cell, sizes[column])
            for column, cell in enumerate(fixed)
        )
        if room and wcwidth.width(last) > room:
            last = wcwidth.clip(last, 0, room - 3, fillchar="") + "..."
        yield "  ".join((*padded, last)).rstrip()

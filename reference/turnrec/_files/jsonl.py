"""The JSON Lines form."""

from collections.abc import Iterator

from turnrec._core.errors import InvalidRecord
from turnrec._core.values import MAX_BYTES, too_large
from turnrec._files.streams import BOM, split_lines

# An entry as a stored form hands it to the checker: its line, its JSON, and, if it has none, its
# text and the reason.
Stored = tuple[int, bytes, InvalidRecord | None]


def stored_lines(blocks: Iterator[bytes], first: int = 1) -> Iterator[Stored]:
    """The rules `lines` and `limit-size`."""
    for start, lines in split_lines(blocks, first):
        if start == 1:
            lines[0] = lines[0].removeprefix(BOM)
        if not any(lines):
            continue
        for number, line in enumerate(lines, start):
            if len(line) > MAX_BYTES and len(line) - line.endswith(b"\r") > MAX_BYTES:
                yield number, line, too_large()
            elif raw := line.rstrip(b" \t\r"):
                yield number, raw, None

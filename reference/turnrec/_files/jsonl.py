"""The JSON Lines form."""

from collections.abc import Iterator
from io import BytesIO

from turnrec._core.errors import InvalidRecord
from turnrec._core.values import MAX_BYTES, too_large
from turnrec._files.streams import BOM, whole_lines

# An entry that has not been checked: its line number, its JSON, and None. If it cannot be made into
# JSON, its text takes the JSON's place, and the third element says why.
StoredEntry = tuple[int, bytes, InvalidRecord | None]


def stored_lines(blocks: Iterator[bytes], number: int = 1) -> Iterator[StoredEntry]:
    """Each line that is not blank (`lines`, `limit-size`). `number` is the first line's."""
    for chunk in whole_lines(blocks):
        if number == 1:
            chunk = chunk.removeprefix(BOM)
        if chunk.isspace() and len(chunk) < MAX_BYTES and not chunk.translate(None, b" \t\r\n"):
            number += chunk.count(b"\n") + 1
            continue
        for line in BytesIO(chunk):  # It finds line feeds several times as fast as split does.
            if len(line) > MAX_BYTES and _size_without_ending(line) > MAX_BYTES:
                yield number, line, too_large()
            elif raw := line.rstrip(b" \t\r\n"):
                yield number, raw, None
            number += 1
        if chunk[-1:] in (b"\n", b""):  # The chunk's last line is empty.
            number += 1


def _size_without_ending(line: bytes) -> int:
    return len(line) - max(len(end) for end in (b"", b"\n", b"\r", b"\r\n") if line.endswith(end))

"""The JSON Lines form."""

from collections.abc import Iterator
from io import BytesIO

from turnrec._core.errors import InvalidRecord
from turnrec._core.values import MAX_BYTES, too_large
from turnrec._files.streams import BOM, whole_lines

# An entry as a stored form hands it to the checker: its line, its JSON, and, if it has none, its
# text and the reason.
Stored = tuple[int, bytes, InvalidRecord | None]


def stored_lines(blocks: Iterator[bytes], first: int = 1) -> Iterator[Stored]:
    """The rules `lines` and `limit-size`."""
    for run in whole_lines(blocks):
        if first == 1:
            run = run.removeprefix(BOM)
        if run.isspace() and len(run) < MAX_BYTES and not run.translate(None, b" \t\r\n"):
            first += run.count(b"\n") + 1
            continue
        for line in BytesIO(run):  # It finds line feeds several times as fast as split does.
            if len(line) > MAX_BYTES and _size(line) > MAX_BYTES:
                yield first, line, too_large()
            elif raw := line.rstrip(b" \t\r\n"):
                yield first, raw, None
            first += 1
        first += run[-1:] in (b"\n", b"")  # The run's last line is empty.


def _size(line: bytes) -> int:
    return len(line) - max(len(end) for end in (b"", b"\n", b"\r", b"\r\n") if line.endswith(end))

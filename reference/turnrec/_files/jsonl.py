"""The JSON Lines form."""

from collections.abc import Iterator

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
        for line in run.split(b"\n"):
            if len(line) > MAX_BYTES and len(line) - line.endswith(b"\r") > MAX_BYTES:
                yield first, line, too_large()
            elif raw := line.rstrip(b" \t\r"):
                yield first, raw, None
            first += 1

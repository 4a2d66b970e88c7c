"""Opening a stored record, and splitting it into lines."""

import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from turnrec._core.errors import Error, UsageError
from turnrec._core.values import MAX_BYTES

PathLike = str | os.PathLike[str]

BOM = b"\xef\xbb\xbf"
BLOCK = 1 << 16  # Larger blocks are mapped afresh by malloc each time, which is slower.
# Text packs about tenfold, and deflate stops near 1,000. Anyone can unpack a file past this.
MOST_UNPACKED = 200
_ALWAYS_UNPACKED = MAX_BYTES + 2**20


@contextmanager
def opened(file: PathLike | IO[bytes]) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """The start of a file, and all of it in blocks. Gzip is known by its content, and unpacked."""
    if isinstance(file, io.TextIOBase):
        raise UsageError("a record is read as bytes; open the file with mode 'rb'")
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream, opened(stream) as result:
            yield result
        return
    head, rest = _peek(blocks_of(file))
    yield _peek(_unpack(rest, name_of(file))) if head.startswith(b"\x1f\x8b") else (head, rest)


def name_of(source: Any) -> str | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    while block := stream.read(BLOCK):
        yield block


def _peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head, failure = b"", None
    try:
        for block in blocks:
            head += block
            if len(head) >= 4096:
                break
    except Error as error:  # What came before the damage can still be recovered.
        if b"\n" not in head:
            raise
        failure = error

    def again() -> Iterator[bytes]:
        yield head
        if failure:
            raise failure
        yield from blocks

    return head, again()


def _unpack(blocks: Iterator[bytes], name: str | None) -> Iterator[bytes]:
    name = name or "the input"
    packed = unpacked = 0
    member = zlib.decompressobj(wbits=31)
    for data in blocks:
        packed += len(data)
        while True:
            if member.eof:  # A gzip file may be several members, one after another.
                if not (data := data.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                block = member.decompress(data, BLOCK)
            except zlib.error as error:
                raise Error(f"{name}: the gzip data is damaged ({error})") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
            unpacked += len(block)
            if unpacked > max(_ALWAYS_UNPACKED, MOST_UNPACKED * packed):
                raise Error(
                    f"{name}: it unpacks to over {MOST_UNPACKED} times its size;"
                    " if you trust it, unpack it with gunzip first"
                )
            if not block and not data:
                break
            yield block
    if not member.eof:
        raise Error(f"{name}: the gzip data is cut short; `turnrec recover` keeps what is there")


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes in runs of whole lines, each run without its last LF (`lines`).

    A line far past `limit-size` comes at once, cut so that it is still too long.
    """
    pending: list[bytes] = []
    size, cut = 0, False
    for block in blocks:
        if cut:
            _, ended, block = block.partition(b"\n")
            cut = not ended
        lines, ended, rest = block.rpartition(b"\n")
        if ended:
            lines, pending, size = b"".join([*pending, lines]), [], 0
            yield lines
        pending.append(rest)
        size += len(rest)
        if size > MAX_BYTES + 8:
            lines, pending, size, cut = b"".join(pending), [], 0, True
            yield lines
    if size:
        lines, pending = b"".join(pending), []
        yield lines

"""Opening a stored record, and splitting it into lines."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from turnrec._core.errors import Error, UsageError
from turnrec._core.values import MAX_BYTES

PathLike = str | os.PathLike[str]

BOM = b"\xef\xbb\xbf"
BLOCK = 1 << 16  # Larger blocks are mapped afresh by malloc each time, which is slower.
# Text packs about tenfold, and deflate stops near 1,000. Anyone can unpack a file past this.
MOST_UNPACKED = 200
_ALWAYS_UNPACKED = MAX_BYTES + 2**20


class BadPacking(Error):
    """Packed data that cannot be unpacked. `cause` is the message without the file's name."""

    advice = ""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}{self.advice}"


class Truncated(BadPacking):
    """Packed data that ends too early. All that came before the end is sound."""

    advice = "; `turnrec recover` keeps what is there"


# A stream of the unpacked data, and the exceptions by which it reports damage.
Unpacking = tuple[io.BufferedIOBase, tuple[type[Exception], ...]]


class Packing(NamedTuple):
    name: str
    sign: re.Pattern[bytes]  # How the packed data starts.
    command: str  # What unpacks it by hand.
    open: Callable[[IO[bytes]], Unpacking]


def _gzip(packed: IO[bytes]) -> Unpacking:
    return gzip.GzipFile(fileobj=packed, mode="rb"), (gzip.BadGzipFile, zlib.error)


GZIP = Packing("gzip", re.compile(rb"\x1f\x8b"), "gunzip", _gzip)


class Unpacked(io.BytesIO):
    """Bytes that are the record itself, even if they start as gzip data does."""


@contextmanager
def opened(
    file: PathLike | IO[bytes], packings: Sequence[Packing] = (GZIP,)
) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """The start of a file, and all of it in blocks. A packing is known by its sign, and undone."""
    if isinstance(file, io.TextIOBase):
        raise UsageError("a record is read as bytes; open the file with mode 'rb'")
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream, opened(stream, packings) as result:
            yield result
        return
    head, rest = _peek(blocks_of(file))
    packings = () if isinstance(file, Unpacked) else packings
    packing = next((each for each in packings if each.sign.match(head)), None)
    yield _peek(_unpack(rest, packing, name_of(file) or "the input")) if packing else (head, rest)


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


class _Packed(io.RawIOBase):
    """Blocks as a file, which counts the bytes that it has given."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block, self.count = blocks, io.BytesIO(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._block.readinto(buffer)):
            self._block = io.BytesIO(next(self._blocks, b""))
            size = self._block.readinto(buffer)
        self.count += size
        return size


def _unpack(blocks: Iterator[bytes], packing: Packing, name: str) -> Iterator[bytes]:
    packed = _Packed(blocks)
    file, damage = packing.open(io.BufferedReader(packed))
    try:
        with file:
            while block := file.read1(BLOCK):  # `read` would lose the data just before a cut.
                if file.tell() > max(_ALWAYS_UNPACKED, MOST_UNPACKED * packed.count):
                    raise BadPacking(
                        name,
                        f"it unpacks to over {MOST_UNPACKED} times its size;"
                        f" if you trust it, unpack it with {packing.command} first",
                    )
                yield block
    except EOFError:
        raise Truncated(name, f"the {packing.name} data is cut short") from None
    except damage as error:
        raise BadPacking(name, f"the {packing.name} data is damaged ({error})") from None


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

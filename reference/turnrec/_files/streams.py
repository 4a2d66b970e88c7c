"""Opening a stored record, and splitting it into lines."""

import gzip
import io
import os
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeVar

from turnrec._core.errors import Error, Problem, UsageError
from turnrec._core.values import MAX_BYTES

T = TypeVar("T")
PathLike = str | os.PathLike[str]

BOM = b"\xef\xbb\xbf"
BLOCK = 1 << 16  # Larger blocks are mapped afresh by malloc each time, which is slower.
# A guard against decompression bombs. Text compresses about tenfold, and deflate up to 1,000-fold.
MAX_COMPRESSION_RATIO = 200
_ALWAYS_ALLOWED = MAX_BYTES + 2**20


class BadCompression(Error):
    """Data that cannot be decompressed. `cause` is the message without the file's name."""

    advice = ""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}{self.advice}"


class Damaged(BadCompression):
    """Compressed data that breaks off. If it holds a record, `problems` ends with the place."""

    problems: tuple[Problem, ...] = ()


class Truncated(Damaged):
    """Compressed data that ends too early. All that came before the end is sound."""

    advice = "; `turnrec recover` keeps what is there"


# A stream of the decompressed data, and the exceptions that it raises for damaged data.
Decompressor = tuple[io.BufferedIOBase, tuple[type[Exception], ...]]


class Compression(NamedTuple):
    name: str
    magic: re.Pattern[bytes]  # How the compressed data starts.
    command: str  # The shell command that decompresses it.
    open: Callable[[IO[bytes]], Decompressor]


def _gzip(compressed: IO[bytes]) -> Decompressor:
    return gzip.GzipFile(fileobj=compressed, mode="rb"), (gzip.BadGzipFile, zlib.error)


GZIP = Compression("gzip", re.compile(rb"\x1f\x8b"), "gunzip", _gzip)


class Uncompressed(io.BytesIO):
    """Bytes that are the record itself, even if they start as gzip data does."""


@contextmanager
def opened(
    file: PathLike | IO[bytes], compressions: Sequence[Compression] = (GZIP,)
) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Gives a file's first bytes, and all of it in blocks. A compressed file is decompressed."""
    if isinstance(file, io.TextIOBase):
        raise UsageError("a record is read as bytes; open the file with mode 'rb'")
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream, opened(stream, compressions) as result:
            yield result
        return
    head, rest = _peek(blocks_of(file))
    compressions = () if isinstance(file, Uncompressed) else compressions
    compression = next((each for each in compressions if each.magic.match(head)), None)
    yield (
        _peek(_decompress(rest, compression, name_of(file) or "the input"))
        if compression
        else (head, rest)
    )


def name_of(source: Any) -> str | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    while block := _when_unlocked(stream.read, BLOCK):
        yield block


def open_waiting(path: PathLike, buffer_size: int) -> IO[bytes]:
    """Opens a file for reading. On Windows, each read waits for a writer to release its lock."""
    raw = _WaitingFile if sys.platform == "win32" else io.FileIO
    return io.BufferedReader(raw(os.fspath(path)), buffer_size)


class _WaitingFile(io.FileIO):
    def readinto(self, buffer: Any) -> int:
        return _when_unlocked(super().readinto, buffer)


def _when_unlocked(read: Callable[[Any], T], argument: object) -> T:
    """On Windows, a file cannot be read while a writer has its lock. So this waits for a minute."""
    for _ in range(1200 if sys.platform == "win32" else 0):
        try:
            return read(argument)
        except PermissionError:
            time.sleep(0.05)
    return read(argument)


def _peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first 4 KiB or more, and an iterator of all the blocks, those bytes included."""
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

    def all_blocks() -> Iterator[bytes]:
        yield head
        if failure:
            raise failure
        yield from blocks

    return head, all_blocks()


class _CountingReader(io.RawIOBase):
    """Reads blocks as a file, and counts the bytes that were read."""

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


def _decompress(blocks: Iterator[bytes], compression: Compression, name: str) -> Iterator[bytes]:
    compressed = _CountingReader(blocks)
    file, errors = compression.open(io.BufferedReader(compressed))
    try:
        with file:
            while block := file.read1(BLOCK):  # `read` would lose the data just before a cut.
                if file.tell() > max(_ALWAYS_ALLOWED, MAX_COMPRESSION_RATIO * compressed.count):
                    raise BadCompression(
                        name,
                        f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size;"
                        f" if you trust it, unpack it with {compression.command} first",
                    )
                yield block
    except EOFError:
        raise Truncated(name, f"the {compression.name} data is cut short") from None
    except errors as error:
        raise Damaged(name, f"the {compression.name} data is damaged ({error})") from None


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes in chunks of whole lines, each chunk without its last LF (`lines`).

    Of a line far over `limit-size`, it gives enough to be too long, and skips the rest.
    """
    pending: list[bytes] = []
    size, skipping = 0, False
    for block in blocks:
        if skipping:
            _, ended, block = block.partition(b"\n")
            skipping = not ended
        lines, ended, rest = block.rpartition(b"\n")
        if ended:
            lines, pending, size = b"".join([*pending, lines]), [], 0
            yield lines
        pending.append(rest)
        size += len(rest)
        if size > MAX_BYTES + 8:
            lines, pending, size, skipping = b"".join(pending), [], 0, True
            yield lines
    if size:
        lines, pending = b"".join(pending), []
        yield lines

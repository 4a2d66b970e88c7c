"""Where originals come from: a file, a stream, parsed JSON, or a ZIP archive."""

import io
import json
import os
import posixpath
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, cast

from turnrec._core.errors import Error, UsageError
from turnrec._core.text import quote
from turnrec._core.values import MAX_BYTES
from turnrec._files.streams import MOST_UNPACKED, name_of
from turnrec._import.original import Original, unpacked_name
from turnrec._traits.layout import Layout

UNNAMED = "the input"

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_HIDDEN = re.compile(r"__MACOSX$|\.git$|\.turnrec-")


def candidates(paths: list[str], layouts: Sequence[Layout]) -> list[str]:
    """Of the paths within a folder or archive, those that may hold conversations.

    The other files of an account's export are its attachments and settings, whatever they hold.
    """
    known = set(paths)
    exports = [
        (re.compile(layout.account_conversations, re.IGNORECASE), layout.account_files)
        for layout in layouts
        if layout.account_conversations
    ]
    # Each folder that is an export, with the pattern of its files of conversations.
    patterns = {
        folder: pattern
        for folder, name in map(posixpath.split, paths)
        for pattern, beside in exports
        if pattern.fullmatch(unpacked_name(name))
        if any(posixpath.join(folder, n) in known for n in beside)
    }

    def wanted(path: str) -> bool:
        folder, name = posixpath.split(path)
        steps = folder.split("/") if folder else []
        if name.startswith("._") or name == ".DS_Store" or any(map(_HIDDEN.match, steps)):
            return False
        above = ("/".join(steps[:n]) for n in range(len(steps) + 1))
        within = [patterns[each] for each in above if each in patterns]
        return not within or within[-1].fullmatch(unpacked_name(name)) is not None

    return sorted(filter(wanted, paths))


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


class _Disk:
    def __init__(self, root: str) -> None:
        self.root = root
        self._listings: dict[str, list[str]] = {}

    def _within(self, path: str) -> str | None:
        full, root = os.path.normpath(os.path.join(self.root, path)), os.path.realpath(self.root)
        real = os.path.realpath(full)
        return full if real == root or real.startswith(os.path.join(root, "")) else None

    def names(self, path: str) -> list[str]:
        if path not in self._listings:
            try:
                full = self._within(path)
                self._listings[path] = sorted(os.listdir(full)) if full else []
            except (OSError, ValueError):
                return []
        return self._listings[path]

    def original(self, path: str) -> Original | None:
        try:
            full = self._within(path)
        except (OSError, ValueError):
            return None
        if not full or not os.path.isfile(full):
            return None
        return Original(full, os.path.getsize(full), partial(_open, full), self, path)


class _Archive:
    def __init__(self, name: str, archive: zipfile.ZipFile, size: int) -> None:
        self.name, self.archive, self.size = name, archive, size
        files = [each for each in archive.infolist() if not each.is_dir()]
        # `zipfile` stops at the size that a member declares.
        if sum(each.file_size for each in files) > max(2 * MAX_BYTES, MOST_UNPACKED * size):
            raise Error(
                f"the archive unpacks to over {MOST_UNPACKED} times its size;"
                " if you trust it, unpack it and import the folder"
            )
        self.files = {each.filename.replace("\\", "/"): each for each in files}
        self._listings: dict[str, dict[str, None]] = {}
        for path in sorted(self.files):
            steps = path.split("/")[:32]
            for depth, step in enumerate(steps):
                self._listings.setdefault("/".join(steps[:depth]) or ".", {})[step] = None

    def names(self, path: str) -> list[str]:
        return list(self._listings.get(path, ()))

    def original(self, path: str) -> Original | None:
        if path not in self.files:
            return None
        size = self.files[path].file_size
        return Original(f"{self.name}/{path}", size, lambda: self._open(path), self, path)

    @contextmanager
    def _open(self, path: str) -> Iterator[IO[bytes]]:
        member = self.files[path]
        if member.flag_bits & 1:
            raise Error("the archive is encrypted; unpack it and import the folder")
        # The other methods unpack without a bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Error("the archive is not packed with deflate; unpack it and import the folder")
        if not 0 <= member.header_offset < self.size:
            raise Error("the archive is damaged (a file's place is outside it)")
        try:
            with self.archive.open(member) as stream:
                yield stream
        except _DAMAGED as error:
            raise Error(f"the archive is damaged ({error})") from None


class _View(io.RawIOBase):
    """A reader with a position of its own, on a stream that others read too."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._at = stream, 0

    def read(self, size: int = -1) -> bytes:
        self._stream.seek(self._at)
        data = self._stream.read(size)
        self._at += len(data)
        return data

    def tell(self) -> int:
        return self._at


def _dump(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # The objects of the providers' SDKs.
        return value.model_dump(mode="json", exclude_none=True, by_alias=True)
    raise TypeError(f"a {type(value).__name__} is not JSON")


@contextmanager
def _stored(source: Any) -> Iterator[IO[bytes]]:
    """The source as bytes that can be read again."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, _stored(file) as stream:
            yield stream
    elif hasattr(source, "read"):
        with tempfile.SpooledTemporaryFile(1 << 24) as spool:
            if isinstance(source.read(0), str):
                while piece := source.read(1 << 20):
                    spool.write(piece.encode(errors="surrogatepass"))
            else:
                shutil.copyfileobj(source, spool)
            yield spool
    else:
        try:
            text = json.dumps(source, default=_dump)
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"give a path, an open file, bytes or parsed JSON: {error}") from None
        yield io.BytesIO(text.encode())


def check_encoding(name: str | None) -> None:
    try:
        "a".encode("utf-8" if name is None else name)
    except (LookupError, ValueError, TypeError):
        raise UsageError(
            f"{quote(str(name))} is not an encoding; give one such as utf-8, cp1252 or cp932"
        ) from None


@contextmanager
def originals(
    source: Any, layouts: Sequence[Layout], name: str | None = None, encoding: str | None = None
) -> Iterator[tuple[list[Original], bool]]:
    """The originals in a source, and whether they are the members of an archive."""
    check_encoding(encoding)
    if not (as_bytes := _is_bytes(source)):
        encoding = "utf-8"  # As `_stored` writes it.
    with _originals(source, layouts, name) as (found, archived):
        for original in found:
            original.encoding, original.layouts = encoding, layouts
            original.given_as_bytes = as_bytes
        yield found, archived


def _is_bytes(source: Any) -> bool:
    if hasattr(source, "read"):
        return not isinstance(source.read(0), str)
    return isinstance(source, bytes | bytearray | memoryview | str | os.PathLike)


@contextmanager
def _originals(
    source: Any, layouts: Sequence[Layout], name: str | None
) -> Iterator[tuple[list[Original], bool]]:
    name = name or name_of(source) or UNNAMED
    on_disk = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    with open(source, "rb") if on_disk else _stored(source) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if stream.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            if on_disk:
                folder, base = os.path.split(os.fsdecode(source))
                yield [Original(name, size, partial(_open, source), _Disk(folder), base)], False
            else:
                yield [Original(name, size, lambda: cast(IO[bytes], _View(stream)))], False
            return
        try:
            archive = _Archive(name, zipfile.ZipFile(stream), size)
        except _DAMAGED:
            raise Error("the ZIP archive is damaged or cut short; download it again") from None
        found = map(archive.original, candidates(list(archive.files), layouts))
        yield [each for each in found if each], True

"""Opens a source as input files: a path, a stream, bytes, parsed JSON, or a ZIP archive."""

import io
import json
import os
import posixpath
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, Any, NoReturn, cast

from turnrec._core.errors import Error, UsageError
from turnrec._core.text import quote
from turnrec._core.values import MAX_BYTES
from turnrec._files.access import inputs_of
from turnrec._files.streams import MAX_COMPRESSION_RATIO, name_of
from turnrec._import.original import FileIndex, Original, ProgressRange, unpacked_name
from turnrec._traits.format import Layout

UNNAMED = "the input"

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DEEPEST = 4
_HIDDEN = re.compile(r"__MACOSX$|\.git$|\.turnrec-")


def conversation_paths(paths: list[str], layouts: Sequence[Layout]) -> list[str]:
    """The paths within a folder or archive that may hold conversations.

    In an account's export, only the files of conversations count. The others are attachments and
    settings, whatever they hold.
    """
    known = set(paths)
    exports = [
        (re.compile(layout.account_conversations, re.IGNORECASE), layout.account_files)
        for layout in layouts
        if layout.account_conversations
    ]
    attachments = [layout.account_archives for layout in layouts if layout.account_archives]
    # Each folder that is an export, with the pattern of its files of conversations.
    patterns = {
        folder: pattern
        for folder, name in map(posixpath.split, paths)
        for pattern, account_files in exports
        if pattern.fullmatch(unpacked_name(name))
        if any(posixpath.join(folder, n) in known for n in account_files)
    }

    def wanted(path: str) -> bool:
        folder, name = posixpath.split(path)
        steps = folder.split("/") if folder else []
        if name.startswith("._") or name == ".DS_Store" or any(map(_HIDDEN.match, steps)):
            return False
        if any(re.fullmatch(pattern, name) for pattern in attachments):
            return False
        above = ("/".join(steps[:n]) for n in range(len(steps) + 1))
        within = [patterns[each] for each in above if each in patterns]
        return not within or within[-1].fullmatch(unpacked_name(name)) is not None

    return sorted(filter(wanted, paths))


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


def _fail(error: Error) -> NoReturn:
    raise error


class _DiskFolder:
    def __init__(self, root: str) -> None:
        self.root = root
        self._listings: dict[str, list[str]] = {}

    def _full_path(self, path: str) -> str | None:
        """The full path, unless a link leads it out of the folder."""
        full, root = os.path.normpath(os.path.join(self.root, path)), os.path.realpath(self.root)
        real = os.path.realpath(full)
        return full if real == root or real.startswith(os.path.join(root, "")) else None

    def names(self, path: str) -> list[str]:
        if path not in self._listings:
            try:
                full = self._full_path(path)
                self._listings[path] = sorted(os.listdir(full)) if full else []
            except (OSError, ValueError):
                return []
        return self._listings[path]

    def original(self, path: str) -> Original | None:
        try:
            full = self._full_path(path)
        except (OSError, ValueError):
            return None
        if not full or not os.path.isfile(full):
            return None
        found = Original(full, os.path.getsize(full), partial(_open, full), self, path)
        found.stored_in = inputs_of(full)
        return found


def file_index(paths: Sequence[str], encoding: str | None) -> FileIndex:
    """An index of these files on disk, which are imported in one run."""

    def original(path: str) -> Original | None:
        folder, name = os.path.split(path)
        if found := _DiskFolder(folder).original(name):
            found.encoding = encoding
        return found

    return FileIndex(paths, original)


class _Archive:
    def __init__(self, name: str, stream: IO[bytes], outer: "_Archive | None" = None) -> None:
        self.name, self.size = name, stream.seek(0, os.SEEK_END)
        try:
            self.archive = zipfile.ZipFile(stream)
        except _DAMAGED:
            raise Error("the ZIP archive is damaged or cut short; download it again") from None
        files = [each for each in self.archive.infolist() if not each.is_dir()]
        self._depth: int = outer._depth + 1 if outer else 1
        if self._depth > _DEEPEST:
            raise Error(f"archives nest more than {_DEEPEST} deep; unpack the outer ones")
        # The archives within one share one limit, or each level would multiply it.
        self._top: _Archive = outer._top if outer else self
        self._bytes_left: int = max(2 * MAX_BYTES, MAX_COMPRESSION_RATIO * self.size)
        # `zipfile` stops at the size that a member declares.
        if (unpacked := sum(each.file_size for each in files)) > self._top._bytes_left:
            raise Error(
                f"the archive unpacks to over {MAX_COMPRESSION_RATIO} times its size;"
                " if you trust it, unpack it and import the folder"
            )
        self._top._bytes_left -= unpacked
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

    def originals(
        self, layouts: Sequence[Layout], progress: ProgressRange
    ) -> Generator[Original, None, None]:
        """The files that may hold conversations, with those of the archives inside this one."""
        paths = conversation_paths(list(self.files), layouts)
        imported_files = FileIndex(paths, self.original)
        start, total = progress.start, sum(self.files[path].file_size for path in paths) or 1
        for path in paths:
            original = cast(Original, self.original(path))
            share = ProgressRange(start, progress.width * original.size / total)
            start += share.width
            try:
                with self._open(path) as member:
                    nested = member.read(4) in _ZIP_SIGNATURES
                if nested:  # It is copied out, since a packed member is slow to seek in.
                    with self._open(path) as member, _seekable(member) as stream:
                        yield from _Archive(original.name, stream, self).originals(layouts, share)
                    continue
            except Error as error:  # It fails as any file does, and the others are still read.
                original = Original(original.name, 0, partial(_fail, error))
            original.progress_range = share
            original.imported_files, original.folder_is_imported = imported_files, True
            yield original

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


class _SharedStream(io.RawIOBase):
    """A reader with its own position, on a stream that others read too."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._at = stream, 0

    def read(self, size: int = -1) -> bytes:
        self._stream.seek(self._at)
        data = self._stream.read(size)
        self._at += len(data)
        return data

    def tell(self) -> int:
        return self._at


def _dump_sdk_object(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # The objects of the providers' SDKs.
        return value.model_dump(mode="json", exclude_none=True, by_alias=True)
    raise TypeError(f"a {type(value).__name__} is not JSON")


@contextmanager
def _seekable(source: Any) -> Iterator[IO[bytes]]:
    """The source as bytes that can be read again."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, _seekable(file) as stream:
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
            text = json.dumps(source, default=_dump_sdk_object)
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
) -> Iterator[tuple[Iterator[Original], bool]]:
    """Opens a source. Gives its input files, and whether the source is an archive.

    A file in an archive can be read only until the iterator moves on.
    """
    check_encoding(encoding)
    if hasattr(source, "read"):
        as_bytes = not isinstance(source.read(0), str)
    else:
        as_bytes = isinstance(source, bytes | bytearray | memoryview | str | os.PathLike)
    name, inputs = name or name_of(source) or UNNAMED, inputs_of(source)

    def prepared(original: Original) -> Original:
        original.encoding = encoding if as_bytes else "utf-8"  # As `_seekable` writes text.
        original.layouts, original.given_as_bytes, original.stored_in = layouts, as_bytes, inputs
        return original

    on_disk = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    with open(source, "rb") if on_disk else _seekable(source) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if stream.read(4) in _ZIP_SIGNATURES:
            with closing(_Archive(name, stream).originals(layouts, ProgressRange())) as members:
                yield map(prepared, members), True
            return
        if on_disk:
            folder, base = os.path.split(os.fsdecode(source))
            original = Original(name, size, partial(_open, source), _DiskFolder(folder), base)
        else:
            original = Original(name, size, lambda: cast(IO[bytes], _SharedStream(stream)))
        yield iter([prepared(original)]), False

"""An input file in another format: its bytes, its text, its JSON values and the files near it."""

import codecs
import hashlib
import io
import os
import posixpath
import re
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from fnmatch import fnmatchcase
from functools import cached_property
from typing import IO, NamedTuple, Protocol, cast

from turnrec._core.checker import Input
from turnrec._core.errors import Error
from turnrec._core.values import MAX_BYTES
from turnrec._files.streams import GZIP, BadCompression, Truncated, opened
from turnrec._history.encodings import ZSTD, guess_encoding_and_type
from turnrec._import.foreign import Foreign, LogRow, members
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses
from turnrec._import.scan import MOST_CHARACTERS, Damage, Row, Scanned, scan, too_long
from turnrec._traits.format import Layout

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_SAMPLE_BYTES = 200_000  # As many bytes as chardet looks at.
# A row that breaks off within a UTF-8 character. That one byte would make chardet rule UTF-8 out.
_CUT_ROW = re.compile(rb'(?m)^\{ ?".*[\xc2-\xf4][\x80-\xbf]{0,2}(?:\r?\n|\0|\{"\w+":)')
# Undecodable bytes become half a surrogate pair, which no text holds, so their lines can be found.
_UNDECODED = "\udfff"
codecs.register_error("turnrec", lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end))


def unpacked_name(name: str) -> str:
    """A file's name without `.gz`, `.zst` or `.zstd`."""
    return re.sub(r"(?i)\.(gz|zstd?)\Z", "", name)


def _is_utf8_json(start: bytes) -> bool:
    """Whether a file starts as a JSON object in UTF-8. `start` may end within a character."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return False
    return text.startswith('{"') and "\0" not in text


class ProgressRange(NamedTuple):
    """The part of a progress bar, which runs from 0 to 1, that one file takes up."""

    start: float = 0
    width: float = 1


class Folder(Protocol):
    """The folder that holds an input file, on disk or in an archive. Paths have forward slashes."""

    def names(self, path: str) -> list[str]:
        """What is directly in the folder at `path`."""

    def original(self, path: str) -> "Original | None":
        """The file at `path`, if there is one and no link leads out of the folder."""


class FileIndex:
    """Files that can be looked up by a key, as when a log looks for its sub-agents' logs."""

    def __init__(self, paths: Collection[str], open: "Callable[[str], Original | None]") -> None:
        self._paths, self._open = paths, open
        self._indexes: dict[object, dict[str | None, list[str]]] = {}

    def find(self, key_of: "Callable[[Original], str | None]", key: str) -> list["Original"]:
        """The files for which `key_of` gives `key`. The results of `key_of` are cached."""
        if key_of not in self._indexes:
            index = self._indexes[key_of] = {}
            for path in self._paths:
                if file := self._open(path):
                    index.setdefault(key_of(file), []).append(path)
        return list(filter(None, map(self._open, self._indexes[key_of].get(key, ()))))


class _HashingStream(io.RawIOBase):
    """A stream that hashes what is read from it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.hash = stream, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self.hash.update(data := self._stream.read(size))
        return data


class Original:
    """One input file. It can be read any number of times, and is never held in memory whole.

    This class decompresses and decodes the file. It counts damage in `losses`, which reaches the
    import's note without the importer's help. A *sibling* is a file in the same folder or below it.
    """

    def __init__(
        self, name: str, size: int, opener: Opener, folder: Folder | None = None, path: str = ""
    ) -> None:
        self.name = name  # For messages, and to tell one file from another.
        self.basename = posixpath.basename(path)  # Empty for a stream.
        self.encoding: str | None = None  # If the user has named one.
        self.layouts: Sequence[Layout] = ()  # Of every format that it may be in.
        self.losses = Losses()
        self.ledger = Ledger()  # It collects nothing until it is opened.
        self._rows_in_ledger = 0  # An importer may read the rows twice.
        self.inferred: dict[str, None] = {}
        self.unreadable: list[Damage] = []  # The damaged documents that `documents` skipped.
        self.size, self.position = size, 0  # In the stored bytes, for a progress bar.
        self.progress_range = ProgressRange()
        # The file on disk that it is in, and those that the current conversation was read from.
        self.stored_in: Sequence[Input] = ()
        self.inputs: dict[Input, None] = {}
        self.imported_files: FileIndex | None = None  # All the files of this import.
        self.folder_is_imported = False  # Whether `imported_files` has all the files of its folder.
        self.given_as_bytes = True  # And not as text or as parsed JSON, which have no hash.
        self._sha256: str | None = None
        self._opener, self._folder, self._path = opener, folder, path
        self._reported: set[tuple[str, int | None]] = set()
        self._prefix = ""  # For a sibling's losses: its name.

    def rows(self) -> Iterator[LogRow]:
        """Each object of a log: a line of JSON Lines, or an element of an array.

        Rows that share a line are split. A damaged line or any other value is a loss.
        """
        for number, (found, _) in enumerate(self.values()):
            if isinstance(found, Damage):
                self._report_damage(found)
            elif isinstance(found.value, dict):
                self._add_row_to_ledger(number, found)
                yield LogRow(found.line, Foreign(found.value))
            else:
                self._lose("a row that is not a JSON object", found.line)

    def documents(self, *, quietly: bool = False) -> Iterator[Row]:
        """Each conversation's JSON: the whole file, a line of it, or an element of its array.

        A bare list of messages, or a file with a message a line, is one document, whose value is a
        list. A damaged document is reported as an unreadable conversation, unless `quietly`.
        """
        for number, found in enumerate(self._documents(quietly)):
            if not quietly:
                self._add_row_to_ledger(number, found)
            yield found

    def _add_row_to_ledger(self, number: int, row: Row) -> None:
        if self.ledger.is_open and number >= self._rows_in_ledger:
            self.ledger.enter(row.value, self.name, row.line)
            self._rows_in_ledger = number + 1

    def add_to_ledger(self) -> None:
        """Adds this file's rows to the ledger, if nothing but `first` has read them."""
        if not self._rows_in_ledger:
            deque(self.rows(), maxlen=0)

    def _documents(self, quietly: bool) -> Iterator[Row]:
        message_list: Row | None = None
        messages: list[object] = []
        previous = None
        for found, array in self.values(quietly=quietly):
            if message_list and array != previous:
                yield message_list
                message_list = None
            if isinstance(found, Damage):
                if message_list and not quietly:
                    self._report_damage(found)
                elif not quietly:
                    self.unreadable.append(found)
                continue
            if array != previous and self._is_message(found.value):
                messages = []
                message_list = Row(found.line, messages)
            previous = array
            if message_list:
                messages.append(found.value)
            else:
                yield found
        if message_list:
            yield message_list

    def values(self, *, quietly: bool = False) -> Scanned:
        """The JSON values, and the damage between them. With `quietly`, no loss is counted."""
        if codecs.lookup(self._encoding).name == "utf-8":
            utf8: Iterator[bytes] = self.blocks(quietly)
        else:
            utf8 = (chunk.encode(errors="surrogatepass") for chunk in self.chunks(quietly=quietly))

        def decode_line(raw: bytes, line: int) -> str:
            return self._replace_undecoded(raw.decode(errors="turnrec"), line, quietly)

        return scan(self.chunks(quietly=quietly), utf8, decode_line, self._containers)

    def first(self) -> Foreign:
        """The file's first JSON object, or an empty one if the file cannot be read."""
        try:
            return next((members(row.value) for row in self.documents(quietly=True)), Foreign())
        except (Error, OSError):
            return Foreign()

    def text(self) -> str:
        """The whole text, with its line ends as they are."""
        chunks, size = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            if (size := size + len(chunk)) > MOST_CHARACTERS:
                raise too_long()
        text = "".join(chunks)
        if self.ledger.is_open:
            self.ledger.enter_lines(text)
        return text

    def head(self, size: int = 1 << 18) -> str:
        """The start of the text."""
        head = ""
        with closing(self.chunks(quietly=True)) as chunks:
            for chunk in chunks:
                if len(head := head + chunk) >= size:
                    break
        return head[:size]

    def data(self) -> bytes | None:
        """The bytes of an attachment, or None if they would not fit in an entry."""
        most = MAX_BYTES // 2
        self.inputs.update(dict.fromkeys(self.stored_in))
        with self._opener() as stream:
            data = stream.read(most + 1)
        return data if len(data) <= most else None

    def sha256(self) -> str | None:
        """The hash of the stored bytes. Of a log that is growing, it covers what was read."""
        if self.given_as_bytes and self._sha256 is None:  # An export is still being read.
            with self._opener() as stream:
                hashing = _HashingStream(stream)
                while hashing.read(1 << 20):
                    pass
            self._sha256 = hashing.hash.hexdigest()
        return self._sha256 if self.given_as_bytes else None

    @property
    def progress(self) -> float:
        """How much has been read of the file, or of the archive that it is in, from 0 to 1."""
        start, width = self.progress_range
        return min(1, start + width * self.position / (self.size or 1))

    @property
    def media_type(self) -> str | None:
        """What the first bytes show the file to be, such as `application/x-tar`."""
        return self._sniffed[1]

    def chunks(self, *, quietly: bool = False) -> Generator[str, None, None]:
        """The text in chunks, without a byte order mark."""
        encoding = self._encoding
        guessed = not self.encoding and not encoding.startswith("utf")
        line, started = 1, False
        for chunk in self._decoded(encoding, quietly):
            if chunk and not started:
                chunk, started = chunk.lstrip("\ufeff"), True
            if guessed and not chunk.isascii():
                self.inferred[
                    f"{self._prefix}the encoding was guessed to be {encoding}; if the text looks"
                    " wrong, name the right one with --encoding (in Python, encoding=)"
                ] = None
            yield self._replace_undecoded(chunk, line, quietly)
            line += chunk.count("\n")

    def _replace_undecoded(self, text: str, first_line: int, quietly: bool) -> str:
        """The text with U+FFFD for bytes that could not be decoded. Each such line is a loss."""
        if _UNDECODED in text and not quietly:
            shown = self._encoding.upper().removesuffix("-SIG")
            for number, line in enumerate(text.split("\n"), first_line):
                if _UNDECODED in line:
                    self._lose(f"bytes that are not {shown}, replaced by U+FFFD", number)
        return text.replace(_UNDECODED, "\ufffd")

    @property
    def _encoding(self) -> str:
        return self.encoding or self._sniffed[0]

    @cached_property
    def _sniffed(self) -> tuple[str, str | None]:
        """The encoding and the media type, as detected from the file's start."""
        start = b""
        with closing(self.blocks(quietly=True)) as blocks:
            for block in blocks:
                if len(start := start + block) > _SAMPLE_BYTES:
                    break
        if _is_utf8_json(start):  # There is nothing to guess, and loading chardet is slow.
            return "utf-8", None
        return guess_encoding_and_type(_CUT_ROW.sub(b"", start))

    def _decoded(self, encoding: str, quietly: bool) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(encoding)("turnrec")
        try:
            yield from map(decoder.decode, self.blocks(quietly))
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:  # The name utf-16, say, needs a byte order mark.
            raise Error(f"the text cannot be read as {encoding}: {error}") from None

    def blocks(self, quietly: bool) -> Generator[bytes, None, None]:
        """The bytes, decompressed."""
        if not quietly:
            self.inputs.update(dict.fromkeys(self.stored_in))
        try:
            with self._opener() as stream:
                hashing = _HashingStream(stream)
                with opened(cast(IO[bytes], hashing), (GZIP, ZSTD)) as (_, blocks):
                    try:
                        for block in blocks:
                            self.position = stream.tell()
                            yield block
                        self._sha256 = hashing.hash.hexdigest()
                    except Truncated as error:
                        if not quietly:
                            self._lose(f"the end of the file, since {error.cause}", None)
        except BadCompression as error:  # The import's report names the file.
            raise Error(error.cause) from None

    def sibling(self, path: object) -> "Original | None":
        """The file at a path that is relative to this one's folder, and that stays within it.

        None if there is no such file, as for standard input. Its damage counts as this file's.
        """
        inside = self._relative_path(path)
        found = self._folder.original(inside) if self._folder and inside else None
        return found and self._share_state(found)

    def relatives(
        self, key_of: "Callable[[Original], str | None]", key: str, *, beside: bool = True
    ) -> list["Original"]:
        """The other files of this import for which `key_of` gives `key`.

        With `beside`, this file's folder is searched too. `key_of` must be a module-level function,
        since its results are cached under its identity.
        """
        found = self.imported_files.find(key_of, key) if self.imported_files else []
        if beside and not self.folder_is_imported:
            found += self._folder_index.find(key_of, key)
        distinct = {os.path.realpath(each.name): each for each in reversed(found)}
        distinct.pop(os.path.realpath(self.name), None)
        return [self._share_state(each) for each in reversed(distinct.values())]

    @cached_property
    def _folder_index(self) -> FileIndex:
        return FileIndex(self.listing(), self.sibling)

    def _share_state(self, found: "Original") -> "Original":
        """Makes another file share this one's settings, losses and ledger."""
        found.losses, found.inferred, found.ledger = self.losses, self.inferred, self.ledger
        found.encoding, found.layouts, found.inputs = self.encoding, self.layouts, self.inputs
        found._prefix = f"{found.basename}: "
        found.imported_files = self.imported_files
        found.folder_is_imported = self.folder_is_imported
        return found

    def siblings(self, pattern: str) -> list["Original"]:
        """The other files that match, by name. Only the pattern's last step may have wildcards."""
        folder, last = posixpath.split(pattern)
        names = [name for name in self.listing(folder) if fnmatchcase(name, last)]
        found = (self.sibling(posixpath.join(folder, name)) for name in names)
        return [each for each in found if each and each._path != self._path]

    def listing(self, folder: str = "") -> list[str]:
        """The names in this file's folder, or in one below it."""
        inside = self._relative_path(folder or ".")
        return self._folder.names(inside) if self._folder and inside else []

    @cached_property
    def _containers(self) -> frozenset[str]:
        return frozenset(name for layout in self.layouts for name in layout.containers)

    def _is_message(self, value: object) -> bool:
        if not isinstance(value, dict) or not self._containers.isdisjoint(value):
            return False
        if any(layout.is_document(value) for layout in self.layouts):
            return False
        return any(layout.is_message(value) for layout in self.layouts)

    def _relative_path(self, path: object) -> str | None:
        """Converts a path from this file's folder to one for `Folder`. None if it leads out."""
        if not isinstance(path, str) or "\0" in path or ":" in path:
            return None
        path = posixpath.normpath(path.replace("\\", "/"))
        if path.startswith("/") or path.partition("/")[0] == "..":
            return None
        return posixpath.normpath(posixpath.join(posixpath.dirname(self._path), path))

    def _report_damage(self, damage: Damage) -> None:
        """Counts damage as a loss, or raises Error if the rest of the conversation was skipped."""
        if damage.ends_rows:
            raise Error(f"line {damage.line}: {damage.cause}")
        self._lose(damage.cause, damage.line)

    def _lose(self, kind: str, line: int | None) -> None:
        if (kind, line) not in self._reported:  # An importer may read the file twice.
            self._reported.add((kind, line))
            self.losses.add(self._prefix + kind, line)

"""Keeps a file's text from driving a terminal that it is written to (`text-is-text`)."""

import codecs
import io
from typing import IO, Any, cast

from turnrec._core.text import escaped


def escaped_if_terminal(file: IO[bytes]) -> IO[bytes]:
    """The file itself, or for a terminal a wrapper that escapes control characters."""
    is_terminal = hasattr(file, "isatty") and file.isatty()
    return cast(IO[bytes], _Escaping(file)) if is_terminal else file


class _Escaping(io.RawIOBase):
    """turnrec writes control characters only in quoted strings, so escaping changes no value."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(escaped(self._decoder.decode(data)).encode())
        return len(data)

"""Keeps a file's text from driving a terminal that it is written to (`text-is-text`)."""

import codecs
import io
from typing import IO, Any, cast

from turnrec._core.text import escaped


def guarded(file: IO[bytes]) -> IO[bytes]:
    """The file itself, unless it is a terminal."""
    is_terminal = hasattr(file, "isatty") and file.isatty()
    return cast(IO[bytes], _Escaping(file)) if is_terminal else file


class _Escaping(io.RawIOBase):
    """Our JSON and YAML have controls only in quoted strings, so the values stay the same."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(escaped(self._decoder.decode(data)).encode())
        return len(data)

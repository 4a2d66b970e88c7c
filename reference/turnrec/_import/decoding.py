"""Bytes as text, in whichever encoding they were saved."""

import codecs
import re
from collections.abc import Callable, Iterator

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What `surrogateescape` makes of a byte that is not UTF-8.
_STRAY = re.compile("[\udc80-\udcff]")
_SOUND = re.compile("[^\0-\x7f\udc80-\udcff]")
_WINDOWS = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(0x80, 0x100)}


def wide_encoding(head: bytes) -> str | None:
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[0:400:2].count(0), head[1:400:2].count(0)
    half = max(2, len(head[:400]) // 4)
    if odd >= half and even * 4 < odd:
        return "utf-16-le"
    return "utf-16-be" if even >= half and odd * 4 < even else None


def decoded(
    head: bytes,
    blocks: Iterator[bytes],
    lose: Callable[[str, int | None], None],
    infer: Callable[[str], None],
) -> Iterator[str]:
    """The text in pieces, without a byte order mark.

    Bytes that are not UTF-8 are Windows-1252, unless the text has shown itself to be UTF-8.
    """
    wide = wide_encoding(head)
    errors = "surrogatepass" if wide and "16" in wide else "replace" if wide else "surrogateescape"
    decoder = codecs.getincrementaldecoder(wide or "utf-8")(errors)
    utf8, line, started = False, 1, False
    for block in blocks:
        piece = decoder.decode(block)
        if not wide and not piece.isascii():
            utf8 = utf8 or bool(_SOUND.search(piece))
            if not _encodes(piece) and (stray := _STRAY.search(piece)):
                if utf8:
                    at = line + piece.count("\n", 0, stray.start())
                    lose("bytes that are not UTF-8, replaced by U+FFFD", at)
                    piece = _STRAY.sub("\ufffd", piece)
                else:
                    infer("the text is not UTF-8, and was read as Windows-1252")
                    piece = piece.translate(_WINDOWS)
        if piece and not started:
            piece, started = piece.lstrip("\ufeff"), True
        line += piece.count("\n")
        yield piece
    if rest := decoder.getstate()[0]:
        if not wide and not utf8:
            infer("the text is not UTF-8, and was read as Windows-1252")
            yield rest.decode("cp1252", "replace")
        else:
            lose("half a character at the end of the file", line)


def _encodes(piece: str) -> bool:
    """Many times quicker than searching for a surrogate."""
    try:
        piece.encode()
    except UnicodeEncodeError:
        return False
    return True

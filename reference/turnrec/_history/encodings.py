"""The encodings and compression of files that are not records: input files, and attachments."""

import re
import sys
from typing import IO

from turnrec._files.streams import Compression, Decompressor


def _zstd(compressed: IO[bytes]) -> Decompressor:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdFile(compressed), (zstd.ZstdError,)


# The second magic number is that of a skippable frame, with which `pzstd` starts.
ZSTD = Compression("Zstandard", re.compile(rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18"), "unzstd", _zstd)


def guess_encoding_and_type(start: bytes) -> tuple[str, str | None]:
    """Guesses a file's encoding and media type from its first bytes."""
    import chardet  # It takes a tenth of a second, which reading a record does not pay.

    found = chardet.detect(
        start,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # A terminal's escapes can pass for ISO-2022. Shift JIS 2004 has no backslash, and JSON has.
        exclude_encodings=("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "shift_jis_2004"),
        prefer_superset=False,  # Or else ASCII is called Windows-1252.
        compat_names=False,
    )
    # ASCII is how most UTF-8 starts, and a log that is padded with NULs counts as binary.
    name = found["encoding"]
    return "utf-8" if name is None or name == "ascii" else name, found["mime_type"]

"""Which dialect a transcript is in."""

import re

from turnrec._formats.importing import Original


def recognise(original: Original) -> bool:
    return re.search(r"(?im)^\W*(user|human)\W*:", original.head()) is not None

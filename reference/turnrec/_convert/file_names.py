"""The names of imported records in a folder, which are safe on every file system."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from turnrec._convert.conversations import Outcome
from turnrec._files import endings
from turnrec._history.masking import without_secrets
from turnrec._import import unpacked_name

_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows lets no file have these names.


def stem_of(outcome: Outcome) -> str:
    """The title, or else the file's name, and the original's id, which outlasts a new export."""
    file = re.sub(r"\.\w{1,5}$", "", unpacked_name(os.path.basename(outcome.original)))
    stem = title_stem(outcome.title or "") or _slug(file) or "conversation"
    id = _slug(outcome.id or "")
    if id and (len(id) < 8 or id not in stem):
        short = sha256(str(outcome.id).encode(errors="replace")).hexdigest()[:8]
        stem += f"-{id if len(id) <= 16 else short}"
    return f"{stem}-chat" if _DEVICES.fullmatch(stem) else stem


def title_stem(title: str) -> str:
    """A title is often the first message's start, and so may hold a secret."""
    return _slug(without_secrets(title, " "))


def _slug(title: str) -> str:
    """Letters, digits and hyphens, in one case, since some file systems know no other."""
    plain = unicodedata.normalize("NFKC", title[:200]).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return "-".join(kept.split()).encode()[:80].decode(errors="ignore").strip("-")


def distinct_names(stems: Iterable[str]) -> list[str]:
    """A distinct file name for each stem."""
    used: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for stem in stems:
        name = stem
        while name in used:
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}"
        used[name] = None
    return [name + endings.USUAL for name in used]

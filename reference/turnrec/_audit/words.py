"""Comparing texts by their words alone."""

import base64
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from turnrec._core.types import Part
from turnrec._edit.texts import readings

# In these scripts no space marks the end of a word, so each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")


def words_of(text: str) -> str:
    """The words in lower case, with one space between them."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return " ".join(_WORD.findall(plain.replace("'", "").replace("\u2019", "")))


def respelt(words: str) -> str:
    """The same for a word and its typo, if that only swaps or doubles letters within a long word.

    A summariser mends typos as it quotes. Any wider likeness would take "can" for "cant".
    """
    return re.sub(r"(?<![^ ])[a-z]{5,}(?![^ ])", lambda word: _letters(word[0]), words)


@lru_cache(maxsize=50_000)
def _letters(word: str) -> str:
    return f"{word[0]}-{''.join(sorted(set(word[1:-1])))}-{word[-1]}"


def words_in(parts: Iterable[Part]) -> str:
    """What can be read in the parts, with a space at each end."""
    texts = list(_texts(parts))
    decoded = [[*readings(text)][-1] for text in texts]
    both = (texts, decoded) if decoded != texts else (texts,)
    return "|".join(f" {words_of(' '.join(each))} " for each in both)


def _texts(parts: Iterable[Part]) -> Iterator[str]:
    # Only what 1.0 defines for the type is read: any other member may have any shape.
    for part in (part for part in parts if "redacted" not in part):
        if part["type"] in ("text", "reasoning"):
            yield part.get("text", "")
        elif part["type"] == "tool_call":
            yield from (part["name"], part["arguments"])
        elif part["type"] == "tool_result":
            yield from _texts(each for each in part["content"] if each["type"] in ("text", "file"))
        elif part["type"] == "file":
            yield part.get("name", "")
            if part.get("media_type", "").startswith("text/"):
                yield base64.b64decode(part.get("data", "")).decode(errors="replace")

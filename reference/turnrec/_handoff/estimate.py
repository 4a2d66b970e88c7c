"""A token count that needs no tokenizer, and is meant to err on the high side.

Text is split much as byte-level tokenizers split it, and each piece has a price. The prices were
fitted to lie just above both Llama 3's and Mistral's Tekken counts. `tests/benchmarks/estimate.py`
measures them on other text.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from turnrec._core.types import Recipient

_PIECE = re.compile(
    r"[ _.]?(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))"  # a word, or one hump of a name in camel case
    r"| ?[!-/:-@\[-`{-~]+[\r\n]{0,2}"  # punctuation
    r"| ?[0-9]+"
    r"| ?[^ -~\t\r\n]"  # any other character
    r"|[ \t\r\n]+(?= [^ \t\r\n])|[ \t\r\n]+"
)
_ONE_TOKEN = frozenset(
    "\u2018\u2019\u201c\u201d\u2013\u2014\u2026\u2022\u2192\u2500\u2020"
    "\u3010\u3011\u3001\u3002\u300c\u300d\u300a\u300b\uff0c\uff1a\uff1b\uff01\uff1f\uff08\uff09"
)
# First and last code point, and the price of a letter. A word's leading space is free.
_ALPHABETS = (
    (0x00A0, 0x017F, 1.0),  # accented Latin
    (0x03AC, 0x03CE, 0.6),  # small Greek
    (0x0430, 0x044F, 0.64),  # small Cyrillic
    (0x05D0, 0x05EA, 1.33),  # Hebrew
    (0x0621, 0x064A, 0.8),  # Arabic
    (0x0900, 0x097F, 0.8),  # Devanagari
    (0x0E00, 0x0E7F, 0.7),  # Thai
    (0x1EA0, 0x1EF9, 1.0),  # Vietnamese
    (0xAC00, 0xD7A3, 1.1),  # Hangul
)


def estimator(recipient: Recipient) -> Callable[[str], int]:
    model = recipient.get("model", "")
    if "claude" not in model:
        return estimate
    # Claude's tokenizers give more tokens, and that of 4.7 and later many more.
    older = re.search(r"claude-3|-4([-.][0-6])?($|[-@]\d{8})", model)
    return lambda text: math.ceil((1.15 if older else 1.6) * estimate(text))


def estimate(text: str) -> int:
    pieces = Counter(_PIECE.findall(text))
    return math.ceil(sum(_price(piece) * times for piece, times in pieces.items()))


@lru_cache(maxsize=1 << 16)
def _price(piece: str) -> float:
    returns, piece = piece.count("\r"), piece.replace("\r", "")
    core = piece.strip(" \t\n")
    if not core:
        return 1.6 * returns + (_space(piece) if piece else 0)
    if not "!" <= core[0] <= "~":
        return _character(core, spaced=len(piece) > 1)
    if core.isdigit():
        return len(piece)  # Many tokenizers spell out each digit, and the space before them.
    return _word(piece) if core[-1].isalpha() else returns + _punctuation(core)


@cache
def _common() -> frozenset[str]:
    """The 1,800 commonest runs of three letters in English and code. ^ and $ are a word's ends."""
    return frozenset(files("turnrec._handoff").joinpath("trigrams.txt").read_text("ascii").split())


def _word(piece: str) -> float:
    word = piece.lstrip(" _.")
    price = (1.36 if piece[0] in "_." else 1) + 0.75 * max(0, len(word) - 12)
    if word.isupper():
        price += (0.3 if piece[0] == " " else 0.14) * (len(word) - 1)
    elif word[0].isupper():
        price += 0.1
    if len(word) > 1:
        # Unusual spelling is what splits a word: in a name, another language, or base64.
        marked, common = f"^{word.lower()}$", _common()
        price += 0.52 * sum(marked[at : at + 3] not in common for at in range(len(word)))
    return price


def _punctuation(run: str) -> float:
    changes = sum(a != b for a, b in pairwise(run))
    ruled = sum(a == b and a in "-=*" for a, b in pairwise(run))
    repeats = len(run) - 1 - changes - ruled
    rules = ruled * (0.1 if changes else 0.04)  # A plain line of dashes is cheaper than a table's.
    return 1 + 0.58 * min(changes, 2) + 0.73 * max(0, changes - 2) + rules + 0.51 * repeats


def _space(run: str) -> float:
    changes = sum(a != b for a, b in pairwise(run))
    indented = "\n" in run and run[-1] != "\n"
    length = 0.016 * run.count(" ") + 0.064 * run.count("\t") + 0.4 * run.count("\n")
    return 1 + 1.87 * indented + 0.59 * max(0, changes - 1) + length


def _character(character: str, spaced: bool) -> float:
    point = ord(character)
    for first, last, price in _ALPHABETS:
        if first <= point <= last:
            return price
    if character in _ONE_TOKEN:
        return spaced + 1
    if 0x3041 <= point <= 0x30FF:  # kana
        return spaced + 0.8
    if 0x4E00 <= point <= 0x9FFF:
        # The national character sets list the everyday characters first.
        if b"" < character.encode("gb2312", "ignore") < b"\xd8":
            return spaced + 1.2
        if b"" < character.encode("big5", "ignore") < b"\xc6\x80":
            return spaced + 1.8
    return spaced + len(character.encode(errors="surrogatepass"))  # No token is less than a byte.

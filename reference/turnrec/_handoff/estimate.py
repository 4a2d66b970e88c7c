"""Estimates a text's tokens without a tokenizer. The estimate is meant never to be too low.

The text is split into fragments, much as tokenizers split it, and each fragment is priced by its
features. reference/generate/estimate.py fits the prices to each family's real tokenizers, and
writes them to the folder `data`.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise


def read_data(name: str) -> str:
    return files("turnrec._handoff").joinpath("data", name).read_text("ascii")


@cache
def estimator(tokenizer: str) -> Callable[[str], int]:
    """The function that estimates a text's tokens for the named family of tokenizers."""
    table = json.loads(read_data("prices.json"))
    column = table.pop("families").index(tokenizer)
    # In thousandths, so that the sum does not depend on its order.
    prices: dict[str, int] = {name: round(1000 * row[column]) for name, row in table.items()}
    listed = {
        fragment: tokens
        for row, same_cost in json.loads(read_data("pieces.json")).items()
        for tokens in [int(row.split()[column])]
        for fragment in same_cost
    }
    common = frozenset(read_data("trigrams.txt").split())

    @lru_cache(maxsize=1 << 16)
    def price(fragment: str) -> int:
        return sum(prices[name] * times for name, times in charges(fragment, listed, common))

    def estimate(text: str) -> int:
        return math.ceil(
            sum(price(fragment) * times for fragment, times in fragments(text).items()) / 1000
        )

    return estimate


# Features of a fragment, each with how often it occurs. A family of models has a price for each.
Charges = Iterator[tuple[str, int]]

_FRAGMENT = re.compile(
    r"(?<=\n) (?=[!-~])"  # a line's indent of one space
    r"|[ _./-]?(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))"  # a word, or one hump of a name in camel case
    r"|\\[nt]"  # a line break or a tab in a JSON string
    r"| ?(?:[!-/:-@\[\]-`{-~]|\\(?![nt]))++[\r\n]{0,2}"  # punctuation
    r"|(?<=[!-@\[-`{-~\t\n])(?=[^\0-\x7f])"  # no text: where another script starts with no space
    r"| ?(?:\u2500+|\u2501+|\u2550+)"  # a ruled line
    r"| ?[0-9]+"
    r"| ?[^ -~\t\r\n]"  # any other character
    r"|[ \t\r\n]+(?= [^ \t\r\n])|[ \t\r\n]+"
)
# The usual letters of each script, by first and last code point.
SCRIPTS = (
    (0x00C0, 0x00FF, "accented"),
    (0x0100, 0x017F, "more accented"),
    (0x03AC, 0x03CE, "greek"),
    (0x0410, 0x042F, "capital cyrillic"),
    (0x0430, 0x044F, "cyrillic"),
    (0x0450, 0x045F, "more cyrillic"),
    (0x0561, 0x0586, "armenian"),
    (0x05D0, 0x05EA, "hebrew"),
    (0x0621, 0x064A, "arabic"),
    (0x067E, 0x06D5, "more arabic"),
    (0x0900, 0x097F, "devanagari"),
    (0x0980, 0x09FF, "bengali"),
    (0x0A00, 0x0A7F, "gurmukhi"),
    (0x0A80, 0x0AFF, "gujarati"),
    (0x0B00, 0x0B7F, "odia"),
    (0x0B80, 0x0BFF, "tamil"),
    (0x0C00, 0x0C7F, "telugu"),
    (0x0C80, 0x0CFF, "kannada"),
    (0x0D00, 0x0D7F, "malayalam"),
    (0x0D80, 0x0DFF, "sinhala"),
    (0x0E00, 0x0E7F, "thai"),
    (0x10D0, 0x10F0, "georgian"),
    (0x1EA0, 0x1EF9, "vietnamese"),
    (0x3041, 0x30FF, "kana"),
)
_WORD_PREFIXES, _BOX_LINES = "_./-", "\u2500\u2501\u2550"


def fragments(text: str) -> Counter[str]:
    """The text's fragments, each with how often it occurs."""
    return Counter(_FRAGMENT.findall(text))


def stem(fragment: str) -> str:
    """The fragment as the table of common ones has it: a word loses its leading punctuation."""
    return fragment.lstrip(_WORD_PREFIXES) if fragment[-1:].isalpha() else fragment


def trigrams(word: str) -> list[str]:
    """The word's runs of three letters, with ^ and $ for its ends."""
    marked = f"^{word.lower()}$"
    return [marked[at : at + 3] for at in range(len(word))]


def charges(fragment: str, listed: Mapping[str, int], common: Container[str]) -> Charges:
    """The fragment's features. `listed` has common fragments' tokens; `common` has trigrams."""
    stripped, tokens = fragment.strip(" \t\r\n"), listed.get(stem(fragment))
    if not fragment:
        yield "change of script", 1
    elif fragment == " ":
        yield "lone space", 1
    elif not stripped:
        yield from (
            _space_charges(fragment)
            if tokens is None
            else [(f"listed space ending in {fragment[-1]}", tokens)]
        )
    elif stripped in ("\\n", "\\t"):
        yield "escape", 1
    elif stripped[0] in _BOX_LINES:
        yield "ruled line", 1
        yield f"repeated {stripped[0]}", len(stripped) - 1
    elif not "!" <= stripped[0] <= "~":
        yield from _character_charges(stripped, fragment != stripped, listed.get(stripped))
    elif stripped.isdigit():
        yield "space before a number", fragment != stripped
        yield "digit", len(stripped)
        yield "three digits", (len(stripped) + 2) // 3
    elif not stripped[-1].isalpha():
        yield from (
            _punctuation_charges(fragment) if tokens is None else [("listed punctuation", tokens)]
        )
    else:
        word = stripped.lstrip(_WORD_PREFIXES)
        if word != stripped:
            yield f"{stripped[0]} before a word", 1
        case = "small" if word.islower() else "capitals" if word.isupper() else "capital"
        form = case if fragment == stripped else f"{case} after a space"
        if tokens is None:
            yield from _word_charges(word, case, form, common)
        elif len(word) < 3:
            yield f"listed short {form}", tokens
        else:
            yield f"listed {form}", 1
            yield f"listed {form}, further token", tokens - 1


def _word_charges(word: str, case: str, form: str, common: Container[str]) -> Charges:
    yield form, 1
    yield f"{case}, letter", len(word)
    yield "letter after the twelfth", max(0, len(word) - 12)
    # Unusual spelling is what splits a word: in a name, another language, or base64.
    yield f"{case}, rare trigram", sum(run not in common for run in trigrams(word))


def _punctuation_charges(fragment: str) -> Charges:
    run = fragment.strip(" \r\n")
    yield "punctuation", 1
    yield "space before punctuation", fragment[0] == " "
    yield "break after punctuation", len(fragment.lstrip(" ")) - len(run)
    for before, mark in pairwise(run):
        yield "change of mark" if mark != before else f"repeated {mark}", 1


def _space_charges(run: str) -> Charges:
    yield "space", 1
    for before, blank in pairwise(run):
        yield "change of blank" if blank != before else f"repeated {blank}", 1


def _character_charges(character: str, spaced: bool, tokens: int | None) -> Charges:
    if script := _script(character):
        yield script, 1
        yield f"space before {script}", spaced
    elif tokens is not None:
        yield "listed symbol", 1
        yield "listed symbol, further token", tokens - 1
        yield "space before a symbol", spaced
    else:  # No token is less than a byte.
        yield "byte", spaced + len(character.encode(errors="surrogatepass"))
        yield "space before a rare character", spaced


def _script(character: str) -> str | None:
    point = ord(character)
    # The national character sets list the everyday characters first.
    if 0x4E00 <= point <= 0x9FFF:
        if b"" < character.encode("gb2312", "ignore") < b"\xd8":
            return "simplified han"
        if b"" < character.encode("big5", "ignore") < b"\xc6\x80":
            return "traditional han"
    if 0xAC00 <= point <= 0xD7A3 and len(character.encode("euc-kr")) == 2:
        return "hangul"
    return next((name for first, last, name in SCRIPTS if first <= point <= last), None)

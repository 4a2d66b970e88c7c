"""Text in pieces, split much as tokenizers split it, and what makes a piece dear."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise

# What is charged for, and how many times. Each family of models has its own price for each.
Charges = Iterator[tuple[str, int]]

_PIECE = re.compile(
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
_MARKS, _RULED = "_./-", "\u2500\u2501\u2550"


def pieces(text: str) -> Counter[str]:
    return Counter(_PIECE.findall(text))


def stem(piece: str) -> str:
    """The piece as it is listed: a word stands without the mark before it."""
    return piece.lstrip(_MARKS) if piece[-1:].isalpha() else piece


def trigrams(word: str) -> list[str]:
    """Its runs of three letters. ^ and $ are its ends."""
    marked = f"^{word.lower()}$"
    return [marked[at : at + 3] for at in range(len(word))]


def charges(piece: str, listed: Mapping[str, int], common: Container[str]) -> Charges:
    """`listed` has the tokens of the commonest pieces, and `common` the commonest trigrams."""
    core, tokens = piece.strip(" \t\r\n"), listed.get(stem(piece))
    if not piece:
        yield "change of script", 1
    elif piece == " ":
        yield "lone space", 1
    elif not core:
        yield from (
            _space(piece) if tokens is None else [(f"listed space ending in {piece[-1]}", tokens)]
        )
    elif core in ("\\n", "\\t"):
        yield "escape", 1
    elif core[0] in _RULED:
        yield "ruled line", 1
        yield f"repeated {core[0]}", len(core) - 1
    elif not "!" <= core[0] <= "~":
        yield from _character(core, piece != core, listed.get(core))
    elif core.isdigit():
        yield "space before a number", piece != core
        yield "digit", len(core)
        yield "three digits", (len(core) + 2) // 3
    elif not core[-1].isalpha():
        yield from _punctuation(piece) if tokens is None else [("listed punctuation", tokens)]
    else:
        word = core.lstrip(_MARKS)
        if word != core:
            yield f"{core[0]} before a word", 1
        case = "small" if word.islower() else "capitals" if word.isupper() else "capital"
        form = f"{case}{' after a space' * (piece != core)}"
        if tokens is None:
            yield from _word(word, case, form, common)
        elif len(word) < 3:
            yield f"listed short {form}", tokens
        else:
            yield f"listed {form}", 1
            yield f"listed {form}, further token", tokens - 1


def _word(word: str, case: str, form: str, common: Container[str]) -> Charges:
    yield form, 1
    yield f"{case}, letter", len(word)
    yield "letter after the twelfth", max(0, len(word) - 12)
    # Unusual spelling is what splits a word: in a name, another language, or base64.
    yield f"{case}, rare trigram", sum(run not in common for run in trigrams(word))


def _punctuation(piece: str) -> Charges:
    run = piece.strip(" \r\n")
    yield "punctuation", 1
    yield "space before punctuation", piece[0] == " "
    yield "break after punctuation", len(piece.lstrip(" ")) - len(run)
    for before, mark in pairwise(run):
        yield "change of mark" if mark != before else f"repeated {mark}", 1


def _space(run: str) -> Charges:
    yield "space", 1
    for before, blank in pairwise(run):
        yield "change of blank" if blank != before else f"repeated {blank}", 1


def _character(character: str, spaced: bool, tokens: int | None) -> Charges:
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

"""Reduces a text to its words, so that case, punctuation and spacing do not affect a match."""

import re
import unicodedata
from functools import lru_cache

from turnrec._edit.escapes import plain

# In these scripts no space marks the end of a word, so each character is compared as one.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]"
)
_APOSTROPHES = "'`\u02bc\u2018\u2019"
_VARIATION_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
# Arabic and Hebrew join words such as "and" to the next word.
_CONJUNCTION = re.compile("(?<![^ ])[\u0641\u0648\u05d5\u05e9]")
# Accents, and the vowel signs that Arabic and Hebrew may leave out. Those of India change a word.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_CURRENCY = re.compile("[$\u00a2-\u00a5\u20a0-\u20cf]")
_LINE_NUMBER = re.compile(r"(?<=\n) *[0-9]+(?:[\t\u2192]|[|:] )")  # As tools print a file.
_ENTITIES = {"quot": '"', "#34": '"', "apos": "'", "#39": "'", "#x27": "'"}
_ENTITIES |= {"amp": "&", "lt": "<", "gt": ">", "nbsp": " "}


class _Translation(dict[int, str]):
    """A table for `str.translate`. Python's patterns have no class for combining marks."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _APOSTROPHES or category == "Cf":  # Such as Persian's invisible joiner.
            character = "'"
        elif _CURRENCY.match(character):
            character = f" {character} "
        elif category[0] not in "LMN" or _VARIATION_SELECTOR.match(character):
            character = " "
        elif UNSPACED.match(character):
            character = f" {character} "
        self[code] = character
        return character


_TRANSLATION = _Translation()


def _normalised(text: str) -> str:
    """The text in lower case, with a space for all punctuation but apostrophes."""
    text = unicodedata.normalize("NFKC", text.replace("\u00b4", "'").replace("\\'", "'"))
    # By way of upper case, German's sharp s, Turkish's two i's and Greek's two sigmas agree.
    text = text.upper().lower().replace("i\u0307", "i").replace("\u03c2", "\u03c3")
    return text.translate(_TRANSLATION)


def without_entities(text: str) -> str:
    """Decodes the HTML entities that escaping a text gives."""
    return re.sub("&([#a-z0-9]+);", lambda found: _ENTITIES.get(found[1], found[0]), text)


def _decoded(text: str) -> str:
    """The text without escapes, colour codes, line numbers and HTML entities."""
    # `plain` would delete these invisible characters, which may stand for a space.
    text = plain(re.sub("[\u200b-\u200d]", "'", text))
    return without_entities(_LINE_NUMBER.sub("", text))


def words_of(text: str) -> str:
    """The words in lower case and without apostrophes, with one space between them."""
    return " ".join(_normalised(text).replace("'", "").split())


def split_words_of(text: str) -> str:
    """The words after escapes are decoded, with joined words such as "l'eau" taken apart."""
    # "can" must not be found in "can't".
    text = re.sub("n't(?![^ '])", "nt", _normalised(_decoded(text)))
    return " ".join(_CONJUNCTION.sub(r"\g<0> ", text).replace("'", " ").split())


def fuzzy_words_of(text: str) -> str:
    """The words without accents and currency signs. A long word may swap or double letters.

    A summariser corrects typos as it quotes. Any wider likeness would take "can" for "cant".
    """
    words = words_of(_CURRENCY.sub(" ", _decoded(text)))
    words = _ACCENT.sub("", unicodedata.normalize("NFD", words))
    return re.sub(r"(?<![^ ])[a-z]{5,}(?![^ ])", lambda word: _sorted_letters(word[0]), words)


@lru_cache(maxsize=50_000)
def _sorted_letters(word: str) -> str:
    return f"{word[0]}-{''.join(sorted(set(word[1:-1])))}-{word[-1]}"


def count_words(text: str) -> float:
    """The number of words. In a script without spaces, two characters count as a word."""
    words = words_of(text)
    return len(words.split()) - len(UNSPACED.findall(words)) / 2

"""Where a token starts and ends, so that a match takes all of a key and little beside it.

A token is one or more pieces with `.`, `/` or `+` between them, as in a JWT or in base64. The same
marks separate the words of a URL or a path, so ordinary words at either end are not in the token.
"""

import re
from collections.abc import Iterable

Span = tuple[int, int]
Spans = list[Span]

# Latin, Greek and Cyrillic letters only: other scripts join a key to its sentence without a space.
_CHARACTER = r"[0-9A-Za-z_~\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0300-\u052f\u1e00-\u1fff-]"
_KEY_LENGTH = 16  # A shorter token is not taken for a generated key.
_WORD_LETTERS = 8  # A generated key hardly ever has so many letters of ordinary words in a row.

PIECE = re.compile(f"{_CHARACTER}+")
# Some keys go on after `=`, `:` or `|`. What stands before those marks is a name.
_PADDED = re.compile(rf"{_CHARACTER}*+(?:=++(?!{_CHARACTER}))?")
_NEXT = re.compile(
    rf"(?:[./+=]++(?={_CHARACTER})|[:|](?={_CHARACTER}{{{_KEY_LENGTH}}}))({_PADDED.pattern})"
)
_PREVIOUS = re.compile(rf"[./+]++({_CHARACTER}+)")
_END, _START = re.compile(r"[/+]*=*"), re.compile(r"[/+]*")
_ORDINARY = re.compile(r"(?:(?:[A-Z][a-z]{3,}+|[A-Z]{3,}+|[a-z]*+[0-9]{0,4}+)(?:[_~-]|\Z))++")


def mixes_letters_and_digits(text: str) -> bool:
    return bool(re.search(r"\d", text) and re.search(r"[^\W\d_]", text))


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether a span neither starts nor ends between two characters of a piece."""
    edges = (text[index - 1 : index + 1] for index in (start, end) if 0 < index < len(text))
    return not any(map(PIECE.fullmatch, edges))


def merged(spans: Iterable[Span]) -> Spans:
    """The spans in order, with those that touch or overlap made into one."""
    result: Spans = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def widened(text: str, spans: Spans) -> Spans:
    """The spans, merged, and each with the rest of the tokens in which it starts and ends."""
    backwards = text[::-1] if spans else ""
    result: Spans = []
    for start, end in merged(spans):
        covered = result[-1][1] if result else 0
        if end <= covered:
            continue
        first, last = start, end
        if start >= covered and _is_in_token(text[start], "./+"):
            first = len(text) - _token_end(backwards, len(text) - start, is_reversed=True)
        if _is_in_token(text[end - 1], "./+="):
            last = _token_end(text, end, is_reversed=False)
        if last - first < _KEY_LENGTH or not mixes_letters_and_digits(text[first:last]):
            # Around a word or a number, these are punctuation: `--flag`, `_stress_`, `/folder/`.
            first = start - len(text[first:start].lstrip("-_~/+"))
            last = end + len(text[end:last].rstrip("-_~/+"))
        result.append((first, last))
    return merged(result)


def _is_in_token(character: str, marks: str) -> bool:
    return character in marks or bool(PIECE.match(character))


def _token_end(text: str, position: int, is_reversed: bool) -> int:
    """The end of the token that goes on at `position`. In a reversed text, that is its start."""
    if rest := (PIECE if is_reversed else _PADDED).match(text, position):
        position = rest.end()
    end, letters = position, 0
    while piece := (_PREVIOUS if is_reversed else _NEXT).match(text, position):
        position = piece.end()
        word = piece[1][::-1] if is_reversed else piece[1]
        if _ORDINARY.fullmatch(word):
            letters += sum(map(len, re.findall("[a-z]{3,}", word)))
        else:
            end, letters = position, 0
        if letters >= _WORD_LETTERS:
            return end
    marks = (_START if is_reversed else _END).match(text, position)
    return marks.end() if marks and not letters else end

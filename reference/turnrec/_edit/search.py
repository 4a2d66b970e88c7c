"""Finds patterns in texts, parts and `meta`, through any escapes and encodings."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from turnrec._core.types import Entry, Part
from turnrec._edit import escapes, texts, tokens
from turnrec._edit.literals import DISTINCT_LENGTH, MIN_LENGTH, Literals, SharedSubstrings
from turnrec._edit.tokens import Spans, merged

Finder = re.Pattern[str] | Literals | SharedSubstrings
Patterns = Sequence[Finder]

JSON_SCALAR = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"|([^\s"\[\]{},:]+)'
# A token of so many characters inside a longer match is searched for by itself too.
_SHORTEST_KEY = 8


def finders(strings: set[str]) -> Patterns:
    """Patterns for the strings. A short word must stand alone, so "deploy" misses "deployed"."""
    words = {each for each in strings if each.isalpha() and len(each) < DISTINCT_LENGTH}
    return [Literals(strings - words), Literals(words, whole_tokens=True)]


def spans(text: str, patterns: Patterns) -> Spans:
    """Where the patterns match, each match with the whole of the tokens that it starts and ends in.

    The text is searched as it stands, without each layer of its escapes, and within base64 and hex.
    """
    return _search(text, patterns)[0]


def _search(text: str, patterns: Patterns) -> tuple[Spans, set[str]]:
    """The spans that `spans` gives, and the decoded text of each match."""
    if not patterns:
        return [], set()
    steps = escapes.unescaping_steps(text)
    percent = escapes.percent_decoded(steps[-1].text if steps else text)
    if percent.text != percent.source:
        steps.append(percent)
    found, matched = _matches(text, patterns), set[str]()
    # `Literals` knows its strings without their escapes too, so it needs no step but the last.
    expressions = [pattern for pattern in patterns if not isinstance(pattern, Literals)]
    hidden: list[Spans] = []  # For each step, the matches that it removes from the text.
    for step in steps:
        # A match may lie within an escape sequence, as in the address of a terminal's link.
        inside = [span for span in found if not step.text[slice(*step.in_text(span))]]
        hidden.append(tokens.widened(step.source, inside))
        matched.update(step.source[start:end] for start, end in hidden[-1])
        found = [(start, end) for start, end in map(step.in_text, found) if start < end]
        found += _matches(step.text, patterns if step is steps[-1] else expressions)
    plain = percent.text
    matched.update(_keys_in(plain, found))
    found = tokens.widened(plain, found)
    for span in found:
        # A password may hold what only looks like percent-encoding.
        matched |= {plain[slice(*span)], percent.source[slice(*percent.in_source(span))]}
    for span, decoded in escapes.encoded_texts(plain):
        inner_spans, inner_texts = _search(decoded, patterns)
        if inner_spans:
            found.append(span)
            matched |= inner_texts
    found = tokens.widened(plain, found)
    for step in reversed(steps):
        found = [*map(step.in_source, found), *hidden.pop()]
    return merged(found), matched


def _matches(text: str, patterns: Patterns) -> Spans:
    found: Spans = []
    for pattern in patterns:
        if isinstance(pattern, re.Pattern):
            found += (match.span() for match in pattern.finditer(text) if match[0])
        else:
            found += pattern.spans(text)
    return merged(found)


def _keys_in(text: str, found: Spans) -> Iterator[str]:
    """The bare secret, where a match or its token holds more: `Bearer KEY`, `-pPASSWORD`."""
    for start, end in merged(found):
        if end - start >= MIN_LENGTH and not tokens.is_whole(text, start, len(text)):
            yield text[start:end]
        match = text[start:end]
        keys = [
            piece.span()
            for piece in tokens.PIECE.finditer(match)
            if len(piece[0]) >= _SHORTEST_KEY
            and tokens.mixes_letters_and_digits(piece[0])
            and tokens.is_whole(text, start + piece.start(), start + piece.end())
        ]
        yield from (match[first:last] for first, last in tokens.widened(match, keys))


def matched_in(searched: Iterable[str], patterns: Patterns) -> set[str]:
    """The whole tokens that the patterns match in the texts, without escapes or colour codes."""
    matched: set[str] = set()
    for text in set(searched):
        own = _search(text, patterns)[1]
        if own and is_json_container(text):
            own = {each for pattern in patterns for each in search_json(text, pattern)[1]}
        matched.update(each.strip() for each in own)
    return matched - {""}


def matched_texts(record: Iterable[Entry], patterns: Patterns) -> set[str]:
    """The whole tokens that the patterns match in any part or `meta` of a record."""
    return {text for entry in record for text in matched_in(texts.of_entry(entry), patterns)}


def clipped(found: Spans, start: int, end: int) -> Spans:
    """The merged spans, clipped to the range from `start` to `end` and counted from `start`."""
    first = bisect_right(found, start, key=lambda span: span[1])
    last = bisect_left(found, end, key=lambda span: span[0])
    cut = ((max(a, start) - start, min(b, end) - start) for a, b in found[first:last])
    return [(a, b) for a, b in cut if a < b]


def in_any(searched: Iterable[str], patterns: Patterns) -> bool:
    """Whether a pattern matches in any of the texts."""
    return any(spans(text, patterns) for text in searched)


def matching_parts(parts: Sequence[Part], patterns: Patterns) -> dict[int, Spans]:
    """The parts that match, by index, each with the spans of its own `text` if it is a text part.

    Neighbouring text parts are searched as one too, since citations split a reply anywhere.
    """
    found: dict[int, Spans] = {
        index: [] for index, part in enumerate(parts) if in_any(texts.of_part(part), patterns)
    }
    for run in texts.text_runs(parts):
        joined, offset = spans("".join(run.values()), patterns), 0
        for index, text in run.items():
            own = spans(text, patterns) if index in found else []
            if own := merged(own + clipped(joined, offset, offset + len(text))):
                found[index] = own
            offset += len(text)
    return found


def search_json(text: str, pattern: Finder) -> tuple[Spans, set[str]]:
    r"""The spans and texts that a pattern matches in a JSON text.

    A match within a member's value ends with that value, or `sk-\S+` would take all later members.
    """
    found: Spans = []
    matched: set[str] = set()
    pieces, position = [], 0
    for match in re.finditer(rf"(:\s*)?(?:{JSON_SCALAR})", text):
        if not (match[1] and match[2]):
            continue
        offset = match.start(2)
        own_spans, own_texts = _search(match[2], [pattern])
        matched |= own_texts
        for start, end in own_spans:
            found.append((offset + start, offset + end))
            pieces += [text[position : offset + start], "\0" * (end - start)]
            position = offset + end
    other_spans, other_texts = _search("".join(pieces) + text[position:], [pattern])
    return found + other_spans, matched | other_texts


def is_json_container(text: str) -> bool:
    return text.startswith(("{", "[")) and is_json(text)


def is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True

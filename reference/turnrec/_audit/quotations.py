"""Finding the quotations in a summary. The validator page has a port of this."""

# ruff: noqa: RUF001 - Marks that look alike are the subject here.

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from turnrec._audit.lead_ins import Credit, credit, lead_ins
from turnrec._audit.words import UNSPACED, count_words, without_entities, words_of

_FEWEST_WORDS = 3
ELLIPSIS = re.compile(r"\.{3,}|\. \. \.|[…⋯]")

# Why text between marks may be no quotation.
_SHORT = "it is short enough to be a name or a label"
_SET_APART = "it may be a title or a remark"
_UNCLOSED = "no mark shows for certain where it ends"
UNOPENED = "no mark shows where it starts"
_CODE = "it is code"
_STRING = "it stands in code"

# Each opening mark, with the marks that close it.
_SINGLE = {"'": "'", "‘": "’", "’": "’‘", "‚": "‘’'", "‛": "’", "＇": "＇"}
_DOUBLE = {'"': '"', "“": "”", "”": "”“", "„": '“”"', "‟": "”", "⹂": "“”‟", "＂": "＂", "״": "״"}
_ANGLED = {"«": "»", "»": "«»", "‹": "›", "›": "‹›", "❝": "❞", "❛": "❜", "❮": "❯", "″": "″"}
_CORNERS = {"「": "」", "『": "』", "｢": "｣", "﹁": "﹂", "﹃": "﹄", "〝": "〞〟"}
_BRACKETS = {"《": "》", "〈": "〉", "【": "】", "〔": "〕", "〖": "〗"}
_PAIRS = _SINGLE | _DOUBLE | _ANGLED | _CORNERS | _BRACKETS
_CLOSERS = {opener: list(closers) for opener, closers in _PAIRS.items()}
_CLOSERS |= {"``": ["''"], "<<": [">>"], "<q>": ["</q>"], "<blockquote>": ["</blockquote>"]}
_OPENERS = {
    closer: [opener for opener in _CLOSERS if closer in _CLOSERS[opener]]
    for closers in _CLOSERS.values()
    for closer in closers
}
_MARKS = "|".join(sorted({*_CLOSERS, *_OPENERS}, key=len, reverse=True))

_HIDDEN = "\ufffc"  # Takes the place of code, so that its marks do not pair with those outside.
# A letter of a script that has spaces, an accent, or a vowel sign of India.
_LETTER = rf"(?:(?!{UNSPACED.pattern})[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_MARK = re.compile(
    # These are no marks: apostrophes in and before a word, and the sign in a Hebrew abbreviation.
    rf"(?<={_LETTER}|[{_HIDDEN})])\\?['‘’](?={_LETTER})"
    r"|['‘’](?=(?:[0-9]0s|[nst]|em|til|tis)(?:[ ,.\n-]|\Z))"
    r'|(?<=[א-ת])["״](?=[א-ת](?![א-ת]))'
    rf"|\\?(?P<mark>{_MARKS})"
)
_WORD_START = re.compile(r"(?:[ \t\n][*_]*|[(\[{])\Z")
_WORD_END = re.compile(r"[.,;:!?)\]}*_]{0,9}(?:[ \t\n\u00a0\u202f]|\Z)")
_CODE_SPAN = re.compile(
    r"^[ \t]*(```|~~~)[^`\n]*\n(?P<block>.*?)(?:^[ \t]*\1[^\n]*|\Z)"
    r'|``[^\n]+?``|`[^`\n]+`|(?<=[A-Za-z]=)"[A-Za-z0-9][^"\n]*"',
    re.MULTILINE | re.DOTALL,
)
_QUOTED_LINE = r">[ >]*[^ >\n].*"
# Markdown's block quote, or a line of dialogue after a dash.
_BLOCK_QUOTE = re.compile(
    rf"^[ \t]*(?:(?:[-*+]|[0-9]+[.)])[ \t]+)?({_QUOTED_LINE}(?:\n[ \t]*{_QUOTED_LINE})*|[—―].+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Quotation:
    text: str
    before: str  # The last few words before it.
    doubt: str  # Why it may be no quotation, if it may. Then it is never a finding.
    credited: bool


class _Span(NamedTuple):
    """Indexes in a summary. The inner ones leave out the marks."""

    start: int
    inner_start: int
    inner_end: int
    end: int
    doubt: str


def quotations_in(summary: str) -> list[Quotation]:
    """Words that are quoted several times are given once, as they are checked most strictly."""
    found: dict[str, Quotation] = {}
    for each in _quotations(without_entities(summary.replace("\r\n", "\n"))):
        key = "|".join(map(words_of, ELLIPSIS.split(each.text))) or each.text
        found[key] = max(found.get(key, each), each, key=_strictness)
    return list(found.values())


def _strictness(quotation: Quotation) -> tuple[bool, bool]:
    return not quotation.doubt, quotation.credited


def _quotations(text: str) -> Iterator[Quotation]:
    spans = _outermost(_spans(text))
    gaps, end = [], 0
    for span in spans:
        gaps.append(text[end : span.start])
        end = span.start if span.doubt else span.end
    for index, (span, lead_in) in enumerate(zip(spans, lead_ins(gaps), strict=True)):
        inner, doubt = text[span.inner_start : span.inner_end], span.doubt
        credited = credit(lead_in, text, span.end)
        short = count_words(inner) < (0.5 if credited == Credit.SAID else _FEWEST_WORDS)
        if (doubt == _CODE and credited != Credit.SAID) or (doubt == _STRING and short):
            continue
        if doubt == _SET_APART:
            inner = re.sub(r"(?m)^[ \t]*>", "", inner)
            holds_another = index + 1 < len(spans) and spans[index + 1].start < span.end
            if credited and not holds_another:
                doubt = ""
        if short and not doubt:
            doubt = _SHORT
        if inner := " ".join(inner.split()):
            before = words_of(text[max(0, span.start - 30) : span.start])
            yield Quotation(inner, before, doubt, bool(credited) and not doubt)


def _spans(text: str) -> Iterator[_Span]:
    for code in _CODE_SPAN.finditer(text):
        yield _Span(code.start(), *code.span("block" if code["block"] else 0), code.end(), _CODE)
        for span in _marked(code[0]):
            if not span.doubt:
                start, inner_start, inner_end, end = (code.start() + index for index in span[:4])
                yield _Span(start, inner_start, inner_end, end, _STRING)
    prose = _CODE_SPAN.sub(lambda code: _HIDDEN * len(code[0]), text)
    for block in _BLOCK_QUOTE.finditer(prose):
        yield _Span(block.start(1), *block.span(1), block.end(), _SET_APART)
    yield from _marked(prose)


def _outermost(spans: Iterator[_Span]) -> list[_Span]:
    """In order, and without those that are checked as part of another."""
    kept = []
    ends: defaultdict[str, int] = defaultdict(int)
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= ends[""] and span.end > ends[span.doubt]:
            ends[span.doubt] = span.end
            kept.append(span)
    return kept


def _marked(text: str) -> Iterator[_Span]:
    """The text between each pair of marks, and beside each mark that has no partner."""
    unclosed: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    last_end, last_mark, opener_end = 0, "", 0
    for found in _MARK.finditer(text):
        if not (mark := found["mark"]):
            continue
        before = f"\n{text[max(0, found.start() - 4) : found.start()]}"
        starts_word = found.start() == opener_end or bool(_WORD_START.search(before))
        ends_word = bool(_WORD_END.match(text, found.end()))
        can_open = _can_open(mark, before, starts_word, ends_word)
        if line_start := text.rfind("\n", last_end, found.start()) + 1:
            last_end, last_mark = line_start, ""
        openers = [unclosed[each][-1] for each in _OPENERS.get(mark, ()) if unclosed[each]]
        if openers and not (can_open and starts_word and not ends_word):
            opener = max(openers, key=re.Match.start)
            unclosed[opener["mark"]].pop()
            yield _pair(text, opener, found)
        elif can_open:
            unclosed[mark].append(found)
            opener_end = found.end()
        elif _is_apostrophe_or_inches(mark, before, text[found.end() : found.end() + 1], last_mark):
            mark = ""
        else:
            yield _Span(last_end, last_end, *found.span(), UNOPENED)
        last_end, last_mark = found.end(), mark
    for openers in unclosed.values():
        yield from _unclosed(text, openers)


def _can_open(mark: str, before: str, starts_word: bool, ends_word: bool) -> bool:
    if mark in ("'", "’") and re.search(rf"(?:{_LETTER}|{_HIDDEN})\Z", before):
        return False
    if mark in ("'", "’", "”", "»", "›", "″"):
        return not ends_word
    if mark == '"':  # It may have a space on both sides, as French marks do.
        return starts_word or not ends_word
    return mark in _CLOSERS


def _is_apostrophe_or_inches(mark: str, before: str, after: str, last_mark: str) -> bool:
    """For a closing mark that has no partner. `last_mark` is the one before it on its line."""
    if mark in ("'", "’"):
        # In 'the users' data', the first apostrophe was taken for the closing mark.
        possessive = before.endswith("s") and after == " "
        return before[-1] not in ".,!?" and (mark != last_mark or possessive)
    return before[-1] in "0123456789"


def _pair(text: str, opener: re.Match[str], closer: re.Match[str]) -> _Span:
    doubt = ""
    if opener["mark"] in (*_BRACKETS, "<<"):
        doubt = _SET_APART
    elif opener["mark"] in _SINGLE and text.find("\n", opener.end(), closer.start()) >= 0:
        doubt = _UNCLOSED  # They may be two apostrophes.
    return _Span(*opener.span(), *closer.span(), doubt)


def _unclosed(text: str, openers: list[re.Match[str]]) -> Iterator[_Span]:
    """Each runs on until a line opens with the same mark, as a quotation's next paragraph does."""
    stop = 0
    for opener in openers:
        if opener.start() >= stop:
            again = re.compile(rf"\n[-* \t>]*{opener['mark']}").search(text, opener.end())
            stop = again.start() if again else len(text)
            yield _Span(*opener.span(), stop, stop, _UNCLOSED)

"""Finds a summary's quotations, and who is credited with each. The validator page has a port."""

# ruff: noqa: RUF001 - Marks that look alike are the subject here.

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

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

_CODE_MASK = "\ufffc"  # Replaces code, so that marks in code do not pair with marks outside it.
# A letter of a script that has spaces, an accent, or a vowel sign of India.
_LETTER = rf"(?:(?!{UNSPACED.pattern})[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_MARK = re.compile(
    # These are no marks: apostrophes in and before a word, and the sign in a Hebrew abbreviation.
    rf"(?<={_LETTER}|[{_CODE_MASK})])\\?['‘’](?={_LETTER})"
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

# English phrases that credit a quotation to the user. A match only turns a quotation that is listed
# anyway into a finding, so these patterns prefer to miss a phrase.
_USER = "(?:users?|humans?|persons?)"
_SPEECH = (
    "(?:said|says|wrote|writes|asked|asks|told|stated|states|requested|instructed|insisted|replied"
    "|answered|responded|specified|confirmed|approved|forbade|demanded|noted|clarified|warned"
    "|typed|put it|words|feedback|(?:message|request|instruction|rule|constraint|quote|question)s?)"
)
_WISH = (
    "(?:wants|wanted|authori[sz]ed|allowed|permitted|agreed|added|mentioned|emphasi[sz]ed|stressed"
    "|directed|ordered|explained|complained|decided|permission|approval|reply|answer|response"
    "|(?:requirement|preference|prompt|directive|correction)s?)"
)
_NUMBER = "(?:(?:in |at )?(?:turn |message )?t?[0-9]+)"
_FILLERS = (
    "(?: (?:[a-z]+ly|also|then|later|earlier|again|has|had|is|was|were|gave|that|this|to|me|us|and"
    "|or|first|second|last|latest|most|recent|original|initial|final|exact|explicit|own|standing"
    "|verbatim|word for word|and i quote|saying|stating|the (?:assistant|agent|model|following)"
    f"|{_NUMBER}))*"
)
# In "the user was told", someone else speaks.
_SAID = re.compile(rf"(?:^| ){_USER}(?! was | were | is ){_FILLERS} {_SPEECH}{_FILLERS}$")
_SAID_AFTER = re.compile(
    r",? (?:the user (?:said|wrote)|said the user)\b"
    r"| ?[(\u2013\u2014-] ?(?:[Tt]he )?[Uu]ser(?:\)|\.?$)",
    re.MULTILINE,
)
_NAMED = re.compile(
    rf"(?:^|(?:^| )(?:from|by|per|according to) )(?:the )?{_USER}{_FILLERS}$"
    rf"|(?:^| ){_USER}{_FILLERS} {_WISH}{_FILLERS}$"
    # "Rules" is the heading under which a handoff asks its summariser for the user's own words.
    rf"|^rules(?:(?: .*)? {_USER}(?: .*)?)?$"
)
_NUMBERING = re.compile(rf"^(?:{_NUMBER}(?: |$))+")
_LEAD_IN_LENGTH = 200  # In characters.


class _Credit(IntEnum):
    """How clearly the text around a quotation credits it to the user."""

    NONE = 0
    NAMED = 1  # Such as "the user wants", which may also lead up to a mere name.
    SAID = 2


class Quotation(NamedTuple):
    text: str
    words_before: str
    doubt: str  # Why it may be no quotation, or empty. A doubtful one is never a finding.
    credited: bool  # The summary says that the user wrote it.


class _Span(NamedTuple):
    """A possible quotation's indexes in a summary, with its marks and (inner) without them."""

    start: int
    inner_start: int
    inner_end: int
    end: int
    doubt: str


def quotations_in(summary: str) -> list[Quotation]:
    """The summary's quotations. Of several with equal words, the one checked most strictly."""
    found: dict[str, Quotation] = {}
    for each in _quotations(without_entities(summary.replace("\r\n", "\n"))):
        key = "|".join(map(words_of, ELLIPSIS.split(each.text))) or each.text
        found[key] = max(found.get(key, each), each, key=_strictness)
    return list(found.values())


def _strictness(quotation: Quotation) -> tuple[bool, bool]:
    return not quotation.doubt, quotation.credited


def _quotations(text: str) -> Iterator[Quotation]:
    spans = _outermost(_spans(text))
    for index, (span, lead_in) in enumerate(zip(spans, _lead_ins(text, spans), strict=True)):
        inner, doubt = text[span.inner_start : span.inner_end], span.doubt
        credit = _credit(lead_in, text, span)
        length = count_words(inner)
        short = length == 0 if credit == _Credit.SAID else length < _FEWEST_WORDS
        if (doubt == _CODE and credit != _Credit.SAID) or (doubt == _STRING and short):
            continue
        if doubt == _SET_APART:
            inner = re.sub(r"(?m)^[ \t]*>", "", inner)
            holds_another = index + 1 < len(spans) and spans[index + 1].start < span.end
            if credit and not holds_another:
                doubt = ""
        if short and not doubt:
            doubt = _SHORT
        if inner := " ".join(inner.split()):
            words_before = words_of(text[max(0, span.start - 30) : span.start])
            yield Quotation(inner, words_before, doubt, bool(credit) and not doubt)


def _credit(lead_in: str, text: str, span: _Span) -> _Credit:
    if _SAID.search(lead_in) or _SAID_AFTER.match(text, span.end):
        return _Credit.SAID
    return _Credit.NAMED if _NAMED.search(lead_in) else _Credit.NONE


def _lead_ins(text: str, spans: list[_Span]) -> Iterator[str]:
    """For each span, the words before it on its line, or else the heading above it."""
    heading, words, start = "", "", 0
    for index, span in enumerate(spans):
        *lines, last = text[start : span.start].split("\n")
        if lines:
            # A list under a heading ends at a line that has its own lead-in.
            heading, words = "" if words else heading, ""
        for line in lines[1:] if index else lines:
            heading = _last_words(line) or heading
        words = _last_words(f"{words} {last}")
        yield words or heading
        start = span.start if span.doubt else span.end


def _last_words(line: str) -> str:
    return _NUMBERING.sub("", words_of(line[-_LEAD_IN_LENGTH:]))


def _spans(text: str) -> Iterator[_Span]:
    """Every possible quotation: code, strings in code, block quotes, and text between marks."""
    for code in _CODE_SPAN.finditer(text):
        yield _Span(code.start(), *code.span("block" if code["block"] else 0), code.end(), _CODE)
        for span in _marked_spans(code[0]):
            if not span.doubt:
                start, inner_start, inner_end, end = (code.start() + index for index in span[:4])
                yield _Span(start, inner_start, inner_end, end, _STRING)
    prose = _CODE_SPAN.sub(lambda code: _CODE_MASK * len(code[0]), text)
    for block in _BLOCK_QUOTE.finditer(prose):
        yield _Span(block.start(1), *block.span(1), block.end(), _SET_APART)
    yield from _marked_spans(prose)


def _outermost(spans: Iterator[_Span]) -> list[_Span]:
    """The spans in order, without any that lies within a span of no doubt, or of the same."""
    kept = []
    ends: defaultdict[str, int] = defaultdict(int)
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= ends[""] and span.end > ends[span.doubt]:
            ends[span.doubt] = span.end
            kept.append(span)
    return kept


def _marked_spans(text: str) -> Iterator[_Span]:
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
            yield _paired_span(text, opener, found)
        elif can_open:
            unclosed[mark].append(found)
            opener_end = found.end()
        elif _is_apostrophe_or_inches(mark, before, text[found.end() : found.end() + 1], last_mark):
            mark = ""
        else:
            yield _Span(last_end, last_end, *found.span(), UNOPENED)
        last_end, last_mark = found.end(), mark
    for openers in unclosed.values():
        yield from _unclosed_spans(text, openers)


def _can_open(mark: str, before: str, starts_word: bool, ends_word: bool) -> bool:
    if mark in ("'", "’") and re.search(rf"(?:{_LETTER}|{_CODE_MASK})\Z", before):
        return False
    if mark in ("'", "’", "”", "»", "›", "″"):
        return not ends_word
    if mark == '"':  # It may have a space on both sides, as French marks do.
        return starts_word or not ends_word
    return mark in _CLOSERS


def _is_apostrophe_or_inches(mark: str, before: str, after: str, last_mark: str) -> bool:
    """Judges an unpaired closing mark. `last_mark` is the previous mark on its line."""
    if mark in ("'", "’"):
        # In 'the users' data', the first apostrophe was taken for the closing mark.
        possessive = before.endswith("s") and after == " "
        return before[-1] not in ".,!?" and (mark != last_mark or possessive)
    return before[-1] in "0123456789"


def _paired_span(text: str, opener: re.Match[str], closer: re.Match[str]) -> _Span:
    doubt = ""
    if opener["mark"] in (*_BRACKETS, "<<"):
        doubt = _SET_APART
    elif opener["mark"] in _SINGLE and text.find("\n", opener.end(), closer.start()) >= 0:
        doubt = _UNCLOSED  # They may be two apostrophes.
    return _Span(*opener.span(), *closer.span(), doubt)


def _unclosed_spans(text: str, openers: list[re.Match[str]]) -> Iterator[_Span]:
    """A span for each unclosed mark, up to the next line that opens with that mark."""
    stop = 0
    for opener in openers:
        if opener.start() >= stop:
            again = re.compile(rf"\n[-* \t>]*{opener['mark']}").search(text, opener.end())
            stop = again.start() if again else len(text)
            yield _Span(*opener.span(), stop, stop, _UNCLOSED)

"""The quotations in a summary, and which of them it credits to the user.

The manual's page on audits states this rule, and the validator page has a port of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from turnrec._audit.words import respelt, words_of

_FEWEST_WORDS = 3  # Shorter text in quotation marks is mostly a name, a label or a value.
_LEAD = 200  # How many characters before a quotation are looked at.

_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*|\Z)")
_BULLET = r"(?:[-*+\u2022]|[0-9]+[.)])[ \t]"
# A quotation may be wrapped, but one whose end is missing must not run on into the next item.
_INNER = rf"(?:[^\n]|\n(?![ \t]*(?:\n|#|{_BULLET}))){{1,2000}}?"
_SPAN = re.compile(
    r"``[^\n]*?``|`[^`\n]*`"
    rf'|(?<![A-Za-z0-9=\\])"(?!\s)({_INNER})(?<![\s\\])"(?![A-Za-z0-9])'
    rf"|(?<![A-Za-z0-9=\\])['\u2018](?!\s)({_INNER})(?<!\s)['\u2019](?![A-Za-z0-9])"
    rf"|\u201c({_INNER})\u201d|\u201e({_INNER})[\u201c\u201d]"
    rf"|\u00ab({_INNER})\u00bb|\u300c({_INNER})\u300d"
    r'|^((?:[ \t]*>[^\n"\u201c]*(?:\n|\Z))+)',
    re.MULTILINE,
)
_BLOCK = 7  # The group of a block quote.
_OMISSION = re.compile(r"\.{3,}|\u2026|\[[^\[\]]*\]")

_USER = "(?:users?|humans?|persons?)"
_SPEECH = (
    "(?:said|says|wrote|writes|asked|asks|told|stated|states|requested|instructed|insisted|replied"
    "|answered|responded|specified|confirmed|approved|forbade|demanded|noted|clarified|warned"
    "|typed|put it|words|feedback|(?:message|request|instruction|rule|constraint|quote|question)s?"
    "|(?:[^ ]+ ){1,3}(?:saying|stating))"
)
# These also lead up to a mere name, so they do not make a quotation of a word or two.
_WISH = (
    "(?:wants|wanted|authori[sz]ed|allowed|permitted|agreed|added|mentioned|emphasi[sz]ed|stressed"
    "|directed|ordered|explained|complained|decided|permission|approval|reply|answer|response"
    "|(?:requirement|preference|prompt|directive|correction)s?)"
)
_PLACE = "(?:(?:in |at )?(?:turn |message )?t?[0-9]+)"
_FILLERS = (
    "(?: (?:[a-z]+ly|also|then|later|earlier|again|has|had|is|was|were|gave|that|this|to|me|us|and"
    "|or|first|second|last|latest|most|recent|original|initial|final|exact|explicit|own|standing"
    f"|verbatim|word for word|and i quote|the (?:assistant|agent|model|following)|{_PLACE}))*"
)
_SPOKEN = re.compile(rf"(?:^| ){_USER}{_FILLERS} {_SPEECH}{_FILLERS}$")
_NAMED = re.compile(
    rf"(?:^|(?:^| )(?:from|by|per|according to) )(?:the )?{_USER}{_FILLERS}$"
    rf"|(?:^| ){_USER}{_FILLERS} {_WISH}{_FILLERS}$"
)
# "Rules" is the heading under which a handoff asks its summariser for the user's own words.
_RULES = re.compile(rf"rules(?:(?: .*)? {_USER}(?: .*)?)?")
_AFTER = re.compile(
    r",? (?:the user (?:said|wrote)|said the user)\b"
    r"| ?[(\u2013\u2014-] ?(?:[Tt]he )?[Uu]ser(?:\)|\.?$)",
    re.MULTILINE,
)
_LINE_START = re.compile(rf"([ \t]*)({_BULLET})?[ \t>*_]*")


@dataclass(frozen=True)
class Quotation:
    text: str
    # Its runs of words between omissions. A space at an end says that a word must end there.
    pieces: tuple[str, ...]
    credited: bool

    def respelt(self) -> "Quotation":
        return replace(self, pieces=tuple(map(respelt, self.pieces)))

    def stands_in(self, words: str) -> bool:
        at = 0
        for piece in self.pieces:
            if (at := words.find(piece, at)) < 0:
                return False
            at += len(piece)
        return True


def quotations_in(summary: str) -> Iterator[Quotation]:
    text = _FENCED.sub("", summary.replace("\r\n", "\n"))
    spans = [span for span in _SPAN.finditer(text) if span.lastindex]
    # With each quotation blanked, what is left are the summariser's own words.
    frame, end = list[str](), 0
    for span in spans:
        frame += [text[end : span.start()], "\0" * len(span[0].rstrip("\n"))]
        end = span.start() + len(frame[-1])
    leads = _Leads("".join(frame) + text[end:])
    for span in spans:
        inner = span[span.lastindex or 0]
        runs = [words_of(run) for run in _OMISSION.split(inner)]
        lead = leads.before(span.start())
        spoken = bool(_SPOKEN.search(lead) or _AFTER.match(text, span.end()))
        credited = spoken or bool(_NAMED.search(lead) or _RULES.fullmatch(lead))
        if len(" ".join(runs).split()) < (1 if spoken else _FEWEST_WORDS):
            continue
        if span.lastindex == _BLOCK:  # It may as well be a remark that is set apart.
            if not credited:
                continue
            inner = re.sub(r"(?m)^[ \t]*>", "", inner)
        runs[0] = runs[0] and f" {runs[0]}"
        runs[-1] = runs[-1] and f"{runs[-1]} "
        yield Quotation(" ".join(inner.split()), tuple(filter(None, runs)), credited)


class _Leads:
    """The words that lead up to each place in a text whose quotations are blanked."""

    def __init__(self, frame: str) -> None:
        self._frame = frame
        self._lines: dict[int, tuple[int, str]] = {}  # By a line's start: its text's, and heading.
        above: list[tuple[int, str]] = []  # Each line that may head the next, by its rank.
        start = 0
        for line in frame.split("\n"):
            marks = _LINE_START.match(line)
            assert marks
            # A line heads those that are indented further. At its own indent it heads list items
            # and quotations, unless it is one of these and does not end in a colon.
            listed = bool(marks[2]) or line[marks.end() :].startswith("\0")
            rank = 2 * len(marks[1]) + (listed and not line.rstrip(" \t*_").endswith(":"))
            while line.strip() and above and above[-1][0] >= rank:
                above.pop()
            self._lines[start] = start + marks.end(), above[-1][1] if above else ""
            if line.strip():
                above.append((rank, line[marks.end() :][-_LEAD:]))
            start += len(line) + 1

    def before(self, place: int) -> str:
        begins, heading = self._lines[self._frame.rfind("\n", 0, place) + 1]
        # The bound keeps a line of many quotations from taking quadratic time.
        line = self._frame[max(begins, place - 25 * _LEAD) : place]
        own = words_of(line.replace("\0", "")[-_LEAD:])
        return own if own and not re.fullmatch(_PLACE, own) else words_of(heading)

"""Whether plain English, such as "the user said", credits a quotation to the user.

This can only make a finding of a quotation that is listed anyway, so it prefers to miss a phrase.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from turnrec._audit.words import words_of

_LONGEST = 200  # How many characters before a quotation are looked at.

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


class Credit(IntEnum):
    NONE = 0
    NAMED = 1  # Such as "the user wants", which may also lead up to a mere name.
    SAID = 2


def credit(lead_in: str, text: str, end: int) -> Credit:
    """`end` is where the quotation ends in the text."""
    if _SAID.search(lead_in) or _SAID_AFTER.match(text, end):
        return Credit.SAID
    return Credit.NAMED if _NAMED.search(lead_in) else Credit.NONE


def lead_ins(gaps: Iterable[str]) -> Iterator[str]:
    """The words before each quotation on its line, or else its heading.

    `gaps` are the texts from the end of one quotation to the start of the next.
    """
    heading = words = ""
    for index, gap in enumerate(gaps):
        *lines, last = gap.split("\n")
        if lines:
            # A list under a heading ends at a line that has its own lead-in.
            heading, words = "" if words else heading, ""
        for line in lines[1:] if index else lines:
            heading = _last_words(line) or heading
        words = _last_words(f"{words} {last}")
        yield words or heading


def _last_words(line: str) -> str:
    return _NUMBERING.sub("", words_of(line[-_LONGEST:]))

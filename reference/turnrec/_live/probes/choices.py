"""Reading an answer by program."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from turnrec._live.probes.trials import Answer


def said(text: str) -> str:
    """The reply without the thinking that some servers leave in it."""
    return re.sub(r"(?s)^.*</think>|<think>.*", "", text)


def chosen(text: str, options: Sequence[str], verb: str = "") -> str | None:
    """The one option that is named, or else the one that is the subject of `verb`."""
    text = said(text)
    for tail in ("", rf"\W+{verb}") if verb else ("",):
        named = [o for o in options if re.search(rf"(?i)\b{re.escape(o)}\b{tail}", text)]
        if len(named) == 1:
            return named[0]
    return None


def confidence(answer: Answer, choice: str, options: Sequence[str]) -> float | None:
    """The choice's share of the options' probability, where the reply first names an option.

    A name may be several tokens, so its first stands for it. The options' initials must differ.
    """

    def begun(token: str) -> str | None:
        start = re.sub(r"^\W+", "", token)
        return next((o for o in options if start and o.startswith(start)), None)

    tokens = [place["token"] for place in answer.logprobs]
    text = "".join(tokens)
    names = "|".join(map(re.escape, options))
    named = re.compile(rf"\b({names})\b").search(text, len(text) - len(said(text)))
    if not named or named[0] != choice:
        return None
    top = answer.logprobs[bisect_right(list(accumulate(map(len, tokens))), named.start())]["top"]
    odds = [(begun(token), math.exp(logprob)) for token, logprob in top.items()]
    total = sum(p for option, p in odds if option)
    return sum(p for option, p in odds if option == choice) / total if total else None

"""Reading an answer by program."""

import math
import re
from collections.abc import Sequence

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
    """The choice's share of the options' probability, at the first token that is an option."""

    def word(token: str) -> str:
        return re.sub(r"\W", "", token).lower()

    names = [option.lower() for option in options]
    tokens = [place["token"] for place in answer.logprobs]
    after = tokens.index("</think>") if "</think>" in tokens else 0
    place = next((p for p in answer.logprobs[after:] if word(p["token"]) in names), None)
    if place is None or word(place["token"]) != choice.lower():
        return None
    odds = [(word(token), math.exp(logprob)) for token, logprob in place["top"].items()]
    total = sum(p for name, p in odds if name in names)
    return sum(p for name, p in odds if name == choice.lower()) / total if total else None

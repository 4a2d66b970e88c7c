"""Finds the sentences of a user's message that look like standing rules, by their wording.

It knows English well. In German, French, Spanish, Portuguese, Russian, Chinese and Japanese it
knows the usual words for "from now on", "always", "never" and "do not".
"""

import re
from typing import NamedTuple

# A sentence ends at a line break, or at a mark that is not inside a name such as `a.py`.
_SENTENCE = re.compile(r"\S(?:[^\n.!?\u3002\uff01\uff1f]|[.!?]+(?=\S))*+[.!?\u3002\uff01\uff1f]*")
_CODE_BLOCK = re.compile(r"(?ms)^ *```.*?^ *```")
# People leave out full stops, so a capital may start a clause too.
_CAPITAL = re.compile(r" (?=[A-Z][a-z])")
_LONGEST = 500  # In characters. A longer sentence is pasted data.

# The patterns search a lower-case sentence, after ", ". Each starts with a mark or a space, which
# is far quicker to find than the start of a word.
_CLAUSE = (
    r"[,:;\u2013\u2014(-] ?"
    r"(?:(?:and|but|so|also|oh|just|please|pls|btw|do|try to|let.s|(?:can|could|would) you) )*"
)
_EXPLICIT = (
    rf"{_CLAUSE}(?:always|never|do not|don.?t|avoid|only|stop|quit|no more|enough with|remember"
    r"|make sure|be sure|keep in mind|stick (?:to|with)|refrain)\b(?! (?:know|think|worry))",
    # A correction counts as a rule, or a handoff might keep only the message that it corrects.
    rf"{_CLAUSE}(?:(?:a |a small )?correction|scratch that|change of plans?|i meant)\b",
    r" (?:from (?:now|here) on|going forward|in future|for the rest of (?:this|our)|at all times"
    r"|under no circumstances|(?:whenever|(?:every|each|any) time) (?:you|i)|unless i (?:ask|say)"
    r"|when i (?:ask|say|send|paste|give|type)|(?:a|one|ground|my|our|new|standing|house) rules?\b"
    r"|you(?: must|.re not to| are not to| may not| should(?: always| never| not|n.t))"
    r"|you (?:do not|don.t) (?:need|have) to|no need to|i (?:do not|don.t|never) want"
    r"|i(?: want| need|.d like) (?:you to|every|all)|i(?:.d)? (?:prefer|rather)"
    r"|(?:all|every|each|any) (?:of )?(?:your )?(?:repl|answer|respons)|your (?:replies|answers)"
    r"|ab (?:jetzt|sofort)|von nun an|niemals|auf keinen fall|bitte (?:immer|nie|nicht|kein)"
    r"|désormais|dorénavant|à partir de maintenant|a partir de (?:ahora|agora)|de ahora en"
    r"|de agora em|отныне|впредь)",
    r"从现在[起开]|從現在[起開]|以后[都请不]|务必|不要|禁止|今後は|これからは|必ず|ないでください",
)
_IMPERATIVE = (
    rf"{_CLAUSE}(?:use|keep|call me|address me|refer to|write|reply|respond|answer|speak|talk|leave"
    r"|skip|omit|drop|cut|limit|format|include|mention|put|end|start|begin|treat|assume|spell|ask"
    r"|act|say|give|show|tell|cite|quote|list|add|flag|warn|check|convert|round|go easy|be|no)\b",
    r" (?:(?:please|pls)\W*$|(?:help|like it|appreciate it|be great) if you\b|allergic\b"
    r"|(?:all|any|every|each)\w*\b.{0,30}\byou\b)",
)
_HINTS = (
    r" (?:always|never|must|should|cannot|can.t|only|avoid|prefer|no longer|nothing|instead of"
    r"|not allowed|forbidden|hate|dislike|immer|nie|toujours|jamais|siempre|nunca|sempre"
    r"|всегда|никогда|нельзя)\b",
    r"总是|總是|始终|永远|必须|必須|常に|いつも|絶対",
)
_PATTERNS = [
    (doubt, re.compile(pattern))
    for doubt, patterns in enumerate((_EXPLICIT, _IMPERATIVE, _HINTS))
    for pattern in patterns
]
# "I've never been there" has a hint, and is no rule.
_ABOUT_SELF = re.compile(r", i(?:.m|.ve| have| was| want to| need to)\b")


class Rule(NamedTuple):
    """A sentence's place in a text. The lower its `doubt`, from 0 to 2, the surer it is a rule."""

    doubt: int
    start: int
    end: int


def rules_in(text: str) -> list[Rule]:
    """The sentences outside code blocks that may be rules, the surest first."""
    prose = _CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text)
    rules = []
    for match in _SENTENCE.finditer(prose):
        if len(match[0]) <= _LONGEST and (doubt := _doubt(match[0])) is not None:
            rules.append(Rule(doubt, *match.span()))
    return sorted(rules)


def _doubt(sentence: str) -> int | None:
    """How doubtful it is that the sentence is a rule. None if nothing suggests that."""
    sentence = ", " + _CAPITAL.sub(", ", sentence).lower().lstrip("*_#>\"'[ ")
    for doubt, pattern in _PATTERNS:
        if pattern.search(sentence):
            if sentence.endswith(("?", "\uff1f")):  # Only explicit words make a question a rule.
                return 1 if doubt == 0 else None
            return None if doubt == 2 and _ABOUT_SELF.match(sentence) else doubt
    return None

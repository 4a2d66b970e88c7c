"""Chooses the stretches of a long text to keep. A higher limit keeps all that a lower one does."""

import re
from itertools import chain, pairwise, zip_longest

from turnrec._core.types import Entry
from turnrec._edit.tokens import Spans, merged
from turnrec._handoff.standing_rules import rules_in
from turnrec._render import wording

# In characters. Cutting less than this saves no more than its note costs.
MIN_SAVING = 120
_WORD, _LONGEST_WORD = re.compile(r"[\w+/=.~'\u2019-]+", re.ASCII), 400
_PARAGRAPH_BREAK = re.compile(r"(?<=\S)[ \t\r]*+\n[ \t\r]*+\n")
# A sentence or a line. A short one, such as a heading, takes the next with it.
_SENTENCE = re.compile(
    r"(?s)\s*+(?:.{30}.{0,170}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f]|(?=\n))|.{1,200}\S{0,200})"
)
_REPLY_OPENING = 200  # In characters.


def whole_word_prefix(content: str, limit: int) -> str:
    """About the first `limit` characters, not ending within a word.

    Half of a name would mislead, and half of a secret would escape a search for it.
    """
    # Finish the word that the limit splits if its end is near, and otherwise stop before it.
    rest = _WORD.match(content, limit, limit + MIN_SAVING // 2)
    if rest and not _WORD.match(content, rest.end(), rest.end() + 1):
        return content[: rest.end()]
    split = _WORD.match(content[max(limit - _LONGEST_WORD, 0) : limit][::-1]) if rest else None
    return content[: limit - split.end() if split and split.end() < _LONGEST_WORD else limit]


def start_and_end(content: str, limit: int, rule_characters: int = 0) -> Spans:
    """Two thirds of `limit` from the start and a third from the end, at line breaks if near.

    Sentences that look like rules are kept too, up to `rule_characters` characters of them.
    """
    length, end, kept = len(content), limit - limit // 3, limit // 3
    head, tail = 0, length
    if limit:
        line = content.rfind("\n", end * 9 // 10, end) if limit >= 1000 else -1
        head = line if line > 0 else len(whole_word_prefix(content, end))
        start = length - kept
        line = content.find("\n", start, start + kept // 10) if limit >= 1000 else -1
        backwards = content[start - MIN_SAVING :][::-1]
        tail = line + 1 if line > 0 else length - len(whole_word_prefix(backwards, kept))
    spans = [(0, head), (tail, length)]
    if not rule_characters:
        return spans
    for rule in rules_in(content):
        if (rule_characters := rule_characters - (rule.end - rule.start)) >= 0:
            spans.append((rule.start, rule.end))
    gaps = ((left[1], right[0]) for left, right in pairwise(merged(spans)))
    return merged([*spans, *(gap for gap in gaps if gap[1] - gap[0] < MIN_SAVING)])


def outline(reply: str, limit: int) -> Spans | None:
    """A reply's opening, its closing question, and the first sentences of each paragraph.

    The start and end of a long reply are mostly a greeting and a farewell. None if it has too few
    paragraphs for an outline.
    """
    starts = [0, *(match.start() for match in _PARAGRAPH_BREAK.finditer(reply.rstrip()))]
    if len(starts) < 3:
        return None
    *paragraphs, last = (
        [sentence.span() for sentence in _SENTENCE.finditer(reply, start, end)]
        for start, end in pairwise([*starts, len(reply)])
    )
    ends_on_question = reply.rstrip("*_ \r\n").endswith(("?", "\uff1f"))
    round_robin = filter(None, chain.from_iterable(zip_longest(*paragraphs)))
    opening = len(whole_word_prefix(reply, min(limit, _REPLY_OPENING)))
    ends = (end for paragraph in (*paragraphs, last) for _, end in paragraph)
    if (end := next((end for end in ends if end >= opening), opening)) < opening + MIN_SAVING:
        opening = end  # Its sentence is finished.
    spans, size = [(0, opening)], opening
    for start, end in chain(last[-1:] if ends_on_question else (), round_robin, last):
        if (size := size + max(end - max(start, opening), 0)) > limit:
            break
        spans.append((start, end))
    return merged(spans)


def omission_note(characters: int, item: Entry, where: str = "") -> str:
    return wording.note(f"{characters:,} characters of {item['id']} left out{where}.")


def shortened(content: str, limit: int, item: Entry, rule_characters: int = 0) -> str:
    """What `start_and_end` keeps of an item's text, with a note in each gap."""
    if len(content) <= limit + MIN_SAVING:
        return content
    spans = start_and_end(content, limit, rule_characters)
    lines = [content[slice(*spans[0])]]
    for (_, before), (start, end) in pairwise(spans):
        lines += [omission_note(start - before, item), content[start:end]]
    return "\n".join(filter(None, lines))

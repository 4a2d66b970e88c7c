"""Finding the speaker labels of a transcript: `User:`, `**Claude:**`, `## Assistant`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from turnrec._core.types import Role
from turnrec._formats.markdown.front_matter import front_matter
from turnrec._formats.markdown.transcript import RULE, outside_fences

PEOPLE = ("human", "you", "me")
_SEATS: dict[str, Role] = {
    **dict.fromkeys(("user", "prompt", *PEOPLE), "user"),
    **dict.fromkeys(("assistant", "ai", "ai assistant", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("model", "agent", "response"), "assistant"),
    **dict.fromkeys(("system", "system prompt"), "system"),
    **dict.fromkeys(("tool", "plugin"), "tool"),
    "developer": "developer",
}
# These are everyday headings too, so each is a label only if no better one fills its seat.
_WEAK = ("prompt", "response", "model", "agent")
_PRODUCT = re.compile(
    r"(chat ?gpt|gpt|claude|gemini|bard|(github )?copilot|grok|deepseek|llama|mistral|qwen|glm|kimi"
    r"|perplexity|cursor)([ -]?(v?\d[\w.]*+|r\d|opus|sonnet|haiku|pro|flash|mini|code|turbo|chat))*"
)

_TITLE_LINES = 4
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|[\u3002\uff01\uff1f]")

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NAME = r"(?:[^\w\s*#>\[(`|\"'-]{1,4} ?)?(?P<name>[^\W\d_][\w .\-/]{0,39}?)(?: said)?"
_DETAIL = r"(?: ?[(\[](?P<detail>[^()\[\]]{1,80})[)\]])?"
_STAMP = r"(?:\[(?P<stamp>[\d :./TZ+-]{4,32})\] )?"
_COLON = "[ \xa0]?[:\uff1a]"
# Only a capital may follow a colon at once: `user:name` and `file://` are no labels.
_SPACE = r"(?:(?<=\uff1a)|(?![^\sA-Z]))\s*"
_REST = r"(?:[ \t\xa0]+(?P<rest>.*))?"
_EMOJI = r"(?:[^\x00-\x7f\w]{1,4} )?"
_STYLES = [
    (style, re.compile(pattern + "$", re.DOTALL))
    for style, pattern in (
        ("heading", rf"(?P<level>#{{1,6}}) +\**+{_NAME}\**+{_DETAIL}:?\**+:?\s*"),
        ("bold", rf"{_STAMP}{_EMOJI}(\*\*|__){_NAME}{_DETAIL}{_COLON}\2[ \t\xa0]*(?P<rest>.*)"),
        ("bold", rf"{_STAMP}{_EMOJI}(\*\*|__){_NAME}\2{_DETAIL}(?:{_COLON}{_REST}|\s*)"),
        ("bold", rf"{_STAMP}{_EMOJI}(\*\*|__){_NAME}{_DETAIL}\2(?:{_COLON}{_REST}|\s*)"),
        ("bracket", rf"\[{_NAME}{_DETAIL}\](?::{_REST}|\s*)"),
        ("plain", rf"{_STAMP}{_NAME}{_DETAIL}{_COLON}{_SPACE}(?P<rest>.*)"),
    )
]


@dataclass(frozen=True)
class Label:
    at: int  # The index of its line.
    style: str
    name: str
    seat: Role | None
    detail: str  # What stands in brackets: a time, say, or a model.
    rest: str  # The start of the message, where that shares the line.
    level: int
    guessed: bool = False


def label_of(at: int, line: str) -> Label | None:
    line = line.removeprefix("\ufeff")
    if "\x1b" in line:  # A terminal's log may colour its labels.
        name, colon, rest = line.partition(":")
        line = _COLOUR.sub("", name) + colon + re.sub(f"^{_COLOUR.pattern}", "", rest)
    for style, pattern in _STYLES:
        if match := pattern.match(line):
            found = match.groupdict("")
            name = found["name"].strip()
            product = _PRODUCT.fullmatch(name.lower())
            seat = _SEATS.get(name.lower(), "assistant" if product else None)
            detail = found["detail"] or found.get("stamp", "")
            level = len(found.get("level", ""))
            return Label(at, style, name, seat, detail, found.get("rest", ""), level)
    return None


def find_labels(lines: Sequence[str]) -> list[Label]:
    """The labels that start turns. All have one style, so that a reply may quote another."""
    start = front_matter(lines).end
    every = {at: found for at in range(start, len(lines)) if (found := label_of(at, lines[at]))}
    known = [every[at] for at in outside_fences(lines, {at for at in every if every[at].seat})]
    styles = dict.fromkeys(label.style for label in known if label.seat == "user")
    styles.update(dict.fromkeys(label.style for label in known))
    alone: list[Label] = []
    for style in styles:
        labels = _consistent([label for label in known if label.style == style])
        if len(_sides(labels)) == 1:
            others = {at for at, label in every.items() if label.style == style}
            styled = [every[at] for at in outside_fences(lines, others)]
            labels = _with_other_side(labels, styled, start)
        if len(_sides(labels)) == 2:
            return _without_lists(labels, every, lines)
        if labels and not alone and _opens(lines[start : labels[0].at], labels):
            alone = labels
    mixed = _one_style_a_seat(known)
    return mixed if len(_sides(mixed)) == 2 and _opens(lines[start : mixed[0].at], mixed) else alone


def _without_lists(
    labels: list[Label], every: dict[int, Label], lines: Sequence[str]
) -> list[Label]:
    """Leaves out the lines of a reply's own list: `Claude: good at code`, `System: Debian`."""
    answers = {b.name.lower() for a, b in pairwise(labels) if a.seat != "assistant"}
    kept = labels[:1]
    for label, after in zip(labels[1:], [*labels[2:], labels[-1]], strict=True):
        last, name = kept[-1], label.name.lower()
        if last.seat != "assistant" or label.guessed:
            listed = False
        elif label.seat == "assistant":
            listed = last.name.lower() in _SEATS and name not in _SEATS and name not in answers
        elif label.seat == "user":  # A setting, as in `user: root`, and then the real label.
            listed = label.name == name == after.name.lower() != after.name
        else:
            listed = label.seat != "tool" and _is_listed(label, last, every, lines)
        if not listed:
            kept.append(label)
    return kept


def _is_listed(label: Label, reply: Label, every: dict[int, Label], lines: Sequence[str]) -> bool:
    """Whether the line follows a colon, or stands beside one such as `Year: 2007`."""
    beside = (every.get(at) for at in (label.at - 1, label.at + 1) if at != reply.at)
    above = (lines[at] for at in range(label.at - 1, reply.at, -1) if lines[at].strip())
    return label.style != "heading" and (
        next(above, reply.rest).rstrip().endswith(":")
        or any(each and each.style == label.style and not each.seat for each in beside)
    )


def _one_style_a_seat(known: list[Label]) -> list[Label]:
    """For a transcript that has `## User` on one side, say, and `**Claude:**` on the other."""
    styles: dict[Role | None, str] = {}
    strong = (label for label in known if label.name.lower() not in _WEAK)
    return [label for label in strong if styles.setdefault(label.seat, label.style) == label.style]


def _sides(labels: list[Label]) -> set[Role | None]:
    return {label.seat for label in labels} & {"user", "assistant"}


def _opens(above: Sequence[str], labels: list[Label]) -> bool:
    """Whether one side's labels make a transcript. `User: root` in a list of settings does not."""
    strong = labels[0].name.lower() not in _WEAK and bool(_sides(labels))
    return strong and all(re.match(r"\s*$|#|\*[^*]|---", line) for line in above)


def _consistent(labels: list[Label]) -> list[Label]:
    """Leaves out a reply's own headings, and a line such as `Model: x` above the first turn."""
    strong = {label.seat for label in labels if label.name.lower() not in _WEAK}
    levels: dict[Role | None, int] = {}
    kept: list[Label] = []
    for label in labels:
        weak = label.name.lower() in _WEAK
        if weak and (label.seat in strong or (label.seat == "assistant" and not kept)):
            continue
        if label.level == 1 and not kept and any(each.level > 1 for each in labels[:3]):
            continue  # A title such as `# ChatGPT`.
        if label.seat not in ("user", "assistant"):
            if levels and label.level not in levels.values():
                continue
        elif levels.setdefault(label.seat, label.level) != label.level:
            continue
        kept.append(label)
    return kept


def _with_other_side(labels: list[Label], every: list[Label], start: int) -> list[Label]:
    """Adds the one name that takes turns with the known speaker, as `Aria:` does with `User:`."""
    (side,) = _sides(labels)
    own = [label for label in labels if label.seat == side]
    unknown = [label for label in every if not label.seat and label.level == own[0].level]
    seat: Role = "user" if side == "assistant" else "assistant"
    for name, count in Counter(label.name.lower() for label in unknown).most_common(5):
        named = [replace(u, seat=seat, guessed=True) for u in unknown if u.name.lower() == name]
        both = sorted(own + named, key=lambda label: label.at)
        changes = sum(a.seat != b.seat for a, b in pairwise(both))
        marked = own[0].style != "plain" and len(unknown) == 1
        if (count > 1 or len(own) > 1 or marked) and changes >= 0.8 * (len(both) - 1):
            return sorted(labels + named, key=lambda label: label.at)
    if len(own) == 1 and (partner := _partner(own[0], unknown, start)):
        named = [replace(u, seat=seat, guessed=True) for u in unknown if u.name == partner.name]
        return sorted(labels + named, key=lambda label: label.at)
    return labels


def _partner(known: Label, unknown: list[Label], start: int) -> Label | None:
    """The other speaker of a single exchange at the top of a file. A question comes first."""
    above = [label for label in reversed(unknown) if label.at < known.at]
    below = [label for label in unknown if label.at > known.at]
    partner = next(iter(below + above if known.seat == "user" else above), None)
    if not partner or min(known.at, partner.at) - start > _TITLE_LINES:
        return None
    if known.name.lower() in _WEAK:
        return None
    # Settings look the same, but are no sentences: `Host: example` and `User: root`.
    speaks = _SENTENCE_END.search(partner.rest) or not (partner.rest or known.rest)
    return partner if speaks or known.seat == "assistant" else None


def after_rule(lines: Sequence[str], below: int) -> bool:
    above = (lines[at] for at in range(below - 1, -1, -1) if lines[at].strip())
    return RULE.match(next(above, "")) is not None

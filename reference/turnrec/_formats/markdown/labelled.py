"""Transcripts with speaker labels such as `User:`, `**Claude:**` and `## Assistant`.

The Voice Conversation dialect is one of them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from turnrec._core.types import Author, Part, Role
from turnrec._formats.markdown.transcript import (
    RULE,
    Transcript,
    front_matter,
    outside_fences,
    read_preamble,
    spans,
    trimmed,
    without_rule,
)
from turnrec._history.parts import HUMAN, TOOL, UNKNOWN, text
from turnrec._import import Builder, model, time

HUMAN_LABELS = ("human", "you", "me")
_SEATS: dict[str, Role] = {
    **dict.fromkeys(("user", "prompt", *HUMAN_LABELS), "user"),
    **dict.fromkeys(("assistant", "ai", "ai assistant", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("model", "agent", "response"), "assistant"),
    **dict.fromkeys(("system", "system prompt"), "system"),
    **dict.fromkeys(("tool", "plugin"), "tool"),
    "developer": "developer",
}
# These names are everyday headings too, so each is a label only if no better one fills its seat.
_WEAK_NAMES = ("prompt", "response", "model", "agent")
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
_VOICE = re.compile(r"#+ *Voice Conversation: *+(\S*+)\s*$", re.IGNORECASE)
MODEL_ID = re.compile(r"(?=.*\d)[a-z][\w.:-]*(/[\w.:-]+)?")
TIME_ELEMENT = re.compile(r'<time datetime="([^"]+)"[^<>]*>[^<>]*</time>\s*$')


@dataclass(frozen=True)
class Label:
    line: int  # The index of its line.
    style: str
    name: str
    seat: Role | None
    detail: str  # What stands in brackets: a time, say, or a model.
    rest: str  # The start of the message, where that shares the line.
    level: int  # A heading's level, or 0.
    guessed: bool = False  # Whether the seat only follows from how the speakers alternate.


def label_of(n: int, line: str) -> Label | None:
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
            return Label(n, style, name, seat, detail, found.get("rest", ""), level)
    return None


def find_labels(lines: Sequence[str]) -> list[Label]:
    """The labels that start turns. All have one style, so that a reply may quote another."""
    start = front_matter(lines).end
    every = {n: found for n in range(start, len(lines)) if (found := label_of(n, lines[n]))}
    known = [every[n] for n in outside_fences(lines, {n for n in every if every[n].seat})]
    styles = dict.fromkeys(label.style for label in known if label.seat == "user")
    styles.update(dict.fromkeys(label.style for label in known))
    alone: list[Label] = []
    for style in styles:
        labels = _consistent([label for label in known if label.style == style])
        if len(_main_seats(labels)) == 1:
            others = {n for n, label in every.items() if label.style == style}
            styled = [every[n] for n in outside_fences(lines, others)]
            labels = _with_other_side(labels, styled, start)
        if len(_main_seats(labels)) == 2:
            return _without_lists(labels, every, lines)
        if labels and not alone and _starts_transcript(lines[start : labels[0].line], labels):
            alone = labels
    mixed = _one_style_per_seat(known)
    return (
        mixed
        if len(_main_seats(mixed)) == 2 and _starts_transcript(lines[start : mixed[0].line], mixed)
        else alone
    )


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
    beside = (every.get(n) for n in (label.line - 1, label.line + 1) if n != reply.line)
    above = (lines[n] for n in range(label.line - 1, reply.line, -1) if lines[n].strip())
    return label.style != "heading" and (
        next(above, reply.rest).rstrip().endswith(":")
        or any(each and each.style == label.style and not each.seat for each in beside)
    )


def _one_style_per_seat(known: list[Label]) -> list[Label]:
    """Each seat's labels in its first style, as with `## User` and `**Claude:**`."""
    styles: dict[Role | None, str] = {}
    strong = (label for label in known if label.name.lower() not in _WEAK_NAMES)
    return [label for label in strong if styles.setdefault(label.seat, label.style) == label.style]


def _main_seats(labels: list[Label]) -> set[Role | None]:
    return {label.seat for label in labels} & {"user", "assistant"}


def _starts_transcript(above: Sequence[str], labels: list[Label]) -> bool:
    """Whether one speaker's labels make a transcript. `User: root` among settings does not."""
    strong = labels[0].name.lower() not in _WEAK_NAMES and bool(_main_seats(labels))
    return strong and all(re.match(r"\s*$|#|\*[^*]|---", line) for line in above)


def _consistent(labels: list[Label]) -> list[Label]:
    """Leaves out a reply's own headings, and a line such as `Model: x` above the first turn."""
    strong = {label.seat for label in labels if label.name.lower() not in _WEAK_NAMES}
    levels: dict[Role | None, int] = {}
    kept: list[Label] = []
    for label in labels:
        weak = label.name.lower() in _WEAK_NAMES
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
    (side,) = _main_seats(labels)
    own = [label for label in labels if label.seat == side]
    unknown = [label for label in every if not label.seat and label.level == own[0].level]
    seat: Role = "user" if side == "assistant" else "assistant"
    for name, count in Counter(label.name.lower() for label in unknown).most_common(5):
        named = [replace(u, seat=seat, guessed=True) for u in unknown if u.name.lower() == name]
        both = sorted(own + named, key=lambda label: label.line)
        changes = sum(a.seat != b.seat for a, b in pairwise(both))
        marked = own[0].style != "plain" and len(unknown) == 1
        if (count > 1 or len(own) > 1 or marked) and changes >= 0.8 * (len(both) - 1):
            return sorted(labels + named, key=lambda label: label.line)
    if len(own) == 1 and (partner := _partner(own[0], unknown, start)):
        named = [replace(u, seat=seat, guessed=True) for u in unknown if u.name == partner.name]
        return sorted(labels + named, key=lambda label: label.line)
    return labels


def _partner(known: Label, unknown: list[Label], start: int) -> Label | None:
    """The other speaker of a single exchange at the top of a file. A question comes first."""
    above = [label for label in reversed(unknown) if label.line < known.line]
    below = [label for label in unknown if label.line > known.line]
    partner = next(iter(below + above if known.seat == "user" else above), None)
    if not partner or min(known.line, partner.line) - start > _TITLE_LINES:
        return None
    if known.name.lower() in _WEAK_NAMES:
        return None
    # Settings look the same, but are no sentences: `Host: example` and `User: root`.
    speaks = _SENTENCE_END.search(partner.rest) or not (partner.rest or known.rest)
    return partner if speaks or known.seat == "assistant" else None


def after_rule(lines: Sequence[str], below: int) -> bool:
    """Whether the nearest line above that is not blank is a horizontal rule."""
    above = (lines[n] for n in range(below - 1, -1, -1) if lines[n].strip())
    return RULE.match(next(above, "")) is not None


def conversations(lines: list[str]) -> list[Transcript]:
    """The text as one transcript, or as several if Voice Conversations were joined in it."""
    titles = outside_fences(lines, {n for n, line in enumerate(lines) if _VOICE.match(line)})
    starts = [n for n in titles[1:] if after_rule(lines, n)]
    found = [Transcript(lines[a:b], a + 1, read) for a, b in spans([0, *starts], len(lines))]
    whole = not starts or not all(find_labels(each.lines) for each in found)
    return [Transcript(lines, 1, read)] if whole else found


def read(transcript: Transcript, builder: Builder) -> None:
    lines = transcript.lines
    labels = find_labels(lines)
    preamble = lines[: labels[0].line]
    requested = _voice_header(preamble, builder)
    read_preamble(preamble, builder)
    unlabelled = preamble[front_matter(preamble).end :] if labels[0].seat == "assistant" else []
    if any(re.match(r"\s*\w", line) for line in unlabelled):
        builder.lose("text above the first reply, kept in the header and in no turn", 1)
    ruled = [label for label in labels[1:] if after_rule(lines, label.line)]
    is_voice = requested is not None and after_rule(lines, labels[0].line) and not labels[0].rest
    if is_voice:  # The script puts a rule above each label, and each label alone on its line.
        ruled = [label for label in ruled if not label.rest.strip()]
        is_voice = bool(ruled) or len(labels) == 1
    if is_voice or _rules_separate_turns(labels, ruled):
        if len(ruled) < len(labels) - 1:
            builder.infer("a label without a rule above it is part of a message")
        labels = [labels[0], *ruled]
    builder.infer("turns begin at speaker labels, which a message could also quote")
    for label, (start, end) in zip(
        labels, spans([x.line for x in labels], len(lines)), strict=True
    ):
        builder.line = start + transcript.first
        body = lines[start + 1 : end]
        if label.rest:
            body.insert(0, label.rest)
        if is_voice:
            body = _without_frame(body)
        else:
            body = without_rule(body) if ruled or end < len(lines) else trimmed(body)
        _add_turn(label, body, requested, builder)


def _rules_separate_turns(labels: list[Label], ruled: list[Label]) -> bool:
    """Whether horizontal rules separate the turns, so that a label without one is quoted."""
    seats = [label.seat for label in (labels[0], *ruled)]
    alternate = all(a != b for a, b in pairwise(seats))
    return alternate and len(ruled) >= 2 and len(ruled) * 2 >= len(labels) - 1


def _voice_header(preamble: list[str], builder: Builder) -> str | None:
    """Takes the Voice Conversation lines out of the preamble, and gives the requested model."""
    for n, line in enumerate(preamble):
        if match := _VOICE.match(line):
            for below in range(n + 1, min(n + 3, len(preamble))):
                # This is when the file was saved, and so the time of no turn.
                if saved := time(preamble[below].strip().strip("*_")):
                    builder.describe(meta={"saved": saved})
                    preamble[below] = ""
            return match[1]
    return None


def _without_frame(body: Sequence[str]) -> list[str]:
    """A message without the blank line and the rule that the Voice script puts around it."""
    end = len(body)
    while end and not body[end - 1].strip():
        end -= 1
    if end and RULE.match(body[end - 1]):
        end -= 2 if end > 1 and not body[end - 2].strip() else 1
    start = 1 if body and not body[0].strip() else 0
    return list(body[start:end])


def _add_turn(label: Label, body: list[str], requested: str | None, builder: Builder) -> None:
    seat = label.seat or "user"
    when = time(label.detail)
    if body and (element := TIME_ELEMENT.match(body[0])) and time(element[1]):
        when, body = element[1], trimmed(body[1:])
    named = label.detail if seat == "assistant" and MODEL_ID.fullmatch(label.detail) else None
    author: Author = UNKNOWN
    if label.guessed:
        builder.infer(f"the seat of a speaker who has only a name is {seat}")
    elif seat == "assistant":
        provider, _, name = (named or requested or "").rpartition("/")
        author = model(name, "request", provider)
    elif seat == "tool":
        author = TOOL
    elif label.name.lower() in HUMAN_LABELS and requested is None:
        author = HUMAN
    parts: list[Part] = [text("\n".join(body))] if any(body) else []
    meta = {
        "label": label.name if label.name.lower() not in (seat, *HUMAN_LABELS) else None,
        "detail": label.detail if label.detail and not (time(label.detail) or named) else None,
    }
    parts = [builder.result(parts)] if seat == "tool" else parts
    builder.turn(seat, author, parts, time=when, meta=meta)

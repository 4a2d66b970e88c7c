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
    after_rule,
    front_matter,
    matching_lines,
    outside_fences,
    read_preamble,
    spans,
    trimmed,
    without_rule,
)
from turnrec._history.parts import HUMAN, TOOL, UNKNOWN, text
from turnrec._import import Builder, model, time

HUMAN_LABELS = ("human", "you", "me")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "prompt", *HUMAN_LABELS), "user"),
    **dict.fromkeys(("assistant", "ai", "ai assistant", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("model", "agent", "response"), "assistant"),
    **dict.fromkeys(("system", "system prompt"), "system"),
    **dict.fromkeys(("tool", "plugin"), "tool"),
    "developer": "developer",
}
# These names are common headings too, so each is a label only if its role has no other label.
_AMBIGUOUS_NAMES = ("prompt", "response", "model", "agent")
_PRODUCT = re.compile(
    r"(chat ?gpt|gpt|claude|gemini|bard|(github )?copilot|grok|deepseek|llama|mistral|qwen|glm|kimi"
    r"|perplexity|cursor)([ -]?(v?\d[\w.]*+|r\d|opus|sonnet|haiku|pro|flash|mini|code|turbo|chat))*"
)

_TITLE_LINES = 4
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|[\u3002\uff01\uff1f]")

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NAME = r"(?:[^\w\s*#>\[(`|\"'-]{1,4} ?)?(?P<name>[^\W\d_][\w .\-/'\u2019]{0,39}?)(?: said)?"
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
    """A line that may name the speaker of a turn."""

    line: int  # The index of its line.
    style: str
    name: str
    role: Role | None
    detail: str  # The text in brackets: a time, say, or a model.
    rest: str  # The start of the message, where that shares the line.
    level: int  # A heading's level, or 0.
    guessed: bool = False  # Whether the role only follows from how the speakers alternate.


def label_of(n: int, line: str) -> Label | None:
    """The label on a line, if it has one. `n` is the line's index."""
    line = line.removeprefix("\ufeff")
    if "\x1b" in line:  # A terminal's log may colour its labels.
        name, colon, rest = line.partition(":")
        line = _COLOUR.sub("", name) + colon + re.sub(f"^{_COLOUR.pattern}", "", rest)
    for style, pattern in _STYLES:
        if match := pattern.match(line):
            found = match.groupdict("")
            name = found["name"].strip()
            product = _PRODUCT.fullmatch(name.lower())
            role = _ROLES.get(name.lower(), "assistant" if product else None)
            detail = found["detail"] or found.get("stamp", "")
            level = len(found.get("level", ""))
            return Label(n, style, name, role, detail, found.get("rest", ""), level)
    return None


def find_labels(lines: Sequence[str]) -> list[Label]:
    """The labels that start turns. All have one style, so that a reply may quote another."""
    start = front_matter(lines).end
    all_labels = {n: found for n in range(start, len(lines)) if (found := label_of(n, lines[n]))}
    with_role = {n for n, label in all_labels.items() if label.role}
    known = [all_labels[n] for n in outside_fences(lines, with_role)]
    styles = dict.fromkeys(label.style for label in known if label.role == "user")
    styles.update(dict.fromkeys(label.style for label in known))
    alone: list[Label] = []  # The labels to use if there is only one speaker.
    for style in styles:
        labels = _without_stray_labels([label for label in known if label.style == style])
        if len(_main_roles(labels)) == 1:
            others = {n for n, label in all_labels.items() if label.style == style}
            styled = [all_labels[n] for n in outside_fences(lines, others)]
            labels = _with_other_speaker(labels, styled, start)
        if len(_main_roles(labels)) == 2:
            return _without_lists(labels, all_labels, lines)
        if labels and not alone and _starts_transcript(lines[start : labels[0].line], labels):
            alone = labels
    mixed = _one_style_per_role(known)
    if len(_main_roles(mixed)) == 2 and _starts_transcript(lines[start : mixed[0].line], mixed):
        return mixed
    return alone


def _without_lists(
    labels: list[Label], all_labels: dict[int, Label], lines: Sequence[str]
) -> list[Label]:
    """Leaves out the lines of a reply's own list: `Claude: good at code`, `System: Debian`."""
    answers = {b.name.lower() for a, b in pairwise(labels) if a.role != "assistant"}
    kept = labels[:1]
    for label, after in zip(labels[1:], [*labels[2:], labels[-1]], strict=True):
        last, name = kept[-1], label.name.lower()
        if last.role != "assistant" or label.guessed:
            listed = False
        elif label.role == "assistant":
            listed = last.name.lower() in _ROLES and name not in _ROLES and name not in answers
        elif label.role == "user":  # A setting, as in `user: root`, and then the real label.
            listed = label.name == name == after.name.lower() != after.name
        else:
            listed = label.role != "tool" and _is_listed(label, last, all_labels, lines)
        if not listed:
            kept.append(label)
    return kept


def _is_listed(
    label: Label, reply: Label, all_labels: dict[int, Label], lines: Sequence[str]
) -> bool:
    """Whether the line follows a colon, or is next to a line such as `Year: 2007`."""
    beside = (all_labels.get(n) for n in (label.line - 1, label.line + 1) if n != reply.line)
    above = (lines[n] for n in range(label.line - 1, reply.line, -1) if lines[n].strip())
    return label.style != "heading" and (
        next(above, reply.rest).rstrip().endswith(":")
        or any(each and each.style == label.style and not each.role for each in beside)
    )


def _one_style_per_role(known: list[Label]) -> list[Label]:
    """Each role's labels in its first style, as with `## User` and `**Claude:**`."""
    styles: dict[Role | None, str] = {}
    unambiguous = (label for label in known if label.name.lower() not in _AMBIGUOUS_NAMES)
    return [
        label for label in unambiguous if styles.setdefault(label.role, label.style) == label.style
    ]


def _main_roles(labels: list[Label]) -> set[Role | None]:
    return {label.role for label in labels} & {"user", "assistant"}


def _starts_transcript(above: Sequence[str], labels: list[Label]) -> bool:
    """Whether one speaker's labels make a transcript. `User: root` among settings does not."""
    unambiguous = labels[0].name.lower() not in _AMBIGUOUS_NAMES and bool(_main_roles(labels))
    return unambiguous and all(re.match(r"\s*$|#|\*[^*]|---", line) for line in above)


def _without_stray_labels(labels: list[Label]) -> list[Label]:
    """Leaves out a reply's own headings, and a line such as `Model: x` above the first turn."""
    unambiguous = {label.role for label in labels if label.name.lower() not in _AMBIGUOUS_NAMES}
    levels: dict[Role | None, int] = {}
    kept: list[Label] = []
    for label in labels:
        ambiguous = label.name.lower() in _AMBIGUOUS_NAMES
        if ambiguous and (label.role in unambiguous or (label.role == "assistant" and not kept)):
            continue
        if label.level == 1 and not kept and any(each.level > 1 for each in labels[:3]):
            continue  # A title such as `# ChatGPT`.
        if label.role not in ("user", "assistant"):
            if levels and label.level not in levels.values():
                continue
        elif levels.setdefault(label.role, label.level) != label.level:
            continue
        kept.append(label)
    return kept


def _with_other_speaker(labels: list[Label], all_labels: list[Label], start: int) -> list[Label]:
    """Adds the one name that takes turns with the known speaker, as `Aria:` does with `User:`."""
    (side,) = _main_roles(labels)
    own = [label for label in labels if label.role == side]
    unknown = [label for label in all_labels if not label.role and label.level == own[0].level]
    role: Role = "user" if side == "assistant" else "assistant"
    for name, count in Counter(label.name.lower() for label in unknown).most_common(5):
        named = [replace(u, role=role, guessed=True) for u in unknown if u.name.lower() == name]
        both = sorted(own + named, key=lambda label: label.line)
        changes = sum(a.role != b.role for a, b in pairwise(both))
        marked = own[0].style != "plain" and len(unknown) == 1
        if (count > 1 or len(own) > 1 or marked) and changes >= 0.8 * (len(both) - 1):
            return sorted(labels + named, key=lambda label: label.line)
    if len(own) == 1 and (partner := _partner(own[0], unknown, start)):
        named = [replace(u, role=role, guessed=True) for u in unknown if u.name == partner.name]
        return sorted(labels + named, key=lambda label: label.line)
    return labels


def _partner(known: Label, unknown: list[Label], start: int) -> Label | None:
    """The other speaker of a single exchange at the top of a file. A question comes first."""
    above = [label for label in reversed(unknown) if label.line < known.line]
    below = [label for label in unknown if label.line > known.line]
    partner = next(iter(below + above if known.role == "user" else above), None)
    if not partner or min(known.line, partner.line) - start > _TITLE_LINES:
        return None
    if known.name.lower() in _AMBIGUOUS_NAMES:
        return None
    # Settings look the same, but are no sentences: `Host: example` and `User: root`.
    is_sentence = _SENTENCE_END.search(partner.rest) or not (partner.rest or known.rest)
    return partner if is_sentence or known.role == "assistant" or known.style != "plain" else None


def conversations(lines: list[str]) -> list[Transcript]:
    """The text as one transcript, or as several if Voice Conversations were joined in it."""
    titles = matching_lines(lines, _VOICE)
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
    unlabelled = preamble[front_matter(preamble).end :] if labels[0].role == "assistant" else []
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
    starts = [label.line for label in labels]
    for label, (start, end) in zip(labels, spans(starts, len(lines)), strict=True):
        builder.line = start + transcript.first
        body = lines[start + 1 : end]
        if label.rest:
            body.insert(0, label.rest)
        if is_voice:
            body = _without_separator(body)
        else:
            body = without_rule(body) if ruled or end < len(lines) else trimmed(body)
        _add_turn(label, body, requested, builder)


def _rules_separate_turns(labels: list[Label], ruled: list[Label]) -> bool:
    """Whether horizontal rules separate the turns, so that a label without one is quoted."""
    roles = [label.role for label in (labels[0], *ruled)]
    alternate = all(a != b for a, b in pairwise(roles))
    return alternate and len(ruled) >= 2 and len(ruled) * 2 >= len(labels) - 1


def _voice_header(preamble: list[str], builder: Builder) -> str | None:
    """Takes the Voice Conversation lines out of the preamble, and returns the requested model."""
    for n, line in enumerate(preamble):
        if match := _VOICE.match(line):
            for below in range(n + 1, min(n + 3, len(preamble))):
                # This is when the file was saved, and so the time of no turn.
                if saved := time(preamble[below].strip().strip("*_")):
                    builder.describe(meta={"saved": saved})
                    preamble[below] = ""
            return match[1]
    return None


def _without_separator(body: Sequence[str]) -> list[str]:
    """A message without the blank line and the rule that the Voice script puts around it."""
    end = len(body)
    while end and not body[end - 1].strip():
        end -= 1
    if end and RULE.match(body[end - 1]):
        end -= 2 if end > 1 and not body[end - 2].strip() else 1
    start = 1 if body and not body[0].strip() else 0
    return list(body[start:end])


def _add_turn(label: Label, body: list[str], requested: str | None, builder: Builder) -> None:
    role = label.role or "user"
    when = time(label.detail)
    if body and (element := TIME_ELEMENT.match(body[0])) and time(element[1]):
        when, body = element[1], trimmed(body[1:])
    named = label.detail if role == "assistant" and MODEL_ID.fullmatch(label.detail) else None
    author: Author = UNKNOWN
    if label.guessed:
        builder.infer(f"the role of a speaker who has only a name is {role}")
    elif role == "assistant":
        provider, _, name = (named or requested or "").rpartition("/")
        author = model(name, "request", provider)
    elif role == "tool":
        author = TOOL
    elif label.name.lower() in HUMAN_LABELS and requested is None:
        author = HUMAN
    parts: list[Part] = [text("\n".join(body))] if any(body) else []
    meta = {
        "label": label.name if label.name.lower() not in (role, *HUMAN_LABELS) else None,
        "detail": label.detail if label.detail and not (time(label.detail) or named) else None,
    }
    parts = [builder.result(parts)] if role == "tool" else parts
    builder.turn(role, author, parts, time=when, meta=meta)

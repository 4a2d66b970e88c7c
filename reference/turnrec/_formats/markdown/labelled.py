"""Transcripts with speaker labels, and among them the Voice Conversation dialect."""

import re
from collections.abc import Sequence
from itertools import pairwise

from turnrec._core.types import Author, Part
from turnrec._formats.markdown.front_matter import front_matter
from turnrec._formats.markdown.labels import PEOPLE, Label, after_rule, find_labels
from turnrec._formats.markdown.transcript import (
    RULE,
    Transcript,
    describe,
    outside_fences,
    spans,
    trimmed,
    without_rule,
)
from turnrec._history.parts import HUMAN, TOOL, UNKNOWN, text
from turnrec._import import Builder, model, time

_VOICE = re.compile(r"#+ *Voice Conversation: *+(\S*+)\s*$", re.IGNORECASE)
MODEL_ID = re.compile(r"(?=.*\d)[a-z][\w.:-]*(/[\w.:-]+)?")
TIME_ELEMENT = re.compile(r'<time datetime="([^"]+)"[^<>]*>[^<>]*</time>\s*$')


def conversations(lines: list[str]) -> list[Transcript]:
    """One, unless Voice Conversations were joined: each title names the model of its own."""
    titles = outside_fences(lines, {at for at, line in enumerate(lines) if _VOICE.match(line)})
    starts = [at for at in titles[1:] if after_rule(lines, at)]
    found = [Transcript(lines[a:b], a + 1, read) for a, b in spans([0, *starts], len(lines))]
    whole = not starts or not all(find_labels(each.lines) for each in found)
    return [Transcript(lines, 1, read)] if whole else found


def read(transcript: Transcript, builder: Builder) -> None:
    lines = transcript.lines
    labels = find_labels(lines)
    preamble = lines[: labels[0].at]
    requested = _voice_header(preamble, builder)
    describe(preamble, builder)
    unlabelled = preamble[front_matter(preamble).end :] if labels[0].seat == "assistant" else []
    if any(re.match(r"\s*\w", line) for line in unlabelled):
        builder.lose("text above the first reply, kept in the header and in no turn", 1)
    ruled = [label for label in labels[1:] if after_rule(lines, label.at)]
    exact = requested is not None and after_rule(lines, labels[0].at) and not labels[0].rest
    if exact:  # The script puts a rule above each label, and each label alone on its line.
        ruled = [label for label in ruled if not label.rest.strip()]
        exact = bool(ruled) or len(labels) == 1
    if exact or _all_ruled(labels, ruled):
        if len(ruled) < len(labels) - 1:
            builder.infer("a label without a rule above it is part of a message")
        labels = [labels[0], *ruled]
    builder.infer("turns begin at speaker labels, which a message could also quote")
    for label, (start, end) in zip(labels, spans([x.at for x in labels], len(lines)), strict=True):
        builder.line = start + transcript.first
        body = [label.rest] * bool(label.rest) + lines[start + 1 : end]
        if exact:
            body = _unframed(body)
        else:
            body = without_rule(body) if ruled or end < len(lines) else trimmed(body)
        _turn(label, body, requested, builder)


def _all_ruled(labels: list[Label], ruled: list[Label]) -> bool:
    """Whether rules part the turns, so that a label without one is a quotation."""
    seats = [label.seat for label in (labels[0], *ruled)]
    alternate = all(a != b for a, b in pairwise(seats))
    return alternate and len(ruled) >= 2 and len(ruled) * 2 >= len(labels) - 1


def _voice_header(preamble: list[str], builder: Builder) -> str | None:
    """Takes the Voice Conversation lines out of the preamble, and gives the requested model."""
    for at, line in enumerate(preamble):
        if match := _VOICE.match(line):
            for below in range(at + 1, min(at + 3, len(preamble))):
                # This is when the file was saved, and so the time of no turn.
                if saved := time(preamble[below].strip().strip("*_")):
                    builder.describe(meta={"saved": saved})
                    preamble[below] = ""
            return match[1]
    return None


def _unframed(body: Sequence[str]) -> list[str]:
    """Takes off just what the script puts around a message, whose own white space stays."""
    end = len(body)
    while end and not body[end - 1].strip():
        end -= 1
    if end and RULE.match(body[end - 1]):
        end -= 2 if end > 1 and not body[end - 2].strip() else 1
    return list(body[1 if body and not body[0].strip() else 0 : end])


def _turn(label: Label, body: list[str], requested: str | None, builder: Builder) -> None:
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
    elif label.name.lower() in PEOPLE and requested is None:
        author = HUMAN
    parts: list[Part] = [text("\n".join(body))] if any(body) else []
    meta = {
        "label": label.name if label.name.lower() not in (seat, *PEOPLE) else None,
        "detail": label.detail if label.detail and not (time(label.detail) or named) else None,
    }
    parts = [builder.result(parts)] if seat == "tool" else parts
    builder.turn(seat, author, parts, time=when, meta=meta)

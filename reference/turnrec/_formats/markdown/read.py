"""Tells which dialect a transcript is in, and reads those of aider and two chat exporters."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from turnrec._core.errors import Error
from turnrec._formats.markdown import exported, labelled, specstory
from turnrec._formats.markdown.labelled import find_labels
from turnrec._formats.markdown.transcript import (
    Transcript,
    front_matter,
    lines_of,
    outside_fences,
    read_preamble,
    spans,
    text_parts,
    trimmed,
    unfenced,
    with_display,
    without_rule,
)
from turnrec._history.parts import HARNESS, HUMAN, UNKNOWN
from turnrec._import import Builder, Original, model, time

_AIDER = re.compile(r"# aider chat started at (.*)", re.I)
_EXCHANGE = re.compile(r"## chat-(\d{1,6})\s*$", re.I)
_REQUEST = re.compile(r"## Request (\d{1,6})\b", re.I)


def split(original: Original) -> list[Transcript]:
    if found := transcripts(original.text()):
        return found
    raise Error("no speaker label was found; start each turn with one, as in `User:` or `## AI`")


def build(transcript: Transcript, builder: Builder) -> None:
    transcript.read(transcript, builder)


def transcripts(text: str) -> list[Transcript]:
    """A text's conversations. The dialect whose delimiter comes first is the text's own."""
    lines = lines_of(text)
    if specstory.is_blank(lines):
        return [Transcript(lines, 1, specstory.read)]
    labels = find_labels(lines)
    if not labels and (bare := unfenced(lines)) is not lines and (labels := find_labels(bare)):
        lines = bare
    firsts = [(labels[0].line, labelled.read)] if labels else []
    if any(line.strip() == exported.MARK for line in lines[: labels[0].line if labels else 20]):
        return [Transcript(lines, 1, exported.read)]
    copilot = any(line.lower().startswith("# github copilot chat log") for line in lines[:10])
    if copilot and any(map(_REQUEST.match, lines)):
        return [Transcript(lines, 1, _read_copilot)]
    for pattern, read in (
        (specstory.HEADER, specstory.read),
        (_EXCHANGE, _read_chat_exporter),
    ):
        delimiters = outside_fences(
            lines, {n for n, line in enumerate(lines) if pattern.match(line)}
        )
        quoted = delimiters and any(
            line[:1] == ">" for line in lines[delimiters[0] : delimiters[0] + 4]
        )
        if quoted or (delimiters and pattern is specstory.HEADER):
            firsts.append((delimiters[0], read))
    first = min(firsts, key=lambda each: each[0], default=None)
    above = lines[: first[0] if first else None]
    if outside_fences(above, {n for n, line in enumerate(above) if _AIDER.match(line)}):
        return list(_aider_sessions(lines))
    if first and first[1] is labelled.read:
        return labelled.conversations(lines)
    return [Transcript(lines, 1, first[1])] if first else []


def _numbered(lines: Sequence[str], heading: re.Pattern[str]) -> list[tuple[int, int]]:
    """The spans under rising numbers. A reply may quote an earlier heading."""
    numbers = {n: int(match[1]) for n, line in enumerate(lines) if (match := heading.match(line))}
    starts: list[int] = []
    for n in outside_fences(lines, numbers):
        if not starts or numbers[n] > numbers[starts[-1]]:
            starts.append(n)
    return spans(starts, len(lines))


def _without_contents(lines: Sequence[str]) -> list[str]:
    """A preamble without its table of contents, which repeats the prompts."""
    listed = r"## Table of Contents|- \[.*\]\(#(chat|request)-\d+\)|<a name="
    return [line for line in lines if not re.match(listed, line, re.IGNORECASE)]


def _read_chat_exporter(transcript: Transcript, builder: Builder) -> None:
    """ai-chat-exporter: under each `## chat-N` a quoted prompt, and then the reply."""
    lines = transcript.lines
    exchanges = _numbered(lines, _EXCHANGE)
    read_preamble(_without_contents(lines[: exchanges[0][0]]), builder)
    builder.infer("a prompt is the quotation under its heading, and the rest is the reply")
    makers = {"chatgpt": "openai", "claude": "anthropic", "gemini": "google"}
    author = model(provider=makers.get(front_matter(lines).string("author").lower()))
    for start, end in exchanges:
        builder.line = start + 1
        body = trimmed(lines[start + 1 : end])
        if body and body[-1].startswith("###### [top]"):
            body = without_rule(body[:-1])
        quoted = next((n for n, line in enumerate(body) if line[:1] != ">"), len(body))
        prompt = [re.sub("^> ?", "", line) for line in body[:quoted]]
        builder.turn("user", HUMAN, text_parts(prompt))
        if reply := text_parts(body[quoted:]):
            builder.turn("assistant", author, reply)


def _read_copilot(transcript: Transcript, builder: Builder) -> None:
    """copilot-chat-to-markdown: `## Request N`, `### Participant`, `### Assistant`, a footer."""
    lines = transcript.lines
    # A reply may show half of a file, fences and all, so the anchor above a heading decides.
    anchored = [n for n, line in enumerate(lines) if _REQUEST.match(line)]
    anchored = [n for n in anchored if lines[n - 1].startswith('<a name="request-')]
    requests = spans(anchored, len(lines)) or _numbered(lines, _REQUEST)
    read_preamble(_without_contents(lines[: requests[0][0]]), builder)
    for start, end in requests:
        builder.line = start + 1
        body = trimmed(lines[start + 1 : end])
        body = without_rule(body[:-1] if body and body[-1].startswith("<a name=") else body)
        footer = {}
        while body and (match := re.match(r"> (?:<br>)?\*(Model|Response time): (.*)\*", body[-1])):
            footer[match[1]] = match[2]
            body.pop()
        heads = [line.strip().lower() for line in body]
        middle = heads.index("### assistant") if "### assistant" in heads else len(body)
        first = 1 if heads[:1] == ["### participant"] else 0
        builder.turn("user", HUMAN, text_parts(body[first:middle]))
        if middle < len(body):
            reply = body[middle + 1 :]
            parts = with_display(reply, set(_copilot_display(reply)), HARNESS, builder)
            author = model(footer.get("Model"), "request")
            builder.turn("assistant", author, parts, meta={"took": footer.get("Response time")})


def _copilot_display(reply: Sequence[str]) -> Iterator[int]:
    """The indexes of a reply's lines that show a tool at work."""
    within = False
    for n, line in enumerate(reply):
        within = within or line.startswith("<details>")
        if within or line.startswith("\u2714\ufe0f "):
            yield n
        within = within and "</details>" not in line


def _aider_sessions(lines: list[str]) -> Iterator[Transcript]:
    starts = [n for n, line in enumerate(lines) if (m := _AIDER.match(line)) and time(m[1])]
    for start, end in spans([0, *starts[1:]], len(lines)):
        yield Transcript(lines[start:end], start + 1, _read_aider)


def _read_aider(transcript: Transcript, builder: Builder) -> None:
    """aider: `#### ` before each of the user's lines, and `> ` before each of its own."""
    lines = transcript.lines
    builder.infer("a line's prefix says who wrote it, though a reply could have such lines too")
    # aider ends its prefixed lines with two spaces, unless an editor has taken them off.
    spaced = any(line.startswith(("#### ", "> ")) and line.endswith("  ") for line in lines)

    def writer(numbered: tuple[int, str]) -> str:
        line = numbered[1]
        prefix = re.match("(####|>)( |$)", line) if line.endswith("  ") or not spaced else None
        return prefix[1] if prefix else "#" if _AIDER.match(line) else ""

    name, asked = None, False
    for prefix, run in groupby(enumerate(lines, transcript.first), key=writer):
        numbers, body = zip(*run, strict=True)
        builder.line = numbers[0]
        contents = [line[len(prefix) + 1 :].removesuffix("  ") for line in body]
        if prefix == "#":
            builder.describe(title=body[0][2:].strip(), time=body[0].partition(" at ")[2])
        elif prefix == "####":
            # aider also logs here the lint output that it feeds back.
            builder.turn("user", UNKNOWN, text_parts(contents))
            asked = True
        elif prefix == ">":
            for line in contents:
                if banner := re.match(r"(?:Main model|Models?): (\S+?),?(?: |$)", line):
                    name = banner[1]
            builder.note("output", {"text": "\n".join(contents)})
        elif (parts := text_parts(body)) and asked:
            provider, _, short = (name or "").rpartition("/")
            builder.turn("assistant", model(short, "request", provider.split("/")[-1]), parts)
        elif parts:
            builder.note("output", {"text": parts[0]["text"]})

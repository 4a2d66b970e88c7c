"""The transcripts that particular tools write."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from turnrec._core.types import Author, Part
from turnrec._formats.markdown.front_matter import front_matter
from turnrec._formats.markdown.transcript import (
    Transcript,
    describe,
    outside_fences,
    spans,
    trimmed,
    without_rule,
)
from turnrec._history.parts import HARNESS, HUMAN, UNKNOWN, text
from turnrec._import import Builder, model, time

AIDER = re.compile(r"# aider chat started at (.*)", re.I)
EXCHANGE = re.compile(r"## chat-(\d{1,6})\s*$", re.I)
REQUEST = re.compile(r"## Request (\d{1,6})\b", re.I)

_SHOWN = "tool activity is text for display, and is kept as text that the model did not write"


def _numbered(lines: Sequence[str], heading: re.Pattern[str]) -> list[tuple[int, int]]:
    """The spans under rising numbers. A reply may quote an earlier heading."""
    numbers = {at: int(match[1]) for at, line in enumerate(lines) if (match := heading.match(line))}
    starts: list[int] = []
    for at in outside_fences(lines, numbers):
        if not starts or numbers[at] > numbers[starts[-1]]:
            starts.append(at)
    return spans(starts, len(lines))


def _above_contents(lines: Sequence[str]) -> list[str]:
    """A preamble without its table of contents, which repeats the prompts."""
    listed = r"## Table of Contents|- \[.*\]\(#(chat|request)-\d+\)|<a name="
    return [line for line in lines if not re.match(listed, line, re.IGNORECASE)]


def texts(lines: Sequence[str]) -> list[Part]:
    return [text("\n".join(kept))] if (kept := trimmed(lines)) else []


def with_display(
    lines: Sequence[str], display: Container[int], author: Author, builder: Builder
) -> list[Part]:
    """A reply's parts. The lines at `display` show a tool at work, and are `author`'s."""
    parts: list[Part] = []
    for shown, run in groupby(enumerate(lines), key=lambda each: each[0] in display):
        for part in texts([line for _, line in run]):
            if shown:
                builder.infer(_SHOWN)
                part["author"] = author
                part["origin"] = "supplied" if author == HARNESS else "unknown"
            parts.append(part)
    return parts


def read_exporter(transcript: Transcript, builder: Builder) -> None:
    """ai-chat-exporter: under each `## chat-N` a quoted prompt, and then the reply."""
    lines = transcript.lines
    exchanges = _numbered(lines, EXCHANGE)
    describe(_above_contents(lines[: exchanges[0][0]]), builder)
    builder.infer("a prompt is the quotation under its heading, and the rest is the reply")
    makers = {"chatgpt": "openai", "claude": "anthropic", "gemini": "google"}
    author = model(provider=makers.get(front_matter(lines).string("author").lower()))
    for start, end in exchanges:
        builder.line = start + 1
        body = trimmed(lines[start + 1 : end])
        if body and body[-1].startswith("###### [top]"):
            body = without_rule(body[:-1])
        quoted = next((at for at, line in enumerate(body) if line[:1] != ">"), len(body))
        prompt = [re.sub("^> ?", "", line) for line in body[:quoted]]
        builder.turn("user", HUMAN, texts(prompt))
        if reply := texts(body[quoted:]):
            builder.turn("assistant", author, reply)


def read_copilot(transcript: Transcript, builder: Builder) -> None:
    """copilot-chat-to-markdown: `## Request N`, `### Participant`, `### Assistant`, a footer."""
    lines = transcript.lines
    # A reply may show half of a file, fences and all, so the anchor above a heading decides.
    anchored = [at for at, line in enumerate(lines) if REQUEST.match(line)]
    anchored = [at for at in anchored if lines[at - 1].startswith('<a name="request-')]
    requests = spans(anchored, len(lines)) or _numbered(lines, REQUEST)
    describe(_above_contents(lines[: requests[0][0]]), builder)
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
        builder.turn("user", HUMAN, texts(body[heads[:1] == ["### participant"] : middle]))
        if middle < len(body):
            reply = body[middle + 1 :]
            parts = with_display(reply, set(_copilot_display(reply)), HARNESS, builder)
            author = model(footer.get("Model"), "request")
            builder.turn("assistant", author, parts, meta={"took": footer.get("Response time")})


def _copilot_display(reply: Sequence[str]) -> Iterator[int]:
    within = False
    for at, line in enumerate(reply):
        within = within or line.startswith("<details>")
        if within or line.startswith("\u2714\ufe0f "):
            yield at
        within = within and "</details>" not in line


def aider_sessions(lines: list[str]) -> Iterator[Transcript]:
    starts = [at for at, line in enumerate(lines) if (m := AIDER.match(line)) and time(m[1])]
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
        return prefix[1] if prefix else "#" if AIDER.match(line) else ""

    name, asked = None, False
    for prefix, run in groupby(enumerate(lines, transcript.first), key=writer):
        numbers, body = zip(*run, strict=True)
        builder.line = numbers[0]
        said = [line[len(prefix) + 1 :].removesuffix("  ") for line in body]
        if prefix == "#":
            builder.describe(title=body[0][2:].strip(), time=body[0].partition(" at ")[2])
        elif prefix == "####":
            # aider also logs here the lint output that it feeds back.
            builder.turn("user", UNKNOWN, texts(said))
            asked = True
        elif prefix == ">":
            for line in said:
                if banner := re.match(r"(?:Main model|Models?): (\S+?),?(?: |$)", line):
                    name = banner[1]
            builder.note("output", {"text": "\n".join(said)})
        elif (parts := texts(body)) and asked:
            provider, _, short = (name or "").rpartition("/")
            builder.turn("assistant", model(short, "request", provider.split("/")[-1]), parts)
        elif parts:
            builder.note("output", {"text": parts[0]["text"]})

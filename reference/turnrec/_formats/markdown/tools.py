"""The transcripts that aider, ai-chat-exporter and copilot-chat-to-markdown write."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from turnrec._formats.markdown.transcript import (
    Transcript,
    front_matter,
    outside_fences,
    parts_with_tool_activity,
    read_preamble,
    spans,
    text_parts,
    trimmed,
    without_rule,
)
from turnrec._history.parts import HARNESS, HUMAN, UNKNOWN
from turnrec._import import Builder, model, time

AIDER_START = re.compile(r"# aider chat started at (.*)", re.I)
CHAT_HEADING = re.compile(r"## chat-(\d{1,6})\s*$", re.I)
REQUEST_HEADING = re.compile(r"## Request (\d{1,6})\b", re.I)


def _numbered_spans(lines: Sequence[str], heading: re.Pattern[str]) -> list[tuple[int, int]]:
    """The spans under numbered headings. One whose number does not rise is a quotation."""
    numbers = {n: int(match[1]) for n, line in enumerate(lines) if (match := heading.match(line))}
    starts: list[int] = []
    for n in outside_fences(lines, numbers):
        if not starts or numbers[n] > numbers[starts[-1]]:
            starts.append(n)
    return spans(starts, len(lines))


def _without_table_of_contents(lines: Sequence[str]) -> list[str]:
    """A preamble without its table of contents, which repeats the prompts."""
    listed = r"## Table of Contents|- \[.*\]\(#(chat|request)-\d+\)|<a name="
    return [line for line in lines if not re.match(listed, line, re.IGNORECASE)]


def read_chat_exporter(transcript: Transcript, builder: Builder) -> None:
    """ai-chat-exporter: under each `## chat-N` a quoted prompt, and then the reply."""
    lines = transcript.lines
    exchanges = _numbered_spans(lines, CHAT_HEADING)
    read_preamble(_without_table_of_contents(lines[: exchanges[0][0]]), builder)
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


def read_copilot(transcript: Transcript, builder: Builder) -> None:
    """copilot-chat-to-markdown: `## Request N`, `### Participant`, `### Assistant`, a footer."""
    lines = transcript.lines
    # A reply may show half of a file, fences and all, so the anchor above a heading decides.
    anchored = [n for n, line in enumerate(lines) if REQUEST_HEADING.match(line)]
    anchored = [n for n in anchored if lines[n - 1].startswith('<a name="request-')]
    requests = spans(anchored, len(lines)) or _numbered_spans(lines, REQUEST_HEADING)
    read_preamble(_without_table_of_contents(lines[: requests[0][0]]), builder)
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
            tool_lines = set(_copilot_tool_lines(reply))
            parts = parts_with_tool_activity(reply, tool_lines, HARNESS, builder)
            author = model(footer.get("Model"), "request")
            builder.turn("assistant", author, parts, meta={"took": footer.get("Response time")})


def _copilot_tool_lines(reply: Sequence[str]) -> Iterator[int]:
    """The indexes of a reply's lines that show a tool at work."""
    within = False
    for n, line in enumerate(reply):
        within = within or line.startswith("<details>")
        if within or line.startswith("\u2714\ufe0f "):
            yield n
        within = within and "</details>" not in line


def aider_sessions(lines: list[str]) -> Iterator[Transcript]:
    starts = [n for n, line in enumerate(lines) if (m := AIDER_START.match(line)) and time(m[1])]
    for start, end in spans([0, *starts[1:]], len(lines)):
        yield Transcript(lines[start:end], start + 1, _read_aider)


def _read_aider(transcript: Transcript, builder: Builder) -> None:
    """aider: `#### ` before each of the user's lines, and `> ` before each of its own."""
    lines = transcript.lines
    builder.infer("a line's prefix says who wrote it, though a reply could have such lines too")
    # aider ends its prefixed lines with two spaces, unless an editor has taken them off.
    spaced = any(line.startswith(("#### ", "> ")) and line.endswith("  ") for line in lines)

    def prefix_of(numbered: tuple[int, str]) -> str:
        line = numbered[1]
        prefix = re.match("(####|>)( |$)", line) if line.endswith("  ") or not spaced else None
        return prefix[1] if prefix else "#" if AIDER_START.match(line) else ""

    name, asked = None, False
    for prefix, run in groupby(enumerate(lines, transcript.first), key=prefix_of):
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

"""Reads the Markdown that turnrec exports.

Every line of a message is quoted with `>`, so nothing that it says can pass for a delimiter. Each
heading or caption is for people, and has its facts in a comment on the next line.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import cast

from turnrec._core.types import Json, Part
from turnrec._formats.markdown.transcript import Transcript, describe
from turnrec._import import Builder, as_text, file

MARK = "<!-- turnrec transcript -->"


_COMMENT = re.compile(r"<!-- (\{.*\}) -->\s*$")


def read(transcript: Transcript, builder: Builder) -> None:
    lines = transcript.lines
    start = next(at for at, line in enumerate(lines) if line.strip() == MARK)
    describe(lines[:start], builder)
    items: list[tuple[int, Json, deque[Json | str]]] = []
    for line, block in _blocks(lines, start + 1, builder):
        if isinstance(block, dict) and "title" in block:
            builder.describe(title=block["title"])
        elif isinstance(block, dict) and "item" in block:
            items.append((line, block, deque()))
        elif items:
            items[-1][2].append(block)
        else:
            builder.lose("text above the first turn", line)
    for builder.line, facts, blocks in items:
        with builder.reading(what="turn"):
            _item(facts, blocks, builder)


def _blocks(lines: list[str], start: int, builder: Builder) -> Iterator[tuple[int, Json | str]]:
    """Each comment's facts and each quotation's text, with its line."""
    for quoted, run in groupby(range(start, len(lines)), lambda at: lines[at][:1] == ">"):
        places = list(run)
        if quoted:
            said = (re.sub("^> ?", "", lines[at]).replace("\r> ", "\r") for at in places)
            yield places[0] + 1, "\n".join(said)
            continue
        for at in places:
            if comment := _COMMENT.match(lines[at]):
                try:
                    yield at + 1, json.loads(comment[1])
                except (ValueError, RecursionError):
                    builder.lose("a damaged comment", at + 1)
            elif lines[at].strip() and not _COMMENT.match("".join(lines[at + 1 : at + 2])):
                builder.lose("a line that is not quoted with `>`, and so in no turn", at + 1)


def _item(facts: Json, blocks: deque[Json | str], builder: Builder) -> None:
    parts = []
    while blocks:
        parts.append(_part(blocks, builder))
    kind, when = facts["item"], facts.get("time")
    if kind == "gap":
        builder.gap(time=when)
    elif kind == "summary" and facts.get("cuts"):
        builder.summary(parts, facts["author"], time=when)
    elif kind == "summary":
        builder.summary(parts, facts["author"], before=builder.context(), sources=(), time=when)
    else:
        builder.turn(kind, facts["author"], parts, origin=facts["origin"], time=when)


def _part(blocks: deque[Json | str], builder: Builder) -> Part:
    facts = blocks.popleft()
    if isinstance(facts, str):
        return as_text(facts)
    kind = facts["type"]
    if kind == "file":
        part = file(
            name=facts.get("name"), uri=facts.get("uri"), media_type=facts.get("media_type")
        )
    elif kind == "tool_result":
        content = [_part(blocks, builder) for _ in range(facts["items"])]
        part = builder.result(content, facts.get("call", "no call"), error="error" in facts)
    else:
        words = cast(str, blocks.popleft())
        words = "\n".join(words.split("\n")[1:-1]) if facts.get("fenced") else words
        if kind == "tool_call":
            part = builder.call(facts["name"], words, facts["call"])
        else:
            part = {**as_text(words), "type": "reasoning" if kind == "reasoning" else "text"}
    return cast(
        Part, {**part, **{name: facts[name] for name in ("author", "origin") if name in facts}}
    )

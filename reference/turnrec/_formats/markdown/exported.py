"""Reads the Markdown that turnrec exports.

Every line of a message is quoted with `>`, so no message can be taken for a delimiter. Each
heading or caption is for people, and has its data as JSON in a comment on the next line.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import TypeVar, get_args

from turnrec._core.types import Author, Origin, Part, Role
from turnrec._formats.markdown.transcript import Transcript, read_preamble
from turnrec._import import Builder, Foreign, Misshapen, as_text, file, members
from turnrec._import.facts import stated_author
from turnrec._import.foreign import parsed

MARK = "<!-- turnrec transcript -->"

_ORIGINS: tuple[Origin, ...] = get_args(Origin)
_Choice = TypeVar("_Choice", bound=str)
COMMENT = re.compile(r"<!-- (\{.*\}) -->\s*$")


def read(transcript: Transcript, builder: Builder) -> None:
    lines = transcript.lines
    start = next(n for n, line in enumerate(lines) if line.strip() == MARK)
    read_preamble(lines[:start], builder)
    items: list[tuple[int, Foreign, deque[Foreign | str]]] = []
    for line, block in _blocks(lines, start + 1, builder):
        if isinstance(block, dict) and "title" in block:
            builder.describe(title=block["title"])
        elif isinstance(block, dict) and "item" in block:
            items.append((line, block, deque()))
        elif items:
            items[-1][2].append(block)
        else:
            builder.lose("text above the first turn", line, of=block)
    for line, data, blocks in items:
        builder.line = line
        with builder.reading(what="turn", of=[data, *blocks]):
            _add_item(data, blocks, builder)


def _blocks(lines: list[str], start: int, builder: Builder) -> Iterator[tuple[int, Foreign | str]]:
    """Each comment's JSON and each quotation's text, with its line."""
    for quoted, run in groupby(range(start, len(lines)), lambda n: lines[n][:1] == ">"):
        indexes = list(run)
        if quoted:
            quoted_lines = (re.sub("^> ?", "", lines[n]).replace("\r> ", "\r") for n in indexes)
            yield indexes[0] + 1, "\n".join(quoted_lines)
            continue
        for n in indexes:
            if comment := COMMENT.match(lines[n]):
                try:
                    yield n + 1, members(parsed(comment[1]))
                except Misshapen:
                    builder.lose("a damaged comment", n + 1, of=lines[n])
            elif lines[n].strip() and not COMMENT.match("".join(lines[n + 1 : n + 2])):
                builder.lose(
                    "a line that is not quoted with `>`, and so in no turn", n + 1, of=lines[n]
                )


def _add_item(data: Foreign, blocks: deque[Foreign | str], builder: Builder) -> None:
    parts = []
    while blocks:
        parts.append(_part(blocks, builder))
    kind, when = data["item"], data.get("time")
    if kind == "gap":
        builder.gap(time=when)
        return
    role: Role = "user" if kind == "summary" else _one_of(data, "item", get_args(Role))
    origin = "supplied" if kind == "summary" else _one_of(data, "origin", _ORIGINS)
    author = _author(data)
    writers = [(author, origin), *((p["author"], p["origin"]) for p in parts if "author" in p)]
    for writer, how in writers:
        if how == "generated" and (role, writer["kind"]) != ("assistant", "model"):
            raise Misshapen("only a model in the assistant role generates")  # `generated-by-model`
    if kind == "summary" and data.get("cuts"):
        builder.summary(parts, author, time=when)
    elif kind == "summary":
        builder.summary(parts, author, before=builder.context(), sources=(), time=when)
    else:
        builder.turn(role, author, parts, origin=origin, time=when)


def _part(blocks: deque[Foreign | str], builder: Builder) -> Part:
    data = _next(blocks)
    if isinstance(data, str) or data["type"] != "tool_result":
        part = _plain_part(data, blocks, builder)
    else:
        content = [
            _plain_part(_next(blocks), blocks, builder) for _ in range(data.a_count("items"))
        ]
        if any(each["type"] not in ("text", "file") for each in content):
            raise Misshapen("a result holds more than text and files")
        part = builder.result(content, data.get("call", "no call"), error="error" in data)
    if not isinstance(data, str) and data.keys() & {"author", "origin"}:
        part["author"], part["origin"] = _author(data), _one_of(data, "origin", _ORIGINS)
    return part


def _plain_part(data: Foreign | str, blocks: deque[Foreign | str], builder: Builder) -> Part:
    """Any part but a result."""
    if isinstance(data, str):
        return as_text(data)
    kind = data["type"]
    if kind == "file":
        return file(name=data.get("name"), uri=data.get("uri"), media_type=data.get("media_type"))
    text = _next(blocks)
    if not isinstance(text, str):
        raise Misshapen("no quotation follows a caption")
    text = "\n".join(text.split("\n")[1:-1]) if data.get("fenced") else text
    if kind == "tool_call":
        return builder.call(data["name"], text, data["call"])
    return {"type": "reasoning" if kind == "reasoning" else "text", "text": text}


def _next(blocks: deque[Foreign | str]) -> Foreign | str:
    if not blocks:
        raise Misshapen("it ends before what a caption announces")
    return blocks.popleft()


def _author(data: Foreign) -> Author:
    if author := stated_author(data["author"]):
        return author
    raise Misshapen("`author` has no known `kind`")


def _one_of(data: Foreign, name: str, choices: tuple[_Choice, ...]) -> _Choice:
    for choice in choices:
        if data[name] == choice:
            return choice
    raise Misshapen(f"`{name}` is none of {', '.join(choices)}")

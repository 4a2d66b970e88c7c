"""Reads the Markdown that turnrec exports.

Every line of a message is quoted with `>`, so nothing that it says can pass for a delimiter. Each
heading or caption is for people, and has its facts in a comment on the next line.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import TypeVar, get_args

from turnrec._core.types import Author, Origin, Part, Role
from turnrec._formats.markdown.transcript import Transcript, describe
from turnrec._import import Builder, Foreign, Misshapen, as_text, file, members
from turnrec._import.facts import stated_author
from turnrec._import.foreign import parsed

MARK = "<!-- turnrec transcript -->"

_Word = TypeVar("_Word", bound=str)
COMMENT = re.compile(r"<!-- (\{.*\}) -->\s*$")


def read(transcript: Transcript, builder: Builder) -> None:
    lines = transcript.lines
    start = next(at for at, line in enumerate(lines) if line.strip() == MARK)
    describe(lines[:start], builder)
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
    for builder.line, facts, blocks in items:
        with builder.reading(what="turn", of=[facts, *blocks]):
            _item(facts, blocks, builder)


def _blocks(lines: list[str], start: int, builder: Builder) -> Iterator[tuple[int, Foreign | str]]:
    """Each comment's facts and each quotation's text, with its line."""
    for quoted, run in groupby(range(start, len(lines)), lambda at: lines[at][:1] == ">"):
        places = list(run)
        if quoted:
            said = (re.sub("^> ?", "", lines[at]).replace("\r> ", "\r") for at in places)
            yield places[0] + 1, "\n".join(said)
            continue
        for at in places:
            if comment := COMMENT.match(lines[at]):
                try:
                    yield at + 1, members(parsed(comment[1]))
                except Misshapen:
                    builder.lose("a damaged comment", at + 1, of=lines[at])
            elif lines[at].strip() and not COMMENT.match("".join(lines[at + 1 : at + 2])):
                builder.lose(
                    "a line that is not quoted with `>`, and so in no turn", at + 1, of=lines[at]
                )


def _item(facts: Foreign, blocks: deque[Foreign | str], builder: Builder) -> None:
    parts = []
    while blocks:
        parts.append(_part(blocks, builder))
    kind, when = facts["item"], facts.get("time")
    if kind == "gap":
        builder.gap(time=when)
        return
    seat: Role = "user" if kind == "summary" else _one_of(facts, "item", get_args(Role))
    origin = "supplied" if kind == "summary" else _origin(facts)
    author = _author(facts)
    writers = [(author, origin), *((p["author"], p["origin"]) for p in parts if "author" in p)]
    for writer, how in writers:
        if how == "generated" and (seat, writer["kind"]) != ("assistant", "model"):
            raise Misshapen("only a model in the assistant seat generates")  # `generated-by-model`
    if kind == "summary" and facts.get("cuts"):
        builder.summary(parts, author, time=when)
    elif kind == "summary":
        builder.summary(parts, author, before=builder.context(), sources=(), time=when)
    else:
        builder.turn(seat, author, parts, origin=origin, time=when)


def _part(blocks: deque[Foreign | str], builder: Builder) -> Part:
    facts = _next(blocks)
    if isinstance(facts, str) or facts["type"] != "tool_result":
        part = _simple(facts, blocks, builder)
    else:
        content = [_simple(_next(blocks), blocks, builder) for _ in range(facts.a_count("items"))]
        if any(each["type"] not in ("text", "file") for each in content):
            raise Misshapen("a result holds more than text and files")
        part = builder.result(content, facts.get("call", "no call"), error="error" in facts)
    if not isinstance(facts, str) and facts.keys() & {"author", "origin"}:
        part["author"], part["origin"] = _author(facts), _origin(facts)
    return part


def _simple(facts: Foreign | str, blocks: deque[Foreign | str], builder: Builder) -> Part:
    """Any part but a result."""
    if isinstance(facts, str):
        return as_text(facts)
    kind = facts["type"]
    if kind == "file":
        return file(
            name=facts.get("name"), uri=facts.get("uri"), media_type=facts.get("media_type")
        )
    words = _next(blocks)
    if not isinstance(words, str):
        raise Misshapen("no quotation follows a caption")
    words = "\n".join(words.split("\n")[1:-1]) if facts.get("fenced") else words
    if kind == "tool_call":
        return builder.call(facts["name"], words, facts["call"])
    return {"type": "reasoning" if kind == "reasoning" else "text", "text": words}


def _next(blocks: deque[Foreign | str]) -> Foreign | str:
    if not blocks:
        raise Misshapen("it ends before what a caption announces")
    return blocks.popleft()


def _author(facts: Foreign) -> Author:
    if author := stated_author(facts["author"]):
        return author
    raise Misshapen("`author` has no known `kind`")


def _origin(facts: Foreign) -> Origin:
    origin: Origin = _one_of(facts, "origin", get_args(Origin))
    return origin


def _one_of(facts: Foreign, name: str, words: tuple[_Word, ...]) -> _Word:
    for word in words:
        if facts[name] == word:
            return word
    raise Misshapen(f"`{name}` is none of {', '.join(words)}")

"""What the importers of agents' logs share."""

import re
from collections.abc import Iterable, Sequence

from turnrec._core.types import Author, Entry, Part, Tool, Usage
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by
from turnrec._history.vendor import raw_json
from turnrec._import.builder import Builder
from turnrec._import.facts import as_text, safe
from turnrec._import.foreign import string
from turnrec._import.original import Original, unpacked_name

BOOKKEEPING = "row of bookkeeping that no model read"  # For `Builder.set_aside`.
# For `Builder.lose`. Stored records have these kinds, and `show` counts them.
NO_SUBAGENT = "sub-agent whose file is not beside the log"
UNREAD_SUBAGENT = "sub-agent whose file cannot be read"
DEEP_SUBAGENT = "sub-agent that is nested too deep"

Piece = tuple[Author, Part]
Span = tuple[int, int, Author]  # A stretch of a text, and who wrote it.

# A tagged block, or a header of two or more lines such as `Last run: never` and a blank line.
_OPENING_MARKUP = re.compile(
    r"\s*+(?:<([\w.:-]++)(?:\s[^<>]*+)?>(?s:.*?)</\1>|(?:[A-Z][\w -]{0,30}: .*\n){2,}+\r?\n)\s*"
)
_CLOSING_TAG = re.compile(r"</([\w.:-]++)>\s*")


def name_of(file: Original) -> str:
    """The key by which `Original.relatives` finds a file of a known name, packed or not."""
    return unpacked_name(file.basename)


def unknown(what: str, type: object) -> str:
    """The kind of loss for a row or block that nobody has seen yet."""
    return f"{what} of the unknown type {raw_json(type)[:60]}"


def cut(part: Part, spans: Iterable[Span]) -> list[Piece]:
    """Splits a text part at the spans, which are in order. What lies between is the harness's."""
    text, at, pieces = part["text"], 0, list[Piece]()
    for start, end, author in spans:
        if text[start:end].strip() or end - start == len(text):
            if at < start:
                pieces.append((HARNESS, as_text(text[at:start])))
            pieces.append((author, {**part, "text": text[start:end]}))
            at, part = end, as_text("")  # Only the first piece keeps the vendor data.
    if at < len(text) or not pieces:
        pieces.append((HARNESS, {**part, "text": text[at:]}))
    return pieces


def typed_spans(text: str, speaker: Author, start: int = 0) -> list[Span]:
    """Who wrote the text from `start` on, which the log gives as the speaker's input.

    Apps put tagged blocks and headers around what the user typed, and the user may type them too.
    So the author of such markup is unknown (`nothing-invented`).
    """
    first, last = start, len(text)
    if speaker == HUMAN:
        while markup := _OPENING_MARKUP.match(text, first):
            first = markup.end()
        while (block := _closing_block(text, first, last)) is not None:
            last = block
    spans = [(start, first, UNKNOWN), (first, last, speaker), (last, len(text), UNKNOWN)]
    return [span for span in spans if span[0] < span[1]] or [(start, start, speaker)]


def _closing_block(text: str, start: int, end: int) -> int | None:
    """The index of the line feed before a tagged block that ends this stretch of the text."""
    tag = _CLOSING_TAG.fullmatch(text, max(start, text.rfind("</", start, end)), end)
    at = text.rfind(f"\n<{tag[1]}", start, end) if tag else -1
    return at if at >= 0 else None


def cut_off(result: Part, start: int, typed: Iterable[tuple[int, int]]) -> list[Piece]:
    """Ends a result's first text at `start`, if the user's words stand after it, at `typed`.

    A result has one author, so the rest is given back, to follow in a user turn.
    """
    text = result["content"][0]["text"]
    spans = [(a - start, b - start, HUMAN) for a, b in typed if text[a:b].strip()]
    if not spans:
        return []
    result["content"][0]["text"] = text[:start]
    return cut(as_text(text[start:]), spans)


def attributed(pieces: Sequence[Piece], author: Author | None = None) -> tuple[Author, list[Part]]:
    """A turn's author and parts. What others put beside that author's words is marked.

    A shell command with its output is the tool's turn, and so is nobody's request.
    """
    authors = [each for each, _ in pieces if each != HARNESS] or [HARNESS if pieces else UNKNOWN]
    known = next((each for each in authors if each != UNKNOWN), UNKNOWN)
    main = author or (TOOL if TOOL in authors else known)
    return main, [part if each == main else by(each, part) for each, part in pieces]


def keep(entry: Entry, **facts: object) -> None:
    """Adds to an entry's foreign data, but for what is None."""
    if given := {name: safe(value) for name, value in facts.items() if value is not None}:
        entry.setdefault("meta", {}).setdefault("original", {}).update(given)


def count(entry: Entry, usage: Usage | None, *, copied: bool) -> None:
    """Gives a response its usage. A copy's is counted where it first stood, so it goes in meta."""
    if copied:
        keep(entry, copied_usage=usage)
    elif usage:
        entry["usage"] = usage


def declaration(name: object, description: object, schema: object) -> Tool:
    tool: Tool = {"name": string(name) or ""}
    if known := string(description):
        tool["description"] = known
    if schema is not None:
        tool["schema"] = raw_json(schema)
    return tool


class SystemPrompts:
    """An agent sends one system prompt, first in every request, and may change it on the way."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._in_force: dict[str | None, list[str]] = {None: []}

    def at(self, node: str | None) -> list[str]:
        """The system turn that is in force at a node, if there is one."""
        below = []
        while node is not None and node not in self._in_force:
            below.append(node)
            node = self._builder.entries[node]["parent"]
        self._in_force.update(dict.fromkeys(below, self._in_force[node]))
        return self._in_force[node]

    def set(self, parts: list[Part], parent: str | None, time: object = None) -> str | None:
        """Puts a prompt in force, unless it is already. Gives the parent of what follows."""
        builder, old = self._builder, self.at(parent)
        if not parts or (old and builder.entries[old[0]]["parts"] == parts):
            return parent
        if old:
            id = builder.replace(old[0], parts, parent=parent, time=time)
        else:
            id = builder.turn("system", HARNESS, parts, parent=parent, time=time)
        self._in_force[id] = [id]
        if old or parent is None:
            return id
        return builder.trim([id, *builder.context(parent)], parent=id)

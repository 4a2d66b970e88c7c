"""What the importers of agents' logs share."""

import re
from collections.abc import Iterable, Sequence

from turnrec._core.types import Author, Entry, Part, Tool, Usage
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by, text
from turnrec._history.vendor import raw_json
from turnrec._import.builder import Builder
from turnrec._import.facts import safe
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
    """A text as a part for each span, in order. What lies between is the harness's."""
    words, at, pieces = part["text"], 0, list[Piece]()
    for start, end, author in spans:
        if words[start:end].strip() or end - start == len(words):
            pieces += [(HARNESS, text(words[at:start]))] if at < start else []
            pieces.append((author, {**part, "text": words[start:end]}))
            at, part = end, text("")  # Its vendor data goes back once.
    if at < len(words) or not pieces:
        pieces.append((HARNESS, {**part, "text": words[at:]}))
    return pieces


def typed_spans(words: str, speaker: Author, start: int = 0) -> list[Span]:
    """Who wrote the text from `start` on, which the log gives as the speaker's input.

    Apps put tagged blocks and headers around what a person typed, and a person may type them too.
    So the author of such markup is unknown (`nothing-invented`).
    """
    first, last = start, len(words)
    if speaker == HUMAN:
        while markup := _OPENING_MARKUP.match(words, first):
            first = markup.end()
        while (block := _closing_block(words, first, last)) is not None:
            last = block
    spans = [(start, first, UNKNOWN), (first, last, speaker), (last, len(words), UNKNOWN)]
    return [span for span in spans if span[0] < span[1]] or [(start, start, speaker)]


def _closing_block(words: str, start: int, end: int) -> int | None:
    """The place of the line feed before a tagged block that ends this stretch of the text."""
    tag = _CLOSING_TAG.fullmatch(words, max(start, words.rfind("</", start, end)), end)
    at = words.rfind(f"\n<{tag[1]}", start, end) if tag else -1
    return at if at >= 0 else None


def cut_off(result: Part, start: int, places: Iterable[tuple[int, int]]) -> list[Piece]:
    """Ends a result's first text at `start`, if the person's words stand at `places` after that.

    A result has one author, so the rest is given back, to follow in a user turn.
    """
    words = result["content"][0]["text"]
    spans = [(a - start, b - start, HUMAN) for a, b in places if words[a:b].strip()]
    if not spans:
        return []
    result["content"][0]["text"] = words[:start]
    return cut(text(words[start:]), spans)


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

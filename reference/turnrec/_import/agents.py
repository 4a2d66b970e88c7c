"""What the importers of agents' logs share."""

import re
from collections.abc import Iterable, Sequence

from turnrec._core.types import Author, Entry, Part, Tool, Usage
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, with_author
from turnrec._history.vendor import raw_json
from turnrec._import.builder import Builder
from turnrec._import.facts import as_text, safe
from turnrec._import.foreign import string
from turnrec._import.losses import Loss, Losses
from turnrec._import.original import Original, unpacked_name

BOOKKEEPING = "row of bookkeeping that no model read"  # For `Builder.set_aside`.
# For `Builder.lose`. Stored records have these kinds, and `show` counts them.
NO_SUBAGENT = "sub-agent whose file is not beside the log"
UNREAD_SUBAGENT = "sub-agent whose file cannot be read"
DEEP_SUBAGENT = "sub-agent that is nested too deep"

AuthoredPart = tuple[Author, Part]
Span = tuple[int, int, Author]  # The start and end of a substring, and who wrote it.

# A tag such as `<beat n="1"/>`, or a comment, on one line.
_LONE_TAG = r"<[\w.:-]++(?:\s[^<>\n]*)?/>|<!--[^<>\n]*-->"
# That, a tagged block, or two or more lines such as `Last run: never` and a blank line.
_OPENING_MARKUP = re.compile(
    r"\s*+(?:<([\w.:-]++)(?:\s[^<>]*+)?>(?s:.*?)</\1>"
    rf"|{_LONE_TAG}|(?:[A-Z][\w -]{{0,30}}: .*\n){{2,}}+\r?\n)\s*"
)
# A line such as `[SYSTEM NOTICE]` does not show how much of the text below belongs to it.
_BANNER = re.compile(r"\s*+\[(?!Image #|Pasted )[A-Za-z][^\[\]\n]{2,200}\] *(?:\r?\n|\Z)")
_CLOSING_LONE_TAG = re.compile(rf"\n(?:{_LONE_TAG})\s*")
_UNREAD_ROW = re.compile(r"^unreadable (?:row|message|part):| of the unknown type ")
_CLOSING_TAG = re.compile(r"</([\w.:-]++)>\s*")


def unpacked_basename(file: Original) -> str:
    """The key by which `Original.relatives` finds a file of a known name, packed or not."""
    return unpacked_name(file.basename)


def unknown_type(what: str, type: object) -> str:
    """The kind of loss for a row or block of an unknown type."""
    return f"{what} of the unknown type {raw_json(type)[:60]}"


def unread_rows(losses: Losses) -> list[Loss]:
    """The losses of rows, or pieces of them, whose effect on the agent's history is not known."""
    return [loss for kind, loss in losses.items() if _UNREAD_ROW.search(kind)]


def split_text(part: Part, spans: Iterable[Span]) -> list[AuthoredPart]:
    """Splits a text part by author. The spans are in order, and the harness wrote the rest."""
    text, at, pieces = part["text"], 0, list[AuthoredPart]()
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
    """The authors of `text[start:]`, which the log attributes to `speaker`.

    Apps put tagged blocks and headers around what the user typed, and the user may type them too.
    So the author of such markup is unknown (`nothing-invented`).
    """
    first, last = start, len(text)
    if speaker == HUMAN:
        while markup := _OPENING_MARKUP.match(text, first):
            first = markup.end()
        if _BANNER.match(text, first):
            first = last
        while (block := _closing_block(text, first, last)) is not None:
            last = block
    spans = [(start, first, UNKNOWN), (first, last, speaker), (last, len(text), UNKNOWN)]
    return [span for span in spans if span[0] < span[1]] or [(start, start, speaker)]


def _closing_block(text: str, start: int, end: int) -> int | None:
    """The index of the line feed before a tagged block that ends `text[start:end]`."""
    at = text.rfind("\n<", start, end)
    if at >= 0 and _CLOSING_LONE_TAG.fullmatch(text, at, end):
        return at
    tag = _CLOSING_TAG.fullmatch(text, max(start, text.rfind("</", start, end)), end)
    at = text.rfind(f"\n<{tag[1]}", start, end) if tag else -1
    return at if at >= 0 else None


def split_off_typed(
    result: Part, start: int, typed: Iterable[tuple[int, int]]
) -> list[AuthoredPart]:
    """Truncates a result's first text at `start`, if the user typed any of the spans `typed`.

    Returns the removed text, split by author. It belongs in a user turn, since a result has one
    author.
    """
    text = result["content"][0]["text"]
    spans = [(a - start, b - start, HUMAN) for a, b in typed if text[a:b].strip()]
    if not spans:
        return []
    result["content"][0]["text"] = text[:start]
    return split_text(as_text(text[start:]), spans)


def attributed(
    pieces: Sequence[AuthoredPart], author: Author | None = None
) -> tuple[Author, list[Part]]:
    """A turn's author and parts. A part by anyone else gets its own `author`.

    A shell command with its output is the tool's turn, so that it does not count as a request.
    """
    authors = [each for each, _ in pieces if each != HARNESS] or [HARNESS if pieces else UNKNOWN]
    known = next((each for each in authors if each != UNKNOWN), UNKNOWN)
    main = author or (TOOL if TOOL in authors else known)
    return main, [part if each == main else with_author(each, part) for each, part in pieces]


def add_meta(entry: Entry, **facts: object) -> None:
    """Adds the arguments that are not None to the entry's `meta.original`."""
    if given := {name: safe(value) for name, value in facts.items() if value is not None}:
        entry.setdefault("meta", {}).setdefault("original", {}).update(given)


def set_usage(entry: Entry, usage: Usage | None, *, copied: bool) -> None:
    """Sets a response's `usage`. A copy's goes in `meta`, so that no token counts twice."""
    if copied:
        add_meta(entry, copied_usage=usage)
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
    """Tracks an agent's system prompt, which starts every request and may change in a session."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._prompt_at: dict[str | None, list[str]] = {None: []}

    def at(self, node: str | None) -> list[str]:
        """The id of the system turn that applies at a node, as a list of one or none."""
        path = []
        while node is not None and node not in self._prompt_at:
            path.append(node)
            node = self._builder.entries[node]["parent"]
        self._prompt_at.update(dict.fromkeys(path, self._prompt_at[node]))
        return self._prompt_at[node]

    def set(self, parts: list[Part], parent: str | None, time: object = None) -> str | None:
        """Adds a system turn after `parent`, if the prompt has changed. Returns the next parent."""
        if not parts:
            return parent
        builder, old = self._builder, self.at(parent)
        if old and builder.entries[old[0]]["parts"] == parts:
            return parent
        if old:
            id = builder.replace(old[0], parts, parent=parent, time=time)
        else:
            id = builder.turn("system", HARNESS, parts, parent=parent, time=time)
        self._prompt_at[id] = [id]
        if old or parent is None:
            return id
        return builder.trim([id, *builder.context(parent)], parent=id)

"""Finding a pattern within a unit, and taking its matches out."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from turnrec._core.parts import REDACTED
from turnrec._core.types import Part
from turnrec._edit import texts


class Finder(Protocol):
    def finditer(self, text: str, /) -> Iterator[re.Match[str]]: ...


Patterns = Sequence[Finder]
Spans = list[tuple[int, int]]

_BY_HARNESS: Any = {"author": {"kind": "harness"}, "origin": "supplied"}
_JSON_SCALAR = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"|([^\s"\[\]{},:]+)'


def spans(text: str, patterns: Patterns, levels: int = texts.MOST_LEVELS) -> Spans:
    """Where the patterns match, as the text stands or with its JSON escapes decoded."""
    found = [m.span() for pattern in patterns for m in pattern.finditer(text) if m[0]]
    if levels and "\\" in text:
        decoded = texts.unescaped(text)
        if decoded != text and (inner := spans(decoded, patterns, levels - 1)):
            # Each escape, and each other character, gives one character of the decoded text.
            starts = [*(m.start() for m in re.finditer(f"(?s){texts.ESCAPE}|.", text)), len(text)]
            found += [(starts[start], starts[end]) for start, end in inner]
    return _merged(found)


def _merged(found: Spans) -> Spans:
    merged: Spans = []
    for start, end in sorted(found):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _within(found: Spans, start: int, end: int) -> Spans:
    """What merged spans cover of a stretch of the text, counted from its start."""
    first = bisect_right(found, start, key=lambda span: span[1])
    last = bisect_left(found, end, key=lambda span: span[0])
    cut = ((max(a, start) - start, min(b, end) - start) for a, b in found[first:last])
    return [(a, b) for a, b in cut if a < b]


def in_value(value: Any, patterns: Patterns) -> bool:
    return any(spans(text, patterns) for text in texts.of_value(value))


def in_meta(meta: dict[str, Any], patterns: Patterns) -> bool:
    return any(spans(text, patterns) for text in texts.of_meta(meta))


def in_part(part: Any, patterns: Patterns) -> bool:
    return any(spans(text, patterns) for text in texts.of_part(part))


def matching_parts(parts: Sequence[Part], patterns: Patterns) -> dict[int, Spans]:
    """The parts that match, by index, each with the spans of its own `text` if it is a text part.

    Neighbouring text parts are searched as one too, since citations split a reply anywhere.
    """
    found: dict[int, Spans] = {}
    run: list[int] = []
    for index, part in enumerate([*parts, Part(type="end")]):
        if in_part(part, patterns):
            found[index] = []
        if part["type"] == "text" and "text" in part:
            run.append(index)
            continue
        joined, offset = spans("".join(parts[each]["text"] for each in run), patterns), 0
        for each in run:
            size = len(text := parts[each]["text"])
            own = spans(text, patterns) if each in found else []
            if own := _merged(own + _within(joined, offset, offset + size)):
                found[each] = own
            offset += size
        run = []
    return found


def cleaned(part: Part, patterns: Patterns, text_spans: Spans) -> list[Part]:
    """What stands for a matching part in a replacement: all of it but the matches."""
    kept: Any = {name: value for name, value in part.items() if name not in ("opaque", "vendor")}
    if part["type"] == "text":
        pieces: list[Part] = []
        position = 0
        for start, end in [*text_spans, (len(part["text"]), -1)]:
            if start > position:
                pieces.append({**kept, "text": part["text"][position:start]})  # type: ignore[typeddict-item]
            if end > position and (start > position or not pieces):
                pieces.append(_mark())
            position = max(position, end)
    elif part["type"] in ("reasoning", "tool_call", "tool_result", "tools"):
        if "vendor" in part and not in_value(part["vendor"]["data"], patterns):
            kept["vendor"] = part["vendor"]
        pieces = [_clean_members(kept, patterns) | _BY_HARNESS]
    else:
        return blank(part)
    # A member of a later version, say, may still hold the text.
    unknown = {k: v for k, v in kept.items() if k not in Part.__annotations__}
    return blank(part) if unknown and in_value(unknown, patterns) else pieces


def blank(part: Part) -> list[Part]:
    """What stands for a part of which nothing is kept. A call still meets its results."""
    if part["type"] == "tool_call":
        return [
            {"type": "tool_call", "call": part["call"], "name": "redacted", "arguments": "{}"}
            | _BY_HARNESS
        ]
    if part["type"] == "tool_result":
        call = {"call": part["call"]} if "call" in part else {}
        return [
            {"type": "tool_result", **call, "content": [{"type": "text", "text": REDACTED}]}
            | _BY_HARNESS
        ]
    return [_mark()]


def _mark() -> Part:
    mark: Part = {"type": "text", "text": REDACTED} | _BY_HARNESS
    return mark


def _clean_members(value: dict[str, Any], patterns: Patterns) -> Any:
    clean = {}
    for name, member in value.items():
        if name == "content":
            member = _clean_content(member, patterns)
        elif name == "tools":
            member = [_clean_members(tool, patterns) for tool in member]
        elif name in ("arguments", "schema"):
            member = _clean_json(member, patterns)
        elif name in ("text", "name", "description"):
            member = _marked(member, spans(member, patterns))
        elif in_part({"type": "other", name: member}, patterns):
            continue  # `vendor`, or a member of a later version.
        clean[name] = member
    return clean


def _clean_content(pieces: list[Any], patterns: Patterns) -> list[Any]:
    clean = pieces.copy()
    for index, found in matching_parts(pieces, patterns).items():
        text = _marked(pieces[index]["text"], found) if found else REDACTED
        clean[index] = {"type": "text", "text": text}
    return clean


def _marked(text: str, found: Spans) -> str:
    pieces, position = [], 0
    for start, end in found:
        pieces += [text[position:start], REDACTED]
        position = end
    return "".join(pieces) + text[position:]


def _clean_json(text: str, patterns: Patterns) -> str:
    """Takes out all that a match covers but the punctuation, so that JSON stays JSON."""
    if not _is_json(text):
        return _marked(text, spans(text, patterns))
    found = _merged([span for pattern in patterns for span in _spans_in_json(text, pattern)])

    def clean(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        own = _merged(_within(found, *match.span(group)) + spans(match[group], patterns))
        if not own:
            return match[0]
        string = f'"{_marked(match[group], own)}"'
        return string if _is_json(string) else f'"{REDACTED}"'  # A match may cut an escape in two.

    return re.sub(_JSON_SCALAR, clean, text)


def _spans_in_json(text: str, pattern: Finder) -> Spans:
    r"""A match within a member's value ends with it, or `sk-\S+` would take all later members."""
    found: Spans = []
    pieces, position = [], 0
    for match in re.finditer(rf"(:\s*)?(?:{_JSON_SCALAR})", text):
        offset = match.start(2)
        for start, end in spans(match[2], [pattern]) if match[1] and match[2] else ():
            found.append((offset + start, offset + end))
            pieces += [text[position : offset + start], "\0" * (end - start)]
            position = offset + end
    return found + spans("".join(pieces) + text[position:], [pattern])


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True

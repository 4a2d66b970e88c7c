"""Finding a pattern within a unit, and taking its matches out."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from turnrec._core.types import Entry, Part
from turnrec._edit import escapes, texts, tokens
from turnrec._edit.literals import LEAST, Literals
from turnrec._edit.tokens import Spans as Spans
from turnrec._edit.tokens import merged
from turnrec._history.known import known
from turnrec._history.parts import REDACTED, without


class Finder(Protocol):
    def finditer(self, text: str, /) -> Iterator[re.Match[str]]: ...


Patterns = Sequence[Finder]

_BY_HARNESS: Any = {"author": {"kind": "harness"}, "origin": "supplied"}
_JSON_SCALAR = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"|([^\s"\[\]{},:]+)'
# In characters: the least that is taken for a secret by itself, within a longer match.
_SHORTEST_KEY = 8


def spans(text: str, patterns: Patterns) -> Spans:
    """Where the patterns match, each match with the whole of the tokens that it starts and ends in.

    The text is searched as it stands, without each layer of its escapes, and within base64 and hex.
    """
    return _search(text, patterns)[0]


def _search(text: str, patterns: Patterns) -> tuple[Spans, set[str]]:
    """The spans in the text, and what they hold once it is decoded."""
    if not patterns:
        return [], set()
    steps = escapes.unescaped(text)
    percent = escapes.percent_decoded(steps[-1].text if steps else text)
    if percent.text != percent.source:
        steps.append(percent)
    found, matched = _matches(text, patterns), set[str]()
    # `Literals` knows its strings without their escapes too, so it is spared the steps between.
    expressions = [pattern for pattern in patterns if not isinstance(pattern, Literals)]
    hidden: list[Spans] = []
    for step in steps:
        # A match may lie within an escape sequence, as in the address of a terminal's link.
        inside = [span for span in found if not step.text[slice(*step.in_text(span))]]
        hidden.append(tokens.widened(step.source, inside))
        matched.update(step.source[start:end] for start, end in hidden[-1])
        found = [(start, end) for start, end in map(step.in_text, found) if start < end]
        found += _matches(step.text, patterns if step is steps[-1] else expressions)
    plain = percent.text
    matched.update(_keys_in(plain, found))
    found = tokens.widened(plain, found)
    for span in found:
        # A password may hold what only looks like percent-encoding.
        matched |= {plain[slice(*span)], percent.source[slice(*percent.in_source(span))]}
    for span, decoded in escapes.encoded_texts(plain):
        inner_spans, inner_texts = _search(decoded, patterns)
        if inner_spans:
            found.append(span)
            matched |= inner_texts
    found = tokens.widened(plain, found)
    for step in reversed(steps):
        found = [*map(step.in_source, found), *hidden.pop()]
    return merged(found), matched


def _matches(text: str, patterns: Patterns) -> Spans:
    return merged([m.span() for pattern in patterns for m in pattern.finditer(text) if m[0]])


def _keys_in(text: str, found: Spans) -> Iterator[str]:
    """The secret itself, where a match or its token holds more: `Bearer KEY`, `-pPASSWORD`."""
    for start, end in merged(found):
        if end - start >= LEAST and not tokens.is_whole(text, start, len(text)):
            yield text[start:end]
        match = text[start:end]
        keys = [
            piece.span()
            for piece in tokens.PIECE.finditer(match)
            if len(piece[0]) >= _SHORTEST_KEY
            and tokens.mixes_letters_and_digits(piece[0])
            and tokens.is_whole(text, start + piece.start(), start + piece.end())
        ]
        yield from (match[first:last] for first, last in tokens.widened(match, keys))


def matched_in(found: Iterable[str], patterns: Patterns) -> set[str]:
    """The whole tokens that the patterns match in the texts, without escapes or colour codes."""
    matched: set[str] = set()
    for text in set(found):
        own = _search(text, patterns)[1]
        if own and _is_json_container(text):
            own = {each for pattern in patterns for each in _search_json(text, pattern)[1]}
        matched.update(each.strip() for each in own)
    return matched - {""}


def matched_texts(record: Iterable[Entry], patterns: Patterns) -> set[str]:
    """The same for all units of a record."""
    return {text for entry in record for text in matched_in(texts.of_entry(entry), patterns)}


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
            if own := merged(own + _within(joined, offset, offset + size)):
                found[each] = own
            offset += size
        run = []
    return found


def cleaned(part: Part, patterns: Patterns, text_spans: Spans) -> list[Part]:
    """What stands for a matching part in a replacement: all that 1.0 defines but the matches."""
    part = known(part) or {"type": "other"}
    kept: Any = without(part, "opaque", "vendor")
    if part["type"] == "text" and "text" in part:
        pieces: list[Part] = []
        position = 0
        for start, end in [*text_spans, (len(part["text"]), -1)]:
            if start > position:
                pieces.append({**kept, "text": part["text"][position:start]})  # type: ignore[typeddict-item]
            if end > position and (start > position or not pieces):
                pieces.append(_mark())
            position = max(position, end)
        return pieces
    if part["type"] in ("reasoning", "tool_call", "tool_result", "tools"):
        return [_clean_members(without(part, "opaque"), patterns) | _BY_HARNESS]
    return blank(part)


def cleaned_value(value: Any, patterns: Patterns) -> Any:
    """A copy of a JSON value, with `[redacted]` for each match in its strings and keys."""
    if isinstance(value, str):
        found = spans(value, patterns)
        if found and _is_json_container(value):
            return _clean_json(value, patterns)
        return _marked(value, found)
    if isinstance(value, list):
        return [cleaned_value(each, patterns) for each in value]
    if not isinstance(value, dict):
        return value
    clean: dict[str, Any] = {}
    for key, member in value.items():
        name = cleaned_value(key, patterns)
        if name != key and (name in clean or name in value):
            name += f" {len(clean) + 1}"  # Two keys must not become one.
        clean[name] = cleaned_value(member, patterns)
    return clean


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


def _clean_members(value: Mapping[str, Any], patterns: Patterns) -> Any:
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
        elif name == "vendor" and in_value(member["data"], patterns):
            continue
        clean[name] = member
    return clean


def _clean_content(pieces: list[Any], patterns: Patterns) -> list[Any]:
    clean = [without(piece, "sha256") for piece in pieces]  # The file may be what matched.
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
    found = merged([span for pattern in patterns for span in _search_json(text, pattern)[0]])

    def clean(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        own = merged(_within(found, *match.span(group)) + spans(match[group], patterns))
        if not own:
            return match[0]
        string = f'"{_marked(match[group], own)}"'
        return string if _is_json(string) else f'"{REDACTED}"'  # A match may cut an escape in two.

    return re.sub(_JSON_SCALAR, clean, text)


def _search_json(text: str, pattern: Finder) -> tuple[Spans, set[str]]:
    r"""A match within a member's value ends with it, or `sk-\S+` would take all later members."""
    found: Spans = []
    matched: set[str] = set()
    pieces, position = [], 0
    for match in re.finditer(rf"(:\s*)?(?:{_JSON_SCALAR})", text):
        if not (match[1] and match[2]):
            continue
        offset = match.start(2)
        own_spans, own_texts = _search(match[2], [pattern])
        matched |= own_texts
        for start, end in own_spans:
            found.append((offset + start, offset + end))
            pieces += [text[position : offset + start], "\0" * (end - start)]
            position = offset + end
    other_spans, other_texts = _search("".join(pieces) + text[position:], [pattern])
    return found + other_spans, matched | other_texts


def _is_json_container(text: str) -> bool:
    return text.startswith(("{", "[")) and _is_json(text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True

"""Makes cleaned copies of parts and JSON values, which have `[redacted]` for each match."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from turnrec._core.digests import redacted_part
from turnrec._core.known import known
from turnrec._core.text import some
from turnrec._core.types import Entry, Part
from turnrec._edit import search
from turnrec._edit.search import Patterns
from turnrec._edit.tokens import Spans, merged
from turnrec._files.compose import salted
from turnrec._history.parts import HARNESS, REDACTED, only, parts_of, seat, with_author, without


class Cleaner:
    """Appends new entries as `redact --keep-rest` would leave them, without storing `strings`.

    Pass each entry to `Cleaner.add`, and call `finish` after the last. The callback `add` appends
    one entry, and returns it with its id.
    """

    def __init__(self, strings: Iterable[str], add: Callable[[Entry], Entry]) -> None:
        self._strings, self._add = set(strings), add
        self._replacements: list[tuple[Entry, list[Part]]] = []
        self._thread_ends: dict[str | None, str] = {}
        self._changed: list[str] = []

    @cached_property
    def _patterns(self) -> Patterns:
        return search.finders(self._strings)

    def add(self, entry: Entry, also: Patterns = ()) -> Entry:
        """Appends the entry with its matching parts redacted. `also` has further patterns."""
        patterns = [*self._patterns, *also] if self._strings else also
        if not patterns:
            return self._add(entry)
        clean, parts = entry.copy(), parts_of(entry)
        if "meta" in entry:
            clean["meta"] = cleaned_value(entry["meta"], patterns)
        cleaned_parts: list[Part] = []
        if matches := search.matching_parts(parts, patterns):
            clean["parts"] = [
                _redacted_without_salt(p) if n in matches else p for n, p in enumerate(parts)
            ]
            for n, part in enumerate(parts):
                cleaned_parts += cleaned(part, patterns, matches[n]) if n in matches else [part]
        added = self._add(clean)
        if cleaned_parts:
            self._replacements.append((added, cleaned_parts))
        if clean != entry:
            self._changed.append(added["id"])
        if "parent" in added:
            self._thread_ends[added.get("thread")] = added["id"]
        return added

    def finish(self) -> list[str]:
        """Appends a cleaned replacement for each entry that had a match. Returns any warning."""
        add_replacements(self._replacements, self._thread_ends, self._add)
        if not self._changed:
            return []
        return [
            f"text that was redacted, or may have been, was held back from {some(self._changed)}"
        ]


def add_replacements(
    replaced: Iterable[tuple[Entry, list[Part]]],
    thread_ends: dict[str | None, str],
    add: Callable[[Entry], Entry],
) -> dict[str, str]:
    """Calls `add` with a replacement for each entry and its new parts. Maps old ids to new ones.

    A replacement in a thread follows that thread's last node, whose id is in `thread_ends`.
    """
    ids = {}
    for old, parts in replaced:
        turn = replacement(old, parts)
        if thread := old.get("thread"):
            turn |= {"parent": thread_ends[thread], "thread": thread}
        ids[old["id"]] = thread_ends[thread] = add(turn)["id"]
    return ids


def replacement(old: Entry, parts: list[Part]) -> Entry:
    """A turn that replaces `old`. It has no id or parent yet."""
    turn: Entry = {"type": "turn", "replaces": old["id"], "role": seat(old)}
    return {**turn, "author": old["author"], "origin": "supplied", "parts": parts}


def _redacted_without_salt(part: Part) -> Part:
    """The part in redacted form. Its salt is kept nowhere, so its digest tells nothing."""
    kept: Part = redacted_part(salted(only(part, "type", "author", "origin", "call")))
    return kept


def cleaned(part: Part, patterns: Patterns, text_spans: Spans) -> list[Part]:
    """A matching part for a replacement: its 1.0 members, with `[redacted]` for each match."""
    part = known(part) or {"type": "other"}
    if part["type"] == "text" and "text" in part:
        pieces: list[Any] = []
        for index, text in enumerate(_between(part["text"], text_spans)):
            if index:
                pieces.append(_marker())
            if text:
                pieces.append({**without(part, "opaque", "vendor"), "text": text})
        return pieces
    if part["type"] in ("reasoning", "tool_call", "tool_result", "tools"):
        return [with_author(HARNESS, _clean_members(without(part, "opaque"), patterns))]
    return placeholder(part)


def cleaned_value(value: Any, patterns: Patterns) -> Any:
    """A copy of a JSON value, with `[redacted]` for each match in its strings and keys."""
    if isinstance(value, str):
        found = search.spans(value, patterns)
        if found and search.is_json_container(value):
            return _clean_json(value, patterns)
        return _with_markers(value, found)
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


def placeholder(part: Part) -> list[Part]:
    """A `[redacted]` stand-in for a whole part. A call and its results keep their call id."""
    ids: Part = only(part, "type", "call")
    if part["type"] == "tool_call":
        return [with_author(HARNESS, {**ids, "name": "redacted", "arguments": "{}"})]
    if part["type"] == "tool_result":
        return [with_author(HARNESS, {**ids, "content": [{"type": "text", "text": REDACTED}]})]
    return [_marker()]


def _marker() -> Part:
    return with_author(HARNESS, {"type": "text", "text": REDACTED})


def _clean_members(value: Mapping[str, Any], patterns: Patterns) -> Any:
    """A cleaned copy of a part or a tool. Its type and call id stay as they are."""
    clean = {}
    for name, member in value.items():
        if name == "content":
            member = _clean_content(member, patterns)
        elif name == "tools":
            member = [_clean_members(tool, patterns) for tool in member]
        elif name in ("arguments", "schema"):
            member = _clean_json(member, patterns)
        elif name in ("text", "name", "description"):
            member = _with_markers(member, search.spans(member, patterns))
        elif name == "vendor" and search.spans(member["data"], patterns):
            continue
        clean[name] = member
    return clean


def _clean_content(items: list[Any], patterns: Patterns) -> list[Any]:
    clean = [without(item, "sha256") for item in items]  # The file may be what matched.
    for index, found in search.matching_parts(items, patterns).items():
        text = _with_markers(items[index]["text"], found) if found else REDACTED
        clean[index] = {"type": "text", "text": text}
    return clean


def _between(text: str, found: Spans) -> list[str]:
    """The text before, between and after the merged spans."""
    starts = [0, *(end for _, end in found)]
    ends = [*(start for start, _ in found), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _with_markers(text: str, found: Spans) -> str:
    return REDACTED.join(_between(text, found))


def _clean_json(text: str, patterns: Patterns) -> str:
    """Takes out all that a match covers but the punctuation, so that JSON stays JSON."""
    if not search.is_json(text):
        return _with_markers(text, search.spans(text, patterns))
    found = merged([span for pattern in patterns for span in search.search_json(text, pattern)[0]])

    def clean(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        own = merged(
            search.clipped(found, *match.span(group)) + search.spans(match[group], patterns)
        )
        if not own:
            return match[0]
        string = f'"{_with_markers(match[group], own)}"'
        # A match may cut an escape in two.
        return string if search.is_json(string) else f'"{REDACTED}"'

    return re.sub(search.JSON_SCALAR, clean, text)

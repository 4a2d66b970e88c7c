"""What an item says, in a form that survives an export, an agent's rewriting and an import."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from turnrec._core.parts import SYSTEM, parts_of, seat
from turnrec._core.types import Entry, Part
from turnrec._render import wording
from turnrec._render.tools import INPUT

Channel = Literal["said", "reply", "call", "result", "file", "tools"]

_SEATS: dict[str, Channel] = {"assistant": "reply", "tool": "result"}
_TYPES: dict[str, Channel] = {
    "tool_call": "call",
    "tool_result": "result",
    "file": "file",
    "tools": "tools",
}


class Atom(NamedTuple):
    """A part, or a stretch of its text. A format keeps the order of atoms only within a channel."""

    channel: Channel
    key: str | None  # None if the part is redacted.
    part: Part
    frame: wording.Frame | None = None
    words: str = ""  # Of a text.


def squeezed(words: str) -> str:
    """Without white space, which formats add and strip."""
    return "".join(_mended(words).split())


def _mended(words: str) -> str:
    """With surrogates as an import mends them."""
    if words.isascii():
        return words
    return words.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def words_of(part: Part) -> str:
    if part["type"] == "tool_result":
        return "\n".join(each.get("text", "") for each in part.get("content", ()))
    return part.get("text") or part.get("arguments", "")


def atoms(item: Entry) -> list[Atom]:
    """Reasoning has none, since few formats carry it."""
    channel = _SEATS.get(seat(item), "said")
    summary = item["type"] == "compaction"
    return [atom for part in parts_of(item) for atom in _atoms(part, channel, summary)]


def is_shown(atom: Atom) -> bool:
    """Whether every export shows it. A file may become a note, and so may a result without text."""
    return atom.channel != "file" and atom.key != ""


def _atoms(part: Part, spoken: Channel, summary: bool) -> Iterator[Atom]:
    kind = part["type"]
    if kind == "other" and "opaque" in part and spoken == "said":  # An encrypted summary.
        yield Atom(spoken, part["opaque"]["data"], part)
    elif kind == "other" and "redacted" in part and summary:
        yield Atom(spoken, None, part)
    elif kind != "text" and kind not in _TYPES:
        return
    elif "redacted" in part:
        yield Atom(_TYPES.get(kind, spoken), None, part)
    elif kind != "text":
        yield Atom(_TYPES[kind], _key(part), part)
    else:
        for frame, words, attributes in wording.stretches(part["text"]):
            channel = "reply" if attributes.get("seat") == "assistant" else spoken
            if key := squeezed(words):
                yield Atom(channel, key, part, frame, words)


def _key(part: Part) -> str:
    if part["type"] == "tool_call":
        return _name(part["name"]) + _json(part["arguments"])
    if part["type"] == "tool_result":
        stretches = wording.stretches(words_of(part))
        return squeezed("".join(words for frame, words, _ in stretches if frame != "note"))
    if part["type"] == "file":
        return part.get("data") or part.get("uri") or part.get("name", "")
    return "".join(
        _name(tool["name"]) + squeezed(tool.get("description", "")) + _json(tool.get("schema", ""))
        for tool in part["tools"]
    )


def _name(name: str) -> str:
    """An export may respell a tool's name, shorten it and add nine digits."""
    return re.sub(r"_[0-9a-f]{9}\Z|[^A-Za-z0-9]", "", name)[:30]


def _json(raw: str) -> str:
    """JavaScript writes every number as a double, and an export puts other text in an object."""
    try:
        value = json.loads(raw.strip() or "{}", parse_int=float)
        return squeezed(
            json.dumps(
                value if isinstance(value, dict) else {INPUT: raw},
                sort_keys=True,
                ensure_ascii=False,
            )
        )
    except (ValueError, RecursionError):
        return squeezed(json.dumps({INPUT: raw}, ensure_ascii=False))


def signature(item: Entry, found: Sequence[Atom]) -> int | None:
    """Equal for items that say the same. None if one says nothing, or has a redacted part."""
    channels: dict[Channel, list[str]] = {}
    for atom in found:
        if atom.key is None:
            return None
        channels.setdefault(atom.channel, []).append(atom.key)
    said = frozenset((channel, "".join(keys)) for channel, keys in channels.items())
    return hash((seat(item) in SYSTEM, said)) if said else None


def same_part(new: Part, old: Part) -> bool:
    """Whether a part may be the record's, as one importer gives it twice. Redacted, any may."""
    if new["type"] != old["type"] or "redacted" in old:
        return new["type"] == old["type"]
    members = ("text", "content", "arguments", "name", "data", "uri", "tools")
    if all(new.get(name) == old.get(name) for name in members):
        return True
    if new["type"] == "file":  # Its data may have been too large, or not at hand.
        return "data" not in new or "data" not in old
    if new["type"] in _TYPES:
        return _key(new) == _key(old)
    return squeezed(words_of(new)) == squeezed(words_of(old))


def reads_the_same(new: Sequence[Part], old: Sequence[Part]) -> bool:
    """Whether a model reads the same in both, but for reasoning and the spaces around a text."""
    if len(new) == len(old) == 1 and new[0]["type"] == old[0]["type"] == "text":  # As most are.
        return "redacted" not in old[0] and _same_exactly(new[0], old[0])
    ours, theirs = _runs(new), _runs(old)
    return len(ours) == len(theirs) and all(map(_same_run, ours, theirs))


def _runs(parts: Sequence[Part]) -> list[list[Part]]:
    read = (part for part in parts if part["type"] in _TYPES or _is_worded(part))
    return [list(run) for _, run in groupby(read, lambda part: part["type"])]


def _is_worded(part: Part) -> bool:
    return part["type"] == "text" and bool(part.get("text", "").strip())


def _same_run(new: list[Part], old: list[Part]) -> bool:
    if new[0]["type"] != old[0]["type"] or any("redacted" in part for part in old):
        return False
    if len(new) == len(old):
        return all(map(_same_exactly, new, old))
    if new[0]["type"] != "text":
        return False
    ours, theirs = (squeezed("".join(map(words_of, each))) for each in (new, old))
    return ours == theirs


def _same_exactly(new: Part, old: Part) -> bool:
    if new["type"] == "text":
        return _mended(words_of(new)).strip() == words_of(old).strip()
    if new["type"] == "tool_result":
        return reads_the_same(new.get("content", ()), old["content"])
    return _key(new) == _key(old) if new["type"] == "file" else same_part(new, old)

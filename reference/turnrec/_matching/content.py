"""When two messages are equal: a model would read the same in both, character for character."""

from collections.abc import Hashable, Iterable
from itertools import groupby

from turnrec._core.known import known_parts
from turnrec._core.types import Entry, Part
from turnrec._history.part_text import part_texts
from turnrec._history.parts import REDACTED, parts_of
from turnrec._history.vendor import data_of
from turnrec._traits.shapes import string_at

# A message's role, or a compaction's method, and what it holds.
Key = tuple[str, Hashable]
# In the `meta` of a summary that an application sent as one plain message: that message's role.
SENT_AS = "sent_as"


def message_key(entry: Entry) -> Key:
    """A value that is equal for equal messages. One with a redacted part equals no other."""
    if entry.get("method") == "gap":
        return "gap", string_at(entry, "meta", "original", "missing")
    if entry["type"] == "compaction" and (role := string_at(entry, "meta", SENT_AS)):
        parts = entry.get("parts", [])
        if not any("redacted" in part for part in parts):
            return role, (part_key({"type": "text", "text": text_of(parts)}),)
    return entry.get("role") or entry["method"], tuple(map(part_key, content_of(entry)))


def content_of(entry: Entry) -> list[Part]:
    """The entry's parts, without empty texts. Some APIs send an empty text when there is none."""
    return [part for part in parts_of(entry) if part.get("text") != "" or "opaque" in part]


def part_key(part: Part) -> Hashable:
    """A value that is equal for parts that a model would read alike."""
    kind = part["type"]
    if "redacted" in part:
        return kind, part["redacted"], "redacted"
    opaque = part["opaque"]["data"] if "opaque" in part else None
    data = data_of(part)
    match kind:
        case "text" | "reasoning":
            speaker = string_at(data, "message", "name") if data else ""
            return kind, _as_stored(part.get("text", "")), speaker, opaque
        case "tool_call":
            name = string_at(data, "namespace"), part["name"]
            return kind, call_id(part), name, _as_stored(part["arguments"]), opaque
        case "tool_result":
            content = known_parts([part])[0]["content"]
            return kind, tuple(map(part_key, content)), part.get("error", False)
        case "file":
            return kind, part.get("data") or part.get("uri"), part.get("name")
        case "tools":
            tools = part["tools"]
            return kind, tuple((t["name"], t.get("description"), t.get("schema")) for t in tools)
    return kind, opaque or part.get("vendor", {}).get("data")


def call_id(call: Part) -> str:
    """The id that the provider gave a tool call, or an empty string."""
    data = data_of(call)
    return string_at(data, "call_id") or string_at(data, "id")


def _as_stored(text: str) -> str:
    """The text as it is stored: with U+FFFD for half of a surrogate pair (`lone-surrogate`)."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def may_be_part(new: Part, stored: Part) -> bool:
    """Whether an incoming part equals a stored one, which may be redacted or lack its data."""
    if new["type"] != stored["type"]:
        return False
    if "redacted" in stored or {**new, "salt": None} == {**stored, "salt": None}:
        return True
    if new["type"] == "file" and ("data" in new) != ("data" in stored):
        return new.get("name") == stored.get("name")  # Its data was too large, or not at hand.
    return part_key(new) == part_key(stored)


def text_of(parts: Iterable[Part]) -> str:
    """The parts' texts, arguments and results, with nothing between them."""
    return "".join(text for part in parts for text in part_texts(part))


def texts_joined(parts: Iterable[Part]) -> list[Part]:
    """The parts, with each run of texts as one. A run with a redacted text is redacted."""
    joined: list[Part] = []
    for is_text, group in groupby(parts, lambda part: part["type"] == "text"):
        run = list(group)
        if is_text and len(run) > 1:
            redacted = [part for part in run if "redacted" in part]
            run = redacted[:1] or [{**run[0], "text": text_of(run)}]
        joined += run
    return joined


def redacted_passages(text: str, cleaned: str) -> list[str] | None:
    """What `text` has at each `[redacted]` in `cleaned`. None if the two differ elsewhere."""
    # In a call's arguments, a number that is redacted becomes a string.
    first, *others = cleaned.replace(f'"{REDACTED}"', REDACTED).split(REDACTED)
    if not others or not text.startswith(first) or not text.endswith(others[-1]):
        return None
    passages, start, last = [], len(first), len(text) - len(others[-1])
    for kept in others[:-1]:
        end = text.find(kept, start, last)
        if end < 0:
            return None
        passages.append(text[start:end])
        start = end + len(kept)
    if start > last:
        return None
    return [passage.strip('"') for passage in (*passages, text[start:last])]


def is_rewritten(new: Entry, old: Entry) -> bool:
    """Whether two replies share a part or a call's id, or the text of one holds that of the other.

    That is the case when an application strips a reply, labels it or drops some of its parts.
    """

    def identifiers(reply: Entry) -> set[Hashable]:
        ids = {call_id(part) for part in reply["parts"] if part["type"] == "tool_call"}
        return {*map(part_key, content_of(reply)), *ids} - {""}

    if identifiers(new) & identifiers(old):
        return True
    texts = (text_of(p for p in parts_of(each) if p["type"] == "text") for each in (new, old))
    shorter, longer = sorted((text.strip() for text in texts), key=len)
    return bool(shorter) and shorter in longer

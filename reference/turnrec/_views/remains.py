"""What is left of a turn, where its fate alone misleads, and what an import never brought in."""

from collections.abc import Iterator

from turnrec._core.record import Record
from turnrec._core.types import Entry, Part
from turnrec._history.marks import copied_from
from turnrec._history.parts import parts_of
from turnrec._import.agents import DEEP_SUBAGENT, NO_SUBAGENT, UNREAD_SUBAGENT
from turnrec._render import wording

# In characters: the most that passes for a placeholder, and how much of a line is looked for.
_PLACEHOLDER, _OPENING = 120, 24


def is_cleared(original: Entry, replacement: Entry) -> bool:
    """Whether all that stands in the original's place is a harness's note that it is gone."""
    lines: list[str] = []
    for part in parts_of(replacement):
        if "redacted" in part or part["type"] == "reasoning":
            continue
        if part.get("author", replacement["author"])["kind"] != "harness":
            return False
        for each in _contents(part):
            if each["type"] != "text":
                return False
            for frame, words, _ in wording.stretches(each["text"]):
                lines += filter(None, map(str.strip, words.split("\n"))) if frame != "note" else ()
    if sum(map(len, lines)) > _PLACEHOLDER:
        return False
    held = [each for part in parts_of(original) for each in _contents(part)]
    if lines and any("redacted" in each for each in held):
        return False  # It cannot be compared.
    said = "\n".join(each["text"] for each in held if each["type"] == "text" and "text" in each)
    return not any(line[:_OPENING] in said or line[-_OPENING:] in said for line in lines)


def _contents(part: Part) -> list[Part]:
    return part["content"] if part["type"] == "tool_result" and "redacted" not in part else [part]


def listed_by(record: Record, briefing: Entry) -> set[str] | None:
    """The turns that a briefing's lists copy from. None if it has lists and does not say."""
    parts, sources = briefing["parts"], copied_from(briefing)
    if sources is None:
        lists = (p for p in parts if p["type"] == "text" and "\n<quoted" in p.get("text", ""))
        return None if any(lists) else set()
    ids = (
        id for part, ids in zip(parts, sources, strict=True) if "redacted" not in part for id in ids
    )
    known = {entry["id"] for entry in record}
    return {v for id in ids if isinstance(id, str) and id in known for v in _versions(record, id)}


def _versions(record: Record, id: str) -> Iterator[str]:
    yield id
    while record[id]["type"] == "turn" and "replaces" in record[id]:
        id = record[id]["replaces"]
        yield id


def absent_subagents(record: Record) -> int:
    """How many sub-agents the record's imports counted as lost."""
    counts: dict[str, int] = {}
    for entry in record:
        meta = entry.get("meta", {})
        losses = meta.get("losses") if entry["type"] == "note" and entry["kind"] == "import" else ()
        # A log that was imported again, after it had grown, counts them all again.
        if isinstance(losses, list):
            counts[str(meta.get("file"))] = sum(map(_subagents, losses))
    return sum(counts.values())


def _subagents(loss: object) -> int:
    kinds = (NO_SUBAGENT, UNREAD_SUBAGENT, DEEP_SUBAGENT)
    if not isinstance(loss, dict) or loss.get("kind") not in kinds:
        return 0
    count = loss.get("count")
    return count if type(count) is int and count > 0 else 0

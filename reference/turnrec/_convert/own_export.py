"""An agent's log that starts with our own export, read as what it is.

The agent's importer takes those rows for ordinary turns. What they were shows in their wording, and
in the mark of `_render.resume.marked`, which an agent that rewrites its log may drop.
"""

from itertools import groupby, takewhile

from turnrec._core.types import Author, Entry, Json, Part
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, UNKNOWN, by, without
from turnrec._import import Builder, Foreign, array, model, string
from turnrec._import.facts import stated_author
from turnrec._render import wording


def restore(builder: Builder, stated: Foreign) -> Json | None:
    """Puts the exported turns right. Gives what the mark says of their record, if there is one."""
    turns = _exported(builder)
    briefing = next((turn for turn in turns if _is_briefing(turn)), None)
    if stated or briefing:
        _name_authors(turns, array(stated.get("replies")))
    authors = iter(array(stated.get("summaries")))
    for turn in turns:
        if summary := _summary_in(turn):
            author = stated_author(next(authors, None)) or summary[1]
            turn["parts"][0] = {"type": "text", "text": summary[0]}
            _to_compaction(builder, turn, {"method": "summary", "author": author, "sources": []})
        elif turn["author"] == HARNESS and _words(turn) == wording.GAP:
            del turn["parts"]
            _to_compaction(builder, turn, {"method": "gap", "author": UNKNOWN})
        elif (stated or briefing) and turn["author"] != HARNESS:
            turn["parts"] = [by(HARNESS, p) if _has_note(p) else p for p in turn["parts"]]
    if briefing:
        lacks = stated.get("left_out") is True or wording.LEFT_OUT in _words(briefing)
        # Marked as ours, the briefing gives way to the next handoff's.
        _insert(builder, briefing["id"], {"method": "gap" if lacks else "trim", "meta": mark(1)})
    elif turns and stated.get("left_out") is True:
        _insert(builder, turns[0]["parent"], {"method": "gap"})
    source = {name: string(stated.get(name)) for name in ("record", "at", "digest")}
    return {name: value[:64] for name, value in source.items() if value} or None


def _exported(builder: Builder) -> list[Entry]:
    """An export gives one time to all its rows. An agent may put a prompt ahead of them."""
    turns = (each for each in builder.entries.values() if "role" in each and "thread" not in each)
    spoken = (turn for turn in turns if turn["role"] != "system" and "replaces" not in turn)
    first = next(spoken, None)
    if first is None:
        return []
    alike = takewhile(lambda t: t.get("time") == first.get("time") and "usage" not in t, spoken)
    return [first, *alike]


def _words(turn: Entry) -> str:
    return turn["parts"][0].get("text", "") if turn["parts"] else ""


def _has_note(part: Part) -> bool:
    return any(wording.has_note(each.get("text", "")) for each in part.get("content", [part]))


def _is_briefing(turn: Entry) -> bool:
    return turn["author"] == HARNESS and wording.is_briefing(_words(turn))


def _name_authors(turns: list[Entry], replies: list[object]) -> None:
    """`replies` has an author for each run of the assistant's turns, since some logs join them."""
    runs = [
        list(run) for replied, run in groupby(turns, lambda t: t["role"] == "assistant") if replied
    ]
    for number, run in enumerate(runs):
        author = stated_author(replies[number]) if len(replies) == len(runs) else None
        for turn in run:
            turn["author"] = author or turn["author"]
            turn["origin"] = "supplied"  # It was written elsewhere.
            turn.pop("stop", None)


def _summary_in(turn: Entry) -> tuple[str, Author] | None:
    if turn["author"] != HARNESS:
        return None
    found = [each for each in wording.stretches(_words(turn)) if each[1].strip()]
    if len(found) != 1 or found[0][2].get("kind") != "summary":
        return None
    _, words, attributes = found[0]
    return words, model() if "model" in attributes.get("author", "") else UNKNOWN


def _to_compaction(builder: Builder, turn: Entry, members: Json) -> None:
    new: Json = {**without(turn, "role", "origin"), "type": "compaction", **members}
    new |= {"context": builder.context(turn["id"]), "inferred": True}
    builder.entries[turn["id"]] = new  # type: ignore[assignment]


def _insert(builder: Builder, after: str | None, members: Json) -> None:
    """Puts a gap or trim between a node and its children. A gap joins every later context."""
    id, gap = f"c{len(builder.entries) + 2}", members["method"] == "gap"
    new: Json = {"type": "compaction", "id": id, "parent": after, **members, "inferred": True}
    new |= {"context": [*builder.context(after), *[id] * gap]}
    new["author"] = UNKNOWN if gap else HARNESS
    entries = list(builder.entries.values())
    place = next((n for n, entry in enumerate(entries, 1) if entry["id"] == after), 0)
    beside = after or entries[0]["id"]
    for entry in entries[place:]:
        if entry.get("parent", "") == after and "thread" not in entry:
            entry["parent"] = id
        if gap and beside in (listed := entry.get("context", [])):
            listed.insert(listed.index(beside) + bool(after), id)
    entries.insert(place, new)  # type: ignore[arg-type]
    builder.entries = {entry["id"]: entry for entry in entries}
    builder.lines[id] = None

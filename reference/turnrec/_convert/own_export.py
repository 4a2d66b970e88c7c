"""Restores summaries, gaps and authors in an agent's log that starts with a turnrec export.

The agent's importer reads the exported rows as ordinary turns. What they were shows in their
wording, and in the *mark*: a member of the first row, which an agent may drop. The *briefing* is
the turn in which a handoff tells the new model what it has been given.
"""

from itertools import groupby, takewhile

from turnrec._core.types import Author, Entry, Json, Part
from turnrec._history.marks import mark
from turnrec._history.parts import HARNESS, UNKNOWN, with_author, without
from turnrec._import import Builder, Foreign, array, members, model, string
from turnrec._import.facts import stated_author
from turnrec._render import wording
from turnrec._render.resume import MARK


def restore(builder: Builder, first_row: Foreign) -> Json | None:
    """Corrects the exported turns. Returns the mark's `record`, `at` and `digest`, if any."""
    export_mark, turns = members(first_row.get(MARK)), _exported_turns(builder)
    briefing = next((turn for turn in turns if _is_briefing(turn)), None)
    if export_mark or briefing:
        _restore_authors(turns, array(export_mark.get("replies")))
    authors = iter(array(export_mark.get("summaries")))
    for turn in turns:
        if summary := _summary_in(turn):
            author = stated_author(next(authors, None)) or summary[1]
            turn["parts"][0] = {"type": "text", "text": summary[0]}
            _to_compaction(builder, turn, {"method": "summary", "author": author, "sources": []})
        elif turn["author"] == HARNESS and _first_text(turn) == wording.GAP:
            _to_compaction(builder, turn, {"method": "gap", "author": UNKNOWN})
            del builder.entries[turn["id"]]["parts"]
        elif (export_mark or briefing) and turn["author"] != HARNESS:
            turn["parts"] = [with_author(HARNESS, p) if _has_note(p) else p for p in turn["parts"]]
    if briefing:
        left_out = export_mark.get("left_out") is True or wording.LEFT_OUT in _first_text(briefing)
        # With this `meta`, the next handoff knows the briefing and replaces it.
        method = "gap" if left_out else "trim"
        _insert_compaction(builder, briefing["id"], {"method": method, "meta": mark(1)})
    elif turns and export_mark.get("left_out") is True:
        _insert_compaction(builder, turns[0]["parent"], {"method": "gap"})
    source = {name: string(export_mark.get(name)) for name in ("record", "at", "digest")}
    return {name: value[:64] for name, value in source.items() if value} or None


def _exported_turns(builder: Builder) -> list[Entry]:
    """The opening turns that share one time, as an export's do. System prompts are passed over."""
    turns = (each for each in builder.entries.values() if "role" in each and "thread" not in each)
    messages = (turn for turn in turns if turn["role"] != "system" and "replaces" not in turn)
    first = next(messages, None)
    if first is None:
        return []
    same_time = takewhile(
        lambda t: t.get("time") == first.get("time") and "usage" not in t, messages
    )
    return [first, *same_time]


def _first_text(turn: Entry) -> str:
    return turn["parts"][0].get("text", "") if turn["parts"] else ""


def _has_note(part: Part) -> bool:
    return any(wording.has_note(each.get("text", "")) for each in part.get("content", [part]))


def _is_briefing(turn: Entry) -> bool:
    return turn["author"] == HARNESS and wording.is_briefing(_first_text(turn))


def _restore_authors(turns: list[Entry], replies: list[object]) -> None:
    """Sets the assistant turns' authors. `replies` has one for each run of consecutive ones."""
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
    """The text and author of the summary that a turn presents, if that is all that it holds."""
    if turn["author"] != HARNESS:
        return None
    found = [each for each in wording.split_frames(_first_text(turn)) if each[1].strip()]
    if len(found) != 1 or found[0][2].get("kind") != "summary":
        return None
    _, text, attributes = found[0]
    return text, model() if "model" in attributes.get("author", "") else UNKNOWN


def _to_compaction(builder: Builder, turn: Entry, extra: Json) -> None:
    """Replaces a turn by a compaction with the same id, which has the members of `extra`."""
    new: Json = {**without(turn, "role", "origin"), "type": "compaction", **extra}
    new |= {"context": builder.context(turn["id"]), "inferred": True}
    builder.entries[turn["id"]] = new  # type: ignore[assignment]


def _insert_compaction(builder: Builder, after: str | None, extra: Json) -> None:
    """Inserts a gap or trim between the node `after` and its children.

    A gap is also added to each later compaction's context that lists its neighbour.
    """
    id, gap = f"c{len(builder.entries) + 2}", extra["method"] == "gap"
    new: Json = {"type": "compaction", "id": id, "parent": after, **extra, "inferred": True}
    if gap:
        new |= {"context": [*builder.context(after), id], "author": UNKNOWN}
    else:
        new |= {"context": builder.context(after), "author": HARNESS}
    entries = list(builder.entries.values())
    index = next((n for n, entry in enumerate(entries, 1) if entry["id"] == after), 0)
    anchor = after or entries[0]["id"]
    for entry in entries[index:]:
        if entry.get("parent", "") == after and "thread" not in entry:
            entry["parent"] = id
        if gap and anchor in (listed := entry.get("context", [])):
            listed.insert(listed.index(anchor) + (1 if after else 0), id)
    entries.insert(index, new)  # type: ignore[arg-type]
    builder.entries = {entry["id"]: entry for entry in entries}
    builder.lines[id] = None

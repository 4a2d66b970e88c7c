"""Writing a chosen context into the record, and saying what became of the old one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._edit.draft import Draft
from turnrec._files.compose import now
from turnrec._handoff.briefing import NEW_BRIEFING, NEW_SUMMARY
from turnrec._handoff.history import BRIEFING, CUT, History


@dataclass(frozen=True)
class Handed:
    """A record that ends on a handoff and a seal, and what became of the context before them."""

    record: Record
    # Ids in the new context: as they were, cleared or cut, and brought back from the history.
    unchanged: list[str]
    shortened: list[str]
    restored: list[str]
    briefing: str | None
    summary: str | None
    # Ids in the old context: read by the new summary's author, or simply left out.
    summarised: list[str]
    dropped: list[str]
    warnings: list[str]


def _drops(history: History, chosen: Sequence[Entry]) -> bool:
    kept = set(map(history.first, chosen))
    return any(history.first(i) not in kept and not history.is_briefing(i) for i in history.context)


def write_items(
    draft: Draft, history: History, chosen: list[Entry], sources: list[Entry]
) -> tuple[dict[str, str], str | None]:
    """Writes what is new. Gives the id that each new item got, and the end of the path."""
    links, ids = draft.checker.graph.links, dict[str, str]()

    def add(item: Entry, prefix: str, parent: str | None) -> str:
        id = next(f"{prefix}{n}" for n in count(len(links) + 1) if f"{prefix}{n}" not in links)
        entry: Entry = {**item, "id": id, "parent": parent, "time": now()}
        if item["type"] == "compaction":
            listed = item.get("context", [item["id"]])
            entry["context"] = [id if each == item["id"] else each for each in listed]
        return draft.add(entry)["id"]

    # Replacements and gaps go on a branch, so that the path still shows the turns as they were.
    end = tip = history.record.tip
    for cuts in (chosen, sources):
        for item in cuts:
            if item["id"] not in links and item["id"] not in (NEW_BRIEFING, NEW_SUMMARY):
                end = add(item, CUT if item["type"] == "turn" else "c", end)
                ids[item["id"] + " as read" * (cuts is sources)] = end
    new = {item["id"]: item for item in chosen}
    context = [ids.get(id, id) for id in new if id != NEW_BRIEFING]
    if summary := new.get(NEW_SUMMARY):
        read = [ids.get(item["id"] + " as read", item["id"]) for item in sources]
        tip = ids[NEW_SUMMARY] = add({**summary, "context": context, "sources": read}, "c", tip)
    elif _drops(history, chosen):
        trim: Entry = {"type": "compaction", "id": "new trim", "method": "trim"}
        tip = add({**trim, "author": {"kind": "harness"}, "context": context}, "c", tip)
    if briefing := new.get(NEW_BRIEFING):
        tip = ids[NEW_BRIEFING] = add(briefing, BRIEFING, tip)
    return ids, tip


def report(
    record: Record, history: History, chosen: list[Entry], sources: list[Entry], ids: dict[str, str]
) -> Handed:
    before = {history.first(item): item["id"] for item in history.context}
    kept, read = set(map(history.first, chosen)), set(map(history.first, sources))
    unchanged, shortened, restored = list[str](), list[str](), list[str]()
    for item in chosen:
        id, old = ids.get(item["id"], item["id"]), before.get(history.first(item))
        if item["id"] in ids and "replaces" in item:
            shortened.append(id)
        elif item["id"] not in ids:
            (unchanged if id == old else restored).append(id)
    left = [i for i in history.context if history.first(i) not in kept]
    left = [item for item in left if not history.is_briefing(item)]

    def told(item: Entry) -> bool:  # An earlier summary gives way to one of its own sources.
        return history.first(item) in read or (bool(read) and history.is_summary(item))

    return Handed(
        record,
        unchanged,
        shortened,
        restored,
        ids.get(NEW_BRIEFING),
        ids.get(NEW_SUMMARY),
        [item["id"] for item in left if told(item)],
        [item["id"] for item in left if not told(item)],
        list(dict.fromkeys(history.warnings)),
    )

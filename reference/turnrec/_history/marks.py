"""Which entries turnrec wrote to fit a window. What they took away may be given back.

Fitting writes its entries in one run: cuts, gaps, summaries or a trim, and a briefing. The last
node of the run says in its `meta` how many entries before it belong to the run.
"""

from collections.abc import Iterator

from turnrec._core.record import Record
from turnrec._core.types import Entry, Json

_MARK = "fitted"


def mark(entries: int) -> Json:
    return {_MARK: {"entries": entries}}


def copied(sources: list[list[str]]) -> Json:
    """A briefing's `meta`: for each of its parts, the ids of the turns that it copies from."""
    return {"copied_from": sources}


def copied_from(briefing: Entry) -> list[list[str]] | None:
    """What `copied` wrote. None for a briefing that does not say."""
    sources = briefing.get("meta", {}).get("copied_from")
    if not isinstance(sources, list) or len(sources) != len(briefing["parts"]):
        return None
    return sources if all(isinstance(ids, list) for ids in sources) else None


def is_import_note(entry: Entry) -> bool:
    return entry["type"] == "note" and entry["kind"] == "import"


def import_reports(record: Record) -> dict[str, Json]:
    """The `meta` of each import's note, by id. A note `about` another holds its cleaned copy."""
    reports: dict[str, Json] = {}
    for note in filter(is_import_note, record):
        about = note.get("about", "")
        reports[about if about in reports else note["id"]] = note.get("meta", {})
    return reports


def fitted(record: Record) -> set[str]:
    """The ids of all entries in such runs."""
    ids: set[str] = set()
    for place, entry in enumerate(record):
        if entry["type"] not in ("handoff", "compaction"):
            continue
        marked = entry.get("meta", {}).get(_MARK)
        length = marked.get("entries") if isinstance(marked, dict) else None
        if type(length) is int and 0 <= length < place:
            ids.update(each["id"] for each in record[place - length : place + 1])
        elif entry["type"] == "handoff":
            ids.update(_unmarked(record, place))
    return ids


def _unmarked(record: Record, place: int) -> Iterator[str]:
    """The run of a handoff by the first release, which wrote no mark, or with a redacted mark.

    Such a run is known by its whole shape: its order, its links, and ids that hold each entry's
    number. Where there is doubt, an entry counts as someone else's, so that nothing comes back.
    """
    handoff = record[place]
    budget = handoff.get("budget")
    sealed = place + 1 < len(record) and record[place + 1]["type"] == "seal"
    if not (sealed and budget and "counter" in budget and "format" in budget):
        return

    def before(name: str) -> Entry | None:
        entry = record[place - 1]
        return entry if entry["id"] == f"{name}{place}" and "time" in entry else None

    tip, context = handoff["parent"], handoff["context"]
    briefing = before("briefing-")
    if briefing and briefing["id"] == tip and briefing["author"]["kind"] == "harness":
        yield briefing["id"]
        place, tip, context = place - 1, briefing["parent"], [id for id in context if id != tip]
    compaction = before("c")
    if compaction and compaction["id"] == tip and compaction.get("context") == context:
        place, tip = place - 1, compaction["parent"]
    else:
        compaction = None
    branch: list[Entry] = []
    while (entry := before("cut-") or before("c")) and entry["id"] != tip:
        branch.append(entry)
        place -= 1
    if branch and branch[-1].get("parent") == tip:
        yield from (entry["id"] for entry in branch)
    yield handoff["id"]
    # An application may have trimmed just before a handoff. Ours left turns out only to fill the
    # room, and a handoff with `meta` has had a mark.
    full = branch or 2 * budget["used"] > budget["window"] - budget["reserve"]
    if compaction and full and "meta" not in handoff and compaction["author"]["kind"] != "human":
        yield compaction["id"]

"""The marks in `meta` by which turnrec recognises the entries that it wrote itself.

To fit a context into a window, turnrec writes a run of consecutive entries: shortened copies of
turns, gaps, summaries or a trim, and a briefing, which tells the model what is missing. The last
node of the run says in `meta.fitted` how many entries before it belong to the run. What such a run
left out may be brought back later.
"""

from collections.abc import Iterator, Sequence

from turnrec._core.record import Record
from turnrec._core.types import Entry, Json

_MARK = "fitted"


def mark(entries: int, pins: Sequence[str] = ()) -> Json:
    """The `meta` of a run's last node, after this many other entries of the run.

    A compaction has no member for `pins`, so they stand here.
    """
    return {_MARK: {"entries": entries, "pins": list(pins)} if pins else {"entries": entries}}


def is_fit(node: Entry) -> bool:
    """Whether the node is a compaction by which turnrec fitted a live conversation."""
    return node["type"] == "compaction" and _MARK in node.get("meta", {}) and "inferred" not in node


def pinned_by(node: Entry) -> list[str]:
    """The ids that a handoff pins, or that a compaction by `Writer.fit` does."""
    if node["type"] == "handoff":
        return node.get("pins", [])
    marked = node.get("meta", {}).get(_MARK)
    pins = marked.get("pins") if isinstance(marked, dict) else None
    return [id for id in node["context"] if id in pins] if isinstance(pins, list) else []


def copied(sources: list[list[str]]) -> Json:
    """A briefing's `meta`: for each of its parts, the ids of the turns that it copies from."""
    return {"copied_from": sources}


def copied_from(briefing: Entry) -> list[list[str]] | None:
    """The ids that each of a briefing's parts copies from. None if its `meta` does not say."""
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
    """The ids of all entries that turnrec wrote to fit a window."""
    ids: set[str] = set()
    for index, entry in enumerate(record):
        if entry["type"] not in ("handoff", "compaction"):
            continue
        marked = entry.get("meta", {}).get(_MARK)
        length = marked.get("entries") if isinstance(marked, dict) else None
        if type(length) is int and 0 <= length < index:
            ids.update(each["id"] for each in record[index - length : index + 1])
        elif entry["type"] == "handoff":
            ids.update(_fitted_without_mark(record, index))
    return ids


def _fitted_without_mark(record: Record, index: int) -> Iterator[str]:
    """The ids of the run that ends in the handoff at `index`, if its mark is absent or redacted.

    The first release wrote no mark. Its run is recognised by its order, its links, and ids that
    hold each entry's number. An entry in doubt is not counted, so that what it left out stays out.
    """
    handoff = record[index]
    budget = handoff.get("budget")
    sealed = index + 1 < len(record) and record[index + 1]["type"] == "seal"
    if not (sealed and budget and "counter" in budget and "format" in budget):
        return

    def previous(prefix: str) -> Entry | None:
        """The entry before `index`, if its id is this prefix and its number."""
        entry = record[index - 1]
        return entry if entry["id"] == f"{prefix}{index}" and "time" in entry else None

    tip, context = handoff["parent"], handoff["context"]
    briefing = previous("briefing-")
    if briefing and briefing["id"] == tip and briefing["author"]["kind"] == "harness":
        yield briefing["id"]
        index, tip, context = index - 1, briefing["parent"], [id for id in context if id != tip]
    compaction = previous("c")
    if compaction and compaction["id"] == tip and compaction.get("context") == context:
        index, tip = index - 1, compaction["parent"]
    else:
        compaction = None
    branch: list[Entry] = []
    while (entry := previous("cut-") or previous("c")) and entry["id"] != tip:
        branch.append(entry)
        index -= 1
    if branch and branch[-1].get("parent") == tip:
        yield from (entry["id"] for entry in branch)
    yield handoff["id"]
    # An application may have trimmed just before a handoff. turnrec trimmed only if the token
    # budget was nearly used, and a handoff with `meta` is not from the first release.
    full = branch or 2 * budget["used"] > budget["window"] - budget["reserve"]
    if compaction and full and "meta" not in handoff and compaction["author"]["kind"] != "human":
        yield compaction["id"]

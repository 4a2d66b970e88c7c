"""A record as a transcript for a terminal."""

from collections import Counter
from collections.abc import Iterator

from click import style

from turnrec._core.text import counted
from turnrec._views.labels import budget_label
from turnrec._views.outline import Outline
from turnrec._views.parts import PartView
from turnrec._views.rows import ViewRow

_FATES = {
    "verbatim": "word for word",
    "edited": "edited",
    "redacted": "redacted",
    "summary": "only through a summary",
    "cleared": "cleared but for a note",
    "dropped": "dropped",
}


def transcript(view: Outline) -> Iterator[str]:
    """The lines to print. A record's text is put behind a bar, so it cannot pass for a heading."""
    rows = {row["id"]: row for row in view["rows"]}
    yield style(view["title"], bold=True)
    yield "; ".join((counted(len(view["turns"]), "turn"), *view["facts"], *view["sealing"]))
    for block in view["history"]:
        if isinstance(block, str):
            yield from _row_lines(rows[block], "")
            continue
        heading = f"    {block['label']}: {counted(len(block['ids']), 'entry', 'entries')}"
        yield _heading(f"{heading}, {block['started_by']}" if "started_by" in block else heading)
        for id in block["ids"]:
            yield from _row_lines(rows[id], "    ")
    successor = view["successor"] or "The next model"
    yield _heading(f"{successor} reads {counted(len(view['context']), 'item')}.")
    turns = [rows[id] for id in view["turns"]]
    fates = Counter("cleared" if "cleared" in turn else turn["fate"] for turn in turns)
    if counts := [f"{fates[fate]:,} {label}" for fate, label in _FATES.items() if fates[fate]]:
        yield f"Of {counted(len(turns), 'turn')}: {', '.join(counts)}."
    if quoted := sum("quoted_in" in turn for turn in turns):
        yield f"The briefing quotes from {counted(quoted, 'turn')} of those not read."
    elif view["unsourced_briefing"]:
        yield "The briefing's lists may quote from turns that are not read."
    yield from view["caveats"]
    if window := view["window"]:
        yield f"At {window['handoff']}, a {budget_label(window['budget'])}."


def _heading(text: str) -> str:
    return "\n" + style(text, bold=True)


def _row_lines(row: ViewRow, indent: str) -> Iterator[str]:
    title = row.get("event") or f"{row['role']}  {row['author']}  [{_fate(row)}]"
    yield _heading(f"{indent}{row['id']}  {title}  {row.get('time', '')}".rstrip())
    facts = [f"{label} {id}" for label, id in row["links"]]
    if "signer" in row:
        facts.append(f"key {row['signer']}")
    if "quoted_in" in row:
        facts.append(f"quoted in {row['quoted_in']}")
    if "sources" in row:
        facts.append(_sources(row["sources"]))
    for fact in (*row.get("changes", {}).values(), *facts, *row["facts"]):
        yield f"{indent}  ({fact})"
    for part in row["parts"]:
        for line in _part_lines(part):
            yield f"{indent}  {line}".rstrip()


def _fate(row: ViewRow) -> str:
    """What the next model gets of an item."""
    if "standing" in row:
        fate = "only a note" if "cleared" in row else row["fate"]
        depth = f", depth {row['depth']}" if row["depth"] > 1 else ""
        return f"{fate}{depth}, {row['standing']}" + (", pinned" if "pinned" in row else "")
    if row["fate"] == "summary":
        deep = f", {row['summaries']} deep" if row["summaries"] > 1 else ""
        return f"not read: in summary {row['into']}{deep}"
    if row["fate"] == "edited":
        return f"not read: {'cleared by' if 'cleared' in row else 'edited as'} {row['into']}"
    return "not read: dropped" if row["fate"] == "dropped" else "not read: off the path"


def _sources(ids: list[str]) -> str:
    listed = ids if len(ids) <= 8 else [*ids[:4], "...", *ids[-3:]]
    return f"{counted(len(ids), 'source')}: {', '.join(listed)}" if ids else "no sources listed"


def _part_lines(part: PartView) -> Iterator[str]:
    if "by" in part:
        yield f"(next part: {part['by']})"
    if part["kind"] == "text":
        yield from (f"| {line}" for line in part["text"].split("\n"))
        return
    lines = part.get("text", "").rstrip().count("\n") + 1
    size = f", {lines:,} lines" if lines > 1 else ""
    preview = "  ".join(filter(None, (part.get("file"), part.get("preview"))))
    label = ", ".join(filter(None, (part["label"], part.get("outcome"), part.get("altered"))))
    yield f"> [{label}{size}] {preview}"

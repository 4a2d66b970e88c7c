"""A record as a transcript for a terminal."""

from collections import Counter
from collections.abc import Iterator

from turnrec._core.text import counted
from turnrec._views.outline import Outline
from turnrec._views.pieces import Piece
from turnrec._views.rows import ViewRow, budget_label

_FATES = {
    "verbatim": "word for word",
    "edited": "edited",
    "redacted": "redacted",
    "summary": "only through a summary",
    "cleared": "cleared but for a note",
    "dropped": "dropped",
}


def transcript(view: Outline) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is a heading. What a record says is indented behind a bar, so
    that it cannot pass for a heading."""
    rows = {row["id"]: row for row in view["rows"]}
    yield view["title"], True
    yield "; ".join((counted(len(view["turns"]), "turn"), *view["facts"], *view["sealing"])), False
    for block in view["history"]:
        if isinstance(block, str):
            yield from _row(rows[block], "")
            continue
        yield "", False
        size = counted(len(block["ids"]), "entry", "entries")
        yield ", ".join(filter(None, (f"    {block['label']}: {size}", block.get("started")))), True
        for id in block["ids"]:
            yield from _row(rows[id], "    ")
    yield "", False
    yield (
        f"{view['successor'] or 'The next model'} reads {counted(len(view['context']), 'item')}.",
        True,
    )
    fates = Counter(
        "cleared" if "cleared" in rows[id] else rows[id]["fate"] for id in view["turns"]
    )
    if tally := [f"{fates[fate]:,} {words}" for fate, words in _FATES.items() if fates[fate]]:
        yield f"Of {counted(fates.total(), 'turn')}: {', '.join(tally)}.", False
    if listed := sum("listed" in rows[id] for id in view["turns"]):
        yield f"The briefing quotes from {counted(listed, 'turn')} of those not read.", False
    elif view["unsourced_lists"]:
        yield "The briefing's lists may quote from turns that are not read.", False
    for caveat in view["caveats"]:
        yield caveat, False
    if window := view["window"]:
        yield f"At {window['handoff']}, a {budget_label(window['budget'])}.", False


def _row(row: ViewRow, indent: str) -> Iterator[tuple[str, bool]]:
    words = [row["event"]] if "event" in row else [row["seat"], row["author"], f"[{_fate(row)}]"]
    yield "", False
    yield indent + "  ".join((row["id"], *words, row.get("time", ""))).rstrip(), True
    facts = [f"{what} {id}" for what, id in row.get("links", ())]
    if "signer" in row:
        facts.append(f"key {row['signer']}")
    if "listed" in row:
        facts.append(f"quoted in {row['listed']}")
    if "sources" in row:
        facts.append(_sources(row["sources"]))
    for fact in (*row.get("changes", {}).values(), *facts, *row.get("facts", ())):
        yield f"{indent}  ({fact})", False
    for piece in row.get("pieces", ()):
        for line in _lines(piece):
            yield f"{indent}  {line}".rstrip(), False


def _fate(row: ViewRow) -> str:
    if "standing" in row:
        depth = [f"depth {row['depth']}"] * (row["depth"] > 1)
        fate = "only a note" if "cleared" in row else row["fate"]
        return ", ".join((fate, *depth, row["standing"], *["pinned"] * ("pinned" in row)))
    if row["fate"] == "summary":
        deep = f", {row['summaries']} deep" if row["summaries"] > 1 else ""
        return f"not read: in summary {row['into']}{deep}"
    if row["fate"] == "edited":
        return f"not read: {'cleared by' if 'cleared' in row else 'edited as'} {row['into']}"
    return "not read: dropped" if row["fate"] == "dropped" else "not read: off the path"


def _sources(ids: list[str]) -> str:
    listed = ids if len(ids) <= 8 else [*ids[:4], "...", *ids[-3:]]
    return f"{counted(len(ids), 'source')}: {', '.join(listed)}" if ids else "no sources listed"


def _lines(piece: Piece) -> Iterator[str]:
    if "by" in piece:
        yield f"(next part: {piece['by']})"
    if piece["kind"] == "text":
        yield from (f"| {line}" for line in piece["text"].split("\n"))
        return
    lines = piece.get("text", "").rstrip().count("\n") + 1
    size = f", {lines:,} lines" if lines > 1 else ""
    words = "  ".join(filter(None, (piece.get("file"), piece.get("gist"))))
    yield f"> [{piece['label']}{size}] {words}"

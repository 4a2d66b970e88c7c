"""One row for each entry: who wrote it, what it says, and what the next model gets of it."""

import json
from collections.abc import Iterator
from typing import Required, TypedDict

from turnrec._core.anchors import last_seals, redacted_since
from turnrec._core.context import fidelity
from turnrec._core.graph import ITEMS, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.signatures import fingerprint
from turnrec._core.text import counted, printable
from turnrec._core.types import Budget, Entry, Recipient
from turnrec._history.parts import model_label
from turnrec._history.versions import briefings_of
from turnrec._views.captions import author_label
from turnrec._views.pieces import Piece, gist, harmless, pieces_of, with_redactions_joined
from turnrec._views.remains import is_cleared, listed_by


class ViewRow(TypedDict, total=False):
    """Every string in a row is free of control characters, but for LF and tab in a piece's text."""

    id: Required[str]
    # The entry's type, a compaction's method, or `unknown`.
    kind: Required[str]
    time: str
    pieces: list[Piece]
    # Further facts, and links to other entries as (words, id).
    facts: list[str]
    links: list[tuple[str, str]]
    # What has happened since a seal, by the code of the finding that tells of it.
    changes: dict[str, str]
    # What an entry that is no item does.
    event: str
    # A seal's, by its fingerprint.
    signer: str
    seat: str
    author: str
    by_model: bool
    # An item's fidelity if it is in the context. Otherwise `edited`, `summary` or `dropped`, or
    # `aside` for one that is off the path and reaches the context by no route.
    fate: str
    standing: str
    depth: int
    pinned: bool
    # The note that a handoff wrote for its successor.
    briefing: bool
    # One of its parts is redacted, whatever its fate.
    redacted: bool
    # The next entry on its route to the context, and the number of summaries on that route.
    into: str
    summaries: int
    sources: list[str]
    replaces: str
    # An edit that keeps nothing of its turn, and that turn.
    cleared: bool
    # The briefing in the context whose lists copy from this turn, which is not read otherwise.
    listed: str


def recipient_label(to: Recipient) -> str:
    name = model_label(to.get("model", "an unnamed model"))
    return printable(f"{to['provider']}/{name}" if "provider" in to else name)


def budget_label(budget: Budget) -> str:
    window, used, reserve = budget["window"], budget["used"], budget["reserve"]
    counter = f", counted by {printable(budget['counter'])}" if "counter" in budget else ""
    shares = f"{used:,} used, {reserve:,} reserved, {window - used - reserve:,} free"
    return f"window of {counted(window, 'token')}: {shares}{counter}"


def rows_of(record: Record) -> dict[str, ViewRow]:
    """The rows by id, in the record's order. The header has none."""
    links = graph_of(record).links
    rows: dict[str, ViewRow] = {}
    names: dict[str, str] = {}
    for entry in record[1:]:
        link = links[entry["id"]]
        row = rows[link.id] = {"id": link.id, "kind": link.kind}
        if "time" in entry:
            row["time"] = entry["time"]
        if link.kind in ITEMS:
            _describe_item(row, entry, link, names)
        else:
            _describe_event(row, entry)
        if "redacted" in entry.get("meta", {}):
            meta: Piece = {"kind": "redacted", "label": "redacted", "gist": "meta"}
            row.setdefault("pieces", []).append(meta)
        if "pieces" in row:
            row["pieces"] = with_redactions_joined(row["pieces"])
    for id in briefings_of(record):
        rows[id]["briefing"] = True
    _trace(record, rows)
    _mark_changes(record, rows)
    _mark_remains(record, rows)
    return rows


def _describe_item(row: ViewRow, item: Entry, link: Link, names: dict[str, str]) -> None:
    row["seat"] = link.seat if link.kind == "turn" else link.kind
    row["author"] = printable(author_label(item["author"]))
    row["by_model"] = item["author"]["kind"] == "model"
    row["fate"], row["depth"] = "aside", link.depth
    if link.redacted:
        row["redacted"] = True
    facts = row["facts"] = []
    if link.kind == "gap":
        row["pieces"] = [{"kind": "mark", "label": "gap", "gist": "history is missing here"}]
        return
    for part in item["parts"]:
        if part["type"] == "tool_call" and "redacted" not in part:
            names[part["call"]] = part["name"]
    row["pieces"] = pieces_of(item, names)
    if link.kind == "summary":
        row["sources"] = item["sources"]
        facts += ["sources inferred"] * bool(item.get("inferred"))
    elif link.replaces:
        row["links"] = [("replaces", link.replaces.id)]
        row["replaces"] = link.replaces.id
    elif link.seat == "assistant" and not link.generated:
        facts.append(f"origin {item['origin']}")


def _describe_event(row: ViewRow, entry: Entry) -> None:
    kind = row["kind"]
    facts = row["facts"] = []
    if kind == "handoff":
        row["event"] = f"Handoff to {recipient_label(entry['to'])}"
        facts.append(counted(len(entry["context"]), "item"))
        facts += [f"{len(entry['pins']):,} pinned"] if entry.get("pins") else []
        facts += [f"{len(entry['quoted']):,} quoted"] if entry.get("quoted") else []
        facts += [budget_label(entry["budget"])] if "budget" in entry else []
    elif kind == "trim":
        row["event"] = f"Trimmed to {counted(len(entry['context']), 'item')}"
        facts.append(printable(f"by {author_label(entry['author'])}"))
        facts += ["context inferred"] * bool(entry.get("inferred"))
    elif kind == "rewind":
        row["event"] = "Rewind" if entry["parent"] else "Rewind to the start"
        row["links"] = [("to", entry["parent"])] if entry["parent"] else []
    elif kind == "seal":
        row["event"] = "Seal, signed" if "key" in entry else "Seal, not signed"
        if "key" in entry:
            row["signer"] = fingerprint(entry["key"])
        facts.append(f"digest {entry['digest']}")
    elif kind == "note":
        row["event"] = f"Note: {gist(entry['kind'])}"
        row["links"] = [("about", entry["about"])] if "about" in entry else []
        row["pieces"] = list(_noted(entry))
    else:
        row["event"] = f"An entry of a later version: {entry['type']}"


def _mark_changes(record: Record, rows: dict[str, ViewRow]) -> None:
    """A branch is shown where it starts, so a row's place does not tell what a seal covers."""
    seals = last_seals(graph_of(record))
    for key, seal in seals.items():
        for item in redacted_since(seal):
            fact = f"redacted after {seal.id} was {'signed' if key else 'sealed'}"
            rows[item.id]["changes"] = {"redacted": fact}
    if seals:
        key = next(filter(None, reversed(seals)), None)
        fact = f"NOT {'SIGNED' if key else 'SEALED'}: added after seal {seals[key].id}"
        for link in graph_of(record).links.values():
            if link.line > seals[key].line:
                rows[link.id].setdefault("changes", {})["unsealed"] = fact


def _mark_remains(record: Record, rows: dict[str, ViewRow]) -> None:
    for id, row in rows.items():
        edited = row.get("fate") == "edited" and "into" in row and "replaces" not in row
        if edited and is_cleared(record[id], record[row["into"]]):
            row["cleared"] = rows[row["into"]]["cleared"] = True
    for briefing in (id for id, row in rows.items() if "briefing" in row and "standing" in row):
        listed = listed_by(record, record[briefing]) or ()
        for row in (rows[id] for id in listed if id in rows):
            if row.get("fate") in ("dropped", "summary") or "cleared" in row:
                row["listed"] = briefing


def _noted(note: Entry) -> Iterator[Piece]:
    meta = {name: value for name, value in note.get("meta", {}).items() if name != "salt"}
    if meta and "redacted" not in meta:
        short = gist(json.dumps(meta, ensure_ascii=False))
        text = harmless(json.dumps(meta, ensure_ascii=False, indent=2))
        yield {"kind": "folded", "label": "meta", "gist": short, "text": text}


def _trace(record: Record, rows: dict[str, ViewRow]) -> None:
    """Gives every item a fate. The rule `lineage` gives one only to the path's first versions."""
    links, path = graph_of(record).links, record.path()
    for node in path:
        if "fate" in rows[node["id"]]:
            rows[node["id"]]["fate"] = "dropped"
    # For each entry that the context reaches: the summaries between, and the entry it goes into.
    routes: dict[Link, tuple[int, str]] = {}
    for item in record.context().items:
        routes[links[item.id]] = (0, "")
        rows[item.id].update({"fate": fidelity(links[item.id]), "standing": item.standing})
    for link in reversed(links.values()):
        if link not in routes:
            continue
        summaries, into = routes[link]
        if into:
            fate = "summary" if summaries else "edited"
            rows[link.id].update({"fate": fate, "into": into, "summaries": summaries})
        steps = [(source, (summaries + 1, link.id)) for source in link.sources]
        if link.replaces:
            steps.append((link.replaces, (summaries, into or link.id)))
        for earlier, route in steps:
            if earlier not in routes or (routes[earlier][1] and route[0] <= routes[earlier][0]):
                routes[earlier] = route
    for turn in record.lineage().turns:
        if turn.read_by:  # The rule decides between summaries that are equally near.
            rows[turn.id]["into"] = turn.read_by
    handoffs = [node for node in path if node["type"] == "handoff"]
    for id in handoffs[-1].get("pins", ()) if handoffs else ():
        rows[id]["pinned"] = True

"""One row for each entry: who wrote it, what it says, and what the next model gets of it."""

import json
from typing import Required, TypedDict

from turnrec._audit.audit import entries_after, last_seals
from turnrec._core.anchors import redacted_since
from turnrec._core.context import best_routes
from turnrec._core.graph import ITEMS, Graph, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.signatures import fingerprint
from turnrec._core.text import counted, printable
from turnrec._core.types import Entry
from turnrec._history.marks import copied_from
from turnrec._history.part_text import part_text
from turnrec._history.parts import author_of, is_unredacted, parts_of, user_parts, without
from turnrec._history.versions import briefings_of
from turnrec._render import wording
from turnrec._views.calls import Call
from turnrec._views.labels import author_label, budget_label, recipient_label
from turnrec._views.parts import PartView, folded, join_redacted, one_line, part_views

# In characters: the most that passes for a placeholder, and how much of a line is searched for.
_PLACEHOLDER_LENGTH, _SAMPLE_LENGTH = 120, 24


class ViewRow(TypedDict, total=False):
    """Every string in a row is free of control characters, but for LF and tab in a part's text."""

    id: Required[str]
    kind: Required[str]  # The entry's type, a compaction's method, or `unknown`.
    time: str
    parts: list[PartView]
    facts: Required[list[str]]
    links: Required[list[tuple[str, str]]]  # To other entries, as (label, id).
    changes: dict[str, str]  # What has happened since a seal, by the code of the audit's finding.
    event: str  # What the entry does, if it is no item.
    signer: str  # The fingerprint of a seal's key.
    role: str  # A turn's role, or else `summary` or `gap`.
    author: str
    by_model: bool
    by_user: bool  # It is one of the user's messages, which not every turn with that role is.
    # An item's fidelity if it is in the context. Otherwise `edited`, `summary` or `dropped`, or
    # `off-path` for one that is off the path and reaches the context by no route.
    fate: str
    standing: str  # Only an item of the context has one.
    depth: int
    pinned: bool
    briefing: bool  # It is the note that a handoff wrote for its recipient.
    redacted: bool  # One of its parts is redacted, whatever its fate.
    # The next entry on its route to the context, and the number of summaries on that route.
    into: str
    summaries: int
    sources: list[str]
    replaces: str
    cleared: bool  # Set on a replacement that keeps nothing of its turn, and on that turn.
    quoted_in: str  # The briefing in the context that quotes this otherwise unread turn.


def rows_of(record: Record, calls: dict[str, Call]) -> dict[str, ViewRow]:
    """The rows by id, in the record's order. The header has none."""
    graph = graph_of(record)
    rows: dict[str, ViewRow] = {}
    for entry in record[1:]:
        link = graph.links[entry["id"]]
        row = rows[link.id] = {"id": link.id, "kind": link.kind, "facts": [], "links": []}
        if "time" in entry:
            row["time"] = entry["time"]
        if link.kind in ITEMS:
            _describe_item(row, entry, link, calls)
        else:
            _describe_event(row, entry)
        parts = row.get("parts", [])
        if "redacted" in entry.get("meta", {}):
            parts.append({"kind": "redacted", "label": "redacted", "preview": "meta"})
        row["parts"] = list(join_redacted(parts))
    for id in briefings_of(record):
        rows[id]["briefing"] = True
    _mark_fates(record, rows)
    _mark_seal_changes(graph, rows)
    _mark_cleared_and_quoted(record, rows)
    return rows


def _describe_item(row: ViewRow, item: Entry, link: Link, calls: dict[str, Call]) -> None:
    """Fills in the row of a turn, summary or gap."""
    row["role"] = link.seat if link.kind == "turn" else link.kind
    row["author"] = printable(author_label(item["author"]))
    row["by_model"] = item["author"]["kind"] == "model"
    row["fate"], row["depth"] = "off-path", link.depth
    if link.redacted:
        row["redacted"] = True
    if link.kind == "gap":
        row["parts"] = [{"kind": "mark", "label": "gap", "preview": "history is missing here"}]
        return
    row["parts"] = list(part_views(item, calls))
    if not link.depth and row["role"] != "assistant" and user_parts(item):
        row["by_user"] = True
    if link.kind == "summary":
        row["sources"] = item["sources"]
        if item.get("inferred"):
            row["facts"].append("sources inferred")
    elif link.replaces:
        row["links"].append(("replaces", link.replaces.id))
        row["replaces"] = link.replaces.id
    elif link.seat == "assistant" and not link.generated:
        row["facts"].append(f"origin {item['origin']}")


def _describe_event(row: ViewRow, entry: Entry) -> None:
    """Fills in the row of an entry that is no item."""
    kind, facts = row["kind"], row["facts"]
    if kind == "handoff":
        row["event"] = f"Handoff to {recipient_label(entry['to'])}"
        facts.append(counted(len(entry["context"]), "item"))
        if entry.get("pins"):
            facts.append(f"{len(entry['pins']):,} pinned")
        if entry.get("quoted"):
            facts.append(f"{len(entry['quoted']):,} quoted")
        if "budget" in entry:
            facts.append(budget_label(entry["budget"]))
    elif kind == "trim":
        row["event"] = f"Trimmed to {counted(len(entry['context']), 'item')}"
        facts.append(printable(f"by {author_label(entry['author'])}"))
        if entry.get("inferred"):
            facts.append("context inferred")
    elif kind == "rewind":
        row["event"] = "Rewind" if entry["parent"] else "Rewind to the start"
        row["links"] = [("to", entry["parent"])] if entry["parent"] else []
    elif kind == "seal":
        row["event"] = "Seal, signed" if "key" in entry else "Seal, not signed"
        if "key" in entry:
            row["signer"] = fingerprint(entry["key"])
        facts.append(f"digest {entry['digest']}")
    elif kind == "note":
        row["event"] = f"Note: {one_line(entry['kind'])}"
        row["links"] = [("about", entry["about"])] if "about" in entry else []
        meta = without(entry.get("meta", {}), "salt")
        if meta and "redacted" not in meta:
            text = json.dumps(meta, ensure_ascii=False, indent=2)
            row["parts"] = [folded("meta", text, json.dumps(meta, ensure_ascii=False))]
    else:
        row["event"] = f"An entry of a later version: {entry['type']}"


def _mark_fates(record: Record, rows: dict[str, ViewRow]) -> None:
    """Gives every item a fate. The rule `lineage` gives one only to the path's first versions."""
    graph, path = graph_of(record), record.path()
    for node in path:
        if "fate" in rows[node["id"]]:
            rows[node["id"]]["fate"] = "dropped"
    items = record.context().items
    for item in items:
        rows[item.id].update({"fate": item.fidelity, "standing": item.standing})
    routes = best_routes(graph, (graph.links[item.id] for item in items))
    for link, (summaries, _, into) in routes.items():
        if "standing" not in rows[link.id]:
            fate = "summary" if summaries else "edited"
            rows[link.id].update({"fate": fate, "into": into, "summaries": summaries})
    handoffs = [node for node in path if node["type"] == "handoff"]
    if handoffs:
        for id in handoffs[-1].get("pins", ()):
            rows[id]["pinned"] = True


def _mark_seal_changes(graph: Graph, rows: dict[str, ViewRow]) -> None:
    """Marks what was redacted or added after a seal, which the order of the rows does not show."""
    seals = last_seals(graph)
    for key, seal in seals.items():
        for item in redacted_since(seal):
            fact = f"redacted after {seal.id} was {'signed' if key else 'sealed'}"
            rows[item.id]["changes"] = {"redacted": fact}
    if seals:
        key = next(filter(None, reversed(seals)), None)  # The last signer, if there is one.
        fact = f"NOT {'SIGNED' if key else 'SEALED'}: added after seal {seals[key].id}"
        for id in entries_after(graph, seals[key]):
            rows[id].setdefault("changes", {})["unsealed"] = fact


def _mark_cleared_and_quoted(record: Record, rows: dict[str, ViewRow]) -> None:
    """Marks the turns of which the next model gets less, or more, than their fates suggest."""
    for id, row in rows.items():
        edited = row.get("fate") == "edited" and "into" in row and "replaces" not in row
        if edited and _is_cleared(record[id], record[row["into"]]):
            row["cleared"] = rows[row["into"]]["cleared"] = True
    for briefing in (id for id, row in rows.items() if "briefing" in row and "standing" in row):
        for id in briefing_sources(record, record[briefing]) or ():
            if rows[id].get("fate") in ("dropped", "summary") or "cleared" in rows[id]:
                rows[id]["quoted_in"] = briefing


def _is_cleared(original: Entry, replacement: Entry) -> bool:
    """Whether a replacement is only a harness's placeholder, with none of the original's text."""
    lines: list[str] = []
    for part in parts_of(replacement):
        if "redacted" in part or part["type"] == "reasoning":
            continue
        if author_of(part, replacement)["kind"] != "harness":
            return False
        for each in part["content"] if part["type"] == "tool_result" else [part]:
            if each["type"] != "text":
                return False
            for frame, text, _ in wording.split_frames(each["text"]):
                if frame != "note":
                    lines += filter(None, map(str.strip, text.split("\n")))
    if sum(map(len, lines)) > _PLACEHOLDER_LENGTH:
        return False
    if lines and not is_unredacted(original):
        return False  # A redacted text cannot be compared.
    parts = (part for part in parts_of(original) if part["type"] in ("text", "tool_result"))
    text = "\n".join(map(part_text, parts))
    return not any(
        line[:_SAMPLE_LENGTH] in text or line[-_SAMPLE_LENGTH:] in text for line in lines
    )


def briefing_sources(record: Record, briefing: Entry) -> set[str] | None:
    """The ids of the turns that a briefing quotes. None if it quotes but names no source."""
    parts, sources = briefing["parts"], copied_from(briefing)
    if sources is None:
        quotes = any(p["type"] == "text" and "\n<quoted" in p.get("text", "") for p in parts)
        return None if quotes else set()
    links, found = graph_of(record).links, set[str]()
    for part, ids in zip(parts, sources, strict=True):
        if "redacted" not in part:
            named = [links[id] for id in ids if isinstance(id, str) and id in links]
            found.update(each.id for link in named for each in (link, link.first))
    return found - {record.id}

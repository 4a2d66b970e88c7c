"""A record laid out for reading: the path in order, with branches and threads where they start."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from turnrec._core.anchors import last_seals, redacted_since
from turnrec._core.graph import NODES, Graph, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.signatures import fingerprint
from turnrec._core.text import counted, printable
from turnrec._core.types import Budget, Entry
from turnrec._views.captions import author_label
from turnrec._views.pieces import call_piece, gist
from turnrec._views.remains import absent_subagents, listed_by
from turnrec._views.rows import ViewRow, recipient_label, rows_of

_CUTS = "Replacements"


class Side(TypedDict):
    """Nodes off the path that follow one another: a branch, a thread, or replacements."""

    label: str
    ids: list[str]
    # The call that started a thread.
    started: NotRequired[str]


class Window(TypedDict):
    handoff: str
    budget: Budget
    # Whether the context is still the one that was counted.
    current: bool


class Outline(TypedDict):
    title: str
    # What to know about the record as a whole.
    facts: list[str]
    # What the seals cover. The page has an audit in its place.
    sealing: list[str]
    # Where the turns' fates alone would give a wrong idea of what the next model knows.
    caveats: list[str]
    # A briefing that is read has lists, and does not say which turns they are from.
    unsourced_lists: bool
    rows: list[ViewRow]
    history: list[str | Side]
    context: list[str]
    # The turns that have a lineage.
    turns: list[str]
    # The model that has taken over, and the one whose turns are `own`.
    successor: str | None
    recipient: str | None
    window: Window | None


def outline(record: Record, name: str) -> Outline:
    """`name` heads a record that has no title."""
    rows, path = rows_of(record), record.path()
    history = _history(record, rows)
    handoff = recipient = None
    for node in path:
        if node["type"] == "handoff":
            handoff, recipient = node, None
        elif node["type"] == "turn" and node["origin"] == "generated":
            recipient = printable(author_label(node["author"]))
    context = [item.id for item in record.context().items]
    window: Window | None = None
    if handoff and "budget" in handoff:
        current = handoff["context"] == context
        window = {"handoff": handoff["id"], "budget": handoff["budget"], "current": current}
    named = recipient_label(handoff["to"]) if handoff and "model" in handoff["to"] else None
    successor = (recipient or named) if handoff else None
    title = record[0].get("meta", {}).get("title")
    return {
        "title": (isinstance(title, str) and gist(title)) or printable(name),
        "facts": list(_facts(record, rows, history)),
        "sealing": list(_sealing(graph_of(record))),
        "caveats": list(_caveats([rows[id] for id in context], rows, absent_subagents(record))),
        "unsourced_lists": any(
            "briefing" in rows[id] and listed_by(record, record[id]) is None for id in context
        ),
        "rows": list(rows.values()),
        "history": history,
        "context": context,
        "turns": [n["id"] for n in path if n["type"] == "turn" and "replaces" not in n],
        "successor": successor,
        "recipient": recipient,
        "window": window,
    }


def _facts(record: Record, rows: dict[str, ViewRow], history: list[str | Side]) -> Iterator[str]:
    kinds = Counter(row["kind"] for row in rows.values())
    links = graph_of(record).links.values()
    threads = len({link.thread for link in links if link.thread})
    branches = sum(not isinstance(b, str) and b["label"].startswith("Branch") for b in history)
    redacted = sum(len(link.redacted) for link in links)
    for number, *nouns in (
        (kinds["summary"], "summary", "summaries"),
        (kinds["handoff"], "handoff", ""),
        (kinds["gap"], "gap", ""),
        (branches, "other branch", "other branches"),
        (threads, "thread", ""),
        (redacted, "redacted part", ""),
    ):
        if number:
            yield counted(number, *nouns)


def _sealing(graph: Graph) -> Iterator[str]:
    if not (seals := last_seals(graph)):
        yield "not sealed"
    # Each is said with what it leaves uncovered: anyone can append to a signed record.
    for key, seal in seals.items():
        fact = f"signed by {fingerprint(key)}" if key else "sealed, not signed"
        if after := sum(link.line > seal.line for link in graph.links.values()):
            fact += f", but for the last {counted(after, 'entry', 'entries')}"
        if since := len(redacted_since(seal)):
            fact += f", with {counted(since, 'item')} redacted after {'signing' if key else 'that'}"
        yield fact


def _caveats(items: list[ViewRow], rows: dict[str, ViewRow], subagents: int) -> Iterator[str]:
    if subagents:
        yield f"The work of {counted(subagents, 'sub-agent')} was not imported."
    if gaps := sum(item["kind"] == "gap" for item in items):
        yield f"History is known to be missing in {counted(gaps, 'place')}."
    if quoted := sum(item["standing"] == "testimony" and not item["depth"] for item in items):
        yield f"The handoff quotes {counted(quoted, 'item')} as testimony."
    for item in items:
        if item["depth"] and "redacted" in item:
            yield f"The summary {item['id']} is redacted."
        elif item["depth"] and not any(piece["kind"] == "text" for piece in item["pieces"]):
            yield f"The summary {item['id']} has no readable text."
    read = (row for row in rows.values() if "standing" in row or "into" in row)
    if vague := [row["id"] for row in read if row.get("sources") == []]:
        yield f"The summary {vague[-1]} lists no sources, so what it tells of is not known."


def _history(record: Record, rows: dict[str, ViewRow]) -> list[str | Side]:
    """Sides follow the entry that they start from. They are never nested, however deep they go."""
    links = graph_of(record).links
    on_path = {node["id"] for node in record.path()}
    # Off the path, a node is continued by its latest child in the same thread.
    heirs = {n.parent: n for n in links.values() if _continues(n) and n.id not in on_path}
    main: list[str] = []
    sides: dict[Link, Side] = {}
    after: defaultdict[str | None, list[Side]] = defaultdict(list)
    callers: dict[str, str] = {}
    for id in rows:
        link, parent = links[id], links[id].parent
        for call in link.calls:
            callers.setdefault(call, id)
        if id in on_path or link.kind not in NODES:
            main.append(id)
        elif parent in sides and heirs.get(parent) is link:
            sides[link] = sides[parent]
            sides[link]["ids"].append(id)
        else:
            caller = callers.get(record[id].get("spawned_by", "")) if link.kind == "turn" else None
            starts = {"spawned by": caller, "follows": parent.id if parent else None}
            rows[id].setdefault("links", []).extend((w, to) for w, to in starts.items() if to)
            sides[link] = {"label": _side_label(link), "ids": [id]}
            if caller:
                sides[link]["started"] = _started(record[caller], record[id]["spawned_by"])
            # A handoff writes its cuts beside the path. They belong where they were written.
            anchor = None if link.replaces else caller or starts["follows"]
            after[anchor or (main[-1] if main else None)].append(sides[link])
        if link in sides and sides[link]["label"] == _CUTS and not link.replaces:
            sides[link]["label"] = _branch_label(links[sides[link]["ids"][0]])
    history: list[str | Side] = []
    pending: list[str | Side] = [*reversed(main), *reversed(after[None])]
    while pending:
        history.append(block := pending.pop())
        for id in reversed([block] if isinstance(block, str) else block["ids"]):
            pending += reversed(after.get(id, ()))
    return history


def _started(caller: Entry, call: str) -> str:
    for part in caller["parts"]:
        if part["type"] == "tool_call" and part.get("call") == call and "redacted" not in part:
            piece = call_piece(part)
            return f"started by {piece['label']} in {caller['id']}: {piece['gist']}"
    return f"started by a redacted call in {caller['id']}"


def _continues(link: Link) -> bool:
    return link.kind in NODES and link.parent is not None and link.parent.thread == link.thread


def _side_label(first: Link) -> str:
    if first.thread and not _continues(first):
        return f"Thread {first.thread}"
    return _CUTS if first.replaces and not first.thread else _branch_label(first)


def _branch_label(first: Link) -> str:
    start = f"from {first.parent.id}" if first.parent else "from the start"
    return f"Branch {start}" + (f" in thread {first.thread}" if first.thread else "")

"""A record laid out for reading: the path in order, with branches and threads where they start."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NotRequired, TypedDict

from turnrec._audit.audit import entries_after, last_seals
from turnrec._core.anchors import redacted_since
from turnrec._core.graph import NODES, Graph, Link
from turnrec._core.record import Record, graph_of
from turnrec._core.signatures import fingerprint
from turnrec._core.text import counted, printable
from turnrec._core.types import Budget
from turnrec._history.marks import is_import_note
from turnrec._import.agents import DEEP_SUBAGENT, NO_SUBAGENT, UNREAD_SUBAGENT
from turnrec._views.calls import Call, calls_of
from turnrec._views.labels import author_label, recipient_label
from turnrec._views.parts import describe_call, one_line
from turnrec._views.rows import ViewRow, briefing_sources, rows_of
from turnrec._views.selections import Omitted, context_with_holes, messages_with_replies

_REPLACEMENTS = "Replacements"


class Branch(TypedDict):
    """Nodes off the path that follow one another: a branch, a thread, or replacements."""

    label: str
    ids: list[str]
    started_by: NotRequired[str]  # Describes the call that started a thread.
    exits: NotRequired[list[tuple[str, str]]]  # Links from a thread's end, as (label, id).


class WindowView(TypedDict):
    handoff: str
    budget: Budget
    current: bool  # Whether the context is still the one that was counted.


class Outline(TypedDict):
    title: str
    facts: list[str]  # Counts of the record's summaries, handoffs, branches and so on.
    sealing: list[str]  # What the seals cover. The page shows an audit instead.
    caveats: list[str]  # Where the fates alone give a wrong idea of what the next model knows.
    unsourced_briefing: bool  # A briefing in the context quotes turns without naming them.
    rows: list[ViewRow]
    history: list[str | Branch]
    context: list[str]
    context_with_holes: list[str | Omitted]
    messages: list[str | Omitted]  # The user's, with the replies to them.
    turns: list[str]  # The turns that have a lineage.
    successor: str | None  # The model that took over at the last handoff.
    recipient: str | None  # The model whose turns are `own`.
    window: WindowView | None


def outline(record: Record, name: str) -> Outline:
    """All that the transcript and the page show. `name` is the title if the record has none."""
    calls, path = calls_of(record), record.path()
    rows = rows_of(record, calls)
    history = _history(record, rows, calls)
    turns = [node["id"] for node in path if node["type"] == "turn" and "replaces" not in node]
    handoff = recipient = None
    for node in path:
        if node["type"] == "handoff":
            handoff, recipient = node, None
        elif node["type"] == "turn" and node["origin"] == "generated":
            recipient = printable(author_label(node["author"]))
    context = [item.id for item in record.context().items]
    window: WindowView | None = None
    if handoff and "budget" in handoff:
        current = handoff["context"] == context
        window = {"handoff": handoff["id"], "budget": handoff["budget"], "current": current}
    named = recipient_label(handoff["to"]) if handoff and "model" in handoff["to"] else None
    successor = (recipient or named) if handoff else None
    title = record[0].get("meta", {}).get("title")
    return {
        "title": (isinstance(title, str) and one_line(title)) or printable(name),
        "facts": list(_facts(record, rows, history)),
        "sealing": list(_sealing(graph_of(record))),
        "caveats": list(_caveats([rows[id] for id in context], rows, _lost_subagents(record))),
        "unsourced_briefing": any(
            "briefing" in rows[id] and briefing_sources(record, record[id]) is None
            for id in context
        ),
        "rows": list(rows.values()),
        "history": history,
        "context": context,
        "context_with_holes": context_with_holes(context, turns, rows),
        "messages": messages_with_replies(record, turns, rows),
        "turns": turns,
        "successor": successor,
        "recipient": recipient,
        "window": window,
    }


def _facts(record: Record, rows: dict[str, ViewRow], history: list[str | Branch]) -> Iterator[str]:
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
    """A phrase for each signer's last seal."""
    if not (seals := last_seals(graph)):
        yield "not sealed"
    # Anyone can append to a signed record, so each seal is given with what it does not cover.
    for key, seal in seals.items():
        fact = f"signed by {fingerprint(key)}" if key else "sealed, not signed"
        since = []
        if added := len(entries_after(graph, seal)):
            since.append(f"{counted(added, 'entry', 'entries')} added")
        if redacted := len(redacted_since(seal)):
            since.append(f"{counted(redacted, 'item')} redacted")
        yield f"{fact}, with {' and '.join(since)} since" if since else fact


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
        elif item["depth"] and not any(part["kind"] == "text" for part in item["parts"]):
            yield f"The summary {item['id']} has no readable text."
    read = (row for row in rows.values() if "standing" in row or "into" in row)
    if unsourced := [row["id"] for row in read if row.get("sources") == []]:
        yield f"The summary {unsourced[-1]} lists no sources, so what it tells of is not known."


def _lost_subagents(record: Record) -> int:
    """How many sub-agents the record's imports counted as lost."""
    # A log that was imported again, after it had grown, counts them all again.
    metas = (note.get("meta", {}) for note in filter(is_import_note, record))
    losses = {str(m.get("file")): m["losses"] for m in metas if isinstance(m.get("losses"), list)}
    kinds = (NO_SUBAGENT, UNREAD_SUBAGENT, DEEP_SUBAGENT)
    counts = (
        loss.get("count")
        for loss in chain.from_iterable(losses.values())
        if isinstance(loss, dict) and loss.get("kind") in kinds
    )
    return sum(count for count in counts if type(count) is int and count > 0)


def _history(
    record: Record, rows: dict[str, ViewRow], calls: dict[str, Call]
) -> list[str | Branch]:
    """The path's ids, with each branch after the entry that it starts from. Branches never nest.

    This also adds to each branch's first row the links to where it starts.
    """
    links = graph_of(record).links
    on_path = {node["id"] for node in record.path()}
    # Off the path, a node is continued by its latest child in the same thread.
    last_child = {n.parent: n for n in links.values() if _continues(n) and n.id not in on_path}
    main: list[str] = []
    branch_of: dict[Link, Branch] = {}
    branches_after: defaultdict[str | None, list[Branch]] = defaultdict(list)
    for id in rows:
        link, parent = links[id], links[id].parent
        # A handoff writes its notes to the recipient among its replacements.
        is_replacement = bool(link.replaces) or "briefing" in rows[id]
        if id in on_path or link.kind not in NODES:
            main.append(id)
        elif parent in branch_of and last_child.get(parent) is link:
            branch = branch_of[link] = branch_of[parent]
            branch["ids"].append(id)
            if branch["label"] == _REPLACEMENTS and not is_replacement:
                branch["label"] = _branch_label(links[branch["ids"][0]])
        else:
            branch = branch_of[link] = {"label": _label(link, is_replacement), "ids": [id]}
            call = calls.get(record[id].get("spawned_by", "")) if link.kind == "turn" else None
            caller = call.turn if call else None
            if call:
                rows[id]["links"].append(("spawned by", call.turn))
                branch["started_by"] = f"started by {describe_call(call)}"
                branch["exits"] = [("back to the call in", call.turn)]
                if call.result:
                    branch["exits"].append(("on to its result in", call.result[0]))
            if parent and not is_replacement:
                rows[id]["links"].append(("follows", parent.id))
            # A handoff's replacements are off the path. Show them where they were written.
            start = None if is_replacement else caller or (parent and parent.id)
            branches_after[start or (main[-1] if main else None)].append(branch)
    history: list[str | Branch] = []
    pending: list[str | Branch] = [*reversed(main), *reversed(branches_after[None])]
    while pending:
        history.append(block := pending.pop())
        for id in reversed([block] if isinstance(block, str) else block["ids"]):
            pending += reversed(branches_after.get(id, ()))
    return history


def _continues(link: Link) -> bool:
    """Whether the link is a node in the same thread as its parent."""
    return link.kind in NODES and link.parent is not None and link.parent.thread == link.thread


def _label(first: Link, is_replacement: bool) -> str:
    """The heading of the nodes off the path that start with `first`."""
    if first.thread and not _continues(first):
        return f"Thread {first.thread}"
    return _REPLACEMENTS if is_replacement and not first.thread else _branch_label(first)


def _branch_label(first: Link) -> str:
    start = f"from {first.parent.id}" if first.parent else "from the start"
    return f"Branch {start}" + (f" in thread {first.thread}" if first.thread else "")

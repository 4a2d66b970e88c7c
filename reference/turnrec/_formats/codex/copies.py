"""A fork or a sub-agent may start with a copy of its parent's rows. No row says where it ends."""

import re
from collections.abc import Callable, Hashable
from datetime import datetime

from turnrec._formats.codex import files, items
from turnrec._history.vendor import raw_json
from turnrec._import import Foreign, LogRow, members, string

_TIMED = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # Such an id starts with its time.
_COPYING_SECONDS = 1


def copied(rows: list[LogRow], parent: Callable[[str], set[Hashable]]) -> int:
    """The number of rows before the file's own. `parent` gives a found thread's `marks`."""
    about = files.about_of(rows)
    said = next((n for n, row in enumerate(rows) if _mark(row)), len(rows))
    headers = [_payload(row) for row in rows[:said] if row.value["type"] == "session_meta"]
    source = string(about.get("forked_from_id"))
    source = source or next((string(each.get("id")) for each in headers[1:]), None)
    if about.get("history_base") or source == about.get("id"):
        return 0
    id = string(about.get("id")) or ""
    turns = {n: string(_payload(row).get("turn_id")) or "" for n, row in enumerate(rows)}
    turns = {n: turn for n, turn in turns.items() if _TIMED.match(turn)}
    if source and turns and _TIMED.match(id):
        return next((n for n, turn in turns.items() if turn > id), len(rows))
    start = about.get("subagent_history_start_ordinal")
    if stated := [n for n, row in enumerate(rows) if start and row.value.get("ordinal") == start]:
        return stated[0]
    if source and (known := parent(source)):
        marked = enumerate(map(_mark, rows))
        return next((n for n, mark in marked if mark and mark not in known), len(rows))
    return _written_at_once(rows) if len(headers) > 1 else 0


def marks(rows: list[LogRow]) -> set[Hashable]:
    return set(map(_mark, rows))


def _payload(row: LogRow) -> Foreign:
    return members(row.value["payload"])


def _mark(row: LogRow) -> Hashable:
    """What an item, or a response's count, has in common with its copy."""
    if row.value["type"] == "response_item":
        return items.fingerprint(_payload(row))
    total = members(_payload(row).get("info")).get("total_token_usage")
    return raw_json(total) if total else None


def _written_at_once(rows: list[LogRow]) -> int:
    """The copy is written at once. So may be the file's own first request, but not its answer."""
    request = None
    for n, row in enumerate(rows):
        if _seconds(rows[0], row) > _COPYING_SECONDS:
            return n if request is None else request
        if row.value["type"] == "response_item":
            request = n if _payload(row).get("role") == "user" else None
    requests = [n for n, row in enumerate(rows) if _payload(row).get("role") == "user"]
    return requests[-1] if requests else 0


def _seconds(first: LogRow, row: LogRow) -> float:
    try:
        start, end = (datetime.fromisoformat(str(r.value.get("timestamp"))) for r in (first, row))
        return (end - start).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0

"""A rollout's rows, the rows that it copied from its parent, and its related files.

A *rollout* is one log file of Codex. A *thread* is a conversation, and may span several rollouts.
"""

import re
from collections.abc import Callable, Hashable
from datetime import datetime

from turnrec._core.errors import Error
from turnrec._formats.codex.parts import fingerprint
from turnrec._history.vendor import raw_json
from turnrec._import import Foreign, LogRow, Original, label, members, string, unpacked_name
from turnrec._traits.shapes import at

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ID_IN_NAME = re.compile(rf"({UUID})\.jsonl\Z")
# By the type of a row or an event: its large members that `declared.py` calls duplicates.
_NEVER_READ = {
    "compacted": ("retained_context",),
    "world_state": ("state",),
    "turn_context": ("user_instructions", "developer_instructions", "collaboration_mode"),
    "exec_command_end": ("stdout", "stderr", "aggregated_output", "formatted_output"),
    "patch_apply_end": ("stdout", "stderr", "changes"),
    "mcp_tool_call_end": ("invocation", "result"),
}
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # Such ids sort by the time of their creation.
_COPYING_SECONDS = 1  # The time that Codex may take to copy a parent's rows.


def rows_of(original: Original) -> list[LogRow]:
    """A rollout's rows, each with a `type` and a `payload` whatever Codex version wrote it."""
    rows, shared = [], dict[str, object]()
    for row in original.rows():
        value = row.value
        if "payload" not in value:  # Before September 2025, rows had no envelope.
            if "record_type" in value:
                type = "state"
            else:
                type = "response_item" if "type" in value or "id" not in value else "session_meta"
            value.update(payload=dict(value), type=type)
        value["type"] = label(value.get("type"))
        if isinstance(payload := value["payload"], dict):
            value["payload"] = payload = Foreign(payload, type=label(payload.get("type")))
            _drop_duplicates(value["type"], payload, shared)
        rows.append(row)
    return rows


def _drop_duplicates(type: object, payload: Foreign, shared: dict[str, object]) -> None:
    """Drops or shares a row's duplicate members, which take most of a long rollout's memory."""
    if type == "compacted" and isinstance(history := payload.get("replacement_history"), list):
        # Each compaction repeats earlier requests. `shared` keeps one copy of each, by its JSON.
        payload["replacement_history"] = [shared.setdefault(raw_json(i), i) for i in history]
    for name in _NEVER_READ.get(str(payload["type"] if type == "event_msg" else type), ()):
        payload.pop(name, None)


def rows_if_readable(file: Original) -> list[LogRow]:
    """Another file's rows. If it cannot be read, it counts as missing."""
    try:
        return rows_of(file)
    except (Error, OSError):
        return []


def session_meta(rows: list[LogRow]) -> Foreign:
    """The file's own `session_meta`. A later one is a copy of its parent's."""
    own = (row.value["payload"] for row in rows if row.value["type"] == "session_meta")
    return members(next(own, None))


def spawn_of(session: Foreign) -> Foreign:
    """How a model started this session as its sub-agent. It is empty for any other session."""
    return members(at(session, "source", "subagent", "thread_spawn"))


def find_rollout(original: Original, id: str) -> tuple[Original, list[LogRow]] | None:
    """The file and the rows of the rollout with this id.

    When the user undoes turns, the thread continues in a new rollout. That has the thread's id in
    its header and its own id in its file name, so names are tried first. A thread's first rollout
    is also found by its header, in case it was renamed.
    """
    for key_of in (_id_in_name, _id_in_header):
        for file in original.relatives(key_of, id):
            if session_meta(rows := rows_if_readable(file)):
                return file, rows
    return None


def subagent_files(original: Original, id: str) -> list[Original]:
    """The files of the sub-agents that a thread started."""
    return original.relatives(_parent_in_header, id)


def _id_in_name(file: Original) -> str | None:
    return found[1] if (found := _ID_IN_NAME.search(unpacked_name(file.basename))) else None


def _header(file: Original) -> Foreign:
    return members(file.first().get("payload")) if ".jsonl" in file.basename else Foreign()


def _id_in_header(file: Original) -> str | None:
    """The thread's id, if the file is that thread's first rollout."""
    session = _header(file)
    is_later_rollout = at(session, "history_base", "thread_id") == session.get("id")
    id = None if is_later_rollout else string(session.get("id"))
    return id if _id_in_name(file) in (None, id) else None


def _parent_in_header(file: Original) -> str | None:
    return string(spawn_of(_header(file)).get("parent_thread_id"))


def count_copied(rows: list[LogRow], parent_fingerprints: Callable[[str], set[Hashable]]) -> int:
    """The number of leading rows that a fork or a sub-agent copied from its parent.

    No row marks the end of the copy. `parent_fingerprints` is given the id of the parent's thread.
    """
    session = session_meta(rows)
    first_item = next((n for n, row in enumerate(rows) if _row_fingerprint(row)), len(rows))
    headers = [payload_of(row) for row in rows[:first_item] if row.value["type"] == "session_meta"]
    parent = string(session.get("forked_from_id"))
    parent = parent or next((string(each.get("id")) for each in headers[1:]), None)
    if session.get("history_base") or parent == session.get("id"):
        return 0
    id = string(session.get("id")) or ""
    turns = {n: string(payload_of(row).get("turn_id")) or "" for n, row in enumerate(rows)}
    turns = {n: turn for n, turn in turns.items() if _UUID7.match(turn)}
    # The file's own turns are newer than its id.
    if parent and turns and _UUID7.match(id):
        return next((n for n, turn in turns.items() if turn > id), len(rows))
    start = session.get("subagent_history_start_ordinal")
    if at_start := [n for n, row in enumerate(rows) if start and row.value.get("ordinal") == start]:
        return at_start[0]
    # Failing those, the copy ends at the first row that the parent's file lacks.
    if parent and (known := parent_fingerprints(parent)):
        values = enumerate(map(_row_fingerprint, rows))
        return next((n for n, value in values if value and value not in known), len(rows))
    return _count_written_at_once(rows) if len(headers) > 1 else 0


def fingerprints_of(rows: list[LogRow]) -> set[Hashable]:
    return set(map(_row_fingerprint, rows))


def payload_of(row: LogRow) -> Foreign:
    return members(row.value["payload"])


def _row_fingerprint(row: LogRow) -> Hashable:
    """A value that is equal for an item or a token count, and its copy. None for other rows."""
    if row.value["type"] == "response_item":
        return fingerprint(payload_of(row))
    total = at(row.value, "payload", "info", "total_token_usage")
    return raw_json(total) if total else None


def _count_written_at_once(rows: list[LogRow]) -> int:
    """The number of copied rows, by their times. A copy is written at once, and so may be the
    file's own first request, but not the answer to that request.
    """
    request = None
    for n, row in enumerate(rows):
        if _seconds_between(rows[0], row) > _COPYING_SECONDS:
            return n if request is None else request
        if row.value["type"] == "response_item":
            request = n if payload_of(row).get("role") == "user" else None
    requests = [n for n, row in enumerate(rows) if payload_of(row).get("role") == "user"]
    return requests[-1] if requests else 0


def _seconds_between(first: LogRow, row: LogRow) -> float:
    try:
        start, end = (datetime.fromisoformat(str(r.value.get("timestamp"))) for r in (first, row))
        return (end - start).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0

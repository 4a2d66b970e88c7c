"""A rollout's rows, and the other files that it goes back to or started."""

import re

from turnrec._core.errors import Error
from turnrec._history.vendor import raw_json
from turnrec._import import Foreign, LogRow, Original, label, members, string, unpacked_name

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NAMED = re.compile(rf"({UUID})\.jsonl\Z")
# By the type of a row or an event: its large members that `declared.py` calls duplicates.
_NEVER_READ = {
    "compacted": ("retained_context",),
    "world_state": ("state",),
    "turn_context": ("user_instructions", "developer_instructions", "collaboration_mode"),
    "exec_command_end": ("stdout", "stderr", "aggregated_output", "formatted_output"),
    "patch_apply_end": ("stdout", "stderr", "changes"),
    "mcp_tool_call_end": ("invocation", "result"),
}


def rows_of(original: Original) -> list[LogRow]:
    rows, known = [], dict[str, object]()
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
            _lighten(value["type"], payload, known)
        rows.append(row)
    return rows


def _lighten(type: object, payload: Foreign, known: dict[str, object]) -> None:
    """Lets go of the copies in a row, which are most of a long rollout."""
    if type == "compacted" and isinstance(history := payload.get("replacement_history"), list):
        # Each compaction lists the requests of the one before it again.
        payload["replacement_history"] = [known.setdefault(raw_json(i), i) for i in history]
    for name in _NEVER_READ.get(str(payload["type"] if type == "event_msg" else type), ()):
        payload.pop(name, None)


def readable(file: Original) -> list[LogRow]:
    """Another file's rows. If it cannot be read, it counts as missing."""
    try:
        return rows_of(file)
    except (Error, OSError):
        return []


def about_of(rows: list[LogRow]) -> Foreign:
    """The file's own `session_meta`. A later one is a copy of its parent's."""
    own = (row.value["payload"] for row in rows if row.value["type"] == "session_meta")
    return members(next(own, None))


def subagent(about: Foreign) -> object:
    return members(about.get("source")).get("subagent")


def spawn(about: Foreign) -> Foreign:
    return members(members(subagent(about)).get("thread_spawn"))


def rollout(original: Original, id: str) -> tuple[Original, list[LogRow]] | None:
    """The file of a rollout's id.

    A thread that is reverted goes on in a new rollout, which has the thread's `id`. Only the end
    of its file's name gives its own. A thread's first rollout is known under any name.
    """
    for key_of in (_id_in_name, _id_in_header):
        for file in original.relatives(key_of, id):
            if about_of(rows := readable(file)):
                return file, rows
    return None


def children(original: Original, id: str) -> list[Original]:
    """The files of the sub-agents that a thread started."""
    return original.relatives(_parent_in_header, id)


def _id_in_name(file: Original) -> str | None:
    return found[1] if (found := _NAMED.search(unpacked_name(file.basename))) else None


def _header(file: Original) -> Foreign:
    return members(file.first().get("payload")) if ".jsonl" in file.basename else Foreign()


def _id_in_header(file: Original) -> str | None:
    about = _header(file)
    continued = members(about.get("history_base")).get("thread_id") == about.get("id")
    id = None if continued else string(about.get("id"))
    return id if _id_in_name(file) in (None, id) else None


def _parent_in_header(file: Original) -> str | None:
    return string(spawn(_header(file)).get("parent_thread_id"))

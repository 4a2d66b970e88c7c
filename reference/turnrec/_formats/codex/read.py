"""Reads a rollout, with the base of a fork and its sub-agents if their files are beside it."""

import re
from collections import deque
from glob import escape

from turnrec._core.parts import HARNESS, HUMAN
from turnrec._core.types import Author
from turnrec._core.vendor import raw_json
from turnrec._formats.codex.rollout import Rollout
from turnrec._import import Builder, Foreign, LogRow, Original, label, members, model, string
from turnrec._import.agents import NO_SUBAGENT

_ABOUT = (
    *("id", "forked_from_id", "cwd", "originator", "cli_version"),
    *("source", "model_provider", "git"),
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    rows = _rows(original)
    about = _about(rows)
    builder.describe(time=about.get("timestamp"), meta={name: about.get(name) for name in _ABOUT})
    rows = _with_base(original, rows, builder)
    rollout = Rollout(builder, rows, about, _speaker(about, None))
    rollout.build()
    _subagents(original, rollout, rows, builder)


def _rows(original: Original) -> list[LogRow]:
    rows = list(original.rows())
    for row in rows:
        value = row.value
        if "payload" not in value:  # Before September 2025, rows had no envelope.
            if "record_type" in value:
                type = "state"
            else:
                type = "response_item" if "type" in value or "id" not in value else "session_meta"
            value.update(payload=dict(value), type=type)
        value["type"] = label(value.get("type"))
        if isinstance(payload := value["payload"], dict):
            value["payload"] = Foreign(payload, type=label(payload.get("type")))
    return rows


def _about(rows: list[LogRow]) -> Foreign:
    """The file's own `session_meta`. A later one is a copy of its parent's."""
    own = (row.value["payload"] for row in rows if row.value["type"] == "session_meta")
    return members(next(own, None))


def _subagent(about: Foreign) -> object:
    return members(about.get("source")).get("subagent")


def _spawn(about: Foreign) -> Foreign:
    return members(members(_subagent(about)).get("thread_spawn"))


def _speaker(about: Foreign, caller: Author | None) -> Author:
    if _spawn(about):
        return caller or model()
    return HARNESS if _subagent(about) else HUMAN


def _with_base(original: Original, rows: list[LogRow], builder: Builder) -> list[LogRow]:
    """The rows, after those of the parents that a fork points into. An absent one is a gap."""
    seen = {string(_about(rows).get("id"))}
    pieces, base = [rows], members(_about(rows).get("history_base"))
    while base:
        id, end = string(base.get("thread_id")), base.get("end_ordinal_exclusive")
        files = original.siblings(f"*{escape(id)}.jsonl*") if id and id not in seen else []
        seen.add(id)
        earlier = _rows(files[0]) if files and isinstance(end, int) else []
        if string(_about(earlier).get("id")) != id or id is None:
            builder.lose("history of a fork, whose parent's file is not beside the log")
            pieces.append([LogRow(1, Foreign(type=Rollout.MISSING, payload=base))])
            break
        builder.infer(f"the start of this fork, from {files[0].basename}")
        pieces.append([row for row in earlier if _before(row, end)])
        base = members(_about(earlier).get("history_base"))
    return [row for piece in reversed(pieces) for row in piece]


def _before(row: LogRow, end: object) -> bool:
    ordinal = row.value.get("ordinal", row.line - 1)
    return isinstance(ordinal, int) and isinstance(end, int) and ordinal < end


def _spawns(rows: list[LogRow]) -> tuple[int, dict[str, str]]:
    """The number of calls that started a sub-agent, and for each thread's id its call's."""
    calls: set[str] = set()
    threads: dict[str, str] = {}
    for row in rows:
        payload = members(row.value["payload"])
        item = members(payload.get("item")) or payload
        key = string(item.get("call_id")) or string(item.get("event_id")) or string(item.get("id"))
        if key and item.get("name") == "spawn_agent":
            calls.add(key)
        elif key and key in calls:  # Its output, or an event about it.
            for id in _UUID.findall(raw_json(item)):
                threads.setdefault(id, key)
    return len(calls), threads


def _children(original: Original) -> dict[str | None, list[Original]]:
    """The sub-agents' files in the folder, by their parent's id."""
    children: dict[str | None, list[Original]] = {}
    for file in original.siblings("*.jsonl*"):
        about = members(file.first().get("payload"))
        if parent := string(_spawn(about).get("parent_thread_id")):
            children.setdefault(parent, []).append(file)
    return children


def _subagents(original: Original, main: Rollout, rows: list[LogRow], builder: Builder) -> None:
    children = _children(original) if _spawns(rows)[0] else {}
    waiting = deque([(main, rows)])
    while waiting:
        parent, rows = waiting.popleft()
        calls, threads = _spawns(rows)
        files = children.pop(string(parent.about.get("id")), [])
        if calls > len(files):
            builder.line = None
            builder.lose(NO_SUBAGENT, count=calls - len(files))
        for file in files:
            own = _rows(file)
            about = _about(own)
            key = threads.get(string(about.get("id")) or "", "")
            base = members(about.get("history_base"))
            fork = parent.tips.get(raw_json(base.get("end_ordinal_exclusive")))
            if base and not fork:
                own.insert(0, LogRow(1, Foreign(type=Rollout.MISSING, payload=base)))
            with builder.thread(file.name, spawned_by=builder.find_call(key), parent=fork):
                child = Rollout(builder, own, about, _speaker(about, parent.callers.get(key)))
                child.build()
            builder.take(file)
            waiting.append((child, own))

"""Reads a rollout, with the base of a fork and its sub-agents if their files are found."""

import re
from collections import deque

from turnrec._core.types import Author
from turnrec._formats.codex import log
from turnrec._formats.codex.turns import Rollout
from turnrec._history.parts import HARNESS, HUMAN, only
from turnrec._history.vendor import raw_json
from turnrec._import import Builder, Foreign, LogRow, Original, branches, members, model, string
from turnrec._import.agents import NO_SUBAGENT
from turnrec._traits.shapes import at

_HEADER_MEMBERS = (
    *("id", "forked_from_id", "cwd", "originator", "cli_version"),
    *("source", "model_provider", "git"),
)
_NO_BASE = "history of a fork, whose base's file is neither beside the log nor imported with it"


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    rows = log.rows_of(original)
    session = log.session_meta(rows)
    builder.describe(time=session.get("timestamp"), meta=only(session, *_HEADER_MEMBERS))
    copied = log.count_copied(rows, lambda id: log.fingerprints_of(_rows_of_thread(original, id)))
    earlier = _base_rows(original, session, builder) + rows[:copied]
    main = Rollout(builder, earlier, rows[copied:], session, _prompt_author(session, None))
    main.build()
    branches.report_side_branches(builder, chosen=True, aside=main.unsent)
    _read_subagents(original, main, builder)


def _rows_of_thread(original: Original, id: str) -> list[LogRow]:
    found = log.find_rollout(original, id)
    return found[1] if found else []


def _prompt_author(session: Foreign, caller: Author | None) -> Author:
    """Who wrote a session's requests: a calling model, Codex itself, or the user."""
    if log.spawn_of(session):
        return caller or model()
    return HARNESS if at(session, "source", "subagent") else HUMAN


def _base_rows(original: Original, session: Foreign, builder: Builder) -> list[LogRow]:
    """The rows of the rollouts that a fork continues. An absent rollout is a gap."""
    seen, segments, end = set[str](), list[list[LogRow]](), None
    while base := members(session.get("history_base")):
        id, own_end = string(base.get("thread_id")), base.get("end_ordinal_exclusive")
        found = log.find_rollout(original, id) if id and id not in seen else None
        if id is None or found is None or not isinstance(own_end, int):
            builder.lose(_NO_BASE, 1)
            segments.append([LogRow(1, Foreign(type=Rollout.MISSING, payload=base))])
            break
        seen.add(id)
        file, rows = found
        end, session = own_end if end is None else min(end, own_end), log.session_meta(rows)
        builder.infer(f"the start of this fork, from {file.basename}")
        segments.append([row for row in rows if _is_before(row, end)])
    return [row for segment in reversed(segments) for row in segment]


def _is_before(row: LogRow, end: int) -> bool:
    ordinal = row.value.get("ordinal", row.line - 1)
    return isinstance(ordinal, int) and ordinal < end


def _spawn_calls(rows: list[LogRow]) -> tuple[int, dict[str, str]]:
    """The number of calls that started a sub-agent, and each call's id by its thread's id."""
    calls: set[str] = set()
    threads: dict[str, str] = {}
    for row in rows:
        payload = log.payload_of(row)
        item = members(payload.get("item")) or payload
        key = string(item.get("call_id")) or string(item.get("event_id")) or string(item.get("id"))
        if key and item.get("name") == "spawn_agent":
            calls.add(key)
        elif key and key in calls:  # Its output, or an event about it.
            for id in re.findall(log.UUID, raw_json(item)):
                threads.setdefault(id, key)
    return len(calls), threads


def _read_subagents(original: Original, main: Rollout, builder: Builder) -> None:
    waiting, seen = deque([main]), {string(main.session.get("id"))}
    while waiting:
        parent = waiting.popleft()
        calls, threads = _spawn_calls(parent.own)
        id = string(parent.session.get("id"))
        found = log.subagent_files(original, id) if calls and id else []
        read = [(file, rows) for file in found if (rows := log.rows_if_readable(file))]
        named = [each for each in read if string(log.session_meta(each[1]).get("id")) in threads]
        # A file that no call names may have been started from another rollout of the same thread.
        if len(named) >= calls:
            read = named
        for file, rows in read:
            if (child := string(log.session_meta(rows).get("id"))) not in seen:
                seen.add(child)
                waiting.append(_read_subagent(file, rows, parent, threads.get(child or "", "")))
                calls -= 1
        if calls > 0:
            builder.line = None
            builder.lose(NO_SUBAGENT, count=calls)


def _read_subagent(file: Original, rows: list[LogRow], parent: Rollout, key: str) -> Rollout:
    builder, session = parent.builder, log.session_meta(rows)
    base = members(session.get("history_base"))
    fork, total = parent.tips.get(raw_json(base.get("end_ordinal_exclusive")), (None, None))
    copied = log.count_copied(rows, lambda _: parent.fingerprints)
    earlier = rows[:copied] if fork or not base else _base_rows(file, session, builder)
    with builder.thread(file.name, spawned_by=builder.find_call(key), parent=fork):
        prompt_author = _prompt_author(session, parent.callers.get(key))
        child = Rollout(builder, earlier, rows[copied:], session, prompt_author, parent)
        child.build(total)
    builder.take(file)
    return child

"""Reads a rollout, with the base of a fork and its sub-agents if their files are found."""

import re
from collections import deque

from turnrec._core.types import Author
from turnrec._formats.codex import copies, files
from turnrec._formats.codex.files import about_of
from turnrec._formats.codex.rollout import Rollout
from turnrec._history.parts import HARNESS, HUMAN
from turnrec._history.vendor import raw_json
from turnrec._import import Builder, Foreign, LogRow, Original, branches, members, model, string
from turnrec._import.agents import NO_SUBAGENT

_ABOUT = (
    *("id", "forked_from_id", "cwd", "originator", "cli_version"),
    *("source", "model_provider", "git"),
)
_NO_BASE = "history of a fork, whose base's file is neither beside the log nor imported with it"


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    rows = files.rows_of(original)
    about = about_of(rows)
    builder.describe(time=about.get("timestamp"), meta={name: about.get(name) for name in _ABOUT})
    copied = copies.copied(rows, lambda id: copies.marks(_rows_of_thread(original, id)))
    earlier = _base(original, about, builder) + rows[:copied]
    main = Rollout(builder, earlier, rows[copied:], about, _speaker(about, None))
    main.build()
    branches.report(builder, chosen=True, aside=main.aside)
    _subagents(original, main, builder)


def _rows_of_thread(original: Original, id: str) -> list[LogRow]:
    found = files.rollout(original, id)
    return found[1] if found else []


def _speaker(about: Foreign, caller: Author | None) -> Author:
    if files.spawn(about):
        return caller or model()
    return HARNESS if files.subagent(about) else HUMAN


def _base(original: Original, about: Foreign, builder: Builder) -> list[LogRow]:
    """The rows of the rollouts that this one goes on from. An absent one is a gap."""
    seen, pieces, end = set[str](), list[list[LogRow]](), None
    while base := members(about.get("history_base")):
        id, own_end = string(base.get("thread_id")), base.get("end_ordinal_exclusive")
        found = files.rollout(original, id) if id and id not in seen else None
        if id is None or found is None or not isinstance(own_end, int):
            builder.lose(_NO_BASE, 1)
            pieces.append([LogRow(1, Foreign(type=Rollout.MISSING, payload=base))])
            break
        seen.add(id)
        file, rows = found
        end, about = own_end if end is None else min(end, own_end), about_of(rows)
        builder.infer(f"the start of this fork, from {file.basename}")
        pieces.append([row for row in rows if _before(row, end)])
    return [row for piece in reversed(pieces) for row in piece]


def _before(row: LogRow, end: int) -> bool:
    ordinal = row.value.get("ordinal", row.line - 1)
    return isinstance(ordinal, int) and ordinal < end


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
            for id in re.findall(files.UUID, raw_json(item)):
                threads.setdefault(id, key)
    return len(calls), threads


def _subagents(original: Original, main: Rollout, builder: Builder) -> None:
    waiting, seen = deque([main]), {string(main.about.get("id"))}
    while waiting:
        parent = waiting.popleft()
        calls, threads = _spawns(parent.own)
        id = string(parent.about.get("id"))
        found = files.children(original, id) if calls and id else []
        read = [(file, rows) for file in found if (rows := files.readable(file))]
        named = [each for each in read if string(about_of(each[1]).get("id")) in threads]
        # The others may have been started from another rollout of the same thread.
        for file, rows in named if len(named) >= calls else read:
            if (child := string(about_of(rows).get("id"))) not in seen:
                seen.add(child)
                waiting.append(_thread(file, rows, parent, threads.get(child or "", "")))
                calls -= 1
        if calls > 0:
            builder.line = None
            builder.lose(NO_SUBAGENT, count=calls)


def _thread(file: Original, rows: list[LogRow], parent: Rollout, key: str) -> Rollout:
    builder, about = parent.builder, about_of(rows)
    base = members(about.get("history_base"))
    fork, total = parent.tips.get(raw_json(base.get("end_ordinal_exclusive")), (None, None))
    copied = copies.copied(rows, lambda _: parent.marks)
    earlier = rows[:copied] if fork or not base else _base(file, about, builder)
    with builder.thread(file.name, spawned_by=builder.find_call(key), parent=fork):
        speaker = _speaker(about, parent.callers.get(key))
        child = Rollout(builder, earlier, rows[copied:], about, speaker, parent)
        child.build(total)
    builder.take(file)
    return child

"""Reads a session, as JSON Lines or as one older object, with its sub-agents."""

import re
from collections import deque
from contextlib import suppress

from turnrec._core.errors import Error
from turnrec._formats.gemini_cli.history import History
from turnrec._formats.gemini_cli.log import Log
from turnrec._history.parts import HUMAN, only
from turnrec._import import Builder, Original, branches, model, string
from turnrec._import.agents import NO_SUBAGENT, UNREAD_SUBAGENT, unpacked_basename

_HEADER_MEMBERS = ("sessionId", "projectHash", "kind", "directories")


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    log = Log(original, builder)
    meta = only(log.header, *_HEADER_MEMBERS)
    builder.describe(title=log.header.get("summary"), time=log.header.get("startTime"), meta=meta)
    history = History(builder, model() if meta.get("kind") == "subagent" else HUMAN)
    history.read(log)
    branches.report_side_branches(builder, chosen=True)
    _read_subagents(original, builder, log, history)


def _read_subagents(original: Original, builder: Builder, log: Log, history: History) -> None:
    """Sub-agents' files are in a folder named for the session. Old logs' calls name none."""
    waiting, seen = deque([(log, history)]), {_subagent_id(original)}
    while waiting:
        log, history = waiting.popleft()
        session = string(log.header.get("sessionId"))
        listed = original.siblings(f"{session}/*.json*") if session else []
        files = {_subagent_id(file): file for file in listed}
        for agent in [*history.turns.agents, *files]:
            if agent is None or agent in seen:
                continue
            call, caller = history.turns.agents.get(agent, (None, model()))
            seen.add(agent)
            builder.line = None
            file = files.get(agent) or next(iter(original.relatives(_subagent_id, agent)), None)
            if file is None:
                builder.lose(NO_SUBAGENT)
                continue
            try:
                child_log, child = Log(file, builder), History(builder, caller)
            except (Error, OSError):
                builder.lose(UNREAD_SUBAGENT)
                continue
            with builder.thread(agent, spawned_by=call):
                child.read(child_log)
            builder.take(file)
            waiting.append((child_log, child))


def _subagent_id(file: Original) -> str | None:
    """A sub-agent's file is named for its id."""
    stem, _, ending = unpacked_basename(file).rpartition(".")
    with suppress(Error, OSError):
        if ending in ("json", "jsonl") and re.search(r'"kind":\s*"subagent"', file.head()):
            return stem
    return None

"""Reads a session, as JSON Lines or as one older object, with its sub-agents."""

import re
from collections import deque

from turnrec._core.errors import Error
from turnrec._formats.gemini_cli.history import History
from turnrec._formats.gemini_cli.log import Log
from turnrec._history.parts import HUMAN
from turnrec._import import Builder, Original, branches, model, string
from turnrec._import.agents import NO_SUBAGENT, UNREAD_SUBAGENT, name_of

_ABOUT = ("sessionId", "projectHash", "kind", "directories")


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    log = Log(original, builder)
    about = {name: log.about.get(name) for name in _ABOUT}
    builder.describe(title=log.about.get("summary"), time=log.about.get("startTime"), meta=about)
    history = History(builder, model() if about["kind"] == "subagent" else HUMAN)
    history.read(log)
    branches.report(builder, chosen=True)
    _subagents(original, builder, log, history)


def _subagents(original: Original, builder: Builder, log: Log, history: History) -> None:
    """Their files are in a folder that is named for the session. Early calls do not name them."""
    waiting, seen = deque([(log, history)]), {_agent_of(original)}
    while waiting:
        log, history = waiting.popleft()
        session = string(log.about.get("sessionId"))
        listed = original.siblings(f"{session}/*.json*") if session else []
        files = {_agent_of(file): file for file in listed}
        for agent in [*history.turns.agents, *files]:
            if agent is None or agent in seen:
                continue
            call, caller = history.turns.agents.get(agent, (None, model()))
            seen.add(agent)
            builder.line = None
            file = files.get(agent) or next(iter(original.relatives(_agent_of, agent)), None)
            if file is None:
                builder.lose(NO_SUBAGENT)
                continue
            try:
                child = Log(file, builder), History(builder, caller)
            except (Error, OSError):
                builder.lose(UNREAD_SUBAGENT)
                continue
            with builder.thread(agent, spawned_by=call):
                child[1].read(child[0])
            builder.take(file)
            waiting.append(child)


def _agent_of(file: Original) -> str | None:
    """A sub-agent's file is named for its id."""
    stem, _, ending = name_of(file).rpartition(".")
    try:
        found = ending in ("json", "jsonl") and re.search(r'"kind":\s*"subagent"', file.head())
    except (Error, OSError):
        return None
    return stem if found else None

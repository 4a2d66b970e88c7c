"""Lists a project's sessions, in every agent."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from turnrec._convert.conversations import Outcome
from turnrec._convert.onto import read_original
from turnrec._core.errors import Error, UsageError
from turnrec._core.text import quote
from turnrec._core.types import Entry
from turnrec._formats import table
from turnrec._formats.stored import StoredSession, start_of
from turnrec._history.parts import is_by_user
from turnrec._sessions.links import session_id

Warn = Callable[[str], object]


@dataclass(frozen=True)
class Session:
    agent: str
    id: str | None
    time: datetime
    first_message: str
    log: Path | bytes
    start: Outcome  # The import of the log, or of its first lines.


def sessions(project: str, warn: Warn) -> Iterator[Session]:
    """The project's sessions that have a message, newest first. Logs are read lazily."""
    found = (_of_agent(agent, project, warn) for agent in table.resumable())
    for agent, stored in heapq.merge(*found, key=lambda each: -each[1].time):
        try:
            if session := _session(agent, stored):
                yield session
        except (Error, OSError) as error:
            warn(f"a session of {agent} is passed over: {error}")


def newest(project: str, warn: Warn) -> Session:
    for session in sessions(project, warn):
        return session
    raise Error(
        f"no session of {', '.join(table.resumable())} was found for {project};"
        " run this in the folder in which the agent was started, or name a log"
    )


def with_id(project: str, start: str, warn: Warn) -> Session:
    """The one session of the project whose id begins with `start`."""
    found = {each.id: each for each in reversed(list(sessions(project, warn)))}
    named = [each for id, each in found.items() if id and id.startswith(start)]
    if len(named) == 1:
        return named[0]
    cause = "starts the ids of several sessions" if named else "is no file, and no session's id"
    raise UsageError(f"{quote(start)} {cause}; `turnrec sessions` lists this folder's")


def _of_agent(agent: str, project: str, warn: Warn) -> list[tuple[str, StoredSession]]:
    agent_sessions, found = table.FORMATS[agent].sessions(), list[StoredSession]()
    assert agent_sessions is not None
    try:
        found.extend(agent_sessions.stored(project))
    except (Error, OSError) as error:
        warn(f"not all sessions of {agent} could be listed: {error}")
    return [(agent, each) for each in sorted(found, key=lambda each: -each.time)]


def _session(agent: str, stored: StoredSession) -> Session | None:
    log = stored.log if isinstance(stored.log, Path) else stored.log()
    outcome = None
    if isinstance(log, Path):
        with suppress(Error):  # The whole log is read below, and gives the error.
            outcome = read_original(start_of(log), agent)
    if outcome is None or not _first_message(outcome):
        outcome = read_original(log, agent)
    if outcome.error:
        raise Error(f"{outcome.location()}: {outcome.error}")
    if outcome.unsealed is None and outcome.losses:
        raise Error(f"{outcome.location()}: {next(iter(outcome.losses.values()))}")
    message = _first_message(outcome)
    if not message and all(e.get("author", {}).get("kind") != "model" for e in _entries(outcome)):
        return None
    time = datetime.fromtimestamp(stored.time, UTC)
    return Session(agent, session_id(outcome), time, message, log, outcome)


def _entries(outcome: Outcome) -> Iterable[Entry]:
    return outcome.unsealed[0].entries.values() if outcome.unsealed else ()


def _first_message(outcome: Outcome) -> str:
    """The first thing that the user wrote."""
    for entry in _entries(outcome):
        if entry.get("role") == "user" and "thread" not in entry:
            for part in entry["parts"]:
                if is_by_user(part, entry) and part.get("text", "").strip():
                    return part["text"].strip()
    return ""

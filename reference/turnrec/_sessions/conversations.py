"""Lists the sessions of every agent, grouped into conversations. It imports no log."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._formats import table
from turnrec._formats.stored import (
    Message,
    StoredSession,
    first_row_with,
    model_message,
    rows,
    seconds,
    session_at,
    user_messages,
)
from turnrec._render.wording import starts_with_frame
from turnrec._sessions import folder
from turnrec._sessions.links import RecordLink, RecordLinks
from turnrec._sessions.project import Project
from turnrec._traits.shapes import string_at

Warn = Callable[[str], object]


@dataclass(eq=False)
class Session:
    """A session in an agent. A stored record stands in for those that the agents no longer have."""

    agent: str
    stored: StoredSession
    is_record: bool = False

    @property
    def id(self) -> str:
        return self.stored.id

    @property
    def path(self) -> Path | None:
        return self.stored.log if isinstance(self.stored.log, Path) else None

    def log(self) -> Path | bytes:
        return self.stored.log if isinstance(self.stored.log, Path) else self.stored.log()

    def messages(self, backwards: bool = False) -> Iterator[Message]:
        """As many as can be read. Importing the log gives the cause of any failure."""
        try:
            yield from self.stored.messages(backwards)
        except (Error, OSError):
            return

    @cached_property
    def opening(self) -> list[Message]:
        """The messages up to the first plain one of the user's or the model's."""
        found = []
        for message in self.messages():
            found.append(message)
            if message.kind != "other":
                break
        return found

    @property
    def started(self) -> float:
        return (self.opening and self.opening[-1].time) or self.stored.changed

    @cached_property
    def time(self) -> float:
        """The time of the last message. A notice, or a command such as `/exit`, is none."""
        last = next((each for each in self.messages(True) if each.kind != "other"), None)
        return (last and last.time) or self.started

    @property
    def is_export(self) -> bool:
        """Whether turnrec wrote its start. Gemini CLI and OpenCode drop the mark that says so."""
        if self.is_record:
            return False
        texts = (message.text for message in self.opening)
        return bool(self.stored.exported_from) or any(map(starts_with_frame, texts))

    @property
    def is_unused(self) -> bool:
        """Whether it is an export in which nothing was said since. Its rows all have one time."""
        return self.time == self.started and self.is_export


@dataclass(eq=False)
class Conversation:
    """The sessions that continue one record, or one session that has no record yet."""

    in_agents: list[Session] = field(default_factory=list)
    links: list[RecordLink] = field(default_factory=list)  # The newest is first.

    @cached_property
    def record(self) -> Path | None:
        return next((link.record for link in self.links if link.stamp), None)

    @cached_property
    def recorded(self) -> Session | None:
        return _of_record(self.record) if self.record else None

    @cached_property
    def ids(self) -> set[str]:
        """The ids of its sessions and its records."""
        ids = {id for link in self.links for id in link.sessions}
        ids.update(folder.name_of_record(link.record) for link in self.links if link.stamp)
        return ids.union(session.id for session in self.in_agents if session.id)

    @cached_property
    def sessions(self) -> list[Session]:
        """The one with the newest message is first, and unused exports are last."""
        found = list(self.in_agents)
        used = {each.id for each in found if not each.is_unused}
        linked = {id for link in self.links for id in link.sessions}
        if self.record and not (used and linked <= {each.id for each in found}):
            found += filter(None, [self.recorded])
        return sorted(
            found,
            key=lambda each: (
                not each.is_unused,
                each.time,
                not each.is_record,
                each.stored.changed,
            ),
            reverse=True,
        )

    @property
    def newest(self) -> Session:
        return self.sessions[0]

    @property
    def folders(self) -> list[str]:
        """Where its sessions were held. This reads no message."""
        held_in = self.in_agents or filter(None, [self.recorded])
        return [each for session in held_in for each in session.stored.folders]

    @property
    def folder(self) -> str | None:
        """Where it was last held, if that is known."""
        sessions = sorted(self.sessions, key=lambda each: each.is_record)
        return next((each.stored.folders[-1] for each in sessions if each.stored.folders), None)


def conversations(project: Project, links: RecordLinks, warn: Warn) -> list[Conversation]:
    """The conversations of all projects, in no order.

    Sessions are one conversation if they have one id, or if a stored record or an export ties them
    together. A fork is a conversation of its own until an import has found that it is not.
    """
    groups = _Groups()
    exports: dict[float | None, str] = {}  # By the time of a message: a key of its record.
    keyed: list[tuple[str, RecordLink | Session]] = []
    for link in sorted(links, key=lambda link: link.stamp[1:], reverse=True):
        ids = (key for key in link.keys if key.startswith(("session ", "record ")))
        keyed.append((groups.join([link.record.name, *ids]), link))
        exports |= dict.fromkeys(map(seconds, link.times), link.record.name)
    exports.pop(None, None)
    for session in _sessions(project, warn):
        keys = [f"session {session.id}" if session.id else f"log {session.path}"]
        if record := session.stored.exported_from:
            keys.append(f"record {record}")
        elif exports and keys[0] not in groups and session.is_export and session.started in exports:
            keys.append(exports[session.started])
        keyed.append((groups.join(keys), session))
    found = defaultdict[str, Conversation](Conversation)
    for key, each in keyed:
        if isinstance(each, Session):
            found[groups.find(key)].in_agents.append(each)
        else:
            found[groups.find(key)].links.append(each)
    return [each for each in found.values() if each.in_agents or each.record]


def newest_first(found: Iterable[Conversation]) -> list[Conversation]:
    return sorted(found, key=lambda c: (c.newest.time, c.newest.stored.changed), reverse=True)


class _Groups:
    """Disjoint sets of keys."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._parents

    def find(self, key: str) -> str:
        while (parent := self._parents.setdefault(key, key)) != key:
            key = parent
        return key

    def join(self, keys: list[str]) -> str:
        root = self.find(keys[-1])
        for key in keys[:-1]:
            self._parents[self.find(key)] = root
        return root


def _sessions(project: Project, warn: Warn) -> Iterator[Session]:
    for agent in table.resumable():
        agent_sessions = table.FORMATS[agent].sessions()
        assert agent_sessions is not None
        try:
            yield from (Session(agent, each) for each in agent_sessions.stored(project.folders))
        except (Error, OSError) as error:
            warn(f"not all sessions of {agent} could be listed: {error}")


def _of_record(path: Path) -> Session:
    about = first_row_with(path, "turnrec")
    folders = (string_at(about, "meta", "original", name) for name in ("cwd", "directory"))
    stored = session_at(path, folder.name_of_record(path), folders, {}, _messages_of_entry)
    return Session(_last_format(path), stored, is_record=True)


def _last_format(record: Path) -> str:
    """The format of the last log that was added to a record."""
    try:
        notes = (entry for entry in rows(record, backwards=True) if entry.get("kind") == "import")
        return string_at(next(notes, {}), "meta", "format") or "unknown"
    except OSError:
        return "unknown"


def _messages_of_entry(entry: Json) -> Iterator[Message]:
    if entry["type"] != "turn" or "thread" in entry:
        return
    # A replacement has the time at which it was made, and not that of a message.
    time = None if "replaces" in entry else entry.get("time")
    for part in entry["parts"]:
        author = part.get("author", entry["author"])["kind"]
        if author == "model" and "replaces" not in entry:
            yield model_message(part if part["type"] == "text" else "", time)
        elif author != "harness" and part["type"] == "text":
            yield from user_messages(part, time, "replaces" in entry or entry["role"] != "user")

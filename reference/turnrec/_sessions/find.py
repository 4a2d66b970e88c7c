"""Finds a conversation or a session: among a project's, or by its id."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote, some
from turnrec._formats import table
from turnrec._sessions.conversations import (
    Conversation,
    Session,
    Warn,
    conversations,
    newest_first,
)
from turnrec._sessions.links import RecordLinks
from turnrec._sessions.project import Project
from turnrec._sessions.reading import Reader


class Row(NamedTuple):
    """A conversation, and the first thing that the user wrote in it."""

    conversation: Conversation
    first_message: str


class Finder:
    def __init__(self, warn: Warn, links: RecordLinks | None = None) -> None:
        links = links or RecordLinks(update=False)
        self.project, self.reader, self.warn = Project(os.getcwd()), Reader(links), warn
        self.all = conversations(self.project, links, warn)

    def of_project(self) -> list[Conversation]:
        return [each for each in self.all if any(map(self.project.has, each.folders))]

    def rows(self, found: Iterable[Conversation]) -> Iterator[Row]:
        """Those of the conversations that have a message and can be read."""
        for conversation in found:
            try:
                if (message := self.reader.first_message(conversation)) is not None:
                    yield Row(conversation, message)
            except (Error, OSError) as error:
                self.warn(f"a session of {conversation.newest.agent} is passed over: {error}")

    def newest(self) -> Row:
        """The newest conversation of this worktree, or else of the project."""
        found = newest_first(self.of_project())
        here = [each for each in found if any(map(self.project.has_in_this_worktree, each.folders))]
        elsewhere = [each for each in found if each not in here]
        row = next(self.rows([*here, *elsewhere]), None)
        if row is None:
            raise Error(
                f"no session of {', '.join(table.resumable())} was found for {self.project.root};"
                " give an id from `turnrec sessions --all`, or name a log"
            )
        time = row.conversation.newest.time
        if newer := next(self.rows(each for each in elsewhere if each.newest.time > time), None):
            other = newer.conversation
            self.warn(f"{other.folder} has a newer session: {described(other.newest)}")
        return row

    def with_id(self, start: str) -> tuple[Conversation, Session]:
        """The session, in any project, whose id begins with `start`.

        If its agent no longer has it, this gives the newest session of its conversation.
        """
        named = {id: each for each in self.all for id in each.ids if id.startswith(start)}
        if start in named:
            named = {start: named[start]}
        if not named:
            advice = "`turnrec sessions --all` lists them"
            raise UsageError(f"{quote(start)} is no file, and no session's id; {advice}")
        if len(named) > 1:
            raise UsageError(f"{quote(start)} starts several ids: {some(sorted(named))}")
        ((id, conversation),) = named.items()
        own = (each for each in conversation.sessions if each.id == id)
        return conversation, next(own, conversation.newest)

    def record_with_id(self, start: str) -> Record:
        """The record of a session's conversation, up to its newest message. Nothing is stored."""
        return self.reader.record(self.with_id(start)[0].newest)

    def with_log(self, log: str) -> tuple[Conversation, Session] | None:
        for conversation in self.all:
            for session in conversation.in_agents:
                with suppress(OSError):
                    if session.path and session.path.samefile(log):
                        return conversation, session
        return None


def left_behind(conversation: Conversation, session: Session) -> list[Session]:
    """The conversation's other sessions that have gone on since this one started."""
    others = (each for each in conversation.sessions if each.id != session.id)
    later = [each for each in others if not each.is_unused and each.time > session.started]
    if session.is_record or not later:
        return [each for each in later if each.time > session.time]
    times = {message.time for message in session.messages()}  # A fork has its parent's messages.
    return [
        each
        for each in later
        if each.time > session.time or not (each.is_record or each.time in times)
    ]


def local_time(session: Session) -> str:
    return f"{datetime.fromtimestamp(session.time):%Y-%m-%d %H:%M}"


def described(session: Session) -> str:
    return f"{session.id or session.path} ({session.agent}, {local_time(session)})"

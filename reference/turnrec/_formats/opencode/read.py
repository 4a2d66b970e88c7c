"""Reads an export, with the exports of its sub-agents' sessions."""

import re
from collections import deque
from collections.abc import Iterable

from turnrec._core.errors import Error
from turnrec._formats.opencode.session import Session
from turnrec._history.parts import HUMAN
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    branches,
    members,
    model,
    string,
)
from turnrec._import.agents import NO_SUBAGENT, UNREAD_SUBAGENT

_ABOUT = ("id", "parentID", "version", "directory")


def split(original: Original) -> Iterable[tuple[Original, Row]]:
    return ((original, row) for row in original.documents())


def build(material: tuple[Original, Row], builder: Builder) -> None:
    original, export = material[0], an_object(material[1].value, "the export")
    builder.line = material[1].line
    info = members(export.get("info"))
    about = {name: info.get(name) for name in _ABOUT}
    builder.describe(title=info.get("title"), time=_created(export), meta=about)
    speaker = model() if info.get("parentID") else HUMAN
    session = Session(builder, speaker, _forked(original, export))
    session.read(export)
    branches.report(builder, chosen=True, aside=session.unsent)
    waiting, seen = deque(session.agents.items()), {string(info.get("id"))}
    while waiting:
        id, (call, caller) = waiting.popleft()
        if id in seen:
            continue
        seen.add(id)
        if not (files := original.relatives(_session_of, id)):
            builder.lose(NO_SUBAGENT)
            continue
        child = Session(builder, caller)
        try:
            with builder.thread(id, spawned_by=call):
                child.read(files[0].first())
        except Error:
            builder.lose(UNREAD_SUBAGENT)
            continue
        builder.take(files[0])
        waiting += child.agents.items()


def _created(holder: object) -> float:
    """The time of a session or a message."""
    created = members(members(members(holder).get("info")).get("time")).get("created")
    return created if isinstance(created, int | float) else 0


def _started(export: Foreign) -> float:
    return _created(next(iter(array(export.get("messages"))), None))


def _forked(original: Original, export: Foreign) -> float:
    """When it was copied from a session that is at hand. A fork keeps only the messages' times."""
    if not 0 < _started(export) < _created(export):
        return 0
    others = original.relatives(_start_of, str(_started(export)))
    return _created(export) if any(_created(o.first()) < _created(export) for o in others) else 0


def _session_of(file: Original) -> str | None:
    """Its start is enough, so that no other kind of file is read whole."""
    try:
        found = re.search(r'"info":\s*\{[^{}]*?"id":\s*"(ses_\w+)"', file.head(2000))
    except (Error, OSError):
        return None
    return found[1] if found else None


def _start_of(file: Original) -> str | None:
    return str(_started(file.first())) if _session_of(file) else None

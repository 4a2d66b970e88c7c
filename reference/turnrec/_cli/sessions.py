"""`turnrec sessions`."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import click

from turnrec._cli import common
from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._formats.table import resumable
from turnrec._sessions import folder
from turnrec._sessions.conversations import Conversation, Session, newest_first
from turnrec._sessions.find import Finder, Row, local_time
from turnrec._sessions.links import current_links

_MESSAGE_WIDTH = 60
_MOST_HITS = 10


@click.command("sessions")
@click.option("--all", "everywhere", is_flag=True, help="Every project, and not only this one.")
@click.option("--search", "query", metavar="WORDS", help="Find conversations by what was said.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 10**9),
    help=f"The most conversations. [default: all, or {_MOST_HITS} with --search]",
)
@common.json_option
def sessions_command(everywhere: bool, query: str | None, limit: int | None, as_json: bool) -> None:
    """List this project's conversations in every agent.

    The project is the repository with all its worktrees, or else the current folder. The newest is
    first. Each line has the agent, the time of the last message, the session's id and your first
    words. `resume`, `show`, `redact` and other commands take the id, or its start, in any folder.

    \b
    Example:
      turnrec sessions
      turnrec sessions --all --search "flaky date test"
    """
    if query is not None and not query.strip():
        raise UsageError("the text to search for is blank")
    _warn_of_hook_failures()
    finder = Finder(common.warn, current_links())
    scope = newest_first(finder.all if everywhere else finder.of_project())
    found: Iterable[tuple[Row, str | None]] = ((row, None) for row in finder.rows(scope))
    if query is not None:
        found, limit = _searched(finder, scope, query), limit or _MOST_HITS
    listed = list(islice(found, limit and limit + 1))
    listed, more = listed[:limit], len(listed) > (limit or len(listed))
    if as_json:
        common.say_json({"sessions": [_as_json(*each) for each in listed], "more": more})
        return
    width = max(map(len, resumable()))
    for row, match in listed:
        common.say(_line(row, width, everywhere))
        if match:
            common.say(f"    {match}")
    if more:
        common.say("There are more: raise --limit.", err=True)
    if not listed:
        what = "was found" if query is None else f"matches {quote(query)}"
        where = "" if everywhere else f" in {finder.project.root}; --all covers every project"
        common.say(f"No session {what}{where}.", err=True)


def _warn_of_hook_failures() -> None:
    if any((folder.root() / "failures").glob("*")):
        from turnrec._sessions.hook import failures  # It imports as long as a list takes.

        for failure in failures():
            common.warn(failure)


def _searched(finder: Finder, scope: list[Conversation], query: str) -> Iterable[tuple[Row, str]]:
    from turnrec._cli.many import with_progress
    from turnrec._sessions.search import search
    from turnrec._views.recall import excerpt_for

    hits = search(finder, with_progress(scope, len(scope), "searching"), query)
    return ((row, excerpt_for(message, query)) for row, message in hits)


def _line(row: Row, width: int, with_folder: bool) -> str:
    conversation, newest = row.conversation, row.conversation.newest
    cells = [f"{newest.agent:<{width}}", local_time(newest), f"{(newest.id or '-')[:36]:<36}"]
    if with_folder:
        cells.append(_shortened(conversation.folder or "unknown"))
    cells.append(first_words(row.first_message))
    used = (each.agent for each in reversed(conversation.sessions) if not each.is_unused)
    if others := [agent for agent in dict.fromkeys(used) if agent != newest.agent]:
        cells.append(f"(also in {', '.join(others)})")
    return "  ".join(cells)


def _shortened(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def first_words(message: str) -> str:
    text = " ".join(message.split(maxsplit=_MESSAGE_WIDTH))
    return text if len(text) <= _MESSAGE_WIDTH else f"{text[: _MESSAGE_WIDTH - 3]}..."


def session_json(session: Session, message: str, record: Path | None) -> dict[str, object]:
    return _session_json(session) | {
        "first_words": first_words(message),
        "record": record and str(record),
    }


def _session_json(session: Session) -> dict[str, object]:
    return {
        "agent": session.agent,
        "id": session.id or None,
        "time": f"{datetime.fromtimestamp(session.time, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "log": str(session.path) if session.path and not session.is_record else None,
    }


def _as_json(row: Row, match: str | None) -> dict[str, object]:
    conversation = row.conversation
    return session_json(conversation.newest, row.first_message, conversation.record) | {
        "folder": conversation.folder,
        "sessions": [_session_json(each) for each in conversation.sessions if not each.is_record],
        "match": match,
    }

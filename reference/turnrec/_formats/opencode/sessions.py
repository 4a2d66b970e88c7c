"""Where OpenCode keeps its sessions: in a database, which is only ever read here.

`opencode export` gives the same JSON, but takes seconds a session, and writes to OpenCode's files.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._formats.stored import (
    StoredSession,
    folder_from_env,
)

_LISTED = """select id, time_updated / 1000.0 from session
    where directory = ? and parent_id is null and time_archived is null"""
_SESSION = "select title, version, directory, time_created, revert from session where id = ?"
_MESSAGES = "select id, data from message where session_id = ? order by time_created, id"
_PARTS = "select id, message_id, data from part where session_id = ? order by id"


def stored(project: str) -> list[StoredSession]:
    path = own_folder() / (os.environ.get("OPENCODE_DB") or "opencode.db")
    if not path.is_file():
        return []
    with _opened(path) as database:
        rows = database.execute(_LISTED, [project])
        return [StoredSession(float(time), partial(_exported, path, id)) for id, time in rows]


def own_folder() -> Path:
    return folder_from_env("XDG_DATA_HOME", "~/.local/share") / "opencode"


def new_log_path(project: str, session: str) -> None:
    """Only `opencode import` adds a session."""


def _exported(path: Path, session: str) -> bytes:
    """A session's JSON, as `opencode export` writes it."""
    with _opened(path) as database:
        database.execute("begin")  # A running OpenCode may write between the queries.
        [(title, version, directory, created, revert)] = database.execute(_SESSION, [session])
        info = {"id": session, "title": title, "version": version, "directory": directory}
        info["time"] = {"created": created}
        if revert:
            info["revert"] = json.loads(revert)
        parts = defaultdict[str, list[Json]](list)
        for id, message, data in database.execute(_PARTS, [session]):
            ids = {"id": id, "sessionID": session, "messageID": message}
            parts[message].append(json.loads(data) | ids)
        messages = [
            {"info": json.loads(data) | {"id": id, "sessionID": session}, "parts": parts[id]}
            for id, data in database.execute(_MESSAGES, [session])
        ]
    return json.dumps({"info": info, "messages": messages}).encode()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import sqlite3  # `turnrec hook` loads this module after every reply, and needs no database.

    # Even a reader would leave journals beside a database that nobody has open.
    how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{how}", uri=True)) as database:
            yield database
    except (sqlite3.Error, ValueError, TypeError) as error:
        advice = "save a session with `opencode export`, and name that file"
        raise Error(f"{path}: {error}; {advice}") from None

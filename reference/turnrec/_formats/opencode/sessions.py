"""Where OpenCode keeps its sessions: in a database, which is only ever read here.

`opencode export` gives the same JSON, but takes seconds a session, and writes to OpenCode's files.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._formats.stored import (
    Message,
    StoredSession,
    folder_from_env,
    model_message,
    user_messages,
)

_LISTED = """select id, directory, time_updated / 1000.0 from session
    where parent_id is null and time_archived is null"""
_ROLES = """select id, time_created, json_extract(data, '$.role') from message where session_id = ?
    order by time_created {0}, id {0}"""
_TEXTS = """select json_extract(data, '$.text'), json_extract(data, '$.synthetic') from part
    where message_id = ? and json_extract(data, '$.type') = 'text' order by id"""
_SESSION = "select title, version, directory, time_created, revert from session where id = ?"
_MESSAGES = "select id, data from message where session_id = ? order by time_created, id"
_PARTS = "select id, message_id, data from part where session_id = ? order by id"


def stored(known: Sequence[str]) -> Iterator[StoredSession]:
    # A build that is no official release has a database of its own, `opencode-CHANNEL.db`.
    named = os.environ.get("OPENCODE_DB")
    paths = [own_folder() / named] if named else sorted(own_folder().glob("opencode*.db"))
    for path in filter(Path.is_file, reversed(paths)):
        with _reading(path):
            database = _connect(path)  # It is closed when its sessions are no longer in use.
            for id, folder, time in database.execute(_LISTED).fetchall():
                log, messages = partial(_exported, path, id), partial(_messages, path, database, id)
                yield StoredSession(str(id), (str(folder),), float(time), log, messages)


def _messages(path: Path, database: Any, session: str, backwards: bool) -> Iterator[Message]:
    with _reading(path):
        order = "desc" if backwards else "asc"
        for id, time, role in database.execute(_ROLES.format(order), [session]):
            texts = database.execute(_TEXTS, [id]).fetchall()
            if role == "assistant":
                yield model_message("\n".join(text or "" for text, _ in texts), time)
                continue
            for text, is_synthetic in texts:
                yield from user_messages(text, time, is_synthetic)


def own_folder() -> Path:
    return folder_from_env("XDG_DATA_HOME", "~/.local/share") / "opencode"


def new_log_path(project: str, session: str) -> None:
    """Only `opencode import` adds a session."""


def _exported(path: Path, session: str) -> bytes:
    """A session's JSON, as `opencode export` writes it."""
    with _reading(path), closing(_connect(path)) as database:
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


def _connect(path: Path) -> Any:
    import sqlite3  # `turnrec hook` loads this module after every reply, and needs no database.

    class Connection(sqlite3.Connection):
        __del__ = sqlite3.Connection.close

    # Even a reader would leave journals beside a database that nobody has open.
    how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{path.as_uri()}?{how}", uri=True, factory=Connection)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import sqlite3

    try:
        yield
    except (sqlite3.Error, ValueError, TypeError) as error:
        advice = "save a session with `opencode export`, and name that file"
        raise Error(f"{path}: {error}; {advice}") from None

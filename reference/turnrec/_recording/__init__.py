"""Recording an application that was not written for it, by watching its SDK's client.

proxy.py           sees each request and the bytes of its response, and changes neither
exchange.py        collects a response's bytes, and passes the exchange on when it ends
call.py            reads an exchange with the API's importer
store.py           passes each call to one record, or to a folder
folder.py          finds the call's record in a folder: by its name (names.py), or else by index.py
open_record.py     appends what the call adds, by the matching behind `import --onto`
server_history.py  does that for a request whose history is on the server
"""

import os
from typing import TypeVar
from weakref import WeakValueDictionary

from turnrec._files.streams import PathLike
from turnrec._recording.folder import Folder
from turnrec._recording.proxy import check_client, recording_copy
from turnrec._recording.store import File, Store

Client = TypeVar("Client")

_stores: WeakValueDictionary[str, Store] = WeakValueDictionary()


def recording(client: Client, path: PathLike) -> Client:
    """A copy of an `openai` or `anthropic` client, sync or async, that records each exchange.

    It records Chat Completions, Responses and Messages, with tools and streams. `path` is a JSON
    Lines record, which is created or continued. If it is a folder, or a new name without an
    extension, each conversation gets a record there: say which one a call is in with
    `conversation`. A failed call adds nothing. A failure to record gives a RecordWarning, and the
    caller still gets the reply.
    """
    check_client(client)
    return recording_copy(client, [_store_at(os.fspath(path))])


def _store_at(name: str) -> Store:
    """Clients that record to one path share its store. Raises if the path cannot be used."""
    path = os.path.realpath(name)  # An agent may change its working directory.
    is_new_folder = not os.path.exists(path) and not os.path.splitext(name)[1]
    if os.path.isdir(path) or is_new_folder:
        os.makedirs(path, 0o700, exist_ok=True)
        return _stores.get(path) or _stores.setdefault(path, Folder(path))
    return _stores.get(path) or _stores.setdefault(path, File(path))

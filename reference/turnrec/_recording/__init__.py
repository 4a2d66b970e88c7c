"""Recording an application that was not written for it, by watching its SDK's client.

proxy.py           sees each request and the bytes of its response
exchange.py        collects a response's bytes, and passes the exchange on when it ends
call.py            reads an exchange with the API's importer
store.py           passes each call to one record, or to a folder
folder.py          finds the call's record in a folder: by its name (names.py), or else by index.py
open_record.py     appends what the call adds, by the matching behind `import --onto`
server_history.py  does that for a request whose history is on the server
summaries.py       recognises the application's own summary in a request
window.py          fits a request that is too long, and cache_markers.py keeps its cache markers
"""

import os
from collections.abc import Iterable
from typing import TypeVar
from weakref import WeakValueDictionary

from turnrec._core.errors import UsageError
from turnrec._files.streams import PathLike
from turnrec._handoff.pins import pin_ids
from turnrec._handoff.summariser import Summarize, Summary, summariser_for, summary_author
from turnrec._handoff.target import model_named, target_for, window_size
from turnrec._handoff.tokenizers import Count
from turnrec._recording.folder import Folder
from turnrec._recording.names import current_conversation
from turnrec._recording.proxy import check_client, recording_copy, store_of
from turnrec._recording.store import File, Store
from turnrec._recording.window import Window

Client = TypeVar("Client")

_stores: WeakValueDictionary[str, Store] = WeakValueDictionary()


def recording(
    client: Client,
    path: PathLike,
    *,
    window: int | str | None = None,
    model: str | None = None,
    reserve: int | str | None = None,
    pins: str | Iterable[str] = (),
    summarize: Summarize | None = None,
    summarized_by: str | None = None,
    summary_window: int | str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
) -> Client:
    """A copy of an `openai` or `anthropic` client, sync or async, that records each exchange.

    It records Chat Completions, Responses and Messages, with tools and streams. `path` is a JSON
    Lines record, which is created or continued. If it is a folder, or a new name without an
    extension, each conversation gets a record there: say which one a call is in with
    `conversation`. A failed call adds nothing. A failure to record gives a RecordWarning, and the
    caller still gets the reply.

    With `window`, a request that is too long is sent with its messages fitted, as `Writer.fit`
    would, whose arguments the others are. It is a number of tokens, a text such as "32k", or
    "model" for a well-known model's own. The call raises Error if no request can fit.
    """
    check_client(client)
    asked = pin_ids(pins)
    summariser = summariser_for(summarize, summarized_by, summary_window)
    fitting = None
    if window is not None:
        size = None if window == "model" else window_size(window)
        # This checks the other arguments now, and not in the first long call.
        target_for(model or "unknown", window=size or 2**52, reserve=reserve, count_with=count_with)
        fitting = Window(size, reserve, model, asked, summariser, count_with)
    elif asked or any(each is not None for each in (model, reserve, summariser, count_with)):
        raise UsageError("the options for fitting need a `window`")
    return recording_copy(client, [_store_at(os.fspath(path))], fitting)


def declare_summary(client: object, text: str, *, summarized_by: str | None = None) -> None:
    """Says that a text is a summary, which the conversation's next request will hold.

    `client` is what `recording` returned. The record then gets a summary by PROVIDER/MODEL, or by
    an unknown author, whose sources are the messages that the request no longer holds. A summary
    that the same client asked for needs no such call.
    """
    if not isinstance(text, str) or not text.strip():
        raise UsageError("a summary is a text that is not blank")
    author = summary_author(None if summarized_by is None else model_named(summarized_by))
    store_of(client).declare(Summary(text.strip(), author), current_conversation().name)


def _store_at(name: str) -> Store:
    """Clients that record to one path share its store. Raises if the path cannot be used."""
    path = os.path.realpath(name)  # An agent may change its working directory.
    is_new_folder = not os.path.exists(path) and not os.path.splitext(name)[1]
    if os.path.isdir(path) or is_new_folder:
        os.makedirs(path, 0o700, exist_ok=True)
        return _stores.get(path) or _stores.setdefault(path, Folder(path))
    return _stores.get(path) or _stores.setdefault(path, File(path))

"""Recording an application that was not written for it, by watching its SDK's client.

tap.py           sees each request and the bytes of its response, and changes neither
exchange.py      makes one exchange of those, and hands it over when it ends
call.py          reads an exchange with the API's importer
store.py         finds the record that the call belongs to, in a folder by index.py
conversation.py  appends what the call adds, by the matching behind `import --onto`
remembered.py    does that part for a request whose history is on the server
"""

from typing import TypeVar

from turnrec._files.streams import PathLike
from turnrec._recording.store import store_at
from turnrec._recording.tap import check_client, tapped

Client = TypeVar("Client")


def recording(client: Client, path: PathLike) -> Client:
    """A copy of an `openai` or `anthropic` client, sync or async, that records each exchange.

    It records Chat Completions, Responses and Messages, with tools and streams. `path` is a JSON
    Lines record, which is created or continued. If it is a folder, or a new name without an
    extension, each conversation gets a record there. A failed call adds nothing. A failure to
    record gives a RecordWarning, and the caller still gets the reply.
    """
    check_client(client)
    return tapped(client, [store_at(path)])

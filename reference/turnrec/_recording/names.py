"""The name of the conversation that a call is in, and the file of that name."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import Any, NamedTuple

from turnrec._core.errors import UsageError
from turnrec._core.types import Json
from turnrec._files.endings import DEFAULT_ENDING
from turnrec._history.generated_names import is_generated


class Conversation(NamedTuple):
    """What the application has said of the conversation that a call is in."""

    name: str | None = None
    meta: Json | None = None


_current: ContextVar[Conversation | None] = ContextVar("turnrec.conversation", default=None)

# The devices of Windows, and what a shell takes for an option.
_RESERVED = "con|prn|aux|nul|(com|lpt)[0-9]|-.*"
_LONGEST = 180  # File systems take 255 bytes, and the endings need some.


@contextmanager
def conversation(name: str, *, meta: dict[str, Any] | None = None) -> Iterator[None]:
    """Sends each recorded call in the block to the record of this name in the client's folder.

    Any string is a name, and two names never share a file. It is a context variable: a task that
    is created in the block has the name too, and a new thread has it if it runs in a copy of the
    context, as with `asyncio.to_thread`. `meta` is the application's own data, such as a user's id.
    It goes into the header of a new record, and into a note if it changes.
    """
    if not isinstance(name, str):
        raise UsageError(f"a conversation's name is a string, not {type(name).__name__}")
    if meta is not None and (not isinstance(meta, dict) or meta.keys() & {"salt", "redacted"}):
        raise UsageError('`meta` is a dict without the keys "salt" and "redacted"')
    try:
        copy = json.loads(json.dumps(meta, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise UsageError(f"`meta` is not JSON: {error}") from None
    token = _current.set(Conversation(name, copy))
    try:
        yield
    finally:
        _current.reset(token)


def current_conversation() -> Conversation:
    return _current.get() or Conversation()


def file_for(name: str) -> str:
    """The file of a named conversation. Capitals are escaped, since file systems may fold case."""
    stem = re.sub("[^a-z0-9_-]+", lambda found: _escaped(found[0]), name) or "%"
    if re.fullmatch(_RESERVED, stem) or is_generated(stem + DEFAULT_ENDING):
        stem = _escaped(stem[0]) + stem[1:]
    if len(stem) > _LONGEST:
        stem = f"{stem[: _LONGEST - 65]}~{sha256(stem.encode()).hexdigest()}"
    return stem + DEFAULT_ENDING


def _escaped(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))

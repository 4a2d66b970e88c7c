"""Where calls are recorded: in one record, or in a folder with one for each conversation."""

import logging
import os
import threading
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from turnrec._core.errors import Error, InvalidRecord, RecordWarning
from turnrec._core.text import printable
from turnrec._files import endings
from turnrec._files.read import read
from turnrec._files.streams import PathLike
from turnrec._matching import Continuation
from turnrec._recording.call import Call
from turnrec._recording.conversation import Conversation
from turnrec._recording.index import Index, asks_again

# So many records of a folder stay open and in memory. Any other is read again when it goes on.
_OPEN = 64
# A request is matched in full with so many of a folder's records.
_COMPARED = 3

_stores: "WeakValueDictionary[str, Store]" = WeakValueDictionary()


def store_at(given: PathLike) -> "Store":
    """Clients that record to one place share its store. Raises if the place cannot be used."""
    name = os.fspath(given)
    path = os.path.realpath(name)  # An agent may change its working directory.
    is_new_folder = not os.path.exists(path) and not os.path.splitext(name)[1]
    if os.path.isdir(path) or is_new_folder:
        os.makedirs(path, exist_ok=True)
        return _stores.get(path) or _stores.setdefault(path, _Folder(path))
    return _stores.get(path) or _stores.setdefault(path, _File(path))


class Store:
    def __init__(self, path: str) -> None:
        self._path = path
        self._open: OrderedDict[str, Conversation] = OrderedDict()
        self._lock = threading.RLock()
        self._waiting: deque[Callable[[], Call | None]] = deque()
        self._busy = False
        self._failures = 0

    def record(self, read: Callable[[], Call | None]) -> None:
        """Records the call that `read` gives. Any failure becomes a warning."""
        with self._lock:
            self._waiting.append(read)
            if self._busy:  # The garbage collector closed a stream while this thread was writing.
                return
            self._busy = True
            try:
                while self._waiting:
                    self._try(self._waiting.popleft())
            finally:
                self._busy = False

    def _try(self, read: Callable[[], Call | None]) -> None:
        try:
            call = read()
            said = self._add(call) if call else []
        except Exception as error:
            self._failures += 1  # Python shows one text only once, so each must differ.
            cause = str(error) if isinstance(error, Error | OSError) else repr(error)
            said = [f"an exchange was not recorded ({self._failures} so far): {cause}"]
        self._warn(said)

    def _warn(self, texts: Iterable[str]) -> None:
        for text in (printable(f"{each} (recording to {self._path})") for each in texts):
            try:
                warnings.warn(text, RecordWarning, stacklevel=1)
            except RecordWarning:  # Warnings are errors here, and raising would lose the reply.
                logging.getLogger("turnrec").error(text)

    def _add(self, call: Call) -> list[str]:
        raise NotImplementedError

    def _conversation(self, path: str, create: bool) -> Conversation:
        """A redaction puts a new file in the record's place, and the recording goes on in that."""
        held = self._open.pop(path, None)
        if held is None or held.appender.is_replaced():
            held = Conversation(path, create)
        self._open[path] = held
        if len(self._open) > _OPEN:
            self._open.popitem(last=False)
        return held


class _File(Store):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._conversation(path, create=True)

    def _add(self, call: Call) -> list[str]:
        return self._conversation(self._path, create=True).add(call)


class _Folder(Store):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._index = Index()
        self._sizes: dict[str, int] = {}  # Of the files, as they were indexed.

    def _add(self, call: Call) -> list[str]:
        # Two conversations may open with the same words, so only a reply ties a call to a record.
        if call.continues or any(seat in ("assistant", None) for seat, _ in call.said):
            said = self._continue(call, surely=True)
            if said is None:
                self._look_around()
                said = self._continue(call, surely=False)
            if said is not None:
                return said
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(4).hex()}{endings.USUAL}"
        path = os.path.join(self._path, name)
        try:
            return self._append(path, self._conversation(path, create=True), call)
        except Exception:
            self._open.pop(path, None)
            with suppress(OSError):
                os.remove(path)  # It holds no turn.
            raise

    def _continue(self, call: Call, surely: bool) -> list[str] | None:
        """Adds the call to the record that it goes on from. `surely`: only from that one's tip."""
        best = None
        for path in self._index.likely(call, _COMPARED):
            if not (held := self._reopened(path)):
                continue
            with held.appender.locked():
                if call.continues:
                    return self._append(path, held, call)
                found = held.match(call, anyway=asks_again(call, held.known()))
                if found and not found.branches:
                    return self._append(path, held, call, found)
            if found and (best is None or found.shared > best[0]):
                best = found.shared, path, held
        return self._append(best[1], best[2], call) if best and not surely else None

    def _reopened(self, path: str) -> Conversation | None:
        """None if the record is gone or damaged. Its conversation then goes on in a new one."""
        try:
            held = self._conversation(path, create=False)
            held.known()
            return held
        except FileNotFoundError:
            pass
        except InvalidRecord as error:
            self._sizes[path] = os.path.getsize(path)
            self._warn([f"a record cannot be continued: {error}"])
        self._index.forget(path)
        return None

    def _append(
        self, path: str, held: Conversation, call: Call, found: Continuation | None = None
    ) -> list[str]:
        with held.appender.locked():
            said = held.add(call, found)
            self._index.add(path, held.known().record)
            self._sizes[path] = os.path.getsize(path)
        return said

    def _look_around(self) -> None:
        """Indexes what an earlier run wrote, or another process."""
        with os.scandir(self._path) as found:
            files = [each for each in found if each.name.endswith(endings.USUAL)]
        for file in files:
            try:
                if self._sizes.get(file.path) != (size := file.stat().st_size) and size:
                    self._sizes[file.path] = size
                    self._index.add(file.path, read(file.path))
            except (Error, OSError) as error:
                self._warn([f"a record cannot be continued: {error}"])

"""Where calls are recorded. A failure to record becomes a warning, and never reaches the caller."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable

from turnrec._core.errors import Error, RecordWarning
from turnrec._core.text import printable
from turnrec._recording.call import Call, HistoryCall
from turnrec._recording.open_record import OpenRecord

# Gives the call of an exchange that has ended, or None if there is nothing to record.
ReadCall = Callable[[], Call | HistoryCall | None]


class Store:
    """Records one call at a time, from any thread. A subclass decides in which record."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._waiting: deque[tuple[ReadCall, str | None]] = deque()
        self._busy = False
        self._failures = 0

    def record(self, read: ReadCall, name: str | None) -> None:
        """Records the call that `read` gives. `name` is its conversation's, if it has one."""
        with self._lock:
            self._waiting.append((read, name))
            if self._busy:  # The garbage collector closed a stream while this thread was writing.
                return
            self._busy = True
            try:
                while self._waiting:
                    self._try(*self._waiting.popleft())
            finally:
                self._busy = False

    def _try(self, read: ReadCall, name: str | None) -> None:
        try:
            call = read()
            messages = self._add(call, name) if call else []
        except Exception as error:
            self._failures += 1  # Python shows one text only once, so each must differ.
            cause = str(error) if isinstance(error, Error | OSError) else repr(error)
            messages = [f"an exchange was not recorded ({self._failures} so far): {cause}"]
        self._warn(messages)

    def _warn(self, texts: Iterable[str]) -> None:
        for text in (printable(f"{each} (recording to {self._path})") for each in texts):
            try:
                warnings.warn(text, RecordWarning, stacklevel=1)
            except RecordWarning:  # Warnings are errors here, and raising would lose the reply.
                logging.getLogger("turnrec").error(text)

    def _add(self, call: Call | HistoryCall, name: str | None) -> list[str]:
        """Appends the call to its record, and gives warnings."""
        raise NotImplementedError


class File(Store):
    """One record, which gets every call."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._record = OpenRecord(path)

    def _add(self, call: Call | HistoryCall, name: str | None) -> list[str]:
        return self._record.add(call)

"""Where calls are recorded. A failure to record becomes a warning, and never reaches the caller."""

import logging
import threading
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from turnrec._core.errors import Error, RecordWarning, UsageError
from turnrec._core.record import Record
from turnrec._core.text import printable
from turnrec._core.types import Json
from turnrec._handoff.summariser import Summary
from turnrec._handoff.target import Target
from turnrec._recording.call import Call, HistoryCall
from turnrec._recording.names import Conversation
from turnrec._recording.open_record import Hints, OpenRecord
from turnrec._recording.window import Window

# Gives the call of an exchange that has ended, or None if there is nothing to record.
ReadCall = Callable[[], Call | HistoryCall | None]

# Whether this thread is fitting a request, and so holds a record's lock.
is_fitting = ContextVar("turnrec.is_fitting", default=False)
# How many conversations' declared summaries wait for the request that holds them.
_MOST_DECLARED = 1000


class Store:
    """Records one call at a time, from any thread. A subclass decides in which record."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._waiting: deque[tuple[ReadCall, Conversation]] = deque()
        # The paths of the records that are being fitted, and the calls that wait for that to end.
        self._fitting: list[str] = []
        self._postponed: list[tuple[ReadCall, Conversation]] = []
        self._busy = False
        self._failures = 0
        self._declared: OrderedDict[str | None, Summary] = OrderedDict()

    def record(self, read: ReadCall, conversation: Conversation) -> None:
        """Records the call that `read` gives."""
        self._waiting.append((read, conversation))
        # The garbage collector may close a stream while this thread is fitting or writing.
        if not is_fitting.get():
            self._record_waiting()

    def _record_waiting(self) -> None:
        with self._lock:
            if self._busy:
                return
            self._busy = True
            try:
                while self._waiting:
                    self._try(*self._waiting.popleft())
            finally:
                self._busy = False

    def _try(self, read: ReadCall, conversation: Conversation) -> None:
        messages: list[str] = []
        try:
            if call := read():
                with self._record_for(call, conversation) as record:
                    if record and record.path in self._fitting:
                        self._postponed.append((lambda: call, conversation))
                    elif record:
                        messages = record.add(call, self._hints(conversation))
        except Exception as error:
            self._failures += 1  # Python shows one text only once, so each must differ.
            cause = str(error) if isinstance(error, Error | OSError) else repr(error)
            messages = [f"an exchange was not recorded ({self._failures} so far): {cause}"]
        self.warn(messages)

    def fit(self, call: Call, conversation: Conversation, window: Window, target: Target) -> Json:
        """Records and fits a request. Returns the body to send.

        Other conversations go on meanwhile, since a summariser may take long.
        """
        try:
            with self._record_for(call, conversation) as record:
                assert record is not None
                with self._marked_as_fitting(record.path):
                    body, messages = record.fit(call, self._hints(conversation), window, target)
        finally:
            self._record_waiting()
        self.warn(messages)
        return body

    @contextmanager
    def _marked_as_fitting(self, path: str) -> Iterator[None]:
        with self._lock:
            self._fitting.append(path)
        token = is_fitting.set(True)
        try:
            yield
        finally:
            is_fitting.reset(token)
            with self._lock:
                self._fitting.remove(path)
                self._waiting += self._postponed
                self._postponed = []

    def declare(self, summary: Summary, name: str | None) -> None:
        """Notes a summary that a later request of the conversation will hold."""
        if not self._is_known(name):
            raise UsageError(
                "in a folder, declare a summary inside `with turnrec.conversation(NAME)`"
            )
        with self._lock:
            self._declared.pop(name, None)
            self._declared[name] = summary
            if len(self._declared) > _MOST_DECLARED:
                self._declared.popitem(last=False)

    def _hints(self, conversation: Conversation) -> Hints:
        name = conversation.name
        return Hints(self._is_known(name), conversation.meta, self._declared.get(name))

    def warn(self, texts: Iterable[str]) -> None:
        for text in (printable(f"{each} (recording to {self._path})") for each in texts):
            try:
                warnings.warn(text, RecordWarning, stacklevel=1)
            except RecordWarning:  # Warnings are errors here, and raising would lose the reply.
                logging.getLogger("turnrec").error(text)

    def current_record(self, name: str | None) -> Record:
        """The record of the conversation of this name. Raises Error if it may be another's."""
        raise NotImplementedError

    def _is_known(self, name: str | None) -> bool:
        """Whether the calls with this name are known to be of one conversation."""
        raise NotImplementedError

    def _record_for(
        self, call: Call | HistoryCall, conversation: Conversation
    ) -> AbstractContextManager[OpenRecord | None]:
        """The record to append the call to. None if the call concerns no record's history."""
        raise NotImplementedError


class File(Store):
    """One record, which gets every call."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._record = OpenRecord(path)
        self._names: set[str | None] = set()  # Up to two of the conversations that it has had.

    def current_record(self, name: str | None) -> Record:
        if not self._is_known(name):
            raise Error("several conversations share this record, so it cannot be searched")
        return self._record.snapshot()

    def _is_known(self, name: str | None) -> bool:
        return self._names <= {name}

    @contextmanager
    def _record_for(
        self, call: Call | HistoryCall, conversation: Conversation
    ) -> Iterator[OpenRecord]:
        if len(self._names) < 2:
            self._names.add(conversation.name)
        yield self._record

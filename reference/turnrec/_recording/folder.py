"""A folder with a record for each conversation."""

import os
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from turnrec._core.errors import Error, InvalidRecord
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json
from turnrec._edit.torn import read_whole_lines
from turnrec._files import endings
from turnrec._history.generated_names import generated_name, is_generated
from turnrec._history.parts import has_parts, is_unredacted, seat
from turnrec._matching import RecordIndex, RemovedText
from turnrec._matching.content import is_rewritten, message_key
from turnrec._matching.index import is_dialogue
from turnrec._matching.removed_text import possible_secrets, redacted_words
from turnrec._recording import names
from turnrec._recording.call import Call, HistoryCall
from turnrec._recording.index import FolderIndex
from turnrec._recording.open_record import OpenRecord
from turnrec._recording.store import Store

# The most records that stay open and in memory. Any other is read again when it is continued.
_MOST_OPEN = 64


class Folder(Store):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._open: OrderedDict[str, OpenRecord] = OrderedDict()
        self._index = FolderIndex()
        self._file_versions: dict[str, tuple[int, int]] = {}  # Inode and size, when indexed.
        self._removed: defaultdict[str, RemovedText] = defaultdict(RemovedText)
        self._redacted: dict[str, RecordIndex] = {}  # The records that have a redacted part.

    def current_record(self, name: str | None) -> Record:
        if name is None:
            raise Error("this conversation has no name, so its record is not known")
        path = os.path.join(self._path, names.file_for(name))
        with self._lock:
            if not os.path.exists(path):
                raise Error("nothing of this conversation is recorded yet")
            record = self._opened(path)
        return record.snapshot()

    def _is_known(self, name: str | None) -> bool:
        return name is not None

    @contextmanager
    def _record_for(
        self, call: Call | HistoryCall, conversation: names.Conversation
    ) -> Iterator[OpenRecord | None]:
        with self._lock:
            path = self._path_for(call, conversation.name)
            is_new = path is None or not os.path.exists(path)
            if path and is_new:
                self._open.pop(path, None)  # It was deleted, and a new one needs its `meta` again.
            if isinstance(call, Call) and is_new and conversation.name is None:
                path = os.path.join(self._path, generated_name())
                self._removed[path].strings = self._redacted_elsewhere(call)
        if path is None or (is_new and isinstance(call, HistoryCall)):
            yield None
            return
        try:
            with self._lock:
                record = self._opened(path, conversation.meta)
            yield record
        except Exception:
            if is_new and is_generated(path):  # It holds no turn, and no other process knows of it.
                with self._lock, suppress(OSError):
                    self._open.pop(path, None)
                    os.remove(path)
            raise
        with self._lock:
            if is_generated(path) and path not in self._fitting:
                version, old = _file_version(os.stat(path)), self._file_versions.get(path)
                is_other_file = old is None or old[0] != version[0]
                self._index.add(path, record.current(), from_start=is_other_file)
                self._file_versions[path] = version

    def _path_for(self, call: Call | HistoryCall, name: str | None) -> str | None:
        """The path of the call's record, which need not exist yet. None if that is not known."""
        if name is not None:
            return os.path.join(self._path, names.file_for(name))
        if isinstance(call, Call) and call.fitted_at:
            return call.fitted_at[0]
        self._index_changed_files()
        if isinstance(call, Call):
            return self._continued(call)
        return self._index.with_history_id(call.history_id)

    def _opened(self, path: str, meta: Json | None = None) -> OpenRecord:
        if path not in self._open:
            self._open[path] = OpenRecord(path, self._removed[path], meta)
        self._open.move_to_end(path)
        if len(self._open) > _MOST_OPEN:
            closed, _ = self._open.popitem(last=False)
            if not self._removed[closed].strings:
                del self._removed[closed]
        return self._open[path]

    def _continued(self, call: Call) -> str | None:
        """The path of the one record that the call can be the continuation of."""
        for path, id, reply in self._index.continued_by(call):
            if not is_generated(path) or not os.path.exists(path):
                return None
            try:
                stored = self._opened(path).current()[id]
            except InvalidRecord:
                return None  # `_index_changed_files` has warned of it.
            # The key may be that of the message before the reply, so the reply must agree too.
            if reply is None or not is_unredacted(stored) or is_rewritten(reply, stored):
                return path
        return None

    def _index_changed_files(self) -> None:
        """Indexes what an earlier run or another process wrote, and what has been redacted."""
        with os.scandir(self._path) as found:
            files = [each for each in found if each.name.endswith(endings.DEFAULT_ENDING)]
        for file in files:
            try:
                version = _file_version(file.stat())
                if version == self._file_versions.get(file.path) or not version[1]:
                    continue
                self._file_versions[file.path] = version
                open_record = self._open.get(file.path)
                record = open_record.current() if open_record else read_whole_lines(file.path)
                self._index.add(file.path, record, from_start=True)
                if graph_of(record).redacted:
                    self._redacted[file.path] = RecordIndex(record)
            except FileNotFoundError:
                pass  # It was deleted just now.
            except (Error, OSError) as error:
                self._open.pop(file.path, None)
                self.warn([f"a record cannot be continued: {error}"])

    def _redacted_elsewhere(self, call: Call) -> set[str]:
        """The text to keep out of a new record, since it was redacted in another record."""
        turns = [entry for entry in call.request if has_parts(entry)]
        last_reply = max((n for n, t in enumerate(turns) if seat(t) == "assistant"), default=0)
        strings: set[str] = set()
        for path, index in self._redacted.items():
            index.update()
            removed = self._removed[path]
            strings |= removed.credentials
            for cleaned in index.cleaned.values():
                strings.update(word for turn in turns for word in redacted_words(turn, cleaned))
            if not removed.message_keys.isdisjoint(map(message_key, turns)):
                strings |= removed.strings
            if last_reply and self._may_continue(path, index, turns):
                strings |= removed.strings
                if not removed.is_complete(index):
                    strings |= self._unknown_text(turns[: last_reply + 1])
        return strings

    def _may_continue(self, path: str, index: RecordIndex, turns: list[Entry]) -> bool:
        """Whether a request shares a message with a record, or none of the record's is left."""
        if self._index.shares(path, list(filter(is_dialogue, turns))):
            return True
        return not any(is_dialogue(entry) and is_unredacted(entry) for entry in index.record)

    def _unknown_text(self, history: list[Entry]) -> set[str]:
        """The text of the messages that no record has, such as an application's summary."""
        return possible_secrets(history) - possible_secrets(filter(self._index.holds, history))


def _file_version(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_size

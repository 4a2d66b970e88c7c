"""One record, to which calls are appended."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from turnrec._convert.onto import round_trip
from turnrec._convert.replies import Calls, append_reply
from turnrec._core.errors import InvalidRecord, UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry
from turnrec._edit.clean import Cleaner
from turnrec._edit.torn import set_torn_line_aside
from turnrec._files.append import Appender
from turnrec._files.compose import new_header, now
from turnrec._history.parts import has_text, is_unredacted
from turnrec._import.api import CREDENTIALS
from turnrec._import.facts import safe
from turnrec._import.finish import add_mended
from turnrec._matching import RecordIndex, RemovedText, continuation
from turnrec._recording.call import Call, HistoryCall
from turnrec._recording.server_history import ServerHistory


class OpenRecord:
    """A record's file, which is created if missing. `removed` is its known redacted text."""

    def __init__(self, path: str, removed: RemovedText | None = None) -> None:
        self.path, self.removed = path, removed or RemovedText()
        self._warnings: list[str] = []
        self._last_number = -1  # The highest number of a call that was appended.
        self._noted_losses: set[str] = set()  # The kinds of loss.
        self._open()
        self._index_anew(self._appender.held())

    def __del__(self) -> None:
        if hasattr(self, "_appender"):
            self._appender.close()

    def _open(self) -> None:
        header: Entry = {**new_header(), "time": now()}
        try:
            self._appender = Appender(self.path, header, hold=True)
        except InvalidRecord:
            if not (warning := set_torn_line_aside(self.path)):
                raise
            self._warnings.append(warning)
            self._appender = Appender(self.path, header, hold=True)

    def _index_anew(self, record: Record) -> None:
        self._index, self._calls = RecordIndex(record), Calls()
        self._server = ServerHistory(self._index, self._calls)

    def refresh(self) -> Record:
        """The record as the file is now, even if a writer was killed or a redaction replaced it."""
        try:
            record = self._appender.held()
        except (InvalidRecord, UsageError, FileNotFoundError):
            self._appender.close()
            self._open()
            record = self._appender.held()
        earlier = self._index.record
        if record is not earlier:
            self._index_anew(record)
        self._index.update()
        if record is not earlier and record.id == earlier.id:
            for id in self._index.redacted:
                if id in graph_of(earlier).links and is_unredacted(earlier[id]):
                    self.removed.learn_from(self._index, earlier[id], [id])
        return record

    def add(self, call: Call | HistoryCall) -> list[str]:
        """Appends all that the call adds, or nothing. Gives warnings."""
        self.refresh()
        with self._appender.together():
            self.refresh()  # Another process may have written before this one had the lock.
            warnings = self._add_call(call) if isinstance(call, Call) else self._add_history(call)
        warnings, self._warnings = [*self._warnings, *warnings], []
        return warnings

    def _add_call(self, call: Call) -> list[str]:
        def append(entry: Entry) -> Entry:
            return add_mended(self._appender.append, entry, call.builder)

        record = self._index.record
        tip = record.tip
        warnings = self._add_request(call, append)
        last = record.tip
        if any(map(_hides_history, call.request)):
            self._hold_back_new_text(call.reply)
        cleaner = Cleaner(self.removed.strings, append)
        if call.reply:
            reply = append_reply(call.reply, lambda: record, cleaner.add, self._calls, call.meta)
            last = reply["id"]
        warnings += cleaner.finish()
        if not call.finished:
            note: Entry = {"type": "note", "kind": "unfinished", "time": now()}
            note["meta"] = {"ended_by": call.ended_by, "original": safe(call.reply_ids)}
            append({**note, "about": last} if last else note)
        # A stream that the application dropped may be closed long after it has gone on.
        if call.ended_by == "caller" and call.number < self._last_number:
            append({"type": "rewind", "parent": tip})
        self._last_number = max(self._last_number, call.number)
        # Each later request repeats the losses of this one.
        lost = [
            each for each in call.builder.losses.values() if each.kind not in self._noted_losses
        ]
        if lost := [*lost, *call.losses.values()]:
            about = {"format": call.format, "losses": [asdict(each) for each in lost]}
            append({"type": "note", "kind": "import", "time": now(), "meta": about})
        self._noted_losses.update(each.kind for each in lost)
        return warnings + [f"not recorded: {each}" for each in lost if each.kind != CREDENTIALS]

    def _add_request(self, call: Call, append: Callable[[Entry], Entry]) -> list[str]:
        """Leaves the tip where the context is what the model read."""
        if call.continues:
            return self._server.add_request(call, append, self.removed)
        export = partial(round_trip, self._index.record, call.format)
        found = continuation(
            self._index, call.request, "request", export, self.removed, follow=True, anyway=True
        )
        assert found is not None
        for entry in found.entries:
            append(entry)
        return found.warnings

    def _add_history(self, call: HistoryCall) -> list[str]:
        append = self._appender.append
        if call.action != "fetch":
            self._server.add_change(call, append)
            return []
        if not self._server.go_to_unfinished(call, append):
            return []
        self._hold_back_new_text(call.reply)
        cleaner = Cleaner(self.removed.strings, append)
        append_reply(call.reply, lambda: self._index.record, cleaner.add, self._calls)
        return cleaner.finish()

    def _hold_back_new_text(self, reply: list[Entry]) -> None:
        """For a reply to history that the request does not show, which may repeat redacted text."""
        if not self.removed.is_complete(self._index):
            for entry in reply:
                self.removed.hold_back_new_text(self._index, entry)


def _hides_history(entry: Entry) -> bool:
    """Whether a request's entry stands for history on the server, or in an encrypted summary."""
    return entry["type"] == "compaction" and not has_text(entry)

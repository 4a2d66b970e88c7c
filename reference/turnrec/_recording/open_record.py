"""One record, to which calls are appended."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import NamedTuple

from turnrec._convert.onto import round_trip
from turnrec._convert.replies import Calls, append_reply
from turnrec._core.context import items_at
from turnrec._core.errors import Error, InvalidRecord, UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json
from turnrec._edit import search
from turnrec._edit.clean import Cleaner
from turnrec._edit.torn import set_torn_line_aside
from turnrec._files.append import Appender
from turnrec._files.compose import new_header, now
from turnrec._handoff.summariser import Summary
from turnrec._handoff.target import Target
from turnrec._history.marks import fitted
from turnrec._history.parts import has_text, is_unredacted, without
from turnrec._import.api import CREDENTIALS
from turnrec._import.facts import safe
from turnrec._import.finish import add_mended
from turnrec._matching import RecordIndex, RemovedText, continuation
from turnrec._matching.index import UnfittedIndex
from turnrec._recording.call import Call, HistoryCall
from turnrec._recording.server_history import ServerHistory
from turnrec._recording.summaries import summary_in
from turnrec._recording.window import Window, trim_for_new_prompt


class Hints(NamedTuple):
    """What the application has said of a call's conversation."""

    is_known: bool  # Whether all the record's calls are of this one conversation.
    meta: Json | None
    summary: Summary | None  # The last that was declared.


class OpenRecord:
    """A record's file, which is created if missing, with `meta` in its header.

    `removed` is its known redacted text.
    """

    def __init__(
        self, path: str, removed: RemovedText | None = None, meta: Json | None = None
    ) -> None:
        self.path, self.removed = path, removed or RemovedText()
        self._lock = threading.RLock()
        self._warnings: list[str] = []
        self._last_number = -1  # The highest number of a call that was appended.
        self._noted_losses: set[str] = set()  # The kinds of loss.
        self._open(meta)
        self._index_anew(self._appender.held())

    def __del__(self) -> None:
        if hasattr(self, "_appender"):
            self._appender.close()

    def _open(self, meta: Json | None = None) -> None:
        header: Entry = {**new_header(), "time": now()}
        if meta:
            header["meta"] = meta
        try:
            self._appender = Appender(self.path, header, hold=True)
        except InvalidRecord:
            if not (warning := set_torn_line_aside(self.path)):
                raise
            self._warnings.append(warning)
            self._appender = Appender(self.path, header, hold=True)

    def _index_anew(self, record: Record) -> None:
        self._index, self._calls = RecordIndex(record), Calls()
        self._unfitted = UnfittedIndex(record)
        self._server = ServerHistory(self._index, self._calls)

    def snapshot(self) -> Record:
        """The record as the file is now. Later calls do not change it."""
        with self._lock:
            self._refresh()
            return self._appender.record()

    def current(self) -> Record:
        """The record as the file is now. It grows with later calls."""
        with self._lock:
            self._refresh()
            return self._index.record

    def _refresh(self) -> None:
        """Reads what the file has gained, even after a killed writer or a redaction."""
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

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock:
            self._refresh()
            with self._appender.together():
                self._refresh()  # Another process may have written before this one had the lock.
                yield

    def add(self, call: Call | HistoryCall, hints: Hints) -> list[str]:
        """Appends all that the call adds, or nothing. Gives warnings."""
        with self._transaction():
            self._add_meta(hints.meta)
            if isinstance(call, Call):
                warnings = self._add_call(call, hints)
            else:
                warnings = self._add_history(call)
        warnings, self._warnings = [*self._warnings, *warnings], []
        return warnings

    def fit(
        self, call: Call, hints: Hints, window: Window, target: Target
    ) -> tuple[Json, list[str]]:
        """Appends a request, and compacts if need be. Gives the body to send, and warnings."""
        with self._transaction():
            append = partial(add_mended, self._appender.append, builder=call.builder)
            index, record = self._unfitted, self._index.record
            length, shown = len(record), items_at(index.graph.tip)
            before = index.context(index.graph.tip)
            warnings = self._add_request(call, hints, index, append)
            # An edit reaches the context only if it replaces an item that is there whole.
            added = [index.links[entry["id"]] for entry in record[length:]]
            whole = {*shown, *added}
            is_stale = any(link.replaces and link.replaces not in whole for link in added)
            history = index.context(index.graph.tip)
            is_reset = not is_stale and any(link.kind == "trim" for link in added)
            if is_reset and (trim := trim_for_new_prompt(index, shown, before, history, call)):
                append(trim)
            body, more = window.fit(call, target, record, history, is_stale, append)
            call.fitted_at = self.path, record.tip
            return body, warnings + more

    def _add_meta(self, meta: Json | None) -> None:
        """Appends a note if the conversation's `meta` has changed, and none was redacted."""
        if not meta:
            return
        notes = self._index.notes.items()
        holders = [
            self._index.record[0],
            *(n for (kind, _), each in notes if kind == "conversation" for n in each),
        ]
        stored = [without(holder.get("meta", {}), "salt") for holder in holders]
        if stored[-1] != meta and not any("redacted" in each for each in stored):
            note: Entry = {"type": "note", "kind": "conversation", "time": now(), "meta": meta}
            self._appender.append(note)

    def _add_call(self, call: Call, hints: Hints) -> list[str]:
        def append(entry: Entry) -> Entry:
            return add_mended(self._appender.append, entry, call.builder)

        record = self._index.record
        tip = record.tip
        warnings = []
        if call.fitted_at is None:
            warnings += self._add_request(call, hints, self._index, append)
        elif call.fitted_at[1] not in self._index.links:
            raise Error("its record was deleted while the reply was on its way")
        elif call.fitted_at[1] != tip:
            append({"type": "rewind", "parent": call.fitted_at[1]})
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

    def _add_request(
        self, call: Call, hints: Hints, index: RecordIndex, append: Callable[[Entry], Entry]
    ) -> list[str]:
        """Leaves the tip where the index's context is the request."""
        if call.continues:
            return self._server.add_request(call, append, self.removed)
        index.update()
        summary = summary_in(index, call.request, hints.summary) if hints.is_known else None
        if summary and self._is_clean(summary):
            append(summary)
        # An export of a fitted context is not what the application sends.
        export = (
            partial(round_trip, index.record, call.format)
            if index is self._index
            else lambda _: None
        )
        found = continuation(
            index, call.request, "request", export, self.removed, follow=True, anyway=True
        )
        assert found is not None
        for entry in found.entries:
            append(entry)
        return found.warnings

    def _is_clean(self, summary: Entry) -> bool:
        """Whether a summary can repeat nothing that was taken out. If not, matching cleans it."""
        index = self._index
        edits = {
            link.id
            for link in index.explicit_changes
            if not link.replaces or not link.replaces.redacted
        }
        if not self.removed.is_complete(index) or edits - fitted(index.record):
            return False
        return not search.matching_parts(summary["parts"], search.finders(self.removed.strings))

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

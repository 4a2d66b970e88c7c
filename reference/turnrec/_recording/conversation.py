"""One record, to which calls are appended."""

from dataclasses import asdict

from turnrec._convert.replies import Calls, append_reply
from turnrec._core.types import Entry
from turnrec._files.append import Appender
from turnrec._files.compose import new_header, now
from turnrec._import.api import CREDENTIALS
from turnrec._import.finish import add_mended
from turnrec._matching import Continuation, Known, continuation
from turnrec._recording.call import Call
from turnrec._recording.remembered import Remembered


class Conversation:
    def __init__(self, path: str, create: bool) -> None:
        header: Entry = {**new_header(), "time": now()}
        self.appender = Appender(path, header if create else None, hold=True)
        self._start()
        self._latest = -1  # The highest number of a call that was appended.
        self._noted: set[str] = set()  # The kinds of loss.

    def __del__(self) -> None:
        if hasattr(self, "appender"):
            self.appender.close()

    def _start(self) -> None:
        self._known, self._calls = Known(self.appender.held()), Calls()
        self._remembered = Remembered(self._known, self._calls)

    def known(self) -> Known:
        if self._known.record is not self.appender.held():  # The file was read afresh.
            self._start()
        return self._known

    def match(self, call: Call, anyway: bool = False) -> Continuation | None:
        """What the request adds. Hold the lock from here until it is appended."""
        return continuation(self.known(), call.request, live=True, anyway=anyway)

    def add(self, call: Call, found: Continuation | None = None) -> list[str]:
        """Appends what is new in the request, and then the reply, or nothing. Gives warnings."""

        def append(entry: Entry) -> Entry:
            return add_mended(self.appender.append, entry, call.builder)

        with self.appender.together():
            record = self.known().record
            tip, warnings = record.tip, []
            if call.continues:
                self._remembered.add(call, append)
            elif found := found or self.match(call, anyway=True):
                warnings += found.warnings
                for entry in found.entries:
                    append(entry)
            last = record.tip
            if call.reply:
                last = append_reply(call.reply, lambda: record, append, self._calls, call.meta)[
                    "id"
                ]
            if not call.finished:
                note: Entry = {"type": "note", "kind": "unfinished", "time": now()}
                note["meta"] = {"ended_by": call.ended_by}
                append({**note, "about": last} if last else note)
            # A stream that the application dropped may be closed long after it has gone on.
            if call.ended_by == "caller" and call.number < self._latest:
                append({"type": "rewind", "parent": tip})
            # Each later request repeats the losses of this one.
            lost = [each for each in call.builder.losses.values() if each.kind not in self._noted]
            if lost := [*lost, *call.losses.values()]:
                about = {"format": call.format, "losses": [asdict(each) for each in lost]}
                append({"type": "note", "kind": "import", "time": now(), "meta": about})
        self._latest = max(self._latest, call.number)
        self._noted.update(each.kind for each in lost)
        return warnings + [f"not recorded: {each}" for each in lost if each.kind != CREDENTIALS]

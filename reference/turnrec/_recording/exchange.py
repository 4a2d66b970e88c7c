"""One request and its response, from the first byte to the end."""

import json
import re
import threading
from collections.abc import Sequence
from functools import cache, partial
from itertools import count
from typing import Any

from turnrec._convert.replies import read_reply
from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._formats import table
from turnrec._formats.row import HistoryAction, ServerHistoryWire, Wire
from turnrec._handoff.target import Target
from turnrec._history.parts import without
from turnrec._import.losses import Losses
from turnrec._recording.call import Call, EndedBy, HistoryCall
from turnrec._recording.names import current_conversation
from turnrec._recording.store import Store, is_fitting
from turnrec._recording.window import TOO_LONG, Window, request_tokens

_numbers = count()
_DONE = b"[DONE]"
_IN_PROGRESS = ("queued", "in_progress")  # The statuses of a reply that is made in the background.


@cache
def _wires() -> dict[str, Wire]:
    """By format, each API's `wire.py`, which describes its HTTP requests and streams."""
    return {name: wire for name, row in table.FORMATS.items() if (wire := row.wire())}


def exchange_for(request: Any, stores: Sequence[Store]) -> "Exchange | None":
    """None unless the request asks a model for a reply, or concerns a server's history."""
    if is_fitting.get():
        return None  # A summariser's call belongs to the compaction that it is made for.
    for format, wire in _wires().items():
        if request.method == "POST" and re.search(f"(?:{wire.PATH})/?$", request.url.path):
            return Exchange(format, request, stores)
        if isinstance(wire, ServerHistoryWire) and (
            history := wire.history_call(request.method, request.url.path)
        ):
            return Exchange(format, request, stores, history)
    return None


def _with_body(request: Any, body: Json) -> Any:
    """A copy of an HTTP request that has another body."""
    headers = [pair for pair in request.headers.raw if pair[0].lower() != b"content-length"]
    content = json.dumps(body, separators=(",", ":")).encode()
    return type(request)(
        request.method, request.url, headers=headers, content=content, extensions=request.extensions
    )


def _json_object(data: bytes | bytearray) -> Json | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class Exchange:
    """Collects one response, and records the call in each store when the response ends.

    Only fitting raises, since the methods run within the application's call. For a request that
    fetches or changes a history on the server, `history` has the action and that history's id.
    """

    def __init__(
        self,
        format: str,
        request: Any,
        stores: Sequence[Store],
        history: tuple[HistoryAction, str] | None = None,
    ) -> None:
        self._format, self._wire, self._stores = format, _wires()[format], stores
        self._request = request  # Only its body is ever read.
        self._history = history
        self._number = next(_numbers)
        self._conversation = current_conversation()  # A stream may be read in another thread.
        self._parsed: Call | None = None  # The application's request, if `fitted` has read it.
        self._target: Target | None = None  # It is set if the request may be fitted.
        self._ended = threading.Lock()  # It is taken once, and never released.
        self._is_stream = self._done = False
        self._buffer = bytearray()
        self._data: list[bytes] = []  # The lines of the event that is arriving.
        self._events: list[Json] = []
        self._damaged = False

    @property
    def is_open(self) -> bool:
        return not self._ended.locked()

    def fitted(self, window: Window) -> Any:
        """The request to send: the application's own if that fits. Raises Error if none can fit."""
        if self._history or self._request.url.path.endswith("/compact"):
            return self._request
        call = self._parsed = self._parse_request()
        # Amazon's signature covers the body, so a changed request would be refused.
        is_signed = self._request.headers.get("authorization", "").startswith("AWS4")
        if is_signed or any(entry.get("method") == "gap" for entry in call.request):
            if not window.has_warned:
                window.has_warned = True
                cause = "is signed" if is_signed else "refers to history on the server"
                self._stores[-1].warn([f"a request that {cause} is not fitted into the window"])
            return self._request
        target = self._target = window.target(call)
        if request_tokens(call, target) <= target.token_budget:
            return self._request
        return self._fit(call, window, target)

    def refitted(self, window: Window, error: str) -> Any:
        """A shorter request, if the provider's error says that the last was too long. Else None."""
        if not (self._parsed and self._target and TOO_LONG.search(error)):
            return None
        sent = request_tokens(self._parse_request(), self._target)
        return self._fit(self._parsed, window, window.tighter(self._target, sent, error))

    def _fit(self, call: Call, window: Window, target: Target) -> Any:
        body = self._stores[-1].fit(call, self._conversation, window, target)
        self._request = _with_body(self._request, body)
        return self._request

    def _parse_request(self) -> Call:
        return Call(self._format, self._wire, self._number, json.loads(self._request.content))

    def begin(self, response: Any) -> None:
        self._is_stream = "text/event-stream" in response.headers.get("content-type", "").lower()

    def feed_whole(self, response: Any) -> None:
        self.begin(response)
        self.feed(response.content)
        self.end("server")

    def feed(self, chunk: bytes) -> bool:
        """Takes the next bytes of the body. Returns whether a stream's last event has arrived."""
        if self._done or not self.is_open:
            return False
        self._buffer += chunk
        # Not every server says that it streams.
        self._is_stream |= self._buffer.startswith((b"data:", b"event:", b":"))
        if self._is_stream and (b"\n" in chunk or b"\r" in chunk):
            lines = bytes(self._buffer).splitlines(keepends=True)
            self._buffer = bytearray(b"" if lines[-1].endswith(b"\n") else lines.pop())
            self._read(lines)
        return self._done

    def _read(self, lines: list[bytes]) -> None:
        """Parses lines of server-sent events, as the HTML standard defines them."""
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif not line.strip() and not self._done:
                data, self._data = b"".join(self._data).strip(), []
                if data:
                    self._done = data == _DONE or self._add_event(data)

    def _add_event(self, data: bytes) -> bool:
        """Stores an event, and returns whether it is the stream's last."""
        if (event := _json_object(data)) is None:
            self._damaged = True
            return False
        self._events.append(event)
        return self._wire.is_last(event)

    def fail(self) -> None:
        """Ends the exchange without recording it: the SDK raises, or tries again."""
        self._ended.acquire(blocking=False)

    def end(self, by: EndedBy) -> None:
        """Records the call, unless the exchange has ended already."""
        if self._ended.acquire(blocking=False):
            for store in self._stores:
                store.record(partial(self._call, by, store), self._conversation)

    def _call(self, by: EndedBy, store: Store) -> Call | HistoryCall | None:
        """None if the call failed."""
        if self._history:
            return self._history_call(*self._history)
        if self._damaged:
            raise Error("an event of the stream is not a JSON object")
        reply: Json | None
        if self._is_stream:
            if by == "server" and self._buffer.endswith(b"\r"):
                self._read([bytes(self._buffer)])
            reply, finished = self._wire.assemble(self._events)
        elif by == "caller":
            reply, finished = {}, False
        else:
            reply, finished = _json_object(self._buffer), True
            if reply is None:
                raise Error("the response is neither a JSON object nor a stream of events")
            if reply.get("status") in _IN_PROGRESS and "id" in reply:
                reply, finished = {**without(reply, "status", "usage"), "output": []}, False
        if reply.get("error"):
            return None
        # Only the last store did the fitting. Any other records the request as it was sent.
        call = self._parsed if self._parsed and store is self._stores[-1] else self._parse_request()
        call.add_reply(reply, finished, by)
        return call

    def _history_call(self, action: HistoryAction, history_id: str) -> HistoryCall | None:
        """None for a fetch that gave no finished reply."""
        assert isinstance(self._wire, ServerHistoryWire)
        if action != "fetch":
            return HistoryCall(action, history_id, self._wire, [])
        if self._is_stream:  # It may start anywhere, but its last event has the whole reply.
            reply = self._wire.assemble(self._events[-1:])[0] if self._done else None
        else:
            reply = _json_object(self._buffer)
        if not reply or not reply.get("output") or reply.get("status") in _IN_PROGRESS:
            return None
        entries = read_reply(reply, self._format, Losses())
        return HistoryCall(action, history_id, self._wire, entries)

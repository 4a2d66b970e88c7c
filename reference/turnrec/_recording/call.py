"""A request and its response, converted to entries by the API's importer."""

from typing import Literal, NamedTuple

from turnrec._convert.replies import read_reply
from turnrec._core.types import Entry, Json
from turnrec._formats import table
from turnrec._formats.row import HistoryAction, ServerHistoryWire, Wire
from turnrec._history.parts import only, without
from turnrec._import import Builder, Row
from turnrec._import.facts import safe
from turnrec._import.foreign import members
from turnrec._import.ledger import Ledger
from turnrec._import.losses import Losses

# Who ended a response: the server, or the caller by closing it.
EndedBy = Literal["server", "caller"]


class HistoryCall(NamedTuple):
    """A call that fetches, adds to or deletes from a history that the server keeps."""

    action: HistoryAction
    history_id: str
    server: ServerHistoryWire
    reply: list[Entry]  # The finished reply, if that is what was fetched.


class Call:
    """A request as entries, and after `add_reply` its reply. `reply` is empty if none arrived.

    `number` orders calls by when they were sent. `fitted_at` has the record's path and node, if the
    request was recorded and fitted before it was sent.
    """

    def __init__(self, format: str, wire: Wire, number: int, request: Json) -> None:
        self.format, self.wire, self.number, self.body = format, wire, number, request
        self.fitted_at: tuple[str, str | None] | None = None
        row, ledger = table.FORMATS[format], Ledger()
        self.meta = safe(_settings(request, wire))
        ledger.open(row.declared())
        ledger.enter(request, "", 0)
        self.builder = Builder(ledger=ledger)
        row.importer().build(Row(0, members(request)), self.builder)
        self.request = list(self.builder.entries.values())
        for kind, _ in ledger.unaccounted([self.builder.header, *self.request], {"": ""}):
            self.builder.lose(kind)
        self.server = wire if isinstance(wire, ServerHistoryWire) else None
        self.continues = self.server.continues(request) if self.server else None

    def add_reply(self, reply: Json, finished: bool, by: EndedBy) -> None:
        self.finished, self.ended_by = finished, by
        self.reply_ids = only(reply, "id", "conversation")  # By which the server knows the reply.
        self.losses = Losses()  # The reply's. The builder has the request's.
        self.reply = read_reply(reply, self.format, self.losses) if reply or finished else []
        if not finished and not any(map(_has_content, self.reply)):
            self.reply = []


def _settings(request: Json, wire: Wire) -> Json:
    """The reply's `meta`. An unknown setting may hold a key, so only its name is kept."""
    given = without(request, *wire.CONTENT.split())
    known = {name for name, value in given.items() if isinstance(value, bool | int | float | None)}
    known.update(wire.SETTINGS.split())
    meta: Json = {"request": {name: value for name, value in given.items() if name in known}}
    if omitted := sorted(given.keys() - known):
        meta["omitted"] = omitted
    return meta


def _has_content(entry: Entry) -> bool:
    return any(part["type"] != "text" or part["text"] for part in entry["parts"])

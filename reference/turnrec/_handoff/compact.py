"""Fitting a conversation for the model that goes on with it."""

from turnrec._audit.summaries import quotation_warnings
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._handoff.briefing import Style
from turnrec._handoff.fit import Fitter
from turnrec._handoff.offer import Offer
from turnrec._handoff.recipient import next_reader
from turnrec._handoff.store import Store
from turnrec._handoff.summariser import Summariser
from turnrec._handoff.summary import chosen
from turnrec._handoff.target import Target
from turnrec._history.versions import Versions


def model_of(record: Record) -> str:
    """PROVIDER/MODEL of whoever reads next, as far as the record says."""
    named = next_reader(record)
    return "/".join(filter(None, (named.get("provider"), named.get("model", "unknown"))))


def compaction(
    record: Record, target: Target, summariser: Summariser | None
) -> tuple[list[Entry], list[str]]:
    """The entries that make the context fit, which are none if it does, and any warnings."""
    items = [record[item.id] for item in record.context().items]
    if target.count(record, items, Versions(record).quoted) <= target.room:
        return [], []
    offer = Offer(record, target)
    fitter = Fitter(offer, Style(takeover=False))
    # A full window would need compacting again after each turn, which also spoils a prompt cache.
    room = target.room * 2 // 3
    try:
        room = target.room if fitter.losses(fitter.best(room)) else room
    except Error:
        room = target.room
    store = Store(offer, chosen(fitter, room, summariser))
    # Only a handoff can say what is quoted.
    entries = store.handed() if offer.quoted else store.compacted()
    return entries, offer.warnings + quotation_warnings(record, entries)

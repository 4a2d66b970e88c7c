"""`hand_off`: the same record, continued for a new recipient."""

import os
from collections.abc import Callable, Collection, Iterable

from turnrec._audit.summaries import quotation_warnings
from turnrec._core.digests import fully_redacted, redacted_meta, with_units
from turnrec._core.errors import warn
from turnrec._core.record import Record, graph_of, inputs_behind, record_from
from turnrec._core.types import Entry
from turnrec._edit.scanner import signing_warnings
from turnrec._files.draft import Draft
from turnrec._files.keys import PrivateKey, private_key
from turnrec._files.streams import PathLike
from turnrec._handoff.briefing import Style
from turnrec._handoff.fit import Fitter
from turnrec._handoff.offer import Offer
from turnrec._handoff.report import HandoffReport, report_of
from turnrec._handoff.store import Store
from turnrec._handoff.summariser import Summariser, Summarize, summariser_for
from turnrec._handoff.summary import chosen
from turnrec._handoff.target import target_for
from turnrec._handoff.tokenizers import Count


def hand_off(
    record: Record,
    *,
    to: str,
    window: int | str | None = None,
    reserve: int | str | None = None,
    format: str | None = None,
    pins: str | Iterable[str] = (),
    quote: bool = False,
    restore: bool = True,
    recall_from: PathLike | None = None,
    summarize: Summarize | None = None,
    summarized_by: str | None = None,
    summary_window: int | str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
    redact_history: bool = False,
    sign_with: PrivateKey | None = None,
    report: Callable[[HandoffReport], object] | None = None,
) -> Record:
    """The record, continued with a handoff to PROVIDER/MODEL that fits `window`, and a seal.

    `window` is a number of tokens, or a text such as "32k". A well-known model needs none.
    `reserve` tokens stay free: a quarter of the window unless given. `format` is the API or agent
    that the context is counted for, by default the provider's API. `pins` are carried word for
    word, now and in later handoffs. `quote` hands the history over as testimony. Without `restore`,
    nothing comes back that a summary stands for or that an earlier handoff left out. `recall_from`
    is the file that will hold the new record: the briefing then gives the commands that search it.

    `summarize` takes a prompt that holds the transcript and returns the summary, whose author is
    unknown unless `summarized_by` names its PROVIDER/MODEL. Each prompt is fitted to
    `summary_window`. `count_with` is a tiktoken encoding, a Hugging Face tokenizer, or a function
    from text to its number of tokens. `redact_history` redacts everything outside the new context.
    `report` is called with what was done.

    Raises Error if the pins do not fit or the summary cannot be used.
    """
    # Whatever can be refused is refused before a summariser is paid for.
    graph_of(record)
    target = target_for(to, window=window, reserve=reserve, format=format, count_with=count_with)
    summariser = summariser_for(summarize, summarized_by, summary_window)
    key = None if sign_with is None else private_key(sign_with)

    asked = [pins] if isinstance(pins, str) else pins
    offer = Offer(record, target, pins=asked, quote=quote, restore=restore)
    handed, done = handed_on(offer, recall_from, key, summariser, redact_history)
    if report is not None:
        report(done)
    warn(record.id, done.warnings)
    return handed


def handed_on(
    offer: Offer,
    recall_from: PathLike | None,
    key: PrivateKey | None,
    summariser: Summariser | None = None,
    redact_history: bool = False,
) -> tuple[Record, HandoffReport]:
    """The work of `hand_off`, once its arguments are checked."""
    record, target = offer.record, offer.target
    style = Style(lists=not redact_history, stored_at=recall_from)
    pieces = chosen(Fitter(offer, style), target.room, summariser)
    store = Store(offer, pieces)
    *entries, handoff = store.handed()
    offer.warnings += quotation_warnings(record, entries)
    draft = Draft(record)
    for entry in entries:
        draft.add(entry)
    if redact_history:
        redacted = _history_redacted(draft.entries, set(handoff["context"]))
        draft = Draft(record_from(inputs_behind(record), redacted))
        del handoff["meta"]  # Its mark offers what it left out, and none of that can come back.
    draft.add(handoff)
    draft.seal(key)
    offer.warnings += signing_warnings(draft.entries) if key else []
    return draft.record(), report_of(offer, pieces, store.ids)


def _history_redacted(entries: Iterable[Entry], context: Collection[str]) -> Iterable[Entry]:
    """No model reads a `meta`, and a kept turn's may quote what was left out, as citations do."""
    return (
        with_units(entry, lambda part: part, redacted_meta)
        if entry["id"] in context
        else fully_redacted(entry)
        for entry in entries
    )

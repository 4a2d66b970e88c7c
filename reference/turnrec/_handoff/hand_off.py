"""The entry points: `hand_off` for a new recipient, and the compaction of a live conversation."""

import os
from collections.abc import Callable, Collection, Iterable

from turnrec._audit.summaries import quotation_warnings
from turnrec._core.digests import redacted_meta, with_units
from turnrec._core.errors import Error, warn
from turnrec._core.record import Record, graph_of, input_files_of, record_from
from turnrec._core.types import Entry
from turnrec._edit.draft import Draft
from turnrec._edit.scanner import signing_warnings
from turnrec._files.keys import PrivateKey, private_key
from turnrec._files.streams import PathLike
from turnrec._formats.names import TargetFormat
from turnrec._handoff.briefing import BriefingOptions
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.entries import EntryBuilder
from turnrec._handoff.fit import Fitter
from turnrec._handoff.pins import pin_ids, pins_of
from turnrec._handoff.report import HandoffReport, report_of
from turnrec._handoff.summariser import Summariser, Summarize, summariser_for
from turnrec._handoff.summary import choose_context
from turnrec._handoff.target import Target, next_reader, target_for
from turnrec._handoff.tokenizers import Count
from turnrec._history.parts import fully_redacted
from turnrec._history.versions import Versions


def hand_off(
    record: Record,
    *,
    to: str,
    window: int | str | None = None,
    reserve: int | str | None = None,
    format: TargetFormat | str | None = None,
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
    `reserve` tokens stay free: by default a quarter of the window, or more of an agent's own
    window. `format` is the API or agent that the context is counted for, by default the provider's
    API. `pins` are carried word for word, now and in later handoffs. `quote` hands the history over
    as testimony. Without `restore`, nothing comes back that a summary stands for or that an earlier
    handoff left out. `recall_from` is the file that will hold the new record: the briefing then
    gives the commands that search it.

    `summarize` takes a prompt that holds the transcript and returns the summary, whose author is
    unknown unless `summarized_by` names its PROVIDER/MODEL. Each prompt is fitted to
    `summary_window`. `count_with` is a tiktoken encoding, a Hugging Face tokenizer, or a function
    from text to its number of tokens. `redact_history` redacts everything outside the new context.
    `report` is called with what was done.

    Raises Error if the pins do not fit or the summary cannot be used.
    """
    # Check the record and every argument before a summariser is paid for.
    graph_of(record)
    target = target_for(to, window=window, reserve=reserve, format=format, count_with=count_with)
    summariser = summariser_for(summarize, summarized_by, summary_window)
    key = None if sign_with is None else private_key(sign_with)

    candidates = Candidates(record, target, pins=pin_ids(pins), quote=quote, restore=restore)
    handed, outcome = append_handoff(candidates, recall_from, key, summariser, redact_history)
    if report is not None:
        report(outcome)
    warn(record.id, outcome.warnings)
    return handed


def append_handoff(
    candidates: Candidates,
    recall_from: PathLike | None,
    key: PrivateKey | None,
    summariser: Summariser | None = None,
    redact_history: bool = False,
) -> tuple[Record, HandoffReport]:
    """Does the work of `hand_off`, once its arguments are checked."""
    record, target = candidates.record, candidates.target
    options = BriefingOptions(lists=not redact_history, stored_at=recall_from)
    context = choose_context(Fitter(candidates, options), target.token_budget, summariser)
    builder = EntryBuilder(candidates, context)
    *entries, handoff = builder.ending_in_handoff()
    candidates.warnings += quotation_warnings(record, entries)
    draft = Draft(record)
    for entry in entries:
        draft.add(entry)
    if redact_history:
        redacted = _history_redacted(draft.entries, set(handoff["context"]))
        draft = Draft(record_from(input_files_of(record), redacted))
        del handoff["meta"]  # Its mark says that what was left out can be restored.
    draft.add(handoff)
    draft.seal(key)
    candidates.warnings += signing_warnings(draft.entries) if key else []
    return draft.record(), report_of(candidates, context, builder.ids)


def _history_redacted(entries: Iterable[Entry], context: Collection[str]) -> Iterable[Entry]:
    """Redacts the entries outside the context, and every `meta`, which may quote one of those."""
    return (
        with_units(entry, lambda part: part, redacted_meta)
        if entry["id"] in context
        else fully_redacted(entry)
        for entry in entries
    )


def next_model_name(record: Record) -> str:
    """PROVIDER/MODEL of the model that reads the record next, as far as the record says."""
    named = next_reader(record)
    return "/".join(filter(None, (named.get("provider"), named.get("model", "unknown"))))


def context_fits(record: Record, target: Target, pins: Collection[str]) -> bool:
    """Whether the record's context is within the token budget, and holds the pins."""
    items, versions = [record[item.id] for item in record.context().items], Versions(record)
    if pins and not pins_of(record, versions, pins, []).keys() <= {item["id"] for item in items}:
        return False
    return target.count(record, items, versions.quoted) <= target.token_budget


def compaction_entries(
    candidates: Candidates, options: BriefingOptions, summariser: Summariser | None
) -> tuple[list[Entry], list[str]]:
    """The entries that fit a live conversation into its window, and any warnings."""
    record, target, fitter = candidates.record, candidates.target, Fitter(candidates, options)
    # A full window would need compacting again after each turn, which also spoils a prompt cache.
    # So a third stays free, unless that would cut the newest request, the system prompt or a pin,
    # or a last reply that the whole budget can hold.
    token_budget = target.token_budget * 2 // 3
    try:
        plan, last = fitter.cut_plan(token_budget), candidates.last_replies[:1]
        needs_more = bool(fitter.warnings(plan))
        if not needs_more and fitter.cut_among(last, plan):
            needs_more = not fitter.cut_among(last, fitter.cut_plan(target.token_budget))
    except Error:
        needs_more = True
    if needs_more:
        token_budget = target.token_budget
    builder = EntryBuilder(candidates, choose_context(fitter, token_budget, summariser))
    # Only a handoff can say what is quoted.
    entries = builder.ending_in_handoff() if candidates.quoted else builder.ending_in_compaction()
    return entries, candidates.warnings + quotation_warnings(record, entries)

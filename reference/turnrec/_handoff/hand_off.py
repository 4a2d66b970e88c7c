"""`hand_off`: the same record, continued for a new recipient."""

import os
from collections.abc import Iterable

from turnrec._core.digests import fully_redacted
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.parts import SYSTEM, parts_of, seat
from turnrec._core.record import Record, graph_of
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._edit.draft import Draft
from turnrec._files.compose import now
from turnrec._files.keys import PrivateKey, private_key
from turnrec._formats import table
from turnrec._handoff.cuts import replacement
from turnrec._handoff.fit import Fitter
from turnrec._handoff.history import History, has_words
from turnrec._handoff.recipient import model_named
from turnrec._handoff.store import Handed, report, write_items
from turnrec._handoff.summary import Summarize, summariser_named, with_summary
from turnrec._handoff.target import Target, target_for
from turnrec._handoff.tokenizers import Count
from turnrec._render import candidate


def hand_off(
    record: Record,
    *,
    to: str,
    window: int | str | None = None,
    reserve: int | str | None = None,
    format: str | None = None,
    pins: str | Iterable[str] = (),
    quote: bool = False,
    summarize: Summarize | None = None,
    summarized_by: str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
    redact_history: bool = False,
    sign_with: PrivateKey | None = None,
) -> Record:
    """The record, continued with a handoff to PROVIDER/MODEL that fits `window`, and a seal.

    `window` is a number of tokens, or a text such as "32k". A well-known model needs none.
    `reserve` tokens stay free: a quarter of the window unless given. `format` is the API or agent
    that the context is counted for, by default the provider's API. `pins` are carried word for
    word, now and in later handoffs. `quote` hands the history over as testimony.

    `summarize` takes a prompt that holds the transcript and returns the summary, whose author is
    unknown unless `summarized_by` names its PROVIDER/MODEL. `count_with` is a tiktoken encoding, a
    Hugging Face tokenizer, or a function from text to its number of tokens. `redact_history`
    redacts everything outside the new context.

    Raises Error if the pins do not fit or the summary cannot be used.
    """
    done = handed(
        record,
        to=to,
        window=window,
        reserve=reserve,
        format=format,
        pins=pins,
        quote=quote,
        summarize=summarize,
        summarized_by=summarized_by,
        count_with=count_with,
        redact_history=redact_history,
        sign_with=sign_with,
    )
    warn(record.id, done.warnings)
    return done.record


def handed(
    record: Record,
    *,
    to: str,
    window: int | str | None = None,
    reserve: int | str | None = None,
    format: str | None = None,
    pins: str | Iterable[str] = (),
    quote: bool = False,
    summarize: Summarize | None = None,
    summarized_by: str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
    redact_history: bool = False,
    sign_with: PrivateKey | None = None,
) -> Handed:
    """`hand_off`, with its report."""
    # Whatever can be refused is refused before a summariser is paid for.
    graph_of(record)
    target = target_for(to, window=window, reserve=reserve, format=format, count_with=count_with)
    if summarized_by is not None and model_named(summarized_by) and summarize is None:
        raise UsageError("a summary's author is named, but no summariser is given")
    key = None if sign_with is None else private_key(sign_with)

    history = History(record)
    history.warnings += target.warnings
    pinned = history.pins([pins] if isinstance(pins, str) else pins)
    items = _starting_items(history, pinned, target, quote)
    fitter = Fitter(history, items, pinned, quote, target)
    plan, sources = fitter.keeping_all(), list[Entry]()
    if plan is None and summarize is not None:
        plan, sources = with_summary(fitter, summarize, summariser_named(summarized_by))
    chosen = fitter.context(plan or fitter.without_summary())
    history.warnings += _losses(history, items, chosen)

    draft = Draft(record)
    ids, tip = write_items(draft, history, chosen, sources)
    context = [ids.get(item["id"], item["id"]) for item in chosen]
    if redact_history:
        kept = set(context)
        draft = Draft(Record(e if e["id"] in kept else fully_redacted(e) for e in draft.entries))
    handoff: Entry = {"type": "handoff", "time": now(), "to": target.recipient, "context": context}
    handoff["parent"] = tip
    if quoted := [ids.get(id, id) for id in fitter.quoted(chosen)]:
        handoff["quoted"] = quoted
    if pinned:
        handoff["pins"] = [id for id in context if id in pinned]
    written = draft.record()
    used = target.count(written, [written[id] for id in context], quoted)
    handoff["budget"] = {"window": target.window, "used": used, "reserve": target.reserve}
    handoff["budget"] |= {"counter": target.counter, "format": target.format}
    draft.add(handoff)
    draft.seal(key)
    return report(draft.record(), history, chosen, sources, ids)


def _starting_items(
    history: History, pins: dict[str, Entry], target: Target, quote: bool
) -> list[Entry]:
    """What the recipient would be given if the window had no end."""
    reader = candidate(history.record, table.terms(), (), (), target.recipient)

    def unreadable(item: Entry) -> bool:
        blocks = [p for p in parts_of(item) if p["type"] == "other" and "opaque" in p]
        if not blocks or not history.is_summary(item) or has_words(item["parts"]):
            return False
        sent = target.profile.encrypted_summaries and not quote
        sent = sent and history.first(item) not in history.quoted
        if sent and any(reader.can_read(block, target.profile, item) for block in blocks):
            return False
        if item["id"] in pins:
            history.warnings.append(f"the pin {item['id']} is encrypted for another recipient")
        return item["id"] not in pins

    items = history.with_pins(history.opened(history.context, unreadable), pins)
    kept: list[Entry] = []
    for item in items:
        if item["id"] in pins:
            kept.append(item)
        elif history.is_briefing(item):
            continue  # The new briefing says all that an earlier one said and that still holds.
        elif not target.for_agent:
            kept.append(item)
        elif seat(item) not in SYSTEM or item["author"]["kind"] != "harness":
            # The next agent brings its own system prompt and tools.
            parts = [part for part in parts_of(item) if part["type"] != "tools"]
            if parts == parts_of(item):
                kept.append(item)
            elif parts:
                kept.append(replacement(item, parts))
    if target.gets_nothing(history.record, kept):
        raise Error("the context holds no message, so there is nothing to hand over")
    return kept


def _losses(history: History, items: list[Entry], chosen: list[Entry]) -> Iterable[str]:
    """Warnings for what is the last to be cut."""
    whole = {item["id"] for item in chosen}
    requests = list(filter(history.is_request, items))
    for what, needed in (
        ("the newest request", requests[-1:]),
        ("the first request", requests[:1] if len(requests) > 1 else []),
        ("the system prompt or tools", [item for item in items if seat(item) in SYSTEM]),
    ):
        if lost := [history.first(item) for item in needed if item["id"] not in whole]:
            more = f" and {counted(len(lost) - 1, 'other')}" * (len(lost) > 1)
            yield f"the window is too small to carry {what} whole ({lost[0]}{more})"

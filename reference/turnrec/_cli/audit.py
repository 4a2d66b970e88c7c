"""`turnrec audit`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise

import click

from turnrec._audit.audit import Audit, AuditedHandoff, AuditedSeal, AuditedSummary, audit_of
from turnrec._audit.continuity import Continuity
from turnrec._audit.kept import Kept
from turnrec._cli import common
from turnrec._cli.integrity import trust_option
from turnrec._core.errors import InvalidRecord, UsageError
from turnrec._core.record import Record
from turnrec._core.text import counted, some
from turnrec._files.trust import Trust
from turnrec._views.captions import author_label
from turnrec._views.rows import recipient_label

# The most lines of each kind, so that all fit on one screen.
_STORY, _FINDINGS = 9, 6
_Event = AuditedSeal | AuditedSummary | AuditedHandoff


@click.command("audit")
@common.record_argument
@trust_option
@click.option(
    "--continues",
    metavar="EARLIER",
    type=common.FILE,
    help="A copy that you saw before, which the record must continue.",
)
@common.json_option
def audit_command(path: str, trust: tuple[str, ...], continues: str | None, as_json: bool) -> None:
    """Tell a record's story, and what is amiss in it.

    It names each signer, says what each handoff and summary kept, and tells who wrote the
    words of each quotation in a summary. That checks words, and not meaning. Any finding gives
    status 1.

    \b
    Example:
      turnrec audit next.turnrec.jsonl --trust sender.pub
    """
    if path == continues == "-":
        raise UsageError("only one of RECORD and EARLIER can be standard input")
    keys = Trust(trust) if trust else None
    try:
        record = common.load(path)
        earlier = None if continues is None else common.load(continues)
    except InvalidRecord as error:
        if as_json:
            findings = [
                {"code": each.code, "entry": None, "message": each.describe(error.path)}
                for each in error.problems
            ]
            common.say_json({"path": path, "seals": [], "findings": findings})
        raise
    found = audit_of(record, keys, earlier)
    if as_json:
        common.say_json({"path": path, **asdict(found)})
    else:
        entries, count = counted(found.entries, "entry", "entries"), len(found.findings)
        verdict = counted(count, "finding") if count else "no findings"
        common.say(f"{common.name(path)}: {entries}, {verdict}")
        for label, text in _lines(found, record, bool(trust)):
            common.say(f"  {label:<9} {text}")
        if found.summaries:
            common.say("Quotations are checked by their words. A summary's meaning is not checked.")
    sys.exit(1 if found.findings else 0)


def _lines(found: Audit, record: Record, keyed: bool) -> Iterator[tuple[str, str]]:
    story = _story(found, record, keyed)
    if len(story) > _STORY:
        yield "...", f"{len(story) - _STORY + 1:,} earlier lines; --json lists all"
        del story[: 1 - _STORY]
    yield from story
    if found.earlier:
        yield "earlier", _since(found.earlier, record)
    for quoted in found.quotations:
        if quoted.verdict != "flagged":  # A flagged quotation is among the findings.
            yield (
                "quotation",
                f'{quoted.summary}: "{quoted.text}" {quoted.verdict}: {quoted.message}',
            )
    alike: dict[tuple[str, str], list[str]] = {}
    for each in found.findings:
        alike.setdefault((each.code, each.message), []).append(each.entry)
    for code, message in _most_telling(list(alike)):
        yield "FINDING", f"{some(alike.pop((code, message)), 3)}: {message} [{code}]"
    if rest := Counter(code for (code, _), ids in alike.items() for _ in ids):
        tally = ", ".join(f"{count:,} {code}" for code, count in rest.items())
        yield "...", f"and {rest.total():,} more ({tally}); --json lists all"
    for what in found.unchecked:
        yield "unchecked", what


def _story(found: Audit, record: Record, keyed: bool) -> list[tuple[str, str]]:
    """The seals, summaries and handoffs, in the record's order."""
    places = {entry["id"]: place for place, entry in enumerate(record)}
    events: list[_Event] = [*found.seals, *found.summaries, *found.handoffs]
    events.sort(key=lambda event: places[event.id])
    lines, alike = [], 0
    for event, after in pairwise([*events, None]):
        if isinstance(event, AuditedSeal):
            if isinstance(after, AuditedSeal) and after.key == event.key:
                alike += 1
            else:
                lines.append(("seal", _seal(event, alike, keyed)))
                alike = 0
        elif isinstance(event, AuditedHandoff):
            sender = f" from {author_label(event.sender)}" if event.sender else ""
            told = f"{event.id}{sender} to {recipient_label(event.to)}"
            lines.append(("handoff", told + _kept(event.kept)))
        elif event:
            repeated = isinstance(after, AuditedHandoff) and after.kept == event.kept
            lines.append(("summary", _summary(event) + _kept(event.kept) * (not repeated)))
    return lines


def _seal(seal: AuditedSeal, before: int, keyed: bool) -> str:
    ids = f"{seal.id} (and {before:,} before it)" if before else seal.id
    standing = ", trusted" if seal.trusted else ", NOT trusted" * keyed
    by = f"signed by {seal.signer}{standing}" if seal.signer else "not signed"
    return f"{ids} covers {counted(seal.covers, 'entry', 'entries')}, {by}"


def _summary(made: AuditedSummary) -> str:
    told = f"{made.id} by {author_label(made.author)}, from {counted(made.sources, 'source')}"
    quotations = f"; {made.quotations_found:,} of {counted(made.quotations, 'quotation')} found"
    return told + quotations * bool(made.quotations)


def _kept(kept: Kept) -> str:
    if not kept.messages:
        return ""
    whole = f"; keeps {kept.whole:,} of the person's {counted(kept.messages, 'message')} whole"
    others = {"in part": kept.cut, "in a summary": kept.in_summary, "redacted": kept.redacted}
    return whole + "".join(f", {count:,} {how}" for how, count in others.items() if count)


def _since(earlier: Continuity, record: Record) -> str:
    shared = counted(earlier.shared, "entry", "entries")
    told = ["continued" if earlier.continues else f"NOT continued, after {shared} in common"]
    kinds = Counter(record[id]["type"] for id in earlier.added)
    added = some([counted(count, kind) for kind, count in kinds.items()], 6)
    told.append(f"added: {added or 'nothing'}")
    told.append(f"redacted: {some(earlier.redacted, 5) or 'nothing'}")
    return "; ".join(told)


def _most_telling(findings: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Many findings of one kind must not push another kind off the screen."""
    if len(findings) <= _FINDINGS:
        return list(findings)
    seen: Counter[str] = Counter()
    turns = []
    for place, (code, _) in enumerate(findings):
        seen[code] += 1
        turns.append((seen[code], place))
    return [findings[place] for place in sorted(p for _, p in sorted(turns)[: _FINDINGS - 1])]

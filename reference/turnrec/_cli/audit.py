"""`turnrec audit`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

import click

from turnrec._audit.audit import Audit, AuditedHandoff, AuditedSummary, Finding, audit_of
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
_SEALS, _STEPS, _FINDINGS = 4, 4, 7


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

    It names each signer, says what each handoff and summary kept, and looks up each summary's
    quotations in its sources. That checks words, and not meaning. Any finding gives status 1.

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
    yield from _latest(list(_seals(found, keyed)), _SEALS)
    places = {entry["id"]: place for place, entry in enumerate(record)}
    steps: list[AuditedHandoff | AuditedSummary] = [*found.handoffs, *found.summaries]
    yield from _latest([_step(each) for each in sorted(steps, key=lambda e: places[e.id])], _STEPS)
    if found.earlier:
        yield "earlier", _since(found.earlier, record)
    shown = _most_telling(found.findings)
    for each in shown:
        yield "FINDING", f"{each.entry}: {each.message} [{each.code}]"
    if rest := Counter(e.code for e in found.findings) - Counter(e.code for e in shown):
        tally = ", ".join(f"{count:,} {code}" for code, count in rest.items())
        yield "...", f"and {rest.total():,} more ({tally}); --json lists all"
    for what in found.unchecked:
        yield "unchecked", what


def _latest(lines: list[tuple[str, str]], most: int) -> list[tuple[str, str]]:
    if len(lines) <= most:
        return lines
    return [
        ("...", f"{len(lines) - most + 1:,} earlier lines; --json lists all"),
        *lines[1 - most :],
    ]


def _seals(found: Audit, keyed: bool) -> Iterator[tuple[str, str]]:
    """Seals that follow one another with the same key share a line."""
    for _, run in groupby(found.seals, lambda seal: seal.key):
        *before, last = run
        ids = f"{last.id} (and {len(before):,} before it)" if before else last.id
        standing = ", trusted" if last.trusted else ", NOT trusted" * keyed
        by = f"signed by {last.signer}{standing}" if last.signer else "not signed"
        yield "seal", f"{ids} covers {counted(last.covers, 'entry', 'entries')}, {by}"


def _step(step: AuditedHandoff | AuditedSummary) -> tuple[str, str]:
    if isinstance(step, AuditedHandoff):
        sender = f" from {author_label(step.sender)}" if step.sender else ""
        return "handoff", f"{step.id}{sender} to {recipient_label(step.to)}{_kept(step.kept)}"
    made = f"{step.id} by {author_label(step.author)}, from {counted(step.sources, 'source')}"
    if step.quotations:
        made += (
            f" that hold {step.quotations_found:,} of its {counted(step.quotations, 'quotation')}"
        )
    return "summary", made + _kept(step.kept)


def _kept(kept: Kept) -> str:
    if not kept.messages:
        return ""
    whole = f"; keeps {kept.whole:,} of the person's {counted(kept.messages, 'message')} whole"
    others = {"in part": kept.cut, "within a summary": kept.in_summary}
    return whole + "".join(f", {count:,} {how}" for how, count in others.items() if count)


def _since(earlier: Continuity, record: Record) -> str:
    shared = counted(earlier.shared, "entry", "entries")
    told = ["continued" if earlier.continues else f"NOT continued, after {shared} in common"]
    kinds = Counter(record[id]["type"] for id in earlier.added)
    added = some([counted(count, kind) for kind, count in kinds.items()], 6)
    told.append(f"added: {added or 'nothing'}")
    told.append(f"redacted: {some(earlier.redacted, 5) or 'nothing'}")
    return "; ".join(told)


def _most_telling(findings: Sequence[Finding]) -> list[Finding]:
    """Many findings of one kind must not push another kind off the screen."""
    if len(findings) <= _FINDINGS:
        return list(findings)
    seen: Counter[str] = Counter()
    turns = []
    for place, each in enumerate(findings):
        seen[each.code] += 1
        turns.append((seen[each.code], place))
    return [findings[place] for place in sorted(p for _, p in sorted(turns)[: _FINDINGS - 1])]

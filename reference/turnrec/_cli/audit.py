"""`turnrec audit`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise

import click

from turnrec._audit.audit import Audit, AuditedHandoff, AuditedSeal, AuditedSummary, audit_of
from turnrec._audit.continuity import Continuity
from turnrec._audit.kept import Kept
from turnrec._cli import common, many
from turnrec._cli.many import Result
from turnrec._core.errors import InvalidRecord, UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.text import counted, some
from turnrec._files.trust import Trust
from turnrec._views.labels import author_label, recipient_label

# The most lines of each kind, so that all fit on one screen.
_MAX_EVENTS, _MAX_FINDINGS = 9, 6
_Event = AuditedSeal | AuditedSummary | AuditedHandoff


@click.command("audit")
@many.paths_argument
@common.trust_option
@click.option(
    "--continues",
    metavar="EARLIER",
    type=common.FILE,
    help="A copy that you saw before, which the record must continue.",
)
@many.quiet_option
@many.jobs_option
@common.json_option
def audit_command(
    paths: tuple[str, ...],
    trust: tuple[str, ...],
    continues: str | None,
    quiet: bool,
    jobs: int,
    as_json: bool,
) -> None:
    """Report what happened in records, and what is wrong in them.

    It names each signer, says what each handoff and summary kept, and tells who wrote the
    words of each quotation in a summary. That checks words, and not meaning. Any finding gives
    status 1. A folder is searched for records. A PATH may also be a session's id.

    \b
    Example:
      turnrec audit next.turnrec.jsonl --trust sender.pub
      turnrec audit received/ --trust sender.pub --quiet
    """
    files = many.files_in(paths)
    if continues is not None and files.several:
        raise UsageError("--continues compares one record with its earlier copy; give one file")
    if files.paths[0] == continues == "-":
        raise UsageError("only one of PATH and EARLIER can be standard input")
    keys = Trust(trust) if trust else None
    work = partial(_audit, keys=keys, continues=continues, several=files.several)
    results = many.run(work, files, "auditing", jobs=jobs, as_json=as_json, quiet=quiet)
    if not as_json and any(each.json.get("summaries") for each in results):
        common.say("Quotations are checked by their words. A summary's meaning is not checked.")
    many.finish(files, results, "finding")


def _audit(path: str, keys: Trust | None, continues: str | None, several: bool) -> Result:
    many.record_source(path)  # Raises for a folder without records.
    try:
        record = common.session_record(path) or common.load(path)
        earlier = None if continues is None else common.load(continues)
    except InvalidRecord as error:
        findings = [
            {"code": each.code, "entry": None, "message": each.describe(error.path)}
            for each in error.problems
        ]
        failed = many.failure(path, error)
        report = {"path": path, "seals": [], "findings": findings}
        return replace(failed, json=report, error=failed.error if several else str(error))
    audit = audit_of(record, keys, earlier)
    entries, codes = counted(audit.entries, "entry", "entries"), [f.code for f in audit.findings]
    found = counted(len(codes), "finding") if codes else "no findings"
    lines = [f"{common.name(path)}: {entries}, {found}"]
    lines += (f"  {label:<9} {text}" for label, text in _lines(audit, record, keys is not None))
    verdict = "with findings" if codes else "without findings"
    return Result(verdict, 1 if codes else 0, lines, {"path": path, **asdict(audit)}, codes)


def _lines(audit: Audit, record: Record, has_keys: bool) -> Iterator[tuple[str, str]]:
    """The label and text of each line of the report."""
    events = list(_event_lines(audit, record, has_keys))
    if len(events) > _MAX_EVENTS:
        yield "...", f"{len(events) - _MAX_EVENTS + 1:,} earlier lines; --json lists all"
        del events[: 1 - _MAX_EVENTS]
    yield from events
    if audit.earlier:
        yield "earlier", _continuity_text(audit.earlier, record)
    for each in audit.quotations:
        if each.verdict != "flagged":  # A flagged quotation is among the findings.
            yield "quotation", f'{each.summary}: "{each.text}" {each.verdict}: {each.message}'
    entries_by_finding: dict[tuple[str, str], list[str]] = {}
    for finding in audit.findings:
        entries_by_finding.setdefault((finding.code, finding.message), []).append(finding.entry)
    shown, hidden = _findings_to_show(list(entries_by_finding)), Counter[str]()
    for (code, message), ids in entries_by_finding.items():
        if (code, message) in shown:
            yield "FINDING", f"{some(ids, 3)}: {message} [{code}]"
        else:
            hidden[code] += len(ids)
    if hidden:
        counts = ", ".join(f"{count:,} {code}" for code, count in hidden.items())
        yield "...", f"and {hidden.total():,} more ({counts}); --json lists all"
    for what in audit.unchecked:
        yield "unchecked", what


def _findings_to_show(findings: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Takes findings from each code in turn, so that one code cannot push another off screen."""
    if len(findings) <= _MAX_FINDINGS:
        return findings
    seen, rank = Counter[str](), {}
    for code, message in findings:
        seen[code] += 1
        rank[code, message] = seen[code]
    return sorted(findings, key=lambda finding: rank[finding])[: _MAX_FINDINGS - 1]


def _event_lines(audit: Audit, record: Record, has_keys: bool) -> Iterator[tuple[str, str]]:
    """The seals, summaries and handoffs, in order. A run of seals by one key shares a line."""
    events: list[_Event] = [*audit.seals, *audit.summaries, *audit.handoffs]
    events.sort(key=lambda event: graph_of(record).links[event.id].line)
    skipped = 0
    for event, following in pairwise([*events, None]):
        if isinstance(event, AuditedSeal):
            if isinstance(following, AuditedSeal) and following.key == event.key:
                skipped += 1
            else:
                yield "seal", _seal_text(event, skipped, has_keys)
                skipped = 0
        elif isinstance(event, AuditedHandoff):
            sender = f" from {author_label(event.sender)}" if event.sender else ""
            text = f"{event.id}{sender} to {recipient_label(event.to)}"
            yield "handoff", text + _kept_text(event.kept)
        elif event:
            sources = counted(event.sources, "source")
            text = f"{event.id} by {author_label(event.author)}, from {sources}"
            if event.quotations:
                total = counted(event.quotations, "quotation")
                text += f"; {event.quotations_found:,} of {total} found"
            repeated = isinstance(following, AuditedHandoff) and following.kept == event.kept
            yield "summary", text if repeated else text + _kept_text(event.kept)


def _seal_text(seal: AuditedSeal, skipped: int, has_keys: bool) -> str:
    ids = f"{seal.id} (and {skipped:,} before it)" if skipped else seal.id
    by = f"signed by {seal.signer}" if seal.signer else "not signed"
    if seal.signer and has_keys:
        by += ", trusted" if seal.trusted else ", NOT trusted"
    return f"{ids} covers {counted(seal.covers, 'entry', 'entries')}, {by}"


def _kept_text(kept: Kept) -> str:
    if not kept.messages:
        return ""
    whole = f"; keeps {kept.whole:,} of the user's {counted(kept.messages, 'message')} whole"
    others = {"in part": kept.cut, "in a summary": kept.in_summary, "redacted": kept.redacted}
    return whole + "".join(f", {count:,} {how}" for how, count in others.items() if count)


def _continuity_text(earlier: Continuity, record: Record) -> str:
    shared = counted(earlier.shared, "entry", "entries")
    verdict = "continued" if earlier.continues else f"NOT continued, after {shared} in common"
    kinds = Counter(record[id]["type"] for id in earlier.added)
    added = some([counted(count, kind) for kind, count in kinds.items()], 6) or "nothing"
    return f"{verdict}; added: {added}; redacted: {some(earlier.redacted, 5) or 'nothing'}"

"""`audit`: who sealed a record, what it kept, and what is wrong in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from turnrec._audit.continuity import Continuity, break_in, continuity
from turnrec._audit.kept import Kept, Past
from turnrec._audit.summaries import AuditedQuotation, checked_quotations, said_in, writer
from turnrec._core.anchors import last_seals, redacted_since
from turnrec._core.context import items_at
from turnrec._core.graph import Graph, path_to
from turnrec._core.record import Record, graph_of
from turnrec._core.signatures import signer
from turnrec._core.text import counted, some
from turnrec._core.types import Author, Recipient
from turnrec._edit import scanner
from turnrec._files.keys import PublicKey
from turnrec._files.read import Source, read
from turnrec._files.trust import Trust


@dataclass(frozen=True)
class Finding:
    """Something that the receiver of a record should know. `entry` is an id.

    `code` is `quotation`, `unsealed`, `redacted`, `untrusted`, `secret` or `diverged`.
    """

    code: str
    entry: str
    message: str


@dataclass(frozen=True)
class AuditedSeal:
    """A seal, which `covers` this many entries before it. `signer` is None if it is not signed."""

    id: str
    covers: int
    digest: str
    key: str | None
    signer: str | None
    trusted: bool


@dataclass(frozen=True)
class AuditedHandoff:
    """A handoff. `sender` is the model that had replied last, if any had since the one before."""

    id: str
    sender: Author | None
    to: Recipient
    kept: Kept


@dataclass(frozen=True)
class AuditedSummary:
    """A summary, with the number of its sources, and of its quotations that stand in them."""

    id: str
    author: Author
    sources: int
    quotations: int
    quotations_found: int
    kept: Kept


@dataclass(frozen=True)
class Audit:
    """What `audit` gives. `unchecked` says in words what could not be checked."""

    entries: int
    seals: tuple[AuditedSeal, ...]
    handoffs: tuple[AuditedHandoff, ...]
    summaries: tuple[AuditedSummary, ...]
    earlier: Continuity | None
    findings: tuple[Finding, ...]
    unchecked: tuple[str, ...]
    quotations: tuple[AuditedQuotation, ...]


def audit(
    source: Source,
    *,
    trust: PublicKey | Iterable[PublicKey] | None = None,
    continues: Source | None = None,
) -> Audit:
    """Tells who sealed a record, what its handoffs and summaries kept, and what is amiss in it.

    `trust` are the keys that you accept, and `continues` is a copy that you saw before. For each
    quotation in a summary it tells who wrote the words. It does not check their meaning. Secrets
    are looked for if the `secrets` extra is installed. Raises InvalidRecord if either record is
    not valid.
    """
    keys = None if trust is None else Trust(trust)
    return audit_of(read(source), keys, None if continues is None else read(continues))


def audit_of(record: Record, trust: Trust | None = None, earlier: Record | None = None) -> Audit:
    """The same for records that have just been read."""
    graph, past = graph_of(record), Past(record)
    checked = list(checked_quotations(record))
    since = None if earlier is None else continuity(record, earlier)
    findings = list(_seal_findings(graph, trust))
    if earlier is not None and since and not since.continues:
        findings.append(Finding("diverged", *break_in(record, earlier, since.shared)))
    findings += (
        Finding("quotation", each.summary, f'"{each.text}" {each.message}')
        for each in checked
        if each.verdict == "flagged"
    )
    findings += _secret_findings(record)
    unchecked = list(_unchecked(record, trust, checked))
    if earlier is not None and since and since.redacted and earlier.digest is None:
        unchecked.append("what was redacted since: the earlier record has no digests to compare")
    handoffs = (
        AuditedHandoff(link.id, past.speaker(link), record[link.id]["to"], past.kept(link))
        for link in graph.links.values()
        if link.kind == "handoff"
    )
    return Audit(
        entries=len(record),
        seals=tuple(_seals(record, trust or Trust())),
        handoffs=tuple(handoffs),
        summaries=tuple(_summaries(record, past, checked)),
        earlier=since,
        findings=tuple(findings),
        unchecked=tuple(unchecked),
        quotations=tuple(checked),
    )


def _seals(record: Record, trust: Trust) -> Iterator[AuditedSeal]:
    for index, entry in enumerate(record):
        if entry["type"] == "seal":
            key = entry.get("key")
            named = key and signer(key, trust.name(key))
            yield AuditedSeal(entry["id"], index, entry["digest"], key, named, key in trust.keys)


def _summaries(
    record: Record, past: Past, checked: list[AuditedQuotation]
) -> Iterator[AuditedSummary]:
    graph = graph_of(record)
    # A summary that was made in several calls has its parts beside the path.
    parts = {source for link in graph.links.values() if not link.thread for source in link.sources}
    parts -= set(path_to(graph.tip))
    total = Counter(each.summary for each in checked)
    found = Counter(each.summary for each in checked if each.verdict == "found")
    for id, link in graph.links.items():
        if link.kind == "summary" and link not in parts:
            author, sources = record[id]["author"], len(link.sources)
            yield AuditedSummary(id, author, sources, total[id], found[id], past.kept(link))


def _seal_findings(graph: Graph, trust: Trust | None) -> Iterator[Finding]:
    seals = last_seals(graph)
    if not seals:
        yield Finding("unsealed", graph.last().id, "the record has no seal, so it may be cut short")
    for key, seal in seals.items():
        if trust and key not in trust.keys:
            how = f"is signed by {trust.refused(key)}" if key else "is the last, and is not signed"
            yield Finding("untrusted", seal.id, f"this seal {how}")
        for item in redacted_since(seal) if key else ():
            message = f"a part was redacted after {seal.id} was signed"
            yield Finding("redacted", item.id, message)
    for seal in list(seals.values())[-1:]:
        if after := [link.id for link in graph.links.values() if link.line > seal.line]:
            entries = counted(len(after), "entry follows", "entries follow")
            message = f"{entries} the last seal, {seal.id}: {some(after, 4)}"
            yield Finding("unsealed", after[0], message)


def _secret_findings(record: Record) -> Iterator[Finding]:
    secrets = scanner.secrets_in(record) if scanner.is_installed() else ()
    for id, rule in dict.fromkeys((each.entry, each.rule) for each in secrets if each.certain):
        yield Finding("secret", id, f"this entry seems to hold a secret ({rule})")


def _unchecked(
    record: Record, trust: Trust | None, checked: list[AuditedQuotation]
) -> Iterator[str]:
    graph = graph_of(record)
    if trust is None:
        yield "who sealed it: no key to trust was given"
    causes: defaultdict[str, list[str]] = defaultdict(list)
    for each in checked:
        if each.verdict == "unchecked":
            causes[each.message].append(each.summary)
        elif each.verdict == "found" and each.author and not each.by_user:
            cause = f"{writer(each.author)} wrote the words, so check that the user is not credited"
            causes[cause].append(each.summary)
    for cause, ids in causes.items():
        yield f"{counted(len(ids), 'quotation')} in {some([*dict.fromkeys(ids)], 3)}: {cause}"
    summaries = [link for link in graph.links.values() if link.kind == "summary"]
    if ids := [e.id for e in summaries if e.redacted or not said_in(record[e.id]).strip()]:
        yield f"the text of {some(ids, 3)}: it is redacted or cannot be read"
    signed = [seal for key, seal in last_seals(graph).items() if key]
    if signed and graph.redacted:
        # A seal declares redactions only in its context (`seal-redactions`).
        known = {item for seal in signed for item in items_at(seal.parent)}
        covered = (e for e in graph.links.values() if e.redacted and e.line < signed[-1].line)
        if ids := [link.id for link in covered if link not in known]:
            yield f"whether the history was redacted before it was signed: {some(ids, 3)}"
    if not scanner.is_installed():
        yield f"secrets: the scanner is not installed ({scanner.INSTALL})"

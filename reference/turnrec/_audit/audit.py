"""`audit`: who sealed a record, what it kept, and what is wrong in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from turnrec._audit.continuity import Continuity, continuity, divergence
from turnrec._audit.kept import Kept, KeptCounter
from turnrec._audit.summaries import (
    AuditedQuotation,
    author_phrase,
    checked_quotations,
    summary_text,
)
from turnrec._core.anchors import redacted_since
from turnrec._core.context import items_at
from turnrec._core.graph import Graph, Link, path_to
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
    """A summary, with the number of its sources, and of its quotations that are found in them."""

    id: str
    author: Author
    sources: int
    quotations: int
    quotations_found: int
    kept: Kept


@dataclass(frozen=True)
class Audit:
    """What `audit` returns. `unchecked` has a phrase for each thing that could not be checked."""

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
    """`audit` for records that have already been read."""
    graph, kept = graph_of(record), KeptCounter(record)
    checked = list(checked_quotations(record))
    compared = None if earlier is None else continuity(record, earlier)
    findings = list(_seal_findings(graph, trust))
    if earlier is not None and compared and not compared.continues:
        findings.append(Finding("diverged", *divergence(record, earlier, compared.shared)))
    findings += (
        Finding("quotation", each.summary, f'"{each.text}" {each.message}')
        for each in checked
        if each.verdict == "flagged"
    )
    findings += _secret_findings(record)
    unchecked = list(_unchecked(record, trust, checked))
    if earlier is not None and compared and compared.redacted and earlier.digest is None:
        unchecked.append("what was redacted since: the earlier record has no digests to compare")
    handoffs = (
        AuditedHandoff(link.id, _sender(record, link), record[link.id]["to"], kept.count(link))
        for link in graph.links.values()
        if link.kind == "handoff"
    )
    return Audit(
        entries=len(record),
        seals=tuple(_seals(record, trust or Trust())),
        handoffs=tuple(handoffs),
        summaries=tuple(_summaries(record, kept, checked)),
        earlier=compared,
        findings=tuple(findings),
        unchecked=tuple(unchecked),
        quotations=tuple(checked),
    )


def last_seals(graph: Graph) -> dict[str | None, Link]:
    """Each key's last seal, in order. Under None is the record's last seal, if it is not signed."""
    last = {link.seal.get("key"): link for link in graph.links.values() if link.seal}
    ordered = sorted(last.items(), key=lambda each: each[1].line)
    return {key: link for key, link in ordered if key or link is ordered[-1][1]}


def entries_after(graph: Graph, seal: Link) -> list[str]:
    """The ids of the entries that a seal does not cover."""
    return [link.id for link in graph.links.values() if link.line > seal.line]


def _sender(record: Record, handoff: Link) -> Author | None:
    """The model that replied last before a handoff, and since the previous handoff."""
    node = handoff.parent
    while node and node.kind != "handoff" and not node.generated:
        node = node.parent
    return record[node.id]["author"] if node and node.generated else None


def _seals(record: Record, trust: Trust) -> Iterator[AuditedSeal]:
    for index, entry in enumerate(record):
        if entry["type"] == "seal":
            key = entry.get("key")
            named = key and signer(key, trust.name(key))
            yield AuditedSeal(entry["id"], index, entry["digest"], key, named, key in trust.keys)


def _summaries(
    record: Record, kept: KeptCounter, checked: list[AuditedQuotation]
) -> Iterator[AuditedSummary]:
    graph = graph_of(record)
    # A summary that was made in several calls has partial summaries beside the path.
    partial = {each for link in graph.links.values() if not link.thread for each in link.sources}
    partial -= set(path_to(graph.tip))
    total = Counter(each.summary for each in checked)
    found = Counter(each.summary for each in checked if each.verdict == "found")
    for id, link in graph.links.items():
        if link.kind == "summary" and link not in partial:
            author, sources = record[id]["author"], len(link.sources)
            yield AuditedSummary(id, author, sources, total[id], found[id], kept.count(link))


def _seal_findings(graph: Graph, trust: Trust | None) -> Iterator[Finding]:
    seals = last_seals(graph)
    if not seals:
        yield Finding("unsealed", graph.last().id, "the record has no seal, so it may be cut short")
        return
    for key, seal in seals.items():
        if trust and key not in trust.keys:
            how = (
                f"is signed by {trust.describe_untrusted(key)}"
                if key
                else "is the last, and is not signed"
            )
            yield Finding("untrusted", seal.id, f"this seal {how}")
        if key:
            for item in redacted_since(seal):
                message = f"a part was redacted after {seal.id} was signed"
                yield Finding("redacted", item.id, message)
    *_, last = seals.values()
    if after := entries_after(graph, last):
        entries = counted(len(after), "entry follows", "entries follow")
        yield Finding("unsealed", after[0], f"{entries} the last seal, {last.id}: {some(after, 4)}")


def _secret_findings(record: Record) -> Iterator[Finding]:
    secrets = scanner.secrets_in(record) if scanner.is_installed() else ()
    for id, rule in dict.fromkeys((each.entry, each.rule) for each in secrets if each.certain):
        yield Finding("secret", id, f"this entry seems to hold a secret ({rule})")


def _unchecked(
    record: Record, trust: Trust | None, checked: list[AuditedQuotation]
) -> Iterator[str]:
    """A phrase for each thing that the audit could not check."""
    graph = graph_of(record)
    if trust is None:
        yield "who sealed it: no key to trust was given"
    causes: defaultdict[str, list[str]] = defaultdict(list)
    for each in checked:
        if each.verdict == "unchecked":
            causes[each.message].append(each.summary)
        elif each.verdict == "found" and each.author and not each.by_user:
            who = author_phrase(each.author)
            cause = f"{who} wrote the words, so check that the user is not credited"
            causes[cause].append(each.summary)
    for cause, ids in causes.items():
        yield f"{counted(len(ids), 'quotation')} in {some([*dict.fromkeys(ids)], 3)}: {cause}"
    summaries = [link for link in graph.links.values() if link.kind == "summary"]
    if ids := [e.id for e in summaries if e.redacted or not summary_text(record[e.id]).strip()]:
        yield f"the text of {some(ids, 3)}: it is redacted or cannot be read"
    signed = [seal for key, seal in last_seals(graph).items() if key]
    if signed and graph.redacted:
        # A seal declares redactions only in its context (`seal-redactions`).
        declared = {item for seal in signed for item in items_at(seal.parent)}
        covered = (e for e in graph.links.values() if e.redacted and e.line < signed[-1].line)
        if ids := [link.id for link in covered if link not in declared]:
            yield f"whether the history was redacted before it was signed: {some(ids, 3)}"
    if not scanner.is_installed():
        yield f"secrets: the scanner is not installed ({scanner.INSTALL})"

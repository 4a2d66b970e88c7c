"""Whether a valid record is the one that was meant: section 9 of the specification."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from turnrec._core.context import items_at
from turnrec._core.errors import rejection
from turnrec._core.graph import Graph, Link
from turnrec._core.signatures import signer
from turnrec._core.text import counted, quote
from turnrec._core.types import Entry


@dataclass(frozen=True)
class Verified:
    """The seal at which a record verified."""

    seal: str
    line: int
    digest: str
    key: str | None
    # The items of the context there that have a redacted part.
    redacted: tuple[str, ...]
    # How many entries follow the seal. Nothing is proved of them.
    unsealed: int
    # The key's fingerprint, after the name that the trusted keys give it.
    signer: str | None = None


class Keys(Protocol):
    """The trusted keys of an anchor, in hex."""

    keys: set[str]

    def name(self, key: str) -> str | None: ...
    def describe_untrusted(self, key: str) -> str: ...


def redactions_at_tip(graph: Graph) -> list[str]:
    """The digests of the context's redacted parts, which a new seal lists (`seal-redactions`)."""
    items = items_at(graph.tip) if graph.redacted else ()
    return sorted({digest for item in items for digest in item.redacted})


def seal_at(graph: Graph, at: str | None) -> tuple[Link, Entry]:
    """The link and entry of the seal `at`, or else of the last entry (`anchor-seal`)."""
    last = graph.last()
    link = last if at is None else graph.links.get(at)
    if link is None:
        raise rejection("anchor-seal", f"the record has no entry {quote(at)}", line=last.line)
    if link.seal is not None:
        return link, link.seal
    seals = [each for each in graph.links.values() if each.seal]
    if not seals:
        advice = "the record has no seal, so it may be cut short; its sender can `turnrec seal` it"
    elif at is None:
        after = counted(
            sum(each.line > seals[-1].line for each in graph.links.values()), "entry", "entries"
        )
        advice = (
            f"the last seal, {seals[-1].id} on line {seals[-1].line}, is followed by {after}"
            f" that it does not cover; `verify --at {seals[-1].id}` checks up to it"
        )
    else:
        advice = f"the last seal is {seals[-1].id}"
    raise rejection("anchor-seal", f"{quote(link.id)} is not a seal: {advice}", line=link.line)


def redacted_since(link: Link) -> list[Link]:
    """The items of a seal's context with a part that was redacted later (`anchor-redactions`)."""
    declared = set(link.seal.get("redactions", ()) if link.seal else ())
    return [item for item in items_at(link.parent) if not declared.issuperset(item.redacted)]


def check_anchor(
    graph: Graph,
    keys: Keys | None,
    digests: Collection[str] | None,
    at: str | None,
    allow_redacted: bool,
) -> Verified:
    """Raises InvalidRecord unless the seal has one of the `keys` and one of the `digests`.

    Either may be None, and is then not checked.
    """
    link, seal = seal_at(graph, at)
    key = seal.get("key")
    if keys is not None and key not in keys.keys:
        found = f"is signed by {keys.describe_untrusted(key)}" if key else "is not signed"
        raise rejection("anchor-key", f"the seal {found}", "key", line=link.line)
    if digests is not None and seal["digest"] not in digests:
        message = f"the seal's digest is {seal['digest']}, which is not the one expected"
        raise rejection("anchor-digest", message, "digest", line=link.line)
    if not allow_redacted and (changed := redacted_since(link)):
        item = changed[0]
        message = (
            f"a part of {quote(item.id)}, which is in the context, was redacted after seal"
            f" {link.id} was made; if that is expected, allow it (--allow-redacted)"
        )
        raise rejection("anchor-redactions", message, "parts", line=item.line)
    after = sum(each.line > link.line for each in graph.links.values())
    ids = tuple(item.id for item in items_at(link.parent) if item.redacted)
    named = key and signer(key, keys.name(key) if keys else None)
    return Verified(link.id, link.line, seal["digest"], key, ids, after, named)

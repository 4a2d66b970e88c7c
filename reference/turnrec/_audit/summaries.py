"""Whether what a summary quotes stands in its sources. This checks words, and not meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from turnrec._audit.quotations import Quotation, quotations_in
from turnrec._audit.words import respelt, words_in
from turnrec._core.graph import Link
from turnrec._core.parts import REDACTED, author_of, is_persons, parts_of, persons_parts
from turnrec._core.record import Record, graph_of
from turnrec._core.text import printable, without_secrets
from turnrec._core.types import Entry, Part
from turnrec._edit import scanner
from turnrec._edit.draft import Draft

_SHOWN = 70  # How many characters of a quotation a message has.
_WRITERS = {"model": "a model", "tool": "a tool", "harness": "the harness"}


@dataclass(frozen=True)
class Checked:
    summary: str
    quotation: Quotation
    verdict: Literal["found", "unchecked", "flagged"]
    message: str = ""


def said_in(summary: Entry) -> str:
    parts = parts_of(summary)
    return "\n".join(part.get("text", "") for part in parts if part["type"] == "text")


def checked_quotations(record: Record, start: int = 0) -> Iterator[Checked]:
    """Those of each summary, and each edit of one, from the entry at this position on."""
    sources = _Sources(record)
    seen: set[tuple[Link, tuple[str, ...], bool]] = set()
    firsts: dict[Link, Link] = {}
    for link in list(graph_of(record).links.values())[start:]:
        if not link.depth:
            continue
        first = firsts[link] = firsts.get(link.replaces or link, link)
        quotations = list(quotations_in(said_in(record[link.id])))
        reached = _reached(link) if quotations else []
        for each in quotations:
            if (key := (first, each.pieces, each.credited)) not in seen:
                seen.add(key)
                yield sources.check(each, link, reached)


def quotation_warnings(record: Record, new: Sequence[Entry]) -> list[str]:
    """For whoever is about to append these entries. A later summary may repeat a quotation."""
    if not any(entry.get("method") == "summary" for entry in new):
        return []
    draft = Draft(record)
    for entry in new:
        draft.add(entry)
    checked = checked_quotations(draft.record(), len(record))
    latest = {each.quotation.pieces: each for each in checked if each.verdict == "flagged"}
    return [f"in the summary {each.summary}, {each.message}" for each in latest.values()]


def _reached(summary: Link) -> list[Link]:
    """The summary, and all that a route leads to from it (`lineage`), the nearest first."""
    reached, known = [summary], {summary}
    for link in reached:
        new = [each for each in (*link.sources, link.replaces) if each and each not in known]
        known.update(new)
        reached += new
    return reached


class _Sources:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._words = cache(lambda link, persons: words_in(self._parts(link, persons)))
        self._respelt = cache(lambda link, persons: respelt(self._words(link, persons)))

    def _parts(self, link: Link, persons: bool) -> list[Part]:
        item = self._record[link.id]
        if not persons:
            return parts_of(item)
        # An edited summary is a turn in the user seat, and no nearer to a person's words for that.
        return [
            part
            for part in parts_of(item)
            if is_persons(part, item)
            and not (link.depth and author_of(part, item)["kind"] != "human")
        ]

    def _holder(self, quotation: Quotation, links: list[Link], persons: bool) -> Link | None:
        for form, words in (quotation, self._words), (quotation.respelt(), self._respelt):
            if holder := next((e for e in links if form.stands_in(words(e, persons))), None):
                return holder
        return None

    def _request_for(self, summary: Link) -> list[Link]:
        """The turn where a person asked for an imported summary. A log may put that after it."""
        if self._record[summary.id].get("inferred"):
            last = summary
            for link in graph_of(self._record).links.values():
                if link.parent is last and link.kind == "turn" and link.seat == "user":
                    last = link
                    if persons_parts(self._record[link.id]):
                        return [link]
        return []

    def check(self, quotation: Quotation, summary: Link, reached: list[Link]) -> Checked:
        credited, sources = quotation.credited, reached[1:]
        if self._holder(quotation, sources, credited):
            return Checked(summary.id, quotation, "found")
        if any(e.kind == "gap" or (e.kind == "summary" and not e.sources) for e in reached):
            return Checked(summary.id, quotation, "unchecked", "sources are missing")
        redacted = (self._parts(link, credited) for link in sources if link.redacted)
        if any("redacted" in part for parts in redacted for part in parts):
            return Checked(summary.id, quotation, "unchecked", "sources are redacted")
        if self._holder(quotation, self._request_for(summary), True):
            cause = "the person's words follow the summary, whose sources are inferred"
            return Checked(summary.id, quotation, "unchecked", cause)
        shown = _shown(quotation, self._record[summary.id])
        turns_first = sorted(sources, key=lambda link: bool(link.depth))
        if credited and (holder := self._holder(quotation, turns_first, False)):
            message = f"{shown} is credited to the user, but {self._writer(quotation, holder)}"
        elif credited:
            message = f"{shown} is credited to the user, but no person wrote it in any source"
        else:
            message = f"{shown} stands in no source"
        return Checked(summary.id, quotation, "flagged", message)

    def _writer(self, quotation: Quotation, holder: Link) -> str:
        item = self._record[holder.id]
        form = quotation.respelt()
        parts = (part for part in parts_of(item) if form.stands_in(respelt(words_in([part]))))
        kind = author_of(next(parts, Part(type="text")), item)["kind"]
        if holder.depth or kind not in _WRITERS:
            return f"stands only in {'the summary ' * bool(holder.depth)}{holder.id}"
        return f"{_WRITERS[kind]} wrote it, in {holder.id}"


def _shown(quotation: Quotation, summary: Entry) -> str:
    """The start of a quotation. A message goes to logs, so it must hold no secret."""
    text = quotation.text
    for secret in scanner.secrets_in([summary]) if scanner.is_installed() else ():
        text = text.replace(" ".join(secret.text.split()), REDACTED)
    text = without_secrets(text, REDACTED)
    return printable(f'"{text if len(text) <= _SHOWN else text[: _SHOWN - 3] + "..."}"')

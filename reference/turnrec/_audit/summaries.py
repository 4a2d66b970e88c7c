"""Who wrote the words that a summary quotes. This checks words, and not meaning."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from turnrec._audit.quotations import ELLIPSIS, UNOPENED, Quotation, quotations_in
from turnrec._audit.words import rough_words_of, split_words_of, texts_in, words_of
from turnrec._core.graph import Link
from turnrec._core.record import Record, graph_of
from turnrec._core.text import printable, some
from turnrec._core.types import Author, Entry, Part
from turnrec._edit import scanner
from turnrec._files.draft import Draft
from turnrec._history.masking import without_secrets
from turnrec._history.parts import REDACTED, author_of, is_persons, parts_of, persons_parts

_SHOWN = 70  # How many characters of a quotation a report has.
_WRITERS = {"human": "the user", "model": "a model", "tool": "a tool", "harness": "the harness"}
_ELLIPSIS_OR_BRACKETS = re.compile(rf"{ELLIPSIS.pattern}|\[[^\[\]]*\][a-z]*")

_Form = Callable[[str], str]
_Verdict = Literal["found", "unchecked", "flagged"]


@dataclass(frozen=True)
class AuditedQuotation:
    """A quotation in a summary. `text` is its start, without anything that looks like a secret.

    `source` is the id of the entry that has the words, if one has, and `author` wrote them there.
    `by_user` says that they are in a person's message. `message` tells the verdict in words.
    """

    summary: str
    text: str
    verdict: Literal["found", "unchecked", "flagged"]
    message: str
    source: str | None
    author: Author | None
    by_user: bool


@dataclass
class _Source:
    """What one author wrote in one entry."""

    link: Link
    author: Author
    by_user: bool
    parts: list[Part] = field(default_factory=list)
    _words: dict[_Form, str] = field(default_factory=dict)

    def holds(self, pieces: list[str], form: _Form) -> bool:
        if form not in self._words:
            self._words[form] = f" {form(' '.join(filter(None, texts_in(self.parts))))} "
        words, index = self._words[form], 0
        for piece in pieces:
            if (index := words.find(piece, index)) < 0:
                return False
            index += len(piece)
        return True

    def who_wrote(self) -> str:
        entry = f"the summary {self.link.id}" if self.link.depth else self.link.id
        if self.by_user and self.author["kind"] == "unknown":
            return f"it stands in the user's turn {entry}, whose author is unknown"
        return f"{writer(self.author)} wrote it, in {entry}"


class _Match(NamedTuple):
    source: _Source
    exact: bool


def said_in(summary: Entry) -> str:
    parts = parts_of(summary)
    return "\n".join(part.get("text", "") for part in parts if part["type"] == "text")


def checked_quotations(record: Record, start: int = 0) -> Iterator[AuditedQuotation]:
    """The quotations of each summary, and each edit of one, from the entry at this index on."""
    sources_in = cache(lambda link: _sources_in(record[link.id], link))
    seen: set[tuple[Link, str, str, bool]] = set()
    firsts: dict[Link, Link] = {}
    for link in list(graph_of(record).links.values())[start:]:
        if not link.depth:
            continue
        first = firsts[link] = firsts.get(link.replaces or link, link)
        if not (quotations := quotations_in(said_in(record[link.id]))):
            continue
        sources = _Sources(record, link, sources_in)
        for each in quotations:
            if (key := (first, each.text, each.doubt, each.credited)) not in seen:
                seen.add(key)
                yield sources.check(each)


def quotation_warnings(record: Record, new: Sequence[Entry]) -> list[str]:
    """For whoever is about to append these entries. A later summary may repeat a quotation."""
    if not any(entry.get("method") == "summary" for entry in new):
        return []
    draft = Draft(record)
    for entry in new:
        draft.add(entry)
    checked = list(checked_quotations(draft.record(), len(record)))
    flagged = {each.text: each for each in checked if each.verdict == "flagged"}
    warnings = [f'in the summary {e.summary}, "{e.text}" {e.message}' for e in flagged.values()]
    others = {e.text: e for e in checked if not e.by_user and e.text not in flagged}
    if listed := [f'"{each.text}" ({each.message})' for each in others.values()]:
        warnings.append(f"the summary quotes words that may not be the user's: {some(listed, 3)}")
    return warnings


class _Sources:
    """All that one summary may quote."""

    def __init__(
        self, record: Record, summary: Link, sources_in: Callable[[Link], list[_Source]]
    ) -> None:
        self._summary = summary.id
        reached = _reached(summary)
        self._missing = any(
            link.kind == "gap" or (link.kind == "summary" and not link.sources) for link in reached
        )
        # Whoever repeats words did not write them, so the earliest turn comes first.
        links = sorted(reached[1:], key=lambda link: (bool(link.depth), link.line))
        sources = [source for link in links for source in sources_in(link)]
        self._users = [source for source in sources if source.by_user]
        self._others = [source for source in sources if not source.by_user]
        request = _request_for(record, summary)
        self._request = [each for each in sources_in(request) if each.by_user] if request else []
        secrets = scanner.secrets_in([record[summary.id]]) if scanner.is_installed() else ()
        self._secrets = [" ".join(secret.text.split()) for secret in secrets]

    def check(self, quotation: Quotation) -> AuditedQuotation:
        match = _find(quotation, self._users) or _find(quotation, self._others)
        verdict: _Verdict = "unchecked"
        if match and (match.source.by_user or not quotation.credited):
            message = match.source.who_wrote()
            if not match.exact:
                message += ", but with other spelling, signs or words in brackets"
            elif quotation.doubt == UNOPENED:  # Words before these may belong to it.
                message += f", but {UNOPENED}"
            else:
                verdict = "found"
        elif not (message := self._why_unchecked(quotation)):
            verdict, message = "flagged", "stands in no source"
            if quotation.credited:
                but = match.source.who_wrote() if match else "no person wrote it in any source"
                message = f"is credited to the user, but {but}"
        source = match.source if match else None
        return AuditedQuotation(
            summary=self._summary,
            text=_shown(quotation, self._secrets),
            verdict=verdict,
            message=message,
            source=source.link.id if source else None,
            author=source.author if source else None,
            by_user=source.by_user if source else False,
        )

    def _why_unchecked(self, quotation: Quotation) -> str:
        """Why a quotation that is not found is no finding. It is empty if the quotation is one."""
        sources = self._users if quotation.credited else self._users + self._others
        parts = [part for source in sources for part in source.parts]
        if self._missing:
            return "sources are missing"
        if any("redacted" in part for part in parts):
            return "sources are redacted"
        if _find(quotation, self._request):
            return "the person's words follow the summary, whose sources are inferred"
        if quotation.doubt:
            return f"no source has it, but {quotation.doubt}"
        if not quotation.credited and None in texts_in(parts):
            return "no text has it, but it may be from an image or another file"
        return ""


def _reached(summary: Link) -> list[Link]:
    """The summary, and all that a route leads to from it (`lineage`)."""
    reached, known = [summary], {summary}
    for link in reached:
        new = [each for each in (*link.sources, link.replaces) if each and each not in known]
        known.update(new)
        reached += new
    return reached


def _sources_in(item: Entry, link: Link) -> list[_Source]:
    sources: list[_Source] = []
    for part in parts_of(item):
        author = author_of(part, item)
        if not sources or sources[-1].author != author:
            # An edited summary is a turn in the user seat, and is no person's message for that.
            by_user = author["kind"] == "human" if link.depth else is_persons(part, item)
            sources.append(_Source(link, author, by_user))
        sources[-1].parts.append(part)
    return sources


def _request_for(record: Record, summary: Link) -> Link | None:
    """The turn where a person asked for an imported summary. A log may put that after it."""
    if record[summary.id].get("inferred"):
        last = summary
        for link in graph_of(record).links.values():
            if link.parent is last and link.kind == "turn" and link.seat == "user":
                last = link
                if persons_parts(record[link.id]):
                    return link
    return None


def _find(quotation: Quotation, sources: list[_Source]) -> _Match | None:
    for form in words_of, split_words_of, rough_words_of:
        exact = form is not rough_words_of
        omission = ELLIPSIS if exact else _ELLIPSIS_OR_BRACKETS
        *runs, last = map(form, omission.split(quotation.text))
        # A space says that a word must start or end there. Only an omission may cut a word short.
        if pieces := [f" {run}" for run in runs if run] + ([f" {last} "] if last else []):
            for source in sources:
                if source.holds(pieces, form):
                    return _Match(source, exact)
    return None


def writer(author: Author) -> str:
    return _WRITERS.get(author["kind"], "an unknown author")


def _shown(quotation: Quotation, secrets: list[str]) -> str:
    """The start of a quotation. A report goes to logs, so it must hold no secret."""
    text = quotation.text
    # A single word soon after one such as "password" may be that password.
    labelled = (without_secrets(f"{word}: x", REDACTED) for word in quotation.before.split())
    if " " not in text and any(each.endswith(REDACTED) for each in labelled):
        return REDACTED
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    text = without_secrets(text, REDACTED)
    return printable(text if len(text) <= _SHOWN else text[: _SHOWN - 3] + "...")

"""Who wrote the words that a summary quotes. This checks words, and not meaning."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from typing import Literal

from turnrec._audit.quotations import ELLIPSIS, UNOPENED, Quotation, quotations_in
from turnrec._audit.words import fuzzy_words_of, split_words_of, words_of
from turnrec._core.graph import Link
from turnrec._core.known import known_parts
from turnrec._core.record import Record, graph_of
from turnrec._core.text import printable, some
from turnrec._core.types import Author, Entry, Part
from turnrec._edit import scanner
from turnrec._edit.draft import Draft
from turnrec._history.masking import without_secrets
from turnrec._history.part_text import part_text, part_texts
from turnrec._history.parts import REDACTED, author_of, is_by_user, parts_of, user_parts

_EXCERPT_LENGTH = 70  # How many characters of a quotation a report has.
_AUTHORS = {"human": "the user", "model": "a model", "tool": "a tool", "harness": "the harness"}
_ELLIPSIS_OR_BRACKETS = re.compile(rf"{ELLIPSIS.pattern}|\[[^\[\]]*\][a-z]*")

_Normaliser = Callable[[str], str]
_Verdict = Literal["found", "unchecked", "flagged"]


@dataclass(frozen=True)
class AuditedQuotation:
    """A quotation in a summary. `text` is its start, without anything that looks like a secret.

    `source` is the id of the entry that has the words, if one has, and `author` wrote them there.
    `by_user` says that they are in a user's message. `message` tells the verdict in words.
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
    """Consecutive parts that one author wrote in one entry."""

    link: Link
    author: Author
    by_user: bool
    parts: list[Part]
    _words: dict[_Normaliser, str] = field(default_factory=dict)

    def contains(self, phrases: list[str], normalise: _Normaliser) -> bool:
        """Whether the normalised text of the parts has all the phrases, in order."""
        if normalise not in self._words:
            self._words[normalise] = f" {normalise(' '.join(filter(None, _texts(self.parts))))} "
        words, index = self._words[normalise], 0
        for phrase in phrases:
            if (index := words.find(phrase, index)) < 0:
                return False
            index += len(phrase)
        return True

    def who_wrote(self) -> str:
        entry = f"the summary {self.link.id}" if self.link.depth else self.link.id
        if self.by_user and self.author["kind"] == "unknown":
            return f"it stands in the user's turn {entry}, whose author is unknown"
        return f"{author_phrase(self.author)} wrote it, in {entry}"


def summary_text(summary: Entry) -> str:
    return "\n".join(part_text(part) for part in parts_of(summary) if part["type"] == "text")


def author_phrase(author: Author) -> str:
    return _AUTHORS.get(author["kind"], "an unknown author")


def checked_quotations(record: Record, start: int = 0) -> Iterator[AuditedQuotation]:
    """The quotations of each summary and edited summary, from the entry at index `start` on."""
    sources_in = cache(lambda link: _sources_in(record[link.id], link))
    checker_of = lru_cache(1)(lambda link: _QuotationChecker(record, link, sources_in))
    checked = 0
    for link, quotation, index in _numbered_quotations(record, start):
        if index == checked:
            checked += 1
            yield checker_of(link).check(quotation)


def quotation_uses(record: Record) -> Iterator[tuple[str, str, int]]:
    """Each summary's id with each quotation's whole text, and its index in `checked_quotations`."""
    return ((link.id, each.text, index) for link, each, index in _numbered_quotations(record, 0))


def _numbered_quotations(record: Record, start: int) -> Iterator[tuple[Link, Quotation, int]]:
    """A quotation that several versions of a summary have gets the same number in each."""
    numbers: dict[tuple[Link, str, str, bool], int] = {}
    for link in list(graph_of(record).links.values())[start:]:
        for each in quotations_in(summary_text(record[link.id])) if link.depth else ():
            key = link.first, each.text, each.doubt, each.credited
            yield link, each, numbers.setdefault(key, len(numbers))


def quotation_warnings(record: Record, new: Sequence[Entry]) -> list[str]:
    """Warnings about the quotations in entries that are about to be appended, one for each text."""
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


class _QuotationChecker:
    """Looks quotations up in the sources of one summary."""

    def __init__(
        self, record: Record, summary: Link, sources_in: Callable[[Link], list[_Source]]
    ) -> None:
        self._summary = summary.id
        reached = _reachable(summary)
        self._sources_missing = any(
            link.kind == "gap" or (link.kind == "summary" and not link.sources) for link in reached
        )
        # Whoever repeats words did not write them, so the earliest turn comes first.
        links = sorted(reached[1:], key=lambda link: (bool(link.depth), link.line))
        sources = [source for link in links for source in sources_in(link)]
        self._by_user = [source for source in sources if source.by_user]
        self._by_others = [source for source in sources if not source.by_user]
        next_turn = _next_user_turn(record, summary)
        self._next_turn = [s for s in sources_in(next_turn) if s.by_user] if next_turn else []
        secrets = scanner.secrets_in([record[summary.id]]) if scanner.is_installed() else ()
        self._secrets = [" ".join(secret.text.split()) for secret in secrets]

    def check(self, quotation: Quotation) -> AuditedQuotation:
        match = _find(quotation, self._by_user) or _find(quotation, self._by_others)
        source, exact = match or (None, False)
        verdict, message = self._verdict(quotation, source, exact)
        return AuditedQuotation(
            summary=self._summary,
            text=_excerpt(quotation, self._secrets),
            verdict=verdict,
            message=message,
            source=source.link.id if source else None,
            author=source.author if source else None,
            by_user=source.by_user if source else False,
        )

    def _verdict(
        self, quotation: Quotation, source: _Source | None, exact: bool
    ) -> tuple[_Verdict, str]:
        """The verdict and its message, given the source that has the words, if any does."""
        if source and (source.by_user or not quotation.credited):
            who = source.who_wrote()
            if not exact:
                return "unchecked", f"{who}, but with other spelling, signs or words in brackets"
            if quotation.doubt == UNOPENED:  # Earlier words may belong to the quotation.
                return "unchecked", f"{who}, but {UNOPENED}"
            return "found", who
        sources = self._by_user if quotation.credited else self._by_user + self._by_others
        parts = [part for each in sources for part in each.parts]
        if self._sources_missing:
            return "unchecked", "sources are missing"
        if any("redacted" in part for part in parts):
            return "unchecked", "sources are redacted"
        if _find(quotation, self._next_turn):
            return "unchecked", "the user's words follow the summary, whose sources are inferred"
        if quotation.doubt:
            return "unchecked", f"no source has it, but {quotation.doubt}"
        if quotation.credited:
            who = source.who_wrote() if source else "no user wrote it in any source"
            return "flagged", f"is credited to the user, but {who}"
        if None in _texts(parts):
            return "unchecked", "no text has it, but it may be from an image or another file"
        return "flagged", "stands in no source"


def _reachable(summary: Link) -> list[Link]:
    """The summary, and every entry that a route leads to from it (`lineage`)."""
    reached, seen = [summary], {summary}
    for link in reached:
        new = [each for each in (*link.sources, link.replaces) if each and each not in seen]
        seen.update(new)
        reached += new
    return reached


def _sources_in(item: Entry, link: Link) -> list[_Source]:
    """The item's parts, grouped by author."""
    sources = []
    for author, group in groupby(parts_of(item), lambda part: author_of(part, item)):
        parts = list(group)
        # An edited summary is a turn with the user role, which does not make it the user's message.
        by_user = author["kind"] == "human" if link.depth else is_by_user(parts[0], item)
        sources.append(_Source(link, author, by_user, parts))
    return sources


def _texts(parts: list[Part]) -> Iterator[str | None]:
    """Each text that a summary may quote from the parts, and None for each binary file."""
    for part in known_parts(parts):
        if "redacted" in part:
            continue
        if part["type"] == "tool_result":
            yield from _texts(part["content"])
            continue
        yield part.get("name", "")  # Of a tool or a file.
        yield from part_texts(part)
        if "data" in part and part.get("media_type", "").startswith("text/"):
            yield base64.b64decode(part["data"]).decode(errors="replace")
        elif part["type"] == "file":
            yield None


def _next_user_turn(record: Record, summary: Link) -> Link | None:
    """The user's first turn after an imported summary, with only `user` turns between them.

    An agent may log the request for a summary after the summary, so it is not among the sources.
    """
    if record[summary.id].get("inferred"):
        last = summary
        for link in graph_of(record).links.values():
            if link.parent is last and link.kind == "turn" and link.seat == "user":
                last = link
                if user_parts(record[link.id]):
                    return link
    return None


def _find(quotation: Quotation, sources: list[_Source]) -> tuple[_Source, bool] | None:
    """The first source that has the quotation's words, and whether it has them exactly."""
    for normalise in words_of, split_words_of, fuzzy_words_of:
        exact = normalise is not fuzzy_words_of
        omission = ELLIPSIS if exact else _ELLIPSIS_OR_BRACKETS
        *earlier, last = map(normalise, omission.split(quotation.text))
        # A space says that a word must start or end there. Only an omission may cut a word short.
        phrases = [f" {phrase}" for phrase in earlier if phrase]
        if last:
            phrases.append(f" {last} ")
        for source in sources:
            if phrases and source.contains(phrases, normalise):
                return source, exact
    return None


def _excerpt(quotation: Quotation, secrets: list[str]) -> str:
    """The start of a quotation. A report goes to logs, so it must hold no secret."""
    text = quotation.text
    # A single word soon after a label such as "password" may be that password.
    labelled = (without_secrets(f"{word}: x", REDACTED) for word in quotation.words_before.split())
    if " " not in text and any(each.endswith(REDACTED) for each in labelled):
        return REDACTED
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    text = without_secrets(text, REDACTED)
    return printable(text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "...")

"""`Checker` applies every rule to each entry of a record, whether it is read or written."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

from turnrec._core import shape, values
from turnrec._core.digests import entry_digest, units
from turnrec._core.errors import InvalidRecord, Problem, problem, rejection
from turnrec._core.graph import Graph, Link
from turnrec._core.rules import Rules
from turnrec._core.signatures import signature_holds
from turnrec._core.text import quote
from turnrec._core.types import Entry

VERSION = "1.0"
MAX_PROBLEMS = 100

_VERSION_PATTERN = r"(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})"


class Input(NamedTuple):
    """A file that was read, as it was then. Standard input has no path."""

    path: str | None
    status: os.stat_result


class Checker:
    """Takes a record one entry at a time, in the order of `first-problem`."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.rules = Rules(self.graph)
        # The minor version in force.
        self.minor = 0
        # None before the first entry, and after damage that leaves it in doubt.
        self.chained: bool | None = None
        # The previous entry's digest. None in a plain record, and after a rejected entry.
        self.digest: str | None = ""
        # What a later 1.x has added. These are not problems.
        self.unknown: list[Problem] = []
        # The files that the entries came from. Whatever is written from them is as private.
        self.inputs: tuple[Input, ...] = ()
        self._started = False
        # What the previous entry's digest should have been, if it was wrong.
        self._corrected_digest: str | None = None

    def copy(self, graph: Graph | None = None) -> "Checker":
        """A checker in the same state. It has `graph`, or else a copy of this checker's graph."""
        other = copy(self)
        other.graph = graph or self.graph.copy()
        other.rules, other.unknown = Rules(other.graph), self.unknown.copy()
        return other

    def add(self, raw: bytes, line: int) -> Entry:
        """Accepts an entry's JSON, or raises InvalidRecord and stays as it was."""
        try:
            entry: Entry = values.parse(raw)
            serialise = values.check_parsed(entry)
            self._check_header_first(entry)
            minor = self._check_version(entry)
            has_later_members = shape.check(entry, minor)
            link, problems = self.rules.link(entry, line)
            problems += self._chain_problems(entry)
            if problems:
                raise InvalidRecord(problems)
            if "digest" in entry:
                self._check_digest_and_signature(entry, serialise)
        except InvalidRecord as error:
            raise error.at_line(line) from None
        self.accept(link, entry)
        self.minor, self.chained, self._started = minor, "digest" in entry, True
        if has_later_members and len(self.unknown) < MAX_PROBLEMS:
            self.unknown += shape.unknown_members(entry, line)
        return entry

    def accept(self, link: Link, entry: Entry) -> None:
        """Makes an entry that has passed every check the record's last."""
        self.graph.add(link)
        self.digest, self._corrected_digest = entry.get("digest"), None

    def skip(self, text: bytes, code: str) -> None:
        """Passes over a rejected entry, so that the entries after it are not blamed for it."""
        self.rules.excuse(text)
        previous, self.digest, self._corrected_digest = self.digest, None, None
        self._started = True
        if code == "chain-whole":
            self.chained = None
        with suppress(InvalidRecord):
            entry: Any = None if code.startswith("limit-") else values.parse(text)
            if type(entry) is dict:
                self.minor = self._check_version(entry)
                if code in ("entry-digest", "seal-signature"):
                    # Either the content or the digest was changed: the next entry may follow both.
                    self.digest = entry["digest"]
                    self._corrected_digest = entry_digest(entry, previous or "")  # type: ignore[arg-type]

    def _check_header_first(self, entry: object) -> None:
        if not isinstance(entry, dict):
            raise rejection("entry-object", f"an entry is an object, not {quote(entry)}")
        if entry.get("type") != "header":
            if not self._started:
                example = f'{{"type":"header","turnrec":"{VERSION}","id":"my-record"}}'
                raise rejection("header-first", f"a record starts with a header: {example}")
        elif self.graph.links:
            raise rejection("header-first", "a second header; keep each record in its own file")

    def _check_version(self, entry: Mapping[str, Any]) -> int:
        """Applies section 4, and returns the minor version that is in force from this entry on."""
        minor, version, features = self.minor, entry.get("turnrec"), entry.get("requires")
        if isinstance(version, str) and (match := re.fullmatch(_VERSION_PATTERN, version)):
            if match[1] != "1":
                message = f"version {version} is not 1.x; read it with a release that knows it"
                raise rejection("version-major", message, "turnrec")
            minor = int(match[2])
        if isinstance(features, list) and features and all(type(f) is str for f in features):
            message = f"needs the feature {quote(features[0])}; read it with a release that has it"
            raise rejection("feature-known", message, "requires", 0)
        if minor < self.minor:
            message = f"1.{self.minor} is in force, and a version can only be raised; remove it"
            raise rejection("version-order", message, "turnrec")
        return minor

    def _chain_problems(self, entry: Entry) -> list[Problem]:
        """The rules `chain-whole`, `unit-salt` and `chain-needed`."""
        chained = "digest" in entry
        if self.chained is not None and chained != self.chained:
            message = (
                "the header has no digest, so no entry may; restore the header's digest"
                if chained
                else "the record is chained, so every entry needs a digest; append with a writer"
            )
            return [problem("chain-whole", message, "digest")]
        if chained:
            message = "every part and `meta` of a chained record needs a `salt`; restore it"
            return [
                problem("unit-salt", message, *path, "salt")
                for path, unit in units(entry)
                if "salt" not in unit and "redacted" not in unit
            ]
        advice = "only a chained record can have this; remove it, and chain with `turnrec seal`"
        if entry["type"] == "seal":
            return [problem("chain-needed", advice, "type")]
        return [
            problem("chain-needed", advice, *path, name)
            for path, unit in units(entry)
            for name in ("salt", "redacted")
            if name in unit
        ]

    def _check_digest_and_signature(self, entry: Entry, serialise: values.Canonical) -> None:
        digest = entry["digest"]
        if (
            self.digest is not None
            and digest != entry_digest(entry, self.digest, serialise)
            and (
                self._corrected_digest is None
                or digest != entry_digest(entry, self._corrected_digest, serialise)
            )
        ):
            message = (
                f"entry {quote(entry['id'])} does not match its digest: it was changed, or an entry"
                " just before it was removed or moved; get an unchanged copy"
            )
            raise rejection("entry-digest", message, "digest")
        signed = entry["type"] == "seal" and "key" in entry
        if signed and not signature_holds(entry["key"], entry["signature"], digest):
            message = "the signature is not this key's for this seal; get an unchanged copy"
            raise rejection("seal-signature", message, "signature")

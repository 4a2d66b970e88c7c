"""The state machine that every entry goes through, whether it is read or written."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from turnrec._core import shape, values
from turnrec._core.digests import Canonical, digest_and_size, entry_digest, units
from turnrec._core.errors import InvalidRecord, Problem, problem, rejection
from turnrec._core.graph import Graph
from turnrec._core.rules import Rules
from turnrec._core.signatures import signature_holds
from turnrec._core.text import quote
from turnrec._core.types import Entry

VERSION = "1.0"
MOST_PROBLEMS = 100

_VERSION = r"(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})"
_NAMED = rb"""\b(id|call)["']?\s*:\s*["']?([A-Za-z0-9_.:-]{1,64})"""


class Input(NamedTuple):
    """A file that was read, as it was then. Standard input has no path."""

    path: str | None
    status: os.stat_result


class Checker:
    """Takes a record one entry at a time, in the order of `first-problem`."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.minor = 0
        # None before the first entry, and after damage that leaves it in doubt.
        self.chained: bool | None = None
        self.digest: str | None = ""
        # What a later 1.x has added. These are not problems.
        self.unknown: list[Problem] = []
        # The files that the entries came from. Whatever is written from them is as private.
        self.inputs: tuple[Input, ...] = ()
        self._rules = Rules(self.graph)
        self._fits = shape.matcher(False)
        self._started = False
        # What the previous entry's digest should have been, if it was wrong.
        self._computed: str | None = None

    def copy(self, graph: Graph | None = None) -> "Checker":
        """With `graph` in place of a copy of its own, if one is given."""
        other = Checker()
        other.graph = graph or self.graph.copy()
        other.minor, other.chained, other.digest = self.minor, self.chained, self.digest
        other.unknown, other.inputs = self.unknown.copy(), self.inputs
        other._rules = Rules(other.graph)
        other._started = self._started
        return other

    def add(self, raw: bytes, line: int) -> Entry:
        """Accepts an entry's JSON, or raises InvalidRecord and stays as it was."""
        if usual := self._add_usual(raw, line):
            return usual
        try:
            entry: Any = values.parse(raw)
            fits = self._fits(entry)
            form = _check_values(entry, fits)
            minor = self.minor
            if not fits or not self._started or "turnrec" in entry or "requires" in entry:
                minor = self._check_place(entry)
                if not fits and not (minor and shape.matcher(True)(entry)):
                    raise InvalidRecord(shape.explain(entry, minor > 0))
            link, problems = self._rules.link(entry, line)
            chained = "digest" in entry
            if chained != self.chained or not chained or not _salted(entry):
                problems += self._chain_problems(entry, chained)
            if problems:
                raise InvalidRecord(problems)
            if chained:
                self._check_integrity(entry, form)
        except InvalidRecord as error:
            raise InvalidRecord(replace(each, line=line) for each in error.problems) from None
        self.graph.add(link)
        self.minor, self.chained, self.digest = minor, chained, entry.get("digest")
        self._started, self._computed = True, None
        if not fits and len(self.unknown) < MOST_PROBLEMS:
            self.unknown += (replace(each, line=line) for each in shape.unknown_members(entry))
        return entry  # type: ignore[no-any-return]

    def _add_usual(self, raw: bytes, line: int) -> Entry | None:
        """The fast route, for a sound entry of a chained record. None leaves the entry to `add`."""
        if not (self.chained and self.digest and len(raw) < 2 * values.MAX_VALUES):
            return None
        try:
            entry: Entry = orjson.loads(raw)
            if not self._fits(entry) or "turnrec" in entry or "requires" in entry:
                return None
        except ValueError:
            return None
        if entry["type"] == "seal" or not (
            "digest" in entry and _salted(entry) and _sortable(entry)
        ):
            return None
        digest, size = digest_and_size(entry, self.digest)
        # A line that is as short as can be has no room for a repeated key.
        if digest != entry["digest"] or not (size == len(raw) or values.has_every_key(entry, raw)):
            return None
        link, problems = self._rules.link(entry, line)
        if problems:
            return None
        self.graph.add(link)
        self.digest, self._computed = digest, None
        return entry

    def chain(self, entry: Entry, line: int) -> bytes | None:
        """Gives a new, salted node its digest, accepts it and gives its JSON.

        The checks are those of `add`, without parsing and hashing once more what has just been
        encoded and hashed. If anything is in doubt, the result is None, and `add` must decide.
        """
        if values.is_too_large(entry):
            return None
        try:
            if not (self.chained and self.digest and self._fits(entry) and _salted(entry)):
                return None
            digest = entry["digest"] = entry_digest(entry, self.digest, _check_values(entry, True))
            raw = orjson.dumps(entry)
            link, problems = self._rules.link(entry, line)
        except (InvalidRecord, TypeError, ValueError):  # It holds something that JSON cannot.
            return None
        large = len(raw) >= min(values.MAX_BYTES, 2 * values.MAX_VALUES)  # Two bytes a value.
        if problems or large or "turnrec" in entry or "requires" in entry:
            return None
        self.graph.add(link)
        self.digest, self._computed = digest, None
        return raw

    def skip(self, text: bytes, code: str) -> None:
        """Passes over a rejected entry, so that the entries after it are not blamed for it."""
        named = re.findall(_NAMED, text[: 2**20])
        self._rules.excused.update(self._rules.missing, (id.decode() for _, id in named))
        self._rules.missing.clear()
        if all(member != b"id" for member, _ in named):
            self._rules.nameless += 1
            self._rules.calls_lost |= not named
        previous, self.digest, self._computed = self.digest, None, None
        self._started = True
        if code == "chain-whole":
            self.chained = None
        with suppress(InvalidRecord):
            entry = None if code.startswith("limit-") else values.parse(text)
            if isinstance(entry, dict):
                self.minor = self._check_version(entry)
                if code in ("entry-digest", "seal-signature"):
                    # Either the content or the digest was changed: the next entry may follow both.
                    self.digest = entry["digest"]
                    self._computed = entry_digest(entry, previous or "")  # type: ignore[arg-type]

    def _check_place(self, entry: Any) -> int:
        """Applies the rules that come before `shape`, and gives the minor version in force."""
        if not isinstance(entry, dict):
            raise rejection("entry-object", f"an entry is an object, not {quote(entry)}")
        if entry.get("type") != "header":
            if not self._started:
                example = f'{{"type":"header","turnrec":"{VERSION}","id":"my-record"}}'
                raise rejection("header-first", f"a record starts with a header: {example}")
        elif self.graph.links:
            raise rejection("header-first", "a second header; keep each record in its own file")
        return self._check_version(entry)

    def _check_version(self, entry: dict[str, Any]) -> int:
        minor, version, features = self.minor, entry.get("turnrec"), entry.get("requires")
        if isinstance(version, str) and (match := re.fullmatch(_VERSION, version)):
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

    def _chain_problems(self, entry: Entry, chained: bool) -> list[Problem]:
        if self.chained is not None and chained != self.chained:
            message = (
                "the header has no digest, so no entry may; restore the header's digest"
                if chained
                else "the record is chained, so every entry needs a digest; append with a writer"
            )
            return [problem("chain-whole", message, "digest")]
        if chained:
            message = "every part and `meta` of a chained record needs a `salt`; restore it"
            bare = (
                at for at, unit in units(entry) if "salt" not in unit and "redacted" not in unit
            )
            return [problem("unit-salt", message, *at, "salt") for at in bare]
        advice = "only a chained record can have this; remove it, and chain with `turnrec seal`"
        if entry["type"] == "seal":
            return [problem("chain-needed", advice, "type")]
        return [
            problem("chain-needed", advice, *at, name)
            for at, unit in units(entry)
            for name in ("salt", "redacted")
            if name in unit
        ]

    def _check_integrity(self, entry: Entry, form: Canonical) -> None:
        digest = entry["digest"]
        if (
            self.digest is not None
            and digest != entry_digest(entry, self.digest, form)
            and (self._computed is None or digest != entry_digest(entry, self._computed, form))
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


def _check_values(entry: Any, fits: bool) -> Canonical:
    """Finishes what `values.parse` began, and gives the quickest canonical form for the entry."""
    if _sortable(entry) if fits else values.sortable(entry):
        return values.sorted_json
    values.check_values(entry)
    return values.canonical


def _sortable(entry: Entry) -> bool:
    """The schema leaves room for a float, a strange key or deep nesting only in these members."""
    return (
        ("meta" not in entry or values.sortable(entry["meta"], 2))
        and ("usage" not in entry or values.sortable(entry["usage"]))
        and ("budget" not in entry or values.sortable(entry["budget"]))
    )


def _salted(entry: Entry) -> bool:
    for part in entry.get("parts", ()):
        if "salt" not in part and "redacted" not in part:
            return False
    return "meta" not in entry or "salt" in entry["meta"] or "redacted" in entry["meta"]

"""Reading, validating and verifying a record, wherever it is."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from sys import intern
from typing import IO, TYPE_CHECKING, Any, cast

from turnrec._core import fast
from turnrec._core.anchors import Verified, check_anchor, seal_at
from turnrec._core.checker import MAX_PROBLEMS, Checker
from turnrec._core.errors import InvalidRecord, Problem, UsageError
from turnrec._core.record import Record, checked_record, entry_json, input_files_of, no_entries
from turnrec._core.text import quote
from turnrec._core.types import Entry
from turnrec._files.access import inputs_of
from turnrec._files.diagnosis import diagnose, looks_like_yaml
from turnrec._files.endings import form_of
from turnrec._files.jsonl import StoredEntry, stored_lines
from turnrec._files.keys import PublicKey
from turnrec._files.streams import Damaged, PathLike, name_of, opened
from turnrec._files.trust import Trust

if TYPE_CHECKING:
    import turnrec.entries

# A path, a file opened for bytes, or entries in memory (a Record, say).
Source = PathLike | IO[bytes] | Iterable["Entry | turnrec.entries.Entry"]

# The problems after which a reader must read no further.
FATAL = ("version-major", "feature-known")


@dataclass
class Unchecked:
    """A record's entries, not yet checked, with what is needed to report on them."""

    entries: Iterator[StoredEntry]
    yaml: bool = False
    head: bytes | None = None  # The start of the file.
    # Gives a problem the line of its member, since a YAML entry has several lines.
    locate: Callable[[Problem], Problem] = lambda found: found


def is_yaml(name: str | None, head: bytes) -> bool:
    """The name decides on the stored form. Where it says nothing, the content does."""
    form = form_of(name)
    return form == "yaml" if form else looks_like_yaml(head)


@contextmanager
def stored_form(source: Source) -> Iterator[Unchecked]:
    """Opens a source in its stored form, and splits it into entries."""
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        yield Unchecked(_in_memory(source))
        return
    with opened(cast(PathLike | IO[bytes], source)) as (head, blocks):
        if is_yaml(name_of(source), head):
            from turnrec._files.yaml_read import Documents

            documents = Documents(blocks)
            yield Unchecked(iter(documents), True, head, documents.locate)
        else:
            yield Unchecked(stored_lines(blocks), False, head)


def _in_memory(entries: Iterable[object]) -> Iterator[StoredEntry]:
    if isinstance(entries, bytes | bytearray | dict):
        raise UsageError("give a path, a file opened for bytes (io.BytesIO), or a list of entries")
    for line, entry in enumerate(entries, 1):
        try:
            yield line, entry_json(entry, line), None
        except InvalidRecord as error:
            yield line, b"", error


def scan(source: Source, checker: Checker) -> Iterator[Entry]:
    """Yields the entries up to the first problem, then raises InvalidRecord with all problems."""
    problems: list[Problem] = []
    checker.inputs = input_files_of(source) or tuple(inputs_of(source))
    with _locating_damage(source, checker, problems), stored_form(source) as form:
        for line, raw, unreadable in form.entries:
            try:
                if unreadable:
                    raise unreadable
                entry = fast.add_stored(checker, raw, line)
            except InvalidRecord as error:
                found = [form.locate(replace(p, line=p.line or line)) for p in error.problems]
                first = not problems and not checker.graph.links
                if first and form.head and (cause := diagnose(found[0], form.head, form.yaml)):
                    problems.append(cause)
                    break
                problems += (
                    map(_with_recovery_advice, found) if _is_torn(found[0], raw, form) else found
                )
                # A line past the limit may have no end.
                if found[0].code in (*FATAL, "limit-size") or len(problems) >= MAX_PROBLEMS:
                    break
                if found[0].code == "header-first" and checker.graph.links:
                    break  # What follows is another record, whose ids and digests would clash.
                checker.skip(raw, found[0].code)
            else:
                if not problems:
                    yield entry
    if problems or not checker.graph.links:
        raise InvalidRecord(problems[:MAX_PROBLEMS] or no_entries().problems, name_of(source))


@contextmanager
def _locating_damage(source: Source, checker: Checker, problems: list[Problem]) -> Iterator[None]:
    """Gives damaged gzip data the problems so far, and one for the entry that could not be read."""
    try:
        yield
    except Damaged as error:
        lines = [each.line for each in problems]
        if checker.graph.links:
            lines.append(checker.graph.last().line)
        code = "yaml-syntax" if form_of(name_of(source)) == "yaml" else "json-syntax"
        damage = Problem(code, max(lines, default=0) + 1, "", error.cause + error.advice)
        error.problems = (*problems, damage)
        raise


def _is_torn(found: Problem, raw: bytes, form: Unchecked) -> bool:
    """Whether the problem is that a line of JSON was cut short."""
    unfinished = raw.lstrip().startswith((b"{", b"\0")) and raw[:1] + raw[-1:] != b"{}"
    return found.code in ("json-syntax", "utf8") and not form.yaml and unfinished


def _with_recovery_advice(found: Problem) -> Problem:
    advice = ". If the line was cut short, `turnrec recover` keeps the entries before it"
    return replace(found, message=found.message + advice)


def check(source: Source, *, sealed: bool = False) -> Checker:
    """Validates a record without holding its content, and returns the checker at its end."""
    checker = Checker()
    for _ in scan(source, checker):
        pass
    if sealed:
        with naming(source):
            seal_at(checker.graph, None)
    return checker


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Adds the source's file name to any InvalidRecord that is raised without one."""
    try:
        yield
    except InvalidRecord as error:
        raise InvalidRecord(error.problems, error.path or name_of(source)) from None


def read(source: Source) -> Record:
    """Reads a whole record into memory. Raises InvalidRecord."""
    checker = Checker()
    entries = list(map(_with_shared_strings, scan(source, checker)))
    return checked_record(entries, checker)


def _with_shared_strings(entry: Any) -> Any:
    """The entry, with a turn's recurring strings interned. This saves a fifth of a short turn."""
    if entry["type"] == "turn":
        for name in ("type", "role", "origin"):
            entry[name] = intern(entry[name])
        for name, value in entry["author"].items():
            if type(value) is str:
                entry["author"][name] = intern(value)
        for part in entry["parts"]:
            part["type"] = intern(part["type"])
    return entry


def stream(source: Source) -> Iterator[Entry]:
    """Yields each entry once it is checked, and holds no content. May raise InvalidRecord."""
    return scan(source, Checker())


def validate(source: Source, *, sealed: bool = False) -> list[Problem]:
    """A record's problems, at most 100. `sealed` asks that it ends on a seal, too."""
    try:
        check(source, sealed=sealed)
    except (InvalidRecord, Damaged) as error:
        return list(error.problems)
    return []


def verify(
    source: Source,
    *,
    trust: PublicKey | Iterable[PublicKey] | None = None,
    digest: str | Iterable[str] | None = None,
    at: str | None = None,
    allow_redacted: bool = False,
) -> Verified:
    """Checks that a record is the one you were meant to get. Raises InvalidRecord if it is not.

    The last entry, or the entry `at`, must be a seal by one of the keys in `trust`, and have one
    of the digests in `digest`. Give either or both.
    """
    if trust is None and digest is None:
        raise UsageError("anyone can make a valid record: give a key to trust, or a digest")
    keys = None if trust is None else Trust(trust)
    digests = None if digest is None else expected_digests(digest)
    with naming(source):
        return check_anchor(check(source).graph, keys, digests, at, allow_redacted)


def expected_digests(given: str | Iterable[str]) -> list[str]:
    digests = [each.strip().lower() for each in ([given] if isinstance(given, str) else given)]
    for each in digests:
        if not re.fullmatch("[0-9a-f]{64}", each):
            raise UsageError(f"{quote(each)} is not a digest, which is 64 hex digits")
    return digests

"""Saving what can be saved of a damaged record: the rule `recovery`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from typing import IO, Any

from turnrec._core import values
from turnrec._core.checker import Checker
from turnrec._core.errors import Error, InvalidRecord, Problem, warn
from turnrec._core.record import entry_json, no_entries
from turnrec._core.types import Entry
from turnrec._files.access import inputs_of
from turnrec._files.compose import compose, new_header, now
from turnrec._files.endings import ending_of, form_of
from turnrec._files.jsonl import StoredEntry, stored_lines
from turnrec._files.read import FATAL, is_yaml, naming
from turnrec._files.streams import PathLike, name_of, opened, whole_lines
from turnrec._files.write import check_target, created, is_special, stored
from turnrec._history.parts import HARNESS, without

_TYPES = ("header", "turn", "compaction", "handoff", "rewind", "note", "seal")
_ENTRY_START = rb'\{\s*"type"\s*:\s*"(%s)"' % "|".join(_TYPES).encode()


@dataclass(frozen=True)
class RecoveryReport:
    """What a recovery saved.

    `damage` is the first problem, or None if the record was whole. `kept` counts the entries before
    the damage, and `moved` the readable entries after it, which are in the file `rest`.
    `unreadable` counts the lines of which all or part was lost.
    """

    damage: Problem | None
    kept: int
    moved: int
    unreadable: int
    rest: str | None
    warnings: tuple[str, ...]


@dataclass
class _Counts:
    """The first problem and the counts, as the recovery note and the report give them."""

    damage: Problem | None = None
    kept: int = 0
    moved: int = 0
    unreadable: int = 0


def recover(
    source: PathLike | IO[bytes],
    target: PathLike | IO[bytes],
    *,
    force: bool = False,
    report: Callable[[RecoveryReport], object] | None = None,
) -> None:
    """Stores the entries before a record's damage in `target`, with a note of the loss.

    A `Writer` can go on from there. Readable entries after the damage go to a plain record beside
    `target`, with `.rest` in its name. If `target` is an open file, they are not saved, and a
    warning says so. `report` is called with what was done.

    Raises InvalidRecord if nothing can be saved, or FileExistsError without `force`. The source is
    never overwritten.
    """
    id, done = recovery(source, target, force)
    if report is not None:
        report(done)
    warn(id, done.warnings)


def recovery(
    source: PathLike | IO[bytes], target: PathLike | IO[bytes], force: bool
) -> tuple[str, RecoveryReport]:
    """The id of the record that was stored in `target`, and the report."""
    rest, inputs = None, inputs_of(source)
    if isinstance(target, str | os.PathLike):
        name = os.fspath(target)
        check_target(name, force, inputs)
        if not is_special(name):
            ending = ending_of(name)[0]
            rest = f"{name.removesuffix(ending)}.rest{ending}"

    def open_rest() -> AbstractContextManager[IO[bytes]]:
        if rest:
            check_target(rest, force, inputs)
        return created(rest or os.devnull, force, inputs)

    with naming(source), created(target, force, inputs) as file:
        id, done = salvage(source, file, open_rest, form_of(name_of(target)) == "yaml")
    unsaved = "the entries after the damage are saved only when the output is a named file"
    return id, RecoveryReport(
        **vars(done),
        rest=rest if done.moved else None,
        warnings=(unsaved,) if done.moved and not rest else (),
    )


def salvage(
    source: PathLike | IO[bytes],
    out: IO[bytes],
    open_rest: Callable[[], AbstractContextManager[IO[bytes]]],
    yaml: bool,
) -> tuple[str, _Counts]:
    """Writes the valid prefix and a note to `out`. `open_rest` is called if entries follow."""
    done, checker, line = _Counts(), Checker(), 0
    with ExitStack() as stack:
        rest: _RestWriter | None = None
        for text, (line, raw, unreadable) in _stored_entries(source, done, yaml):
            if done.damage is None:
                try:
                    if unreadable:
                        raise unreadable
                    entry = checker.add(raw, line)
                except InvalidRecord as error:
                    first = error.problems[0]
                    if first.code in FATAL:  # Not damage: this release cannot read on.
                        raise
                    done.damage = replace(first, line=first.line or line)
                else:
                    done.kept += 1
                    out.write(text or stored(entry, raw, yaml))
                    continue
            # Without a header, only known types tell a record from some other JSON Lines.
            found, lost = (
                ([], True) if unreadable else _entries_on_line(raw, any_type=done.kept > 0)
            )
            done.unreadable += lost
            for each in found:
                rest = rest or _RestWriter(stack.enter_context(open_rest()), yaml, checker.minor)
                rest.add(each)
                done.moved += 1
        if not done.kept and not done.moved:
            raise InvalidRecord([done.damage]) if done.damage else no_entries()
        if done.damage:
            _add_note(checker, done, out, yaml)
    return next(iter(checker.graph.links)), done


def _stored_entries(
    source: PathLike | IO[bytes], done: _Counts, yaml: bool
) -> Iterator[tuple[bytes | None, StoredEntry]]:
    """Each stored entry and, if the form stays, its text with the blanks and comments before it."""
    line, text = 0, bytearray()
    with opened(source) as (head, blocks):
        try:
            if is_yaml(name_of(source), head):
                from turnrec._files.yaml_read import Documents

                for each in Documents(blocks, text):
                    line = each[0]
                    yield bytes(text) if yaml else None, each
                    text.clear()
                return
            for lines in whole_lines(blocks):
                for data in lines.split(b"\n"):
                    line += 1
                    text += data + b"\n"
                    for each in stored_lines(iter([data + b"\n"]), line):
                        yield None if yaml else bytes(text), each
                        text.clear()
        except Error as error:  # Compressed data that ends or breaks part-way.
            if not line:
                raise
            done.unreadable += 1
            done.damage = done.damage or Problem("json-syntax", line + 1, "", str(error))


def _entries_on_line(raw: bytes, any_type: bool) -> tuple[list[dict[str, Any]], bool]:
    """The entries on a line, which may have lost its LF, and whether more than those was on it."""
    if (whole := _entry(raw, any_type)) is not None:
        return [whole], False
    cuts = sorted({0, *(match.start() for match in re.finditer(_ENTRY_START, raw)), len(raw)})
    found, lost, start = [], False, 0
    while start < len(cuts) - 1:
        # Something in an entry's `meta` may look like the start of the next.
        for end in range(start + 1, min(start + 5, len(cuts))):
            if (entry := _entry(raw[cuts[start] : cuts[end]], any_type)) is not None:
                found.append(entry)
                start = end
                break
        else:
            lost, start = True, start + 1
    return found, lost


def _entry(raw: bytes, any_type: bool) -> dict[str, Any] | None:
    with suppress(InvalidRecord):
        entry = values.parse_exactly(raw)
        if isinstance(entry, dict) and (any_type or entry.get("type") in _TYPES):
            return entry
    return None


def _add_note(checker: Checker, done: _Counts, out: IO[bytes], yaml: bool) -> None:
    loss = asdict(done)
    del loss["damage"]["message"]  # It may quote content, and its wording is not stable.
    note: Entry = {"type": "note", "time": now(), "kind": "recovery", "meta": {"recovery": loss}}
    for entry in [note] if done.kept else [new_header(), note]:
        raw = compose(checker, entry, 0)
        out.write(stored(checker.add(raw, 0), raw, yaml))


class _RestWriter:
    """The plain record of what follows the damage. It has no digests, so it may repair links."""

    def __init__(self, file: IO[bytes], yaml: bool, minor: int) -> None:
        self._file, self._yaml = file, yaml
        self._checker = Checker()
        self._gaps: dict[tuple[str, str | None], str] = {}
        self._write({**new_header(), "turnrec": f"1.{minor}"})
        self._first_gap = self._add_gap(None)

    def add(self, entry: dict[str, Any]) -> None:
        try:
            self._write(self._relinked(entry))
        except (InvalidRecord, TypeError, KeyError, AttributeError):
            # A seal, an entry with a redacted part, or one that breaks a rule of its own.
            text = values.encode(entry).decode()
            self._write(
                {"type": "note", "id": self._new_id(), "kind": "unplaced", "meta": {"entry": text}}
            )

    def _write(self, entry: Any) -> None:
        raw = entry_json(entry, 0)
        self._file.write(stored(self._checker.add(raw, 0), raw, self._yaml))

    def _new_id(self) -> str:
        return f"recovery:{len(self._checker.graph.links)}"

    def _add_gap(self, thread: str | None) -> str:
        id = self._new_id()
        gap = {"type": "compaction", "id": id, "parent": None, "method": "gap", "context": [id]}
        in_thread = {"thread": thread} if thread else {}
        self._write({**gap, "author": HARNESS, **in_thread})
        return id

    def _relinked(self, old: dict[str, Any]) -> dict[str, Any]:
        """A plain copy of an entry. Its references to lost entries are dropped or lead to a gap."""
        links, calls = self._checker.graph.links, self._checker.graph.calls
        entry = without(old, "digest")
        if "meta" in entry:
            entry["meta"] = without(entry["meta"], "salt", "redacted")
        if "parts" in entry:
            own = {part.get("call") for part in entry["parts"] if part["type"] == "tool_call"}
            entry["parts"] = [without(part, "salt") for part in entry["parts"]]
            for part in entry["parts"]:
                if "call" in part and part["call"] not in calls and part["call"] not in own:
                    del part["call"]
        for name, known in (("about", links), ("spawned_by", calls)):
            if name in entry and entry[name] not in known:
                del entry[name]
        for name in ("context", "sources", "quoted", "pins"):
            if name in entry:
                stand_in = [self._first_gap] if name in ("context", "sources") else []
                ids = ([id] if id in links or id == entry["id"] else stand_in for id in entry[name])
                entry[name] = list(dict.fromkeys(id for some in ids for id in some))
        if entry.get("parent") is not None and entry["parent"] not in links:
            key = (entry["parent"], entry.get("thread"))
            if key not in self._gaps:
                reuse = key[1] is None and self._first_gap not in self._gaps.values()
                self._gaps[key] = self._first_gap if reuse else self._add_gap(key[1])
            entry["parent"] = self._gaps[key]
        return entry

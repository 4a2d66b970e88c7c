"""A valid record, held in memory."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast, overload

from turnrec._core import fast, values
from turnrec._core.checker import Checker, Input
from turnrec._core.context import Context, Lineage, context, lineage
from turnrec._core.errors import InvalidRecord, Problem, UsageError, rejection
from turnrec._core.graph import Graph, Link, path_to
from turnrec._core.types import Entry, Recipient

if TYPE_CHECKING:
    import turnrec.entries


def no_entries() -> InvalidRecord:
    """The error for a record that is empty."""
    message = "there are no entries; a record starts with a header, which `turnrec import` writes"
    return rejection("header-first", message, line=1)


def entry_json(entry: object, line: int) -> bytes:
    """An entry's JSON. Raises InvalidRecord at `line` for a value or size that is not allowed."""
    try:
        raw = values.encode(entry)
        if len(raw) > values.MAX_BYTES:
            raise values.too_large()
    except InvalidRecord as error:
        raise error.at_line(line) from None
    return raw


class Record(Sequence[Entry]):
    """The entries of a valid record, in order. `Record(entries)` raises InvalidRecord if not.

    Entries are plain dicts. Treat them as read-only: context and lineage were worked out when the
    record was made, and whatever writes or verifies a record checks it again.
    """

    def __init__(self, entries: Iterable["Entry | turnrec.entries.Entry"]) -> None:
        checker = Checker()
        checked = [fast.add_stored(checker, entry_json(e, n), n) for n, e in enumerate(entries, 1)]
        self._set_state(checked, checker)
        checker.inputs = input_files_of(entries)
        if not self._entries:
            raise no_entries()

    def _set_state(self, entries: list[Entry], checker: Checker) -> None:
        self._entries, self._checker = entries, checker
        self._by_id = {entry["id"]: entry for entry in entries}

    @overload
    def __getitem__(self, key: int | str) -> Entry: ...
    @overload
    def __getitem__(self, key: slice) -> list[Entry]: ...
    def __getitem__(self, key: int | str | slice) -> Entry | list[Entry]:
        """An entry by its index, or by its id."""
        return self._by_id[key] if isinstance(key, str) else self._entries[key]

    def __contains__(self, key: object) -> bool:
        return key in self._by_id if isinstance(key, str) else key in self._entries

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        return self._entries == other._entries if isinstance(other, Record) else NotImplemented

    def __repr__(self) -> str:
        return f"<Record {self.id}: {len(self)} entries, tip {self.tip}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling the links would recurse along the path.
        return record_from, (self._checker.inputs, self._entries)

    @property
    def id(self) -> str:
        return self._entries[0]["id"]

    @property
    def digest(self) -> str | None:
        """The last entry's digest, which covers the whole record. None if the record is plain."""
        return self._checker.digest

    @property
    def tip(self) -> str | None:
        tip = self._checker.graph.tip
        return tip.id if tip else None

    @property
    def unknown(self) -> tuple[Problem, ...]:
        """Where the record has members or types of a later 1.x, up to about 100 places."""
        return tuple(self._checker.unknown)

    def typed(self) -> list["turnrec.entries.Entry"]:
        """The entries, as a union that a type checker narrows by each entry's and part's `type`.

        What a later 1.x added is left out, since these types do not describe it: see `unknown`.
        So to copy a record, write the record itself.
        """
        entries: Iterable[Entry | None] = self
        if self.unknown:
            from turnrec._core.known import known_entry

            entries = filter(None, map(known_entry, self))
        return cast("list[turnrec.entries.Entry]", list(entries))

    def path(self, at: str | None = None) -> list[Entry]:
        """The turns, compactions and handoffs from the root to the tip, or to the entry `at`."""
        return entries_of(self, path_to(self._checker.graph.tip_at(at)))

    def context(self, at: str | None = None, recipient: str | Recipient | None = None) -> Context:
        """What the next model reads. `recipient` is PROVIDER/MODEL, or like a handoff's `to`."""
        return context(self._checker.graph, at, recipient)

    def lineage(self, at: str | None = None) -> Lineage:
        """What became of each turn on the path."""
        return lineage(self._checker.graph, at)


class Snapshot(Record):
    """A growing record as it is now, made in constant time.

    Entries are only ever added to the source, so this looks single entries up there. It makes its
    own list and graph only when they are needed.
    """

    def __init__(self, source: Record) -> None:
        graph = source._checker.graph
        self._source, self._length = source, len(source)
        self._last, self._tip = graph.last(), source.tip
        self._state = source._checker.copy(Graph())

    @cached_property
    def _entries(self) -> list[Entry]:  # type: ignore[override]
        return self._source._entries[: self._length]

    @cached_property
    def _by_id(self) -> dict[str, Entry]:  # type: ignore[override]
        return {entry["id"]: entry for entry in self._entries}

    @cached_property
    def _checker(self) -> Checker:  # type: ignore[override]
        graph, links = Graph(), self._source._checker.graph.links
        for entry in self._entries:
            graph.add(links[entry["id"]])
        return self._state.copy(graph)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if not self.__contains__(key):
                raise KeyError(key)
            return self._source[key]
        indexes = range(self._length)[key]
        if isinstance(indexes, range):
            return [self._source[index] for index in indexes]
        return self._source[indexes]

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, str):
            return super().__contains__(key)
        link = self._source._checker.graph.links.get(key)
        return link is not None and link.line <= self._last.line

    def __len__(self) -> int:
        return self._length

    @property
    def id(self) -> str:
        return self._source.id

    @property
    def digest(self) -> str | None:
        return self._state.digest

    @property
    def tip(self) -> str | None:
        return self._tip


def checked_record(entries: list[Entry], checker: Checker) -> Record:
    """The record of entries that `checker` has accepted. It copies and checks nothing."""
    record = Record.__new__(Record)
    record._set_state(entries, checker)
    return record


def record_from(inputs: Iterable[Input], entries: Iterable[Entry]) -> Record:
    """A record of entries that were made from these files."""
    record = Record(entries)
    record._checker.inputs = tuple(inputs)
    return record


def input_files_of(entries: object) -> tuple[Input, ...]:
    """The files that a record was read or made from. Nothing is known of bare entries."""
    return entries._checker.inputs if isinstance(entries, Record) else ()


def grow(record: Record, entry: Entry) -> None:
    """Adds an entry that the record's checker has just accepted. Only for an appender's record."""
    record._entries.append(entry)
    record._by_id[entry["id"]] = entry


def checker_of(record: Record) -> Checker:
    """The checker that accepted a record's entries. Copy it before adding to it."""
    if not isinstance(record, Record):
        given = type(record).__name__
        raise UsageError(f"this takes a Record, as `read` and `from_format` give, not a {given}")
    return record._checker


def entries_of(record: Record, links: Iterable[Link], but: Container[str] = ()) -> list[Entry]:
    """The entries of these links, except those whose ids are in `but`."""
    by_id = record._by_id
    return [by_id[link.id] for link in links if link.id not in but]


def graph_of(record: Record) -> Graph:
    """The links between a record's entries. As a method, this would be a public name."""
    return checker_of(record).graph

"""New records in memory: one that grows, and the start of another."""

from typing import IO

import orjson

from turnrec._core.checker import Checker
from turnrec._core.graph import Graph
from turnrec._core.record import Record, checked_record, checker_of, graph_of, input_files_of
from turnrec._core.types import Entry
from turnrec._files.compose import extend, now
from turnrec._files.keys import PrivateKey


class Draft:
    """A chained record that grows in memory. It starts empty, or continues a copy of a record.

    A plain record is chained first.
    """

    def __init__(self, record: Record | None = None) -> None:
        self.entries: list[Entry] = []
        self.checker = Checker()
        self._line = 0
        if record is not None and checker_of(record).chained:
            self.entries, self.checker = list(record), checker_of(record).copy()
            self._line = self.checker.graph.last().line
        else:
            for entry in record or ():
                self.add(entry)
            self.checker.inputs = input_files_of(record)

    def add(self, entry: Entry, key: PrivateKey | None = None) -> Entry:
        """Adds the entry as `compose` completes it. A refused entry changes nothing."""
        added: Entry = orjson.loads(self._extend(entry, key))  # A copy that shares nothing.
        self.entries.append(added)
        return added

    def _extend(self, entry: Entry, key: PrivateKey | None) -> bytes:
        raw = extend(self.checker, entry, self._line + 1, key)
        self._line += 1
        return raw

    def seal(self, key: PrivateKey | None = None) -> Entry:
        return self.add({"type": "seal", "time": now()}, key)

    def record(self) -> Record:
        """The record so far. This takes time in proportion to its length."""
        return checked_record(self.entries.copy(), self.checker.copy())


class Streamed(Draft):
    """A new record that goes to a file as JSON Lines while it grows. It holds no entries."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file = file

    def add(self, entry: Entry, key: PrivateKey | None = None) -> Entry:
        self._file.write(self._extend(entry, key) + b"\n")
        return entry


def record_up_to(record: Record, id: str) -> Record:
    """The record as it was when this entry was its last, for reading and not for adding to."""
    graph = Graph()
    for link in graph_of(record).links.values():
        graph.add(link)
        if link.id == id:
            break
    return checked_record(record[: len(graph.links)], checker_of(record).copy(graph))

"""A table with a row a turn, from any number of records."""

from typing import IO, Any, Self

from turnrec._core.checker import Checker, Input
from turnrec._core.context import lineage
from turnrec._core.errors import UsageError
from turnrec._files.read import Source, scan

_AUTHOR = ("provider", "model", "named_by")
_USAGE = ("input", "output", "cache_read", "cache_write", "reasoning")
_MEMBERS = ("id", "parent", "thread", "replaces", "time", "role", "origin", "stop")
_TEXT_COLUMNS = ("path", "record", *_MEMBERS, "author", *_AUTHOR, "fate", "read_by")
_NUMBER_COLUMNS = ("summaries", *(f"{name}_tokens" for name in _USAGE))
_BATCH = 20_000

TurnRow = tuple[str | int | None, ...]


def turn_rows(path: str, source: Source) -> tuple[list[TurnRow], tuple[Input, ...]]:
    """The rows of a valid record, and its files. None of its content is held in memory."""
    checker, turns = Checker(), []
    for entry in scan(source, checker):
        if entry["type"] == "turn":
            author, usage = entry["author"], entry.get("usage", {})
            model = [author.get(name) if author["kind"] == "model" else None for name in _AUTHOR]
            counts: list[Any] = [usage.get(name) for name in _USAGE]
            members: Any = (*map(entry.get, _MEMBERS), author["kind"], *model)
            turns.append((members, tuple(None if n is None else int(n) for n in counts)))
    record = next(iter(checker.graph.links))
    fates = {t.id: (t.fate, t.read_by, t.summaries) for t in lineage(checker.graph).turns}
    no_fate = (None, None, None)
    rows = [(path, record, *row, *fates.get(row[0], no_fate), *tokens) for row, tokens in turns]
    return rows, checker.inputs


class TableWriter:
    """Writes rows to a Parquet file, in batches."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise UsageError("Parquet needs the `parquet` extra: pip install pyarrow") from None
        self._arrow = pyarrow
        self._schema = pyarrow.schema(
            [(name, pyarrow.string()) for name in _TEXT_COLUMNS]
            + [(name, pyarrow.int64()) for name in _NUMBER_COLUMNS]
        )
        self._writer = pyarrow.parquet.ParquetWriter(file, self._schema, compression="zstd")
        self._rows: list[TurnRow] = []
        self.count = 0

    def extend(self, rows: list[TurnRow]) -> None:
        self._rows += rows
        self.count += len(rows)
        if len(self._rows) >= _BATCH:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            columns = [list(column) for column in zip(*self._rows, strict=True)]
            self._writer.write_table(self._arrow.table(columns, schema=self._schema))
            self._rows = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writer:
            self._flush()

"""Working through many files: finding them, sharing them among processes, showing progress."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import click

from turnrec._core.errors import UsageError

T = TypeVar("T")

_RECORDS = tuple(
    f".turnrec.{form}{packed}" for form in ("jsonl", "yaml", "yml") for packed in ("", ".gz")
)

jobs_option = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1),
    default=1,
    help="Work on N files at a time.",
)


def files_in(paths: Iterable[str]) -> list[str]:
    """The paths, with each folder replaced by the records in and below it."""

    def fail(error: OSError) -> None:
        raise error

    files = []
    for path in paths:
        if not os.path.isdir(path):
            files.append(path)
            continue
        found = sorted(
            os.path.join(folder, name)
            for folder, _, names in os.walk(path, onerror=fail)
            for name in names
            # macOS leaves ._NAME beside each file that it copies to a foreign disk.
            if name.lower().endswith(_RECORDS) and not name.startswith("._")
        )
        if not found:
            raise UsageError(f"{path} holds no file named *.turnrec.jsonl or *.turnrec.yaml")
        files += found
    return files


def in_parallel(
    work: Callable[..., T], calls: Sequence[tuple[Any, ...]], jobs: int, label: str
) -> Iterator[T]:
    """The result of `work(*call)` for each call, in order, with a progress bar on a terminal."""
    # Standard input cannot be handed to another process.
    if jobs == 1 or len(calls) < 2 or any(call[0] == "-" for call in calls):
        yield from with_progress((work(*call) for call in calls), len(calls), label)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(jobs, len(calls)))
    try:
        batch = max(1, min(32, len(calls) // (8 * jobs)))
        results = pool.map(work, *zip(*calls, strict=True), chunksize=batch)
        yield from with_progress(results, len(calls), label)
    finally:
        pool.shutdown(cancel_futures=True)


def with_progress(results: Iterable[T], length: int, label: str) -> Iterator[T]:
    if length < 2 or not sys.stderr.isatty():
        yield from results
        return
    bar: Any = click.progressbar(length=length, label=label, show_pos=True, file=sys.stderr)
    for result in results:
        click.echo("\r\x1b[K", nl=False, err=True)  # The caller may print, where the bar was.
        yield result
        bar.make_step(1)
        click.echo(
            "\r" + f"{label}  {bar.format_progress_line().removeprefix(label).strip()}",
            nl=False,
            err=True,
        )
    click.echo("\r\x1b[K", nl=False, err=True)

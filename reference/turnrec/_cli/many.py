"""Working through many files: finding them, sharing them among processes, showing progress."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from turnrec._cli import common
from turnrec._files.endings import is_record_name

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")

jobs_option = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1),
    default=1,
    help="Work on N files at a time.",
)


def files_in(paths: Iterable[str]) -> list[str]:
    """The paths, with each folder replaced by the records in and below it.

    A folder that is unreadable or has no record stays in the list, for `record_source` to refuse.
    """
    files = []
    for path in paths:
        if not _is_folder(path):
            files.append(path)
            continue
        errors: list[OSError] = []
        found = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(path, onerror=errors.append)
            for name in names
            # macOS leaves ._NAME beside each file that it copies to a foreign disk.
            if is_record_name(name) and not name.startswith("._")
        ]
        files += sorted(found + [error.filename for error in errors]) or [path]
    return files


def _is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def record_source(path: str) -> str | IO[bytes]:
    """What to read for a path from `files_in`. Raises OSError for a folder."""
    if _is_folder(path):
        os.listdir(path)  # Raises if the folder is unreadable.
        raise OSError(errno.ENOENT, "holds no file named *.turnrec.jsonl or *.turnrec.yaml", path)
    return common.source(path)


def in_parallel(
    work: Callable[..., T], calls: Sequence[tuple[Any, ...]], jobs: int, label: str
) -> Iterator[T]:
    """The result of `work(*call)` for each call, in order, with a progress bar on a terminal."""
    # Standard input cannot be handed to another process.
    if jobs == 1 or len(calls) < 2 or any(call[0] == "-" for call in calls):
        yield from with_progress((work(*call) for call in calls), len(calls), label)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    others = set(active_children())
    pool = ProcessPoolExecutor(min(jobs, len(calls)), initializer=_start_worker)
    try:
        batch = max(1, min(32, len(calls) // (8 * jobs)))
        results = pool.map(work, *zip(*calls, strict=True), chunksize=batch)
        yield from with_progress(results, len(calls), label)
    except BrokenExecutor:
        raise OSError("a worker was killed, perhaps for lack of memory; try fewer --jobs") from None
    except BaseException:
        for worker in set(active_children()) - others:  # One file may take minutes.
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Ctrl-C reaches every process of the command. The first one answers it, and ends the others.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def with_progress(results: Iterable[T], length: int, label: str) -> Iterator[T]:
    if length < 2 or not sys.stderr.isatty():
        yield from results
        return
    with progress_bar(label, length, unit="file") as bar:
        for result in results:
            with bar.external_write_mode(sys.stderr):  # The caller may print, where the bar was.
                yield result
            bar.update()


def progress_bar(label: str, total: int, **options: Any) -> "tqdm[NoReturn]":
    """A bar on standard error, which is wiped at the end. Only a bar pays for importing tqdm."""
    from tqdm import tqdm

    return tqdm(desc=label, total=total, file=sys.stderr, **{"leave": False, **options})

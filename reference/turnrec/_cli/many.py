"""Running a command over many files: finding them, sharing them among processes, reporting."""

import errno
import io
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import IO, TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from turnrec._cli import common, describe_os_error
from turnrec._core.errors import Error, InvalidRecord, Problem, UsageError
from turnrec._core.text import counted
from turnrec._files.endings import is_record_name
from turnrec._files.streams import Damaged

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")

_RECORD_NAMES = "*.turnrec.jsonl or *.turnrec.yaml"

paths_argument = common.paths_argument("PATH...")
jobs_option = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1),
    default=1,
    help="Work on N files at a time.",
)
quiet_option = click.option(
    "-q", "--quiet", is_flag=True, help="Report only the files that fail, and the totals."
)


@dataclass
class Files:
    """The files that a command's arguments stand for."""

    several: bool  # False if the arguments are one file, which is reported without totals.
    paths: list[str] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)  # The argument that a file was found in.
    passed_over: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """What a command has to say of one file."""

    verdict: str  # The totals count the files by this: "3 valid".
    status: int = 0
    lines: Sequence[str] = ()
    json: Mapping[str, Any] = field(default_factory=dict)  # Printed in place of the lines.
    codes: Sequence[str] = ()  # The code of each problem or finding.
    error: str = ""  # For standard error.


def files_in(arguments: Sequence[str]) -> Files:
    """The files that are named, and the records in and below the folders that are named.

    A folder that is unreadable or has no record stays a path, for `record_source` to refuse.
    """
    files = Files(len(arguments) > 1 or any(map(_is_folder, arguments)))
    for argument in arguments:
        if not _is_folder(argument):
            files.paths.append(argument)
            continue
        errors: list[OSError] = []
        found: list[str] = []
        for folder, folders, names in os.walk(argument, onerror=errors.append):
            # A link to a folder is not followed, since it may lead in a circle.
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            for name in names + links:
                path = os.path.join(folder, name)
                (found if _is_record(path) else files.passed_over).append(path)
        files.paths += sorted(found + [error.filename for error in errors]) or [argument]
        files.folders |= dict.fromkeys(found, argument)
    return files


def _is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def _is_record(path: str) -> bool:
    # macOS leaves ._NAME beside each file that it copies to a foreign disk.
    if not is_record_name(path) or os.path.basename(path).startswith("._"):
        return False
    # Opening a named pipe could wait for ever. A broken link is reported as a missing record.
    return os.path.isfile(path) or not os.path.exists(path)


def record_source(path: str) -> str | IO[bytes]:
    """What to read for a path from `files_in`. Raises OSError for a folder."""
    if _is_folder(path):
        os.listdir(path)  # Raises if the folder is unreadable.
        raise OSError(errno.ENOENT, f"holds no file named {_RECORD_NAMES}", path)
    return common.source(path)


def run(
    work: Callable[[str], Result],
    files: Files,
    label: str,
    *,
    jobs: int = 1,
    as_json: bool = False,
    quiet: bool = False,
    err: bool = False,
) -> list[Result]:
    """Calls `work` on each path, and prints its result. `err` is for when stdout carries a file.

    Among several files, an error becomes that file's result, and the others go on.
    """
    attempt, results = partial(_attempt, work, files.several), []
    for result, warnings in in_parallel(attempt, [(path,) for path in files.paths], jobs, label):
        results.append(result)
        click.echo(warnings, err=True, nl=False)
        if result.status or not quiet:
            if as_json:
                common.say_json(result.json, err=err)
            else:
                for line in result.lines:
                    common.say(line, err=err)
        for line in result.error.splitlines():
            common.say(f"error: {line}", err=True)
    return results


def _attempt(work: Callable[[str], Result], several: bool, path: str) -> tuple[Result, str]:
    """The result and its warnings, which wait so as not to mix with the bar or another file's."""
    if not several:
        return work(path), ""
    with redirect_stderr(io.StringIO()) as warnings:
        try:
            result = work(path)
        except (Error, OSError) as error:
            result = failure(path, error)
    return result, warnings.getvalue()


def failure(path: str, error: Error | OSError) -> Result:
    """The result for a file that a command could not use. Its error is one line, with the path."""
    cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
    first, *more = cause.split("\n")
    line = first + (f" (and {len(more):,} more)" if more else "")
    if not line.startswith((f"{common.name(path)}:", f"{common.name(path)} ")):
        line = f"{common.name(path)}: {line}"
    status = 2 if isinstance(error, OSError | UsageError) else 1
    codes = [each.code for each in problems_of(error)]
    verdict = "invalid" if status == 1 else "failed"
    return Result(verdict, status, json={"path": path, "error": cause}, codes=codes, error=line)


def rejection(path: str, error: Error | OSError, member: str, verdict: str, last: str) -> Result:
    """The result of a check that a file fails: its problems, and then the line `last`.

    `member` is the member of `--json` that is false.
    """
    failed, problems = failure(path, error), problems_of(error)
    json = {"path": path, member: False, "problems": [asdict(each) for each in problems]}
    if not isinstance(error, InvalidRecord):  # The file could not be read to its end.
        json["error"] = failed.json["error"]
    if isinstance(error, OSError):
        verdict = "unreadable"
    if not problems:
        return Result(verdict, failed.status, json=json, error=failed.error)
    lines = [*(each.describe(path) for each in problems), f"{path}: {last}"]
    return Result(verdict, failed.status, lines, json, failed.codes)


def problems_of(error: Exception) -> Sequence[Problem]:
    return error.problems if isinstance(error, InvalidRecord | Damaged) else ()


def finish(files: Files, results: Sequence[Result], counting: str = "problem") -> NoReturn:
    """Prints the totals of several files, and exits with the worst status."""
    if files.several:
        say_passed_over(files)
        verdicts = Counter(each.verdict for each in sorted(results, key=lambda each: each.status))
        totals = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
        common.say(f"{counted(len(results), 'file')}: {totals}", err=True)
        say_codes(results, counting)
    sys.exit(max(each.status for each in results))


def say_passed_over(files: Files) -> None:
    if files.passed_over:
        count, names = counted(len(files.passed_over), "file"), sorted(files.passed_over)
        common.say(f"passed over {count} (not {_RECORD_NAMES}): {common.some(names, 3)}", err=True)


def say_codes(results: Sequence[Result], counting: str = "problem") -> None:
    """Prints how often each code occurs, and in how many files."""
    counts = Counter(code for each in results for code in each.codes)
    files = Counter(code for each in results for code in set(each.codes))
    width = max(map(len, counts), default=0)
    for code, count in counts.most_common():
        where = f" in {counted(files[code], 'file')}" if len(results) > 1 else ""
        common.say(f"  {code:<{width}}  {counted(count, counting)}{where}", err=True)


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

    if sys.platform == "win32":
        jobs = min(jobs, 61)  # Windows allows no more workers in a pool.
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

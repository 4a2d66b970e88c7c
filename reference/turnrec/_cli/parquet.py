"""`turnrec export --format parquet`, the one export that takes many records."""

import os
import sys

from turnrec._cli import common, describe_os_error
from turnrec._cli.many import files_in, record_source, with_progress
from turnrec._core.checker import Input
from turnrec._core.errors import Error, UsageError
from turnrec._core.text import counted
from turnrec._files.write import check_target, created
from turnrec._views.parquet import Table, ViewRow, turn_rows


def export_parquet(
    paths: tuple[str, ...], out: str, encoding: str | None, force: bool, as_json: bool
) -> None:
    if out == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is binary; give a file with -o")
    files, failed = files_in(paths), {}
    target, inputs = common.target(out, force, *files), list[Input]()
    with created(target, force, inputs) as file, Table(file) as table:
        for path in with_progress(files, len(files), "exporting"):
            try:
                rows, read = _rows(path, encoding)
            except (Error, OSError) as error:
                failed[path] = 2 if isinstance(error, OSError) else 1
                cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
                common.say(f"error: {cause.splitlines()[0]}", err=True)
            else:
                if out != "-":
                    check_target(out, force, read)
                table.extend(rows)
                inputs += read
        if len(failed) == len(files):
            sys.exit(max(failed.values()))  # This leaves no file.
    done = len(files) - len(failed)
    if as_json:
        report = {"format": "parquet", "path": out, "records": done, "turns": table.count}
        common.say_json({**report, "failed": list(failed)}, err=out == "-")
    else:
        left = f"; {counted(len(failed), 'file')} left out" if failed else ""
        turns = counted(table.count, "turn")
        common.say(f"{out}: {turns} from {counted(done, 'record')}{left}", err=out == "-")
    sys.exit(max(failed.values(), default=0))


def _rows(path: str, encoding: str | None) -> tuple[list[ViewRow], tuple[Input, ...]]:
    record_source(path)  # It says why, if this is a folder without records.
    # Parquet's text is UTF-8, and a file's name need not be.
    name = os.fsencode(path).decode(errors="backslashreplace")
    return common.using(path, lambda source: turn_rows(name, source), encoding)

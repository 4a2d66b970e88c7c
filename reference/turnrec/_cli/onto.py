"""`turnrec import --onto`."""

import os
from contextlib import closing

from turnrec._cli import common
from turnrec._convert.batch import Stored
from turnrec._convert.onto import continued, continuing, read_original, stored
from turnrec._core.errors import UsageError
from turnrec._core.text import counted
from turnrec._files.append import Appender
from turnrec._files.endings import is_appendable
from turnrec._files.write import check_target, write


def import_onto(
    paths: tuple[str, ...],
    onto: str,
    out: str | None,
    format: str | None,
    strict: bool,
    encoding: str | None,
    force: bool,
) -> tuple[Stored, str]:
    """Does the work, and gives what was stored with a line that says so."""
    (path, *more) = paths
    if more or os.path.isdir(path):
        raise UsageError("--onto takes one original, and no folder")
    if path == onto == "-":
        raise UsageError("only one of ORIGINAL and RECORD can be standard input")
    if out is None and (onto == "-" or not is_appendable(onto)):
        raise UsageError(f"{common.name(onto)} cannot be appended to; write a copy with -o OUT")
    target = None if out is None else common.target(out, force, path, onto)
    # It is read before the record is locked, so that other writers do not wait for a slow pipe.
    outcome = read_original(common.source(path), format, strict, encoding)
    if target is None:
        with (
            common.explaining(onto),
            closing(Appender(onto, hold=True)) as appender,
            continuing(appender) as record,
        ):
            result = stored(appender, continued(record, outcome))
        common.warn_of_unknown(onto, result.record.unknown)
    else:
        result = continued(common.load(onto), outcome)
        if isinstance(target, str):
            check_target(target, force, result.outcome.inputs)
        write(result.record, target, force=force)
    for warning in result.warnings:
        common.warn(warning)
    turns = sum(entry["type"] == "turn" for entry in result.added)
    source = f"{result.outcome.original} ({result.outcome.format})"
    said = f"{counted(turns, 'new turn')} from {source}, {'on a branch, ' * result.branches}sealed"
    made = Stored(result.outcome, "imported", out or onto, "", turns, result.record.digest)
    return made, said if result.added else f"nothing new in {source}"

"""`turnrec import`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import click

from turnrec._cli import common, describe_os_error
from turnrec._cli.choices import FormatChoice
from turnrec._cli.many import in_parallel, jobs_option, progress_bar
from turnrec._convert import batch
from turnrec._convert.batch import ImportPlan
from turnrec._convert.conversations import Outcome, files_to_import
from turnrec._core.errors import Error, UsageError
from turnrec._core.text import counted
from turnrec._files.endings import is_appendable
from turnrec._files.write import check_target, write
from turnrec._formats.table import FORMATS
from turnrec._import.losses import Losses


@click.command("import")
@common.paths_argument("INPUT...")
@click.option(
    "-o",
    "--output",
    "out",
    metavar="OUT",
    type=common.FILE,
    help="A .jsonl or .yaml file, or a folder for a record a conversation.",
)
@click.option(
    "--onto",
    metavar="RECORD",
    type=common.FILE,
    help="Continue this record with what is new in the input: in place, unless -o is given.",
)
@click.option(
    "--format",
    metavar="F",
    type=FormatChoice(list(FORMATS)),
    help=f"Read as this format, and do not detect it: {', '.join(FORMATS)}, or a plug-in's.",
)
@click.option("--strict", is_flag=True, help="Refuse a conversation that has any loss.")
@common.encoding_option
@jobs_option
@common.force_option
@common.json_option
def import_command(
    paths: tuple[str, ...],
    out: str | None,
    onto: str | None,
    format: str | None,
    strict: bool,
    encoding: str | None,
    jobs: int,
    force: bool,
    as_json: bool,
) -> None:
    """Make sealed records from conversations in other formats.

    INPUT is a file, a ZIP archive or a folder. A file may be packed with gzip or Zstandard.
    The format is detected by content. Whatever is not carried is counted, here and in the record.

    \b
    Example:
      turnrec import chat.md -o chat.turnrec.jsonl
      turnrec import chatgpt-export.zip logs/ -o records/ --jobs 4
      turnrec import chat.md --onto chat.turnrec.jsonl
    """
    if onto is not None:
        outcome, summary = _import_onto(paths, onto, out, format, strict, encoding, force)
        if as_json:
            common.say_json(_as_json(outcome), err=out == "-")
        else:
            common.say(f"{outcome.path}: {summary}", err=out == "-")
        _warn_of_losses(outcome.original, [outcome])
        return
    if out is None:
        raise click.UsageError("Missing option '-o' / '--output', or else '--onto'.")
    files = files_to_import(paths)
    names = [path for path, _ in files]
    single = batch.is_single(out)
    target = common.target(out, force, *names) if single else out
    with batch.staging_for(out, single) as (staging, is_new):
        plan = ImportPlan(out, single, staging, is_new, format, strict, encoding, names)
        outcomes = list(_stage_all(files, plan, jobs))
        batch.publish(outcomes, plan, target, force)
    _report(outcomes, as_json, to_stderr=out == "-")
    if any(each.status == "failed" for each in outcomes):
        sys.exit(2 if any(each.os_error for each in outcomes) else 1)
    if not any(each.status == "imported" for each in outcomes):
        raise Error("nothing was imported: no conversation with a message was found")


def _import_onto(
    paths: tuple[str, ...],
    onto: str,
    out: str | None,
    format: str | None,
    strict: bool,
    encoding: str | None,
    force: bool,
) -> tuple[Outcome, str]:
    """Continues the record. Gives the outcome, and a line that says what was added."""
    from turnrec._convert.onto import continued, continuing, read_original, stored
    from turnrec._files.append import Appender

    (path, *more) = paths
    if more or os.path.isdir(path):
        raise UsageError("--onto takes one input file, and no folder")
    if path == onto == "-":
        raise UsageError("only one of INPUT and RECORD can be standard input")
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
            check_target(target, force, outcome.inputs)
        write(result.record, target, force=force)
    for warning in result.warnings:
        common.warn(warning)
    outcome.path, outcome.digest = out or onto, result.record.digest
    outcome.turns = sum(entry["type"] == "turn" for entry in result.added)
    source = f"{outcome.original} ({outcome.format})"
    if not result.added:
        return outcome, f"nothing new in {source}"
    branch = "on a branch, " if result.branches else ""
    return outcome, f"{counted(outcome.turns, 'new turn')} from {source}, {branch}sealed"


def _stage(path: str, named: bool, plan: ImportPlan) -> list[Outcome]:
    return batch.stage(common.source(path), common.name(path), named, plan)


def _stage_all(files: list[tuple[str, bool]], plan: ImportPlan, jobs: int) -> Iterator[Outcome]:
    if len(files) != 1 or plan.single or not sys.stderr.isatty():
        for outcomes in in_parallel(_stage, [(*file, plan) for file in files], jobs, "importing"):
            yield from outcomes
        return
    ((path, named),) = files
    with progress_bar("importing", 1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def progress(done: float) -> None:
            bar.update(max(0, done - bar.n))

        yield from batch.stage(common.source(path), common.name(path), named, plan, progress)


def _report(outcomes: list[Outcome], as_json: bool, to_stderr: bool) -> None:
    for original, group in groupby(outcomes, lambda each: each.original):
        of_file = list(group)
        for outcome in of_file:
            if as_json:
                common.say_json(_as_json(outcome), err=to_stderr)
            elif outcome.status == "imported":
                turns = counted(outcome.turns, "turn")
                summary = f"{turns} from {original} ({outcome.format}), sealed"
                if left_out := sum(kind.count for kind in outcome.bookkeeping.values()):
                    summary += f"; {counted(left_out, 'piece')} of bookkeeping left out"
                common.say(f"{outcome.path}: {summary}", err=to_stderr)
            if outcome.os_error:
                common.say(f"error: {describe_os_error(outcome.os_error)}", err=True)
            elif outcome.status == "failed":
                common.say(f"error: {outcome.location()}: {outcome.error}", err=True)
        _warn_of_losses(original, of_file)
    if skipped := [each.original for each in outcomes if each.status == "skipped"]:
        files = counted(len(skipped), "file")
        common.warn(f"passed over {files} without a conversation: {common.some(skipped)}")
    unasked = (e for each in outcomes if each.status == "skipped" for e in each.plugin_errors)
    for error in dict.fromkeys(unasked):
        common.warn(error)
    if len(outcomes) > 1:
        counts = Counter(each.status for each in outcomes)
        others = {
            "empty": counts["empty"],
            "failed": counts["failed"],
            "included in another": counts["included"],
        }
        tally = "".join(f", {count:,} {what}" for what, count in others.items() if count)
        common.say(f"{counted(counts['imported'], 'conversation')} imported{tally}", err=True)


def _warn_of_losses(original: str, outcomes: list[Outcome]) -> None:
    """Warns of one original's losses, added up over its conversations, and of its empty ones."""
    losses = Losses()
    kept = [each for each in outcomes if each.status in ("imported", "empty")]
    for outcome in kept:
        for loss in outcome.losses.values():
            losses.add(loss.kind, *loss.lines, count=loss.count)
    common.warn_of_import(original, losses, [what for each in kept for what in each.inferred])
    if empty := [each for each in outcomes if each.status == "empty"]:
        lines = list(dict.fromkeys(str(each.line) for each in empty if each.line))
        noun = "lines" if len(lines) > 1 else "line"
        where = f", at {noun} {common.some(lines)}" if lines else ""
        common.warn(f"{original}: no record for {counted(len(empty), 'empty conversation')}{where}")


def _as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "original": outcome.original,
        "line": outcome.line,
        "format": outcome.format,
        "id": outcome.id,
        "title": outcome.title,
        "status": outcome.status,
        "record": outcome.path,
        "turns": outcome.turns if outcome.path else None,
        "digest": outcome.digest if outcome.path else None,
        "losses": outcome.losses.as_json(),
        "bookkeeping": outcome.bookkeeping.as_json(),
        "inferred": outcome.inferred,
        "error": describe_os_error(outcome.os_error) if outcome.os_error else outcome.error,
    }

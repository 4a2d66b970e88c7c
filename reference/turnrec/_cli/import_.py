"""`turnrec import`."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import click

from turnrec._cli import common, describe_os_error
from turnrec._cli.many import in_parallel, jobs_option, progress_bar
from turnrec._convert import batch
from turnrec._convert.batch import ImportPlan, Status, Stored
from turnrec._convert.folders import files_in
from turnrec._core.text import counted
from turnrec._formats.table import FORMATS
from turnrec._import.losses import Losses

_EXITS: dict[Status, int] = {"failed": 1, "os-error": 2}


@click.command("import")
@click.argument("paths", metavar="ORIGINAL...", nargs=-1, required=True, type=common.FILE)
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
    help="Continue this record with what is new in the original: in place, unless -o is given.",
)
@click.option(
    "--format",
    metavar="F",
    type=click.Choice(list(FORMATS)),
    help=f"Read as this format, and do not detect it: {', '.join(FORMATS)}.",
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

    An original is a file, a ZIP archive or a folder. A file may be packed with gzip or Zstandard.
    The format is detected by content. Whatever is not carried is counted, here and in the record.

    \b
    Example:
      turnrec import chat.md -o chat.turnrec.jsonl
      turnrec import chatgpt-export.zip logs/ -o records/ --jobs 4
      turnrec import chat.md --onto chat.turnrec.jsonl
    """
    if onto is not None:
        from turnrec._cli.onto import import_onto

        each, said = import_onto(paths, onto, out, format, strict, encoding, force)
        if as_json:
            common.say_json(_as_json(each), err=out == "-")
        else:
            common.say(f"{each.path}: {said}", err=out == "-")
        _warn(each.outcome.original, [each])
        return
    if out is None:
        raise click.UsageError("Missing option '-o' / '--output', or else '--onto'.")
    files = files_in(paths)
    single = batch.is_single(out)
    target = common.target(out, force, *(path for path, _ in files)) if single else out
    with batch.staging_for(out, single) as (staging, is_new):
        plan = ImportPlan(
            out, single, staging, is_new, format, strict, encoding, [path for path, _ in files]
        )
        stored = list(_stage_all(files, plan, jobs))
        batch.place(stored, plan, target, force)
    _report(stored, as_json, beside_record=out == "-")
    status = max((_EXITS.get(each.status, 0) for each in stored), default=0)
    if not status and not any(each.status == "imported" for each in stored):
        common.say(
            "error: nothing was imported: no conversation with a message was found", err=True
        )
        status = 1
    sys.exit(status)


def _stage(path: str, named: bool, plan: ImportPlan) -> list[Stored]:
    return batch.stage(common.source(path), common.name(path), named, plan)


def _stage_all(files: list[tuple[str, bool]], plan: ImportPlan, jobs: int) -> Iterator[Stored]:
    if len(files) != 1 or plan.single or not sys.stderr.isatty():
        for stored in in_parallel(_stage, [(*file, plan) for file in files], jobs, "importing"):
            yield from stored
        return
    ((path, named),) = files
    with progress_bar("importing", 1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def progress(done: float) -> None:
            bar.update(max(0, done - bar.n))

        yield from batch.stage(common.source(path), common.name(path), named, plan, progress)


def _report(stored: list[Stored], as_json: bool, beside_record: bool) -> None:
    for original, group in groupby(stored, lambda each: each.outcome.original):
        own = list(group)
        for each in own:
            outcome = each.outcome
            if as_json:
                common.say_json(_as_json(each), err=beside_record)
            elif each.status == "imported":
                made = f"{counted(each.turns, 'turn')} from {original} ({outcome.format}), sealed"
                if aside := sum(kind.count for kind in outcome.bookkeeping.values()):
                    made += f"; {counted(aside, 'piece')} of bookkeeping left out"
                common.say(f"{each.path}: {made}", err=beside_record)
            if each.os_error:
                common.say(f"error: {describe_os_error(each.os_error)}", err=True)
            elif each.status == "failed":
                common.say(f"error: {outcome.place()}: {outcome.error}", err=True)
        _warn(original, own)
    if skipped := [each.outcome.original for each in stored if each.status == "skipped"]:
        files = counted(len(skipped), "file")
        common.warn(f"passed over {files} without a conversation: {common.some(skipped)}")
    if len(stored) > 1:
        counts = Counter(each.status for each in stored)
        others = {
            "empty": counts["empty"],
            "failed": counts["failed"] + counts["os-error"],
            "included in another": counts["included"],
        }
        tally = "".join(f", {count:,} {what}" for what, count in others.items() if count)
        common.say(f"{counted(counts['imported'], 'conversation')} imported{tally}", err=True)


def _warn(original: str, stored: list[Stored]) -> None:
    """One original's losses, added up over its conversations."""
    losses = Losses()
    kept = [each.outcome for each in stored if each.status in ("imported", "empty")]
    for outcome in kept:
        for loss in outcome.losses.values():
            losses.add(loss.kind, *loss.lines, count=loss.count)
    common.warn_of_import(original, losses, [what for each in kept for what in each.inferred])
    if empty := [each.outcome for each in stored if each.status == "empty"]:
        lines = list(dict.fromkeys(str(each.line) for each in empty if each.line))
        where = f", at line{'s' * (len(lines) > 1)} {common.some(lines)}" if lines else ""
        common.warn(f"{original}: no record for {counted(len(empty), 'empty conversation')}{where}")


def _as_json(stored: Stored) -> dict[str, object]:
    outcome = stored.outcome
    return {
        "original": outcome.original,
        "line": outcome.line,
        "format": outcome.format,
        "id": outcome.id,
        "title": outcome.title,
        "status": "failed" if stored.os_error else stored.status,
        "record": stored.path,
        "turns": stored.turns if stored.path else None,
        "digest": stored.digest if stored.path else None,
        "losses": outcome.losses.as_json(),
        "bookkeeping": outcome.bookkeeping.as_json(),
        "inferred": outcome.inferred,
        "error": describe_os_error(stored.os_error) if stored.os_error else outcome.error,
    }

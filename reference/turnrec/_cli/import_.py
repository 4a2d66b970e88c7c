"""`turnrec import`."""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import groupby
from typing import IO

import click

from turnrec._cli import common, describe_os_error
from turnrec._cli.many import in_parallel, jobs_option
from turnrec._convert import batch
from turnrec._convert.batch import Plan, Stored
from turnrec._core.errors import UsageError
from turnrec._core.text import counted
from turnrec._files.read import is_yaml
from turnrec._files.write import created, sync_folder
from turnrec._formats.table import FORMATS
from turnrec._import.losses import Losses

_EXITS = {"failed": 1, "unreadable": 2}


@click.command("import")
@click.argument("paths", metavar="ORIGINAL...", nargs=-1, required=True, type=common.FILE)
@click.option(
    "-o",
    "--output",
    "out",
    metavar="OUT",
    type=common.FILE,
    required=True,
    help="A .jsonl or .yaml file, or a folder for a record a conversation.",
)
@click.option(
    "--format",
    metavar="F",
    type=click.Choice(list(FORMATS)),
    help=f"Read as this format, and do not detect it: {', '.join(FORMATS)}.",
)
@click.option("--strict", is_flag=True, help="Refuse a conversation that would lose anything.")
@jobs_option
@common.force_option
@common.json_option
def import_command(
    paths: tuple[str, ...],
    out: str,
    format: str | None,
    strict: bool,
    jobs: int,
    force: bool,
    as_json: bool,
) -> None:
    """Make sealed records from conversations in other formats.

    An original is a file, packed with gzip or not, a ZIP archive or a folder. Its format is
    detected by its content. Whatever is not carried is counted, here and in the record.

    \b
    Example:
      turnrec import chat.md -o chat.turnrec.jsonl
      turnrec import chatgpt-export.zip logs/ -o records/ --jobs 4
    """
    files = batch.files_in(paths)
    target = _single_target(out, force, [path for path, _ in files])
    with _staging(out if target is None else None) as staging:
        plan = Plan(staging, format, strict, bool(target) and is_yaml(out), target is not None)
        stored = list(_stage_all(files, plan, jobs))
        batch.leave_out_included(stored)
        if target is None:
            _place_all(stored, out, force)
        else:
            _place_one(stored, target, out, force)
    _report(stored, as_json, beside_record=out == "-")
    status = max((_EXITS.get(each.status, 0) for each in stored), default=0)
    if not status and not any(each.status == "imported" for each in stored):
        common.say(
            "error: nothing was imported: no conversation with a message was found", err=True
        )
        status = 1
    sys.exit(status)


def _single_target(out: str, force: bool, inputs: list[str]) -> str | IO[bytes] | None:
    """Where the one record goes. None if OUT is a folder."""
    if out != "-" and os.path.isdir(out):
        return None
    device = os.path.exists(out) and not os.path.isfile(out)
    if out == "-" or device or re.search(r"(?i)\.(jsonl|yaml|yml)(\.gz)?$", out):
        return common.target(out, force, *inputs)
    if not out or os.path.exists(out) or re.search(r"(?i)\.(json|md|txt|zip|gz|turnrec)$", out):
        raise UsageError(f"OUT is a .turnrec.jsonl or .turnrec.yaml file, or a folder; not {out}")
    return None


@contextmanager
def _staging(folder: str | None) -> Iterator[str]:
    new = folder is not None and not os.path.isdir(folder)
    if folder is not None:
        os.makedirs(folder, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".turnrec-", dir=folder) as staging:
            yield staging
    finally:
        if folder and new:
            with suppress(OSError):  # It goes only if it is empty.
                os.rmdir(folder)


def _stage(path: str, named: bool, plan: Plan) -> list[Stored]:
    return batch.stage(common.source(path), common.name(path), named, plan)


def _stage_all(files: list[tuple[str, bool]], plan: Plan, jobs: int) -> Iterator[Stored]:
    if len(files) != 1 or plan.single or not sys.stderr.isatty():
        for stored in in_parallel(_stage, [(*file, plan) for file in files], jobs, "importing"):
            yield from stored
        return
    ((path, named),) = files
    with click.progressbar(length=1000, label="importing", file=sys.stderr) as bar:

        def progress(done: float) -> None:
            bar.update(max(0, int(done * 1000) - bar.pos))

        yield from batch.stage(common.source(path), common.name(path), named, plan, progress)
        progress(1)


def _place_one(stored: list[Stored], target: str | IO[bytes], out: str, force: bool) -> None:
    records = [each for each in stored if each.path]
    if len(records) > 1:
        raise UsageError(
            "there are several conversations, and a record holds one; give a folder: -o records/"
        )
    for each in records:
        with open(str(each.path), "rb") as staged, created(target, force) as file:
            shutil.copyfileobj(staged, file)
        each.path = out


def _place_all(stored: list[Stored], folder: str, force: bool) -> None:
    records = [each for each in stored if each.path]
    inputs = {each.outcome.original for each in stored if each.status != "skipped"}
    inputs = set(map(os.path.realpath, inputs))
    for each, name in zip(records, batch.names(each.stem for each in records), strict=True):
        staged, each.path = str(each.path), os.path.join(folder, name)
        try:
            if os.path.lexists(each.path):
                if os.path.realpath(each.path) in inputs:
                    raise OSError(0, "it is also an input, which is never overwritten", each.path)
                if not force:
                    raise FileExistsError(0, "", each.path)
                with suppress(FileNotFoundError):  # What was private stays private.
                    shutil.copymode(each.path, staged)
            os.replace(staged, each.path)
        except OSError as error:
            error.filename = each.path
            each.status, each.path, each.os_error = "unreadable", None, error
    sync_folder(os.path.join(folder, "a record"))


def _report(stored: list[Stored], as_json: bool, beside_record: bool) -> None:
    for original, group in groupby(stored, lambda each: each.outcome.original):
        own = list(group)
        for each in own:
            outcome = each.outcome
            if as_json:
                common.say_json(_as_json(each), err=beside_record)
            elif each.status == "imported":
                made = f"{counted(each.turns, 'turn')} from {original} ({outcome.format}), sealed"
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
            "failed": counts["failed"] + counts["unreadable"],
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
        "losses": [asdict(loss) for loss in outcome.losses.values()],
        "inferred": outcome.inferred,
        "error": describe_os_error(stored.os_error) if stored.os_error else outcome.error,
    }

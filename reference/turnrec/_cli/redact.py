"""`turnrec redact`."""

from pathlib import Path

import click

from turnrec._cli import common
from turnrec._core.record import Record
from turnrec._core.text import counted, some
from turnrec._core.types import Entry
from turnrec._edit.redact import RedactionReport, compile_pattern
from turnrec._files.write import write
from turnrec._history.parts import without
from turnrec._sessions import folder
from turnrec._sessions.redact import (
    OtherFiles,
    RedactOptions,
    files_holding,
    note_redaction,
    record_of_session,
    redact_in_place,
    rename_if_title_redacted,
)


@click.command("redact")
@common.record_argument
@click.option(
    "--match", metavar="REGEX", multiple=True, help="Redact each part or `meta` that matches."
)
@click.option("--entry", "ids", metavar="ID", multiple=True, help="Redact all of this entry.")
@click.option("--secrets", is_flag=True, help="Redact the keys and passwords that a scanner finds.")
@click.option("--keep-rest", is_flag=True, help="Append replacements with all but the matches.")
@click.option("--dry-run", is_flag=True, help="List what would go, and write nothing.")
@click.option(
    "--in-place",
    is_flag=True,
    help="Change RECORD itself. [default for a session, or a record of `resume` or the hook]",
)
@click.option("-o", "--output", "out", metavar="OUT", type=common.FILE, help="The copy to write.")
@common.force_option
@common.json_option
def redact_command(
    path: str,
    match: tuple[str, ...],
    ids: tuple[str, ...],
    secrets: bool,
    keep_rest: bool,
    dry_run: bool,
    in_place: bool,
    out: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Take content out of a record, and keep its signatures valid.

    RECORD is a file, or a session's id from `turnrec sessions`. A part or `meta` is redacted as a
    whole, and so is whatever a handoff copied from it. In place, the other files that turnrec wrote
    are cleaned too, and the agents' own files that hold the secret are named. If nothing matches,
    nothing is written and the exit status is 1.

    \b
    Example:
      turnrec redact log.turnrec.jsonl --secrets --dry-run
      turnrec redact log.turnrec.jsonl --secrets --keep-rest -o clean.turnrec.jsonl
      turnrec redact log.turnrec.jsonl --match 'sk-live-' --keep-rest --in-place
    """
    if not match and not ids and not secrets:
        raise click.UsageError("say what to redact, with --match, --entry or --secrets.")
    if in_place and (out is not None or path == "-"):
        raise click.UsageError("--in-place takes a file or a session, and no -o.")
    patterns = [compile_pattern(_decoded(each)) for each in match]
    options = RedactOptions(patterns, ids, keep_rest, secrets)
    record = None
    if common.is_session_id(path):
        file, record = record_of_session(path, dry_run, common.warn)
        path = str(file)
    in_store = None if path == "-" else folder.stored_record(path)
    if out is None and not (dry_run or in_place or in_store):
        raise click.UsageError("name the copy to write with -o, or use --in-place or --dry-run.")

    if out is None and not dry_run:
        with common.explaining(path):
            record, report, files = redact_in_place(in_store or Path(path).absolute(), options)
        if report and not in_store:
            path = str(rename_if_title_redacted(Path(path), record, report))
    else:
        target = None if dry_run or out is None else common.target(out, force, path)
        record = record or common.load(path)
        redacted, report = options.apply(record)
        files = OtherFiles()
        if target is not None:
            write(redacted, target, force=force)
        if in_store:
            others = files_holding(options.removed_text(record, redacted), in_store)
            files.remaining = [in_store, *others]
            if not dry_run:
                note_redaction(in_store, redacted)

    if report:
        for warning in report.warnings:
            common.warn(warning)
    written, err = None if dry_run else out or path, out == "-" and not dry_run
    if as_json:
        common.say_json(_as_json(written, report, files), err=err)
        return
    if report:
        _say_redacted(record, report, written or common.name(path), dry_run, err)
    else:
        common.say(f"{path}: nothing in the record matches")
    _say_other_files(files, err)
    if in_store and out and not dry_run:
        common.say("To clean turnrec's own files in place, run this again without -o.", err=True)


def _as_json(
    path: str | None, report: RedactionReport | None, files: OtherFiles
) -> dict[str, object]:
    return {
        "path": path,
        "redacted": report.redacted if report else {},
        "replacements": report.replacements if report else {},
        "copies": report.copies if report else {},
        "warnings": report.warnings if report else (),
        "files": {what: list(map(str, paths)) for what, paths in vars(files).items()},
    }


def _say_redacted(
    record: Record, report: RedactionReport, name: str, dry_run: bool, err: bool
) -> None:
    imports = [id for id in report.redacted if record[id].get("kind") == "import"]
    for id, pointers in without(report.redacted, *imports).items():
        what = [_described(record[id], pointer) for pointer in pointers] if dry_run else pointers
        line = f"  {id}: {', '.join(what)}"
        if id in report.copies:
            line += f", copied from {report.copies[id]}"
        if id in report.replacements and not dry_run:
            line += f"; the rest is in {report.replacements[id]}"
        common.say(line, err=err)
    if imports:
        common.say(f"  {some(imports, 3)}: /meta, with the digest of the imported file", err=err)
    count = counted(sum(map(len, report.redacted.values())), "unit")
    count += f" in {counted(len(report.redacted), 'entry', 'entries')}"
    if dry_run:
        common.say(f"{name}: would redact {count}; nothing was written")
        return
    common.say(f"{name}: redacted {count}", err=err)
    if (seal := report.outdated_seal) and not folder.stored_record(name):
        common.say(
            f"The context has changed since seal {seal}. Seal the new record,"
            f" or check it with `verify --at {seal} --allow-redacted`.",
            err=True,
        )


def _say_other_files(files: OtherFiles, err: bool) -> None:
    for heading, paths in (
        ("Also cleaned:", files.cleaned),
        ("Deleted, since they were left over and held it:", files.deleted),
        ("These files still hold it:", files.remaining),
    ):
        if paths:
            common.say(heading, err=err)
        for path in paths:
            common.say(f"  {path}", err=err)


def _described(entry: Entry, pointer: str) -> str:
    """A unit's pointer, with its type if it is a part. It never shows what the unit holds."""
    if pointer == "/meta":
        return pointer
    part = entry["parts"][int(pointer.removeprefix("/parts/"))]
    return f"{pointer} ({part['type'].replace('_', ' ')})"


def _decoded(pattern: str) -> str:
    """Bytes that the locale could not decode would match nothing, so they are read as UTF-8."""
    try:
        return pattern.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise click.UsageError("a pattern is neither UTF-8 nor in the locale's encoding.") from None

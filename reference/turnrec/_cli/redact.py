"""`turnrec redact`."""

import click

from turnrec._cli import common
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._edit.redact import redaction
from turnrec._files.write import write


@click.command("redact")
@common.record_argument
@click.option(
    "--match", metavar="REGEX", multiple=True, help="Redact each part or `meta` that matches."
)
@click.option("--entry", "ids", metavar="ID", multiple=True, help="Redact all of this entry.")
@click.option("--secrets", is_flag=True, help="Redact the keys and passwords that a scanner finds.")
@click.option("--keep-rest", is_flag=True, help="Append replacements with all but the matches.")
@click.option("--dry-run", is_flag=True, help="List what would go, and write nothing.")
@click.option("-o", "--output", "out", metavar="OUT", type=common.FILE, help="The record to write.")
@common.force_option
@common.json_option
def redact_command(
    path: str,
    match: tuple[str, ...],
    ids: tuple[str, ...],
    secrets: bool,
    keep_rest: bool,
    dry_run: bool,
    out: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Take content out of a record, and keep its signatures valid.

    A part or `meta` is redacted as a whole, and so is whatever a handoff copied from it. The search
    sees through JSON escapes and into attached files. If nothing matches, nothing is written and
    the exit status is 1.

    \b
    Example:
      turnrec redact log.turnrec.jsonl --secrets --dry-run
      turnrec redact log.turnrec.jsonl --match 'sk-[A-Za-z0-9]+' --keep-rest \\
          -o clean.turnrec.jsonl
    """
    if not match and not ids and not secrets:
        raise click.UsageError("say what to redact, with --match, --entry or --secrets.")
    if out is None and not dry_run:
        raise click.UsageError("name the record to write with -o, or use --dry-run.")
    target = None if dry_run or out is None else common.target(out, force, path)
    record, err = common.load(path), out == "-" and not dry_run
    redacted, done = redaction(record, map(_decoded, match), ids, keep_rest, secrets)
    if target is not None:
        write(redacted, target, force=force)
    for warning in done.warnings:
        common.warn(warning)
    if as_json:
        report = {
            "redacted": done.redacted,
            "replacements": done.replacements,
            "copies": done.copies,
        }
        common.say_json(
            {"path": None if dry_run else out, **report, "warnings": done.warnings}, err=err
        )
        return
    for id, pointers in done.redacted.items():
        what = [_described(record[id], pointer) for pointer in pointers] if dry_run else pointers
        copy = f", copied from {done.copies[id]}" if id in done.copies else ""
        rest = f"; the rest is in {done.replacements[id]}" if id in done.replacements else ""
        common.say(f"  {id}: {', '.join(what)}{copy}{rest * (not dry_run)}", err=err)
    count = counted(sum(map(len, done.redacted.values())), "unit")
    count += f" in {counted(len(done.redacted), 'entry', 'entries')}"
    if dry_run:
        common.say(f"{common.name(path)}: would redact {count}; nothing was written")
        return
    common.say(f"{out}: redacted {count}", err=err)
    if seal := done.outdated_seal:
        common.say(
            f"The context has changed since seal {seal}. Seal the new record,"
            f" or check it with `verify --at {seal} --allow-redacted`.",
            err=True,
        )


def _described(entry: Entry, pointer: str) -> str:
    """It says what kind of unit goes, and never what the unit holds."""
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

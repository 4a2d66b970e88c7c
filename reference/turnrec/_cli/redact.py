"""`turnrec redact`."""

import click

from turnrec._cli import common
from turnrec._core.text import counted
from turnrec._edit.redact import redaction
from turnrec._files.write import write


@click.command("redact")
@common.record_argument
@click.option("--match", metavar="REGEX", multiple=True, help="Redact each unit that matches.")
@click.option("--entry", "ids", metavar="ID", multiple=True, help="Redact all of this entry.")
@click.option("--keep-rest", is_flag=True, help="Append replacements with all but the matches.")
@common.out_option
@common.force_option
@common.json_option
def redact_command(
    path: str,
    match: tuple[str, ...],
    ids: tuple[str, ...],
    keep_rest: bool,
    out: str,
    force: bool,
    as_json: bool,
) -> None:
    """Take content out of a record, and keep its signatures valid.

    A part or `meta` is redacted as a whole. The search sees through JSON escapes and into attached
    files. If nothing matches, nothing is written and the exit status is 1.

    \b
    Example:
      turnrec redact log.turnrec.jsonl --match 'sk-[A-Za-z0-9]+' --keep-rest \\
          -o clean.turnrec.jsonl
    """
    if not match and not ids:
        raise click.UsageError("say what to redact, with --match or --entry.")
    target, err = common.target(out, force, path), out == "-"
    record = common.load(path)
    redacted, done = redaction(record, map(_decoded, match), ids, keep_rest)
    write(redacted, target, force=force)
    for warning in done.warnings:
        common.warn(warning)
    if as_json:
        report = {"redacted": done.redacted, "replacements": done.replacements}
        common.say_json({"path": out, **report, "warnings": done.warnings}, err=err)
        return
    for id, pointers in done.redacted.items():
        rest = f"; the rest is in {done.replacements[id]}" if id in done.replacements else ""
        common.say(f"  {id}: {', '.join(pointers)}{rest}", err=err)
    count = counted(sum(map(len, done.redacted.values())), "unit")
    common.say(
        f"{out}: redacted {count} in {counted(len(done.redacted), 'entry', 'entries')}", err=err
    )
    if seal := done.outdated_seal:
        common.say(
            f"The context has changed since seal {seal}. Seal the new record,"
            f" or check it with `verify --at {seal} --allow-redacted`.",
            err=True,
        )


def _decoded(pattern: str) -> str:
    """Bytes that the locale could not decode would match nothing, so they are read as UTF-8."""
    try:
        return pattern.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise click.UsageError("a pattern is neither UTF-8 nor in the locale's encoding.") from None

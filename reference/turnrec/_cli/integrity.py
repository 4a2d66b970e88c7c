"""`turnrec verify` and `turnrec recover`."""

from dataclasses import asdict
from functools import partial

import click

from turnrec._cli import common, many
from turnrec._cli.many import Result
from turnrec._core.anchors import check_anchor
from turnrec._core.errors import Error
from turnrec._core.text import counted
from turnrec._files.read import check, expected_digests
from turnrec._files.trust import Trust


@click.command("verify")
@many.paths_argument
@common.trust_option
@click.option("--digest", metavar="HEX", multiple=True, help="Expect this digest. Repeatable.")
@click.option("--at", metavar="SEAL", help="Verify up to this seal, and not the last entry.")
@click.option("--allow-redacted", is_flag=True, help="Accept a context redacted after sealing.")
@many.quiet_option
@many.jobs_option
@common.json_option
def verify_command(
    paths: tuple[str, ...],
    trust: tuple[str, ...],
    digest: tuple[str, ...],
    at: str | None,
    allow_redacted: bool,
    quiet: bool,
    jobs: int,
    as_json: bool,
) -> None:
    """Check that records are the ones you were meant to get.

    Each must be valid and end on a seal by a key that you trust, or with a digest that you were
    told. If you give both, both must hold. A folder is searched for records.

    \b
    Example:
      turnrec verify next.turnrec.jsonl --trust sender.pub
      turnrec verify received/ --trust sender.pub --quiet
    """
    if not trust and not digest:
        raise click.UsageError("anyone can make a valid record, so give --trust or --digest.")
    keys, digests = Trust(trust) if trust else None, expected_digests(digest) or None
    work = partial(_verify, keys=keys, digests=digests, at=at, allow_redacted=allow_redacted)
    files = many.files_in(paths)
    many.finish(files, many.run(work, files, "verifying", jobs=jobs, as_json=as_json, quiet=quiet))


def _verify(
    path: str, keys: Trust | None, digests: list[str] | None, at: str | None, allow_redacted: bool
) -> Result:
    try:
        with common.explaining(path):
            graph = check(many.record_source(path)).graph
        verified = check_anchor(graph, keys, digests, at, allow_redacted)
    except (Error, OSError) as error:
        return many.rejection(path, error, "verified", "NOT verified", "NOT verified")
    lines = [f"{path}: verified at seal {verified.seal} (line {verified.line})"]
    if verified.key:
        unchecked = "" if keys else " (not checked against --trust)"
        lines.append(f"  signed by {verified.signer}{unchecked}")
    lines.append(f"  digest    {verified.digest}")
    if verified.redacted:
        lines.append(f"  redacted in the context: {common.some(verified.redacted)}")
    if verified.unsealed:
        lines.append(f"  not covered: {counted(verified.unsealed, 'later entry', 'later entries')}")
    report = {"path": path, "verified": True, "problems": [], **asdict(verified)}
    return Result("verified", 0, lines, report)


@click.command("recover")
@common.record_argument
@common.out_option("The record to write.", required=True)
@common.force_option
@common.json_option
def recover_command(path: str, out: str, force: bool, as_json: bool) -> None:
    """Save what can be saved of a damaged record.

    OUT gets the entries before the damage, unchanged, and a note of the loss. Readable entries
    after it go to a separate plain record beside OUT, with `.rest` in its name.

    \b
    Example:
      turnrec recover torn.turnrec.jsonl -o mended.turnrec.jsonl
    """
    from turnrec._edit.recover import recovery
    from turnrec._history.parts import without

    target, err = common.target(out, force, path), out == "-"
    with common.explaining(path):
        _, report = recovery(common.source(path), target, force)
    for warning in report.warnings:
        common.warn(warning)
    if as_json:
        common.say_json({"path": out, **without(asdict(report), "warnings")}, err=err)
        return
    kept = counted(report.kept, "entry", "entries")
    if report.damage is None:
        common.say(f"{out}: nothing was damaged, so this is a copy of all {kept}", err=err)
        return
    common.say(f"damage: {report.damage.describe(path)}", err=True)
    if report.unreadable:
        common.say(f"lost: all or part of {counted(report.unreadable, 'line')}", err=True)
    common.say(f"{out}: kept {kept}, and added a note of the loss", err=err)
    if report.rest:
        later = counted(report.moved, "later entry", "later entries")
        common.say(f"{report.rest}: {later}, behind a gap")

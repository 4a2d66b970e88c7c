"""`turnrec recover`."""

from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._core.text import counted
from turnrec._edit.recover import recovery
from turnrec._history.parts import without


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

"""`turnrec export`."""

import click

from turnrec._cli import common
from turnrec._files.output import created, serialise


@click.command("export")
@common.record_argument
@click.option("--format", "name", required=True, type=click.Choice(["jsonl", "yaml"]))
@click.option("-o", "--output", "out", metavar="OUT", type=common.FILE, default="-")
@common.force_option
def export_command(path: str, name: str, out: str, force: bool) -> None:
    """Write a record in another form.

    \b
    Example:
      turnrec export trip.turnrec.jsonl --format yaml -o trip.turnrec.yaml
    """
    target = common.target(out, force, path)
    record = common.load_or_import(path)
    with created(target, force) as file:
        file.writelines(serialise(record, name == "yaml"))

"""`turnrec import`."""

import click

from turnrec._cli import common
from turnrec._files.output import write
from turnrec._formats.importing.conversations import from_format
from turnrec._formats.table import FORMATS


@click.command("import")
@click.argument("path", metavar="ORIGINAL", type=common.FILE)
@common.out_option
@click.option("--format", type=click.Choice(list(FORMATS)), help="Do not detect the format.")
@click.option("--strict", is_flag=True, help="Make any loss an error.")
@common.force_option
def import_command(path: str, out: str, format: str | None, strict: bool, force: bool) -> None:
    """Make a sealed record from a conversation in another format."""
    target = common.target(out, force, path)
    record = from_format(common.source(path), format, strict=strict)
    write(record, target, force=force)
    for loss in record[-2]["meta"]["losses"]:
        common.warn(f"{path}: not carried: {loss['kind']} ({loss['count']})")

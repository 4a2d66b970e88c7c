"""`turnrec show`."""

import os

import click

from turnrec._cli import common
from turnrec._files.write import created
from turnrec._views.outline import outline
from turnrec._views.page import page
from turnrec._views.transcript import transcript


@click.command("show")
@common.record_argument
@click.option("--html", "out", metavar="OUT", type=common.FILE, help="Write one web page instead.")
@common.encoding_option
@common.force_option
def show_command(path: str, out: str | None, encoding: str | None, force: bool) -> None:
    """Print a transcript, or write it as a page.

    Every turn has its seat and author, and says what the next model gets of it. The page adds a
    picture of the lineage, needs no other file and makes no request. RECORD may be an original.

    \b
    Example:
      turnrec show next.turnrec.jsonl --html next.html
    """
    target = None if out is None else common.target(out, force, path)
    view = outline(common.load_or_import(path, encoding), os.path.basename(common.name(path)))
    if target is None:
        lines = (click.style(line, bold=True) if bold else line for line, bold in transcript(view))
        click.echo("\n".join(lines))
        return
    with created(target, force) as file:
        file.write(page(view))
    if out != "-":
        common.say(f"wrote {out}")

"""`turnrec show`."""

import os

import click

from turnrec._audit.audit import audit_of
from turnrec._cli import common
from turnrec._cli.integrity import trust_option
from turnrec._cli.search import everything_option
from turnrec._core.record import inputs_behind
from turnrec._core.text import counted
from turnrec._files.trust import Trust
from turnrec._files.write import created
from turnrec._views.outline import outline
from turnrec._views.page import page
from turnrec._views.recall import show
from turnrec._views.transcript import transcript


@click.command("show")
@common.record_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--page", "number", metavar="N", type=int, help="Which page of those entries to print."
)
@everything_option
@click.option("--html", "out", metavar="OUT", type=common.FILE, help="Write one web page instead.")
@trust_option
@common.encoding_option
@common.force_option
def show_command(
    path: str,
    ids: tuple[str, ...],
    number: int | None,
    everything: bool,
    out: str | None,
    trust: tuple[str, ...],
    encoding: str | None,
    force: bool,
) -> None:
    """Print a transcript or single entries, or write a page.

    Every turn has its seat and author, and says what the next model gets of it. The page adds a
    picture of the lineage and the findings of `audit`, needs no other file and makes no request.
    With ids, it prints those entries whole, as quoted data. RECORD may be an original.

    \b
    Example:
      turnrec show next.turnrec.jsonl --html next.html
      turnrec show next.turnrec.jsonl t3 t4
    """
    if ids and out is not None:
        raise click.UsageError("--html shows the whole record, so it takes no ID.")
    if not ids and (everything or number is not None):
        raise click.UsageError("--page and --everything need an ID.")
    if trust and out is None:
        raise click.UsageError("--trust needs --html. On a terminal, use `turnrec audit`.")
    if ids:
        record = common.load_or_import(path, encoding)
        click.echo(show(record, ids, page=1 if number is None else number, everything=everything))
        return
    keys = Trust(trust) if trust else None
    target = None if out is None else common.target(out, force, path)
    record = common.load_or_import(path, encoding, out)
    view = outline(record, os.path.basename(common.name(path)))
    if target is None:
        lines = (click.style(line, bold=True) if bold else line for line, bold in transcript(view))
        click.echo("\n".join(lines))
        return
    audit = audit_of(record, keys)
    with created(target, force, inputs_behind(record)) as file:
        file.write(page(view, audit, keyed=bool(trust)))
    if out != "-":
        found = f", with {counted(len(audit.findings), 'finding')}" if audit.findings else ""
        common.say(f"wrote {out}{found}")

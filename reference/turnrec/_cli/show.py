"""`turnrec show` and `turnrec search`."""

import os
from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._core.record import input_files_of
from turnrec._core.text import counted, printable
from turnrec._files.trust import Trust
from turnrec._render.wording import quotation
from turnrec._views.labels import author_label
from turnrec._views.recall import DATA_WARNING, everything_finds_more, search, show

_everything_option = click.option(
    "--everything",
    is_flag=True,
    help="Include what was trimmed, edited or rewound, sub-agents' threads and reasoning.",
)


@click.command("show")
@common.record_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--page", "number", metavar="N", type=int, help="Which page of those entries to print."
)
@_everything_option
@click.option("--html", "out", metavar="OUT", type=common.FILE, help="Write one web page instead.")
@common.trust_option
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

    Every turn has its role and author, and says what the next model gets of it. The page adds a
    picture of the lineage and the findings of `audit`, needs no other file and makes no request.
    With ids, it prints those entries whole, as quoted data. RECORD may be any format that
    `import` reads.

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
    # A model may search and show entries many times, and should not wait for these imports.
    from turnrec._audit.audit import audit_of
    from turnrec._files.write import created
    from turnrec._views.outline import outline
    from turnrec._views.page import page
    from turnrec._views.transcript import transcript

    keys = Trust(trust) if trust else None
    target = None if out is None else common.target(out, force, path)
    record = common.load_or_import(path, encoding, out)
    view = outline(record, os.path.basename(common.name(path)))
    if target is None:
        click.echo("\n".join(transcript(view)))
        return
    audit = audit_of(record, keys)
    with created(target, force, input_files_of(record)) as file:
        file.write(page(view, audit, has_keys=bool(trust)))
    if out != "-":
        found = f", with {counted(len(audit.findings), 'finding')}" if audit.findings else ""
        common.say(f"wrote {out}{found}")


@click.command("search")
@common.record_argument
@click.argument("text")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), default=10, help="The most hits. [default: 10]"
)
@_everything_option
@common.encoding_option
@common.json_option
def search_command(
    path: str, text: str, limit: int, everything: bool, encoding: str | None, as_json: bool
) -> None:
    """Find the turns that hold a text, or that answer a question.

    Turns that hold the text come first, newest first. Then come the best matches for any of its
    words. Case is ignored. `turnrec show RECORD ID` prints a hit whole. RECORD may be any
    format that `import` reads.

    \b
    Example:
      turnrec search next.turnrec.jsonl "night train"
    """
    record = common.load_or_import(path, encoding)
    hits = search(record, text, limit=limit + 1, everything=everything)
    hits, more = hits[:limit], len(hits) > limit
    hidden = not everything and everything_finds_more(record, text, hits)
    if as_json:
        listed = [asdict(hit) for hit in hits]
        common.say_json({"hits": listed, "more": more, "everything_finds_more": hidden})
        return
    if hits:
        common.say(DATA_WARNING)
    for hit in hits:
        author = author_label(hit.author)
        attributes = {"id": hit.id, "seat": hit.role, "author": author, "fate": hit.fate}
        if not hit.exact:
            attributes["match"] = "some words"
        if hit.failed:
            attributes["call"] = "failed"
        click.echo(quotation(printable(hit.snippet), **attributes))
    advice = " There are more: raise --limit." if more else ""
    if hidden:
        advice += f" With --everything there is {'an exact hit' if hits else 'a hit'}."
    common.say(f"{counted(len(hits), 'hit')}.{advice}")

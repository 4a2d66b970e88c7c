"""`turnrec search`."""

from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._core.text import counted, printable
from turnrec._render.wording import quotation
from turnrec._views.captions import author_label
from turnrec._views.recall import QUOTED, search

everything_option = click.option(
    "--everything",
    is_flag=True,
    help="Include what was trimmed, edited or rewound, sub-agents' threads and reasoning.",
)


@click.command("search")
@common.record_argument
@click.argument("text")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), default=10, help="The most hits. [default: 10]"
)
@everything_option
@common.encoding_option
@common.json_option
def search_command(
    path: str, text: str, limit: int, everything: bool, encoding: str | None, as_json: bool
) -> None:
    """Find turns that hold a text, newest first.

    Case is ignored. If no turn holds the text as it stands, those that hold all its words are
    listed. `turnrec show RECORD ID` prints a hit whole. RECORD may be an original.

    \b
    Example:
      turnrec search next.turnrec.jsonl "night train"
    """
    hits = search(
        common.load_or_import(path, encoding), text, limit=limit + 1, everything=everything
    )
    hits, more = hits[:limit], len(hits) > limit
    if as_json:
        common.say_json({"hits": [asdict(hit) for hit in hits], "more": more})
        return
    if hits:
        common.say(QUOTED)
    for hit in hits:
        facts = {
            "id": hit.id,
            "seat": hit.role,
            "author": author_label(hit.author),
            "fate": hit.fate,
        }
        facts |= {"call": "failed"} if hit.failed else {}
        click.echo(quotation(printable(hit.snippet), **facts))
    common.say(f"{counted(len(hits), 'hit')}." + " There are more: raise --limit." * more)

"""`turnrec show` and `turnrec search`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from turnrec._cli import common, many
from turnrec._cli.many import Result
from turnrec._core.errors import UsageError
from turnrec._core.record import input_files_of
from turnrec._core.text import counted, printable
from turnrec._core.types import Json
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
    With ids, it prints those entries whole, as quoted data. RECORD may also be a session's id, or a
    file that `turnrec import` reads.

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
        file.write(page(record, view, audit, has_keys=bool(trust)))
    if out != "-":
        found = f", with {counted(len(audit.findings), 'finding')}" if audit.findings else ""
        common.say(f"wrote {out}{found}")


@click.command("search")
@many.paths_argument
@click.argument("text")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), default=10, help="The most hits. [default: 10]"
)
@_everything_option
@common.encoding_option
@many.jobs_option
@common.json_option
def search_command(
    paths: tuple[str, ...],
    text: str,
    limit: int,
    everything: bool,
    encoding: str | None,
    jobs: int,
    as_json: bool,
) -> None:
    """Find the turns that hold a text, or that answer a question.

    Turns that hold the text come first, newest first. Then come the best matches for any of its
    words. Case is ignored. `turnrec show RECORD ID` prints a hit whole. A PATH is a record, a
    folder of records, a session's id, or a file that `turnrec import` reads.

    \b
    Example:
      turnrec search next.turnrec.jsonl "night train"
      turnrec search records/ "night train" --limit 50
    """
    if not text.strip():
        raise UsageError("the text to search for is blank")
    files = many.files_in(paths)
    work = partial(_search, text=text, limit=limit + 1, everything=everything, encoding=encoding)
    results = many.run(work, files, "searching", jobs=jobs)
    searched = [each.json for each in results if not each.status]
    hits = _merged(searched, text) if files.several else searched[0]["hits"]
    hits, more = hits[:limit], len(hits) > limit
    # As in one record, it is worth saying only if --everything has a better kind of hit.
    best = max(map(_best_kind, searched), default=0)
    hidden = any(each["hidden"] and _best_kind(each) == best for each in searched)
    if as_json:
        report = {"hits": hits, "more": more, "everything_finds_more": hidden}
        if files.several:
            report["failed"] = [each.json["path"] for each in results if each.status]
        common.say_json(report)
    else:
        _print_hits(hits, more, hidden)
    many.finish(files, results)


# What a file holds of the text, by `_best_kind`.
_VERDICTS = ("without a hit", "with some of the words", "with the text")


def _search(path: str, text: str, limit: int, everything: bool, encoding: str | None) -> Result:
    many.record_source(path)  # Raises for a folder without records.
    record = common.load_or_import(path, encoding)
    hits = search(record, text, limit=limit, everything=everything)
    hidden = not everything and everything_finds_more(record, text, hits)
    found = {"path": path, "hits": [asdict(hit) for hit in hits], "hidden": hidden}
    return Result(_VERDICTS[_best_kind(found)], json=found)


def _best_kind(found: Mapping[str, Any]) -> int:
    return max((2 if hit["exact"] else 1 for hit in found["hits"]), default=0)


def _merged(searched: Sequence[Mapping[str, Any]], text: str) -> list[Json]:
    """The hits of several files, each with its path: exact ones first, then by words matched.

    Among equals the files take turns, so that one long record does not hide the others.
    """
    words = set(text.casefold().split())

    def order(ranked: tuple[int, Json]) -> tuple[bool, int, int]:
        rank, hit = ranked
        missing = sum(word not in hit["snippet"].casefold() for word in words)
        return not hit["exact"], 0 if hit["exact"] else missing, rank

    ranked = [
        (rank, {"path": each["path"], **hit})
        for each in searched
        for rank, hit in enumerate(each["hits"])
    ]
    return [hit for _, hit in sorted(ranked, key=order)]


def _print_hits(hits: Sequence[Json], more: bool, hidden: bool) -> None:
    if hits:
        common.say(DATA_WARNING)
    for hit in hits:
        if "path" in hit:
            common.say(f"{hit['path']}:")
        author = author_label(hit["author"])
        attributes = {"id": hit["id"], "seat": hit["role"], "author": author, "fate": hit["fate"]}
        if not hit["exact"]:
            attributes["match"] = "some words"
        if hit["failed"]:
            attributes["call"] = "failed"
        click.echo(quotation(printable(hit["snippet"]), **attributes))
    advice = " There are more: raise --limit." if more else ""
    if hidden:
        advice += f" With --everything there is {'an exact hit' if hits else 'a hit'}."
    common.say(f"{counted(len(hits), 'hit')}.{advice}")

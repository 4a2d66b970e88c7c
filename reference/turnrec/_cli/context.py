"""`turnrec context` and `turnrec lineage`."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence

import click

from turnrec._cli import common
from turnrec._core.context import Fate
from turnrec._core.text import counted
from turnrec._views.labels import author_label, preview, seat_label
from turnrec._views.tables import table


@click.command("context")
@common.record_argument
@common.at_option
@click.option("--recipient", metavar="PROVIDER/MODEL", help="The model that reads next.")
@common.json_option
def context_command(path: str, at: str | None, recipient: str | None, as_json: bool) -> None:
    """List what the next model reads.

    Each item has a fidelity (verbatim, edited, summary, redacted or gap) and a standing: the
    recipient's own words, inherited from another in its seat, testimony, or given. RECORD may be
    an original.

    \b
    Example:
      turnrec context trip.turnrec.jsonl --recipient openai/gpt-5.2
    """
    record = common.load_or_import(path)
    context = record.context(at, recipient)
    if as_json:
        items = [
            {"id": i.id, "fidelity": i.fidelity, "depth": i.depth, "standing": i.standing}
            for i in context.items
        ]
        common.say_json({"tip": context.tip, "items": items})
        return
    rows = []
    for item in context.items:
        entry = record[item.id]
        fidelity = f"{item.fidelity} (depth {item.depth})" if item.depth > 1 else item.fidelity
        author = author_label(entry["author"])
        rows.append((item.id, seat_label(entry), author, fidelity, item.standing, preview(entry)))
    _print(("ID", "SEAT", "AUTHOR", "FIDELITY", "STANDING", "TEXT"), rows)
    tip = f" at {context.tip}" if context.tip else ""
    common.say(counted(len(rows), "item") + tip + _tally(item.fidelity for item in context.items))


@click.command("lineage")
@common.record_argument
@common.at_option
@common.json_option
def lineage_command(path: str, at: str | None, as_json: bool) -> None:
    """Say what became of each turn.

    Its fate is verbatim, edited, redacted, summary or dropped. RECORD may be an original.

    \b
    Example:
      turnrec lineage next.turnrec.jsonl
    """
    record = common.load_or_import(path)
    turns = record.lineage(at).turns
    if as_json:
        common.say_json({"turns": [_report(turn) for turn in turns]})
        return
    rows = []
    for turn in turns:
        entry = record[turn.id]
        fate: str = turn.fate
        if turn.summaries:
            fate += f" {turn.read_by}" + (f" ({turn.summaries} deep)" if turn.summaries > 1 else "")
        rows.append((turn.id, entry["role"], author_label(entry["author"]), fate, preview(entry)))
    _print(("ID", "SEAT", "AUTHOR", "FATE", "TEXT"), rows)
    common.say(counted(len(rows), "turn") + _tally(turn.fate for turn in turns))


def _report(turn: Fate) -> dict[str, object]:
    route = {"summaries": turn.summaries, "read_by": turn.read_by} if turn.summaries else {}
    return {"id": turn.id, "fate": turn.fate, **route}


def _print(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        lines = table(heads, rows, shutil.get_terminal_size((120, 24)).columns)
        click.secho(next(lines), bold=True)
        click.echo("\n".join(lines) + "\n")


def _tally(words: Iterable[str]) -> str:
    counts = ", ".join(f"{number:,} {word}" for word, number in Counter(words).most_common())
    return f": {counts}" if counts else ""

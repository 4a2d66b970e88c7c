"""`turnrec context` and `turnrec lineage`."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence

import click

from turnrec._cli import common
from turnrec._core.checker import Checker
from turnrec._core.context import Fate, lineage
from turnrec._core.context import context as context_of
from turnrec._core.graph import ITEMS, Graph
from turnrec._core.text import counted
from turnrec._files.read import Source, scan
from turnrec._views.labels import author_label, preview
from turnrec._views.tables import table

Labels = dict[str, tuple[str, str, str]]  # By id: an item's role, author and preview.


@click.command("context")
@common.record_argument
@common.at_option
@click.option("--recipient", metavar="PROVIDER/MODEL", help="The model that reads next.")
@common.encoding_option
@common.json_option
def context_command(
    path: str, at: str | None, recipient: str | None, encoding: str | None, as_json: bool
) -> None:
    """List what the next model reads.

    Each item has a fidelity (verbatim, edited, summary, redacted or gap) and a standing: the
    recipient's own words, inherited from another model, testimony, or given. RECORD may also be a
    session's id, or a file that `import` reads.

    \b
    Example:
      turnrec context trip.turnrec.jsonl --recipient openai/gpt-5.2
    """
    graph, labels = _scan(path, encoding, labelled=not as_json)
    context = context_of(graph, at, recipient)
    if as_json:
        items = [
            {"id": i.id, "fidelity": i.fidelity, "depth": i.depth, "standing": i.standing}
            for i in context.items
        ]
        common.say_json({"tip": context.tip, "items": items})
        return
    rows = []
    for item in context.items:
        role, author, text = labels[item.id]
        fidelity = f"{item.fidelity} (depth {item.depth})" if item.depth > 1 else item.fidelity
        rows.append((item.id, role, author, fidelity, item.standing, text))
    _print_table(("ID", "ROLE", "AUTHOR", "FIDELITY", "STANDING", "TEXT"), rows)
    tip = f" at {context.tip}" if context.tip else ""
    common.say(counted(len(rows), "item") + tip + _tally(item.fidelity for item in context.items))


@click.command("lineage")
@common.record_argument
@common.at_option
@common.encoding_option
@common.json_option
def lineage_command(path: str, at: str | None, encoding: str | None, as_json: bool) -> None:
    """Say what became of each turn.

    Its fate is verbatim, edited, redacted, summary or dropped. RECORD may also be a session's id,
    or a file that `import` reads.

    \b
    Example:
      turnrec lineage next.turnrec.jsonl
    """
    graph, labels = _scan(path, encoding, labelled=not as_json)
    turns = lineage(graph, at).turns
    if as_json:
        common.say_json({"turns": [_fate_json(turn) for turn in turns]})
        return
    rows = []
    for turn in turns:
        role, author, text = labels[turn.id]
        fate: str = turn.fate
        if turn.summaries:
            fate += f" {turn.read_by}" + (f" ({turn.summaries} deep)" if turn.summaries > 1 else "")
        rows.append((turn.id, role, author, fate, text))
    _print_table(("ID", "ROLE", "AUTHOR", "FATE", "TEXT"), rows)
    common.say(counted(len(rows), "turn") + _tally(turn.fate for turn in turns))


def _scan(path: str, encoding: str | None, labelled: bool) -> tuple[Graph, Labels]:
    """A record's links and, for a table, each item's labels."""

    def scan_record(source: Source) -> tuple[Graph, Labels]:
        checker, labels = Checker(), Labels()
        for item in scan(source, checker):
            if labelled and checker.graph.links[item["id"]].kind in ITEMS:
                role = item["role"] if item["type"] == "turn" else item["method"]
                labels[item["id"]] = role, author_label(item["author"]), preview(item)
        common.warn_of_unknown(path, checker.unknown)
        return checker.graph, labels

    return common.with_record(path, scan_record, encoding)


def _fate_json(turn: Fate) -> dict[str, object]:
    route = {"summaries": turn.summaries, "read_by": turn.read_by} if turn.summaries else {}
    return {"id": turn.id, "fate": turn.fate, **route}


def _print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        lines = table(headings, rows, shutil.get_terminal_size((120, 24)).columns)
        click.secho(next(lines), bold=True)
        click.echo("\n".join(lines) + "\n")


def _tally(values: Iterable[str]) -> str:
    counts = ", ".join(f"{number:,} {value}" for value, number in Counter(values).most_common())
    return f": {counts}" if counts else ""

"""`turnrec export`."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict

import click

from turnrec._cli import common, many
from turnrec._cli.choices import FormatChoice
from turnrec._convert import plugins
from turnrec._convert.export import exported
from turnrec._core.checker import Input
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import input_files_of
from turnrec._core.text import counted
from turnrec._files.endings import form_of
from turnrec._files.write import check_target, created, serialise
from turnrec._formats import table
from turnrec._history.vendor import raw_json
from turnrec._render import Exported
from turnrec._render.conversation import grouped
from turnrec._views.parquet import TableWriter, TurnRow, turn_rows

# The record itself, whole, in another stored form.
_FORMS = ["jsonl", "yaml"]
_NAMES = [
    *plugins.RECORD_FORMS,
    *sorted(name for name, row in table.FORMATS.items() if row.exported),
]


@click.command("export")
@common.paths_argument("RECORD")
@click.option(
    "--format",
    "name",
    required=True,
    metavar="F",
    type=FormatChoice(_NAMES, case_sensitive=False),
    help=f"One of {', '.join(_NAMES)}, or a plug-in's.",
)
@click.option("--next", metavar="TEXT", help="Add this as the user's next message.")
@click.option("--history", is_flag=True, help="The whole path, and not only the context.")
@click.option(
    "--recipient",
    metavar="PROVIDER/MODEL",
    help="The model that will read it. By default, the last handoff's.",
)
@common.out_option("The file to write. By default, standard output.", default="-")
@common.encoding_option
@common.force_option
@common.json_option
def export_command(
    paths: tuple[str, ...],
    name: str,
    next: str | None,
    history: bool,
    recipient: str | None,
    out: str,
    encoding: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write a record as a request, a log or another format.

    RECORD may also be a session's id, or a file that `turnrec import` reads. A request holds the
    keyword arguments of the maker's SDK, without `model`. Each change that the format needs is
    reported. Parquet, a table with a row a turn, takes any number of records and folders.

    \b
    Example:
      turnrec export trip.turnrec.jsonl --format anthropic --next "And back?"
      turnrec export trip.turnrec.jsonl --format yaml -o trip.turnrec.yaml
    """
    if name in plugins.RECORD_FORMS and (next is not None or recipient is not None):
        raise UsageError(f"{name} holds the record as it is, so takes no --next or --recipient")
    if name == "parquet":
        _export_parquet(paths, out, encoding, force, as_json)
        return
    if len(paths) > 1 or os.path.isdir(paths[0]):
        raise UsageError(
            f"{name} holds one record; export each by itself. Only parquet takes several"
        )
    (path,) = paths
    if name in _FORMS and form_of(out) not in (None, name):  # A record's form is told by its name.
        raise UsageError(f"{out} would not be read back as {name}; end its name in .{name}")
    target = common.target(out, force, path)
    record = common.load_or_import(path, encoding, out)
    if name in _FORMS:
        result = Exported("")
        chunks = serialise(record, name == "yaml")
    else:
        result = exported(record, name, next=next, history=history, recipient=recipient)
        chunks = _encoded(result, out)
    with created(target, force, input_files_of(record)) as file:
        file.writelines(chunks)
    _print_report(result.saved(out) if result.saved else result, name, out, as_json)


def _encoded(result: Exported, out: str) -> Iterator[bytes]:
    """The bytes to write. JSON is indented only for a terminal or a .json file."""
    value, on_terminal = result.value, out == "-" and sys.stdout.isatty()
    if isinstance(value, str):
        yield value.encode()
    elif isinstance(value, dict) and (on_terminal or os.path.splitext(out)[1].lower() == ".json"):
        yield json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n"
    else:  # A value a line, so that several exports together are JSON Lines.
        for row in value if isinstance(value, list) else [value]:
            yield raw_json(row).encode() + b"\n"


def _print_report(result: Exported, name: str, out: str, as_json: bool) -> None:
    if as_json:
        changes = [asdict(change) for change in result.changes]
        report = {"format": name, "path": out, "changes": changes, **result.details}
        common.say_json(report, err=out == "-")
        return
    for (_, message), entries in grouped(result.changes).items():
        ids = list(dict.fromkeys(filter(None, entries)))
        where = common.some(ids) if len(ids) <= 5 else counted(len(ids), "entry", "entries")
        common.say(f"changed: {message}" + (f" ({where})" if ids else ""), err=True)
    for line in result.advice:
        common.say(line, err=out == "-")


def _export_parquet(
    paths: tuple[str, ...], out: str, encoding: str | None, force: bool, as_json: bool
) -> None:
    if out == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is binary; give a file with -o")
    found, failed = many.files_in(paths), {}
    files = found.paths
    target, inputs = common.target(out, force, *files), list[Input]()
    with created(target, force, inputs) as file, TableWriter(file) as writer:
        for path in many.with_progress(files, len(files), "exporting"):
            try:
                rows, read = _parquet_rows(path, encoding)
            except (Error, OSError) as error:
                result = many.failure(path, error)
                failed[path] = result.status
                common.say(f"error: {result.error}", err=True)
            else:
                if out != "-":
                    check_target(out, force, read)
                writer.extend(rows)
                inputs += read
        if len(failed) == len(files):
            sys.exit(max(failed.values()))  # This leaves no file.
    many.say_passed_over(found)
    done = len(files) - len(failed)
    if as_json:
        report = {"format": "parquet", "path": out, "records": done, "turns": writer.count}
        common.say_json({**report, "failed": list(failed)}, err=out == "-")
    else:
        left = f"; {counted(len(failed), 'file')} left out" if failed else ""
        turns = counted(writer.count, "turn")
        common.say(f"{out}: {turns} from {counted(done, 'record')}{left}", err=out == "-")
    sys.exit(max(failed.values(), default=0))


def _parquet_rows(path: str, encoding: str | None) -> tuple[list[TurnRow], tuple[Input, ...]]:
    many.record_source(path)  # Raises for a folder without records.
    # Parquet's text is UTF-8, and a file's name need not be.
    name = os.fsencode(path).decode(errors="backslashreplace")
    return common.with_record(path, lambda source: turn_rows(name, source), encoding)

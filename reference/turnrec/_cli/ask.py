"""`turnrec ask`."""

import sys
from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._core.errors import UsageError
from turnrec._core.text import printable
from turnrec._live.ask import AskResult, ask
from turnrec._live.client import Server, text_of, why_incomplete
from turnrec._render.conversation import grouped
from turnrec._views.labels import author_label


@click.command("ask")
@common.record_argument
@click.argument("text")
@click.option(
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    required=True,
    help="The server's name for it. Repeat it for sibling answers; the first one continues.",
)
@common.url_option
@common.timeout_option
@click.option("--max-tokens", metavar="N", type=click.IntRange(1), help="Limit each reply to this.")
@common.json_option
def ask_command(
    path: str,
    text: str,
    models: tuple[str, ...],
    base_url: str | None,
    timeout: int,
    max_tokens: int | None,
    as_json: bool,
) -> None:
    """Ask a model a question, with a record as its context.

    The question and the reply are appended to RECORD, which is started if it is missing. If any
    call fails, nothing is appended. With `-` as TEXT, the question is read from standard input.

    \b
    Example:
      turnrec ask trip.turnrec.jsonl "And the way back?" \\
          --base-url http://127.0.0.1:8080/v1 --model smollm2
    """
    server = Server(base_url, timeout)
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    if not text.strip():
        raise UsageError("the question is blank")
    with common.explaining(path):
        result = ask(path, text, server, models, max_tokens)
    _print_report(result, path, as_json)


def _print_report(result: AskResult, path: str, as_json: bool) -> None:
    warnings = list(result.warnings)
    for turn in result.replies:
        if cause := why_incomplete(turn):
            warnings.append(f"{turn['id']} {cause}")
        if tools := [part["name"] for part in turn["parts"] if part["type"] == "tool_call"]:
            warnings.append(f"{turn['id']} calls {common.some(tools)}, and `ask` runs no tools")
    for warning in warnings:
        common.warn(warning)
    if as_json:
        replies = [
            {"id": turn["id"], "author": turn["author"], "text": text_of(turn)}
            | {"stop": turn.get("stop"), "usage": turn.get("usage")}
            for turn in result.replies
        ]
        report = {"path": path, "question": result.question["id"], "replies": replies}
        changes = [asdict(change) for change in result.changes]
        common.say_json({**report, "changes": changes, "warnings": warnings})
        return
    for (_, message), entries in grouped(result.changes).items():
        ids = list(dict.fromkeys(filter(None, entries)))
        common.say(f"changed: {message}" + (f" ({common.some(ids)})" if ids else ""), err=True)
    several = len(result.replies) > 1
    for turn in result.replies:
        if several:
            common.say(f"== {turn['id']}, by {author_label(turn['author'])}")
        click.echo(printable(text_of(turn).replace("\r\n", "\n"), keep="\n\t"))
    added = ", ".join(f"{turn['id']} by {author_label(turn['author'])}" for turn in result.replies)
    tip = f"; {result.replies[0]['id']} continues" if several else ""
    verb = "started with" if result.question["parent"] is None else "appended"
    common.say(f"{path}: {verb} the question {result.question['id']}, and {added}{tip}", err=True)

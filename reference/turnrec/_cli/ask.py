"""`turnrec ask`, and the options of every command that calls a server."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from turnrec._cli import common
from turnrec._core.errors import UsageError
from turnrec._core.text import printable

if TYPE_CHECKING:
    from turnrec._live.ask import Asked

url_option = click.option(
    "--base-url",
    metavar="URL",
    help="An OpenAI-compatible server. Its key is read from OPENAI_API_KEY."
    " [default: OPENAI_BASE_URL]",
)
timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=600,
    help="How long to wait in each try. [default: 600]",
)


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
@url_option
@timeout_option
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
    """Send a record's context and a question to a model, and append both question and reply.

    A missing RECORD is started. If any call fails, nothing is appended. With `-` as TEXT, the
    question is read from standard input.

    \b
    Example:
      turnrec ask trip.turnrec.jsonl "And the way back?" \\
          --base-url http://127.0.0.1:8080/v1 --model smollm2
    """
    from turnrec._live.ask import ask
    from turnrec._live.client import Server

    server = Server(base_url, timeout)
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    if not text.strip():
        raise UsageError("the question is blank")
    with common.explaining(path):
        asked = ask(path, text, server, models, max_tokens)
    _report(asked, path, as_json)


def _report(asked: "Asked", path: str, as_json: bool) -> None:
    from turnrec._live.client import text_of
    from turnrec._live.outcomes import shortfall
    from turnrec._render.conversation import grouped
    from turnrec._views.captions import author_label

    warnings = list(asked.warnings)
    for turn in asked.replies:
        if cause := shortfall(turn):
            warnings.append(f"{turn['id']} {cause}")
        if tools := [part["name"] for part in turn["parts"] if part["type"] == "tool_call"]:
            warnings.append(f"{turn['id']} calls {common.some(tools)}, and `ask` runs no tools")
    for warning in warnings:
        common.warn(warning)
    if as_json:
        replies = [
            {"id": turn["id"], "author": turn["author"], "text": text_of(turn)}
            | {"stop": turn.get("stop"), "usage": turn.get("usage")}
            for turn in asked.replies
        ]
        report = {"path": path, "question": asked.question["id"], "replies": replies}
        changes = [asdict(change) for change in asked.changes]
        common.say_json({**report, "changes": changes, "warnings": warnings})
        return
    for (_, message), entries in grouped(asked.changes).items():
        ids = list(dict.fromkeys(filter(None, entries)))
        common.say(f"changed: {message}" + (f" ({common.some(ids)})" if ids else ""), err=True)
    several = len(asked.replies) > 1
    for turn in asked.replies:
        if several:
            common.say(f"== {turn['id']}, by {author_label(turn['author'])}")
        click.echo(printable(text_of(turn).replace("\r\n", "\n"), keep="\n\t"))
    added = ", ".join(f"{turn['id']} by {author_label(turn['author'])}" for turn in asked.replies)
    tip = f"; {asked.replies[0]['id']} continues" * several
    verb = "started with" if asked.question["parent"] is None else "appended"
    common.say(f"{path}: {verb} the question {asked.question['id']}, and {added}{tip}", err=True)

"""`turnrec handoff`."""

import warnings
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from turnrec._cli import common
from turnrec._core.errors import RecordWarning, UsageError
from turnrec._core.record import Record
from turnrec._core.text import counted
from turnrec._edit.seal import own_signer
from turnrec._files.write import write_checked
from turnrec._formats.table import targets
from turnrec._handoff.hand_off import hand_off
from turnrec._handoff.pins import named_pins
from turnrec._handoff.report import HandoffReport
from turnrec._handoff.summariser import Summarize, command
from turnrec._handoff.target import target_for
from turnrec._views.labels import author_label

pin_option = click.option(
    "--pin",
    "pins",
    metavar="WORDS",
    multiple=True,
    help="Always carry your message with these words, or the turn with this id. Repeatable.",
)


@click.command("handoff")
@common.record_argument
@click.option("--to", metavar="PROVIDER/MODEL", required=True, help="The model that reads next.")
@click.option(
    "--window",
    metavar="N",
    help="Its window in tokens, as 32000 or 32k. [default: a well-known model's input limit]",
)
@click.option(
    "--reserve",
    metavar="N",
    help="Tokens to leave free. [default: a quarter, or more for an agent]",
)
@click.option(
    "--format",
    metavar="F",
    help=f"What it will be exported as: {', '.join(targets())}. [default: the provider's API]",
    shell_complete=lambda _, __, start: [name for name in targets() if name.startswith(start)],
)
@pin_option
@click.option("--quote", is_flag=True, help="Hand the history over as quoted testimony.")
@click.option(
    "--no-restore",
    "restore",
    is_flag=True,
    flag_value=False,
    default=True,
    help="Start from the context alone, and bring no history back.",
)
@click.option("--recall", is_flag=True, help="Give the recipient the commands that search OUT.")
@click.option(
    "--summarize-with",
    metavar="CMD",
    help="A shell command that reads a prompt with the transcript, and prints a summary.",
)
@click.option("--summarized-by", metavar="PROVIDER/MODEL", help="The model behind that command.")
@click.option("--summarize-model", metavar="MODEL", help="Or have this model write the summary.")
@click.option(
    "--summary-window",
    metavar="N",
    help="The summariser's own window. A longer transcript takes several calls.",
)
@common.url_option
@common.timeout_option
@click.option(
    "--count-with",
    metavar="TOKENIZER",
    help="A tiktoken encoding, Hugging Face model or tokenizer.json. [default: an estimate]",
)
@click.option("--redact-history", is_flag=True, help="Redact all that is not in the new context.")
@common.sign_option
@common.out_option("The record to write.", required=True)
@common.encoding_option
@common.force_option
@common.json_option
def handoff_command(
    path: str,
    recall: bool,
    summarize_with: str | None,
    summarize_model: str | None,
    base_url: str | None,
    timeout: int,
    sign_with: str | None,
    out: str,
    encoding: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a conversation into the next model's window, and seal it.

    It keeps your messages and rules, the last exchange and what matches your newest request, and
    tells older work in brief. OUT is the same record, continued. RECORD may also be a session's id,
    or a file that `import` reads.

    \b
    Example:
      turnrec handoff trip.turnrec.jsonl --to openai/gpt-5.2 --window 32000 \\
          --pin t2 -o next.turnrec.jsonl
      turnrec export next.turnrec.jsonl --format openai-responses
    """
    target, err = common.target(out, force, path, sign_with), out == "-"
    if recall and out == "-":
        raise UsageError("--recall needs a file to search, so give OUT a name")
    options["recall_from"] = out if recall else None
    key = common.signing_key(sign_with)
    summarize: Summarize | None = None if summarize_with is None else command(summarize_with)
    if summarize_model is not None:
        if summarize_with is not None or options["summarized_by"] is not None:
            raise UsageError("--summarize-model takes no --summarize-with or --summarized-by")
        from turnrec._live.client import Server

        summarize = partial(Server(base_url, timeout).summary, summarize_model)
    elif base_url is not None:
        raise UsageError("--base-url is the server of --summarize-model, which is not given")
    record, reports = common.load_or_import(path, encoding, out), list[HandoffReport]()
    options["pins"] = named_pins(record, options["pins"])
    with warnings.catch_warnings(action="ignore", category=RecordWarning):  # The report has them.
        record = hand_off(
            record, summarize=summarize, sign_with=key, report=reports.append, **options
        )
    write_checked(record, target, force=force)
    for warning in reports[0].warnings:
        common.warn(warning)
    signer = sign_with and own_signer(record[-1]["key"], sign_with)
    if as_json:
        common.say_json(
            {"path": out, **handoff_json(record, reports[0]), "signer": signer}, err=err
        )
        return
    common.say(f"{out}: handed to {options['to']}", err=err)
    if options["window"] is None:
        usual = target_for(options["to"], reserve=options["reserve"], format=options["format"])
        common.say(f"  window    {usual.window:,} tokens: {usual.window_source}", err=err)
    for label, text in handoff_lines(record, reports[0], options["redact_history"], signer):
        common.say(f"  {label:<9} {text}", err=err)


def handoff_json(record: Record, report: HandoffReport) -> dict[str, object]:
    """The `--json` report on the handoff that ends the record."""
    handoff, seal = record[-2:]
    return {
        "handoff": handoff["id"],
        "to": handoff["to"],
        "budget": handoff["budget"],
        "pins": handoff.get("pins", []),
        "quoted": handoff.get("quoted", []),
        **asdict(report),
        "seal": seal["id"],
        "digest": seal["digest"],
        "key": seal.get("key"),
    }


def handoff_lines(
    record: Record, report: HandoffReport, redacted: bool, signer: str | None = None
) -> Iterator[tuple[str, str]]:
    """The label and text of each line of the report on the handoff that ends the record."""
    handoff, seal = record[-2:]
    budget = handoff["budget"]
    if report.messages:
        kept = f"{report.messages_whole + report.messages_cut:,} of your"
        cut = f", {report.messages_cut:,} of them cut short" if report.messages_cut else ""
        yield "keeps", f"{kept} {counted(report.messages, 'message')}{cut or ', word for word'}"
    used = f"{budget['used']:,} of {budget['window']:,} tokens, {budget['reserve']:,} in reserve"
    yield "uses", f"{used} ({budget['format']}, counted by {budget['counter']})"
    carried = _item_counts(
        unchanged=report.unchanged, shortened=report.shortened, restored=report.restored
    )
    yield "carried", f"{carried}, and a briefing" if report.briefing else carried
    if "pins" in handoff:
        yield "pinned", common.some(handoff["pins"])
    if "quoted" in handoff:
        yield "quoted", counted(len(handoff["quoted"]), "item")
    if report.summary:
        summary = record[report.summary]
        sources = counted(len(summary["sources"]), "source")
        yield "summary", f"{report.summary}, by {author_label(summary['author'])}, from {sources}"
    left = _item_counts(summarised=report.summarised, dropped=report.dropped)
    if (earlier := report.unread - len(report.summarised) - len(report.dropped)) > 0:
        before = f"{counted(earlier, 'turn')} that had left the context before"
        left = f"{left}, and {before}" if report.summarised or report.dropped else before
    yield "left", left
    yield "history", "redacted" if redacted else "still in the file (see --redact-history)"
    if signer:
        yield "signed by", signer
    yield "digest", seal["digest"]


def _item_counts(**groups: list[str]) -> str:
    if not any(groups.values()):
        return "nothing"
    counts = ", ".join(f"{len(ids):,} {name}" for name, ids in groups.items() if ids)
    return f"{counted(sum(map(len, groups.values())), 'item')} ({counts})"

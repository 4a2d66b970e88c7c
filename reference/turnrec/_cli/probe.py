"""`turnrec probe`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from turnrec._cli import common
from turnrec._cli.many import progress_bar
from turnrec._core.text import counted
from turnrec._live import require
from turnrec._views.tables import table

_PROBES = {
    "provenance": "Does a model treat its reasoning otherwise when it is quoted?",
    "fidelity": "What can a successor still use, after each kind of handoff?",
}
_HELP = """{question}

Every trial is saved in DIR as a record, and the plot as plot.png. The same command resumes a run,
and a larger --items extends it.

\b
Example:
  turnrec probe {name} --base-url http://127.0.0.1:8080/v1 \\
      --model smollm2 --items 60 -o {name}
"""


@click.group("probe")
def probe_command() -> None:
    """Measure what provenance and fidelity do to a model's answers.

    \b
    Example:
      turnrec probe fidelity --base-url http://127.0.0.1:8080/v1 \\
          --model smollm2 -o fidelity
      turnrec probe report fidelity --json
    """


@click.command
@common.url_option
@click.option("--model", metavar="MODEL", required=True, help="The server's name for it.")
@click.option(
    "--items", metavar="N", type=click.IntRange(1), default=60, help="Tasks to run. [default: 60]"
)
@click.option(
    "--seed",
    metavar="S",
    type=click.IntRange(0, 2**53 - 1),
    default=0,
    help="Chooses the tasks. [default: 0]",
)
@click.option(
    "--extra-tokens",
    metavar="N",
    type=click.IntRange(0, 10**9),
    default=0,
    help="More tokens for each reply, for a model that thinks before it answers.",
)
@common.timeout_option
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    type=common.PathType(path_type=Path, readable=False),
    required=True,
    help="The folder for the trials.",
)
@common.json_option
def _run(
    base_url: str | None, timeout: int, items: int, folder: Path, as_json: bool, **options: Any
) -> None:
    require("openai", "scipy", "matplotlib")
    from importlib.metadata import version

    from turnrec._live.client import Server
    from turnrec._live.probes.run import PROBES, run
    from turnrec._live.probes.trials import ProbeSettings

    name = str(click.get_current_context().command.name)
    settings = ProbeSettings(name, **options, version=version("turnrec"))
    trials = run(folder, Server(base_url, timeout), settings, items)
    _run_with_progress(name, trials, items * len(PROBES[name].arms))
    _print_report(folder, as_json)


# The probes share `_run`'s options and code, and differ in name and help.
for _name, _question in _PROBES.items():
    _help = _HELP.format(name=_name, question=_question)
    probe_command.add_command(click.Command(_name, None, _run.callback, _run.params, _help))


@probe_command.command("report")
@click.argument("folder", metavar="DIR", type=common.PathType(path_type=Path, readable=False))
@common.json_option
def report_command(folder: Path, as_json: bool) -> None:
    """Work out a run's report and plot again, from its records and without a server.

    \b
    Example:
      turnrec probe report fidelity --json
    """
    require("scipy", "matplotlib")
    _print_report(folder, as_json)


def _run_with_progress(name: str, trials: Iterator[None], total: int) -> None:
    """Runs the trials with a progress bar. A run takes hours, so a log gets the bar too."""
    pause = 0.1 if sys.stderr.isatty() else 10
    bar = progress_bar(name, total, unit="trial", leave=True, mininterval=pause)
    done = 0
    try:
        with bar:
            for _ in trials:
                done += 1
                bar.update()
    except KeyboardInterrupt:
        common.say(
            f"stopped after {done:,} of {total:,} trials; the same command resumes", err=True
        )
        sys.exit(130)


def _print_report(folder: Path, as_json: bool) -> None:
    from turnrec._live.probes.report import plot, report

    found, plot_path = report(folder), folder / "plot.png"
    plot(found, plot_path)
    if len(found["answered_by"]) > 1:
        common.warn(f"several models answered: {common.some(found['answered_by'])}")
    unparsable = sum(arm["unparsable"] for arm in found["arms"])
    failed = sum(arm["failed"].get("no reasoning", 0) for arm in found["arms"])
    if (unparsable + failed) * 2 > sum(arm["answers"] for arm in found["arms"]) + failed:
        common.warn("most replies are empty or unparsable; a thinking model needs --extra-tokens")
    if as_json:
        common.say_json({**found, "plot": str(plot_path)})
        return
    for line in _report_lines(found):
        common.say(line)
    common.say(f"Plot: {plot_path}")


def _report_lines(report: dict[str, Any]) -> Iterator[str]:
    def number(value: float | None, form: str, scale: int = 100) -> str:
        return "-" if value is None else format(value * scale, form)

    model = ", ".join(report["answered_by"]) or report["model"]
    yield f"{report['probe']}: {model}, {counted(report['items'], 'item')}, seed {report['seed']}"
    yield ""
    measures = [f"{measure} %" for measure in report["arms"][0]["means"]]
    arms = [
        [
            arm["name"],
            *(number(mean, ".0f") for mean in arm["means"].values()),
            number(arm["tokens"], ",.0f", 1),
            f"{arm['unparsable']} of {arm['answers']}",
            ", ".join(f"{count} {why}" for why, count in arm["failed"].items()) or "0",
        ]
        for arm in report["arms"]
    ]
    yield from table(["arm", *measures, "tokens", "unparsable", "failed"], arms, numeric=True)
    yield ""
    contrasts = [
        [
            each["name"],
            str(each["pairs"]),
            number(each["difference"], "+z.1f"),
            f"{number(each['low'], '+z.1f')} to {number(each['high'], '+z.1f')}",
            "<0.001" if each["p"] < 0.001 else f"{each['p']:.3f}",
            each["verdict"],
        ]
        for each in report["contrasts"]
    ]
    headings = ["contrast", "pairs", "points", "95% interval", "p", "verdict"]
    yield from table(headings, contrasts, numeric=True)
    yield ""
    yield f'The main contrast is "{report["main"]}". Each p is corrected by Holm\'s method.'
    if report["not_measured"]:
        yield f"Not measured, for want of pairs: {'; '.join(report['not_measured'])}."
    if any(each["verdict"] == "too small to tell" for each in report["contrasts"]):
        yield (
            "Too small to tell: the run shows neither a difference, nor that there is none of"
            f" {report['margin'] * 100:g} points. Raise --items."
        )

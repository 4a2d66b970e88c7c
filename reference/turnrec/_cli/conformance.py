"""`turnrec conformance`."""

import secrets
import sys
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from turnrec._cli import common
from turnrec._conformance import reports
from turnrec._conformance.cases import LEVELS, load_cases
from turnrec._conformance.command import Command
from turnrec._conformance.run import Result, expecting_failure, read_expected_failures, run_case
from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._files.write import created

_FOLDER = common.PathType(file_okay=False)


@click.command("conformance", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option(
    "--level", type=click.Choice(LEVELS), help="Test at this level, not the declared one."
)
@click.option("--only", metavar="PATTERN", multiple=True, help="Only this rule, case or glob.")
@click.option(
    "--expect-failures", metavar="FILE", type=common.FILE, help="A list of cases that must fail."
)
@click.option("--cases", metavar="FOLDER", type=_FOLDER, help="Run these cases, not the suite.")
@click.option("--fuzz", metavar="N", type=click.IntRange(1), help="Run N generated cases instead.")
@click.option("--seed", metavar="S", type=int, help="The seed for --fuzz. Default: a random one.")
@click.option(
    "--save",
    metavar="FOLDER",
    type=_FOLDER,
    default="turnrec-failures",
    show_default=True,
    help="Where --fuzz saves each kind of failure, shrunk, for --cases.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86400, min_open=True),
    default=20,
    show_default=True,
    help="How long one answer may take.",
)
@click.option(
    "--junit", metavar="OUT", type=common.PathType(dir_okay=False), help="Write JUnit XML too."
)
@common.force_option
@common.json_option
def conformance_command(
    command: tuple[str, ...],
    level: str | None,
    only: tuple[str, ...],
    expect_failures: str | None,
    cases: str | None,
    fuzz: int | None,
    seed: int | None,
    save: str,
    timeout: float,
    junit: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Test an implementation of the format, in any language.

    COMMAND is its adapter, which answers `COMMAND describe` and `COMMAND OPERATION FILE
    OPTIONS_JSON` with one JSON object. The exit status is 1 if any case fails or crashes.

    With --fuzz, whether a record is valid is known from how it was made. Every other expected
    answer is this library's, so a failure is a disagreement, and either side may be wrong.

    \b
    Example:
      turnrec conformance -- node adapter.js
    """
    if fuzz and (only or expect_failures or cases):
        raise UsageError("--fuzz makes its own cases: drop --only, --cases and --expect-failures")
    if seed is not None and not fuzz:
        raise UsageError("--seed needs --fuzz")
    if fuzz and not find_spec("hypothesis"):
        raise UsageError("--fuzz needs Hypothesis: pip install 'turnrec[hypothesis]'")
    if junit == "-":
        raise UsageError("standard output carries the report: give --junit a file")
    out = common.target(junit, force, expect_failures) if junit else None
    extra = {}
    with Command(command, timeout) as adapter:
        level = level or adapter.level
        if fuzz:
            from turnrec._conformance.fuzz import run_generated

            extra["seed"] = secrets.randbelow(10**9) if seed is None else seed
            progress = partial(common.say, err=True)
            results = run_generated(adapter, level, fuzz, extra["seed"], Path(save), progress)
        else:
            results = _run_stored(adapter, level, cases, only, expect_failures)
    if as_json:
        common.say_json(reports.as_json(results, level, adapter.features) | extra)
    else:
        for line in reports.as_text(results, level, adapter.features):
            common.say(line)
    if out:
        with created(out, force) as file:
            file.write(reports.as_junit(results))
    if all(result.outcome == "skipped" for result in results):
        raise UsageError("every case was skipped, so nothing was tested")
    if any(result.is_failure for result in results):
        sys.exit(1)


def _run_stored(
    adapter: Command,
    level: str,
    folder: str | None,
    only: tuple[str, ...],
    failures_file: str | None,
) -> list[Result]:
    """Runs the cases in `folder`, or else the suite's, that match `--only`."""
    cases = load_cases(folder)
    failing = read_expected_failures(failures_file, cases) if failures_file else set()
    chosen = set()
    for pattern in only:
        names = {c.name for c in cases if pattern == c.rule or fnmatchcase(c.name, pattern)}
        if not names:
            raise UsageError(f"no rule or case matches {quote(pattern)}")
        chosen |= names
    results = (run_case(c, adapter, level) for c in cases if not only or c.name in chosen)
    return [expecting_failure(each) if each.case.name in failing else each for each in results]

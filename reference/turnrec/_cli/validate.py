"""`turnrec validate`."""

import sys
from dataclasses import asdict, dataclass

import click

from turnrec._cli import common, describe_os_error
from turnrec._cli.many import files_in, in_parallel, jobs_option, record_source
from turnrec._core.anchors import redacted_since
from turnrec._core.checker import MAX_PROBLEMS
from turnrec._core.errors import Error, InvalidRecord, Problem
from turnrec._core.text import counted
from turnrec._files.read import check


@dataclass(frozen=True)
class Validation:
    """The result for one file. `status` is its exit status: 0 valid, 1 invalid, 2 unreadable."""

    path: str
    status: int = 0
    summary: str = ""
    problems: tuple[Problem, ...] = ()
    unknown: tuple[Problem, ...] = ()
    redacted: tuple[str, ...] = ()  # The items of the context that lost a part after the seal.


@click.command("validate")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=common.FILE)
@click.option("--sealed", is_flag=True, help="Also require that each record ends on a seal.")
@jobs_option
@common.json_option
def validate_command(paths: tuple[str, ...], sealed: bool, jobs: int, as_json: bool) -> None:
    """Check that records obey the specification.

    Digests and signatures are checked too; `verify` checks whose they are. A folder is searched
    for *.turnrec.jsonl and *.turnrec.yaml, packed with gzip or not.

    \b
    Example:
      turnrec validate trip.turnrec.jsonl
      turnrec validate exports/ --sealed --jobs 4 --json
    """
    files = files_in(paths)
    statuses = []
    for outcome in in_parallel(_validate, [(path, sealed) for path in files], jobs, "validating"):
        statuses.append(outcome.status)
        if as_json:
            common.say_json(_json_report(outcome))
        else:
            for each in (*outcome.problems, *outcome.unknown):
                common.say(each.describe(outcome.path))
        if not outcome.problems and outcome.status:
            common.say(f"error: {outcome.summary}", err=True)
        elif not as_json:
            common.say(f"{outcome.path}: {outcome.summary}")
    if len(files) > 1:
        unread = f", {statuses.count(2):,} unreadable" if 2 in statuses else ""
        tally = f"{statuses.count(0):,} valid, {statuses.count(1):,} invalid{unread}"
        common.say(f"{counted(len(files), 'file')}: {tally}", err=True)
    sys.exit(max(statuses))


def _validate(path: str, sealed: bool) -> Validation:
    try:
        with common.explaining(path):
            checker = check(record_source(path), sealed=sealed)
    except InvalidRecord as error:
        found = counted(len(error.problems), "problem")
        if len(error.problems) >= MAX_PROBLEMS:
            found = f"stopped after {found}"
        return Validation(path, 1, f"invalid ({found})", error.problems)
    except Error as error:
        return Validation(path, 1, str(error))
    except OSError as error:
        return Validation(path, 2, describe_os_error(error))
    seal, redacted = checker.graph.last().seal, tuple[str, ...]()
    state = "plain" if not checker.chained else "chained, not sealed"
    if seal:
        state = "sealed and signed" if "key" in seal else "sealed"
        since = redacted_since(checker.graph.last()) if checker.graph.redacted else []
        redacted = tuple(item.id for item in since)
        if redacted:
            act = "signing" if "key" in seal else "sealing"
            state += f"; redacted after {act}: {common.some(redacted)}"
    entries = counted(len(checker.graph.links), "entry", "entries")
    return Validation(path, 0, f"valid ({entries}, {state})", (), tuple(checker.unknown), redacted)


def _json_report(outcome: Validation) -> dict[str, object]:
    report: dict[str, object] = {
        "path": outcome.path,
        "valid": outcome.status == 0,
        "problems": [asdict(each) for each in outcome.problems],
    }
    if outcome.unknown:
        report["unknown"] = [{"line": u.line, "pointer": u.pointer} for u in outcome.unknown]
    if outcome.redacted:
        report["redacted_after_seal"] = outcome.redacted
    if outcome.status and not outcome.problems:
        report["error"] = outcome.summary
    return report
